//! No message makes a precondition panic, and whatever applies gives a valid module.
//!
//! Risky steps are applied too. The kinds that carry instructions take the command's route: they
//! are validated on trial if the result is invalid without.

use std::convert::Infallible;
use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use super::Failure;
use super::case::{Case, describe};
use super::perturb::Perturbation;
use super::thinning::fingerprint;
use crate::engine::Replayer;
use crate::engine::generate::{Plan, PlanStep};
use crate::engine::replay::Playback;
use crate::harness::StoredStep;
use crate::module::wire::Step;
use crate::module::{Sequence, Validator};
use crate::transform::RiskPolicy;

const MAX_PLAN_STEPS: usize = 64;
/// The setting that holds the damaged steps, which a strict replay might drop from a sequence.
const DAMAGED: &str = "damaged";

/// A damaged step, after the fingerprint of the sound step that it goes before.
type Damaged = (Option<u64>, StoredStep);

/// A plan, with a way to damage each of its steps.
pub struct Input {
    plan: Plan,
    perturbations: Vec<Perturbation>,
}

impl Arbitrary<'_> for Input {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let module = bytes.arbitrary()?;
        let count = bytes.len() / (PlanStep::BYTES + Perturbation::BYTES);
        let records =
            (0..count.min(MAX_PLAN_STEPS)).map(|_| bytes.arbitrary::<(PlanStep, Perturbation)>());
        let (steps, perturbations) = records.collect::<Result<_, _>>()?;
        Ok(Self {
            plan: Plan::new(module, steps),
            perturbations,
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.plan, &[], f)?;
        let case = Case::of(&self.plan);
        let mut written = writeln!(f, "with these among them:");
        self.steps(case, |damaged| {
            written = written.and_then(|()| writeln!(f, "  {damaged}"))
        });
        written
    }
}

impl Input {
    /// The plan's steps, with damaged copies ahead of the last one of each proposal, where most of
    /// what they name is there. A proposal that found no place gives made-up messages of its kind.
    fn steps(&self, case: Case, mut before_trying: impl FnMut(&Step)) -> Vec<Step> {
        let mut ends = Vec::new();
        let Ok(proposer) = case.build(&self.plan, &[], |proposer, applied| {
            ends.push((applied, proposer.steps().len()));
            Ok::<_, Infallible>(())
        });
        let (sound, exchange) = (proposer.steps(), &case.setup.exchange);
        if exchange.imported().is_some() {
            return woven(
                sound,
                exchange.imported_setting(DAMAGED).unwrap_or_default(),
            );
        }
        let mut recorded: Vec<Damaged> = Vec::new();
        let mut playback = Playback::new(case.shader, sound, RiskPolicy::Apply);
        let (mut steps, mut played) = (Vec::new(), 0);
        for ((planned, perturbation), (applied, end)) in
            case.steps_of(&self.plan).zip(&self.perturbations).zip(ends)
        {
            let model = applied.then(|| sound.get(end.checked_sub(1)?)).flatten();
            let stop = (end - usize::from(model.is_some())).max(played);
            for step in &sound[played..stop] {
                steps.extend(playback.play(step).ok().map(|_| step.clone()));
            }
            played = stop;
            for attempt in perturbation.attempts() {
                let Some(damaged) = attempt.damage(planned.kind(), model, &playback.cx) else {
                    continue;
                };
                before_trying(&damaged);
                if exchange.is_recording() {
                    recorded.push((
                        sound.get(played).map(fingerprint),
                        StoredStep(damaged.clone()),
                    ));
                    exchange.record_setting(DAMAGED, &recorded);
                }
                if playback.play(&damaged).is_ok() {
                    steps.push(damaged);
                    break;
                }
                recorded.pop();
            }
        }
        exchange.record_setting(DAMAGED, &recorded);
        steps.extend_from_slice(&sound[played..]);
        steps
    }
}

/// Each damaged step goes before its sound one, or last if shrinking has dropped that.
fn woven(sound: &[Step], mut damaged: Vec<Damaged>) -> Vec<Step> {
    let mut steps = Vec::new();
    for step in sound {
        let mark = Some(fingerprint(step));
        let due = damaged.extract_if(.., |(before, _)| *before == mark);
        steps.extend(due.map(|(_, stored)| stored.0));
        steps.push(step.clone());
    }
    steps.extend(damaged.into_iter().map(|(_, stored)| stored.0));
    steps
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan);
    let sequence = Sequence::new(input.steps(case, |_| {}));
    let validator = Validator::built_in();
    if let Err(error) =
        Replayer::new()
            .strict(false)
            .replay_validated(case.shader, &sequence, &validator)
    {
        let on_trial = Replayer::new().strict(false).replay_with(
            case.shader,
            sequence.steps(),
            Some(&validator),
        );
        case.check_valid(&on_trial.variant)?;
        return Err(case.failure(sequence.steps(), error));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Harness;

    #[test]
    fn an_imported_case_has_the_damaged_steps_of_its_input() {
        let folder = tempfile::tempdir().unwrap();
        let variant = |variable: &str, bytes: &[u8]| {
            let variables = |name: &str| (name == variable).then(|| folder.path().to_owned());
            let setup = Harness::new().with_variables(variables).unwrap();
            let input = Input::arbitrary(&mut Unstructured::new(bytes)).unwrap();
            let case = Case::within(&setup, &input.plan);
            let sequence = Sequence::new(input.steps(case, |_| {}));
            Replayer::new()
                .strict(false)
                .replay(case.shader, &sequence)
                .variant
        };
        let bytes = Vec::from_iter((0..150).map(|it| crate::engine::generate::mix(it) as u8));
        let exported = variant("SPIRV_MORPH_EXPORT", &bytes);
        let sound = crate::judge::Case::read(folder.path()).unwrap().sequence;
        assert_ne!(&sound, exported.sequence());
        assert_eq!(variant("SPIRV_MORPH_IMPORT", &[]), exported);
    }
}
