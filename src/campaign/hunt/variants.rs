//! Making and trying variants on several threads.
//!
//! A variant and its inputs depend only on the seed and its position, and results are entered in
//! the order of their positions. So what is found does not depend on the number of jobs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::positions::Positions;
use crate::campaign::finding::Finding;
use crate::campaign::ledger::{Ledger, Pending};
use crate::campaign::tally::Entry;
use crate::consumer::Error;
use crate::consumer::subject::Response;
use crate::consumer::trial::{Sets, Specimen};
use crate::system::jobs::{self, locked};
use crate::system::wording::one_line;

const POLL: Duration = Duration::from_millis(50);

pub struct Variants<'a> {
    pub ledger: &'a Ledger<'a>,
    pub positions: Positions,
}

/// Results that wait for those at earlier positions.
#[derive(Default)]
struct Queue {
    entries: Mutex<BTreeMap<u64, Entry>>,
    advanced: Condvar,
}

impl Variants<'_> {
    /// Settles `pending` too, on the same threads.
    pub fn run(
        &self,
        pending: &[Pending],
        most: Option<u64>,
        deadline: Option<Instant>,
    ) -> Result<(), Error> {
        let (campaign, first) = (self.ledger.campaign, self.ledger.state().position);
        let end = most.map_or(u64::MAX, |most| first.saturating_add(most));
        let (next, queue) = (AtomicU64::new(first), Queue::default());
        let hunters = if self.positions.is_empty() {
            0
        } else {
            campaign.jobs.get()
        };
        let tasks = Vec::from_iter(pending.iter().map(Some).chain(vec![None; hunters]));
        jobs::map(&tasks, campaign.jobs, &campaign.conditions.cancel, |task| {
            if let Some(pending) = task {
                return self.ledger.settle(pending);
            }
            while deadline.is_none_or(|it| Instant::now() < it)
                && let position = next.fetch_add(1, Ordering::Relaxed)
                && position < end
            {
                self.take_turn(position, &queue)?;
            }
            Ok(())
        })
        .map(drop)
    }

    fn take_turn(&self, position: u64, queue: &Queue) -> Result<(), Error> {
        let subject = self.ledger.subject;
        let (case, words, inputs) = self.positions.variant_at(position);
        let specimen = Specimen {
            case: &case,
            module: &words,
            is_whole: true,
            artifact: &[],
            sets: Sets::Drawn(inputs),
        };
        let entry = match subject.try_on(specimen)? {
            Response::Accepted(checks) => Entry::from(&checks),
            Response::Unsupported(_) => Entry::Unsupported,
            Response::Failed(fault) => match subject.objection_to(specimen)? {
                None => {
                    return self.enter_failure(
                        position,
                        self.ledger.finding(specimen, fault),
                        queue,
                    );
                }
                Some(error) => {
                    self.ledger.campaign.warn(format_args!(
                        "variant {position} of seed {}, from {}, is not valid, which is a bug in spirv-morph: {}",
                        self.positions.seed,
                        case.name,
                        one_line(error)
                    ));
                    Entry::NotJudged("the variant is not valid".into())
                }
            },
        };
        self.enter(position, entry, &mut locked(&queue.entries), queue);
        Ok(())
    }

    fn enter_failure(
        &self,
        position: u64,
        mut finding: Finding,
        queue: &Queue,
    ) -> Result<(), Error> {
        let ledger = self.ledger;
        let mut entries = locked(&queue.entries);
        while ledger.state().position != position && ledger.subject.check_cancel().is_ok() {
            let waited = queue.advanced.wait_timeout(entries, POLL);
            entries = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let behind = position - ledger.state().position;
        finding.record.number = ledger.state().tried_in_all() + behind;
        if behind > 0 {
            // An earlier result will never come. So this is saved out of turn and not counted, as
            // its variant is tried again on resuming.
            ledger.save_failure(finding, false)?;
            return Err(Error::Cancelled);
        }
        let (entry, pending) = ledger.enter(finding)?;
        self.enter(position, entry, &mut entries, queue);
        drop(entries);
        pending.map_or(Ok(()), |it| ledger.save().and_then(|()| ledger.settle(&it)))
    }

    /// Enters each result whose turn has come.
    fn enter(
        &self,
        position: u64,
        entry: Entry,
        entries: &mut BTreeMap<u64, Entry>,
        queue: &Queue,
    ) {
        entries.insert(position, entry);
        let mut state = self.ledger.state();
        while let Some(entry) = entries.remove(&state.position) {
            state.position += 1;
            state.enter(&entry);
        }
        queue.advanced.notify_all();
    }
}
