//! Passes that make constants and literals plain.

use std::collections::BTreeMap;

use super::{Additions, Edit, Parent};
use crate::interpret::Literal;
use crate::ir::{Decoration, Id, Instruction, Op, Operand};
use crate::judge::reduce::indexed::operands_of;
use crate::judge::reduce::ports::is_port;
use crate::judge::reduce::size::cases;

/// Has each specialisation constant keep its value, or give way to an operand.
pub fn freeze(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, line) in parent.globals().filter(|it| it.1.opcode.is_constant()) {
        let (Some(value), Some(ty)) = (line.result, line.result_type) else {
            continue;
        };
        let frozen = |opcode| {
            Edit::setting(
                at,
                Instruction {
                    opcode,
                    ..line.clone()
                },
            )
        };
        let mut others = match (line.opcode, parent.default_of(line)) {
            (_, Some(default)) => {
                let default = additions.splat(default, 1);
                vec![additions.held(value).unwrap_or(default)]
            }
            (Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                let default = [u64::from(line.opcode == Op::SpecConstantTrue)];
                Vec::from_iter(
                    additions
                        .held(value)
                        .or_else(|| additions.constant(ty, &default)),
                )
            }
            (Op::SpecConstantOp, _) => Vec::from_iter(additions.stand_in(value)),
            (Op::SpecConstantComposite, _) => {
                edits.push(frozen(Op::ConstantComposite));
                continue;
            }
            _ => continue,
        };
        let operands = line.id_operands().map(|it| it.1);
        others.extend(operands.filter(|&it| parent.type_of(it) == Some(ty)));
        edits.extend(others.into_iter().map(|it| Edit::replacing(at, value, it)));
    }
    edits
}

pub fn composites_to_null(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let null = |(at, line): (usize, &Instruction)| {
        let null = Instruction::value(Op::ConstantNull, line.result_type?, line.result?);
        matches!(
            line.opcode,
            Op::ConstantComposite | Op::SpecConstantComposite
        )
        .then(|| Edit::setting(at, null))
    };
    parent.globals().filter_map(null).collect()
}

/// The lines and positions at which each scalar constant is used, but for picking a port.
fn uses(parent: &Parent) -> BTreeMap<Id, Vec<(usize, usize)>> {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for (at, line) in parent.lines() {
        let picks_port = line.result.is_some_and(|it| is_port(parent, it));
        for (position, id) in line.id_operands().filter(|_| !picks_port) {
            if parent.literal(id).is_some() {
                uses.entry(id).or_default().push((at, position));
            }
        }
    }
    uses
}

/// Tries the `COUNT` plainest numbers for all the uses of a constant, and then for each.
pub fn plainer<const COUNT: usize>(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (constant, uses) in uses(parent) {
        let Some(literal) = parent.literal(constant) else {
            continue;
        };
        let is_null = parent.opcode_of(constant) == Op::ConstantNull;
        let numbers = literal.plainer().into_iter().take(COUNT);
        let numbers = numbers.chain(is_null.then_some(literal));
        let others = Vec::from_iter(numbers.map(|it| additions.splat(it, 1)));
        let singles = uses.chunks(1).filter(|_| uses.len() > 1);
        for group in [&uses[..]].into_iter().chain(singles) {
            edits.extend(others.iter().map(|&other| {
                group
                    .chunk_by(|a, b| a.0 == b.0)
                    .fold(Edit::default(), |edit, uses| {
                        let mut line = parent.line(uses[0].0).clone();
                        uses.iter()
                            .for_each(|it| line.operands[it.1] = Operand::Id(other));
                        edit.set(uses[0].0, [line])
                    })
            }));
        }
    }
    edits
}

/// The value that a specialisation constant has unless it is given one.
pub fn plainer_defaults(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, line) in parent
        .globals()
        .filter(|it| it.1.opcode == Op::SpecConstant)
    {
        let others = parent
            .default_of(line)
            .into_iter()
            .flat_map(Literal::plainer);
        edits.extend(others.take(2).map(|it| {
            let operands = operands_of(it).collect();
            Edit::setting(at, Instruction { operands, ..*line })
        }));
    }
    edits
}

/// A selector that is known to match a case goes on matching it.
pub fn plainer_cases(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, switch) in parent.code().filter(|it| it.1.opcode == Op::Switch) {
        for (literal, label) in cases(parent, switch) {
            let with = |other: Literal| {
                let mut line = switch.clone();
                let words = line.operands[..label].iter_mut().rev();
                let new = Vec::from_iter(operands_of(other));
                words
                    .zip(new.into_iter().rev())
                    .for_each(|(word, new)| *word = new);
                if parent.literal(switch.id_at(0)) == Some(literal) {
                    line.operands[0] = Operand::Id(additions.splat(other, 1));
                }
                Edit::setting(at, line)
            };
            edits.extend(literal.plainer().into_iter().map(with));
        }
    }
    edits
}

/// Hints, the numbers of bindings and the like, and indices.
pub fn literals_to_zero(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    use Decoration::{Binding, DescriptorSet, Location, Offset, SpecId};
    let is_free = |word| {
        [Binding, DescriptorSet, Location, SpecId]
            .map(|it| it as u32)
            .contains(&word)
    };
    let zero = |(at, line): (usize, &Instruction)| {
        let position = match line.opcode {
            Op::Function => 0,
            Op::SelectionMerge | Op::CompositeExtract => 1,
            Op::LoopMerge | Op::CompositeInsert => 2,
            Op::Decorate if is_free(line.word_at(1)) => 2,
            Op::MemberDecorate if (line.word_at(1), line.word_at(2)) == (0, Offset as u32) => 3,
            _ => return None,
        };
        let mut plain = line.clone();
        *plain.operands.get_mut(position)? = Operand::Literal(0);
        if line.opcode == Op::LoopMerge {
            plain.operands.truncate(3);
        }
        (plain != *line).then(|| Edit::setting(at, plain))
    };
    parent.lines().filter_map(zero).collect()
}
