//! What is known about a module beyond its instructions.

mod file;

pub use file::{Facts, FactsError};
