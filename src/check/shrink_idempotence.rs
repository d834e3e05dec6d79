//! For any deterministic test, shrinking gives a valid, interesting variant, from which no single
//! step can be dropped, and which shrinking again leaves as it is.

use std::fmt;

use arbitrary::Arbitrary;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::{Failure, TestedPlan};
use crate::engine::generate::mix;
use crate::engine::{Replayer, Shrinker};
use crate::module::{Sequence, Variant};

/// A test that accepts arbitrary modules can lead on through a donated function for very long.
const MAX_TESTS: usize = 1000;

/// A plan, and a test to shrink its sequence by.
pub type Input = TestedPlan<TestChoice>;

/// Picks the test.
#[derive(Clone, Copy, Debug, Default, Arbitrary, Serialize, Deserialize)]
pub struct TestChoice {
    sort: u8,
    strength: u8,
    salt: u16,
}

/// Each accepts the unshrunk variant. Only the first is monotonic.
#[derive(Clone, Copy, Debug)]
enum Test {
    AtLeast {
        opcode: u16,
        count: usize,
    },
    Exactly {
        opcode: u16,
        count: usize,
    },
    /// At least so long, and of the same length modulo a small number.
    Length {
        least: usize,
        modulus: usize,
        remainder: usize,
    },
    /// Accepts one module in `modulus`, with no pattern.
    Hash {
        salt: u64,
        modulus: u64,
        remainder: u64,
    },
}

fn opcodes(words: &[u32]) -> impl Iterator<Item = u16> + Clone {
    const HEADER_WORDS: usize = 5;
    let next = |&at: &usize| Some(at + (*words.get(at)? >> 16).max(1) as usize);
    std::iter::successors(Some(HEADER_WORDS), next).map_while(|at| Some(*words.get(at)? as u16))
}

fn count_of(opcode: u16, words: &[u32]) -> usize {
    opcodes(words).filter(|&it| it == opcode).count()
}

fn hash(salt: u64, words: &[u32]) -> u64 {
    mix(words.iter().fold(salt, |hash, &word| {
        hash.wrapping_mul(0x100_0000_01B3) ^ u64::from(word)
    }))
}

impl Test {
    fn new(choice: TestChoice, original: &[u32], variant: &[u32]) -> Self {
        let part_way = |from: usize, to: usize| {
            to - to.saturating_sub(from) * usize::from(!choice.strength) / 256
        };
        let mut grown: Vec<u16> = opcodes(variant).collect();
        grown.sort_unstable();
        grown.dedup();
        grown.retain(|&opcode| count_of(opcode, variant) > count_of(opcode, original));
        let opcode = grown
            .get(usize::from(choice.salt) % grown.len().max(1))
            .copied()
            .unwrap_or(0);
        let (before, after) = (count_of(opcode, original), count_of(opcode, variant));
        let (salt, modulus) = (u64::from(choice.salt), 2 + usize::from(choice.strength % 4));
        match choice.sort % 4 {
            0 => Self::AtLeast {
                opcode,
                count: part_way(before, after),
            },
            1 => Self::Exactly {
                opcode,
                count: after,
            },
            2 => Self::Length {
                least: part_way(original.len(), variant.len()),
                modulus,
                remainder: variant.len() % modulus,
            },
            _ => {
                let modulus = modulus as u64;
                Self::Hash {
                    salt,
                    modulus,
                    remainder: hash(salt, variant) % modulus,
                }
            }
        }
    }

    fn accepts(self, words: &[u32]) -> bool {
        match self {
            Self::AtLeast { opcode, count } => count_of(opcode, words) >= count,
            Self::Exactly { opcode, count } => count_of(opcode, words) == count,
            Self::Length {
                least,
                modulus,
                remainder,
            } => words.len() >= least && words.len() % modulus == remainder,
            Self::Hash {
                salt,
                modulus,
                remainder,
            } => hash(salt, words) % modulus == remainder,
        }
    }
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    let choice = case.setting("test", input.test);
    let variant = case.variant(&[]);
    let test = Test::new(choice, &case.shader.to_words(), variant.words());
    let failure = |variant: &Variant, problem: &dyn fmt::Display| {
        case.failure(
            variant.sequence().steps(),
            format_args!("with {test:?}, {problem}"),
        )
    };
    let shrink = |variant: &Variant| {
        let mut accepts = |words: &[u32]| test.accepts(words);
        let shrinker = Shrinker::new().max_tests(MAX_TESTS);
        shrinker
            .shrink(case.shader, variant.sequence(), &mut accepts)
            .map_err(|it| failure(variant, &it))
    };
    let replay = |sequence: &Sequence| Replayer::new().strict(true).replay(case.shader, sequence);

    let shrunk = shrink(&variant)?;
    let result = &shrunk.variant;
    case.check_valid(result)?;
    if replay(result.sequence()).variant != *result || !test.accepts(result.words()) {
        return Err(failure(
            result,
            &"the shrunk sequence does not give an interesting module",
        ));
    }
    if !shrunk.is_minimal {
        return Ok(());
    }
    for index in 0..result.sequence().len() {
        let mut fewer = result.sequence().steps().to_vec();
        fewer.remove(index);
        if test.accepts(replay(&Sequence::new(fewer)).variant.words()) {
            let problem = "a step of the shrunk sequence can still be dropped";
            return Err(failure(result, &problem).at_step(Some(index)));
        }
    }
    if shrink(result)?.variant != *result {
        return Err(failure(result, &"shrinking the shrunk sequence changes it"));
    }
    Ok(())
}
