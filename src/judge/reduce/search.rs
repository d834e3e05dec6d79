//! Chooses the candidates that are worth a run of the test.

use std::ops::ControlFlow::{self, Break, Continue};

use rustc_hash::FxHashSet;

use super::additions::Additions;
use super::edit::draft;
use super::flaws::flaws;
use super::indexed::Indexed;
use super::layout::Draft;
use super::listing::Listing;
use super::order::Order;
use super::padding::{all_slack, packed};
use super::parent::Parent;
use super::passes::{self, Pass, Stride};
use super::sets::{Sets, has_guarded_output};
use super::size::{Goal, Size};
use super::unfolded::unfolded;
use crate::engine::profile::{Bounds, Profile};
use crate::interpret::{Inlet, Literal};
use crate::ir::bytes_from_words;
use crate::judge::{Fault, FaultClass, Inputs};
use crate::module::{Environment, ValidationError, Validator};
use crate::system::cancel::Cancel;
use crate::system::hash::stable_hash;

/// How many simpler sets of inputs share a run of the test.
const SETS_AT_ONCE: usize = 32;

/// Tells which modules still fail.
pub trait Test {
    /// No module is offered twice with the same sets, and each that fails is the best so far.
    /// With [`Meaning::Defined`], it is defined on each of `sets`, of which there is at least one.
    /// The earlier are preferred.
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer;

    /// Whether what is wrong with the best module's output is that it does not end.
    fn is_endless(&self) -> bool {
        false
    }
}

pub enum Answer {
    /// For a wrong result, with the inputs that show it.
    Fails(Option<Inputs>),
    Passes,
    Stop,
}

/// What the interpreter demands of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Any,
    /// It is defined on some inputs: those that showed its parent's failure, or ones that are drawn
    /// for it. Facts play no part, as nothing keeps them true. What they said lives on in the inputs.
    Defined,
}

impl Meaning {
    /// What it takes for a candidate to show a fault.
    pub fn of(fault: &Fault) -> Self {
        match fault.class {
            FaultClass::WrongResult => Self::Defined,
            _ => Self::Any,
        }
    }
}

pub struct Reducer<'a> {
    pub validator: &'a Validator,
    pub environment: Environment,
    pub profile: &'a Profile,
    pub meaning: Meaning,
    pub max_tests: usize,
    pub cancel: &'a Cancel,
}

/// Why a search ends early: it was told to, or the validator gave no verdict.
type Halt = Option<ValidationError>;

/// The best failing module so far. All that a search does next depends on its words and inputs.
struct Best {
    words: Vec<u32>,
    inputs: Option<Inputs>,
    parent: Parent,
    size: Size,
    flaws: usize,
    has_slack: bool,
    order: Order,
}

struct Search<'a> {
    reducer: &'a Reducer<'a>,
    test: &'a mut dyn Test,
    bounds: Bounds<'a>,
    /// The hash of each module that is not valid.
    invalid: FxHashSet<String>,
    /// That of each module that was offered, with those of its sets.
    offered: FxHashSet<(String, Vec<String>)>,
    tests: usize,
    /// Whether each valid candidate is taken to fail, without a run.
    is_leaping: bool,
}

impl Reducer<'_> {
    /// Reduces a valid module that is known to fail, if with a wrong result then on `shown_on`.
    /// The result is the last module that the test found failing, with the inputs that it gave.
    /// Tells whether it ran to its end.
    pub fn reduce(
        &self,
        module: &[u32],
        shown_on: Option<&Inputs>,
        test: &mut dyn Test,
    ) -> Result<bool, ValidationError> {
        let mut search = Search {
            reducer: self,
            test,
            bounds: Bounds::new(self.profile, module),
            invalid: FxHashSet::default(),
            offered: FxHashSet::default(),
            tests: 0,
            is_leaping: false,
        };
        let inputs = shown_on
            .filter(|_| self.meaning == Meaning::Defined)
            .cloned();
        let best = self.best(module.to_vec(), inputs);
        match best.map(|mut it| search.rounds(&mut it)) {
            Some(Continue(())) => Ok(true),
            Some(Break(Some(error))) => Err(error),
            Some(Break(None)) | None => Ok(false),
        }
    }

    fn is_valid(&self, words: &[u32]) -> ControlFlow<Halt, bool> {
        use ValidationError::{Invalid, TooLarge, TooNew};
        match self.validator.validate(words, self.environment) {
            Ok(()) => Continue(true),
            Err(Invalid { .. } | TooNew { .. } | TooLarge { .. }) => Continue(false),
            Err(error) => Break(Some(error).filter(|_| !self.cancel.is_cancelled())),
        }
    }

    fn goal(&self) -> Goal {
        match self.meaning {
            Meaning::Any => Goal::Short,
            Meaning::Defined => Goal::Plain,
        }
    }

    fn best(&self, words: Vec<u32>, inputs: Option<Inputs>) -> Option<Best> {
        let trace = (self.meaning == Meaning::Defined).then(|| {
            let run = Sets::read(&words, None)?.take(&inputs.as_ref()?.0);
            Some(run.baseline.trace(run.shader.program()))
        });
        let parent = Parent::new(Listing::read(&words)?, trace.map(Option::unwrap_or_default));
        Some(Best {
            size: Size::of(&parent, self.goal()),
            flaws: flaws(&parent),
            has_slack: !all_slack(&parent).is_empty(),
            order: Order::of(&parent.listing),
            words,
            inputs,
            parent,
        })
    }
}

