//! What a group of invocations holds while it runs.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::Calls;
use super::loops::Loops;
use super::path::Path;
use crate::interpret::bytecode::{Bytecode, Port};
use crate::interpret::bytes::Bytes;
use crate::interpret::collective::Reconvergence;
use crate::interpret::entry_run::{Event, Rounds, Steering};
use crate::interpret::extent::Extent;
use crate::interpret::inputs::Draw;
use crate::interpret::interface::Slot;
use crate::interpret::ordering::Ordering;
use crate::interpret::races::History;
use crate::interpret::seating::Seat;
use crate::interpret::stop::{Halt, Site, Stop};
use crate::interpret::supply::{Images, Supply};
use crate::interpret::texel::Texel;
use crate::interpret::value::{Cell, RegionId, Registers, Taint, Value};
use crate::ir::Id;

#[derive(Default)]
pub struct WorkgroupRaces {
    pub regions: BTreeSet<u32>,
    pub first_site: Option<Site>,
}

pub struct Invocation {
    /// Within the dispatch.
    pub index: u32,
    pub seat: Seat,
    /// Kept only if it may have to run together with others.
    pub path: Option<Path>,
    pub registers: Registers,
    pub next: u32,
    pub calls: Calls,
    pub events: u64,
    pub doubt: Option<Box<Doubt>>,
    pub loops: Loops,
    /// Or a helper from the start.
    pub demoted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    AtBarrier,
    AtCollective,
    Ended,
}

pub struct Machine<'p> {
    pub bytecode: &'p Bytecode,
    pub supply: &'p Supply,
    pub images: Images,
    pub draw: Draw,
    pub fuel: u64,
    pub fuel_used: u64,
    pub memory: Bytes,
    /// Of the buffer behind each region.
    pub sizes: Vec<u64>,
    pub texels: BTreeMap<u64, Texel>,
    pub shared: Vec<(Cell, History)>,
    /// Whether there is more than one invocation, helpers aside.
    pub concurrent: bool,
    pub ordering: Ordering,
    pub reconvergence: Reconvergence,
    pub races: WorkgroupRaces,
    /// The regions that read as undefined.
    pub distrusted: BTreeSet<u32>,
    pub events: Vec<Event>,
    pub event_values: usize,
    pub influence: Taint,
    pub steering: Steering,
    pub rounds: Rounds,
    /// The cells and steps that bookkeeping went over since fuel was last burnt.
    pub work: u64,
    /// For each step that branches, a bit for each way that it has gone.
    pub ways: Vec<u64>,
    /// What the invocations left in their registers. Only a trace keeps it.
    pub last_values: Option<Registers>,
}

impl Machine<'_> {
    #[inline]
    pub fn burn(&mut self, units: usize) -> Result<(), Stop> {
        self.fuel_used += units as u64 + std::mem::take(&mut self.work) / 8;
        if self.fuel_used > self.fuel {
            Err(Stop::OutOfFuel)
        } else {
            Ok(())
        }
    }

    /// For the step that the invocation is taking.
    #[inline]
    pub fn note_way(&mut self, invocation: &Invocation, way: usize) {
        if let Some(ways) = self.ways.get_mut(invocation.next as usize - 1) {
            *ways |= 1 << (way % 64);
        }
    }

    pub fn branches(&self) -> Vec<(Id, u64)> {
        let steps = self.bytecode.sites.iter().zip(&self.ways);
        let branches = steps.filter(|it| *it.1 != 0);
        branches.map(|(site, &ways)| (site.block, ways)).collect()
    }

    /// That of the step that the invocation took last.
    pub fn site(&self, invocation: &Invocation) -> Option<Site> {
        self.bytecode
            .sites
            .get(invocation.next.checked_sub(1)? as usize)
            .copied()
    }

    pub fn halt(&self, invocation: &Invocation, stop: Stop) -> Halt {
        Halt {
            stop,
            site: self.site(invocation),
        }
    }
}

pub fn show(
    ports: &[Port],
    cell_of: impl Fn(&Port) -> Cell,
) -> impl Iterator<Item = (Slot, Value)> {
    ports.iter().map(move |port| {
        (
            port.slot,
            Value {
                scalar: port.scalar,
                cell: cell_of(port),
            },
        )
    })
}

/// A tainted branch whose ways have not met yet. It covers any other on the way.
pub struct Doubt {
    pub branch: u32,
    pub join: Option<u32>,
    /// The number of calls that the branch is in.
    pub depth: usize,
    pub taint: Taint,
    pub targets: Vec<(RegionId, Extent)>,
}
