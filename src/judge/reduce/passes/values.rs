//! Passes that put a simpler value in the place of another.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op};

/// How many definitions are searched for an operand of the right type.
const REACH: usize = 24;

fn replacing(parent: &Parent, mut by: impl FnMut(usize, Id, Id) -> Option<Id>) -> Vec<Edit> {
    let edit = |(at, value, ty)| Some(Edit::replacing(at, value, by(at, value, ty)?));
    parent.values().filter_map(edit).collect()
}

pub fn to_what_they_held(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    replacing(parent, |_, value, _| additions.held(value))
}

/// Only those that `to_what_they_held` can do nothing with, or little: a vector costs its lanes.
pub fn to_zero(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    replacing(parent, |_, value, ty| {
        let held = parent.trace.as_ref().and_then(|it| it.held(value));
        additions
            .zero(ty)
            .filter(|_| held.is_none_or(|it| it.len() > 1))
    })
}

/// A compiler knows nothing of it, yet it costs one instruction.
pub fn to_undefined(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    replacing(parent, |_, _, ty| {
        let undefined = Instruction::value(Op::Undef, ty, Id::NONE);
        (parent.opcode_of(ty) != Op::TypePointer).then(|| additions.shared(undefined))
    })
}

/// The nearest values of its own type that a value is computed from.
fn sources(parent: &Parent, value: Id, ty: Id) -> Vec<Id> {
    let (mut pending, mut found) = (VecDeque::from([value]), Vec::new());
    for _ in 0..REACH {
        let Some(line) = pending.pop_front().and_then(|it| parent.definition(it)) else {
            break;
        };
        for (_, operand) in line.id_operands() {
            match parent.type_of(operand) {
                _ if operand == value || found.contains(&operand) => {}
                Some(own) if own == ty => found.push(operand),
                Some(_) => pending.push_back(operand),
                None => {}
            }
        }
    }
    found
}

pub fn to_an_operand<const RANK: usize>(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    replacing(parent, |_, value, ty| {
        sources(parent, value, ty).get(RANK).copied()
    })
}

/// The values of a type that are surely available at a position: its function's parameters, and
/// what the entry block and its own compute before it.
fn alike(parent: &Parent, at: usize, ty: Id) -> impl DoubleEndedIterator<Item = Id> {
    let (head, own) = parent.block_at(at).map_or((0..0, 0..0), |block| {
        let entry = &parent.blocks_in(block.function)[0];
        let head = block.function + 1..entry.lines.end.min(block.lines.start);
        (head, block.lines.start..at)
    });
    let lines = head.chain(own).map(|at| parent.line(at));
    lines.filter_map(move |it| it.result.filter(|_| it.result_type == Some(ty)))
}

pub fn to_the_first_alike(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    replacing(parent, |at, _, ty| alike(parent, at, ty).next())
}

pub fn to_the_latest_alike(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    replacing(parent, |at, _, ty| alike(parent, at, ty).next_back())
}

pub fn store_in_the_first(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let moved = |(at, line): (usize, &Instruction)| {
        let ty = parent
            .type_of(line.id_at(0))
            .filter(|_| line.opcode == Op::Store)?;
        let first = alike(parent, at, ty).next()?;
        Some(Edit::setting(
            at,
            Instruction::new(Op::Store).ids([first, line.id_at(1)]),
        ))
    };
    parent.code().filter_map(moved).collect()
}

/// Replaces each global by the first that has its key, or that one by it.
fn sharing<K: Eq + Hash>(parent: &Parent, key: impl Fn(&Instruction) -> Option<K>) -> Vec<Edit> {
    let (mut firsts, mut edits) = (FxHashMap::default(), Vec::new());
    for (at, line) in parent.globals() {
        let Some((value, key)) = line.result.zip(key(line)) else {
            continue;
        };
        let (first_at, first) = *firsts.entry(key).or_insert((at, value));
        if first != value {
            edits.push(Edit::replacing(at, value, first));
            edits.push(Edit::replacing(first_at, first, value));
        }
    }
    edits
}

/// An index may have either sign, so one of two equal integers can often go, and its type with it.
pub fn share_indices(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    sharing(parent, |line| {
        let is_integer = parent.opcode_of(line.result_type?) == Op::TypeInt;
        (line.opcode == Op::Constant && is_integer).then(|| line.operands.clone())
    })
}

/// Makes one of two constants or variables of a type.
pub fn share_globals(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    sharing(parent, |line| line.result_type)
}
