//! Finds inputs on which an entry point is defined and ends: those of a seed, or those of a file.

use std::sync::Arc;

use super::Supply;
use super::runner::{Runner, TAMINGS, fuel_like};
use super::set::InputSet;
use super::sharp::ROUND;
use super::steer::Coverage;
use crate::interpret::baseline::Baseline;
use crate::interpret::entry_name::EntryName;
use crate::interpret::entry_run::EntryRun;
use crate::interpret::inputs::{InputRange, Inputs, KnownUniform};
use crate::interpret::machine::FUEL;
use crate::interpret::program::Program;
use crate::interpret::stop::Halt;
use crate::interpret::verdict::Mode;
use crate::ir::{EntryPoint, Module};

/// A large input often makes a loop all but endless, so a try gets little fuel: this much for the
/// first set of a round, and for the others a multiple of what that one used.
const FIRST_FUEL: u64 = 200_000;
/// The sets of a round from this one on aim at branches that those before them left untaken.
const FIRST_STEERED: u64 = 14;

/// What the sets of one round have shown of one entry point.
struct Round {
    number: u64,
    /// For a try, if the first set reached its end.
    fuel: Option<u64>,
    /// How many sets, from the first on, are in `coverage`.
    entered: u64,
    coverage: Coverage,
}

/// Gives the runs of a first module. Those of a seed are the same whatever was asked before, but
/// seeds are quickest in order.
pub struct Chooser {
    runner: Arc<Runner>,
    rounds: Vec<(EntryPoint, Option<Round>)>,
}

impl Chooser {
    pub fn new(program: Arc<Program>, known: Vec<KnownUniform>, mode: Mode) -> Self {
        let rounds = Vec::from_iter(program.module().entry_points().map(|it| (it, None)));
        let runner = Arc::new(Runner {
            program,
            known,
            mode,
            most_fuel: FUEL,
        });
        Self { runner, rounds }
    }

    /// Has each run give up sooner.
    pub fn within(mut self, fuel: u64) -> Self {
        Arc::make_mut(&mut self.runner).most_fuel = fuel;
        self
    }

    pub fn draw(&mut self, seed: u64) -> Baseline {
        let rounds = self.rounds.iter_mut();
        let runs = rounds.map(|(entry, round)| draw(&self.runner, *entry, round, seed));
        Baseline::of_runs(self.runner.clone(), runs.collect())
    }

    /// What stops a run on the seed's own inputs, which `draw` would have tamed.
    pub fn untamed_halt(&self, seed: u64) -> Option<Halt> {
        self.rounds.iter().find_map(|&(entry, _)| {
            let supply = self.runner.supply(entry, seed);
            self.runner.run(entry, supply, FUEL).halt()
        })
    }

    pub fn take(&self, set: &InputSet) -> Baseline {
        let runs = self.rounds.iter().map(|&(entry, _)| {
            let given = set.given_to(&EntryName::of(self.runner.program.module(), entry));
            let (seed, range) = (given.seed.unwrap_or(0), given.range);
            let supply = Supply {
                given: Some(Arc::new(given)),
                ..Supply::plain(seed, range.unwrap_or(InputRange::Any))
            };
            match range {
                Some(_) => self.runner.run(entry, supply, FUEL),
                None => self.runner.narrowed(entry, &supply),
            }
        });
        Baseline::of_runs(self.runner.clone(), runs.collect())
    }
}

fn draw(runner: &Runner, entry: EntryPoint, kept: &mut Option<Round>, seed: u64) -> EntryRun {
    let (number, place) = (seed / ROUND, seed % ROUND);
    let first = seed - place;
    let mut round = match kept.take() {
        Some(round) if round.number == number && (1..=place).contains(&round.entered) => round,
        _ => {
            let run = runner.tamed(entry, runner.supply(entry, first), FIRST_FUEL, TAMINGS);
            let mut round = Round {
                number,
                fuel: run.halt().is_none().then(|| fuel_like(&run)),
                entered: 1,
                coverage: Coverage::default(),
            };
            round.coverage.enter(&run);
            if place == 0 {
                *kept = Some(round);
                return run;
            }
            round
        }
    };
    while place >= FIRST_STEERED && round.entered < place && round.fuel.is_some() {
        let earlier = first + round.entered;
        round.draw(runner, entry, earlier);
    }
    let run = round.draw(runner, entry, seed);
    *kept = Some(round);
    run
}

impl Round {
    fn draw(&mut self, runner: &Runner, entry: EntryPoint, seed: u64) -> EntryRun {
        let Some(fuel) = self.fuel else {
            return runner.narrowed(entry, &Supply::plain(seed, InputRange::Any));
        };
        let steered = (seed % ROUND >= FIRST_STEERED)
            .then(|| self.coverage.steer(runner, entry, seed, fuel))
            .flatten();
        let run = steered
            .unwrap_or_else(|| runner.tamed(entry, runner.supply(entry, seed), fuel, TAMINGS));
        if seed % ROUND == self.entered {
            self.entered += 1;
            self.coverage.enter(&run);
        }
        run
    }
}

impl Baseline {
    pub fn new(module: &Module, inputs: &Inputs, mode: Mode) -> Self {
        Self::of(&Program::of_copy(module), inputs, mode)
    }

    pub fn of(program: &Arc<Program>, inputs: &Inputs, mode: Mode) -> Self {
        Chooser::new(program.clone(), inputs.known.clone(), mode).draw(inputs.seed)
    }
}
