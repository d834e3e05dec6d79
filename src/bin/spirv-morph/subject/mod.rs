//! What is under test, and trying one module on it.

mod device;
mod execution;
mod pipeline;
mod target;

use std::time::Duration;

use clap::Args;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use spirv_morph::{Case, Fault, FaultClass, Sequence, Shader, Signature, Validator};

pub use self::execution::execute;
pub use self::pipeline::{Pipeline, Stage};
pub use self::target::Target;
use crate::error::Error;
use crate::input::ModuleOptions;
use crate::os_text::StoredPath;
use crate::process;
use crate::validator::ValidatorOptions;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Consumer {
    Command(Pipeline),
    Vulkan,
    Target(Target),
}

/// A consumer, and how it is run and judged. Findings keep it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    pub consumer: Consumer,
    /// Where it runs, if it names a file by a relative path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<StoredPath>,
    timeout_seconds: f64,
    memory_megabytes: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unsupported: Vec<Pattern>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Pattern>,
    #[serde(flatten)]
    validation: ValidatorOptions,
}

/// What became of a module.
#[derive(Debug)]
pub enum Trial {
    /// With what the consumer printed.
    Accepted(String),
    /// With the reason.
    Unsupported(String),
    Failed(Fault),
}

impl From<Fault> for Trial {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl Trial {
    pub fn fault(self) -> Option<Fault> {
        match self {
            Self::Failed(fault) => Some(fault),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(pub Regex);

impl std::str::FromStr for Pattern {
    type Err = regex_lite::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let regex = regex_lite::RegexBuilder::new(text).multi_line(true).build();
        regex.map(Self)
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex_lite::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running and judging")]
pub struct SubjectOptions {
    /// How long one run may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = process::seconds)]
    pub timeout: Duration,
    /// How much memory one run may hold, or 0 for any amount
    #[arg(long, value_name = "MB", default_value_t = Self::DEFAULT_MEMORY)]
    pub memory: u64,
    /// A refusal whose message matches is no finding. May be repeated
    #[arg(long, value_name = "REGEX")]
    pub unsupported: Vec<Pattern>,
    /// Where it matches a message, group by its captures, or else by the whole match
    #[arg(long, value_name = "REGEX")]
    pub signature: Option<Pattern>,
}

impl SubjectOptions {
    /// As OSS-Fuzz allows.
    pub const DEFAULT_MEMORY: u64 = 2560;
}

impl Subject {
    pub fn new(consumer: Consumer, options: &SubjectOptions, module: &ModuleOptions) -> Self {
        Self {
            directory: directory_for(&consumer),
            consumer,
            timeout_seconds: options.timeout.as_secs_f64(),
            memory_megabytes: options.memory,
            unsupported: options.unsupported.clone(),
            signature: options.signature.clone(),
            validation: module.validation.clone(),
        }
    }

    pub fn with_consumer(self, consumer: Consumer) -> Self {
        Self {
            directory: directory_for(&consumer),
            consumer,
            ..self
        }
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self {
            timeout_seconds: timeout.as_secs_f64(),
            ..self
        }
    }

    pub fn add_unsupported(&mut self, patterns: &[String]) {
        // A profile has checked its patterns.
        self.unsupported
            .extend(patterns.iter().flat_map(|it| it.parse()));
    }

    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_seconds).unwrap_or(Duration::MAX)
    }

    fn memory_bytes(&self) -> Option<u64> {
        Some(self.memory_megabytes.saturating_mul(1 << 20)).filter(|&it| it > 0)
    }

    /// The names of spirv-val's flags, without dashes.
    pub fn relaxations(&self) -> &[String] {
        &self.validation.relaxations.0
    }

    pub fn validator(&self) -> Validator {
        self.validation.validator()
    }

    /// Tries a module that stands in for the original of `case`: a variant, or a reduction of one.
    pub fn try_module(&self, case: &Case, words: &[u32]) -> Result<Trial, Error> {
        let shader = stand_in(&case.original, words)?;
        let trial = match &self.consumer {
            Consumer::Command(pipeline) => pipeline.try_shader(self, &shader)?,
            Consumer::Vulkan => device::try_shader(self, &shader)?,
            Consumer::Target(target) => {
                let mut case = case.clone();
                (case.original, case.sequence) = (shader, Sequence::default());
                target.try_case(self, &case)?
            }
        };
        Ok(self.excused(trial))
    }

    /// Tries a case whose sequence makes `variant`. A fuzz target replays the sequence itself.
    pub fn try_case(&self, case: &Case, variant: &[u32]) -> Result<Trial, Error> {
        match &self.consumer {
            Consumer::Target(target) => Ok(self.excused(target.try_case(self, case)?)),
            _ => self.try_module(case, variant),
        }
    }

    fn excused(&self, trial: Trial) -> Trial {
        match trial {
            Trial::Failed(fault) if fault.class == FaultClass::Rejection => {
                let text = fault.without_warnings();
                match self.unsupported.iter().any(|it| it.0.is_match(&text)) {
                    true => Trial::Unsupported(text),
                    false => Trial::Failed(fault),
                }
            }
            trial => trial,
        }
    }

    fn own_signature(&self, fault: &Fault) -> Option<Signature> {
        let text = fault.without_warnings();
        let found = self.signature.as_ref()?.0.captures(&text)?;
        let groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
        let detail = Vec::from_iter(groups.map(|it| it.as_str())).join(" ");
        Some(Signature::new(fault.class, &detail))
    }

    pub fn signature(&self, fault: &Fault, sequence: &Sequence) -> Signature {
        self.own_signature(fault)
            .unwrap_or_else(|| fault.signature(sequence))
    }

    /// Whether the signature is only known once the sequence is shrunk.
    pub fn goes_by_kinds(&self, fault: &Fault) -> bool {
        fault.class == FaultClass::WrongResult && self.own_signature(fault).is_none()
    }

    /// The trial's fault, if it is like `wanted`.
    pub fn shows(&self, trial: Trial, wanted: &Fault) -> Option<Fault> {
        trial.fault().filter(|fault| {
            match (self.own_signature(wanted), self.own_signature(fault)) {
                (None, None) => wanted.resembles(fault),
                (wanted, found) => wanted == found,
            }
        })
    }

    /// What each program says of its version.
    pub fn tools(&self) -> Vec<String> {
        match &self.consumer {
            Consumer::Command(pipeline) => pipeline.versions(self),
            Consumer::Vulkan | Consumer::Target(_) => Vec::new(),
        }
    }
}

/// A module with the facts and the environment of the original that it came from.
pub fn stand_in(original: &Shader, words: &[u32]) -> Result<Shader, Error> {
    let shader = Shader::from_words(words).map_err(Error::UnreadableVariant)?;
    let shader = shader.with_environment(original.environment());
    Ok(shader.with_facts(original.facts().clone()))
}

fn directory_for(consumer: &Consumer) -> Option<StoredPath> {
    let is_needed = match consumer {
        Consumer::Command(pipeline) => pipeline.names_a_relative_path(),
        Consumer::Vulkan => false,
        Consumer::Target(target) => target.binary.is_relative(),
    };
    is_needed.then(std::env::current_dir)?.ok().map(StoredPath)
}
