//! A variant computes what its original does, bit for bit, and so does any subsequence's. The
//! synonyms that either trusts are true.
//!
//! The approximate kinds are left out. A run that the interpreter cannot judge passes, and is
//! counted.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use super::case::{Case, describe};
use super::synonyms::false_synonym;
use super::thinning::Thinning;
use super::{Failure, progress};
use crate::engine::Replayer;
use crate::engine::generate::Plan;
use crate::engine::replay::Playback;
use crate::interpret::{Baseline, Mode, Program, Verdict};
use crate::ir::Module;
use crate::module::{Kind, Sequence, Variant};
use crate::transform::RiskPolicy;

/// A plan, a way to thin its sequence, and the seed of the shader's inputs.
pub struct Input {
    pub(super) seed: u16,
    thinning: Thinning,
    pub(super) plan: Plan,
}

impl Arbitrary<'_> for Input {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        Ok(Self {
            seed: bytes.arbitrary()?,
            thinning: bytes.arbitrary()?,
            plan: Plan::read(bytes)?,
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.plan, &approximate_kinds(), f)?;
        write!(f, "then {:?}, run with seed {}", self.thinning, self.seed)
    }
}

fn approximate_kinds() -> Vec<Kind> {
    Kind::ALL
        .iter()
        .copied()
        .filter(|kind| kind.is_approximate())
        .collect()
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    let seed = case.setting("seed", input.seed);
    let thinning = case.setting("thinning", input.thinning);
    let inputs = case.shader.inputs(seed.into());
    let baseline = Baseline::of(case.shader.program(), &inputs, Mode::Exact);
    let verdict = |words: &[u32]| {
        Module::from_words(words).map(|module| baseline.judge(&Program::new(module.into())))
    };
    let difference = |words: &[u32]| match verdict(words) {
        Ok(Verdict::Different(difference)) => Some(format!(
            "with seed {seed}, the original (first) and the variant (second) differ: {difference}"
        )),
        Ok(_) => None,
        Err(error) => Some(error.to_string()),
    };
    let check_synonyms = |variant: &Variant| {
        let steps = variant.sequence().steps();
        let mut playback = Playback::new(case.shader, steps, RiskPolicy::Skip);
        steps.iter().for_each(|step| drop(playback.play(step)));
        let Some(problem) = false_synonym(&playback.cx, &inputs) else {
            return Ok(());
        };
        let blamed = case.first_fault_in_context(steps, |cx| false_synonym(cx, &inputs));
        Err((blamed.unwrap_or_else(|| case.failure(steps, problem))).into_wrong_result())
    };
    let check_same = |variant: &Variant| match verdict(variant.words()) {
        Ok(verdict @ (Verdict::Same | Verdict::Inconclusive(_))) => {
            progress::note_run(verdict == Verdict::Same);
            check_synonyms(variant)
        }
        _ => {
            let steps = variant.sequence().steps();
            Err(case
                .first_fault(steps, difference)
                .unwrap_or_else(|| case.failure(steps, "the variant differs"))
                .into_wrong_result())
        }
    };

    let variant = case.variant(&approximate_kinds());
    check_same(&variant)?;
    let thinned = thinning.thin(variant.sequence().steps());
    if thinned == variant.sequence().steps() {
        return Ok(());
    }
    check_same(
        &Replayer::new()
            .strict(true)
            .replay(case.shader, &Sequence::new(thinned))
            .variant,
    )
}
