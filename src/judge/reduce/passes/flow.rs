//! Passes that take branches, constructs and blocks away.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op, Opcode, op};
use crate::judge::reduce::listing::{Block, targets};

pub fn loop_merge<'a>(parent: &'a Parent, block: &Block) -> Option<&'a Instruction> {
    let merge = block.merge.map(|at| parent.line(at));
    merge.filter(|it| it.opcode == Op::LoopMerge)
}

/// Ends a block with a plain branch. A loop's header stays one.
pub fn branch(parent: &Parent, block: &Block, target: Id) -> Edit {
    let selection = block.merge.filter(|_| loop_merge(parent, block).is_none());
    Edit::setting(block.terminator, Instruction::branch(target)).remove_all(selection)
}

/// The targets of a block that chooses, as the interpreter numbers them: false or the default first.
fn ways(parent: &Parent, block: &Block) -> Vec<Id> {
    let end = parent.line(block.terminator);
    match end.opcode {
        Op::BranchConditional => vec![end.id_at(2), end.id_at(1)],
        Op::Switch => targets(end).collect(),
        _ => Vec::new(),
    }
}

/// Where the failing run went only one way, cuts the others.
pub fn follow_the_run(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let follow = |block: &Block| {
        let taken = parent.trace.as_ref()?.ways(block.label);
        let way = taken.is_power_of_two().then(|| taken.trailing_zeros())?;
        let target = *ways(parent, block).get(way as usize)?;
        let end = parent.line(block.terminator);
        // A loop needs its back edge, and one invalid edit spoils a whole run of them.
        let is_back_edge = |it| it != target && parent.position(it) <= Some(block.lines.start);
        if targets(end).any(is_back_edge) {
            return None;
        }
        // A case may break out from within a selection, which takes a switch.
        Some(match end.opcode == Op::Switch && end.operands.len() > 2 {
            true => {
                let switch = Instruction::new(Op::Switch).ids([end.id_at(0), target]);
                Edit::setting(block.terminator, switch)
            }
            false => branch(parent, block, target),
        })
    };
    parent.blocks.iter().filter_map(follow).collect()
}

/// Of a switch, way 1 is its first case.
pub fn take_one_way<const WAY: usize>(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let take = |block: &Block| {
        let ways = ways(parent, block);
        // Without its way out, a loop would not end.
        let is_way_out = |other: &Id| {
            let mut loops = parent.blocks_in(block.function).iter();
            loops.any(|it| loop_merge(parent, it).is_some_and(|it| it.id_at(0) == *other))
        };
        let target = *ways.get(WAY)?;
        let mut others = ways.iter().filter(|&&it| it != target);
        let is_endless = parent.trace.is_some() && block.merge.is_none() && others.any(is_way_out);
        (!is_endless).then(|| branch(parent, block, target))
    };
    parent.blocks.iter().filter_map(take).collect()
}

/// Goes from a header straight to its merge block.
pub fn skip_constructs(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let skip = |block: &Block| {
        let merge = block.merge?;
        let branch = Instruction::branch(parent.line(merge).id_at(0));
        Some(Edit::setting(block.terminator, branch).remove(merge))
    };
    parent.blocks.iter().filter_map(skip).collect()
}

/// Has what branches to a block that only branches go straight on.
pub fn skip_empty_blocks(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let named = named_by_merges(parent);
    let skip = |block: &Block| {
        let end = parent.line(block.terminator);
        let is_empty = block.lines.len() == 2 && end.opcode == Op::Branch;
        // A header can be its own continue target.
        let header = parent
            .block(end.id_at(0))
            .and_then(|it| loop_merge(parent, it));
        let is_latch = header.is_some_and(|it| it.id_at(1) == block.label);
        (is_empty && !block.is_entry && (is_latch || !named.contains(&block.label))).then(|| {
            let edit = Edit::default().remove_all(block.lines.clone());
            edit.rename(block.label, end.id_at(0))
        })
    };
    parent.blocks.iter().filter_map(skip).collect()
}

fn named_by_merges(parent: &Parent) -> FxHashSet<Id> {
    let merges = parent.blocks.iter().filter_map(|it| it.merge);
    merges
        .flat_map(|at| parent.line(at).id_operands())
        .map(|it| it.1)
        .collect()
}

