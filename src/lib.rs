//! A metamorphic fuzzer for SPIR-V.

mod ir;
#[cfg(test)]
mod reference;
mod environment;
mod facts;
mod sequence;
mod validate;
mod wire;

pub use environment::{Environment, UnknownEnvironment};
pub use facts::{Facts, FactsError};
pub use sequence::{Sequence, SequenceError};
<<<<<<< HEAD
pub use validate::{Relaxation, ValidationError, Validator};
=======
mod analysis;
>>>>>>> e006cbb (Add dominance, constructs, calls and the availability index)
