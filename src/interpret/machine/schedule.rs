//! Gives the invocations their turns. Workgroups run one after another. Within one, each invocation
//! runs alone until it comes to a barrier or a collective step. Those who are furthest behind then
//! take that step together, as nobody else can still join them.

use std::collections::{BTreeMap, BTreeSet};

use super::access;
use super::path::Path;
use super::state::{Invocation, Machine, Pause, WorkgroupRaces, show};
use crate::interpret::bytecode::{Bytecode, Port};
use crate::interpret::bytes::Bytes;
use crate::interpret::collective::Reconvergence;
use crate::interpret::delivery::Delivery;
use crate::interpret::entry_run::{Event, Observed};
use crate::interpret::inputs::Draw;
use crate::interpret::limits;
use crate::interpret::ordering::Ordering;
use crate::interpret::races::History;
use crate::interpret::seating::Seat;
use crate::interpret::stop::{Halt, Stop, UndefinedBehaviour};
use crate::interpret::supply::Supply;
use crate::interpret::value::{Cell, Taint};
use crate::ir::Op;

#[derive(Default)]
struct Waiting {
    at_barrier: Vec<Invocation>,
    at_collective: Vec<Invocation>,
}

impl Waiting {
    /// Those at the earliest collective step, by position.
    fn take_tangle(&mut self) -> Vec<Invocation> {
        let place = |it: &Invocation| {
            it.path
                .as_ref()
                .map(Path::place)
                .unwrap_or_default()
                .to_vec()
        };
        let order = |a: &&Invocation, b: &&Invocation| {
            let places = [a, b].map(|it| it.path.as_ref().map(Path::place));
            (places[0], a.next).cmp(&(places[1], b.next))
        };
        let Some(first) = self.at_collective.iter().min_by(order) else {
            return Vec::new();
        };
        let (earliest, next) = (place(first), first.next);
        let is_there = |it: &mut Invocation| {
            it.next == next && it.path.as_ref().is_none_or(|path| path.place() == earliest)
        };
        let mut tangle = Vec::from_iter(self.at_collective.extract_if(.., is_there));
        tangle.sort_unstable_by_key(|it| it.seat.position);
        tangle
    }
}

impl<'p> Machine<'p> {
    pub fn new(
        bytecode: &'p Bytecode,
        supply: &'p Supply,
        draw: Draw,
        fuel: u64,
        mut memory: Bytes,
        distrusted: BTreeSet<u32>,
    ) -> Self {
        Self {
            bytecode,
            supply,
            images: supply.images(),
            draw,
            fuel,
            fuel_used: 0,
            sizes: access::size_buffers(bytecode, draw, &mut memory),
            memory,
            texels: BTreeMap::new(),
            shared: bytecode
                .shared
                .iter()
                .map(|&cell| (cell, History::default()))
                .collect(),
            concurrent: draw.launch.invocations(bytecode) * draw.launch.workgroup_count() > 1,
            ordering: Ordering::default(),
            reconvergence: Reconvergence::default(),
            races: WorkgroupRaces::default(),
            distrusted,
            events: Vec::new(),
            event_values: 0,
            influence: Taint::NONE,
            steering: Default::default(),
            rounds: Default::default(),
            work: 0,
            last_values: None,
            ways: vec![0; bytecode.steps.len()],
        }
    }

    pub fn run(mut self) -> (Observed, WorkgroupRaces) {
        let halt = self.schedule().err();
        self.events.sort_by_key(|event| event.invocation);
        let observed = Observed {
            halt,
            branches: self.branches(),
            image_reads: self.images.into_reads(),
            memory: self.memory,
            texels: self.texels,
            events: self.events,
            influence: self.influence,
            steering: self.steering,
            rounds: self.rounds,
            fuel_used: self.fuel_used,
            reconvergence: self.reconvergence,
        };
        (observed, self.races)
    }

    pub(super) fn schedule(&mut self) -> Result<(), Halt> {
        let bytecode = self.bytecode;
        let count = bytecode.group.invocations();
        for workgroup in 0..self.draw.launch.workgroup_count() {
            self.run_workgroup(workgroup)?;
        }
        if bytecode.shows_outputs_at_end {
            let shared = |port: &Port| {
                self.shared
                    .get(port.cell.0 as usize)
                    .map_or(Cell::UNDEFINED, |it| it.0)
            };
            let values = show(&bytecode.shared_outputs, shared).collect();
            self.events.push(Event {
                invocation: count,
                opcode: Op::FunctionEnd,
                values,
            });
        }
        Ok(())
    }

