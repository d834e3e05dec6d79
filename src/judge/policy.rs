//! What counts: the one place where a fault becomes unsupported, known or new.

use std::fmt;
use std::str::FromStr;

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::fault::{Fault, FaultClass};
use super::known::Known;
use super::signature::Signature;
use crate::engine::Profile;
use crate::module::Sequence;

/// A regular expression in [regex-lite's syntax](regex_lite#syntax), whose `^` and `$` match at
/// each line. It is matched against a message without its warnings and notes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Regex);

/// Why a text is no [`Pattern`].
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct PatternError(regex_lite::Error);

impl Pattern {
    pub(crate) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let regex = RegexBuilder::new(text).multi_line(true).build();
        regex.map(Self).map_err(PatternError)
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

/// Decides which faults count, for a campaign and for [`check`](crate::harness::check) alike.
///
/// ```
/// use spirv_morph::{Fault, FaultClass, Policy, Ruling, Sequence};
///
/// let mut policy = Policy::default();
/// policy.unsupported.push("not yet".parse()?);
/// let rule = |text| policy.rule(&Fault::new(FaultClass::Rejection, text), &Sequence::default());
/// assert_eq!(rule("error: not yet written"), Ruling::Unsupported);
/// assert_eq!(rule("warning: not yet written\nerror: lost"), Ruling::New);
/// # Ok::<(), spirv_morph::PatternError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// The signatures to count and go on past.
    pub known: Known,
    /// A rejection that one of these matches is no fault.
    pub unsupported: Vec<Pattern>,
    /// Where it matches, its captures, or else the whole match, make the signature.
    pub signature: Option<Pattern>,
    /// No module that is made of a failing one gains what it excludes.
    pub(crate) profile: Profile,
}

/// What a [`Policy`] makes of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruling {
    /// The consumer stated one of its limits.
    Unsupported,
    /// Its signature is listed.
    Known,
    /// It is a finding.
    New,
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unsupported => "unsupported",
            Self::Known => "known",
            Self::New => "new",
        })
    }
}

impl Policy {
    /// Also takes what a profile lists as its consumer's ways of saying "unsupported", and blames
    /// the consumer for no reduced or rewritten module that has gained what the profile excludes.
    pub fn with_profile(mut self, profile: &Profile) -> Self {
        // A profile has checked its patterns.
        for text in profile.unsupported_messages() {
            if self.unsupported.iter().all(|it| it.0.as_str() != text) {
                self.unsupported.extend(text.parse());
            }
        }
        self.profile = profile.clone();
        self
    }

    /// By the fault's own [signature](Self::signature_of) alone: whether a known cause explains it
    /// takes a run of the consumer. `sequence` made the module.
    pub fn rule(&self, fault: &Fault, sequence: &Sequence) -> Ruling {
        if self.is_unsupported(fault) {
            Ruling::Unsupported
        } else if self.known.contains(&self.signature_of(fault, sequence)) {
            Ruling::Known
        } else {
            Ruling::New
        }
    }

    /// [`Fault::signature`], unless [`Self::signature`] matches.
    pub fn signature_of(&self, fault: &Fault, sequence: &Sequence) -> Signature {
        self.captured_signature(fault)
            .unwrap_or_else(|| fault.signature(sequence))
    }

    pub(crate) fn is_unsupported(&self, fault: &Fault) -> bool {
        fault.class == FaultClass::Rejection && {
            let text = fault.without_warnings();
            self.unsupported.iter().any(|it| it.is_in(&text))
        }
    }

    /// What a fault goes by, unless only its module can tell it from others.
    pub(crate) fn signature_by_message(&self, fault: &Fault) -> Option<Signature> {
        let own = || (!fault.is_nameless()).then(|| fault.signature(&Sequence::default()));
        self.captured_signature(fault).or_else(own)
    }

    /// What a failure goes by as long as its module is not reduced.
    pub(crate) fn signature_in(&self, fault: &Fault, case: &Case) -> Signature {
        match self.goes_by_kinds(fault) && case.sequence.is_empty() {
            true => Signature::new(fault.class, &format!("the original {}", case.name)),
            false => self.signature_of(fault, &case.sequence),
        }
    }

    /// Whether, short of reducing its module, it has a signature only once its sequence is shrunk.
    pub(crate) fn goes_by_kinds(&self, fault: &Fault) -> bool {
        fault.class == FaultClass::WrongResult && self.captured_signature(fault).is_none()
    }

    /// What shrinking and reducing must hold.
    pub(crate) fn are_alike(&self, wanted: &Fault, found: &Fault) -> bool {
        match (
            self.captured_signature(wanted),
            self.captured_signature(found),
        ) {
            (None, None) => wanted.resembles(found),
            (wanted, found) => wanted == found,
        }
    }

    pub(crate) fn captured_signature(&self, fault: &Fault) -> Option<Signature> {
        let Pattern(pattern) = self.signature.as_ref()?;
        let text = fault.without_warnings();
        let found = pattern.captures(&text)?;
        let groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
        let detail = Vec::from_iter(groups.map(|it| it.as_str())).join(" ");
        Some(Signature::new(fault.class, &detail))
    }
}
