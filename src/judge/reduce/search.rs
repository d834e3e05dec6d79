//! Chooses the candidates that are worth a run of the test.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::additions::Additions;
use super::edit::apply;
use super::listing::Listing;
use super::parent::Parent;
use super::passes::{PASSES, Pass, Stride};
use crate::interpret::{ROUND, Trace};
use crate::judge::{Agreement, Fault, FaultClass, Inputs, Run};
use crate::module::{Environment, Shader, ValidationError, Validator};
use crate::system::cancel::Cancel;
use crate::system::hash::stable_hash;

/// Tells which modules still fail.
pub trait Test {
    /// No module is offered twice, and each that fails is the smallest so far. With
    /// [`Meaning::Defined`], it is defined on each of `sets`, of which there is at least one.
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer;
}

pub enum Answer {
    /// For a wrong result, with the inputs that show it.
    Fails(Option<Inputs>),
    Passes,
    Stop,
}

/// What the interpreter demands of a candidate.
#[derive(Clone, Debug)]
pub enum Meaning {
    Any,
    /// It is defined on these inputs, or without them on some that are drawn for it. Facts play no
    /// part, as nothing keeps them true of a candidate.
    Defined(Option<Inputs>),
}

impl Meaning {
    /// What it takes for a candidate to show a fault.
    pub fn of(fault: &Fault, stored: Option<Inputs>) -> Self {
        match fault.class {
            FaultClass::WrongResult => Self::Defined(stored),
            _ => Self::Any,
        }
    }
}

pub struct Reducer<'a> {
    pub validator: &'a Validator,
    pub environment: Environment,
    pub meaning: Meaning,
    pub max_tests: usize,
    pub cancel: &'a Cancel,
}

/// Why a search ends early: it was told to, or the validator gave no verdict.
type Halt = Option<ValidationError>;

struct Search<'a> {
    reducer: &'a Reducer<'a>,
    test: &'a mut dyn Test,
    /// The hash of each module that was considered.
    seen: FxHashSet<String>,
    tests: usize,
}

impl Reducer<'_> {
    /// Reduces a valid module that is known to fail, if with a wrong result then on `shown_on`.
    /// The result is the last module that the test found failing. Tells whether it ran to its end.
    pub fn reduce(
        &self,
        module: &[u32],
        shown_on: Option<&Inputs>,
        test: &mut dyn Test,
    ) -> Result<bool, ValidationError> {
        let mut search = Search {
            reducer: self,
            test,
            seen: FxHashSet::default(),
            tests: 0,
        };
        let best = Listing::read(module).map(|it| self.parent(it, shown_on));
        match best.map(|mut it| search.rounds(&mut it)) {
            Some(ControlFlow::Continue(())) => Ok(true),
            Some(ControlFlow::Break(Some(error))) => Err(error),
            Some(ControlFlow::Break(None)) | None => Ok(false),
        }
    }

    fn parent(&self, listing: Listing, shown_on: Option<&Inputs>) -> Parent {
        let trace = matches!(self.meaning, Meaning::Defined(_)).then(|| {
            let shader = Shader::from_words(&listing.to_words()).ok();
            let run = |(shader, inputs)| Run::with_inputs(shader, inputs, Agreement::Refinement);
            let run = shader.as_ref().zip(shown_on).map(run);
            run.map(|it| it.baseline.trace(it.shader.program()))
        });
        Parent::new(listing, trace.map(Option::unwrap_or_default))
    }

    /// The inputs to try a module on, or None if it is not worth trying.
    ///
    /// An edit changes the values that reach the fault. Sets that are drawn for the candidate often
    /// show it where the stored one no longer does, and cost no further run of the compiler.
    pub fn sets_for(&self, module: &[u32], parent: Option<&Trace>) -> Option<Vec<Inputs>> {
        let Meaning::Defined(stored) = &self.meaning else {
            return Some(Vec::new());
        };
        let (shader, mut sets) = (Shader::from_words(module).ok()?, Vec::new());
        if parent.is_some_and(|it| it.is_outlasted_by(shader.program())) {
            return None;
        }
        let mut has_output = !parent.is_some_and(|it| it.has_output);
        if let Some(stored) = stored {
            let run = Run::with_inputs(&shader, stored, Agreement::Refinement);
            let set = run.is_conclusive().then(|| run.baseline.inputs(None))?;
            let set = set.without_undeclared(run.baseline.entry_runs());
            sets.push(Inputs::new(set));
            has_output |= run.baseline.has_output();
        }
        let drawn = (0..ROUND).map(Run::drawing(&shader, Agreement::Refinement));
        for run in drawn.take_while(|it| !it.is_slow()) {
            if run.is_conclusive() {
                has_output |= run.baseline.has_output();
                sets.push(run.inputs());
            }
        }
        (has_output && !sets.is_empty()).then_some(sets)
    }
}

impl Search<'_> {
    fn rounds(&mut self, best: &mut Parent) -> ControlFlow<Halt> {
        loop {
            let before = best.listing.size();
            let mut renumbered = best.listing.clone();
            renumbered.renumber();
            if let Some(better) = self.consider(renumbered, best)? {
                *best = better;
            }
            for &(stride, pass) in PASSES {
                self.run_pass(stride, pass, best)?;
            }
            if best.listing.size() == before {
                return ControlFlow::Continue(());
            }
        }
    }

    /// Tries ever shorter runs of the pass's edits. After a success it goes on from the same place
    /// among the edits of the new module.
    fn run_pass(&mut self, stride: Stride, pass: Pass, best: &mut Parent) -> ControlFlow<Halt> {
        let (mut start, mut length) = (0, None);
        loop {
            let mut additions = Additions::new(best);
            let edits = pass(best, &mut additions);
            let length = length.get_or_insert(stride.among(edits.len()));
            *best = loop {
                if start >= edits.len() {
                    if *length <= 1 || edits.is_empty() {
                        return ControlFlow::Continue(());
                    }
                    // Among a few, halving costs more runs than it saves.
                    let last = (*length).min(edits.len());
                    (start, *length) = (0, if last <= 4 { 1 } else { last.div_ceil(2) });
                }
                let run = &edits[start..edits.len().min(start + *length)];
                match self.consider(apply(best, &mut additions, run), best)? {
                    Some(better) => break better,
                    None => start += *length,
                }
            };
        }
    }

    fn consider(&mut self, candidate: Listing, best: &Parent) -> ControlFlow<Halt, Option<Parent>> {
        use ControlFlow::{Break, Continue};
        use ValidationError::{Invalid, TooLarge, TooNew};
        let reducer = self.reducer;
        if reducer.cancel.is_cancelled() {
            return Break(None);
        }
        let words = candidate.to_words();
        let hash = || stable_hash(&crate::ir::bytes_from_words(&words));
        if candidate.size() >= best.listing.size() || !self.seen.insert(hash()) {
            return Continue(None);
        }
        match reducer.validator.validate(&words, reducer.environment) {
            Ok(()) => {}
            Err(Invalid { .. } | TooNew { .. } | TooLarge { .. }) => return Continue(None),
            Err(error) => return Break(Some(error).filter(|_| !reducer.cancel.is_cancelled())),
        }
        let Some(sets) = reducer.sets_for(&words, best.trace.as_ref()) else {
            return Continue(None);
        };
        if self.tests >= reducer.max_tests {
            return Break(None);
        }
        self.tests += 1;
        match self.test.judge(&words, &sets) {
            Answer::Fails(inputs) => Continue(Some(reducer.parent(candidate, inputs.as_ref()))),
            Answer::Passes => Continue(None),
            Answer::Stop => Break(None),
        }
    }
}
