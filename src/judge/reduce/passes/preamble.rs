//! Passes that have a module ask for less: an earlier version, or a lesser capability.

use super::{Additions, Edit, Parent};
use crate::ir::{Capability, Decoration, Instruction, Op, Operand, StorageClass};

/// The first that has subgroups, and the class `StorageBuffer`.
const STORAGE_BUFFERS: u32 = 3;
/// The first whose entry points list all their variables.
const FULL_INTERFACES: u32 = 4;

pub fn capability(capability: Capability) -> Instruction {
    Instruction::new(Op::Capability).literal(capability as u32)
}

/// One that nothing needs may still be all that implies these.
pub fn lesser_capabilities(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    use Capability::{GroupNonUniform, GroupNonUniformArithmetic, Shader};
    let lesser = [Shader, GroupNonUniform, GroupNonUniformArithmetic].map(capability);
    let lacking = lesser
        .iter()
        .filter(|it| !parent.listing.lines.contains(it));
    let in_each_place = |line: &Instruction| {
        let declared = parent.globals().filter(|it| it.1.opcode == Op::Capability);
        Vec::from_iter(declared.map(|it| Edit::setting(it.0, line.clone())))
    };
    lacking.flat_map(in_each_place).collect()
}

fn is_storage_block(parent: &Parent, decoration: &Instruction) -> bool {
    let mut ids = parent.globals().filter_map(|it| it.1.result);
    decoration.word_at(1) == Decoration::Block as u32
        && ids.any(|it| {
            parent.storage_class(it) == Some(StorageClass::StorageBuffer)
                && parent.pointee(it) == Some(decoration.id_at(0))
        })
}

fn lowered(parent: &Parent, minor: u32) -> Edit {
    use StorageClass::{Input, Output, StorageBuffer, Uniform};
    let is_listed = |operand: &Operand| match *operand {
        Operand::Id(id) => matches!(parent.storage_class(id), None | Some(Input | Output)),
        _ => true,
    };
    let mut edit = Edit::lowering_to(minor);
    for (at, old) in parent.globals() {
        let mut line = old.clone();
        match old.opcode {
            Op::EntryPoint if minor < FULL_INTERFACES => line.operands.retain(|it| is_listed(it)),
            _ if minor >= STORAGE_BUFFERS => continue,
            Op::TypePointer | Op::Variable if old.word_at(0) == StorageBuffer as u32 => {
                line.operands[0] = Operand::Literal(Uniform as u32);
            }
            Op::Decorate if is_storage_block(parent, old) => {
                line.operands[1] = Operand::Literal(Decoration::BufferBlock as u32);
            }
            _ => continue,
        }
        edit = edit.set(at, [line]);
    }
    edit
}

pub fn earlier_version(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let minors = [0, STORAGE_BUFFERS, FULL_INTERFACES].into_iter();
    let earlier = minors.filter(|&it| parent.listing.is_at_least(it));
    earlier.map(|it| lowered(parent, it)).collect()
}
