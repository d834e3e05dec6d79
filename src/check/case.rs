//! What the properties share: the shader that a plan chose, and judging steps on it.

use std::convert::Infallible;
use std::fmt;
use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::{Failure, Report};
use super::progress;
use crate::engine::generate::Plan;
use crate::engine::replay::Playback;
use crate::harness::{Origin, Setup};
use crate::judge::FaultClass;
use crate::module::wire::Step;
use crate::module::{Kind, Sequence, ValidationError, Validator, Variant};
use crate::transform::{Context, RiskPolicy};

#[derive(Clone, Copy)]
pub struct Case<'p> {
    origin: Origin<'p>,
    pub plan: &'p Plan,
}

impl<'p> Deref for Case<'p> {
    type Target = Origin<'p>;

    fn deref(&self) -> &Origin<'p> {
        &self.origin
    }
}

impl<'p> Case<'p> {
    pub fn of(plan: &'p Plan) -> Self {
        Self::within(Setup::global(), plan)
    }

    pub fn within(setup: &'p Setup, plan: &'p Plan) -> Self {
        let origin = setup.origin(plan);
        Self { origin, plan }
    }

    /// What a property drew from its input besides the plan, or else what the imported case has.
    pub fn setting<T: Serialize + DeserializeOwned + Default>(&self, name: &str, drawn: T) -> T {
        let exchange = &self.setup.exchange;
        if exchange.imported().is_some() {
            return exchange.imported_setting(name).unwrap_or_default();
        }
        exchange.record_setting(name, &drawn);
        drawn
    }

    pub fn variant(&self, forbidden: &[Kind]) -> Variant {
        let mut applied = 0;
        let Ok(proposer) = self.build(self.plan, forbidden, |_, has_applied| {
            applied += usize::from(has_applied);
            Ok::<_, Infallible>(())
        });
        progress::note_plan(self.steps_of(self.plan).count(), applied, proposer.steps());
        proposer.into_variant(self.shader)
    }

    pub fn failure(&self, steps: &[Step], problem: impl fmt::Display) -> Failure {
        Failure(Box::new(Report {
            module: format!("{} ({})", self.name, self.shader.environment()),
            problem: problem.to_string(),
            sequence: Sequence::new(steps.to_vec()),
            culprit: None,
            class: FaultClass::InvalidOutput,
            headline: None,
        }))
    }

    pub fn validate(&self, words: &[u32]) -> Result<(), ValidationError> {
        Validator::built_in().validate(words, self.shader.environment())
    }

    pub fn check_valid(&self, variant: &Variant) -> Result<(), Failure> {
        let steps = variant.sequence().steps();
        self.validate(variant.words()).map_err(|error| {
            self.first_fault(steps, |words| {
                self.validate(words).err().map(|it| it.to_string())
            })
            .unwrap_or_else(|| self.failure(steps, error))
        })
    }

    /// Blames the first step after which `fault` finds something wrong with the module.
    pub fn first_fault(
        &self,
        steps: &[Step],
        fault: impl Fn(&[u32]) -> Option<String>,
    ) -> Option<Failure> {
        self.first_fault_in_context(steps, |cx| fault(&cx.to_words()))
    }

    /// The same for a fault that may lie in the facts.
    pub fn first_fault_in_context(
        &self,
        steps: &[Step],
        fault: impl Fn(&Context) -> Option<String>,
    ) -> Option<Failure> {
        let mut playback = Playback::new(self.shader, steps, RiskPolicy::Apply);
        steps.iter().enumerate().find_map(|(index, step)| {
            playback.play(step).ok()?;
            Some(
                self.failure(steps, fault(&playback.cx)?)
                    .at_step(Some(index)),
            )
        })
    }
}

/// Writes the module's name and the steps. Each is written as soon as it is known, so that
/// something shows even if a later one crashes.
pub fn describe(plan: &Plan, forbidden: &[Kind], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let case = Case::of(plan);
    writeln!(f, "module: {}", case.name)?;
    if let Some(imported) = case.setup.exchange.imported() {
        return write!(f, "{}", imported.sequence);
    }
    let mut proposer = case.proposer(forbidden);
    for planned in case.steps_of(plan) {
        writeln!(
            f,
            "try {} (site {}, operands {})",
            planned.kind(),
            planned.site,
            planned.operands
        )?;
        let written = proposer.steps().len();
        planned.take(&mut proposer);
        for (index, step) in proposer.steps().iter().enumerate().skip(written) {
            writeln!(f, "  {:4}  {step}", index + 1)?;
        }
    }
    Ok(())
}
