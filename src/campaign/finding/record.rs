//! `finding.json`: the fault, and how the consumer was run and judged.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::trail::Trail;
use crate::consumer::subject::Subject;
use crate::consumer::{Conditions, Description};
use crate::judge::{Fault, Pattern, Signature};
use crate::module::{Relaxation, Validator};
use crate::system::os_text::StoredPath;

/// In format 1, a seed stood for the plain values, and nothing read `inputs.txt`. Before
/// format 3, a wrong result went by its kinds, and the variant was always what the sequence gives.
pub const FORMAT: u32 = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub signature: Signature,
    /// The other signatures that its cause goes by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Signature>,
    /// The triggers of other causes, which were rewritten in what the sequence gives to make the
    /// variant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub avoided: Vec<String>,
    #[serde(rename = "standing")]
    pub repeatability: Repeatability,
    /// The length of the sequence that first showed it.
    pub steps_found: usize,
    /// The place of that sequence in its campaign.
    pub number: u64,
    /// The first seed of the inputs that it was tried on.
    #[serde(default)]
    pub inputs_seed: u64,
    pub tools: Vec<String>,
    pub fault: Fault,
    /// The wrong result of the reduced module, which has its own inputs and values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reduced_fault: Option<Fault>,
    /// Whether a reduction ran to its end, and left the variant as it was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_irreducible: bool,
    /// The result id, in the reduced module, of the one instruction that the cause is named after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit: Option<u32>,
    /// The first pass that goes wrong with the smallest module, such as `simplify-instructions`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// What else the runs of the smallest module showed.
    #[serde(default, skip_serializing_if = "Trail::is_empty")]
    pub trail: Trail,
    #[serde(rename = "subject")]
    pub setup: Setup,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repeatability {
    /// It failed each time that it was run again.
    Confirmed,
    /// It did not.
    Flaky,
    /// It was saved as it was found, and has been neither run again nor shrunk.
    Unconfirmed,
}

/// A consumer and its conditions, as text. Reading one starts no program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    #[serde(flatten)]
    pub description: Description,
    timeout_seconds: f64,
    memory_megabytes: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unsupported: Vec<Pattern>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Pattern>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validator: Option<StoredPath>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    validator_timeout_seconds: Option<f64>,
    /// The names of spirv-val's flags, without dashes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    relaxations: Vec<String>,
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

impl Setup {
    pub fn of(
        Subject {
            consumer,
            conditions,
        }: Subject,
    ) -> Self {
        let installed = conditions.validator.installed();
        // From another folder, a relative path would name another program.
        let anchored = |path: &std::path::Path| match path.components().count() {
            1 => path.to_owned(),
            _ => std::path::absolute(path).unwrap_or(path.to_owned()),
        };
        Self {
            description: consumer.describe(),
            timeout_seconds: conditions.timeout.as_secs_f64(),
            memory_megabytes: conditions.memory_megabytes,
            unsupported: conditions.policy.unsupported.clone(),
            signature: conditions.policy.signature.clone(),
            validator: installed.map(|it| StoredPath(anchored(it.0))),
            validator_timeout_seconds: installed.map(|it| it.1.as_secs_f64()),
            relaxations: Vec::from_iter(
                conditions
                    .validator
                    .relaxations()
                    .map(|it| it.name().to_owned()),
            ),
        }
    }

    pub fn relaxations(&self) -> impl Iterator<Item = Relaxation> {
        let all = Relaxation::ALL.iter().copied();
        all.filter(|it| self.relaxations.iter().any(|name| name == it.name()))
    }

    /// The stored conditions, but with `validator`, or else the built-in one, in place of any that
    /// is named here.
    pub fn conditions(&self, validator: Option<&std::path::Path>) -> Conditions {
        let mut validator = validator.map_or_else(Validator::built_in, Validator::program);
        if let Some(seconds) = self.validator_timeout_seconds {
            validator = validator.timeout(duration(seconds));
        }
        let mut conditions = Conditions {
            timeout: duration(self.timeout_seconds),
            memory_megabytes: self.memory_megabytes,
            validator: self.relaxations().fold(validator, Validator::relaxed),
            ..Conditions::default()
        };
        conditions.policy.unsupported.clone_from(&self.unsupported);
        conditions.policy.signature.clone_from(&self.signature);
        conditions
    }
}
