//! The exit statuses that `git bisect run` reads.
//!
//! It takes any status from 1 to 127 but 125 for the newer state. So ours for bad usage and for
//! "inconclusive" would each mark a commit, and lead the search astray.

use std::ffi::OsString;

use spirv_morph::campaign::{Fate, Rechecked};

use crate::error::Status;

/// What the commit that is looked for did to a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Sought {
    /// It brought the fault in
    Break,
    /// It took the fault away
    Fix,
}

/// By the words alone, so that it tells of a command line with a mistake too.
pub fn is_asked_for(words: &[OsString]) -> bool {
    let mut own = words.iter().take_while(|it| *it != "--");
    own.any(|it| it.as_encoded_bytes().starts_with(b"--bisect"))
}

/// A build that fails in another way may hide the fault, or never come to it.
pub fn status(rechecked: &Rechecked, sought: Sought) -> Status {
    let fates = || rechecked.0.iter().map(|it| &it.1);
    let has_fault = fates().any(|it| *it == Fate::StillFailing);
    match has_fault == (sought == Sought::Break) {
        _ if !has_fault && fates().any(|it| *it != Fate::Fixed) => Status::SkipCommit,
        true => Status::Different,
        false => Status::Success,
    }
}
