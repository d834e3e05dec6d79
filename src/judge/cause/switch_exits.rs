//! Leaving a loop's round from within a switch, by way of the switch's end.

use super::draft::{Change, Draft};
use super::flow::{Edge, straighten, with_parent_renamed};
use super::scene::Numeric;
use crate::ir::{Block, Id, Instruction, Op, StorageClass};

/// Has each edge that is wanted set a flag and leave its switch. The flag is tested there, and leads
/// where the edge did. Unlike [`straighten`], that keeps a loop from going on for ever.
pub fn leave_by_flags(draft: &mut Draft, is_wanted: fn(&Edge) -> bool) -> Vec<Change> {
    let (scene, module) = (draft.scene, &draft.scene.module);
    let blocks = scene.parent.blocks.iter();
    let blocks = Vec::from_iter(blocks.filter_map(|it| module.block_labelled(it.label)));
    let mut changes = Vec::new();
    for &switch in blocks.iter().filter(|&&it| module.ends_in(it, Op::Switch)) {
        let mut edges = Vec::new();
        for &from in &blocks {
            if module.nesting(from).switch == Some(switch) {
                let targets = module.successors(from);
                edges.extend(
                    targets
                        .filter(|&to| is_wanted(&Edge::new(scene, from, to)))
                        .map(|to| (from, to)),
                );
            }
        }
        edges.dedup_by_key(|it| it.0);
        // A loop's header cannot be split ahead of its back edge.
        let merge = module
            .merge_block(switch)
            .filter(|&it| !module.is_loop_header(it));
        if let Some(merge) = merge.filter(|_| !edges.is_empty()) {
            changes.extend(flag_edges(draft, &edges, module.label(merge)));
        }
    }
    match changes.is_empty() {
        true => straighten(draft, is_wanted),
        false => changes,
    }
}

fn flag_edges(draft: &mut Draft, edges: &[(Block, Block)], merge: Id) -> Option<Change> {
    let (parent, module) = (&draft.scene.parent, &draft.scene.module);
    let truth = draft.ty(Numeric::WORD.truths());
    let [no, yes] = [0, 1].map(|it| draft.additions.constant(truth, &[it]));
    let (mut change, mut tests, mut tester) = (Change::default(), Vec::new(), merge);
    for &(from, to) in edges {
        let (from, to) = (parent.block(module.label(from))?, module.label(to));
        let flag = draft.zeroed_variable(StorageClass::Private, truth);
        let (end, rest) = (parent.line(from.terminator), draft.additions.fresh());
        let is_taken = match (end.opcode, end.id_at(1) == to, end.id_at(2) == to) {
            (Op::Branch, ..) | (Op::BranchConditional, true, true) => yes?,
            (Op::BranchConditional, true, _) => end.id_at(0),
            (Op::BranchConditional, ..) => draft.op(Op::LogicalNot, truth, &[end.id_at(0)]),
            _ => return None,
        };
        let store = |value| Instruction::new(Op::Store).ids([flag, value]);
        let setting = [draft.take(), vec![store(is_taken)]].concat();
        let end = end.clone().map_ids(|id| if id == to { merge } else { id });
        change = change
            .insert(from.merge.unwrap_or(from.terminator), setting)
            .set(from.terminator, [end]);
        change = change.and(with_parent_renamed(draft, from.label, tester, Some(to)));

        let is_set = draft.op(Op::Load, truth, &[flag]);
        tests.extend(draft.take());
        tests.extend([
            store(no?),
            Instruction::branch_conditional(is_set, to, rest),
            Instruction::untyped(Op::Label, rest),
        ]);
        tester = rest;
    }
    let start = parent.behind(parent.block(merge)?.lines.start) + 1;
    let change = change.and(with_parent_renamed(draft, merge, tester, None));
    Some(change.insert(start, tests))
}
