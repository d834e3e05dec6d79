//! Takes a function from another module, with the callees, types, constants and variables that
//! it needs. What the recipient cannot have is left out, and stand-ins take the place of its
//! results.

mod code;
mod declarations;
mod guards;

use rustc_hash::FxHashMap;

use self::declarations::Donation;
use super::body::Body;
use super::safety::assumes_finite_floats;
use crate::ir::analysis::NumberSet;
use crate::ir::{ExecutionModel, Module};
use crate::transform::prelude::*;

const MAX_INSTRUCTIONS: usize = 2048;
const MAX_CALL_DEPTH: u32 = 3;
/// Low, since the loops of a caller and of its callees multiply.
const MAX_LOOP_LIMIT: u32 = 8;
const MAX_ATTEMPTS: usize = 3;
/// The steps that any function takes.
const FOR_SIGNATURE_AND_LIMITS: usize = 6;

pub fn donate(p: &mut Proposer) -> Option<()> {
    // Asking a donor may mean reading it.
    (p.steps_left() >= FOR_SIGNATURE_AND_LIMITS).then_some(())?;
    let donors = p.donors();
    let mut attempts = 0;
    let is_livesafe = p.flip() && !assumes_finite_floats(p);
    p.at_index(donors.len(), |p, index| {
        let donor = donors[index].module();
        let functions: Vec<Function> = donor.functions().collect();
        let mut donation = Donation::new(p, donor, is_livesafe);
        let function = p.pick_where(&functions, |it| donation.cost_of(p, it).is_some())?;
        attempts += 1;
        let outcome = donation.function(p, function).map(drop);
        (outcome.is_some() || attempts == MAX_ATTEMPTS).then_some(outcome)
    })?
}

impl<'d> Donation<'d> {
    fn new(p: &Proposer, donor: &'d Module, is_livesafe: bool) -> Self {
        let is_fragment = |model| model == Some(ExecutionModel::Fragment);
        Self {
            donor,
            is_livesafe,
            is_fragment: p.is_shader() && p.entry_points().all(|it| is_fragment(it.model)),
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            functions: FxHashMap::default(),
            variables: Vec::new(),
            steps_reserved: 0,
            depth: 0,
        }
    }

    /// About how many steps a function takes without its callees, if it can be donated now.
    fn cost_of(&self, p: &Proposer, function: Function) -> Option<usize> {
        let donor = self.donor;
        let entry = donor.entry_block(function)?;
        // A kernel's control flow need not be structured.
        let is_structured =
            donor.has_capability(Capability::Shader) || donor.block_after(entry).is_none();
        if donor.is_frozen(function)
            || donor.instruction_numbers(function) > MAX_INSTRUCTIONS
            || p.is_shader() && !is_structured
            || p.steps_left() < FOR_SIGNATURE_AND_LIMITS
        {
            return None;
        }
        let (mut seen, mut globals) = (NumberSet::default(), 0);
        let mut count = |id| {
            let global = donor.def(id).filter(|&it| donor.is_global(it));
            globals += usize::from(global.is_some_and(|it| seen.insert(it.index())));
        };
        donor.instructions(function).for_each(|inst| {
            donor.id_operands(inst).for_each(|(_, id)| count(id));
            donor.result_type(inst).into_iter().for_each(&mut count);
        });
        let cost = FOR_SIGNATURE_AND_LIMITS + globals * 3 / 2;
        (cost + self.steps_reserved <= p.steps_left()).then_some(cost)
    }

    /// The function's id in the recipient.
    fn function(&mut self, p: &mut Proposer, function: Function) -> Option<Id> {
        if let Some(&known) = self.functions.get(&function) {
            return known;
        }
        let cost = self
            .cost_of(p, function)
            .filter(|_| self.depth <= MAX_CALL_DEPTH)?;
        // A recursive call finds nothing.
        self.functions.insert(function, None);
        (self.depth, self.steps_reserved) = (self.depth + 1, self.steps_reserved + cost);
        let body = code::translate(self, p, function);
        (self.depth, self.steps_reserved) = (self.depth - 1, self.steps_reserved - cost);
        let body = body?;
        let dead = || wire::AddFunction {
            instruction: body.encode(),
            ..Default::default()
        };
        let livesafe = self
            .is_livesafe
            .then(|| with_limits(p, &body, dead()))
            .flatten();
        livesafe
            .and_then(|it| p.apply(it))
            .or_else(|| p.apply(dead()))?;
        self.functions.insert(function, body.definition.result);
        body.definition.result
    }
}

/// Makes the message livesafe, and declares what that takes. The clamps' constants are there.
fn with_limits(
    p: &mut Proposer,
    body: &Body,
    mut message: wire::AddFunction,
) -> Option<wire::AddFunction> {
    message.is_livesafe = true;
    message.loop_limiter_variable_id = p.fresh();
    for header in &body.blocks {
        let Some(merge) = header.loop_merge() else {
            continue;
        };
        let merge = body.blocks.iter().find(|it| it.label == merge.id_at(0))?;
        let fillers = merge
            .phis()
            .map(|phi| Some(p.zero(phi.result_type?, Relevance::Irrelevant)?.0));
        let phi_id = fillers.collect::<Option<_>>()?;
        message.loop_limiter_info.push(wire::LoopLimiterInfo {
            loop_header_id: header.label.0,
            load_id: p.fresh(),
            increment_id: p.fresh(),
            compare_id: p.fresh(),
            logical_op_id: p.fresh(),
            phi_id,
        });
    }
    if !message.loop_limiter_info.is_empty() {
        p.bool_type()?;
        let uint = p.int_type(32, false)?;
        p.undecorated_type(Op::TypePointer, &[StorageClass::Function as u32, uint.0])?;
        p.int_constant(0, false)?;
        p.int_constant(1, false)?;
        message.loop_limit_constant_id = p.int_constant(p.between(0, MAX_LOOP_LIMIT), false)?.0;
    }
    for chain in body.code().filter(|it| it.opcode.is(op::CHAIN)) {
        let pairs = chain
            .operands
            .iter()
            .skip(1)
            .map(|_| id_pair(p.fresh_id(), p.fresh_id()));
        message
            .access_chain_clamping_info
            .push(wire::AccessChainClampingInfo {
                access_chain_id: chain.result?.0,
                compare_and_select_ids: pairs.collect(),
            });
    }
    let gives_up = body
        .code()
        .any(|it| matches!(it.opcode, Op::Kill | Op::Unreachable));
    if gives_up && p.ty(body.return_type()) != Type::Void {
        message.kill_unreachable_return_value_id =
            p.zero(body.return_type(), Relevance::Relevant)?.0;
    }
    Some(message)
}
