//! Mutations that keep to the bounds of a plan's steps.

use std::env;
use std::sync::{LazyLock, Once};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::engine::generate::{Plan, Source};
use crate::module::Kind;
use crate::system::edges::is_hiding;

/// A kind's number, then the choices of a place and of operands.
type Record = [u8; 8];

const MODULE_BYTES: usize = 2;
const LONGEST_RUN: usize = 6;
/// Longer plans only run slower. libFuzzer's own limit is 4,096.
const USUAL_MOST_BYTES: usize = 512;
/// Of a hundred mutations, how many start anew. Most of a compiler's edges need only the right
/// original and a few steps, and short plans run fastest.
const NEW_PLANS: usize = 30;

struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u32) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed.into()))
    }

    /// 0 if the limit is.
    fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.0.next_u32()) * limit as u64) >> 32) as usize
    }

    /// A few neighbours among `count` steps.
    fn run(&mut self, count: usize) -> std::ops::Range<usize> {
        let start = self.below(count);
        let longest = 1 + self.below(LONGEST_RUN);
        start..count.min(start + 1 + self.below(longest))
    }

    fn statement(&mut self) -> Record {
        (self.0.next_u64() | u64::from(Plan::STATEMENT)).to_le_bytes()
    }

    /// Moves a plan to an original of the other source, or to other donors.
    fn change_source(&mut self, source: Source, steps: &mut Vec<Record>) -> Source {
        match source {
            Source::Synthesiser => {
                steps.retain(|it| kind_of(it) & Plan::STATEMENT == 0);
                Source::Corpus
            }
            Source::Corpus if self.below(4) == 0 => Source::CorpusWithSynthesisedDonors,
            _ => {
                let count = 1 + self.below(4 * LONGEST_RUN);
                steps.splice(..0, Vec::from_iter((0..count).map(|_| self.statement())));
                Source::Synthesiser
            }
        }
    }

    fn new_plan(&mut self) -> (Source, Vec<Record>) {
        let (source, statements) = match self.below(5) {
            0 | 1 => (Source::Corpus, 0),
            _ => (Source::Synthesiser, self.below(LONGEST_RUN)),
        };
        let mut steps = Vec::from_iter((0..statements).map(|_| self.statement()));
        // A synthesised original is new as it is.
        if source == Source::Corpus || self.below(2) == 0 {
            for _ in 0..self.below(2 * LONGEST_RUN) {
                steps.push(self.step_after(steps.last()));
            }
        }
        (source, steps)
    }

    /// Half of the time, one that makes use of the step before it.
    fn step_after(&mut self, previous: Option<&Record>) -> Record {
        let number = previous.map(|it| u32::from(kind_of(it)));
        let kind = Kind::ALL.iter().find(|it| Some(it.number()) == number);
        let kinds = kind.map(|it| it.follow_ups());
        let kinds = kinds.filter(|it| !it.is_empty() && self.below(2) == 0);
        let kinds = kinds.unwrap_or(Kind::ALL);
        let number = kinds[self.below(kinds.len())].number();
        (self.0.next_u64() << 16 | u64::from(number)).to_le_bytes()
    }
}

fn kind_of(record: &Record) -> u16 {
    u16::from_le_bytes([record[0], record[1]])
}

/// What comes before the plan's records, the source that they ask for, and those after its mark.
/// None if the input ends before they start.
fn split(header: usize, input: &[u8]) -> Option<(&[u8], Source, &[Record])> {
    let (front, records) = input.split_at_checked(header.saturating_add(MODULE_BYTES))?;
    let records = records.as_chunks().0;
    let source = Source::marked_by(records.first().map_or(0, kind_of));
    let steps = &records[usize::from(source.mark().is_some())..];
    Some((front, source, steps))
}

/// Writes as many whole records as fit, and gives the length.
fn join(front: &[u8], source: Source, steps: &[Record], out: &mut [u8]) -> usize {
    let room = out.len().saturating_sub(front.len()) / size_of::<Record>();
    let mark = source.mark().map(|it| u64::from(it).to_le_bytes());
    let records = mark.iter().chain(steps).take(room);
    out.iter_mut()
        .zip(front.iter().chain(records.flatten()))
        .map(|(to, from)| *to = *from)
        .count()
}

