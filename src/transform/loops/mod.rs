//! Kinds that make and reshape loops.

mod add_swapping_phis;
mod move_loop_exit_test;
mod peel_loop_iteration;
mod wrap_region_in_loop;
