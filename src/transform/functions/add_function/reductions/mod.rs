//! Smaller versions of an added function, for the shrinker.
//!
//! Each edit keeps control flow structured. A candidate is offered only if it also meets the
//! precondition, is as livesafe as the original, and is smaller.

mod edits;
mod repair;

use edits::Edits;
use prost::Message;
use repair::Substitutes;
use rustc_hash::FxHashSet;

use super::body::{Body, values_in};
use crate::transform::prelude::*;

impl wire::AddFunction {
    /// Strictly smaller messages with the same signature, boldest first, each with the number of its
    /// edit. They are all that the edits from `first` on give, until `wanted` are good. `cx` is the
    /// state just before the step. There are none if the step does not apply there.
    pub(crate) fn reductions(
        &self,
        cx: &Context,
        first: usize,
        wanted: usize,
    ) -> Vec<(usize, Self)> {
        let Ok(body) = Body::decode(&self.instruction, cx) else {
            return Vec::new();
        };
        let Ok(original) = self.resolve(body.clone(), cx) else {
            return Vec::new();
        };
        let (limit, substitutes) = (size(&body), Substitutes::new(&body, cx));
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut offer = |number, mut smaller: Body| {
            let is_whole = repair::repair(&mut smaller, &body, &substitutes).is_some()
                && (!cx.is_shader() || repair::is_structured(&smaller));
            if !is_whole || size(&smaller) >= limit {
                return false;
            }
            let message = self.with_body(&smaller, &body, &substitutes);
            let is_good = message
                .resolve(smaller, cx)
                .is_ok_and(|it| it.livesafe >= original.livesafe);
            if is_good && seen.insert(message.encode_to_vec()) {
                found.push((number, message));
            }
            is_good
        };
        edits::offer_all(
            &body,
            &substitutes,
            &mut Edits::new(first, wanted, &mut offer),
        );
        found
    }

    /// Keeps the limits and clamps that the smaller body still needs.
    fn with_body(&self, body: &Body, original: &Body, substitutes: &Substitutes) -> Self {
        let mut message = Self {
            instruction: body.encode(),
            ..Self::default()
        };
        if !self.is_livesafe {
            return message;
        }
        message.is_livesafe = true;
        message.loop_limiter_variable_id = self.loop_limiter_variable_id;
        let locals = body.locals();
        let phis = |body: &Body, label| -> Vec<(Id, Id)> {
            let block = body.blocks.iter().filter(|it| it.label == label);
            block
                .flat_map(|it| it.phis())
                .filter_map(|it| it.result.zip(it.result_type))
                .collect()
        };
        for header in &body.blocks {
            let Some(merge) = header.loop_merge().map(|it| it.id_at(0)) else {
                continue;
            };
            message.loop_limit_constant_id = self.loop_limit_constant_id;
            let mut infos = self.loop_limiter_info.iter();
            let Some(info) = infos.find(|it| it.loop_header_id == header.label.0) else {
                continue;
            };
            let given = phis(original, merge).into_iter().map(|it| it.0);
            let given: IdPairs = given.zip(info.phi_id.iter().copied().map(Id)).collect();
            let value = |(phi, ty)| {
                let kept = given
                    .get(phi)
                    .filter(|&it| locals.type_of(it, substitutes.cx).is_some());
                kept.or_else(|| substitutes.of(ty).next()).map(u32::from)
            };
            message.loop_limiter_info.push(wire::LoopLimiterInfo {
                phi_id: phis(body, merge).into_iter().map_while(value).collect(),
                ..info.clone()
            });
        }
        let clamps = self.access_chain_clamping_info.iter();
        let clamps = clamps.filter(|it| {
            locals
                .get(Id(it.access_chain_id))
                .is_some_and(|it| it.inst.opcode.is(op::CHAIN))
        });
        message.access_chain_clamping_info = clamps.cloned().collect();
        if body
            .code()
            .any(|it| matches!(it.opcode, Op::Kill | Op::Unreachable))
        {
            message.kill_unreachable_return_value_id = self.kill_unreachable_return_value_id;
        }
        message
    }
}

/// Compared in this order: instructions, operands, and uses of the function's own results.
fn size(body: &Body) -> (usize, usize, usize) {
    let locals = body.locals();
    let is_result = |id| locals.get(id).is_some_and(|it| it.place.is_some());
    (
        body.blocks.len() + body.code().count(),
        body.code().map(|it| it.operands.len()).sum(),
        body.code()
            .flat_map(values_in)
            .filter(|it| is_result(it.1))
            .count(),
    )
}
