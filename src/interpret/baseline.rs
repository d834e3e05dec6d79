//! Runs a first module once, and others on the same inputs.

use std::borrow::Cow;
use std::sync::Arc;

use super::compare::compare_observed;
use super::entry_name::EntryName;
use super::entry_run::EntryRun;
#[cfg(test)]
use super::inputs::Inputs;
use super::launch::Fit;
use super::machine::{check_contract, run_like};
use super::program::Program;
use super::supply::{InputSet, Runner};
use super::verdict::{Difference, Inconclusive, Mode, Verdict};
use crate::ir::{EntryPoint, Module};

const HASTY_FUEL: u64 = 50_000;

/// A run of each entry point of a module, to compare others with. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Baseline {
    runner: Arc<Runner>,
    mode: Mode,
    entry_runs: Arc<[EntryRun]>,
}

impl Baseline {
    pub(super) fn of_runs(runner: Arc<Runner>, entry_runs: Vec<EntryRun>) -> Self {
        let mode = runner.mode;
        Self {
            runner,
            mode,
            entry_runs: entry_runs.into(),
        }
    }

    /// With the default of each specialisation constant that `other` has frozen.
    pub fn fitted(&self, other: &Program) -> Cow<'_, Self> {
        let mut fitted = Cow::Borrowed(self);
        for (position, run) in self.entry_runs.iter().enumerate() {
            if let Some(run) = self.runner.fitted(run, other) {
                Arc::make_mut(&mut fitted.to_mut().entry_runs)[position] = run;
            }
        }
        fitted
    }

    /// Gives a second module little more fuel than a multiple of what these runs used.
    pub fn hasten(&mut self) {
        let runs = Arc::make_mut(&mut self.entry_runs).iter_mut();
        runs.for_each(|it| it.spare_fuel = HASTY_FUEL);
    }

    /// On like inputs, which a device with subgroups of this size can be given. Unless it
    /// `specialises`, every constant has its default.
    pub fn for_device(&self, subgroup_size: Option<u32>, specialises: bool) -> Self {
        let fit = Fit { subgroup_size };
        let fitted = |run: &EntryRun| {
            let fitted = self.runner.for_device(run, fit, specialises);
            fitted.unwrap_or_else(|| run.clone())
        };
        Self::of_runs(
            self.runner.clone(),
            self.entry_runs.iter().map(fitted).collect(),
        )
    }

    /// What these runs were given, and what those of `other` would be besides.
    pub fn inputs(&self, other: Option<&Program>) -> InputSet {
        let mut set = InputSet::default();
        for run in self.entry_runs() {
            let other = other.and_then(|it| Some((it, counterpart(run, it.module(), self.mode)?)));
            set.add(run, &self.runner.program, other);
        }
        set
    }

    /// Whether some constant has another value than its default.
    pub fn is_specialised(&self) -> bool {
        self.entry_runs
            .iter()
            .any(|it| !it.specialisation.is_empty())
    }

    /// `other` is of the same module.
    pub fn is_specialised_like(&self, other: &Self) -> bool {
        let mut pairs = self.entry_runs.iter().zip(other.entry_runs());
        pairs.all(|(ours, theirs)| ours.specialisation == theirs.specialisation)
    }

    /// Whether the inputs are harder than plain ones.
    pub fn is_hard(&self) -> bool {
        self.entry_runs.iter().any(|it| it.supply.is_hard())
    }

    /// In the order of the entry points.
    pub fn entry_runs(&self) -> &[EntryRun] {
        &self.entry_runs
    }

    /// Why no module can be found the same, if none can.
    pub fn inconclusive(&self) -> Option<Inconclusive> {
        match &self.entry_runs[..] {
            [] => Some(Inconclusive::NoEntryPoint),
            entry_runs => entry_runs
                .iter()
                .find_map(EntryRun::halt)
                .map(Inconclusive::First),
        }
    }

    pub fn compare(&self, other: &Module) -> Verdict {
        self.judge(&Program::of_copy(other))
    }

    pub fn judge(&self, other: &Program) -> Verdict {
        let fitted = self.fitted(other);
        let verdicts = fitted
            .entry_runs
            .iter()
            .map(|first| self.compare_entry_point(first, other));
        verdicts
            .reduce(Verdict::and)
            .unwrap_or(Verdict::Inconclusive(Inconclusive::NoEntryPoint))
    }

    /// The runs of another module that `judge` judges, if this is fitted to it.
    pub fn repeat(&self, other: &Arc<Program>) -> Self {
        let ended = self.entry_runs.iter().filter(|it| it.halt().is_none());
        let repeat = |first| {
            Some(run_like(
                other,
                counterpart(first, other.module(), self.mode)?,
                first,
            ))
        };
        let runner = Runner {
            program: other.clone(),
            ..Runner::clone(&self.runner)
        };
        Self::of_runs(Arc::new(runner), ended.filter_map(repeat).collect())
    }

    fn compare_entry_point(&self, first: &EntryRun, other: &Program) -> Verdict {
        match (counterpart(first, other.module(), self.mode), first.halt()) {
            (None, _) => Verdict::Different(Difference::MissingEntryPoint(first.name.to_string())),
            (_, Some(halt)) => Verdict::Inconclusive(Inconclusive::First(halt)),
            (Some(entry), None) => {
                let second = run_like(other, entry, first);
                compare_observed(
                    &first.observed,
                    &second.observed,
                    self.mode,
                    &first.declared,
                )
                .and(check_contract(other, entry, first, &second))
            }
        }
    }
}

fn counterpart(first: &EntryRun, other: &Module, mode: Mode) -> Option<EntryPoint> {
    let name = |entry| EntryName::of(other, entry);
    let same = other.entry_points().find(|&it| name(it) == first.name);
    if same.is_some() || mode == Mode::Exact {
        return same;
    }
    let entries = other.entry_points();
    let mut renamed = entries.filter(|&it| first.name.may_become(&name(it)));
    renamed.next().filter(|_| renamed.next().is_none())
}

/// Compares all the entry points of `original` with those of the same name and model in `other`.
#[cfg(test)]
pub fn compare(original: &Module, other: &Module, inputs: &Inputs, mode: Mode) -> Verdict {
    Baseline::new(original, inputs, mode).compare(other)
}
