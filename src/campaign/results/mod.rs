//! What a run came to, in one form for every subcommand, for scripts and for a CI system's pages.

mod junit;
mod markdown;
mod sources;

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::document::Part;
use super::finding::Finding;
use super::summary::Conclusion;
use super::tally::Tally;
use crate::judge::{FaultClass, Signature};

/// Raised only when a field is dropped or changes its meaning.
const FORMAT: u32 = 1;

/// The results of a run, to write as JSON, JUnit XML or Markdown.
///
/// It is made from a [`Summary`](super::Summary), [`Rechecked`](super::Rechecked),
/// [`Reductions`](super::Reductions) or [`Reduced`](super::Reduced). That reads the folders of the
/// findings, as writing may, and starts no program.
///
/// ```
/// use spirv_morph::Verdict;
/// use spirv_morph::campaign::Results;
///
/// let results = Results::of_comparison(&Verdict::Same, Some(0), 64);
/// assert!(results.to_json().contains(r#""outcome": "clear""#));
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    format: u32,
    outcome: Outcome,
    /// Why it is inconclusive, or how two modules differ.
    reason: Option<String>,
    findings: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    campaign: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Compared>,
    #[serde(skip)]
    headline: String,
    /// For a person: the counts, and what keeps the run from being all that it seems.
    #[serde(skip)]
    remarks: Vec<String>,
}

/// As the exit statuses 0, 1 and 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Clear,
    Found,
    Inconclusive,
}

#[derive(Clone, Debug, Serialize)]
struct Entry {
    /// None for a module that is no finding's.
    #[serde(serialize_with = "lossy")]
    folder: Option<PathBuf>,
    /// None if the folder cannot be read, as are the next four.
    cause: Option<Signature>,
    class: Option<FaultClass>,
    stage: Option<String>,
    pass: Option<String>,
    instructions: Option<u64>,
    new: bool,
    state: State,
    detail: Option<String>,
    seen: Option<u64>,
    flaky: bool,
    reduced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    New,
    Known,
    Fixed,
    StillFailing,
    Changed,
    NotChecked,
    Reduced,
    StoppedEarly,
    NotReduced,
}

#[derive(Clone, Debug, Serialize)]
struct Counts {
    variants: Tally,
    originals: Tally,
    pending: u64,
    checks_meaning: bool,
    never_matched: Vec<Signature>,
    #[serde(serialize_with = "lossy")]
    page: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
struct Compared {
    seed: Option<u64>,
    tried: u64,
}

/// JSON cannot hold a path that is not UTF-8, and serde would refuse the whole for it.
fn lossy<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref()
        .map(Path::to_string_lossy)
        .serialize(serializer)
}

impl Results {
    fn new(conclusion: &Conclusion, headline: String, findings: Vec<Entry>) -> Self {
        let (outcome, reason) = match conclusion {
            Conclusion::Clear => (Outcome::Clear, None),
            Conclusion::Found => (Outcome::Found, None),
            Conclusion::Inconclusive(why) => (Outcome::Inconclusive, Some(why.clone())),
        };
        Self {
            format: FORMAT,
            outcome,
            reason,
            findings,
            campaign: None,
            comparison: None,
            headline,
            remarks: Vec::new(),
        }
    }

    /// What `--json` prints. Later releases may add fields.
    pub fn to_json(&self) -> String {
        // Only a map whose keys are not strings could fail.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl State {
    /// None for one that is set aside, and so neither passes nor fails.
    fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Known => None,
            Self::Fixed | Self::Reduced => Some(Outcome::Clear),
            Self::New | Self::StillFailing | Self::Changed => Some(Outcome::Found),
            Self::NotChecked | Self::StoppedEarly | Self::NotReduced => Some(Outcome::Inconclusive),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Known => "known",
            Self::Fixed => "fixed",
            Self::StillFailing => "still failing",
            Self::Changed => "changed",
            Self::NotChecked => "not checked",
            Self::Reduced => "reduced",
            Self::StoppedEarly => "stopped early",
            Self::NotReduced => "not reduced",
        }
    }
}

impl Entry {
    fn folder_name(&self) -> Option<String> {
        self.folder.as_ref().map(|it| it.display().to_string())
    }

    fn name(&self) -> String {
        let cause = self.cause.as_ref().map(Signature::to_string);
        cause.or_else(|| self.folder_name()).unwrap_or_default()
    }

    /// The report of one that fails the run. A CI system may keep nothing else of it.
    fn account(&self) -> Option<Vec<Part>> {
        let fails = self.state.outcome() == Some(Outcome::Found);
        let folder = self.folder.as_ref().filter(|_| fails)?;
        Some(Finding::read(folder).ok()?.account())
    }
}
