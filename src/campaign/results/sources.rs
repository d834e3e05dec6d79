//! The results of each kind of run.

use std::path::Path;

use super::{Compared, Counts, Entry, Results, State};
use crate::campaign::fate::Fate;
use crate::campaign::finding::Finding;
use crate::campaign::recheck::Rechecked;
use crate::campaign::reduce::Reduced;
use crate::campaign::reduce_stored::Reductions;
use crate::campaign::summary::{Conclusion, Listed, Summary};
use crate::judge::Verdict;
use crate::module::Sequence;
use crate::system::wording::counted;

impl Entry {
    fn bare(folder: Option<&Path>, state: State, detail: Option<String>) -> Self {
        Self {
            folder: folder.map(Path::to_owned),
            cause: None,
            class: None,
            stage: None,
            pass: None,
            instructions: None,
            new: state == State::New,
            state,
            detail,
            seen: None,
            flaky: false,
            reduced: false,
        }
    }

    fn of(listed: &Listed, state: State, detail: Option<String>) -> Self {
        Self {
            cause: Some(listed.signature.clone()),
            class: Some(listed.class),
            stage: listed.stage.clone(),
            pass: listed.pass.clone(),
            instructions: Some(listed.instructions),
            flaky: listed.is_flaky,
            reduced: listed.is_reduced,
            ..Self::bare(Some(&listed.folder), state, detail)
        }
    }

    /// If the folder cannot be read, the run has said so in `detail`.
    fn stored(folder: &Path, state: State, detail: Option<String>) -> Self {
        match Finding::read(folder) {
            Ok(finding) => Self::of(&Listed::of(&finding, folder), state, detail),
            Err(_) => Self::bare(Some(folder), state, detail),
        }
    }
}

fn detail_of(fate: &Fate) -> Option<String> {
    match fate {
        Fate::Fixed | Fate::StillFailing => None,
        Fate::NotChecked(why) => Some(why.clone()),
        _ => Some(fate.to_string()),
    }
}

impl From<&Summary> for Results {
    fn from(summary: &Summary) -> Self {
        let entry = |it: &Listed| {
            let state = match (it.is_fixed, it.is_known) {
                (true, _) => State::Fixed,
                (false, true) => State::Known,
                (false, false) => State::New,
            };
            Entry {
                seen: Some(it.seen),
                ..Entry::of(it, state, it.fate.as_ref().and_then(detail_of))
            }
        };
        let entries = summary.findings.iter().chain(&summary.examples).map(entry);
        Self {
            campaign: Some(Counts {
                variants: summary.tally.clone(),
                originals: summary.originals.clone(),
                pending: summary.pending,
                checks_meaning: summary.checks_meaning,
                never_matched: summary.unmatched.clone(),
                page: Some(summary.page.clone()),
            }),
            remarks: [summary.count_lines(), summary.caveats()].concat(),
            ..Self::new(&summary.conclusion, summary.headline(), entries.collect())
        }
    }
}

impl From<&Rechecked> for Results {
    fn from(rechecked: &Rechecked) -> Self {
        let entries = rechecked.0.iter().map(|(folder, fate)| {
            let state = match fate {
                Fate::Fixed => State::Fixed,
                Fate::StillFailing => State::StillFailing,
                Fate::Changed(_) | Fate::Unsupported(_) => State::Changed,
                Fate::NotChecked(_) => State::NotChecked,
            };
            Entry {
                new: matches!(fate, Fate::Changed(_)),
                ..Entry::stored(folder, state, detail_of(fate))
            }
        });
        Self::new(
            &rechecked.conclusion(),
            rechecked.counts(),
            entries.collect(),
        )
    }
}

fn state_of(reduced: &Reduced) -> State {
    match reduced.is_minimal {
        true => State::Reduced,
        false => State::StoppedEarly,
    }
}

fn of_reductions(entries: Vec<Entry>) -> Results {
    let done = entries
        .iter()
        .filter(|it| it.state == State::Reduced)
        .count();
    let headline = format!(
        "{done} of {} reduced to the end",
        counted(entries.len(), "module")
    );
    let conclusion = match done == entries.len() {
        true => Conclusion::Clear,
        false => Conclusion::Inconclusive(format!("only {headline}")),
    };
    Results::new(&conclusion, headline, entries)
}

impl From<&Reductions> for Results {
    fn from(reductions: &Reductions) -> Self {
        let entries = reductions.0.iter().map(|(folder, outcome)| match outcome {
            Ok(reduced) => Entry::stored(folder, state_of(reduced), Some(reduced.to_string())),
            Err(why) => Entry::stored(folder, State::NotReduced, Some(why.clone())),
        });
        of_reductions(entries.collect())
    }
}

impl From<&Reduced> for Results {
    fn from(reduced: &Reduced) -> Self {
        of_reductions(vec![Entry {
            cause: Some(reduced.fault.signature(&Sequence::default())),
            class: Some(reduced.fault.class),
            stage: reduced.fault.stage.clone(),
            instructions: Some(reduced.instructions() as u64),
            reduced: true,
            ..Entry::bare(None, state_of(reduced), Some(reduced.to_string()))
        }])
    }
}

impl Results {
    /// Of two modules that were compared on `tried` sets of inputs. `seed` drew the set that gave
    /// the verdict, if that was drawn.
    pub fn of_comparison(verdict: &Verdict, seed: Option<u64>, tried: u64) -> Self {
        let (conclusion, headline, reason) = match verdict {
            Verdict::Same => (Conclusion::Clear, "The same", None),
            Verdict::Different(why) => (Conclusion::Found, "Different", Some(why)),
            Verdict::Inconclusive(why) => (
                Conclusion::Inconclusive(why.to_string()),
                "Inconclusive",
                Some(why),
            ),
        };
        Self {
            reason: reason.map(ToString::to_string),
            remarks: vec![verdict.to_string()],
            comparison: Some(Compared { seed, tried }),
            ..Self::new(&conclusion, headline.into(), Vec::new())
        }
    }
}
