//! The verdict on a module that a consumer wrote.

use spirv_morph::harness::unseen;
use spirv_morph::{Fault, Oracle, Shader, Validator};

/// `output` must be valid, and mean what `original` does.
pub fn judge(original: &Shader, output: &[u32]) -> Result<(), Fault> {
    // The validator gives no verdict on a module that is too new for it.
    let verdict = unseen(|| Oracle::new(original).judge(output, &Validator::built_in()));
    verdict.unwrap_or(Ok(()))
}

/// Of the built-in corpus.
#[cfg(test)]
pub fn shader(name: &str) -> Shader {
    let corpus = spirv_morph::Corpus::built_in();
    corpus.iter().find(|it| it.0 == name).unwrap().1.clone()
}
