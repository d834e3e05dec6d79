//! Whether definitions still dominate their uses, and blocks still follow their dominators, once
//! an edge is added or removed.

use std::cell::LazyCell;

use crate::analysis::Dominators;
use crate::transform::prelude::*;

/// For a new edge to a reachable block. Dominance can only shrink, so the layout stays good.
pub fn check_added_edge(cx: &Context, from: Block, to: Block) -> Result<(), Inapplicable> {
    let function = cx.function_of(from);
    let old = cx.dominators(function);
    check_unreachable_parents(cx, function, &old)?;
    if !old.contains(cx, from) {
        return Ok(());
    }
    let new = LazyCell::new(|| {
        Dominators::with_edges(cx, function, |block| {
            cx.successors(block).chain((block == from).then_some(to))
        })
    });
    // Only the dominators of the target that the edge bypasses lose anything.
    let above_target = old.ancestors(cx, to).skip(1);
    for home in above_target.take_while(|&block| !old.dominates(cx, block, from)) {
        let still_reaches = |reader: Block| {
            reader == home
                || !old.contains(cx, reader)
                || !old.dominates(cx, to, reader) && new.dominates(cx, home, reader)
        };
        let results = cx.body(home).filter_map(|inst| cx.result(inst));
        let mut readers = results
            .flat_map(|id| cx.uses(id))
            .filter_map(|at| cx.block_reading(at));
        ensure!(
            readers.all(still_reaches),
            "a definition would no longer dominate its use"
        );
    }
    Ok(())
}

/// For the removal of the only edge that leaves `from`. Dominance can only grow, so each use stays
/// good, but a block may gain a dominator that is laid out after it.
pub fn check_removed_edge(cx: &Context, from: Block, to: Block) -> Result<(), Inapplicable> {
    let function = cx.function_of(from);
    let old = cx.dominators(function);
    let has_edge_from_dominator = old
        .immediate(cx, to)
        .is_some_and(|it| it != from && cx.successors(it).any(|target| target == to));
    if has_edge_from_dominator {
        return check_unreachable_parents(cx, function, &old);
    }
    let new = Dominators::with_edges(cx, function, |block| {
        cx.successors(block).filter(move |_| block != from)
    });
    let follows_dominator = |block| {
        new.immediate(cx, block)
            .is_none_or(|dominator| cx.laid_out_before(dominator, block))
    };
    ensure!(
        cx.blocks(function).all(follows_dominator),
        "a block would come before its dominator"
    );
    if !new.contains(cx, to) {
        // A cycle that nothing leads to counts as entered at the block that is laid out first.
        let structural = Dominators::structural(cx, function);
        ensure!(
            structural
                .dominated_by(cx, to)
                .all(|block| !cx.laid_out_before(block, to))
                && (structural.contains(cx, to) || is_first_in_its_loop(cx, to)),
            "a loop that is cut off would not start with its header"
        );
    }
    check_unreachable_parents(cx, function, &new)
}

fn is_first_in_its_loop(cx: &Context, block: Block) -> bool {
    cx.continue_target(block)
        .is_none_or(|target| !cx.laid_out_before(target, block))
}

/// spirv-fuzz changes no edge of a function in which a phi takes a computed value from an
/// unreachable block. Its sequences replay the same only if we skip those steps too.
fn check_unreachable_parents(
    cx: &Context,
    function: Function,
    dominators: &Dominators,
) -> Result<(), Inapplicable> {
    let is_reachable = |block| dominators.contains(cx, block);
    let passes_computed_value = |at: Use| {
        cx.opcode(at.inst) == Op::Phi
            && cx.block_of(at.inst).is_some_and(is_reachable)
            && cx
                .defining_block(cx.id_at(at.inst, at.position & !1))
                .is_some()
    };
    let mut unreachable = cx.blocks(function).filter(|&block| !is_reachable(block));
    ensure!(
        !unreachable.any(|block| cx.uses(cx.label(block)).any(passes_computed_value)),
        "a phi takes a computed value from an unreachable block"
    );
    Ok(())
}
