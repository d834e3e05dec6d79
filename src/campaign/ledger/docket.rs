//! Shares the work of a run among its jobs.
//!
//! Results are settled one at a time, in the order of their variants, so that what is found does
//! not depend on the number of jobs. Meanwhile the other jobs hunt on, and prepare the failures that
//! are next in line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::book::Ledger;
use super::dossier::{Dossier, Source};
use crate::campaign::finding::Finding;
use crate::campaign::tally::Entry;
use crate::consumer::Error;
use crate::judge::cause::Explanation;
use crate::judge::{FaultClass, Signature};
use crate::system::jobs::{self, locked};

/// How far hunting may run ahead of what is settled. So it is also how soon steering can start.
const LEAD: u64 = 1024;
/// How many failures are prepared ahead. By the turn of later ones, more causes may be known.
const LOOKAHEAD: usize = 32;
const POLL: Duration = Duration::from_millis(50);

pub enum Tried {
    Ended(Entry),
    Failed(Box<Finding>),
}

/// The variants of a hunt.
pub struct Supply<'a> {
    pub positions: Range<u64>,
    pub deadline: Option<Instant>,
    pub try_at: &'a (dyn Fn(u64) -> Result<Tried, Error> + Sync),
}

/// A place in line. What waited at the start comes before all variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ticket {
    Waiting(usize),
    Variant(u64),
}

type Likeness = (FaultClass, Option<Signature>);

enum Slot {
    Ended(Entry),
    Failed(Box<Dossier>),
    /// A job has it.
    Taken(Option<Likeness>),
}

enum Task {
    Try(u64),
    Settle(Box<Dossier>),
    Explain(Box<Dossier>),
    Investigate(Box<Dossier>),
}

struct Line {
    slots: BTreeMap<Ticket, Slot>,
    untried: Range<u64>,
}

struct Docket<'a> {
    ledger: &'a Ledger<'a>,
    supply: Option<Supply<'a>>,
    first: u64,
    line: Mutex<Line>,
    moved: Condvar,
}

impl Ledger<'_> {
    /// Settles the failures that are waiting, and then each variant of the supply.
    pub fn work_through(&self, waiting: Vec<Dossier>, supply: Option<Supply>) -> Result<(), Error> {
        let waiting = waiting.into_iter().enumerate();
        let untried = supply.as_ref().map_or(0..0, |it| it.positions.clone());
        let docket = Docket {
            ledger: self,
            supply,
            first: untried.start,
            line: Mutex::new(Line {
                slots: waiting
                    .map(|(at, it)| (Ticket::Waiting(at), Slot::Failed(it.into())))
                    .collect(),
                untried,
            }),
            moved: Condvar::new(),
        };
        let seen = Vec::from_iter(self.state().counts.keys().cloned());
        docket.steer_round(&seen, docket.first);
        let (jobs, cancel) = (self.campaign.jobs, &self.campaign.conditions.cancel);
        let outcome = jobs::map(&vec![(); jobs.get()], jobs, cancel, |()| docket.work());
        let saved = docket.save_the_rest();
        outcome.and(saved)?;
        // What was pending and did not fail again is rechecked like any older finding.
        self.recheck_inherited(true)
    }
}

