//! Compares what two runs left behind, value by value.

use super::bytecode::Declared;
use super::compute::{FloatModes, ZeroSigns};
use super::entry_run::{Event, Observed, Rounds, describe};
use super::interface::Slot;
use super::stop::Stop;
use super::value::{Cell, Radius, Scalar, Taint, Value};
use super::verdict::{Difference, Inconclusive, Mode, Verdict};
use crate::ir::spirv::BuiltIn;

/// Where these leave a choice, the interpreter makes one that an implementation may make. So they do
/// not excuse a second module for what the first one cannot give.
const CHOSEN: Taint = Taint::SCHEDULE.or(Taint::ARBITRARY);

/// A device shows only its value, and not how far its own order of operations may stray.
pub const DEVICE_MARGIN: f64 = 4.0;

/// Keeps the weightiest of the differences that it is shown.
pub struct Comparison {
    mode: Mode,
    /// Excuses every difference.
    influence: Taint,
    float_modes: FloatModes,
    is_of_device: bool,
    /// Whether both sides are known to have grouped their invocations alike.
    has_like_subgroups: bool,
    pub verdict: Verdict,
}

impl Comparison {
    pub fn new(mode: Mode, influence: Taint, float_modes: FloatModes) -> Self {
        Self {
            mode,
            influence,
            float_modes,
            is_of_device: false,
            has_like_subgroups: true,
            verdict: Verdict::Same,
        }
    }

    pub fn of_device(influence: Taint, float_modes: FloatModes, has_like_subgroups: bool) -> Self {
        Self {
            is_of_device: true,
            has_like_subgroups,
            ..Self::new(Mode::Refinement, influence, float_modes)
        }
    }

