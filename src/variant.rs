//! The result of transforming a shader.

use crate::Sequence;
use crate::ir::bytes_from_words;

/// A transformed module, with the sequence that makes it from its original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    words: Vec<u32>,
    sequence: Sequence,
}

impl Variant {
    pub(crate) fn new(words: Vec<u32>, sequence: Sequence) -> Self {
        Self { words, sequence }
    }

    /// The module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The module as the contents of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes_from_words(&self.words)
    }

    /// The steps that applied. Replaying them on the original gives exactly this module.
    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }
}