impl Docket<'_> {
    fn work(&self) -> Result<(), Error> {
        let mut line = locked(&self.line);
        loop {
            self.ledger.subject.check_cancel()?;
            self.enter_ended(&mut line);
            let Some((ticket, task)) = self.next_task(&mut line) else {
                if line.slots.is_empty() {
                    return Ok(());
                }
                let wait = || {
                    self.moved
                        .wait_timeout(line, POLL)
                        .unwrap_or_else(PoisonError::into_inner)
                };
                line = self.ledger.budget.spend(wait).0;
                continue;
            };
            drop(line);
            let (slot, outcome) = self.perform(ticket, task);
            line = locked(&self.line);
            match slot {
                Some(slot) => line.slots.insert(ticket, slot),
                None => line.slots.remove(&ticket),
            };
            self.moved.notify_all();
            outcome?;
        }
    }

    fn enter_ended(&self, line: &mut Line) {
        while let Some(first) = line.slots.first_entry()
            && let Slot::Ended(entry) = first.get()
        {
            let mut state = self.ledger.state();
            state.position += 1;
            state.enter(entry);
            first.remove();
        }
    }

    fn next_task(&self, line: &mut Line) -> Option<(Ticket, Task)> {
        let (ledger, causes) = (self.ledger, self.ledger.causes());
        let head = line.slots.keys().next().copied();
        let (mut ahead, mut stale, mut open) = (BTreeSet::new(), None, None);
        let failures = line
            .slots
            .iter()
            .filter(|it| !matches!(it.1, Slot::Ended(_)));
        for (&ticket, slot) in failures.take(LOOKAHEAD) {
            match slot {
                Slot::Failed(_) if Some(ticket) == head => {
                    return self.take(line, ticket, Task::Settle);
                }
                Slot::Failed(it) if !it.is_explained_by(&causes) => stale = stale.or(Some(ticket)),
                // Of two that look alike, the first will most likely explain the second.
                Slot::Failed(it) if it.is_unexplained() => {
                    let is_due = ahead.insert(ledger.likeness(it)) && it.open_question().is_some();
                    open = open.or(is_due.then_some(ticket));
                }
                Slot::Taken(likeness) => ahead.extend(likeness.clone()),
                Slot::Failed(_) | Slot::Ended(_) => {}
            }
        }
        if let Some(ticket) = stale {
            return self.take(line, ticket, Task::Explain);
        }
        if self
            .supply
            .as_ref()
            .and_then(|it| it.deadline)
            .is_some_and(|it| it <= Instant::now())
        {
            line.untried = 0..0;
        }
        let is_near =
            head.is_none_or(|it| line.untried.start < self.position_of(it).saturating_add(LEAD));
        if is_near && let Some(position) = line.untried.next() {
            line.slots
                .insert(Ticket::Variant(position), Slot::Taken(None));
            return Some((Ticket::Variant(position), Task::Try(position)));
        }
        self.take(
            line,
            open.filter(|_| !ledger.budget.is_spent())?,
            Task::Investigate,
        )
    }

    fn position_of(&self, ticket: Ticket) -> u64 {
        match ticket {
            Ticket::Waiting(_) => self.first,
            Ticket::Variant(position) => position,
        }
    }

    fn take(
        &self,
        line: &mut Line,
        ticket: Ticket,
        task: fn(Box<Dossier>) -> Task,
    ) -> Option<(Ticket, Task)> {
        let slot = line.slots.get_mut(&ticket)?;
        let Slot::Failed(dossier) = std::mem::replace(slot, Slot::Taken(None)) else {
            return None;
        };
        *slot = Slot::Taken(Some(self.ledger.likeness(&dossier)));
        Some((ticket, task(dossier)))
    }

    /// Gives what stays in the ticket's place.
    fn perform(&self, ticket: Ticket, task: Task) -> (Option<Slot>, Result<(), Error>) {
        let ledger = self.ledger;
        match task {
            Task::Try(position) => match self.supply.as_ref().map(|it| (it.try_at)(position)) {
                Some(Ok(Tried::Ended(entry))) => (Some(Slot::Ended(entry)), Ok(())),
                Some(Ok(Tried::Failed(it))) => (
                    Some(Slot::Failed(Dossier::new(*it, Source::Variant).into())),
                    Ok(()),
                ),
                // No later result may be counted, as the next run goes on from here.
                error => (Some(Slot::Taken(None)), error.transpose().map(drop)),
            },
            Task::Settle(mut dossier) => match ledger.settle(&mut dossier) {
                Ok(names) => {
                    self.steer_round(&names, self.position_of(ticket).saturating_add(LEAD));
                    (None, Ok(()))
                }
                Err(error) => (Some(Slot::Taken(None)), Err(error)),
            },
            Task::Explain(mut dossier) => {
                let outcome = ledger.explain(&mut dossier).map(drop);
                (Some(Slot::Failed(dossier)), outcome)
            }
            Task::Investigate(mut dossier) => {
                let outcome = ledger.investigate_ahead(&mut dossier);
                (Some(Slot::Failed(dossier)), outcome)
            }
        }
    }

    fn steer_round(&self, names: &[Signature], from: u64) {
        let causes = self.ledger.causes();
        let state = self.ledger.state();
        for name in names {
            let counts = [state.times_seen(name), state.tally.tried];
            self.ledger.steering.consider(name, counts, from, &causes);
        }
    }

    /// After a cancellation or an error, which runs nothing more. A failure behind a result that
    /// will never come is saved and not counted, as its variant is tried again on resuming.
    fn save_the_rest(&self) -> Result<(), Error> {
        let (line, ledger) = (&mut *locked(&self.line), self.ledger);
        loop {
            self.enter_ended(line);
            match line.slots.pop_first() {
                Some((_, Slot::Failed(mut dossier))) => drop(ledger.settle(&mut dossier)?),
                _ => break,
            }
        }
        let mut saved = BTreeSet::new();
        for slot in line.slots.values_mut() {
            if let Slot::Failed(dossier) = slot
                && (dossier.explained.is_none() || dossier.is_unexplained())
                && matches!(ledger.explain_by_message(dossier), Explanation::New(_))
                && saved.insert(ledger.likeness(dossier))
            {
                dossier.finding.record.number = ledger.state().tried_in_all();
                ledger.save_pending(dossier)?;
            }
        }
        Ok(())
    }
}
