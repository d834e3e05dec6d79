//! Values that outlive a round of a loop, which a compiler may read after they are overwritten.

use super::draft::{Change, Draft};
use super::scene::Scene;
use super::spill::store_operands;
use crate::ir::{Id, Op};

/// Passes the condition of each back edge that has one through a variable.
pub fn store_back_edge_tests(draft: &mut Draft) -> Vec<Change> {
    let (scene, module) = (draft.scene, &draft.scene.module);
    let mut store = |at: usize, label: Id| {
        let (end, from) = (scene.parent.line(at), module.block_labelled(label)?);
        let is_back = |to| module.is_loop_header(to) && module.dominates(to, from);
        let (test, is_conditional) = (end.id_at(0), end.opcode == Op::BranchConditional);
        let is_computed = !scene.is_constant(test) && scene.parent.opcode_of(test) != Op::Load;
        if !is_conditional || !is_computed || !module.successors(from).any(is_back) {
            return None;
        }
        let place = draft.place_for(at, 0)?;
        let (store, stored) = draft.through_variable(test, scene.parent.type_of(test)?);
        let code = [vec![store], draft.take()].concat();
        Some(Change::default().insert(place, code).pass(at, 0, stored))
    };
    let blocks = scene.parent.blocks.iter();
    blocks
        .filter_map(|it| store(it.terminator, it.label))
        .collect()
}

/// Passes each phi that another phi of its block takes through a variable.
pub fn store_chained_phis(draft: &mut Draft) -> Vec<Change> {
    let parent = &draft.scene.parent;
    let label_at = |at| parent.block_at(at).map(|it| it.label);
    store_operands(draft, |source, at, _| {
        let is_phi = |at| parent.line(at).opcode == Op::Phi;
        source != at && is_phi(source) && is_phi(at) && label_at(source) == label_at(at)
    })
}

/// Passes each value that is made in a loop and used after it through a variable.
pub fn store_escaping_values(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    store_operands(draft, |source, at, place| {
        // A phi reads on the way out, which may be after the next round's phis have their values.
        is_parted_by_a_loop(scene, source, place)
            || parent.line(source).opcode == Op::Phi && is_parted_by_a_loop(scene, source, at)
    })
}

/// Passes each value that is loaded before a loop and used within it through a variable.
pub fn store_entering_loads(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    store_operands(draft, |source, _, place| {
        scene.parent.line(source).opcode == Op::Load && is_parted_by_a_loop(scene, place, source)
    })
}

/// Passes each value that a loop's body makes for its continue construct through a variable.
pub fn store_continued_values(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    let (parent, module) = (&scene.parent, &scene.module);
    store_operands(draft, |source, at, place| {
        let Some((from, to)) = scene.block_at(source).zip(scene.block_at(place)) else {
            return false;
        };
        let to = module.nesting(to);
        let is_in_body = to.innermost_loop.is_some_and(|header| {
            let target = module.continue_target(header);
            module.dominates(header, from) && target.is_some_and(|it| !module.dominates(it, from))
        });
        // Nearly every loop steps a phi there, and that is read before it is overwritten.
        let (line, user) = (parent.line(source), parent.line(at));
        let is_step = line.id_operands().any(|it| Some(it.1) == user.result);
        to.continuing && is_in_body && !(line.opcode == Op::Phi && is_step)
    })
}

/// Whether the innermost loop around the first line does not hold the second.
fn is_parted_by_a_loop(scene: &Scene, inner: usize, outer: usize) -> bool {
    let module = &scene.module;
    let loops_around = |at: usize| {
        let block = scene.block_at(at);
        let blocks = std::iter::successors(block, |&it| module.nesting(it).innermost_loop);
        blocks.filter(|&it| module.is_loop_header(it))
    };
    let own = loops_around(inner).next();
    own.is_some_and(|own| loops_around(outer).all(|it| it != own))
}
