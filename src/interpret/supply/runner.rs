//! Runs a first module, and tames or narrows its inputs until it is defined and ends.

use std::sync::Arc;

use super::sharp::Sharp;
use super::{Supply, tame};
use crate::interpret::delivery::fitted;
use crate::interpret::entry_run::EntryRun;
use crate::interpret::inputs::{InputRange, KnownUniform};
use crate::interpret::launch::{Fit, QUAD};
use crate::interpret::machine;
use crate::interpret::machine::FUEL;
use crate::interpret::program::Program;
use crate::interpret::stop::Stop;
use crate::interpret::verdict::Mode;
use crate::ir::EntryPoint;

/// How often single values are tamed, before all are.
pub const TAMINGS: usize = 10;

/// A try gets this much fuel, and a multiple of what the first set of its round used.
const LEAST_FUEL: u64 = 4_000;
const FUEL_FACTOR: u64 = 4;

/// A first module, with what holds for all its inputs.
#[derive(Clone, Debug)]
pub struct Runner {
    pub program: Arc<Program>,
    pub known: Vec<KnownUniform>,
    /// That of the comparisons to come. A compiler may ignore the sign of a zero, and a variant not.
    pub mode: Mode,
    pub most_fuel: u64,
}

pub fn fuel_like(run: &EntryRun) -> u64 {
    FUEL.min(LEAST_FUEL + FUEL_FACTOR * run.observed.fuel_used)
}

fn may_depend_on_inputs(run: &EntryRun) -> bool {
    run.halt()
        .is_some_and(|it| matches!(it.stop, Stop::Undefined(_) | Stop::OutOfFuel))
}

impl Runner {
    pub(super) fn run(&self, entry: EntryPoint, supply: Supply, fuel: u64) -> EntryRun {
        let specialisation = supply.specialisation(self.program.survey(), self.mode);
        machine::run(
            &self.program,
            entry,
            Arc::new(supply),
            specialisation,
            &self.known,
            fuel.min(self.most_fuel),
        )
    }

    pub(super) fn supply(&self, entry: EntryPoint, seed: u64) -> Supply {
        let survey = self.program.survey();
        let preserved = survey.preserved(self.program.module().function_id(entry.function));
        Supply {
            sharp: Some(Sharp::new(seed, survey.clone(), preserved, self.mode)),
            ..Supply::plain(seed, InputRange::Any)
        }
    }

    /// Tames the values that stop a run. If that does not help, it takes plain ones for all.
    pub(super) fn tamed(
        &self,
        entry: EntryPoint,
        mut supply: Supply,
        fuel: u64,
        tries: usize,
    ) -> EntryRun {
        for _ in 0..tries {
            let run = self.run(entry, supply.clone(), fuel);
            let Some(halt) = run.halt() else {
                return run;
            };
            let is_tamed =
                may_depend_on_inputs(&run) && tame::tame(self.program.module(), &mut supply, halt);
            if !is_tamed && run.specialisation.is_empty() {
                break;
            } else if !is_tamed {
                supply.frozen.extend(run.specialisation.keys());
            }
        }
        let plain = Supply {
            fit: supply.fit,
            ..Supply::plain(supply.draw.chosen_seed, InputRange::Any)
        };
        self.narrowed(entry, &plain)
    }

    /// Runs on ever narrower plain values, until that is defined and ends.
    pub(super) fn narrowed(&self, entry: EntryPoint, widest: &Supply) -> EntryRun {
        let mut run = self.run(entry, widest.clone(), FUEL);
        for range in InputRange::NARROWER {
            if !may_depend_on_inputs(&run) {
                break;
            }
            let supply = Supply {
                given: widest.given.clone(),
                fit: widest.fit,
                ..Supply::plain(widest.draw.chosen_seed, range)
            };
            run = self.run(entry, supply, FUEL);
        }
        run
    }

    /// The run on like inputs that a device can repeat, if that is not `run` itself.
    pub fn for_device(&self, run: &EntryRun, fit: Fit, specialises: bool) -> Option<EntryRun> {
        let lowered = self.program.lowered(run.entry, &run.specialisation).ok()?;
        let (launch, bytecode) = (run.draw.launch, &lowered.bytecode);
        let is_fit = fitted(launch, fit, &run.supply, bytecode) == launch
            && !(launch.is_repeat && bytecode.cooperation.is_needed())
            && (specialises || run.specialisation.is_empty());
        if is_fit || run.halt().is_some() {
            return None;
        }
        let mut supply = Supply::clone(&run.supply);
        supply.fit = Some(fit);
        if !specialises {
            supply.frozen.extend(run.specialisation.keys());
        }
        // Its helpers now run to their end.
        let fuel = FUEL.min(u64::from(QUAD) * fuel_like(run));
        Some(match supply.given {
            Some(_) => self.run(run.entry, supply, FUEL),
            None => self.tamed(run.entry, supply, fuel, TAMINGS),
        })
    }

    /// A compiler may freeze a specialisation constant at its default. This gives the run that
    /// `other` must then agree with, if that is not `run` itself.
    pub fn fitted(&self, run: &EntryRun, other: &Program) -> Option<EntryRun> {
        let is_frozen = |&id: &u32| {
            let [ours, theirs] =
                [&*self.program, other].map(|it| it.survey().specialisable_with(id));
            let is_alike = ours.zip(theirs).is_some_and(|(a, b)| a.is_like(b));
            !is_alike || theirs.is_some_and(|it| it.freedom == super::Freedom::None)
        };
        let mut frozen = run
            .specialisation
            .keys()
            .copied()
            .filter(is_frozen)
            .peekable();
        frozen.peek().filter(|_| self.mode == Mode::Refinement)?;
        let mut supply = Supply::clone(&run.supply);
        supply.frozen.extend(frozen);
        Some(match supply.given {
            Some(_) => self.run(run.entry, supply, FUEL),
            None => self.tamed(run.entry, supply, fuel_like(run), TAMINGS),
        })
    }
}
