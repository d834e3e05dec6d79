//! A metamorphic fuzzer for SPIR-V.
//!
//! A [`Generator`] turns a [`Shader`] into a [`Variant`] that is valid and must behave the same,
//! by a [`Sequence`] of small transformations. A compiler that crashes on a variant, or gives it
//! another meaning, has a bug. A [`Replayer`] applies any subsequence, which is what lets a
//! [`Shrinker`] find the few steps that matter. A [`Synthesizer`] writes new shaders to start from.
//!
//! ```
//! use spirv_morph::{Corpus, Generator, Replayer};
//!
//! for (_name, shader) in Corpus::built_in().iter().take(3) {
//!     let variant = Generator::new().steps(100).generate(shader, 1);
//!     // Hand `variant.words()` to the compiler under test.
//!     assert_eq!(Replayer::new().replay(shader, variant.sequence()).variant, variant);
//! }
//! ```
//!
//! To fuzz a compiler under libFuzzer, see [`harness`]. To hunt for its faults and get a folder
//! for each, see `campaign`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `validator` | the built-in spirv-val, which is C++, and the fuzzed properties in `check` |
//! | `vulkan` | running shaders on a device |
//! | `campaign` | `validator`, and the modules `consumer` and `campaign` |
//! | `command` (default) | all of them, and the `spirv-morph` command |
//!
//! What is documented here keeps working in later releases.

// Parts of the engine serve only the optional modules.
#![cfg_attr(
    not(all(feature = "campaign", feature = "vulkan")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "campaign")]
pub mod campaign;
#[cfg(any(test, feature = "validator"))]
pub mod check;
#[cfg(feature = "campaign")]
pub mod consumer;
mod engine;
pub mod harness;
mod interpret;
mod ir;
mod judge;
mod module;
mod synthesize;
mod system;
#[cfg(test)]
mod testing;
mod transform;
#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use engine::{
    Corpus, CorpusError, Generator, Judgement, Originals, Outcome, Profile, ProfileError,
    RenderRedError, Replay, Replayer, ShrinkError, ShrinkTest, Shrinker, Shrunk, StepNote,
    Synthesizer, UnknownOriginals, Unsupported,
};
pub use ir::{ModuleError, bytes_from_words, words_from_bytes};
pub use judge::{
    Agreement, Case, CaseError, Comparison, Fault, FaultClass, FaultDetails, Inputs, InputsError,
    Known, KnownError, Oracle, Pattern, PatternError, Policy, Reason, Ruling, Run, Signature,
    Verdict,
};
pub use module::{
    Environment, Facts, FactsError, Kind, LoadError, RefusedFact, Relaxation, Sequence,
    SequenceError, Shader, UnknownEnvironment, UnknownKind, ValidationError, Validator, Variant,
};
pub use synthesize::Stage;
pub use system::read::read_bounded;
