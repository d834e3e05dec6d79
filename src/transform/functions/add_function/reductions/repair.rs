//! Mends a body from which edges, blocks or definitions have gone.

use rustc_hash::FxHashSet;

use super::super::body::{Body, values_in};
use super::super::flow::Flow;
use crate::ir::Operand;
use crate::transform::prelude::*;

/// Values that are available everywhere in a function.
pub struct Substitutes<'a> {
    pub cx: &'a Context,
    parameters: &'a [Instruction],
}

impl<'a> Substitutes<'a> {
    pub fn new(body: &'a Body, cx: &'a Context) -> Self {
        Self {
            cx,
            parameters: &body.parameters,
        }
    }

    /// The plainest first. Only plain data has any.
    pub fn of(&self, ty: Id) -> impl Iterator<Item = Id> {
        let cx = self.cx;
        let constants = [
            cx.find_zero(ty, Relevance::Relevant),
            cx.find_declared(Op::ConstantNull, Some(ty), &[], |_| true),
            cx.find_scalar(ty, 1, Relevance::Relevant),
            cx.find_declared(Op::ConstantTrue, Some(ty), &[], |_| true),
            cx.find_zero(ty, Relevance::Irrelevant),
        ];
        let parameters = self
            .parameters
            .iter()
            .filter(move |it| it.result_type == Some(ty));
        let all = constants.into_iter().chain(parameters.map(|it| it.result));
        all.flatten()
            .filter(move |_| cx.is_constructible(ty) && !cx.is_storage_only(ty))
    }
}

/// Drops the blocks that nothing leads to, fits the phis to the edges, and gives substitutes to
/// the uses of what only `original` defines.
pub fn repair(body: &mut Body, original: &Body, substitutes: &Substitutes) -> Option<()> {
    let flow = Flow::structural(body).ok()?;
    let mut numbers = 0..;
    body.blocks.retain(|_| {
        numbers
            .next()
            .is_some_and(|it| flow.dominators.contains(it))
    });

    let flow = Flow::of(body).ok()?;
    let labels: Vec<Id> = body.blocks.iter().map(|it| it.label).collect();
    for (block, predecessors) in body.blocks.iter_mut().zip(&flow.predecessors) {
        let parents = || predecessors.iter().map(|&it| labels[it]);
        for phi in block.phis_mut() {
            let pairs = phi
                .operands
                .chunks_exact(2)
                .map(|it| (Id(it[0].word()), Id(it[1].word())));
            let mut pairs: Vec<_> = pairs
                .filter(|pair| parents().any(|it| it == pair.1))
                .collect();
            for parent in parents() {
                if pairs.iter().all(|it| it.1 != parent) {
                    pairs.push((substitutes.of(phi.result_type?).next()?, parent));
                }
            }
            // A block that only a merge instruction names has no use for a phi.
            (!pairs.is_empty()).then_some(())?;
            *phi = Instruction::phi(phi.result_type?, phi.result?, pairs);
        }
    }

    let defined = body.parameters.iter().chain(body.code());
    let defined: FxHashSet<Id> = defined.filter_map(|it| it.result).collect();
    let is_lost = |id| !defined.contains(&id) && substitutes.cx.def(id).is_none();
    for inst in body.code_mut() {
        let lost: Vec<_> = values_in(inst).filter(|it| is_lost(it.1)).collect();
        for (position, id) in lost {
            let ty = original
                .code()
                .find(|it| it.result == Some(id))?
                .result_type?;
            inst.operands[position] = Operand::Id(substitutes.of(ty).next()?);
        }
    }
    Some(())
}

/// The two rules of structured control flow that taking an edge or a header away can break: each
/// loop has one back edge, and a choice that heads no selection leaves some construct.
pub fn is_structured(body: &Body) -> bool {
    let Ok(flow) = Flow::structural(body) else {
        return false;
    };
    let mut exits = FxHashSet::default();
    for block in &body.blocks {
        exits.extend(block.construct_labels());
        exits.extend(block.targets().filter(|_| block.ends_in(Op::Switch)));
    }
    body.blocks.iter().enumerate().all(|(number, block)| {
        let is_loop = block.loop_merge().is_some();
        let is_bare_choice =
            block.ends_in(Op::BranchConditional) && (is_loop || block.merge().is_none());
        flow.back_edges_to(number).count() == usize::from(is_loop)
            && (!is_bare_choice || block.targets().any(|it| exits.contains(&it)))
    })
}
