//! What an open campaign tells of itself: its progress, its summary and its page.

use std::time::Duration;

use super::book::{Kept, Ledger};
use super::state::State;
use crate::campaign::page;
use crate::campaign::ranking::ranked;
use crate::campaign::summary::{Conclusion, Listed, Summary};
use crate::campaign::tally::Progress;
use crate::consumer::Error;
use crate::judge::Signature;

impl Ledger<'_> {
    fn is_open(&self, signature: &Signature, state: &State) -> bool {
        !self.is_known(signature) && !state.fixed.contains(signature)
    }

    pub fn progress(&self, elapsed: Duration, has_ended: bool) -> Progress {
        let (shelves, state) = (self.shelves(), self.state());
        Progress {
            elapsed,
            has_ended,
            variants: state.tally.clone(),
            tried_now: state.this_run.tried,
            distinct: shelves
                .findings
                .keys()
                .filter(|it| self.is_open(it, &state))
                .count() as u64,
            pending: shelves.pending.len() as u64,
            checks_meaning: state.checks_meaning,
        }
    }

    /// `shortfall` is why finding nothing would prove little.
    pub(super) fn summary(&self, shortfall: Option<String>) -> Summary {
        let (shelves, state) = (self.shelves(), self.state());
        let listed = |(signature, kept): (&Signature, &Kept)| Listed {
            seen: state.times_seen(signature).max(1),
            is_known: self.is_known(signature),
            is_fixed: state.fixed.contains(signature),
            fate: kept.fate.clone(),
            ..Listed::of(&kept.finding, &kept.path)
        };
        let findings = ranked(shelves.findings.iter().map(listed));
        let examples = shelves
            .examples
            .iter()
            .filter(|(it, _)| self.is_known(it) && state.times_seen(it) > 0);
        let is_matched = |it: &Signature| {
            state.times_seen(it) > 0
                || shelves.findings.contains_key(it) && !state.fixed.contains(it)
        };
        let known = self.campaign.conditions.policy.known.iter();
        Summary {
            conclusion: match shortfall {
                _ if !shelves.pending.is_empty() || findings.iter().any(Listed::counts) => {
                    Conclusion::Found
                }
                Some(why) => Conclusion::Inconclusive(why),
                None => Conclusion::Clear,
            },
            tally: state.tally.clone(),
            originals: state.originals.clone(),
            checks_meaning: state.checks_meaning,
            findings,
            examples: ranked(examples.map(listed)),
            unmatched: known.filter(|it| !is_matched(it)).cloned().collect(),
            pending: shelves.pending.len() as u64,
            page: self.folder.path().join(page::FILE),
        }
    }

    pub(super) fn write_page(&self, summary: &Summary) -> Result<(), Error> {
        let (shelves, state) = (self.shelves(), self.state());
        let details = |it: &Listed| Some(&shelves.findings.get(&it.signature)?.details);
        let page = page::page(&state.title, summary, &details, &state.dropped);
        self.folder.write(page::FILE, &page)
    }

    /// Saves all and sums up, also after a cancellation.
    pub fn close(
        &self,
        outcome: Result<(), Error>,
        shortfall: Option<String>,
    ) -> Result<Summary, Error> {
        let saved = self.save();
        match outcome {
            Ok(()) | Err(Error::Cancelled) => saved?,
            Err(error) => return Err(error),
        }
        let summary = self.summary(shortfall);
        self.write_page(&summary)?;
        Ok(summary)
    }
}
