//! A module written as hexadecimal text, such as `0x07230203, 0x00010000` or `03 02 23 07`.

/// The bytes that the text stands for. None if it is not such text.
pub fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let is_separator = |it: char| it.is_whitespace() || it == ',';
    let tokens = str::from_utf8(text)
        .ok()?
        .trim_start_matches('\u{FEFF}')
        .split(is_separator)
        .filter(|it| !it.is_empty());
    let mut tokens = tokens
        .map(|it| it.rsplit_once(['x', 'X']).map_or(it, |(_, digits)| digits))
        .peekable();
    let mut bytes = Vec::new();
    match tokens.peek()?.len() {
        1 | 2 => {
            for token in tokens {
                bytes.push(u8::from_str_radix(token, 16).ok()?);
            }
        }
        7 | 8 => {
            for token in tokens {
                bytes.extend(u32::from_str_radix(token, 16).ok()?.to_le_bytes());
            }
        }
        _ => {
            for pair in String::from_iter(tokens).as_bytes().chunks(2) {
                bytes.push(u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()?);
            }
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn reads_words_bytes_and_unbroken_digits() {
        for text in [
            "0x07230203,\n0x1",
            "03 02 23 07 01 00 00 00",
            "0x3, 0x2, 0x23, 0x7, 1, 0, 0, 0",
            "0302230701000000",
        ] {
            assert_eq!(
                decode(text.as_bytes()),
                Some(vec![3, 2, 0x23, 7, 1, 0, 0, 0]),
                "{text}"
            );
        }
        assert_eq!(decode(b"#version 450"), None);
    }
}
