//! Inserts that overlap, which a compiler must order though their indices differ.

use std::iter::successors;

use super::draft::{Change, Draft};
use super::scene::{MOST_HOPS, Scene};
use crate::ir::{Id, Instruction, Op};

fn indices(insert: &Instruction) -> Vec<u32> {
    Vec::from_iter(insert.operands.iter().skip(2).map(|it| it.word()))
}

/// Whether an earlier insert of its chain wrote the whole of a part that this one writes into.
fn writes_into_inserted_part(scene: &Scene, insert: &Instruction) -> bool {
    let before = |later: &Instruction| {
        let origins = scene.origins(later.id_at(1)).into_iter();
        let mut lines = origins.filter_map(|it| scene.parent.definition(it));
        lines.find(|it| it.opcode == Op::CompositeInsert)
    };
    let (path, chain) = (indices(insert), successors(before(insert), |it| before(it)));
    (chain.take(MOST_HOPS).map(indices)).any(|it| it.len() < path.len() && path.starts_with(&it))
}

/// Writes an insert of `value` at `path` with one index in each instruction.
fn insert_by_levels(
    draft: &mut Draft,
    value: Id,
    (whole, ty): (Id, Id),
    path: &[u32],
) -> Option<Id> {
    let (&index, deeper) = path.split_first()?;
    let mut part = value;
    if !deeper.is_empty() {
        let part_type = draft.scene.module.part_type(ty, index)?;
        let extract = Instruction::value(Op::CompositeExtract, part_type, Id::NONE);
        let old = draft.define(extract.id(whole).literal(index));
        part = insert_by_levels(draft, value, (old, part_type), deeper)?;
    }
    let insert = Instruction::value(Op::CompositeInsert, ty, Id::NONE);
    Some(draft.define(insert.ids([part, whole]).literal(index)))
}

pub fn split_overlapping(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    let inserts = (scene.parent.code())
        .filter(|it| it.1.opcode == Op::CompositeInsert && writes_into_inserted_part(scene, it.1));
    let split = |(at, line): (usize, &Instruction)| {
        let whole = (line.id_at(1), line.result_type?);
        let result = insert_by_levels(draft, line.id_at(0), whole, &indices(line))?;
        Some(draft.in_place_of(at, result))
    };
    inserts.filter_map(split).collect()
}
