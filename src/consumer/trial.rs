//! One module in the hands of a consumer, and the checks that were made of what came out.

use std::cell::OnceCell;
use std::time::Duration;

use super::error::Error;
use crate::judge::{Case, Fault, Inputs, Oracle, Policy, Reason, Ruling, Verdict};
use crate::module::{Shader, ValidationError, Validator};
use crate::system::cancel::Cancel;
use crate::system::process::Limits;

/// How a consumer is run and judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conditions {
    /// How long one program may run before it counts as hung: 20 seconds by default.
    pub timeout: Duration,
    /// How much memory one program may hold with its children, or 0 for any amount. By default
    /// 2560, as OSS-Fuzz allows.
    pub memory_megabytes: u64,
    /// What judges the validity of variants and outputs: by default the built-in one.
    pub validator: Validator,
    /// Which faults count.
    pub policy: Policy,
    /// What ends the work early.
    pub cancel: Cancel,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(20),
            memory_megabytes: 2560,
            validator: Validator::built_in(),
            policy: Policy::default(),
            cancel: Cancel::default(),
        }
    }
}

impl Conditions {
    pub(super) fn limits(&self) -> Limits<'_> {
        Limits {
            memory: Some(self.memory_megabytes.saturating_mul(1 << 20)).filter(|&it| it > 0),
            ..Limits::new(self.timeout, &self.cancel)
        }
    }
}

/// Why a consumer did not get through a module. `?` makes one of a [`Fault`] or an [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Stop {
    /// It did something wrong.
    Fault(Fault),
    /// The module is beyond its stated limits, for this reason.
    Unsupported(String),
    /// It could not be tried.
    Error(Error),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// A module to try, with what it came from.
#[derive(Clone, Copy)]
pub(crate) struct Specimen<'a> {
    pub case: &'a Case,
    /// The variant that the case gives, or a module that stands in for it, such as a reduction.
    pub module: &'a [u32],
    /// Whether the module is the case's own variant.
    pub is_whole: bool,
    /// The fuzzer's input, from which a target may draw more than the variant.
    pub artifact: &'a [u8],
    pub sets: Sets<'a>,
}

/// The inputs on which meaning is compared.
#[derive(Clone, Copy)]
pub(crate) enum Sets<'a> {
    /// From this seed on.
    Drawn(u64),
    Stored(&'a [Inputs]),
}

/// What was looked at, of a module that showed no fault.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checks {
    /// Whether the module never reached the consumer.
    pub is_skipped: bool,
    pub is_validated: bool,
    /// Whether the meaning of some output was found the same.
    pub is_compared: bool,
    /// Why a check that was due could not be made.
    pub doubt: Option<Reason>,
    pub printed: String,
}

impl Checks {
    pub fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Same => self.is_compared = true,
            Verdict::Inconclusive(why) | Verdict::Different(why) => self.add_doubt(why),
        }
    }

    pub fn add_doubt(&mut self, why: Reason) {
        self.doubt.get_or_insert(why);
    }
}

/// What a run leaves for a finding, whatever its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traces {
    /// The last module that was given to be judged.
    pub module: Option<Vec<u32>>,
    /// What each stage of a command wrote, by its number and its extension.
    pub files: Vec<(usize, String, Vec<u8>)>,
}

/// One module in the hands of a [`Consumer`](super::Consumer).
pub struct Trial<'a> {
    pub(super) specimen: Specimen<'a>,
    pub(super) conditions: &'a Conditions,
    pub(super) checks: Checks,
    /// The fault that is being looked for, if it is not just any.
    pub(super) wanted: Option<&'a Fault>,
    /// A fault that the consumer went on after. It stands if no other shows.
    pub(super) set_aside: Option<Fault>,
    /// Kept only if they are asked for.
    pub(super) traces: Option<Traces>,
    /// Whether the last module that was judged was found to mean the same.
    pub(super) is_last_same: bool,
    oracle: OnceCell<Oracle>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        specimen: Specimen<'a>,
        conditions: &'a Conditions,
        wanted: Option<&'a Fault>,
    ) -> Self {
        Self {
            specimen,
            conditions,
            checks: Checks::default(),
            wanted,
            set_aside: None,
            traces: None,
            is_last_same: false,
            oracle: OnceCell::new(),
        }
    }

    /// The module to work on.
    pub fn module(&self) -> &'a [u32] {
        self.specimen.module
    }

    /// The limits to keep to.
    pub fn conditions(&self) -> &'a Conditions {
        self.conditions
    }

    /// Validates what the consumer made of the module, and compares their meanings.
    pub fn judge(&mut self, output: &[u32]) -> Result<(), Stop> {
        if let Some(traces) = &mut self.traces {
            traces.module = Some(output.to_vec());
        }
        match self.oracle()?.validate(output, &self.conditions.validator) {
            Ok(verdict) => self.checks.is_validated = verdict.map(|()| true)?,
            // What the validator does not know may be right. The interpreter still has its say.
            Err(error @ (ValidationError::TooNew { .. } | ValidationError::TooLarge { .. })) => {
                let topic = "the output is beyond the built-in validator; see --validator";
                self.checks.is_validated = false;
                self.checks.add_doubt(Reason::about(topic, error));
            }
            Err(error) => return Err(Error::Validator(error).into()),
        }
        let verdict = self.oracle()?.verdict(output)?;
        self.is_last_same = verdict == Verdict::Same;
        self.checks.add(verdict);
        Ok(())
    }

    /// Whether another fault of the same run would say more.
    pub(super) fn is_beside_the_point(&self, fault: &Fault) -> bool {
        match self.wanted {
            Some(wanted) => !wanted.recurs_as(fault),
            None => {
                self.conditions
                    .policy
                    .rule(fault, &self.specimen.case.sequence)
                    == Ruling::Known
            }
        }
    }

    pub(super) fn shader(&self) -> Result<Shader, Error> {
        // Many a synthesised original is tried as it is, and need not be read again.
        let case = self.specimen.case;
        match case.sequence.is_empty() && case.original.to_words() == self.module() {
            true => Ok(case.original.clone()),
            false => stand_in(&case.original, self.module()),
        }
    }

    pub(super) fn oracle(&self) -> Result<&Oracle, Error> {
        if let Some(oracle) = self.oracle.get() {
            return Ok(oracle);
        }
        let oracle = match self.specimen.sets {
            Sets::Drawn(first) => Oracle::with_seeds_from(&self.shader()?, first),
            Sets::Stored(sets) => Oracle::with_inputs(&self.shader()?, sets),
        };
        Ok(self.oracle.get_or_init(|| oracle))
    }
}

/// A module with the facts and the environment of the original that it came from.
pub(crate) fn stand_in(original: &Shader, words: &[u32]) -> Result<Shader, Error> {
    original.stand_in(words).map_err(Error::UnreadableVariant)
}
