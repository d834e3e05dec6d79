//! No message makes a precondition panic, and whatever applies gives a valid module.
//!
//! Risky steps are applied too. The kinds that carry instructions take the command's route: they
//! are validated on trial if the result is invalid without.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};

use super::Failure;
use super::case::{Case, describe};
use super::perturb::Perturbation;
use crate::generate::{Plan, PlanStep};
use crate::replay::Playback;
use crate::transform::RiskPolicy;
use crate::wire::Step;
use crate::{Replayer, Sequence, Validator};

const MAX_PLAN_STEPS: usize = 64;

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
            plan: Plan { module, steps },
            perturbations,
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.plan, &[], f)?;
        let Ok(case) = Case::of(&self.plan) else {
            return Ok(());
        };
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
        let mut proposer = case.proposer(&[]);
        let mut ends = Vec::new();
        for planned in &self.plan.steps {
            ends.push((planned.take(&mut proposer), proposer.steps().len()));
        }
        let sound = proposer.steps();
        let mut playback = Playback::new(case.shader, sound, RiskPolicy::Apply);
        let (mut steps, mut played) = (Vec::new(), 0);
        for ((planned, perturbation), (applied, end)) in
            self.plan.steps.iter().zip(&self.perturbations).zip(ends)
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
                if playback.play(&damaged).is_ok() {
                    steps.push(damaged);
                    break;
                }
            }
        }
        steps.extend_from_slice(&sound[played..]);
        steps
    }
}

/// Checks the property.
pub fn check(input: &Input) -> Result<(), Failure> {
    let case = Case::of(&input.plan)?;
    let sequence = Sequence::new(input.steps(case, |_| {}));
    let validator = Validator::built_in();
    if let Err(error) = Replayer::new().replay_validated(case.shader, &sequence, &validator) {
        let on_trial = Replayer::new().replay_with(case.shader, sequence.steps(), Some(&validator));
        case.check_valid(&on_trial.variant)?;
        return Err(case.failure(sequence.steps(), error));
    }
    Ok(())
}
