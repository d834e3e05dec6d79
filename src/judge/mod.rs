//! What goes wrong in a consumer, how one fault is told from another, and the case that shows it.

#[cfg(any(test, feature = "validator"))]
mod amber;
mod case;
pub(crate) mod cause;
mod comparison;
pub mod exchange;
pub(crate) mod fault;
mod inputs;
mod known;
pub mod message;
pub mod oracle;
pub mod panics;
mod policy;
pub(crate) mod providers;
pub(crate) mod reduce;
mod run;
mod signature;
mod symptom;

pub use case::{Case, CaseError};
pub use comparison::Comparison;
pub use fault::{Fault, FaultClass, FaultDetails};
pub use inputs::{Inputs, InputsError};
pub use known::{Known, KnownError};
pub use oracle::Oracle;
pub use policy::{Pattern, PatternError, Policy, Ruling};
pub use run::{Agreement, Reason, Run, Verdict};
pub use signature::Signature;
pub(crate) use symptom::Symptom;
