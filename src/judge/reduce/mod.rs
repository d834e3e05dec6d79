//! Makes a failing module small, whatever it meant.
//!
//! A pass proposes edits of the best module so far. Runs of them are made at once, what they strand
//! is mended or swept away, and the candidate goes to the test if it is smaller, new and valid. For
//! a wrong result it must also be defined, or else any output would be right.
//!
//! Smaller also means plainer, as `size` weighs it, so that two failures with one cause end as the
//! same module. The inputs that show a wrong result go along with each edit, and are reduced too.
//!
//! The passes repeat until a whole round finds nothing. Such a round depends only on the module and
//! its inputs, so reducing the result changes nothing.

mod additions;
mod edit;
mod flaws;
mod indexed;
mod layout;
mod listing;
mod mend;
mod order;
pub(super) mod padding;
mod parent;
mod passes;
mod ports;
mod search;
mod sets;
mod size;
mod sweep;
mod unfolded;

pub(super) use additions::Additions;
pub(super) use edit::{Edit, apply};
pub(super) use listing::{Listing, decoration_of};
pub use listing::{has_compact_ids, instruction_count};
pub(super) use parent::Parent;
pub(super) use passes::unprojected;
pub use search::{Answer, Meaning, Reducer, Test};
pub use sets::sets_for;
