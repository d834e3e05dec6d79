//! A campaign while it is open: the best finding of each cause, and the counts.
//!
//! A failure that no known cause explains is saved as it was found, in a pending folder, and leaves
//! that only once its finding is in place. Every folder appears whole, by a rename. So a kill loses
//! nothing.

mod book;
mod budget;
mod close;
mod docket;
mod dossier;
mod folder;
mod merge;
mod parts;
mod regroup;
mod resume;
mod settle;
mod state;
mod steering;

pub use book::{Ledger, Pending};
pub use docket::{Supply, Tried};
pub use dossier::{Dossier, Source};
pub use folder::{Folder, Predecessor, entries};
pub use parts::Parts;
