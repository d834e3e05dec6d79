//! Steps that only read and write registers, and cannot fail.

mod computation;
mod estimate;
pub mod float;
mod functions;
pub mod integer;
pub mod kernel;
mod lane;
mod precision;
pub mod vector;

pub use computation::{Computation, Strided};
pub use estimate::relax;
pub use kernel::Kernel;
pub use lane::{Lane, LaneFunction};
pub use precision::{FloatModes, Precision, ZeroSigns};