    fn note(&mut self, taint: Taint, difference: impl FnOnce() -> Difference) {
        type Excuse = fn(Difference) -> Inconclusive;
        let excuses: [(Taint, Excuse); 5] = [
            (Taint::SUBGROUP, Inconclusive::Subgroups),
            (Taint::SCHEDULE, Inconclusive::Scheduling),
            (Taint::UNMODELLED, Inconclusive::Unmodelled),
            (Taint::ARBITRARY, Inconclusive::Arbitrary),
            (Taint::INEXACT | Taint::UNSTABLE, Inconclusive::Inexact),
        ];
        let taint = taint.without(Taint::SUBGROUP.when(self.has_like_subgroups));
        let taint = taint.when(self.mode == Mode::Refinement);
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

    /// Whether an implementation may give the second, which is defined, for the first.
    fn allows(&self, Value { scalar, cell }: Value, free_signs: u64, second: Cell) -> bool {
        let keeps_signs = self.float_modes.of(scalar).zero_signs == ZeroSigns::Kept;
        if (cell.bits ^ second.bits) & !(if keeps_signs { 0 } else { free_signs }) == 0 {
            return true;
        }
        // An integer with a radius holds the bits of a float.
        let has_radius = cell.radius.max(second.radius) != Radius::NONE;
        let is_cast = has_radius && matches!(scalar, Scalar::Signed(16..) | Scalar::Unsigned(16..));
        let is_inexact = (cell.taint | second.taint).has(Taint::INEXACT);
        let [a, b] = [cell, second].map(|it| scalar.decode(it.bits));
        match (scalar.is_float() || is_cast, is_inexact) {
            (true, true) if a.is_finite() && b.is_finite() => {
                let margin = if self.is_of_device {
                    DEVICE_MARGIN
                } else {
                    1.0
                };
                (a - b).abs() <= margin * cell.radius.get() + second.radius.get()
            }
            _ => scalar.is_float() && (a.is_nan() && b.is_nan() || a == b && !keeps_signs),
        }
    }

    /// `free_signs` are the bits of `first` that are the signs of zeros in another view of them.
    pub fn values(
        &mut self,
        first: Value,
        free_signs: u64,
        second: Cell,
        element: impl FnOnce() -> String,
    ) {
        let Value { scalar, cell } = first;
        let passes = match self.mode {
            _ if cell.is_undefined() => true,
            Mode::Refinement if cell.taint.has(Taint::ARBITRARY) => true,
            _ if second.is_undefined() => false,
            Mode::Refinement => self.allows(first, free_signs, second),
            Mode::Exact => cell.bits == second.bits,
        };
        if passes {
            return;
        }
        let beyond_radius = |cell: Cell| match cell.is_unbounded() {
            true => cell.taint,
            false => cell.taint.without(Taint::INEXACT),
        };
        let taint = beyond_radius(cell) | beyond_radius(second).without(CHOSEN) | self.influence;
        let taint = match second.is_undefined() {
            true => taint.without(Taint::SCHEDULE),
            false => taint,
        };
        let sides = match self.is_of_device {
            true => ["in the interpreter", "on the device"],
            false => ["in the first", "in the second"],
        };
        self.note(taint, || Difference::Value {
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

    /// `discards` is the taint of the branches that decide on a discard.
    fn events(&mut self, first: &[Event], second: &[Event], discards: Taint) {
        let kind = |event: Option<&Event>| event.map(|it| (it.invocation, it.opcode));
        let count = first.len().max(second.len());
        let parting = (0..count).find(|&at| kind(first.get(at)) != kind(second.get(at)));
        // A discard bears on the rest of its quad, which may have come earlier.
        let alike = match parting {
            Some(_) if discards.without(Taint::SUBGROUP) != Taint::NONE => 0,
            _ => parting.unwrap_or(count),
        };
        for (position, (a, b)) in first.iter().zip(second).enumerate().take(alike) {
            self.event_values(position, a, b, discards);
        }
        if let Some(position) = parting {
            let name = |events: &[Event]| {
                let event = events.get(position);
                event.map_or("no further event".into(), Event::to_string)
            };
            self.note(self.influence | discards, || Difference::Event {
                first: name(first),
                second: name(second),
            });
        }
    }

    fn event_values(&mut self, position: usize, first: &Event, second: &Event, discards: Taint) {
        debug_assert!(first.values.is_sorted_by_key(|it| it.0));
        debug_assert!(second.values.is_sorted_by_key(|it| it.0));
        for (index, &(slot, value)) in first.values.iter().enumerate() {
            // Only an invalid interface has a slot twice; its values then pair up in order.
            let repeats = index - first.values.partition_point(|it| it.0 < slot);
            let other = second
                .values
                .get(second.values.partition_point(|it| it.0 < slot) + repeats);
            let other = other
                .filter(|it| it.0 == slot)
                .map_or(Cell::UNDEFINED, |it| it.1.cell);
            // A helper that is gone leaves a derivative undefined.
            let other = other.tainted(discards.when(other.is_undefined()));
            let clamped = clamped_depth(slot, value).filter(|_| self.mode == Mode::Refinement);
            if clamped.is_some_and(|it| !other.is_undefined() && self.allows(it, 0, other)) {
                continue;
            }
            self.values(value, 0, other, || {
                format!("{slot} of {first} (event {position})")
            });
        }
    }
}

/// A depth attachment holds nothing outside 0 to 1, so a compiler may clamp what goes there.
fn clamped_depth(slot: Slot, Value { scalar, cell }: Value) -> Option<Value> {
    let is_depth =
        matches!(slot, Slot::BuiltIn { built_in, .. } if built_in == BuiltIn::FragDepth as u32);
    (is_depth && scalar.is_float()).then(|| {
        let bits = scalar.encode(scalar.decode(cell.bits).clamp(0.0, 1.0));
        let cell = Cell { bits, ..cell };
        Value { scalar, cell }
    })
}

/// The first run reached its end, and the second started from its memory.
pub fn compare_observed(
    first: &Observed,
    second: &Observed,
    mode: Mode,
    declared: &Declared,
) -> Verdict {
    debug_assert_eq!(first.halt, None);
    let influence = first.influence | second.influence;
    let mut comparison = Comparison::new(mode, influence, declared.float_modes);
    // Either may have gone where the other cannot. Both take turns in one order, though.
    let steering = (influence | first.steering.any | second.steering.any.without(CHOSEN))
        .without(Taint::SCHEDULE);
    match second.halt.map(|halt| (halt.stop, halt)) {
        Some((Stop::Undefined(_), halt)) => {
            comparison.note(steering, || Difference::Undefined(halt));
        }
        Some((Stop::OutOfFuel, _)) if second.rounds.runaway > 2 * first.rounds.most => {
            // A loop may be waiting for an invocation whose turn does not come.
            let Rounds { runaway, taint, .. } = second.rounds;
            comparison.note(steering | taint, || Difference::Endless(runaway));
        }
        Some((_, halt)) => return Verdict::Inconclusive(Inconclusive::Second(halt)),
        None => {
            let discards = first.steering.discards | second.steering.discards.without(CHOSEN);
            let [ours, mut theirs] = second.memory.written_unlike(&first.memory);
            if theirs == ours {
                theirs.clear();
            }
            for (writer, places) in [(first, ours), (second, theirs)] {
                for place in places {
                    let cell = first.memory.peek(place, second.memory.initial(place));
                    let value = Value {
                        scalar: place.scalar,
                        cell: cell.tainted(discards),
                    };
                    let free_signs = first.memory.free_signs(place);
                    comparison.values(value, free_signs, second.memory.peek(place, 0), || {
                        describe(place, declared, &writer.texels)
                    });
                }
            }
            comparison.events(&first.events, &second.events, discards);
        }
    }
    comparison.verdict
}
