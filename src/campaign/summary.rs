//! How a campaign stands after a run.

use std::fmt;
use std::path::{Path, PathBuf};

use super::fate::Fate;
use super::finding::Finding;
use super::finding::record::Repeatability;
use super::ranking::InstructionSet;
use super::tally::Tally;
use crate::judge::reduce::instruction_count;
use crate::judge::{FaultClass, Signature};
use crate::system::wording::counted;

/// How a campaign stands after a run. It displays as the command prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// What it comes to.
    pub conclusion: Conclusion,
    /// The variants or artifacts, of earlier runs too unless the consumer or the corpus changed.
    pub tally: Tally,
    /// The originals of a hunt.
    pub originals: Tally,
    /// False if the consumer gives nothing to compare, so that no wrong result can show.
    pub checks_meaning: bool,
    /// One for each signature: the gravest and most distinct first, and known and fixed ones last.
    pub findings: Vec<Listed>,
    /// One of what each known signature matched. It may be another fault than the list's.
    pub examples: Vec<Listed>,
    /// The known signatures that nothing matched.
    pub unmatched: Vec<Signature>,
    /// How many failures are saved but not yet shrunk.
    pub pending: u64,
    /// The HTML page of all this.
    pub page: PathBuf,
}

/// What a run comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// It looked, and there is no fault but known ones.
    Clear,
    /// There is a fault that is not known.
    Found,
    /// It saw no fault, but could not look well enough, for this reason.
    Inconclusive(String),
}

/// A finding in a [`Summary`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listed {
    /// What its failures share.
    pub signature: Signature,
    /// Where [`Finding::read`](super::Finding::read) finds it.
    pub folder: PathBuf,
    /// The way in which it fails.
    pub class: FaultClass,
    /// The part of the consumer that fails, if it has several.
    pub stage: Option<String>,
    /// The first pass that goes wrong, where that is known.
    pub pass: Option<String>,
    /// How many modules failed so.
    pub seen: u64,
    /// The length of its sequence.
    pub steps: u64,
    /// The size of its smallest module.
    pub instructions: u64,
    /// Whether that is a reduction of the variant.
    pub is_reduced: bool,
    /// Whether it failed only now and then.
    pub is_flaky: bool,
    /// Whether the policy lists it.
    pub is_known: bool,
    /// Whether a recheck found that it no longer shows a fault that counts.
    pub is_fixed: bool,
    /// What this run's recheck made of it, if an earlier run found it.
    pub fate: Option<Fate>,
    pub(super) instruction_set: InstructionSet,
}

impl Listed {
    /// As a finding is by itself: seen once, and neither known nor fixed.
    pub(super) fn of(finding: &Finding, folder: &Path) -> Self {
        let (record, module) = (&finding.record, finding.reduced.as_ref());
        let module = module.unwrap_or(&finding.variant);
        Self {
            signature: record.signature.clone(),
            folder: folder.to_owned(),
            class: record.fault.class,
            stage: record.fault.stage.clone(),
            pass: record.pass.clone(),
            seen: 1,
            steps: finding.case.sequence.len() as u64,
            instructions: instruction_count(module) as u64,
            is_reduced: finding.is_reduced(),
            is_flaky: record.repeatability == Repeatability::Flaky,
            is_known: false,
            is_fixed: false,
            fate: None,
            instruction_set: InstructionSet::of(module),
        }
    }

    /// The pass, or else the stage.
    pub(super) fn place(&self) -> Option<&str> {
        self.pass.as_deref().or(self.stage.as_deref())
    }

    /// Whether it makes the conclusion [`Conclusion::Found`].
    pub fn counts(&self) -> bool {
        !self.is_known && !self.is_fixed
    }

    pub(super) fn marks(&self) -> Vec<String> {
        let fate = match &self.fate {
            None if self.is_fixed => Some(Fate::Fixed.to_string()),
            None | Some(Fate::StillFailing) => None,
            Some(fate) => Some(fate.to_string()),
        };
        let marks = [(self.is_flaky, "flaky"), (self.is_known, "known")].into_iter();
        marks
            .filter(|it| it.0)
            .map(|it| it.1.to_owned())
            .chain(fate)
            .collect()
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = [
            format!("seen {}", counted(self.seen, "time")),
            counted(self.instructions, "instruction"),
        ];
        let about = [&sizes[..], &self.marks()].concat().join(", ");
        write!(
            f,
            "{}\n  {about}: {}",
            self.signature,
            self.folder.display()
        )
    }
}

impl Summary {
    /// What it comes to, in a few words.
    pub(super) fn headline(&self) -> String {
        let new = self.findings.iter().filter(|it| it.counts()).count();
        match (&self.conclusion, new) {
            (_, 1..) => counted(new, "new cause"),
            (Conclusion::Found, 0) => "Failures that are yet to be examined".into(),
            (Conclusion::Clear, 0) => "No new cause".into(),
            (Conclusion::Inconclusive(_), 0) => "Inconclusive".into(),
        }
    }

    /// The counts, and what they leave out.
    pub(super) fn count_lines(&self) -> Vec<String> {
        let distinct = self.findings.iter().filter(|it| it.counts()).count();
        let Self {
            tally, originals, ..
        } = self;
        let reasons = |tally: &Tally| {
            Vec::from_iter(
                tally
                    .reasons
                    .iter()
                    .map(|(reason, count)| format!("  {count} not judged: {reason}")),
            )
        };
        let mut lines = vec![format!(
            "{} tried: {tally}; {distinct} distinct",
            tally.tried
        )];
        lines.extend(reasons(tally));
        if originals.tried > 0 {
            lines.push(format!(
                "{}: {originals}",
                counted(originals.tried, "original")
            ));
            lines.extend(reasons(originals));
        }
        lines
    }

    /// What keeps the run from being all that it seems.
    pub(super) fn caveats(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.pending > 0 {
            lines.push(format!(
                "{} not yet shrunk; run this again to go on.",
                counted(self.pending, "finding")
            ));
        }
        if !self.checks_meaning {
            lines.push(
                "Meaning was not checked: there is no {out} to compare, and no device that runs shaders.".into(),
            );
        }
        if let Conclusion::Inconclusive(why) = &self.conclusion {
            lines.push(format!("Inconclusive: nothing was found, but {why}."));
        }
        lines
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.count_lines()
            .iter()
            .try_for_each(|it| writeln!(f, "{it}"))?;
        let (fixed, open): (Vec<_>, Vec<_>) = self.findings.iter().partition(|it| it.is_fixed);
        let (mut known, new): (Vec<_>, Vec<_>) = open.into_iter().partition(|it| it.is_known);
        known.extend(&self.examples);
        new.iter().try_for_each(|it| writeln!(f, "\n{it}"))?;
        for (heading, listed) in [("Known", known), ("Fixed", fixed)] {
            if !listed.is_empty() {
                writeln!(f, "\n{heading}:")?;
                listed.iter().try_for_each(|it| writeln!(f, "{it}"))?;
            }
        }
        if !self.unmatched.is_empty() {
            writeln!(f, "\nKnown, and never matched:")?;
            self.unmatched
                .iter()
                .try_for_each(|it| writeln!(f, "  {it}"))?;
        }
        writeln!(f)?;
        self.caveats()
            .iter()
            .try_for_each(|it| writeln!(f, "{it}"))?;
        writeln!(f, "See {}", self.page.display())
    }
}
