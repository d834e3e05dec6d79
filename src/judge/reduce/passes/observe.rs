//! Passes that put earlier things in the place of the outputs. The first that is wrong is nearest
//! to the fault, and all that led on from there can go.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::constructs::flatten;
use super::flow::loop_merge;
use super::removals::is_output;
use super::{Additions, Edit, Parent};
use crate::interpret::{Literal, Scalar};
use crate::ir::{Id, Instruction, Op};
use crate::judge::reduce::listing::Block;
use crate::judge::reduce::ports::is_port;

/// Among fewer values, trying each costs no more runs than halving.
const MANY: usize = 12;
/// How many parts of a composite are looked at, inner composites included.
const MOST_PARTS: u64 = 8;

/// Keeps the outputs that others may rest on: barriers, and atomics whose results are used.
fn without_outputs(parent: &Parent) -> Option<Edit> {
    let used = parent.code().flat_map(|it| it.1.id_operands());
    let used = FxHashSet::from_iter(used.map(|it| it.1));
    let outputs = parent.code().filter(|(_, line)| {
        is_output(parent, line)
            && !matches!(line.opcode, Op::ControlBarrier | Op::MemoryBarrier)
            && line.result.is_none_or(|it| !used.contains(&it))
    });
    let outputs = Vec::from_iter(outputs.map(|it| it.0));
    let may_show = !outputs.is_empty() || parent.trace.is_some();
    may_show.then(|| Edit::default().remove_all(outputs))
}

/// Stores a value in a new port. A truth is stored as 1 or 0.
fn store(
    parent: &Parent,
    additions: &mut Additions,
    value: Id,
    ty: Id,
) -> Option<Vec<Instruction>> {
    let ((scalar, lanes), port) = (parent.lanes(ty)?, additions.port(None));
    if scalar != Scalar::Bool {
        return Some(vec![Instruction::new(Op::Store).ids([port, value])]);
    }
    let (word, number) = (parent.word_type(), additions.fresh());
    let [one, zero] = [1, 0].map(|it| additions.splat(Literal::new(word, it), lanes));
    let ty = additions.numeric_type(word, lanes);
    Some(vec![
        Instruction::value(Op::Select, ty, number).ids([value, one, zero]),
        Instruction::new(Op::Store).ids([port, number]),
    ])
}

/// For each value that can be stored, where that goes and what it takes.
fn stores(parent: &Parent, additions: &mut Additions) -> Vec<(usize, Vec<Instruction>)> {
    let values = parent.values();
    let store = |(at, value, ty)| Some((parent.behind(at), store(parent, additions, value, ty)?));
    values.filter_map(store).collect()
}

/// The first few scalars and vectors within a type, each with the indices that lead to it.
fn leaves(parent: &Parent, ty: Id) -> Vec<(Vec<u32>, Id)> {
    let (mut pending, mut leaves) = (vec![(Vec::new(), ty)], Vec::new());
    for _ in 0..MOST_PARTS {
        let Some((path, line)) = pending
            .pop()
            .and_then(|it| Some((it.0, parent.definition(it.1)?)))
        else {
            break;
        };
        let count = match line.opcode {
            Op::TypeStruct => line.operands.len() as u64,
            Op::TypeMatrix => line.word_at(1).into(),
            Op::TypeArray => parent.literal(line.id_at(1)).map_or(1, |it| it.bits),
            _ => {
                leaves.extend(
                    line.result
                        .filter(|_| !path.is_empty())
                        .map(|it| (path, it)),
                );
                continue;
            }
        };
        pending.extend((0..count.min(MOST_PARTS) as u32).rev().map(|index| {
            let position = if line.opcode == Op::TypeStruct {
                index
            } else {
                0
            };
            (
                [&path[..], &[index]].concat(),
                line.id_at(position as usize),
            )
        }));
    }
    leaves
}

/// As [`stores`], for the parts of the values that no port can hold.
fn stores_of_parts(parent: &Parent, additions: &mut Additions) -> Vec<(usize, Vec<Instruction>)> {
    let mut stores = Vec::new();
    for (at, value, ty) in parent.values() {
        for (path, ty) in leaves(parent, ty) {
            let part = additions.fresh();
            let extract = Instruction::value(Op::CompositeExtract, ty, part)
                .id(value)
                .literals(path);
            let code = store(parent, additions, part, ty);
            stores.extend(code.map(|it| (parent.behind(at), [vec![extract], it].concat())));
        }
    }
    stores
}

