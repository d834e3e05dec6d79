//! What happened within a run, for those who choose what to cut from a module.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::state::Machine;
use crate::interpret::baseline::Baseline;
use crate::interpret::entry_run::EntryRun;
use crate::interpret::program::Program;
use crate::interpret::value::{Cell, Registers};
use crate::ir::{Id, Op};

/// Those of the widest vector.
const MOST_LANES: u32 = 16;
const LEAST_FUEL: u64 = 4_000;
const FUEL_FACTOR: u64 = 4;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    ways: FxHashMap<Id, u64>,
    held: FxHashMap<Id, Vec<u64>>,
    fuel_used: u64,
    /// As [`Baseline::has_output`].
    pub has_output: bool,
}

impl Trace {
    /// A bit for each way that a block's branch went: bit 0 for false or the default.
    pub fn ways(&self, block: Id) -> u64 {
        self.ways.get(&block).copied().unwrap_or(0)
    }

    /// The bits of each scalar of a small value, as the first invocation that defined it left it.
    pub fn held(&self, value: Id) -> Option<&[u64]> {
        self.held.get(&value).map(Vec::as_slice)
    }

    /// What a module that is much like this one may burn. A cut often leaves a loop without an end,
    /// and this tells so for a fraction of the fuel that a run has.
    pub fn fuel(&self) -> u64 {
        LEAST_FUEL + FUEL_FACTOR * self.fuel_used
    }

    fn add(&mut self, program: &Program, run: &EntryRun) -> Option<()> {
        self.fuel_used = self.fuel_used.max(run.observed.fuel_used);
        for &(block, ways) in &run.observed.branches {
            *self.ways.entry(block).or_default() |= ways;
        }
        let lowered = program.lowered(run.entry, &run.specialisation).ok()?;
        let (bytecode, memory) = (&lowered.bytecode, run.observed.memory.rewound());
        let (supply, fuel) = (&run.supply, super::FUEL);
        let mut machine = Machine::new(bytecode, supply, run.draw, fuel, memory, BTreeSet::new());
        machine.last_values = Some(Registers(vec![Cell::UNDEFINED; bytecode.registers.0.len()]));
        machine.schedule().ok()?;
        let (registers, module) = (machine.last_values?, program.module());
        for id in module.arena().filter_map(|it| module.result(it)) {
            let Some(value) = bytecode.values.get(id).filter(|it| it.cells <= MOST_LANES) else {
                continue;
            };
            let cells = (0..value.cells).map(|lane| registers.get(value.start.plus(lane)));
            let bits = cells.map(|it| (!it.is_undefined()).then_some(it.bits));
            if let Some(bits) = bits.collect() {
                self.held.entry(id).or_insert(bits);
            }
        }
        Some(())
    }
}

impl Machine<'_> {
    /// For an invocation that ends.
    pub(super) fn note_last_values(&mut self, registers: &Registers) {
        let kept = self.last_values.iter_mut().flat_map(|it| &mut it.0);
        for (kept, cell) in kept.zip(&registers.0).filter(|it| it.0.is_undefined()) {
            *kept = *cell;
        }
    }
}

impl Baseline {
    /// Runs `program`, which is the one that gave this, once more.
    pub fn trace(&self, program: &Program) -> Trace {
        let mut trace = Trace {
            has_output: self.has_output(),
            ..Trace::default()
        };
        for run in self.entry_runs().iter().filter(|it| it.halt().is_none()) {
            trace.add(program, run);
        }
        trace
    }

    /// Whether a defined value, or an event such as a discard, can be seen.
    pub fn has_output(&self) -> bool {
        self.entry_runs().iter().any(|run| {
            let (memory, mut events) = (&run.observed.memory, run.observed.events.iter());
            let mut written = memory.written().into_iter();
            written.any(|place| !memory.peek(place, 0).is_undefined())
                || events.any(|event| {
                    !matches!(event.opcode, Op::Return | Op::FunctionEnd)
                        || event.values.iter().any(|it| !it.1.cell.is_undefined())
                })
        })
    }
}
