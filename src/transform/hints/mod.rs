//! Kinds that change a decoration, weight or mask without promising anything new.

mod add_no_contraction_decoration;
mod add_relaxed_decoration;
mod adjust_branch_weights;
mod set_function_control;
mod set_loop_control;
mod set_memory_operands_mask;
mod set_selection_control;

use crate::ir::Op;

/// From `OpSNegate` to `OpSMulExtended`.
fn is_core_arithmetic(opcode: Op) -> bool {
    (Op::SNegate as u32..=Op::SMulExtended as u32).contains(&(opcode as u32))
}