impl Best {
    /// The inputs to try a candidate on, or None if it is not worth trying.
    fn sets_for(
        &self,
        (words, module): (&[u32], &Indexed),
        feeds: &[(Inlet, Literal)],
    ) -> Option<Vec<Inputs>> {
        let Some(trace) = &self.parent.trace else {
            return Some(Vec::new());
        };
        let mut sets = Sets::read(words, Some(trace))?;
        if let Some(inputs) = &self.inputs {
            let carried = inputs.0.feeding(feeds);
            let run = sets.take(&carried);
            if run.is_slow() {
                return None;
            } else if !sets.add(&run) {
                sets.add(&sets.take(&carried.in_one_workgroup()));
            }
        }
        sets.draw_for(module.listing.lines.len());
        let had_output = trace.has_output || has_guarded_output(&self.parent);
        let shows_less = had_output && !sets.has_output && !has_guarded_output(module);
        (!shows_less && !sets.all.is_empty()).then_some(sets.all)
    }
}

impl Search<'_> {
    /// Cuts until no cut is left, and polishes once, until that changes nothing either.
    fn rounds(&mut self, best: &mut Best) -> ControlFlow<Halt> {
        let (cuts, polish) = passes::for_goal(self.reducer.goal());
        loop {
            let before = (best.size, best.order);
            self.leap(passes::OPENING, best)?;
            self.put_in_order(best)?;
            let (mut quiet, mut unlooped) = (0, None);
            for &(stride, pass) in cuts.iter().cycle() {
                let before = best.size;
                // That is slow to tell, and a wrong value is nearer to the fault.
                if self.test.is_endless() && unlooped != Some(before) {
                    self.run_pass(Stride::One, passes::first_rounds, best)?;
                    unlooped = Some(best.size);
                }
                self.run_pass(stride, pass, best)?;
                quiet = if best.size == before { quiet + 1 } else { 0 };
                if quiet == cuts.len() {
                    break;
                }
            }
            self.leap(passes::TIDYING, best)?;
            self.put_in_order(best)?;
            for &(stride, pass) in &polish {
                self.run_pass(stride, pass, best)?;
            }
            if !self.simplify_inputs(best)? && (best.size, best.order) == before {
                return Continue(());
            }
        }
    }

    /// Makes all the edits of passes that seldom lose a failure, and spends one run on the result.
    /// A wrong result is left out, as its inputs must be carried from each edit to the next.
    fn leap(&mut self, passes: &[Pass], best: &mut Best) -> ControlFlow<Halt> {
        let is_due = self.reducer.meaning == Meaning::Any;
        let Some(mut hoped) = is_due
            .then(|| self.reducer.best(best.words.clone(), None))
            .flatten()
        else {
            return Continue(());
        };
        self.is_leaping = true;
        self.put_in_order(&mut hoped)?;
        for &pass in passes {
            self.run_pass(Stride::All, pass, &mut hoped)?;
        }
        self.is_leaping = false;
        if hoped.words != best.words
            && let Some(better) = self.offer(hoped.words, &[])?
        {
            *best = better;
        }
        Continue(())
    }

    fn put_in_order(&mut self, best: &mut Best) -> ControlFlow<Halt> {
        for order in [Order::Canonical, Order::Compact, Order::Gapless] {
            let words = order.impose(best.parent.listing.clone()).to_words();
            if order > best.order
                && words != best.words
                && let Some(better) = self.try_module((words, &best.parent), &[], best)?
            {
                *best = better;
            }
        }
        Continue(())
    }

    /// Tries ever shorter runs of the pass's edits. After a success it goes on from the same place
    /// among the edits of the new module.
    fn run_pass(&mut self, stride: Stride, pass: Pass, best: &mut Best) -> ControlFlow<Halt> {
        let (mut start, mut length) = (0, None);
        loop {
            let parent = &best.parent;
            let mut additions = Additions::new(parent);
            let edits = pass(parent, &mut additions);
            let length = length.get_or_insert(stride.among(edits.len()));
            *best = loop {
                if start >= edits.len() {
                    if *length <= 1 || edits.is_empty() {
                        return Continue(());
                    }
                    // Among a few, halving costs more runs than it saves.
                    let last = (*length).min(edits.len());
                    (start, *length) = (0, if last <= 4 { 1 } else { last.div_ceil(2) });
                }
                let run = &edits[start..edits.len().min(start + *length)];
                match self.consider(draft(parent, &mut additions, run), best)? {
                    Some(better) => break better,
                    None => start += *length,
                }
            };
        }
    }

    /// Tells whether it found simpler ones.
    fn simplify_inputs(&mut self, best: &mut Best) -> ControlFlow<Halt, bool> {
        let mut has_changed = false;
        'simpler: while let (Some(inputs), Some(trace)) = (best.inputs.clone(), &best.parent.trace)
            && let Some(sets) = Sets::read(&best.words, Some(trace))
        {
            let before = inputs.0.complexity();
            let is_simpler = |it: &Inputs| it.0.complexity() < before;
            let recorded = |it| Sets::recorded(&sets.take(&it));
            let mut simpler = inputs.0.simpler().filter_map(recorded).filter(is_simpler);
            loop {
                let batch = Vec::from_iter(simpler.by_ref().take(SETS_AT_ONCE));
                if batch.is_empty() {
                    break 'simpler;
                } else if let Some(better) = self.offer(best.words.clone(), &batch)? {
                    *best = better;
                    // The test may add what only its output reads.
                    if !best.inputs.as_ref().is_some_and(is_simpler) {
                        break 'simpler;
                    }
                    has_changed = true;
                    break;
                }
            }
        }
        Continue(has_changed)
    }

    fn consider(&mut self, draft: Draft, best: &Best) -> ControlFlow<Halt, Option<Best>> {
        if self.reducer.cancel.is_cancelled() {
            return Break(None);
        }
        let module = Indexed::new(draft.listing);
        if Size::of(&module, self.reducer.goal()) >= best.size || flaws(&module) > best.flaws {
            return Continue(None);
        }
        let words_of = |it: &Indexed| best.order.impose(it.listing.clone()).to_words();
        let words = words_of(&module);
        // Whatever leaves a buffer leaves a gap, which the profile may exclude. So may a consumer
        // that has no profile, and then the failure goes with the gap.
        if self.bounds.hold(&words) {
            let better = self.try_module((words, &module), &draft.feeds, best)?;
            if better.is_some() || best.has_slack || all_slack(&module).is_empty() {
                return Continue(better);
            }
        }
        let module = packed(module);
        let words = words_of(&module);
        match self.bounds.hold(&words) {
            true => self.try_module((words, &module), &draft.feeds, best),
            false => Continue(None),
        }
    }

    /// `module` has the same instructions as `words`, in any order.
    fn try_module(
        &mut self,
        (words, module): (Vec<u32>, &Indexed),
        feeds: &[(Inlet, Literal)],
        best: &Best,
    ) -> ControlFlow<Halt, Option<Best>> {
        let (reducer, hash) = (self.reducer, stable_hash(&bytes_from_words(&words)));
        let has_passed = !self.is_leaping && self.offered.contains(&(hash.clone(), Vec::new()));
        if has_passed || self.invalid.contains(&hash) {
            return Continue(None);
        }
        let is_well_typed =
            |it: &Indexed| unfolded(&it.listing).map_or(Continue(true), |it| reducer.is_valid(&it));
        if !reducer.is_valid(&words)? || !is_well_typed(module)? && is_well_typed(&best.parent)? {
            self.invalid.insert(hash);
            return Continue(None);
        }
        match best.sets_for((&words, module), feeds) {
            Some(_) if self.is_leaping => Continue(reducer.best(words, None)),
            Some(sets) => self.offer(words, &sets),
            None => Continue(None),
        }
    }

    fn offer(&mut self, words: Vec<u32>, sets: &[Inputs]) -> ControlFlow<Halt, Option<Best>> {
        let hash = |it: &Inputs| stable_hash(it.to_string().as_bytes());
        let hashes = sets.iter().map(hash).collect();
        if !(self.offered).insert((stable_hash(&bytes_from_words(&words)), hashes)) {
            return Continue(None);
        } else if self.tests >= self.reducer.max_tests || self.reducer.cancel.is_cancelled() {
            return Break(None);
        }
        self.tests += 1;
        match self.test.judge(&words, sets) {
            Answer::Fails(inputs) => match self.reducer.best(words, inputs) {
                Some(better) => Continue(Some(better)),
                None => Break(None),
            },
            Answer::Passes => Continue(None),
            Answer::Stop => Break(None),
        }
    }
}
