//! How one listing differs from another.
//!
//! Lines are compared in order, with their ids as they are, so a block that only moved shows.

use similar::{Algorithm, TextDiff};

use crate::module::validate::disassemble;

const CONTEXT_LINES: usize = 3;

pub fn disassembly(words: &[u32]) -> String {
    disassemble(words).unwrap_or_else(|error| format!("; {error}\n"))
}

/// Each text comes after its name. It is empty if they are the same.
pub fn unified([before, after]: [(&str, &str); 2]) -> String {
    let mut options = TextDiff::configure();
    let lines = options
        .algorithm(Algorithm::Patience)
        .diff_lines(before.1, after.1);
    let mut text = lines.unified_diff();
    text.context_radius(CONTEXT_LINES)
        .header(before.0, after.0)
        .to_string()
}
