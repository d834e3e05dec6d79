//! Accesses that invite an optimiser to reuse or drop what was stored before.

use rustc_hash::FxHashMap;

use super::draft::{Change, Draft};
use super::scene::Scene;
use crate::ir::spirv::MemoryAccess;
use crate::ir::{Id, Instruction, Op, Opcode, StorageClass, op};

/// What has happened since a variable was first stored to in the function.
#[derive(Clone, Copy, Default)]
pub struct Past {
    pub has_call: bool,
    pub has_dynamic_store: bool,
    pub has_barrier: bool,
}

pub fn is_dynamic(scene: &Scene, pointer: Id) -> bool {
    let chains = scene
        .parent
        .path_of(pointer)
        .filter(|it| it.opcode.is(op::CHAIN));
    let mut indices = chains.flat_map(|it| it.id_operands().skip(1));
    indices.any(|it| !scene.is_constant(it.1))
}

/// Goes through a copy of the pointer, as a volatile access. None if it is one already.
fn make_volatile(draft: &mut Draft, at: usize) -> Option<Change> {
    let mut line = draft.scene.parent.line(at).clone();
    let mask = if line.opcode == Op::Store { 2 } else { 1 };
    let (access, volatile) = (line.word_at(mask), MemoryAccess::VOLATILE.bits());
    let ty = draft.scene.parent.type_of(line.id_at(0))?;
    if access & volatile != 0 {
        return None;
    }
    line.operands.resize(
        line.operands.len().max(mask + 1),
        crate::ir::Operand::Literal(0),
    );
    line.operands[mask] = crate::ir::Operand::Literal(access | volatile);
    line.operands[0] = crate::ir::Operand::Id(draft.op(Op::CopyObject, ty, &[line.id_at(0)]));
    Some(Change::setting(at, draft.take().into_iter().chain([line])))
}

/// Rewrites each load or store, as `opcode` says, that follows a store to its variable.
pub fn repeated(draft: &mut Draft, opcode: Op, is_wanted: fn(Past) -> bool) -> Vec<Change> {
    let (scene, mut changes) = (draft.scene, Vec::new());
    let mut pasts = FxHashMap::<Id, Past>::default();
    for (at, line) in scene.parent.lines().skip(scene.parent.start_of_code) {
        match line.opcode {
            Op::Function => pasts.clear(),
            Op::FunctionCall => pasts.values_mut().for_each(|it| it.has_call = true),
            Op::ControlBarrier | Op::MemoryBarrier => {
                pasts.values_mut().for_each(|it| it.has_barrier = true);
            }
            Op::Load | Op::Store => {
                let variable = scene.parent.base_of(line.id_at(0)).unwrap_or_default();
                if line.opcode == opcode && pasts.get(&variable).is_some_and(|&it| is_wanted(it)) {
                    changes.extend(make_volatile(draft, at));
                }
                if line.opcode == Op::Store {
                    let is_dynamic = is_dynamic(scene, line.id_at(0));
                    pasts.entry(variable).or_default().has_dynamic_store |= is_dynamic;
                }
            }
            _ => {}
        }
    }
    changes
}

/// Stores each variable's first value at the start of its function, or of each entry point.
pub fn store_initializers(draft: &mut Draft) -> Vec<Change> {
    let (parent, module) = (&draft.scene.parent, &draft.scene.module);
    let store = |(at, line): (usize, &Instruction)| {
        let is_storable = line.word_at(0) != StorageClass::Workgroup as u32;
        if line.opcode != Op::Variable || line.operands.len() < 2 || !is_storable {
            return None;
        }
        let store = Instruction::new(Op::Store).ids([line.result?, line.id_at(1)]);
        let mut bare = line.clone();
        bare.operands.truncate(1);
        let is_entry_point = |at| {
            let function = parent
                .line(at)
                .result
                .and_then(|it| module.function_named(it));
            function.is_some_and(|it| module.is_entry_point(it))
        };
        let starts = parent.blocks.iter().filter(|it| match parent.block_at(at) {
            Some(own) => own.label == it.label,
            None => it.is_entry && is_entry_point(it.function),
        });
        // Variables are gathered at the start of the block again.
        let insert = |change: Change, at| change.insert(at, vec![store.clone()]);
        Some((starts.map(|it| it.lines.start + 1)).fold(Change::setting(at, [bare]), insert))
    };
    parent.lines().filter_map(store).collect()
}

/// A compiler may take such a variable for a table that never changes.
pub fn veil_constant_arrays(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let is_table = |value| {
        let ty = parent.type_of(value).map(|it| parent.opcode_of(it));
        scene.is_constant(value) && ty == Some(Op::TypeArray)
    };
    let stores = parent
        .code()
        .filter(|it| it.1.opcode == Op::Store && is_table(it.1.id_at(1)));
    stores
        .filter_map(|it| draft.veil_operand(it.0, 1))
        .collect()
}
