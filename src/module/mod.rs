//! A module as users know it: with its facts, its environment and its steps, in their files.

mod environment;
pub mod facts;
pub mod file_format;
mod kind;
mod sequence;
pub mod shader;
pub mod stage_names;
pub mod validate;
mod variant;
pub mod wire;

pub use environment::{Environment, UnknownEnvironment};
pub use facts::{Facts, FactsError};
pub(crate) use kind::for_all_kinds;
pub use kind::{Kind, UnknownKind};
pub use sequence::{Sequence, SequenceError};
pub use shader::{LoadError, RefusedFact, Shader};
pub use validate::{Relaxation, ValidationError, Validator};
pub use variant::Variant;
