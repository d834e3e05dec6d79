//! Kinds that make and reshape loops, and what the kinds that make switches share with them.

mod add_swapping_phis;
mod counter;
pub(super) mod enclosure;
pub(super) mod escapes;
mod move_loop_exit_test;
mod peel_loop_iteration;
pub(super) mod stretch;
mod whole_loop;
mod wrap_region_in_loop;
