//! A metamorphic fuzzer for SPIR-V.

#![allow(dead_code, unused_imports)]

mod analysis;
#[cfg(any(test, feature = "validator"))]
pub mod check;
mod corpus;
mod environment;
mod facts;
mod generate;
mod interpret;
mod ir;
#[cfg(test)]
mod reference;
mod render_red;
mod replay;
mod run;
mod sequence;
mod shader;
mod shrink;
mod transform;
mod validate;
mod variant;
#[cfg(feature = "vulkan")]
pub mod vulkan;
mod wire;

pub use corpus::{Corpus, CorpusError};
pub use environment::{Environment, UnknownEnvironment};
pub use facts::{Facts, FactsError};
pub use generate::Generator;
pub use ir::{ModuleError, bytes_from_words, words_from_bytes};
pub use render_red::RenderRedError;
pub use replay::{Outcome, Replay, Replayer, StepNote};
pub use run::{Agreement, Reason, Run, Verdict};
pub use sequence::{Sequence, SequenceError};
pub use shader::{LoadError, RefusedFact, Shader};
pub use shrink::{Judgement, ShrinkError, ShrinkTest, Shrinker, Shrunk};
pub use transform::{Kind, UnknownKind};
pub use validate::{Relaxation, ValidationError, Validator};
pub use variant::Variant;
