//! The plainest ways into and out of a shader, which a compiler can neither fold nor drop.
//!
//! A port holds a scalar or a vector. In a vertex or fragment shader it is a location. Elsewhere it
//! is a member of a storage buffer, of which each invocation of a workgroup has its own copy.

use super::indexed::Indexed;
use crate::interpret::Scalar;
use crate::ir::spirv::BuiltIn;
use crate::ir::{Decoration, Id, Instruction, Op, Opcode, StorageClass, op};

/// The type of what a line loads, stores or changes through its first operand.
pub fn accessed_type(module: &Indexed, line: &Instruction) -> Option<Id> {
    match line.opcode {
        Op::Store => module.type_of(line.id_at(1)),
        Op::AtomicStore => module.type_of(line.id_at(3)),
        it if it == Op::Load || it.is(op::ATOMIC) || it.is(op::WRITES) => line.result_type,
        _ => None,
    }
}

pub fn can_hold(module: &Indexed, ty: Id) -> bool {
    module.lanes(ty).is_some_and(|it| it.0 != Scalar::Bool)
}

pub fn is_invocation_index(module: &Indexed, pointer: Id) -> bool {
    module.is_built_in(pointer, BuiltIn::LocalInvocationIndex)
}

/// Whether a value is the index of the invocation.
pub fn is_own_index(module: &Indexed, value: Id) -> bool {
    let line = module.definition(value);
    line.is_some_and(|it| it.opcode == Op::Load && is_invocation_index(module, it.id_at(0)))
}

/// Whether a line takes that index for more than picking a port.
pub fn computes_with_index(module: &Indexed, line: &Instruction) -> bool {
    line.id_operands().any(|it| is_own_index(module, it.1))
        && !line.result.is_some_and(|it| is_port(module, it))
}

/// Whether a pointer is as plain as a new port's, or is the index that picks an invocation's copy.
pub fn is_port(module: &Indexed, pointer: Id) -> bool {
    let holds_lanes = module
        .pointee(pointer)
        .is_some_and(|it| can_hold(module, it));
    let Some(line) = module.definition(pointer).filter(|_| holds_lanes) else {
        return false;
    };
    if line.opcode == Op::Variable {
        let is_located = module.decoration(pointer, Decoration::Location).is_some();
        use Decoration::{Centroid, Component, Index, Invariant, NoPerspective, Patch, Sample};
        let qualifiers = [
            NoPerspective,
            Centroid,
            Sample,
            Patch,
            Invariant,
            Component,
            Index,
        ];
        let is_bare = qualifiers
            .iter()
            .all(|&it| module.decoration(pointer, it).is_none());
        return is_located && is_bare || is_invocation_index(module, pointer);
    }
    let (variable, is_constant) = (line.id_at(0), |at| module.literal(line.id_at(at)).is_some());
    let is_buffer = match module.storage_class(variable) {
        Some(StorageClass::StorageBuffer) => true,
        _ => (module.pointee(variable))
            .is_some_and(|it| module.decoration(it, Decoration::BufferBlock).is_some()),
    };
    let is_own_copy = || is_own_index(module, line.id_at(2));
    let is_shallow = match line.operands.len() {
        2 => true,
        3 => is_own_copy(),
        4 => is_own_copy() && is_constant(3),
        _ => false,
    };
    line.opcode == Op::AccessChain
        && module.opcode_of(variable) == Op::Variable
        && is_buffer
        && is_shallow
        && is_constant(1)
}

pub fn is_input(module: &Indexed, line: &Instruction) -> bool {
    line.opcode == Op::Load && is_port(module, line.id_at(0))
}
