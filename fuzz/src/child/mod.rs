//! Running a compiler's C++ in a forked child, and telling its fault from how that ended.

mod ending;
mod process;
mod resident;
mod sanitizer;
mod stack;

pub use ending::{Library, output_of};
pub use process::{run, say};
pub use resident::Resident;
