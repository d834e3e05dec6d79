//! From a pending failure to a finding.

use std::sync::PoisonError;
use std::time::Duration;

use super::book::{Ledger, Origin, Pending, Shelves};
use super::folder::Predecessor;
use super::state;
use crate::campaign::blame::blame;
use crate::campaign::finding::Finding;
use crate::campaign::finding::record::Repeatability;
use crate::campaign::options::Event;
use crate::campaign::reduce::{obstacle, reduce};
use crate::campaign::refine::refine;
use crate::consumer::Error;
use crate::judge::{FaultClass, Signature};

/// A finding with no more steps is not challenged, which would mean reducing a module again.
const SHORT_ENOUGH: usize = 6;
const POLL: Duration = Duration::from_millis(50);

impl Ledger<'_> {
    /// Confirms, shrinks and reduces a pending finding, and keeps it if it is the best of its
    /// signature.
    pub fn settle(&self, pending: &Pending) -> Result<(), Error> {
        let mut finding = pending.finding.clone();
        // One that was saved out of turn is counted when its variant is tried again.
        let awaits_count = self.is_unnamed(&finding)
            && pending.origin != Origin::Shelf
            && finding.record.number < self.state().tried_in_all();
        let has_recurred = refine(&mut finding, self.subject, self.versions())?;
        match pending.origin {
            _ if has_recurred => self.vouch_for(&finding),
            Origin::ThisRun
            | Origin::EarlierRun {
                is_same_build: true,
            } => {}
            // It is no sign of flakiness that another build does not show it.
            _ => finding.record.repeatability = Repeatability::Unconfirmed,
        }
        let signature = finding.record.signature.clone();
        let ticket = pending.ticket;
        self.shelves().shrunk.insert(ticket, signature.clone());
        self.settled.notify_all();
        if self.campaign.reduces
            && obstacle(&finding).is_none()
            && self.is_worth_reducing(&finding, pending.ticket)?
        {
            reduce(&mut finding, self.subject, None)?;
            self.subject.check_cancel()?;
        }
        blame(&mut finding, self.subject)?;
        let mut shelves = self.shelves();
        let has_failed = has_recurred || pending.origin == Origin::ThisRun;
        let (path, is_news) = self.shelve(&mut shelves, finding, has_failed)?;
        let predecessor = match pending.origin {
            Origin::EarlierRun { .. } => Predecessor::Keep,
            Origin::ThisRun | Origin::Shelf => Predecessor::Delete,
        };
        self.folder.retire(&pending.path, &path, predecessor)?;
        shelves.pending.remove(&ticket);
        shelves.shrunk.remove(&ticket);
        drop(shelves);
        self.settled.notify_all();
        if awaits_count {
            let mut state = self.state();
            state::count(&mut state.counts, &signature);
            if self.is_known(&signature) {
                state.tally.recount_as_known();
            }
        }
        self.save()?;
        if is_news {
            (self.campaign.observer)(Event::Found(&signature, &path));
            self.write_page(&self.summary(None))?;
        }
        Ok(())
    }

    /// It waits for earlier failures that have its signature, or may get it when they are shrunk,
    /// so that the answer is the same for any number of jobs.
    fn is_worth_reducing(&self, finding: &Finding, ticket: u64) -> Result<bool, Error> {
        let signature = &finding.record.signature;
        let mut shelves = self.shelves();
        let is_wrong = |it: &Signature| it.is_of(FaultClass::WrongResult);
        let has_rival = |shelves: &Shelves| {
            let mut earlier = shelves.pending.range(..ticket);
            earlier.any(|(ticket, saved)| match shelves.shrunk.get(ticket) {
                Some(shrunk) => shrunk == signature,
                None => saved == signature || is_wrong(saved) && is_wrong(signature),
            })
        };
        while has_rival(&shelves) {
            self.subject.check_cancel()?;
            let waited = self.settled.wait_timeout(shelves, POLL);
            shelves = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let promise = |it: &Finding| {
            (
                it.record.repeatability,
                it.case.sequence.len().max(SHORT_ENOUGH),
            )
        };
        let kept = shelves.findings.get(signature);
        Ok(
            match kept.filter(|_| !self.state().fixed.contains(signature)) {
                Some(kept) => promise(finding) < promise(&kept.finding),
                None => !self.is_known(signature),
            },
        )
    }
}
