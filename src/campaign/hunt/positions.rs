//! Which original and which variant belong to each position of a hunt. Only the seed decides.

use crate::campaign::shard::Shard;
use crate::engine::{Generator, Synthesizer};
use crate::judge::{Case, Oracle};
use crate::module::Sequence;

/// Short variants get past common faults, and long ones reach rare ones.
const LENGTHS: [usize; 6] = [10, 20, 40, 80, 160, 320];
/// A synthesised original is new itself, and steps may hide what it would have shown.
const SYNTHESISED_LENGTHS: [usize; 7] = [0, 0, 10, 0, 40, 0, 160];
/// With both sources, the corpus has one position in so many.
const CORPUS_PERIOD: u64 = 4;
/// Spreads neighbouring numbers far apart.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

pub struct Positions {
    /// Those of the corpus that passed as they are.
    pub originals: Vec<Case>,
    /// Its originals are not tried beforehand. One that fails has a sequence that shrinks to nothing.
    pub synthesizer: Option<Synthesizer>,
    pub generator: Generator,
    pub steps: Option<usize>,
    pub seed: u64,
    pub shard: Shard,
}

impl Positions {
    pub fn is_empty(&self) -> bool {
        self.originals.is_empty() && self.synthesizer.is_none()
    }

    /// The case, its variant, and the first seed of its inputs.
    pub fn variant_at(&self, position: u64) -> (Case, Vec<u32>, u64) {
        // Two campaigns with neighbouring seeds share no variant.
        let seed = self.seed.wrapping_mul(GOLDEN_RATIO).wrapping_add(position);
        let (mut case, steps) = self.original_at(position, seed);
        let words = match self.steps.unwrap_or(steps) {
            0 => case.original.to_words(),
            steps => {
                let variant = (self.generator.clone().steps(steps)).generate(&case.original, seed);
                case.sequence = variant.sequence().clone();
                variant.words().to_vec()
            }
        };
        (
            case,
            words,
            Oracle::first_seed_from(seed.wrapping_mul(GOLDEN_RATIO)),
        )
    }

    /// With the steps that its variant gets by default.
    fn original_at(&self, position: u64, seed: u64) -> (Case, usize) {
        let Some(synthesizer) = &self.synthesizer else {
            return self.of_corpus(position);
        };
        if position.is_multiple_of(CORPUS_PERIOD) && !self.originals.is_empty() {
            return self.of_corpus(position / CORPUS_PERIOD);
        }
        // Short enough to type.
        let seed = seed.wrapping_mul(GOLDEN_RATIO) >> 24;
        let shader = synthesizer.synthesize(seed);
        let shader = shader.expect("a hunt has a synthesiser only if its profile suits one");
        let case = Case::new(format!("synthesised-{seed}"), shader, Sequence::default());
        let turn = position % SYNTHESISED_LENGTHS.len() as u64;
        (case, SYNTHESISED_LENGTHS[turn as usize])
    }

    fn of_corpus(&self, turn: u64) -> (Case, usize) {
        let count = self.originals.len() as u64;
        let (round, place) = (turn / count, turn % count);
        let steps = LENGTHS[((round + place) % LENGTHS.len() as u64) as usize];
        (self.originals[place as usize].clone(), steps)
    }
}