fn has_flag(start: &str) -> bool {
    env::args_os().any(|it| it.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// How long an input of some size may become, so that a run needs no `-max_len`.
fn room_for(size: usize, allowed: usize) -> usize {
    static IS_CHOSEN: LazyLock<bool> = LazyLock::new(|| has_flag("-max_len="));
    match *IS_CHOSEN {
        true => allowed,
        false => allowed.min(size.max(USUAL_MOST_BYTES)),
    }
}

/// The default schedule pays for each of our edges and counts, and a target cannot set flags.
fn advise_on_schedule() {
    if cfg!(fuzzing) && !is_hiding() && !has_flag("-entropic=") {
        eprintln!("spirv-morph: libFuzzer runs this target several times faster with -entropic=0");
    }
}

/// The body of a `fuzz_mutator!`: inserts, deletes, moves, repeats or retargets steps, or changes
/// the module, its source or the header. In a synthesised original it does so to statements too.
/// Now and then it draws a new short plan, or leaves the input to `mutate_bytes`. Unless the
/// process has a flag `-max_len`, it makes no input longer than 512 bytes.
///
/// [`plan_mutators!`](crate::plan_mutators) calls it. Call it yourself to combine it with mutations
/// of your own, or under another fuzzer.
///
/// The input is the first `size` bytes of `data`. It is changed in place, and the result is its new
/// length, at most `max_size`. `header` is the number of bytes that the target reads before its
/// [`Variant`](crate::Variant). Under libFuzzer, pass `libfuzzer_sys::fuzzer_mutate` as
/// `mutate_bytes`.
///
/// ```
/// let mut data = [0; 64];
/// let leave_as_it_is = |_: &mut [u8], size, _| size;
/// let size = spirv_morph::harness::mutate(0, &mut data, 10, 64, 1, leave_as_it_is);
/// // Two bytes choose the module, and each step takes eight.
/// assert_eq!(size % 8, 2);
/// ```
pub fn mutate(
    header: usize,
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mutate_bytes: impl FnOnce(&mut [u8], usize, usize) -> usize,
) -> usize {
    static ADVICE: Once = Once::new();
    ADVICE.call_once(advise_on_schedule);
    let mut dice = Dice::new(seed);
    let (size, max_size) = (
        size.min(data.len()),
        room_for(size, max_size).min(data.len()),
    );
    let parts = split(header, &data[..size]).filter(|_| dice.below(8) > 0);
    let Some((front, mut source, steps)) =
        parts.filter(|it| it.0.len() + size_of::<Record>() <= max_size)
    else {
        return mutate_bytes(data, size, max_size);
    };
    let (mut front, mut steps) = (front.to_vec(), steps.to_vec());
    let room = (max_size - front.len()) / size_of::<Record>();
    let run = dice.run(steps.len());
    let is_synthesised = source == Source::Synthesiser;
    match dice.below(16) {
        _ if dice.below(100) < NEW_PLANS => {
            dice.0.fill_bytes(&mut front);
            (source, steps) = dice.new_plan();
        }
        _ if header > 0 && dice.below(4) == 0 => dice.0.fill_bytes(&mut front[..header]),
        0 | 1 => dice.0.fill_bytes(&mut front[header..]),
        2 if header > 0 => front[dice.below(header)] = dice.0.next_u32() as u8,
        3 if !run.is_empty() => drop(steps.drain(run)),
        4 if !run.is_empty() => {
            let moved = Vec::from_iter(steps.drain(run));
            let to = dice.below(steps.len() + 1);
            steps.splice(to..to, moved);
        }
        5 if !run.is_empty() => {
            let (copied, to) = (steps[run].to_vec(), dice.below(steps.len() + 1));
            steps.splice(to..to, copied);
        }
        6..9 if !run.is_empty() => {
            let choices = [2..4, 4..8, 2..8][dice.below(3)].clone();
            dice.0.fill_bytes(&mut steps[run.start][choices]);
        }
        9..12 if dice.below(if is_synthesised { 12 } else { 1 }) == 0 => {
            source = dice.change_source(source, &mut steps);
        }
        _ => {
            let adds_statements = is_synthesised && dice.below(3) > 0;
            let count = dice.run(room).len();
            // A step moves the places of all that follow it, so most go last.
            steps.truncate(room - count);
            let start = dice.below(2 * steps.len() + 1).min(steps.len());
            for at in start..start + count {
                let step = match adds_statements {
                    true => dice.statement(),
                    false => dice.step_after(steps[..at].last()),
                };
                steps.insert(at, step);
            }
        }
    }
    join(&front, source, &steps, &mut data[..max_size])
}

/// The body of a `fuzz_crossover!`: splices steps of `second` into the plan of `first`.
///
/// It writes as many whole steps as `out` holds, and gives their length with what comes before
/// them. `header` is as for [`mutate`].
pub fn crossover(header: usize, first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut dice = Dice::new(seed);
    let (Some((front, source, ours)), Some((_, _, theirs))) =
        (split(header, first), split(header, second))
    else {
        return join(first, Source::Corpus, &[], out);
    };
    let (before, after) = ours.split_at(dice.below(ours.len() + 1));
    let steps = match dice.below(3) {
        0 => [before, &theirs[dice.run(theirs.len())], after].concat(),
        1 => [before, &theirs[dice.below(theirs.len())..]].concat(),
        _ => [ours, theirs].concat(),
    };
    let room = room_for(first.len(), out.len());
    join(front, source, &steps, &mut out[..room])
}

/// Defines a target's `fuzz_mutator!` and `fuzz_crossover!`, so that they insert, delete, move and
/// splice whole steps. The calling crate must depend on `libfuzzer-sys`.
///
/// `header` is the number of bytes that the target reads before its [`Variant`](crate::Variant):
/// `spirv_morph::plan_mutators!(header: 0);`
#[macro_export]
macro_rules! plan_mutators {
    (header: $header:expr) => {
        ::libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            let bytes = ::libfuzzer_sys::fuzzer_mutate;
            $crate::harness::mutate($header, data, size, most, seed, bytes)
        });
        ::libfuzzer_sys::fuzz_crossover!(|a: &[u8], b: &[u8], out: &mut [u8], seed: u32| {
            $crate::harness::crossover($header, a, b, out, seed)
        });
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: usize = 3;

    /// Each step is its index, eight times over.
    fn plan(steps: std::ops::Range<u8>) -> Vec<u8> {
        let steps = steps.flat_map(|index| [index; 8]);
        [200; HEADER + MODULE_BYTES]
            .into_iter()
            .chain(steps)
            .collect()
    }

    #[test]
    fn a_mutation_leaves_whole_steps_within_the_limit() {
        let (mut shorter, mut longer) = (0, 0);
        for seed in 0..2000 {
            let mut data = plan(0..6);
            let (size, max_size) = (data.len(), seed as usize % 100);
            data.resize(size.max(max_size), 0);
            let mut fell_back = false;
            let length = mutate(HEADER, &mut data, size, max_size, seed, |_, _, most| {
                fell_back = true;
                most
            });
            assert!(length <= max_size);
            assert!(fell_back || (length - HEADER - MODULE_BYTES).is_multiple_of(8));
            shorter += usize::from(!fell_back && length < size && size < max_size);
            longer += usize::from(!fell_back && length > size);
        }
        assert!(shorter > 10 && longer > 100, "{shorter} {longer}");
    }

    #[test]
    fn mutations_lead_to_synthesised_originals_and_mostly_stay_with_them() {
        let is_synthesised_after = |mut data: Vec<u8>, seed| {
            let size = data.len();
            data.resize(400, 0);
            let length = mutate(HEADER, &mut data, size, 400, seed, |_, size, _| size);
            split(HEADER, &data[..length]).unwrap().1 == Source::Synthesiser
        };
        let count = |start: Vec<u8>| {
            (0..1000)
                .filter(|&it| is_synthesised_after(start.clone(), it))
                .count()
        };
        assert!((180..300).contains(&count(plan(0..6))));
        let marked = [
            plan(0xA5..0xA6),
            plan(200..208).split_off(HEADER + MODULE_BYTES),
        ];
        assert!((820..950).contains(&count(marked.concat())));
    }

    #[test]
    fn a_plan_grows_to_the_usual_limit_and_no_further() {
        let lengths = (0..500).flat_map(|seed| {
            let (mut data, mut out) = (plan(0..60), [0; 4096]);
            let crossed = crossover(HEADER, &data, &data, &mut out, seed);
            let size = data.len();
            data.resize(out.len(), 0);
            [
                crossed,
                mutate(HEADER, &mut data, size, 4096, seed, |_, size, _| size),
            ]
        });
        assert_eq!(lengths.max(), Some(HEADER + MODULE_BYTES + 63 * 8));
    }

    #[test]
    fn a_crossover_holds_only_its_parents_steps() {
        let mut mixed = 0;
        for seed in 0..500 {
            let mut out = vec![0; seed as usize % 120];
            let length = crossover(HEADER, &plan(0..5), &plan(5..9), &mut out, seed);
            let steps = split(HEADER, &out[..length]).map_or(&[][..], |it| it.2);
            assert!(steps.iter().all(|it| it[0] < 9 && *it == [it[0]; 8]));
            mixed +=
                usize::from(steps.iter().any(|it| it[0] < 5) && steps.iter().any(|it| it[0] >= 5));
        }
        assert!(mixed > 200, "{mixed}");
    }
}