    fn run_workgroup(&mut self, workgroup: u32) -> Result<(), Halt> {
        let (bytecode, launch) = (self.bytecode, self.draw.launch);
        let (count, seats) = (launch.invocations(bytecode), launch.seats(bytecode));
        let seat = |local| launch.seat(bytecode, workgroup, local);
        if self.concurrent || seats > 1 {
            let subgroups = (0..seats).map(|local| seat(local).position / launch.subgroup_size);
            self.ordering.start_workgroup(subgroups);
        }
        if workgroup > 0 {
            self.burn(bytecode.shared.len() / 32)?;
            for (shared, &cell) in self.shared.iter_mut().zip(&bytecode.shared) {
                *shared = (cell, History::default());
            }
        }
        let mut waiting = Waiting::default();
        // Helpers run only while somebody else waits for them. A device may run them to the end.
        let goes_on = |local| local < count || launch.is_on_device;
        let is_needed = |waiting: &Waiting| {
            waiting
                .at_collective
                .iter()
                .any(|it| goes_on(it.seat.local))
        };
        for local in 0..seats {
            if goes_on(local) || is_needed(&waiting) {
                let invocation = self.start(seat(local), seats)?;
                self.take_turn(invocation, &mut waiting)?;
            }
        }
        loop {
            let mut released = if is_needed(&waiting) {
                self.burn(waiting.at_collective.len() / 4)?;
                let mut tangle = waiting.take_tangle();
                debug_assert!(!tangle.is_empty());
                if let Err(stop) = self.cooperate(&mut tangle) {
                    return Err(self.halt(&tangle[0], stop));
                }
                tangle
                    .iter_mut()
                    .flat_map(|it| &mut it.path)
                    .for_each(Path::advance);
                tangle
            } else if waiting.at_barrier.is_empty() {
                return Ok(());
            } else {
                self.pass_barrier(std::mem::take(&mut waiting.at_barrier), count)?
            };
            released.sort_unstable_by_key(|it| it.index);
            for invocation in released {
                if goes_on(invocation.seat.local) || is_needed(&waiting) {
                    self.take_turn(invocation, &mut waiting)?;
                }
            }
        }
    }

    fn pass_barrier(
        &mut self,
        mut all: Vec<Invocation>,
        count: u32,
    ) -> Result<Vec<Invocation>, Halt> {
        all.sort_unstable_by_key(|it| it.index);
        if let Some(first) = all.first() {
            let together = |other: &Invocation| {
                (other.next, other.calls.frames()) == (first.next, first.calls.frames())
            };
            if all.len() != count as usize || !all.iter().all(together) {
                return Err(self.halt(first, UndefinedBehaviour::DivergentBarrier.into()));
            }
        }
        self.ordering.pass_barrier();
        Ok(all)
    }

    fn take_turn(&mut self, mut invocation: Invocation, waiting: &mut Waiting) -> Result<(), Halt> {
        let is_helper = invocation.seat.local >= self.draw.launch.invocations(self.bytecode);
        let pause = match self.resume(&mut invocation) {
            Ok(pause) => pause,
            // A helper cannot help being undefined where it branches on the result of an atomic.
            Err(Stop::Undefined(_)) if is_helper => {
                self.influence |= Taint::UNMODELLED;
                return Ok(());
            }
            Err(stop) => {
                // The first module's helper may have had no need to run so far.
                self.influence |= Taint::UNMODELLED.when(is_helper);
                return Err(self.halt(&invocation, stop));
            }
        };
        let held = waiting.at_barrier.len() + waiting.at_collective.len();
        match pause {
            Pause::Ended if self.bytecode.shows_outputs_at_end => {
                self.record(&mut invocation, Op::Return, &[], true)?;
            }
            Pause::Ended => {}
            _ if held * invocation.registers.0.len() > limits::WAITING_SCALARS => {
                return Err(Stop::TooLarge.into());
            }
            Pause::AtBarrier if is_helper => {}
            Pause::AtBarrier => waiting.at_barrier.push(invocation),
            Pause::AtCollective => waiting.at_collective.push(invocation),
        }
        Ok(())
    }

    fn start(&mut self, seat: Seat, seats: u32) -> Result<Invocation, Stop> {
        let (bytecode, draw) = (self.bytecode, self.draw);
        self.burn(bytecode.registers.0.len() / 32 + bytecode.inputs.len())?;
        let mut registers = bytecode.registers.clone();
        // The other fragments of a quad start from the inputs of the first.
        let local = seat.local % bytecode.group.invocations();
        let is_on_device = draw.launch.is_on_device;
        let delivery = is_on_device.then(|| Delivery::new(self.supply, bytecode, draw));
        for port in &bytecode.inputs {
            let drawn = self.supply.port(port, bytecode.group, local);
            let delivered = delivery.and_then(|it| it.input(seat, port, drawn));
            let usual = || draw.launch.input(bytecode, draw, seat, port, drawn);
            registers.set(port.cell, delivered.unwrap_or_else(usual));
        }
        let next = bytecode.address_of(bytecode.entry);
        Ok(Invocation {
            index: seat.workgroup * seats + seat.local,
            seat,
            path: (seats > 1 && bytecode.cooperation.is_needed()).then(Path::new),
            registers,
            next,
            calls: Default::default(),
            events: 0,
            demoted: seat.local >= draw.launch.invocations(bytecode),
            doubt: None,
            loops: Default::default(),
        })
    }
}
