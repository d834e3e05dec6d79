//! Passes that turn a loop or a switch into something plainer.

use super::flow::{enclosing_merge, loop_merge};
use super::{Additions, Edit, Parent};
use crate::interpret::Scalar;
use crate::ir::{Instruction, Op};
use crate::judge::reduce::listing::{Block, targets};
use crate::judge::reduce::size::cases;

/// What a loop becomes that runs once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Once {
    /// Without the tests that leave it early.
    Blocks,
    /// The same, and what breaks or continues from within another construct returns.
    Returning,
    /// Around what follows its first test.
    Selection,
    /// With one case, which any block may break out of.
    Switch,
}

/// Leads the back edge to the merge block.
fn run_once(
    parent: &Parent,
    additions: &mut Additions,
    header: &Block,
    form: Once,
) -> Option<Edit> {
    let [exit, latch] = loop_merge(parent, header).map(|it| [it.id_at(0), it.id_at(1)])?;
    let is_jump = |block: &Block, target| {
        [exit, latch].contains(&target) && enclosing_merge(parent, block.terminator) != Some(exit)
    };
    let (mut edit, mut has_header) = (Edit::removing(header.merge?), false);
    let blocks = parent.blocks_in(header.function).iter();
    for block in blocks.filter(|it| it.lines.start >= header.lines.start) {
        let (end, merge) = (
            parent.line(block.terminator),
            Instruction::selection_merge(exit),
        );
        let is_plain = block.merge.is_none() || block.label == header.label;
        let other = targets(end).find(|&it| it != exit);
        let is_test = is_plain && other.is_some() && targets(end).any(|it| it == exit);
        let lines = match form {
            _ if targets(end).any(|it| it == header.label) => vec![Instruction::branch(exit)],
            Once::Blocks | Once::Returning if is_test => vec![Instruction::branch(other?)],
            Once::Returning if end.opcode == Op::Branch && is_jump(block, end.id_at(0)) => {
                vec![Instruction::new(Op::Return)]
            }
            Once::Selection if is_test && !has_header => vec![merge, end.clone()],
            Once::Switch if !has_header && end.opcode == Op::Branch => {
                vec![
                    merge,
                    Instruction::new(Op::Switch).ids([additions.index(0), other?]),
                ]
            }
            _ => continue,
        };
        has_header |= lines.len() > 1;
        edit = edit.set(block.terminator, lines);
    }
    (has_header || matches!(form, Once::Blocks | Once::Returning)).then_some(edit)
}

pub fn flatten(parent: &Parent, additions: &mut Additions, header: &Block) -> Option<Edit> {
    run_once(parent, additions, header, Once::Blocks)
}

pub fn run_loops_once(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let flatten = |header| flatten(parent, additions, header);
    parent.blocks.iter().filter_map(flatten).collect()
}

/// A loop becomes a selection or a switch, and a switch with one case a selection.
pub fn to_plainer_constructs(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for header in &parent.blocks {
        for form in [Once::Returning, Once::Selection, Once::Switch] {
            edits.extend(run_once(parent, additions, header, form));
        }
        let end = parent.line(header.terminator);
        if let (Op::Switch, Some(merge)) = (end.opcode, header.merge)
            && let [(literal, label)] = cases(parent, end)[..]
        {
            let (truth, differs) = (additions.numeric_type(Scalar::Bool, 1), additions.fresh());
            let test = Instruction::value(Op::INotEqual, truth, differs);
            let test = test.ids([end.id_at(0), additions.splat(literal, 1)]);
            let branch = Instruction::branch_conditional(differs, end.id_at(1), end.id_at(label));
            let edit = Edit::setting(header.terminator, branch);
            edits.push(edit.set(merge, [test, parent.line(merge).clone()]));
        }
    }
    edits
}