pub fn drop_cases(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, switch) in parent.code().filter(|it| it.1.opcode == Op::Switch) {
        let labels = Vec::from_iter(switch.id_operands().skip(1).map(|it| it.0));
        // Halves first, as edits of one line cannot be combined.
        let cases = labels.len().saturating_sub(1);
        let halves = [(0, cases / 2), (cases / 2, cases)];
        let halves = halves.into_iter().filter(|_| cases > 3);
        for (first, end) in halves.chain((0..cases).map(|it| (it, it + 1))) {
            let mut fewer = switch.clone();
            fewer.operands.drain(labels[first] + 1..=labels[end]);
            edits.push(Edit::setting(at, fewer));
        }
    }
    edits
}

pub fn return_early(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let cut = |block: &Block| {
        let opcode = parent.line(block.terminator).opcode;
        (!matches!(opcode, Op::Return | Op::ReturnValue)).then_some(())?;
        let ty = parent.line(block.function).result_type?;
        let end = match parent.opcode_of(ty) {
            Op::TypeVoid => Instruction::new(Op::Return),
            _ => Instruction::new(Op::ReturnValue).id(additions.zero(ty)?),
        };
        Some(Edit::setting(block.terminator, end).remove_all(block.merge))
    };
    parent.blocks.iter().filter_map(cut).collect()
}

/// The merge block of the innermost construct that a line lies in, as far as the layout tells.
pub fn enclosing_merge(parent: &Parent, at: usize) -> Option<Id> {
    let headers = parent.blocks_in(parent.block_at(at)?.function).iter().rev();
    let merges = headers.filter_map(|it| it.merge.filter(|&merge| merge < at));
    let mut labels = merges.map(|merge| parent.line(merge).id_at(0));
    labels.find(|&it| parent.position(it) > Some(at))
}

/// Has a way out of a function lead to the end of its construct, and go out from there.
pub fn returns_to_breaks(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let lead_on = |block: &Block| {
        let end = parent.line(block.terminator);
        let merge =
            enclosing_merge(parent, block.terminator).filter(|_| end.opcode.is(op::EXIT))?;
        let last = parent.block(merge)?.terminator;
        let edit = Edit::setting(block.terminator, Instruction::branch(merge));
        Some(match parent.line(last).opcode {
            Op::Unreachable => edit.set(last, [end.clone()]),
            _ => edit,
        })
    };
    parent.blocks.iter().filter_map(lead_on).collect()
}

/// Joins a block to the only one that branches to it.
pub fn merge_blocks(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let (mut edges, named) = (FxHashMap::<Id, usize>::default(), named_by_merges(parent));
    for block in &parent.blocks {
        targets(parent.line(block.terminator)).for_each(|it| *edges.entry(it).or_default() += 1);
    }
    let join = |first: &Block| {
        let end = parent.line(first.terminator);
        let second = (parent.block(end.id_at(0))).filter(|_| end.opcode == Op::Branch)?;
        let clash = first.merge.is_some() && second.merge.is_some()
            || named.contains(&first.label) && named.contains(&second.label);
        if clash || edges.get(&second.label) != Some(&1) || first.label == second.label {
            return None;
        }
        let mut edit = Edit::removing(second.lines.start).rename(second.label, first.label);
        let (phis, body): (Vec<_>, Vec<_>) =
            (second.lines.clone().skip(1)).partition(|&at| parent.line(at).opcode == Op::Phi);
        for at in phis {
            let phi = parent.line(at);
            edit = edit.remove(at).rename(phi.result?, phi.id_at(0));
        }
        // Neighbours are joined in place, so that a whole chain can be at once.
        if first.lines.end == second.lines.start && first.merge.is_none() {
            return Some(edit.remove(first.terminator));
        }
        let mut moved = body.clone();
        moved.splice(body.len().checked_sub(1)?..body.len() - 1, first.merge);
        let moved = moved.into_iter().map(|at| parent.line(at).clone());
        let edit = edit.remove_all(body).remove_all(first.merge);
        Some(edit.set(first.terminator, moved))
    };
    parent.blocks.iter().filter_map(join).collect()
}
