//! The result of transforming a shader.

use std::fmt;
use std::sync::Arc;

use crate::ir::bytes_from_words;
use crate::module::{Sequence, Shader};
use crate::system::edges::Unseen;

/// A transformed module, with the sequence that makes it from its original.
///
/// Its `Debug` form lists the steps. Two are equal if their modules and sequences are.
#[derive(Clone)]
pub struct Variant(Unseen<Parts>);

#[derive(Clone)]
struct Parts {
    original: Shader,
    /// The original's name, if a fuzzer's input chose it from a corpus.
    name: Option<Arc<str>>,
    words: Vec<u32>,
    sequence: Sequence,
}

impl Variant {
    pub(crate) fn new(original: &Shader, words: Vec<u32>, sequence: Sequence) -> Self {
        Self(Unseen::new(Parts {
            original: original.clone(),
            name: None,
            words,
            sequence,
        }))
    }

    pub(crate) fn of_module_named(mut self, name: &str) -> Self {
        self.0.name = Some(name.into());
        self
    }

    /// Its oracles then share their runs of the original.
    pub(crate) fn with_first_seed(mut self, seed: u64) -> Self {
        let trials = &mut self.0.original.trials;
        (trials.first_seed, trials.runs) = (seed, Some(Arc::default()));
        self
    }

    /// The shader that it was made from.
    pub fn original(&self) -> &Shader {
        &self.0.original
    }

    /// The module.
    pub fn words(&self) -> &[u32] {
        &self.0.words
    }

    /// The module as the contents of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        bytes_from_words(&self.0.words)
    }

    /// The steps that applied. Replaying them on the original gives exactly this module.
    pub fn sequence(&self) -> &Sequence {
        &self.0.sequence
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        self.0.words == other.0.words && self.0.sequence == other.0.sequence
    }
}

impl Eq for Variant {}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.0.name {
            writeln!(f, "module: {name}")?;
        }
        write!(f, "{} words", self.0.words.len())?;
        match self.0.sequence.is_empty() {
            true => write!(f, ", unchanged"),
            false => write!(f, ", after:\n{}", self.0.sequence.to_string().trim_end()),
        }
    }
}
