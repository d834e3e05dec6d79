//! The reference executor, and the comparison of two runs. It uses `ir` alone, so that it judges
//! transformations independently.
//!
//! # The model
//!
//! A run executes one invocation of an entry point, a quad, a patch or whole workgroups, as `launch`
//! chooses. Invocations take turns, and meet at barriers and at `collective` steps.
//!
//! **Inputs** go by a binding and byte offset, a location and component, a built-in or a `SpecId`;
//! never by an id. `supply` chooses them to suit the first module. A second starts from the bytes
//! that the first one saw.
//!
//! **Observed** are the final contents of buffers and storage images, and each invocation's
//! events: its outputs when it ends or emits a vertex, a discard, and any instruction with an
//! effect outside the model, such as tracing a ray. A read is never observed. Any other instruction
//! outside the model, such as a ray query, gives a hash of the operands that matter.
//!
//! **Every scalar carries a taint**, which says whether it is undefined, and whether another
//! implementation may compute another value: because of rounding, an operation outside the
//! model, or the order of invocations. A float also carries a radius, which bounds its rounding. A
//! taint that reaches a branch or an address goes on to all that might have been written.
//!
//! **Undefined behaviour** ends a run; [`stop::UndefinedBehaviour`] lists what counts. Computing with an
//! undefined value does not. Nor does a race on a `Workgroup` variable whose contents reach nothing
//! that is observed.
//!
//! **A second module agrees** with the first if it is defined, has the same events, and gives the
//! same bits wherever the first gives a defined value. In [`Mode::Refinement`] floats agree
//! within their radii, and a tainted difference is inconclusive. It must also keep the first's
//! `contract` with the pipeline.
//!
//! # The way through
//!
//! `lower` turns an entry point into `bytecode`, and `machine` runs that to give an [`EntryRun`].
//! A [`Baseline`] holds one for each entry point, and has `compare` set another module's against
//! them. `device` does the same for what a device computed.
//!
//! A module may be ill-typed, as a compiler's output is not always validated first. So a debug
//! assertion here states only what the interpreter's own code ensures, never what SPIR-V demands.

mod baseline;
mod breach;
mod bytecode;
mod bytes;
mod chain;
mod collective;
mod compare;
mod compute;
mod contract;
mod delivery;
mod detour;
mod detour_search;
pub mod device;
mod entry_name;
mod entry_run;
mod extent;
mod hash;
mod image;
mod inputs;
mod interface;
mod launch;
pub mod limits;
mod lower;
mod machine;
mod operand;
mod ordering;
mod picture;
mod place;
mod program;
mod qualifiers;
mod races;
mod seating;
mod shortcut;
mod stop;
mod supply;
#[cfg(all(test, feature = "validator"))]
mod tests;
mod texel;
mod tracer;
mod types;
mod value;
mod verdict;
mod word;

pub use baseline::Baseline;
#[cfg(test)]
pub use baseline::compare;
pub use entry_run::EntryRun;
pub use hash::key;
pub use inputs::{Inputs, KnownUniform};
pub use machine::Trace;
pub use program::Program;
pub use stop::Stop;
pub use supply::{Chooser, Inlet, InputSet, Literal, ROUND, SyntaxError};
pub use value::{Cell, Scalar, Value};
pub use verdict::{Difference, Inconclusive, Mode, Verdict};
