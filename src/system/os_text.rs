//! Paths and arguments as strings, losing nothing even if they are not UTF-8.
//!
//! Each stray byte becomes one of the last 256 characters of Unicode, which are for private use.

use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const FIRST_ESCAPE: u32 = 0x10_FF00;

fn byte_in(letter: char) -> Option<u8> {
    u8::try_from(u32::from(letter).checked_sub(FIRST_ESCAPE)?).ok()
}

pub fn escape(text: impl AsRef<OsStr>) -> String {
    let escaped = |&byte: &u8| char::from_u32(FIRST_ESCAPE + u32::from(byte));
    let mut result = String::new();
    for chunk in text.as_ref().as_encoded_bytes().utf8_chunks() {
        for letter in chunk.valid().chars() {
            match byte_in(letter) {
                Some(_) => result.extend(letter.to_string().as_bytes().iter().filter_map(escaped)),
                None => result.push(letter),
            }
        }
        result.extend(chunk.invalid().iter().filter_map(escaped));
    }
    result
}

/// Also escapes the letters that would mean something to whoever reads the escaped text.
pub fn inert(text: &str, has_meaning: impl Fn(char) -> bool) -> String {
    let hidden = |letter: char| match letter.is_ascii() && has_meaning(letter) {
        true => char::from_u32(FIRST_ESCAPE + u32::from(letter)).unwrap_or(letter),
        false => letter,
    };
    escape(text).chars().map(hidden).collect()
}

pub fn unescape(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for letter in text.chars() {
        match byte_in(letter) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

/// A path that JSON can hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct StoredPath(pub PathBuf);

impl From<String> for StoredPath {
    fn from(escaped: String) -> Self {
        Self(unescape(&escaped).into())
    }
}

impl From<StoredPath> for String {
    fn from(path: StoredPath) -> Self {
        escape(path.0)
    }
}

impl Deref for StoredPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn any_bytes_come_back_and_text_stays_as_it_is() {
        for bytes in [&b"caf\xE9 \xFF\xC3"[..], "a\u{10FFE9}".as_bytes()] {
            assert_eq!(
                unescape(&escape(OsStr::from_bytes(bytes))).as_bytes(),
                bytes
            );
        }
        assert_eq!(escape("着色器 é"), "着色器 é");
    }
}
