//! Passes that give a buffer the layout that a reader expects.

use super::{Additions, Edit, Parent};
use crate::ir::{Decoration, Instruction, Op, Operand};
use crate::judge::reduce::padding::all_slack;

pub fn pack(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let set = |edit: Edit, (at, line)| edit.set(at, [line]);
    let types = all_slack(parent).into_iter();
    types
        .map(|it| it.into_iter().fold(Edit::default(), set))
        .collect()
}

pub fn by_columns(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let turned = |(at, line): (usize, &Instruction)| {
        let mut line = line.clone();
        let is_row_major = line.word_at(2) == Decoration::RowMajor as u32;
        (line.opcode == Op::MemberDecorate && is_row_major).then(|| {
            line.operands[2] = Operand::Literal(Decoration::ColMajor as u32);
            Edit::setting(at, line)
        })
    };
    parent.globals().filter_map(turned).collect()
}
