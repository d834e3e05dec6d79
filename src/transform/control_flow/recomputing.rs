//! What it takes to compute a value in another place, or in several that a phi then joins.

use crate::transform::prelude::*;

/// The longest chain of derived pointers that is followed.
const MAX_CHAIN: usize = 32;

/// Whether a phi may stand in for the id at all its uses.
pub fn can_join(cx: &Context, id: Id) -> bool {
    cx.usable_value(id).is_ok_and(|ty| {
        cx.is_phi_safe(ty) && (!is_logical_pointer(cx, ty) || may_become_variable(cx, id))
    })
}

fn is_logical_pointer(cx: &Context, ty: Id) -> bool {
    matches!(cx.ty(ty), Type::Pointer { storage, .. } if storage != StorageClass::PhysicalStorageBuffer)
        && !cx.has_capability(Capability::Addresses)
}

/// A variable pointer may not point to or into a matrix, nor be asked for an array's length.
/// A pointer to a scalar or vector that is reached past no matrix is clear of both.
fn may_become_variable(cx: &Context, mut pointer: Id) -> bool {
    let pointee_of = |pointer| match cx.ty_of(pointer) {
        Type::Pointer { pointee, .. } => pointee,
        _ => Id::NONE,
    };
    let lane = cx.lane_type(pointee_of(pointer));
    if !matches!(lane, Type::Int { .. } | Type::Float { .. }) {
        return false;
    }
    for _ in 0..MAX_CHAIN {
        let Some(inst) = cx.def(pointer) else { break };
        match cx.opcode(inst) {
            Op::Variable | Op::Phi | Op::Select => return true,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {}
            _ => break,
        }
        pointer = cx.id_at(inst, 0);
        let mut indices = cx.id_operands(inst).skip(1);
        let reached = indices.try_fold(pointee_of(pointer), |ty, (_, index)| match cx.ty(ty) {
            Type::Matrix { .. } => None,
            _ => cx.part_type(ty, cx.scalar_bits(index).unwrap_or(0) as u32),
        });
        if reached.is_none() {
            break;
        }
    }
    false
}

/// Whether a side-effect free instruction may do harm where it did not run before: by itself, or
/// by offering later steps a pointer that is not known to be good there.
pub fn needs_its_guard(cx: &Context, inst: Inst) -> bool {
    let ty = cx.result_type(inst).unwrap_or_default();
    match cx.opcode(inst) {
        Op::ArrayLength => cx.opcode_of(cx.id_at(inst, 0)) != Some(Op::Variable),
        _ => cx.is_partial(inst) || cx.traits(ty).pointer && !is_logical_pointer(cx, ty),
    }
}

/// Whether two uses of the id may see different values, now or after later steps.
pub fn varies_by_use(cx: &Context, id: Id) -> bool {
    let Some(inst) = cx.def(id) else { return false };
    match cx.opcode(inst) {
        Op::Undef => true,
        Op::ConstantComposite if !cx.has_known_value(id) => true,
        _ => cx.is_irrelevant(id) && !cx.is_in_dead_block(inst),
    }
}

/// Whether an instruction at the end of the block would come after the id's definition. Dominance
/// sees to that only where the block is reachable.
pub fn is_defined_by_end_of(cx: &Context, id: Id, block: Block) -> bool {
    cx.defining_block(id)
        .is_none_or(|home| !cx.laid_out_before(block, home))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    #[test]
    fn no_phi_takes_a_pointer_into_a_matrix_or_a_function() {
        let fixture = Fixture::with_main(
            "%30 = OpVariable %16 Function
             %31 = OpAccessChain %45 %44 %10 %10 %10
             %32 = OpAccessChain %45 %44 %11
             OpReturn",
        )
        .preamble("OpCapability VariablePointers")
        .globals(
            "%40 = OpTypeVector %7 2
             %41 = OpTypeMatrix %40 2
             %42 = OpTypeStruct %41 %7
             %43 = OpTypePointer Workgroup %42
             %44 = OpVariable %43 Workgroup
             %45 = OpTypePointer Workgroup %7",
        )
        .build();
        let joins = [30, 31, 32, 44].map(|id| can_join(&fixture.cx, Id(id)));
        assert_eq!(joins, [false, false, true, false]);
    }
}
