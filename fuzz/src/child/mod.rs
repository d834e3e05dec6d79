//! Running a compiler's C++ in a forked child, and telling its fault from how that ended.

mod ending;
mod process;
mod sanitizer;
mod stack;

pub use ending::{Library, output_of};
pub use process::{run, say};
