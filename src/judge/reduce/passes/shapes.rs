//! Passes that make vectors and matrices narrow, and have code use their first parts.

use super::members::{Selection, selections};
use super::types::Change;
use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op, Operand};

/// The fewest lanes or columns.
const PAIR: u32 = 2;

/// The line of a selection, with a constant index taken modulo `count`.
fn wrapped(
    parent: &Parent,
    additions: &mut Additions,
    selection: &Selection,
    count: u32,
) -> Option<Instruction> {
    let mut line = parent.line(selection.at).clone();
    let index = &mut line.operands[selection.position];
    *index = match *index {
        Operand::Id(id) => Operand::Id(additions.index(parent.literal(id)?.bits as u32 % count)),
        literal => Operand::Literal(literal.word() % count),
    };
    Some(line)
}

/// For each type, all its indices at once, as what is put somewhere must be found there.
pub fn first_parts(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (ty, selections) in selections(parent) {
        if parent.opcode_of(ty) != Op::TypeStruct {
            let lines = selections.iter();
            let lines = lines.filter_map(|it| Some((it.at, wrapped(parent, additions, it, 1)?)));
            edits.push(lines.fold(Edit::default(), |edit, (at, line)| edit.set(at, [line])));
        }
    }
    edits
}

fn narrowed_shuffle(parent: &Parent, shuffle: &Instruction, types: &[Id]) -> Option<Instruction> {
    let counts = |ty| {
        let old = parent.lanes(ty)?.1;
        Some((old, if types.contains(&ty) { PAIR } else { old }))
    };
    let [first, second] = [0, 1].map(|it| counts(parent.type_of(shuffle.id_at(it))?));
    let (first, second, mut line) = (first?, second?, shuffle.clone());
    line.operands
        .truncate(2 + counts(shuffle.result_type?)?.1 as usize);
    for selector in line.operands.iter_mut().skip(2) {
        *selector = Operand::Literal(match selector.word().checked_sub(first.0) {
            None => selector.word() % first.1,
            Some(lane) => first.1 + lane % second.1,
        });
    }
    Some(line)
}

fn narrowed(parent: &Parent, additions: &mut Additions, types: &[Id]) -> Edit {
    let mut change = Change::default();
    let is_narrowed = |ty: Option<Id>| ty.is_some_and(|it| types.contains(&it));
    for (at, old) in parent.lines() {
        let mut line = old.clone();
        match old.opcode {
            _ if is_narrowed(old.result) => line.operands[1] = Operand::Literal(PAIR),
            Op::VectorShuffle => line = narrowed_shuffle(parent, old, types).unwrap_or(line),
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct
                if is_narrowed(old.result_type) =>
            {
                let part = old.result_type.and_then(|it| parent.definition(it));
                let part = part.map(|it| it.id_at(0));
                line.operands
                    .retain(|it| parent.type_of(Id(it.word())) == part);
                let Some(&first) = line.operands.first() else {
                    change.replace(parent, at, old.id_at(0));
                    continue;
                };
                line.operands.resize(PAIR as usize, first);
            }
            _ => continue,
        }
        change.set(at, line);
    }
    let selections = selections(parent).into_iter();
    for selection in selections
        .filter(|it| types.contains(&it.0))
        .flat_map(|it| it.1)
    {
        if let Some(line) = wrapped(parent, additions, &selection, PAIR) {
            change.set(selection.at, line);
        }
    }
    change.into_edit(parent, additions)
}

/// All the types, or one.
pub fn to_pairs(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let wide = parent.globals().filter(|(_, line)| {
        matches!(line.opcode, Op::TypeVector | Op::TypeMatrix) && line.word_at(1) > PAIR
    });
    let wide = Vec::from_iter(wide.filter_map(|it| it.1.result));
    let groups = [wide.len().max(1), 1].map(|it| wide.chunks(it));
    let groups = groups.into_iter().flatten();
    groups.map(|it| narrowed(parent, additions, it)).collect()
}

pub fn first_lanes(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, shuffle) in parent.code().filter(|it| it.1.opcode == Op::VectorShuffle) {
        for position in 2..shuffle.operands.len() {
            edits.extend((0..PAIR.min(shuffle.word_at(position))).map(|lane| {
                let mut line = shuffle.clone();
                line.operands[position] = Operand::Literal(lane);
                Edit::setting(at, line)
            }));
        }
    }
    edits
}
