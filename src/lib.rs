//! A metamorphic fuzzer for SPIR-V.
//!
//! A [`Generator`] turns a [`Shader`] into a [`Variant`] that is valid and must behave the same,
//! by a [`Sequence`] of small transformations. A compiler that crashes on a variant, or gives it
//! another meaning, has a bug. A [`Replayer`] applies any subsequence, which is what lets a
//! [`Shrinker`] find the few steps that matter.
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
//! To fuzz a compiler in process, see [`harness`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `validator` | the built-in spirv-val, which is C++, and the fuzzed properties in `check` |
//! | `vulkan` | running compute shaders on a device |
//! | `command` (default) | both, and the `spirv-morph` command |
//!
//! What is documented here keeps working in later releases. Items that are hidden from it serve
//! the command and the macros, and may change.

// Parts of the engine serve only the optional modules.
#![cfg_attr(
    not(all(feature = "validator", feature = "vulkan")),
    allow(dead_code, unused_imports)
)]

mod analysis;
#[cfg(any(test, feature = "validator"))]
pub mod check;
mod corpus;
mod environment;
mod facts;
mod findings;
mod form;
mod generate;
pub mod harness;
mod interpret;
mod ir;
mod limits;
mod profile;
#[cfg(test)]
mod reference;
mod render_red;
mod replay;
mod run;
mod sequence;
mod shader;
mod shrink;
mod text;
mod transform;
mod validate;
mod variant;
#[cfg(feature = "vulkan")]
pub mod vulkan;
mod wire;

pub use corpus::{Corpus, CorpusError};
pub use environment::{Environment, UnknownEnvironment};
pub use facts::{Facts, FactsError};
pub use findings::{
    Case, CaseError, Fault, FaultClass, FaultDetails, Known, KnownError, Oracle, Signature,
};
pub use generate::Generator;
pub use ir::{ModuleError, bytes_from_words, words_from_bytes};
#[doc(hidden)]
pub use limits::read_bounded;
pub use profile::{Profile, ProfileError, Unsupported};
pub use render_red::RenderRedError;
pub use replay::{Outcome, Replay, Replayer, StepNote};
pub use run::{Agreement, Reason, Run, Verdict};
pub use sequence::{Sequence, SequenceError};
pub use shader::{LoadError, RefusedFact, Shader};
pub use shrink::{Judgement, ShrinkError, ShrinkTest, Shrinker, Shrunk};
pub use transform::{Kind, UnknownKind};
#[cfg(any(test, feature = "validator"))]
#[doc(hidden)]
pub use validate::{AssemblyError, disassemble};
pub use validate::{Relaxation, ValidationError, Validator};
pub use variant::Variant;
