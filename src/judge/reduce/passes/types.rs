//! Passes that change a type throughout the module: to 32 bits, to the other sign, to one of its
//! parts, or to a plainer storage class.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::members::selections;
use super::ports::gathering;
use super::preamble::capability;
use super::variables::{only_function, users};
use super::{Additions, Edit, Parent};
use crate::interpret::{Literal, Scalar};
use crate::ir::{Capability, Decoration, Id, Instruction, Op, Operand, StorageClass};
use crate::judge::reduce::additions::key;
use crate::judge::reduce::indexed::{literal_of, operands_of, type_of_scalar};
use crate::judge::reduce::size::cases;

/// The lines that change, and the results that give way to others.
#[derive(Default)]
pub struct Change {
    lines: BTreeMap<usize, Vec<Instruction>>,
    renames: BTreeMap<Id, Id>,
}

impl Change {
    pub fn set(&mut self, at: usize, line: Instruction) {
        self.lines.insert(at, vec![line]);
    }

    pub fn replace(&mut self, parent: &Parent, at: usize, by: Id) {
        self.lines.insert(at, Vec::new());
        self.renames
            .extend(parent.line(at).result.map(|it| (it, by)));
    }

    /// Joins the declarations that have become the same, as most must be unique.
    pub fn into_edit(mut self, parent: &Parent, additions: &mut Additions) -> Edit {
        let mut firsts = FxHashMap::default();
        for (at, old) in parent.globals() {
            let line = self.lines.get(&at).map_or(Some(old), |it| it.first());
            let may_repeat = |it: &&Instruction| {
                use Op::*;
                let is_constant = matches!(it.opcode, Constant | ConstantNull | ConstantComposite);
                matches!(it.opcode, TypeStruct | TypeArray | TypeRuntimeArray)
                    || !it.opcode.is_type() && !is_constant
            };
            let Some((line, id)) = line.filter(|it| !may_repeat(it)).zip(old.result) else {
                continue;
            };
            let renamed = |id| {
                let chain = std::iter::successors(Some(id), |it| self.renames.get(it).copied());
                chain.take(4).last().unwrap_or(id)
            };
            let mut line = line.clone().map_ids(renamed);
            line.result_type = line.result_type.map(renamed);
            match *firsts.entry(key(&line)).or_insert(id) {
                first if first != id => self.replace(parent, at, first),
                _ => {}
            }
        }
        let edit = gathering(parent, additions, Edit::default());
        let edit = (self.lines.into_iter()).fold(edit, |edit, (at, lines)| edit.set(at, lines));
        (self.renames.into_iter()).fold(edit, |edit, (from, to)| edit.rename(from, to))
    }
}

