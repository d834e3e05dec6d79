//! Kinds that hide a constant behind a value that only exists at run time.

pub(super) mod add_run_time_source;
mod replace_constant_with_opaque_value;

pub(super) mod code;
pub(super) mod disguise;
pub(super) mod hiding_places;
mod identities;
#[cfg(test)]
pub(super) mod showcase;
pub(super) mod sources;
