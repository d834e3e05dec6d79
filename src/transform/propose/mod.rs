//! What a kind's proposer works with: choices, places, operands and prerequisites.
//!
//! Drawing and searching take `&self`, so that they can be used inside each other's filters;
//! only applying a step takes `&mut self`.

mod choices;
mod donors;
mod drawing;
mod lists;
pub(super) mod phi_values;
mod prerequisites;
mod rollback;
mod site_index;
mod sites;
mod value_index;
mod values;

use std::cell::Cell;
use std::ops::Deref;
use std::sync::Arc;

pub use choices::Choices;
pub use donors::{Donor, Donors};
pub use rollback::Filter;
use rollback::Rollback;
use site_index::Sites;
pub use value_index::ValueClass;
use value_index::Values;

use super::{Context, OverflowIds, RiskPolicy};
use crate::ir::Id;
use crate::module::Kind;
use crate::module::wire::Step;

/// Builds a variant step by step. It applies no risky step, and records none that needs overflow ids.
pub struct Proposer {
    cx: Context,
    steps: Vec<Step>,
    step_limit: usize,
    forbidden: Vec<Kind>,
    rollback: Option<Box<Rollback>>,
    donors: Donors,
    choices: Choices,
    /// Above every id that was drawn before the last step applied.
    ids_spent: u32,
    next_id: Cell<u32>,
    nested_proposals: u32,
    /// How much of the module's history the indexes below have seen.
    history_seen: usize,
    sites: Sites,
    values: Values,
}

impl Proposer {
    const MAX_NESTED_PROPOSALS: u32 = 3;
    /// How much room is made at the start, to save growing step by step.
    const MAX_EXPECTED_STEPS: usize = 1 << 15;
    /// A limit beyond that says nothing of the run's length.
    const USUAL_STEPS: usize = 600;
    const INSTRUCTIONS_PER_STEP: usize = 6;

    /// No step of a `forbidden` kind is applied, not even as a prerequisite.
    pub fn new(mut cx: Context, donors: Donors, step_limit: usize, forbidden: Vec<Kind>) -> Self {
        let expected_steps = match step_limit {
            ..=Self::MAX_EXPECTED_STEPS => step_limit,
            _ => Self::USUAL_STEPS,
        };
        // A universal environment may only mean that the validator misjudged a Vulkan shader.
        cx.assumes_vulkan = cx.is_shader() && cx.environment.is_universal();
        cx.reserve(expected_steps * Self::INSTRUCTIONS_PER_STEP);
        let mut proposer = Self {
            ids_spent: cx.bound(),
            next_id: Cell::new(cx.bound()),
            cx,
            steps: Vec::with_capacity(expected_steps),
            step_limit,
            forbidden,
            rollback: None,
            donors,
            choices: Choices::default(),
            nested_proposals: 0,
            history_seen: 0,
            sites: Sites::default(),
            values: Values::default(),
        };
        proposer.follow_history();
        proposer
    }

    /// Applies no step of these kinds either, and none that the filter refuses. Call it first.
    pub fn restricted(mut self, kinds: impl Iterator<Item = Kind>, filter: Option<Filter>) -> Self {
        self.forbidden.extend(kinds);
        self.rollback = filter.map(|it| Box::new(Rollback::new(it, &self.cx)));
        self
    }

    /// Tries for one step of a kind, and tells whether it got one. Prerequisites stay either way.
    pub fn take_step(&mut self, kind: Kind, choices: Choices) -> bool {
        self.choices = choices;
        if let Some(rollback) = &mut self.rollback {
            rollback.start_proposal();
        }
        self.next_id.set(self.ids_spent);
        self.prepare(kind).is_some()
    }

    /// Runs another kind's proposer, to make a place for the one that is running.
    pub fn prepare(&mut self, kind: Kind) -> Option<()> {
        if self.nested_proposals == Self::MAX_NESTED_PROPOSALS || !self.may_apply(kind) {
            return None;
        }
        self.nested_proposals += 1;
        let outcome = kind.propose(self);
        self.nested_proposals -= 1;
        outcome
    }

    /// Applies and records a step, unless it is inapplicable, risky, forbidden or over the limit.
    pub fn apply(&mut self, step: impl Into<Step>) -> Option<()> {
        self.apply_step(step.into(), OverflowIds::NONE)
    }

    /// The same for a step that lacks some fresh ids. Those that its precondition asks for are
    /// written into it, which saves working them out twice.
    pub fn apply_and_complete(&mut self, step: impl Into<Step>) -> Option<()> {
        self.apply_step(step.into(), OverflowIds::starting_at(self.next_id.get()))
    }

    #[inline(never)]
    fn apply_step(&mut self, step: Step, mut overflow: OverflowIds) -> Option<()> {
        if !self.may_apply(step.kind()) {
            return None;
        }
        // Recorded before it runs, so that a step that panics can be reported.
        self.steps.push(step);
        let (step, earlier) = self.steps.split_last_mut()?;
        let outcome = step.run(&mut self.cx, &mut overflow, RiskPolicy::Skip);
        let mut rollback = self.rollback.iter_mut();
        if outcome.is_err() || !rollback.all(|it| it.keeps_step(&mut self.cx, earlier)) {
            self.steps.pop();
            return None;
        }
        if let Some(completed) = outcome.ok()?.completed {
            *step = *completed;
            self.next_id.set(overflow.next());
        }
        self.ids_spent = self.next_id.get();
        self.follow_history();
        Some(())
    }

    #[inline]
    pub fn may_apply(&self, kind: Kind) -> bool {
        self.steps_left() > 0
            && !self.forbidden.contains(&kind)
            && !self.rollback.as_ref().is_some_and(|it| it.has_given_up())
    }

    #[inline]
    pub fn steps_left(&self) -> usize {
        self.step_limit - self.steps.len()
    }

    fn follow_history(&mut self) {
        for &inst in &self.cx.history()[self.history_seen..] {
            self.sites.note(&self.cx, inst);
            if self.cx.is_global(inst) && self.cx.result_type(inst).is_some() {
                self.values.note_global(&self.cx, inst);
            }
        }
        self.history_seen = self.cx.history().len();
    }

    /// An id that nothing has or will have, as messages hold it.
    #[inline]
    pub fn fresh(&self) -> u32 {
        self.next_id.replace(self.next_id.get().saturating_add(1))
    }

    #[inline]
    pub fn fresh_id(&self) -> Id {
        Id(self.fresh())
    }

    /// Runs an attempt, and takes back the ids that it drew if it fails.
    fn attempt<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let next_id = self.next_id.get();
        let outcome = attempt(self);
        if outcome.is_none() {
            self.next_id.set(next_id.max(self.ids_spent));
        }
        outcome
    }

    pub fn donors(&self) -> Donors {
        Arc::clone(&self.donors)
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn finish(self) -> (Context, Vec<Step>) {
        (self.cx, self.steps)
    }
}

impl Deref for Proposer {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.cx
    }
}
