//! Counting modules. Each one that is tried ends in exactly one way.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::consumer::trial::Checks;
use crate::judge::FaultClass;
use crate::system::wording::counted;

/// How one module ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Entry {
    Passed { is_compared: bool },
    Finding(FaultClass),
    Known(FaultClass),
    Unsupported,
    NotJudged(String),
}

impl Entry {
    pub fn of_failure(class: FaultClass, is_known: bool) -> Self {
        match is_known {
            true => Self::Known(class),
            false => Self::Finding(class),
        }
    }
}

impl From<&Checks> for Entry {
    fn from(checks: &Checks) -> Self {
        match &checks.doubt {
            Some(why) => Self::NotJudged(why.topic().to_owned()),
            None => Self::Passed {
                is_compared: checks.is_compared,
            },
        }
    }
}

/// How many modules ended in each way. The five counts after `tried` add up to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub tried: u64,
    /// Every check that was due was made, and showed no fault.
    pub passed: u64,
    /// It failed, by a cause that is not known.
    pub findings: u64,
    /// It failed, by a known cause.
    pub known: u64,
    /// It is beyond the consumer's stated limits.
    pub unsupported: u64,
    /// No fault showed, but a check that was due could not be made.
    pub not_judged: u64,
    /// Why not, and how often.
    pub reasons: BTreeMap<String, u64>,
    /// Of those that passed or failed, how many had their meaning compared.
    pub compared: u64,
}

impl Tally {
    pub(super) fn add(&mut self, entry: &Entry) {
        let is_wrong = |class: &FaultClass| *class == FaultClass::WrongResult;
        let (count, is_compared) = match entry {
            Entry::Passed { is_compared } => (&mut self.passed, *is_compared),
            Entry::Finding(class) => (&mut self.findings, is_wrong(class)),
            Entry::Known(class) => (&mut self.known, is_wrong(class)),
            Entry::Unsupported => (&mut self.unsupported, false),
            Entry::NotJudged(reason) => {
                *self.reasons.entry(reason.clone()).or_default() += 1;
                (&mut self.not_judged, false)
            }
        };
        *count += 1;
        self.tried += 1;
        self.compared += u64::from(is_compared);
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        let pairs = [
            (&mut self.tried, other.tried),
            (&mut self.passed, other.passed),
            (&mut self.findings, other.findings),
            (&mut self.known, other.known),
            (&mut self.unsupported, other.unsupported),
            (&mut self.not_judged, other.not_judged),
            (&mut self.compared, other.compared),
        ];
        for (count, more) in pairs {
            *count = count.saturating_add(more);
        }
        add_counts(&mut self.reasons, &other.reasons);
    }

    /// A failure may only be seen to be known once it is reduced.
    pub(super) fn recount_as_known(&mut self) {
        if let Some(rest) = self.findings.checked_sub(1) {
            (self.findings, self.known) = (rest, self.known + 1);
        }
    }

    /// Why finding nothing among these variants would prove little.
    pub(super) fn shortfall(&self) -> Option<String> {
        if self.passed + self.findings + self.known == 0 {
            Some("this run judged no variant".into())
        } else if self.not_judged > self.compared {
            let outputs = counted(self.compared + self.not_judged, "output");
            Some(format!(
                "this run could judge only {} of {outputs}",
                self.compared
            ))
        } else {
            None
        }
    }
}

pub(super) fn add_counts<K: Clone + Ord>(counts: &mut BTreeMap<K, u64>, other: &BTreeMap<K, u64>) {
    for (key, more) in other {
        let count = counts.entry(key.clone()).or_default();
        *count = count.saturating_add(*more);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            passed,
            known,
            unsupported,
            not_judged,
            ..
        } = self;
        let findings = counted(self.findings, "finding");
        write!(
            f,
            "{passed} passed, {findings}, {known} known, {unsupported} unsupported, {not_judged} not judged"
        )
    }
}

/// How a hunt is going. It displays as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Since this run began.
    pub elapsed: Duration,
    /// The variants of the whole campaign.
    pub variants: Tally,
    /// How many of them this run has tried.
    pub tried_now: u64,
    /// How many signatures have a finding that counts.
    pub distinct: u64,
    /// How many failures wait to be reduced, or are being so.
    pub pending: u64,
    /// False if the consumer gives nothing to compare.
    pub checks_meaning: bool,
    /// Whether this is the run's last word.
    pub has_ended: bool,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, variants) = (self.elapsed.as_secs_f64(), &self.variants);
        let rate = self.tried_now as f64 / seconds.max(0.001);
        let tried = counted(variants.tried, "variant");
        write!(
            f,
            "{seconds:.0} s: {tried}, {rate:.1}/s: {variants}; {} distinct",
            self.distinct
        )?;
        if self.pending > 0 {
            write!(f, ", reducing {}", self.pending)?;
        }
        if !self.checks_meaning {
            write!(f, "; meaning not checked")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_nothing_counts_only_if_half_of_the_outputs_were_judged() {
        let shortfall = |entries: &[&Entry]| {
            let mut tally = Tally::default();
            entries.iter().for_each(|it| tally.add(it));
            tally.shortfall()
        };
        let (same, doubt) = (
            &Entry::Passed { is_compared: true },
            &Entry::NotJudged("why".into()),
        );
        let (crash, wrong) = (
            &Entry::Known(FaultClass::Crash),
            &Entry::Known(FaultClass::WrongResult),
        );
        assert_eq!(shortfall(&[same, doubt, &Entry::Unsupported]), None);
        assert_eq!(shortfall(&[wrong, doubt]), None);
        assert_eq!(shortfall(&[crash]), None);
        assert_eq!(
            shortfall(&[same, crash, doubt, doubt]).unwrap(),
            "this run could judge only 1 of 3 outputs"
        );
        assert_eq!(
            shortfall(&[&Entry::Unsupported]).unwrap(),
            "this run judged no variant"
        );
    }
}