fn retyped(parent: &Parent, new: impl Fn(Scalar) -> Scalar) -> Change {
    let mut change = Change::default();
    let converted = |it: Literal| Literal::new(new(it.scalar), it.bits_as(new(it.scalar)));
    let lanes = |ty: Option<Id>| {
        parent
            .lanes(ty?)
            .map(|(scalar, count)| (new(scalar), count))
    };
    for (at, line) in parent.lines() {
        let mut changed = line.clone();
        let scalar = |ty: Option<Id>| parent.scalar(ty?);
        match (line.opcode, scalar(line.result), scalar(line.result_type)) {
            (_, Some(declared), _) => {
                changed = type_of_scalar(new(declared));
                changed.result = line.result;
            }
            (Op::Constant | Op::SpecConstant, _, Some(scalar)) => {
                let literal = converted(literal_of(scalar, &line.operands));
                changed.operands = operands_of(literal).collect();
            }
            (Op::Switch, ..) => {
                changed.operands.truncate(2);
                for (literal, label) in cases(parent, line) {
                    let case = operands_of(converted(literal)).chain([line.operands[label]]);
                    changed.operands.extend(case);
                }
            }
            (Op::SConvert | Op::UConvert | Op::FConvert | Op::Bitcast, ..) => {
                match (
                    lanes(parent.type_of(line.id_at(0))),
                    lanes(line.result_type),
                ) {
                    (Some(from), Some(to)) if from == to => {
                        change.replace(parent, at, line.id_at(0))
                    }
                    (Some(from), Some(to)) if from.0.width() == to.0.width() => {
                        changed.opcode = Op::Bitcast;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        if changed != *line {
            change.set(at, changed);
        }
    }
    change
}

fn scalars(parent: &Parent) -> Vec<Scalar> {
    let declared = parent
        .globals()
        .filter_map(|it| parent.scalar(it.1.result?));
    declared.filter(|&it| it != Scalar::Bool).collect()
}

fn with_width(scalar: Scalar, width: u8) -> Scalar {
    match scalar {
        Scalar::Signed(_) => Scalar::Signed(width),
        Scalar::Unsigned(_) => Scalar::Unsigned(width),
        Scalar::Float(_) => Scalar::Float(width),
        _ => scalar,
    }
}

fn with_sign(scalar: Scalar, is_signed: bool) -> Scalar {
    match (scalar, is_signed) {
        (Scalar::Unsigned(width), true) => Scalar::Signed(width),
        (Scalar::Signed(width), false) => Scalar::Unsigned(width),
        _ => scalar,
    }
}

/// To 32 bits, or else from 8 to 16.
pub fn widths(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut odd = Vec::from_iter(scalars(parent).into_iter().map(|it| with_sign(it, false)));
    odd.retain(|it| it.width() != 32);
    let widened = |from: Scalar, width| {
        retyped(parent, |it| match with_sign(it, false) == from {
            true => with_width(it, width),
            false => it,
        })
    };
    let mut changes = Vec::from_iter(odd.iter().map(|&it| widened(it, 32)));
    if odd.contains(&Scalar::Unsigned(8)) {
        let mut change = widened(Scalar::Unsigned(8), 16);
        let capability = capability(Capability::Int16);
        change
            .lines
            .insert(0, vec![capability, parent.line(0).clone()]);
        changes.push(change);
    }
    changes
        .into_iter()
        .map(|it| it.into_edit(parent, additions))
        .collect()
}

/// Gives all integers one sign, or those of one width.
pub fn signs(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut changes = Vec::new();
    for is_signed in [false, true] {
        let mut others = scalars(parent);
        others.retain(|&it| with_sign(it, is_signed) != it);
        let groups = [others.len().max(1), 1].map(|it| others.chunks(it));
        changes.extend(groups.into_iter().flatten().map(|group| {
            retyped(parent, |it| match group.contains(&it) {
                true => with_sign(it, is_signed),
                false => it,
            })
        }));
    }
    changes
        .into_iter()
        .map(|it| it.into_edit(parent, additions))
        .collect()
}

/// For floats that are only moved about.
pub fn floats_to_integers(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let change = retyped(parent, |it| match it {
        Scalar::Float(width) => Scalar::Unsigned(width),
        _ => it,
    });
    vec![change.into_edit(parent, additions)]
}

/// Has a composite's first part stand for the whole.
fn unwrapped(parent: &Parent, whole: Id, part: Id, indices: &[(usize, usize)]) -> Change {
    let mut change = Change::default();
    for (at, line) in parent.lines() {
        let own = indices.iter().filter(|it| it.0 == at);
        let mut shorter = line.clone();
        own.rev().for_each(|it| _ = shorter.operands.remove(it.1));
        let gives_whole = line.result_type == Some(whole);
        let takes_whole = parent.type_of(line.id_at(0)) == Some(whole);
        match (line.opcode, shorter.operands.len()) {
            _ if line.result == Some(whole) => change.replace(parent, at, part),
            (Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct, _)
            | (Op::VectorShuffle, _)
                if gives_whole && (takes_whole || parent.type_of(line.id_at(0)) == Some(part)) =>
            {
                change.replace(parent, at, line.id_at(0));
            }
            (Op::Any | Op::All | Op::VectorExtractDynamic, _) if takes_whole => {
                change.replace(parent, at, line.id_at(0));
            }
            _ if shorter == *line => {}
            (Op::CompositeInsert, 2) | (_, 1) => change.replace(parent, at, line.id_at(0)),
            _ => change.set(at, shorter),
        }
    }
    change
}

/// For each vector, array, and struct of one member.
pub fn unwrap(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut selections = selections(parent);
    let unwrap = |(_, line): (usize, &Instruction)| {
        let whole = line.result?;
        let is_block = [Decoration::Block, Decoration::BufferBlock];
        let is_block = is_block
            .iter()
            .any(|&it| parent.decoration(whole, it).is_some());
        match line.opcode {
            Op::TypeVector | Op::TypeArray | Op::TypeRuntimeArray => {}
            Op::TypeStruct if line.operands.len() == 1 && !is_block => {}
            _ => return None,
        }
        let indices = selections.remove(&whole).unwrap_or_default();
        let indices = Vec::from_iter(indices.iter().map(|it| (it.at, it.position)));
        Some(unwrapped(parent, whole, line.id_at(0), &indices).into_edit(parent, additions))
    };
    parent.globals().filter_map(unwrap).collect()
}

/// Makes shared variables private, and private ones the function's that uses them.
pub fn storage_classes(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    use StorageClass::{Function, Private, Workgroup};
    let users = users(parent);
    let moved = |(from, to): (StorageClass, StorageClass)| {
        let mut change = Change::default();
        for (at, line) in parent.globals().filter(|it| it.1.word_at(0) == from as u32) {
            let mut line = line.clone();
            if !matches!(line.opcode, Op::TypePointer | Op::Variable) {
                continue;
            }
            line.operands[0] = Operand::Literal(to as u32);
            if line.opcode == Op::TypePointer || to != Function {
                change.set(at, line);
                continue;
            }
            let function = only_function(parent, users.get(&line.result?)?)?;
            // By a new id, so that no entry point lists it.
            let (start, local) = (parent.blocks_in(function)[0].lines.start, additions.fresh());
            let head = change.lines.entry(start);
            head.or_insert_with(|| vec![parent.line(start).clone()])
                .push(line.with_result(local));
            change.replace(parent, at, local);
        }
        (!change.lines.is_empty()).then(|| change.into_edit(parent, additions))
    };
    [(Workgroup, Private), (Private, Function)]
        .into_iter()
        .filter_map(moved)
        .collect()
}
