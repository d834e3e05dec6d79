//! Structured control flow: whatever the specification allows, and not only what front ends write.
//!
//! Variables that the flow carries show which path ran. Each is in memory, or else in SSA form, with
//! a phi wherever paths that changed it meet.

mod blocks;
mod carried;
mod counter;
mod exits;
mod loops;
mod selections;
mod sweeps;
