//! No bytes, read as a module, a sequence or a facts file, cause a panic, then or in use. What
//! loads comes back equal when it is written and read again. Even false facts give valid variants.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::{Failure, claims};
use crate::engine::generate::Plan;
use crate::engine::{Generator, Replayer};
use crate::module::{Facts, Sequence, Shader, file_format};

const STEPS: usize = 24;
/// Enough that most facts are used by some step.
const STEPS_WITH_FACTS: usize = 200;

/// Bytes to load: the fuzzer's own, or a sound file that it damages, to reach deep into a reader.
pub struct Input {
    plan: Plan,
    recipe: Recipe,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Recipe {
    source: Source,
    seed: u8,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
enum Source {
    #[default]
    Raw,
    Module,
    BinarySequence,
    JsonSequence,
    Facts,
    MadeUpFacts,
}

impl Arbitrary<'_> for Input {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        use Source::*;
        let sources = [
            Raw,
            Module,
            BinarySequence,
            JsonSequence,
            Facts,
            Module,
            MadeUpFacts,
            Module,
        ];
        let source = sources[usize::from(bytes.arbitrary::<u8>()?) % sources.len()];
        let (seed, module) = (bytes.arbitrary()?, bytes.arbitrary()?);
        let plan = Plan::new(module, Vec::new());
        let bytes = bytes.bytes(bytes.len())?.to_vec();
        let recipe = Recipe {
            source,
            seed,
            bytes,
        };
        Ok(Self { plan, recipe })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::case::describe(&self.plan, &[], f)?;
        write!(
            f,
            "{:?}, seed {}, with b\"{}\"",
            self.recipe.source,
            self.recipe.seed,
            self.recipe.bytes.escape_ascii()
        )
    }
}

impl Recipe {
    fn file(&self, shader: &Shader) -> Vec<u8> {
        let variant = || {
            Generator::new()
                .steps(STEPS)
                .generate(shader, self.seed.into())
        };
        let mut file = match self.source {
            Source::Raw => return self.bytes.clone(),
            Source::MadeUpFacts => {
                return claims::made_up(shader.module(), &self.bytes)
                    .to_json()
                    .into();
            }
            Source::Module => variant().to_bytes(),
            Source::BinarySequence => variant().sequence().to_bytes(),
            Source::JsonSequence => variant().sequence().to_json().into_bytes(),
            Source::Facts => shader.facts().to_json().into_bytes(),
        };
        for &[low, high, how, byte] in self.bytes.as_chunks().0 {
            let offset = usize::from(u16::from_le_bytes([low, high])) % file.len().max(1);
            let word = offset & !3;
            match (how % 16, file.len()) {
                (_, 0) => {}
                (0, _) => file.truncate(offset),
                (1, _) => file.insert(offset, byte),
                (2, _) => drop(file.remove(offset)),
                (3..8, _) => file[offset] = byte,
                // The low byte of a word holds most ids, opcodes and counts.
                _ => file[word] = byte,
            }
        }
        file
    }
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    let recipe = case.setting("file", input.recipe.clone());
    let file = recipe.file(case.shader);
    let generate = |shader: &Shader, steps| {
        Generator::new()
            .steps(steps)
            .generate(shader, recipe.seed.into())
    };
    let require = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(case.failure(
            &[],
            format_args!("{what} changes when written and read again"),
        )),
    };
    if let Ok(shader) = Shader::from_bytes(&file) {
        require(
            file_format::words_of(&file) == Ok(shader.to_words()),
            "the module",
        )?;
        generate(&shader.with_facts(case.shader.facts().clone()), STEPS);
    }
    if let Ok(sequence) = Sequence::from_bytes(&file) {
        for written in [sequence.to_bytes(), sequence.to_json().into_bytes()] {
            require(
                Sequence::from_bytes(&written).is_ok_and(|it| it == sequence),
                "the sequence",
            )?;
        }
        require(
            sequence.to_string().lines().count() >= sequence.len(),
            "the sequence's listing",
        )?;
        Replayer::new().strict(false).replay(case.shader, &sequence);
    }
    if let Ok(facts) = Facts::from_json(&file) {
        require(
            Facts::from_json(facts.to_json().as_bytes()).is_ok_and(|it| it == facts),
            "the facts file",
        )?;
        let variant = generate(&case.shader.clone().with_facts(facts), STEPS_WITH_FACTS);
        // The recipe gives the steps again; without its facts they would not replay.
        case.validate(variant.words()).map_err(|error| {
            case.failure(
                &[],
                format_args!(
                    "{error}
after
{}",
                    variant.sequence()
                ),
            )
        })?;
    }
    Ok(())
}
