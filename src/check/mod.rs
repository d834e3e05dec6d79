//! The properties that the fuzz targets check, one to a module.
//!
//! Each has an `Input`, decoded from a fuzzer's bytes, and a `check`. An input's `Debug` form
//! names its module and lists its steps.
//!
//! They obey the [`harness`](crate::harness) and its variables, so `triage` works on them too.
//!
//! ```
//! use arbitrary::{Arbitrary, Unstructured};
//! use spirv_morph::check::replay;
//!
//! let input = replay::Input::arbitrary(&mut Unstructured::new(&[7; 100])).unwrap();
//! replay::check(&input).unwrap();
//! ```

pub mod availability;
pub mod load;
pub mod messages;
pub mod reduction;
pub mod replay;
pub mod semantics;
pub mod shrink_idempotence;
pub mod synthesis;

mod case;
mod claims;
mod failure;
mod perturb;
mod progress;
mod synonyms;
mod tested_plan;
#[cfg(test)]
mod tests;
mod thinning;

pub use failure::{Failure, enforce};
pub use tested_plan::TestedPlan;
