//! One value that a device left, beside the interpreter's.

use crate::interpret::value::{Cell, Value};

pub struct Reading<'a> {
    pub name: &'a dyn Fn() -> String,
    pub expected: Value,
    /// The bits that may differ all the same, being the signs of zeros.
    pub free_signs: u64,
    /// Undefined if the device gave none.
    pub actual: Cell,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum Site {
    Memory,
    Output,
    /// It must hold what it was cleared to.
    DiscardedPixel,
}

pub type Visit<'v> = &'v mut dyn FnMut(Reading);

/// The little-endian number that starts at an offset.
pub fn number_at(bytes: &[u8], offset: usize, size: u64) -> Option<u64> {
    let bytes = bytes.get(offset..)?.get(..size as usize)?;
    Some(
        bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    )
}
