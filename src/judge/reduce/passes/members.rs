//! Passes that take the members of structs away that no index selects.

use std::collections::{BTreeMap, BTreeSet};

use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op, Opcode, Operand, op};

/// An operand that selects a part of a composite.
pub struct Selection {
    pub at: usize,
    pub position: usize,
    member: u32,
}

/// By the composite's type.
pub fn selections(parent: &Parent) -> BTreeMap<Id, Vec<Selection>> {
    let mut selections = BTreeMap::<_, Vec<_>>::new();
    for (at, line) in parent.code() {
        let (mut ty, first) = match line.opcode {
            Op::CompositeExtract => (parent.type_of(line.id_at(0)), 1),
            Op::CompositeInsert => (line.result_type, 2),
            it if it.is(op::CHAIN) || it == Op::ArrayLength => (parent.pointee(line.id_at(0)), 1),
            _ => continue,
        };
        for (position, &index) in line.operands.iter().enumerate().skip(first) {
            let Some((id, whole)) = ty.and_then(|it| Some((it, parent.definition(it)?))) else {
                break;
            };
            let member = match (whole.opcode, index) {
                (Op::TypeStruct, Operand::Id(it)) => {
                    parent.definition(it).map_or(0, |it| it.word_at(0))
                }
                (Op::TypeStruct, literal) => literal.word(),
                _ => 0,
            };
            selections.entry(id).or_default().push(Selection {
                at,
                position,
                member,
            });
            ty = Some(whole.id_at(member as usize));
        }
    }
    selections
}

fn without(
    parent: &Parent,
    additions: &mut Additions,
    (ty, dropped): (Id, &[u32]),
    selections: &[Selection],
) -> Edit {
    let renumbered = |member| member - dropped.partition_point(|&it| it < member) as u32;
    let is_dropped = |member| dropped.binary_search(&member).is_ok();
    let mut edit = Edit::default();
    for (at, line) in parent.lines() {
        match line.opcode {
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString
                if line.id_at(0) == ty =>
            {
                let (mut moved, member) = (line.clone(), line.word_at(1));
                moved.operands[1] = Operand::Literal(renumbered(member));
                edit = edit.set(at, (!is_dropped(member)).then_some(moved));
            }
            Op::TypeStruct
            | Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
                if line.result_type.or(line.result) == Some(ty) =>
            {
                let parts = (0..).zip(&line.operands).filter(|it| !is_dropped(it.0));
                let operands = parts.map(|it| *it.1).collect();
                edit = edit.set(at, [Instruction { operands, ..*line }]);
            }
            _ => {}
        }
    }
    for selection in selections {
        let (mut line, member) = (parent.line(selection.at).clone(), selection.member);
        let index = &mut line.operands[selection.position];
        *index = match *index {
            _ if renumbered(member) == member => continue,
            Operand::Id(_) => Operand::Id(additions.index(renumbered(member))),
            _ => Operand::Literal(renumbered(member)),
        };
        edit = edit.set(selection.at, [line]);
    }
    edit
}

/// `group` tells how many of a struct's unused members go in one edit.
fn drop_unused(parent: &Parent, additions: &mut Additions, group: usize) -> Vec<Edit> {
    let (mut selections, mut edits) = (selections(parent), Vec::new());
    for (_, line) in parent.globals().filter(|it| it.1.opcode == Op::TypeStruct) {
        let ty = line.result.unwrap_or_default();
        let selections = selections.remove(&ty).unwrap_or_default();
        let mut used = BTreeSet::from_iter(selections.iter().map(|it| it.member));
        // Many a compiler takes no empty struct.
        used.extend(used.is_empty().then_some(0));
        let members = 0..line.operands.len() as u32;
        let unused = Vec::from_iter(members.filter(|it| !used.contains(it)));
        let groups = unused.chunks(group);
        edits.extend(groups.map(|it| without(parent, additions, (ty, it), &selections)));
    }
    edits
}

pub fn drop_all_unused(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    drop_unused(parent, additions, usize::MAX)
}

pub fn drop_one(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    drop_unused(parent, additions, 1)
}
