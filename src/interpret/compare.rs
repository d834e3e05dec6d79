//! Decides whether a second module does what a first one does.

use std::fmt;

use super::inputs::Inputs;
use super::interface::Slot;
use super::machine::{run, run_like};
use super::outcome::{EntryName, Event, Observed, Outcome, describe};
use super::program::Declared;
use super::stop::{Halt, Stop};
use super::value::{Cell, Taint, Value};
use crate::ir::spirv::BuiltIn;
use crate::ir::{EntryPoint, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// For a variant: every defined value must keep its bits.
    Exact,
    /// For a compiler's output, which may round, sample and schedule in its own way.
    Refinement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    Different(Difference),
    Inconclusive(Inconclusive),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Difference {
    #[error("{element} is {first} {} and {second} {}", sides[0], sides[1])]
    Value {
        element: String,
        /// Where each value was seen, as in "in the first".
        sides: [&'static str; 2],
        first: String,
        second: String,
    },
    #[error("where the first has {first}, the second has {second}")]
    Event { first: String, second: String },
    #[error("only the second {0}")]
    Undefined(Halt),
    #[error("the second lacks the {0}")]
    MissingEntryPoint(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Inconclusive {
    #[error("the first has no entry point")]
    NoEntryPoint,
    #[error("the first {0}")]
    First(Halt),
    /// Out of fuel or memory, or outside the model.
    #[error("the second {0}")]
    Second(Halt),
    #[error("{0}, but that depends on inexact float arithmetic")]
    Inexact(Difference),
    #[error("{0}, but that depends on an operation that the interpreter does not model")]
    Unmodelled(Difference),
    #[error("{0}, but that depends on the order of invocations")]
    Scheduling(Difference),
}

impl Verdict {
    fn weight(&self) -> u8 {
        match self {
            Self::Same => 0,
            Self::Inconclusive(_) => 1,
            Self::Different(_) => 2,
        }
    }

    /// The verdict on two things together: the earlier of the worst.
    pub fn and(self, other: Self) -> Self {
        if other.weight() > self.weight() {
            other
        } else {
            self
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same => write!(f, "same"),
            Self::Different(difference) => write!(f, "different: {difference}"),
            Self::Inconclusive(reason) => write!(f, "inconclusive: {reason}"),
        }
    }
}

/// A run of each entry point of a module, to compare others with.
#[derive(Clone, Debug)]
pub struct Baseline {
    mode: Mode,
    outcomes: Vec<Outcome>,
}

impl Baseline {
    pub fn new(module: &Module, inputs: &Inputs, mode: Mode) -> Self {
        let outcomes = module
            .entry_points()
            .map(|entry| run(module, entry, inputs, mode))
            .collect();
        Self { mode, outcomes }
    }

    /// In the order of the entry points.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// Why no module can be found the same, if none can.
    pub fn inconclusive(&self) -> Option<Inconclusive> {
        match &self.outcomes[..] {
            [] => Some(Inconclusive::NoEntryPoint),
            outcomes => outcomes
                .iter()
                .find_map(Outcome::halt)
                .map(Inconclusive::First),
        }
    }

    pub fn compare(&self, other: &Module) -> Verdict {
        let verdicts = self
            .outcomes
            .iter()
            .map(|first| self.compare_entry_point(first, other));
        verdicts
            .reduce(Verdict::and)
            .unwrap_or(Verdict::Inconclusive(Inconclusive::NoEntryPoint))
    }

    /// The runs of another module that `compare` judges.
    pub fn repeat(&self, other: &Module) -> Self {
        let ended = self.outcomes.iter().filter(|it| it.halt().is_none());
        let repeat = |first| {
            Some(run_like(
                other,
                counterpart(first, other, self.mode)?,
                first,
            ))
        };
        Self {
            mode: self.mode,
            outcomes: ended.filter_map(repeat).collect(),
        }
    }

    fn compare_entry_point(&self, first: &Outcome, other: &Module) -> Verdict {
        match (counterpart(first, other, self.mode), first.halt()) {
            (None, _) => Verdict::Different(Difference::MissingEntryPoint(first.name.to_string())),
            (_, Some(halt)) => Verdict::Inconclusive(Inconclusive::First(halt)),
            (Some(entry), None) => {
                let second = run_like(other, entry, first);
                judge(
                    &first.observed,
                    &second.observed,
                    self.mode,
                    &first.declared,
                )
            }
        }
    }
}

fn counterpart(first: &Outcome, other: &Module, mode: Mode) -> Option<EntryPoint> {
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

/// Keeps the weightiest of the differences that it is shown.
pub struct Judge {
    mode: Mode,
    influence: Taint,
    sides: [&'static str; 2],
    pub verdict: Verdict,
}

impl Judge {
    pub fn new(mode: Mode, influence: Taint) -> Self {
        Self {
            mode,
            influence,
            sides: ["in the first", "in the second"],
            verdict: Verdict::Same,
        }
    }

    pub fn of_device(influence: Taint) -> Self {
        Self {
            sides: ["in the interpreter", "on the device"],
            ..Self::new(Mode::Refinement, influence)
        }
    }

    fn note(&mut self, taint: Taint, difference: impl FnOnce() -> Difference) {
        type Excuse = fn(Difference) -> Inconclusive;
        let excuses: [(Taint, Excuse); 3] = [
            (Taint::SCHEDULE, Inconclusive::Scheduling),
            (Taint::UNMODELLED, Inconclusive::Unmodelled),
            (Taint::INEXACT, Inconclusive::Inexact),
        ];
        let taint = (taint | self.influence).when(self.mode == Mode::Refinement);
        match (
            excuses.iter().find(|(reason, _)| taint.has(*reason)),
            &self.verdict,
        ) {
            (Some((_, excuse)), Verdict::Same) => {
                self.verdict = Verdict::Inconclusive(excuse(difference()))
            }
            (None, Verdict::Same | Verdict::Inconclusive(_)) => {
                self.verdict = Verdict::Different(difference())
            }
            _ => {}
        }
    }

    pub fn values(&mut self, first: Value, second: Cell, element: impl FnOnce() -> String) {
        let Value { scalar, cell } = first;
        let zeros = self.mode == Mode::Refinement
            && scalar.is_float()
            && (cell.bits | second.bits) & !scalar.sign_bit() == 0;
        if cell.is_undefined() || !second.is_undefined() && (cell.bits == second.bits || zeros) {
            return;
        }
        let sides = self.sides;
        self.note(cell.taint | second.taint, || Difference::Value {
            element: element(),
            sides,
            first: first.to_string(),
            second: Value {
                scalar,
                cell: second,
            }
            .to_string(),
        });
    }

    fn events(&mut self, first: &[Event], second: &[Event]) {
        for position in 0..first.len().max(second.len()) {
            match (first.get(position), second.get(position)) {
                (Some(a), Some(b)) if (a.invocation, a.opcode) == (b.invocation, b.opcode) => {
                    self.event_values(position, a, b);
                }
                (a, b) => {
                    let name = |event: Option<&Event>| {
                        event.map_or("no further event".into(), Event::to_string)
                    };
                    return self.note(Taint::NONE, || Difference::Event {
                        first: name(a),
                        second: name(b),
                    });
                }
            }
        }
    }

    fn event_values(&mut self, position: usize, first: &Event, second: &Event) {
        for (index, &(slot, value)) in first.values.iter().enumerate() {
            // Only an invalid interface has a slot twice; its values then pair up in order.
            let repeats = index - first.values.partition_point(|it| it.0 < slot);
            let other = second
                .values
                .get(second.values.partition_point(|it| it.0 < slot) + repeats);
            let other = other
                .filter(|it| it.0 == slot)
                .map_or(Cell::UNDEFINED, |it| it.1.cell);
            if self.mode == Mode::Refinement && is_clamped_depth(slot, value, other) {
                continue;
            }
            self.values(value, other, || {
                format!("{slot} of {first} (event {position})")
            });
        }
    }
}

/// A depth attachment holds nothing outside 0 to 1, so a compiler may clamp what goes there.
fn is_clamped_depth(slot: Slot, first: Value, second: Cell) -> bool {
    let Value { scalar, cell } = first;
    matches!(slot, Slot::BuiltIn { built_in, .. } if built_in == BuiltIn::FragDepth as u32)
        && scalar.is_float()
        && !second.is_undefined()
        && scalar.decode(cell.bits).clamp(0.0, 1.0) == scalar.decode(second.bits)
}

/// The first run reached its end, and the second started from its memory.
pub fn judge(first: &Observed, second: &Observed, mode: Mode, declared: &Declared) -> Verdict {
    let mut judge = Judge::new(mode, first.influence | second.influence);
    match second.halt {
        Some(
            halt @ Halt {
                stop: Stop::Undefined(_),
                ..
            },
        ) => {
            judge.note(Taint::NONE, || Difference::Undefined(halt));
        }
        Some(halt) => return Verdict::Inconclusive(Inconclusive::Second(halt)),
        None => {
            for writer in [first, second] {
                for place in writer.memory.written() {
                    let cell = first.memory.peek(place, second.memory.initial(place));
                    let value = Value {
                        scalar: place.scalar,
                        cell,
                    };
                    judge.values(value, second.memory.peek(place, 0), || {
                        describe(place, declared, &writer.texels)
                    });
                }
            }
            judge.events(&first.events, &second.events);
        }
    }
    judge.verdict
}
