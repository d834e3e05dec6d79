//! The standard protobuf mapping of messages to JSON.

use std::collections::BTreeMap;

use prost_reflect::DynamicMessage;
use serde::de::IgnoredAny;

use super::reflect::Reflect;
use crate::{limits, text};

/// Why a text is not the JSON form of a message.
pub(crate) struct Malformed {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        let text = error.to_string();
        let cause = text.strip_suffix(&format!(" at line {line} column {column}"));
        let cause = cause.unwrap_or(&text).to_owned();
        Self {
            line,
            column,
            cause,
        }
    }
}

/// Field names may be in snake_case or lowerCamelCase. An unknown one is an error.
pub(crate) fn read<M: Reflect>(bytes: &[u8]) -> Result<M, Malformed> {
    let text = text::decode(bytes);
    let mut reader = serde_json::Deserializer::from_str(&text);
    let message = DynamicMessage::deserialize(M::descriptor(), &mut reader)?;
    reader.end()?;
    Ok(M::from_dynamic(&message))
}

/// Whether a list passes the limit. Counting its entries takes no memory, where reading them does.
pub(crate) fn is_too_long(bytes: &[u8]) -> bool {
    let lists = || serde_json::from_str::<BTreeMap<String, Vec<IgnoredAny>>>(&text::decode(bytes));
    bytes.len() > limits::ENTRIES
        && lists().is_ok_and(|lists| lists.values().any(|it| it.len() > limits::ENTRIES))
}

/// Indented, with lowerCamelCase names, enums by name and defaults left out.
pub(crate) fn write(message: &impl Reflect) -> String {
    let text = serde_json::to_string_pretty(&message.to_dynamic());
    text.expect("numbers, booleans and lists always have a JSON form") + "\n"
}

/// Whether the first thing after any white space is a brace.
pub(crate) fn opens_an_object(bytes: &[u8]) -> bool {
    text::unmarked(bytes).trim_ascii_start().starts_with(b"{")
}
