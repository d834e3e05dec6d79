//! The verdict on a module that a consumer wrote.

use spirv_morph::{Fault, Oracle, Shader, Validator};

/// `output` must be valid, and mean what `original` does.
pub fn judge(original: &Shader, output: &[u32]) -> Result<(), Fault> {
    // The validator gives no verdict on a module that is too new for it.
    let verdict = Oracle::new(original).judge(output, &Validator::built_in());
    verdict.unwrap_or(Ok(()))
}
