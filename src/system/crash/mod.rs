//! In which function a program was when a signal ended it.
//!
//! That takes Linux on x86-64, leave to trace, and the program's symbols. A name is the same from
//! run to run and from build to build, which an address is not.

mod image;
mod names;
mod stack;
mod trace;

pub use trace::follow;
