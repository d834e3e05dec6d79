//! Choosing a stretch of code, and splitting blocks until it is a region.

use smallvec::SmallVec;

use super::boundary::{Boundary, Stretch, Value};
use crate::transform::prelude::*;

/// How many statements further on an exit is looked for.
const MOST_STEPS: usize = 8;

pub fn starting_near(p: &mut Proposer, inst: Inst) -> Option<()> {
    let block = p.block_of(inst).filter(|&it| !p.is_loop_header(it))?;
    let first = match p.flip() {
        true => p.first_insertion_point(block),
        false => inst,
    };
    let (end, boundary) = match pick_exit(p, block).filter(|_| !p.one_in(4)) {
        Some(exit) => end_in_later_block(p, first, exit)?,
        None => {
            let end = pick_end(p, block);
            // An empty stretch is of little use, but may be all that a module has.
            let is_wanted = p.precedes(first, end) || first == end && p.is_entry(block);
            is_wanted.then(|| Some((end, movable(p, None, first, end)?)))??
        }
    };
    outline(p, first, end, &boundary)
}

/// A later block, in the same construct, that runs whenever `entry` does.
fn pick_exit(p: &Proposer, entry: Block) -> Option<Block> {
    let level = |block| {
        let nesting = p.nesting(block);
        (nesting.construct, nesting.continuing)
    };
    let mut exits = SmallVec::<[Block; MOST_STEPS]>::new();
    let (mut block, entry_level) = (entry, level(entry));
    for _ in 0..MOST_STEPS {
        match next_statement(p, block) {
            Some(next) if p.dominates(entry, next) => block = next,
            _ => break,
        }
        if level(block) == entry_level && !p.is_loop_header(block) {
            exits.push(block);
        }
    }
    // A statement that may break or return rules out all after it, so fall back on earlier ones.
    exits.truncate(1 + p.below(exits.len()));
    exits.into_iter().rfind(|&it| p.post_dominates(it, entry))
}

fn next_statement(cx: &Context, block: Block) -> Option<Block> {
    match cx.is_shader() {
        true => cx.merge_block(block).or_else(|| cx.branch_target(block)),
        false => (cx.post_dominators(cx.function_of(block))).immediate(cx, block),
    }
}

fn pick_end(p: &Proposer, block: Block) -> Inst {
    match p.flip() {
        true => p.last_insertion_point(block),
        false => p.pick_insertion_point(block),
    }
}

fn end_in_later_block(p: &mut Proposer, first: Inst, exit: Block) -> Option<(Inst, Boundary)> {
    let mut entry = p.block_of(first)?;
    if p.is_merge_or_continue(entry) {
        entry = p.split_before(first)?;
    }
    let region = p.region(entry, exit).ok()?;
    [pick_end(p, exit), p.first_insertion_point(exit)]
        .into_iter()
        .find_map(|end| Some((end, movable(p, Some(&region), first, end)?)))
}

fn movable(
    cx: &Context,
    region: Option<&super::Region>,
    first: Inst,
    end: Inst,
) -> Option<Boundary> {
    let stretch = Stretch { region, first, end };
    let boundary = stretch.boundary(cx).ok()?;
    stretch.risk(cx, &boundary).is_none().then_some(boundary)
}

/// Splitting blocks leaves the boundary as it is.
fn outline(p: &mut Proposer, first: Inst, end: Inst, boundary: &Boundary) -> Option<()> {
    let mut entry = p.block_of(first)?;
    let is_entered_normally =
        !p.is_merge_or_continue(entry) && p.edge_sources(entry).all(|it| p.is_reachable(it));
    if first != p.first_in(entry) || !is_entered_normally {
        entry = p.split_before(first)?;
    }
    let mut exit = p.block_of(end)?;
    if p.is_merge_or_continue(exit) {
        let start = p.first_insertion_point(exit);
        exit = p.split_before(start)?;
    }
    if end != p.last_insertion_point(exit) {
        p.split_before(end)?;
    }
    let renamed = |values: &[Value]| {
        values
            .iter()
            .map(|it| id_pair(it.id, p.fresh_id()))
            .collect()
    };
    p.apply(wire::OutlineFunction {
        entry_block: p.label(entry).0,
        exit_block: p.label(exit).0,
        new_function_struct_return_type_id: p.fresh(),
        new_function_type_id: p.fresh(),
        new_function_id: p.fresh(),
        new_function_region_entry_block: p.fresh(),
        new_caller_result_id: p.fresh(),
        new_callee_result_id: p.fresh(),
        input_id_to_fresh_id: renamed(&boundary.inputs),
        output_id_to_fresh_id: renamed(&boundary.outputs),
    })
}
