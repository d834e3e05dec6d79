//! Shaders from nothing, so that a compiler meets what no corpus holds.
//!
//! A shader is written in one pass, top down, choosing only among options that are valid. Each
//! value carries what is known of it, and an operation that is not defined for all
//! operands gets ones that are known to suit it. So no shader is ever checked and thrown away.
//!
//! All state is in one `Writer`. Each file adds the methods for one subject.

mod allowed;
mod buffers;
mod calls;
mod constants;
mod cooperation;
mod debug;
mod declare;
mod dice;
mod entry;
mod expression;
mod flow;
mod guards;
mod known;
mod layout;
mod leaves;
mod memory;
mod needs;
mod observe;
mod operands;
mod operations;
mod pairs;
mod pointers;
mod ports;
mod recipe;
mod state;
mod statement;
mod style;
#[cfg(test)]
mod tests;
mod types;
mod writer;

pub use allowed::{Allowed, Code, ESSENTIAL, Feature};
pub use entry::synthesize;
pub use recipe::{Recipe, Stage};
