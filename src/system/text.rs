//! Text files, as editors and shells save them.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// UTF-8, or what a byte-order mark names.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// As [`decode`], but bytes without a mark stay as they are: a path need not be UTF-8.
pub fn unmarked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some(_) => decode(bytes).into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// `splitBlock`, `SplitBlock` and `split-block` are all `split_block`.
pub fn snake_case(name: &str) -> String {
    let (mut snake, mut follows_lower_case) = (String::new(), false);
    for letter in name.trim().chars() {
        if follows_lower_case && letter.is_ascii_uppercase() {
            snake.push('_');
        }
        follows_lower_case = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        snake.push(match letter {
            '-' => '_',
            _ => letter.to_ascii_lowercase(),
        });
    }
    snake
}

/// The number, from 1, of the line in which a byte lies.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&it| it == b'\n').count()
}
