//! What the properties share: the shader that a plan chose, and judging steps on it.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use super::failure::{Failure, Report};
use super::progress;
use crate::generate::Plan;
use crate::replay::Playback;
use crate::transform::{Proposer, RiskPolicy};
use crate::wire::Step;
use crate::{Corpus, Kind, Sequence, Shader, ValidationError, Validator, Variant};

const CORPUS_VARIABLE: &str = "SPIRV_MORPH_CORPUS";

static CORPUS: LazyLock<Result<Corpus, String>> = LazyLock::new(|| {
    let Some(folder) = std::env::var_os(CORPUS_VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(Corpus::built_in());
    };
    let loaded = Corpus::load(Path::new(&folder), &Validator::built_in());
    let (corpus, left_out) = loaded.map_err(|error| format!("{CORPUS_VARIABLE}: {error}"))?;
    for error in left_out {
        eprintln!("spirv-morph: leaving out {error}");
    }
    for (name, shader) in corpus.iter() {
        shader
            .refused_facts()
            .iter()
            .for_each(|fact| eprintln!("spirv-morph: {name}: {fact}"));
    }
    Ok(corpus)
});

#[derive(Clone, Copy)]
pub struct Case<'p> {
    pub shader: &'static Shader,
    pub plan: &'p Plan,
    name: &'static str,
    corpus: &'static Corpus,
}

impl<'p> Case<'p> {
    /// Keeps one execution well within a fuzzer's time limit, whatever the input's length.
    const MAX_STEPS: usize = 1000;

    pub fn of(plan: &'p Plan) -> Result<Self, Failure> {
        let without_module = |problem: &str| {
            let (module, problem) = ("none".to_owned(), problem.to_owned());
            Failure(Box::new(Report {
                module,
                problem,
                ..Report::default()
            }))
        };
        let corpus = CORPUS.as_ref().map_err(|problem| without_module(problem))?;
        let (name, shader) = plan
            .shader(corpus)
            .ok_or_else(|| without_module("the corpus is empty"))?;
        Ok(Self {
            shader,
            plan,
            name,
            corpus,
        })
    }

    pub fn proposer(&self, forbidden: &[Kind]) -> Proposer {
        Proposer::new(
            self.shader.context(),
            self.corpus.donors(),
            Self::MAX_STEPS,
            forbidden.to_vec(),
        )
    }

    pub fn variant(&self, forbidden: &[Kind]) -> Variant {
        let mut proposer = self.proposer(forbidden);
        let applied = self
            .plan
            .steps
            .iter()
            .filter(|step| step.take(&mut proposer))
            .count();
        progress::note_plan(self.plan.steps.len(), applied, proposer.steps());
        proposer.into_variant(self.shader)
    }

    pub fn failure(&self, steps: &[Step], problem: impl fmt::Display) -> Failure {
        Failure(Box::new(Report {
            module: format!("{} ({})", self.name, self.shader.environment()),
            problem: problem.to_string(),
            sequence: Sequence::new(steps.to_vec()),
            culprit: None,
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
        let mut playback = Playback::new(self.shader, steps, RiskPolicy::Apply);
        steps.iter().enumerate().find_map(|(index, step)| {
            playback.play(step).ok()?;
            Some(
                self.failure(steps, fault(&playback.cx.to_words())?)
                    .at_step(Some(index)),
            )
        })
    }
}

/// Writes the module's name and the steps. Each is written as soon as it is known, so that
/// something shows even if a later one crashes.
pub fn describe(plan: &Plan, forbidden: &[Kind], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let case = match Case::of(plan) {
        Ok(case) => case,
        Err(failure) => return writeln!(f, "{failure}"),
    };
    writeln!(f, "module: {}", case.name)?;
    let mut proposer = case.proposer(forbidden);
    for planned in &plan.steps {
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
