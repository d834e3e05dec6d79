//! Names the cause of a failure, and tells whether a known cause explains another failure.
//!
//! A reduced module holds little but what the fault needs. Rewriting each part of it in turn shows
//! which parts those are, and they make the [`Trigger`]. A signature spells the trigger out, so a
//! line of a known list is all that it takes to find it in another module and rewrite it there. If
//! that module then passes, the cause explains its failure. If not, what is left has a second one.
//!
//! A rewrite keeps the module's meaning where it can, so that a second fault stays as visible as it
//! was. It never has to: the interpreter judges the rewritten module by itself.

mod avoid;
mod bench;
mod catalogue;
mod declarations;
mod draft;
mod equivalents;
mod explain;
mod expression;
mod features;
mod flow;
mod freedoms;
mod images;
mod inserts;
mod mark;
mod memory;
mod misfit;
mod name;
mod operation;
mod rounds;
mod scene;
mod signs;
mod spill;
mod switch_exits;
mod term;
#[cfg(test)]
mod tests;
mod trigger;

pub use avoid::Detour;
pub use bench::{Bench, Outcome};
pub use catalogue::Causes;
pub use explain::{Explanation, Remainder, explain};
pub use name::{Naming, name};
pub use scene::Scene;
pub use trigger::Trigger;