fn adding(parent: &Parent, edit: &Edit, stores: &[(usize, Vec<Instruction>)]) -> Edit {
    let places = stores.chunk_by(|a, b| a.0 == b.0);
    places.fold(edit.clone(), |edit, stores| {
        let (place, code) = (stores[0].0, stores.iter().flat_map(|it| it.1.clone()));
        edit.set(place, [parent.line(place).clone()].into_iter().chain(code))
    })
}

/// Stores each of the first half, or more, of the values. Removing outputs then finds the wrong one.
pub fn early_values(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let (stores, edit) = (stores(parent, additions), without_outputs(parent));
    let Some(edit) = edit.filter(|_| stores.len() >= MANY) else {
        return Vec::new();
    };
    let counts = [2, 4, 8].map(|it| stores.len() - stores.len() / it);
    let first = |count| adding(parent, &edit, &stores[..count]);
    counts.map(first).to_vec()
}

pub fn one_value(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let Some(edit) = without_outputs(parent) else {
        return Vec::new();
    };
    let stores = [
        stores(parent, additions),
        stores_of_parts(parent, additions),
    ]
    .concat();
    // One is left if what it stores, such as a quotient, is undefined for the wrong value.
    let unread = unread_stores(parent);
    let without_them = (!unread.is_empty()).then(|| edit.clone().remove_all(unread));
    let edits = [edit].into_iter().chain(without_them);
    let with_each = |edit| stores.chunks(1).map(move |it| adding(parent, &edit, it));
    edits.flat_map(with_each).collect()
}

/// The stores to the shader's own variables that nothing else uses.
fn unread_stores(parent: &Parent) -> Vec<usize> {
    let uses = parent.code().flat_map(|(_, line)| {
        let target = usize::from(line.opcode == Op::Store);
        line.id_operands().skip(target).map(|it| it.1)
    });
    let used = FxHashSet::from_iter(uses);
    let unread = parent.code().filter(|(_, line)| {
        let pointer = line.id_at(0);
        parent.is_inner_store(line)
            && parent.opcode_of(pointer) == Op::Variable
            && !used.contains(&pointer)
    });
    unread.map(|it| it.0).collect()
}

/// Has all loops, or one, run once and store their values. The wrong one may have shown only in a later
/// round, or by keeping the loop from ending.
pub fn first_rounds(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let (stores, bare) = (stores(parent, additions), without_outputs(parent));
    let once = |header: &Block| {
        let exit = parent.position(loop_merge(parent, header)?.id_at(0))?;
        Some((
            header.lines.start..exit,
            flatten(parent, additions, header)?,
        ))
    };
    let loops = Vec::from_iter(parent.blocks.iter().filter_map(once));
    let showing = |loops: &[(Range<usize>, Edit)]| {
        let within = stores
            .iter()
            .filter(|store| loops.iter().any(|it| it.0.contains(&store.0)));
        let edit = loops.iter().fold(bare.clone()?, |edit, it| edit.and(&it.1));
        Some(adding(parent, &edit, &Vec::from_iter(within.cloned())))
    };
    let groups = [loops.len().max(1), 1].map(|it| loops.chunks(it));
    groups.into_iter().flatten().filter_map(showing).collect()
}

/// Has the only output tell whether a block ran.
pub fn one_block(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let Some(edit) = without_outputs(parent) else {
        return Vec::new();
    };
    let mark = Instruction::new(Op::Store).ids([additions.port(None), additions.index(1)]);
    let is_mark = |at: usize| {
        let line = parent.line(at);
        line.opcode == Op::Store
            && is_port(parent, line.id_at(0))
            && parent.literal(line.id_at(1)).is_some()
    };
    let blocks = parent.blocks.iter();
    let unmarked = blocks.filter(|it| !it.is_entry && !it.lines.clone().any(is_mark));
    let places = unmarked.map(|it| parent.behind(it.lines.start));
    places
        .map(|it| adding(parent, &edit, &[(it, vec![mark.clone()])]))
        .collect()
}
