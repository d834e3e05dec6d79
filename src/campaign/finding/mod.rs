//! A finding: a folder that shows one fault by itself.

mod difference;
mod evidence;
mod files;
mod model;
pub(super) mod record;
mod report;
mod script;
pub(super) mod trail;

pub(super) use files::{is_own_file, read_versioned};
pub use model::Finding;
