//! What a run gives, and how it reads.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::bytecode::Declared;
use super::bytes::Bytes;
use super::entry_name::EntryName;
use super::inputs::{Draw, Specialisation};
use super::interface::Slot;
use super::place::{DESCRIPTOR_STRIDE, Place, Space};
use super::stop::Halt;
use super::supply::{ImageReads, Supply};
use super::texel::Texel;
use super::value::{Taint, Value};
use crate::ir::{EntryPoint, ExecutionModel, Id, Op};

/// `OpReturn` stands for the end of an invocation, `OpFunctionEnd` for that of the group, and
/// `OpKill` for any discard.
#[derive(Clone, Debug)]
pub struct Event {
    pub invocation: u32,
    pub opcode: Op,
    /// Sorted by slot.
    pub values: Vec<(Slot, Value)>,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.opcode {
            Op::FunctionEnd => write!(f, "the group's output"),
            Op::Return => write!(f, "invocation {}'s output", self.invocation),
            Op::Kill => write!(f, "invocation {}'s discard", self.invocation),
            opcode => write!(f, "invocation {}'s Op{opcode:?}", self.invocation),
        }
    }
}

/// The taints that decided which way a run went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steering {
    /// Of any branch, address, divisor or conversion.
    pub any: Taint,
    /// Of those that may lead out of bounds, to a division by zero or into an endless loop.
    pub hazards: Taint,
    /// Of the branches that decide on a discard.
    pub discards: Taint,
}

/// How often loops went round, each time that they were entered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rounds {
    pub most: u64,
    /// The most at which a loop had no end in sight, or 0.
    pub runaway: u64,
    /// That of the branches in that loop.
    pub taint: Taint,
}

#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub halt: Option<Halt>,
    pub memory: Bytes,
    /// By address.
    pub texels: BTreeMap<u64, Texel>,
    /// By invocation, then in order.
    pub events: Vec<Event>,
    /// The taints that cover the whole run.
    pub influence: Taint,
    pub steering: Steering,
    pub rounds: Rounds,
    pub fuel_used: u64,
    /// The most that a subgroup operation needed, to have the same invocations everywhere.
    pub reconvergence: super::collective::Reconvergence,
    /// The label of each block that branched, with a bit for each way that it went. Bit 0 stands
    /// for false or the default, and the others for true or the cases.
    pub branches: Vec<(Id, u64)>,
    pub image_reads: ImageReads,
}

impl Observed {
    /// The taints for which a device may go another way, on which it is undefined.
    pub fn risk(&self) -> Taint {
        self.influence | self.steering.hazards
    }
}

/// Names the variable and the element at a place.
pub fn describe(place: Place, declared: &Declared, texels: &BTreeMap<u64, Texel>) -> String {
    let Place {
        space,
        address,
        scalar,
    } = place;
    if let Some(texel) = texels
        .get(&(address & !(Texel::BYTES - 1)))
        .filter(|_| space == Space::Texels)
    {
        return format!(
            "{texel} channel {}",
            address % Texel::BYTES / scalar.bytes()
        );
    }
    if let Space::Physical | Space::Texels = space {
        return format!("{space} at {address:#x}");
    }
    let mut buffers = declared
        .buffers
        .iter()
        .filter(|it| it.space == space && it.used);
    let element = buffers.find_map(|buffer| {
        let path = declared.types.path_to(buffer.ty, address)?;
        let indices: String = path.iter().map(|index| format!("[{index}]")).collect();
        Some(format!(
            " {}{indices}",
            buffer.name.as_deref().unwrap_or("element ")
        ))
    });
    format!(
        "{space}{} (byte {})",
        element.unwrap_or_default(),
        address % DESCRIPTOR_STRIDE
    )
}

/// One run of one entry point. It displays as a line for each value that it wrote.
#[derive(Clone, Debug)]
pub struct EntryRun {
    pub(super) name: EntryName,
    pub(super) entry: EntryPoint,
    pub(super) supply: Arc<Supply>,
    /// That of the supply, with the launch.
    pub(super) draw: Draw,
    pub(super) specialisation: Specialisation,
    pub(super) declared: Arc<Declared>,
    pub(super) observed: Observed,
    /// What a module that repeats this run may burn, besides a multiple of what this did.
    pub(super) spare_fuel: u64,
}

impl EntryRun {
    pub fn is_of_same_entry_point(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// Whether both have the same invocations, plain inputs and specialisation. The other may have
    /// further constants.
    pub fn is_launched_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.draw, other.draw);
        let mut constants = self.declared.specialisation.iter();
        (ours.chosen_seed, ours.range) == (theirs.chosen_seed, theirs.range)
            && ours.launch.is_like(theirs.launch)
            && (ours.launch.slope == theirs.launch.slope
                || self.name.model != Some(ExecutionModel::Fragment))
            && constants.all(|it| other.declared.specialisation.contains(it))
    }

    /// Why the run did not reach its end, if it did not. Nothing can then be compared with it.
    pub fn halt(&self) -> Option<Halt> {
        self.observed.halt
    }
}

impl fmt::Display for EntryRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Observed {
            halt,
            memory,
            texels,
            events,
            ..
        } = &self.observed;
        if let Some(halt) = halt {
            return writeln!(f, "{} {halt}", self.name);
        }
        writeln!(f, "{}", self.name)?;
        for place in memory.written() {
            let value = Value {
                scalar: place.scalar,
                cell: memory.peek(place, 0),
            };
            writeln!(f, "  {} = {value}", describe(place, &self.declared, texels))?;
        }
        for event in events {
            let mut values = event
                .values
                .iter()
                .filter(|(_, value)| !value.cell.is_undefined())
                .peekable();
            if values.peek().is_some() || !matches!(event.opcode, Op::Return | Op::FunctionEnd) {
                writeln!(f, "  {event}")?;
            }
            values.try_for_each(|(slot, value)| writeln!(f, "    {slot} = {value}"))?;
        }
        Ok(())
    }
}
