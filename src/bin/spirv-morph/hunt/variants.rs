//! Making and trying variants on several threads.
//!
//! A variant depends only on the seed and its position, and results are entered in the order of
//! their positions. So what is found does not depend on the number of jobs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use spirv_morph::{Case, Generator, ValidationError};

use super::progress::Progress;
use crate::error::{Error, one_line};
use crate::finding::{Campaign, Finding};
use crate::subject::{Subject, Trial};
use crate::{jobs, process};

/// Short variants get past common faults, and long ones reach rare ones.
const LENGTHS: [usize; 6] = [10, 20, 40, 80, 160, 320];
const POLL: Duration = Duration::from_millis(50);

pub struct Hunt<'a> {
    pub subject: &'a Subject,
    pub campaign: &'a Campaign,
    pub progress: Progress<'a>,
    pub originals: Vec<Case>,
    pub generator: Generator,
    pub steps: Option<usize>,
    pub seed: u64,
    pub tools: Vec<String>,
}

/// Results that wait for those at earlier positions.
#[derive(Default)]
struct Queue {
    /// Whether each was accepted.
    passed: Mutex<BTreeMap<u64, bool>>,
    advanced: Condvar,
}

impl Hunt<'_> {
    pub fn run(
        &self,
        pending: Vec<Finding>,
        jobs: NonZeroUsize,
        most: Option<u64>,
        deadline: Option<Instant>,
    ) -> Result<(), Error> {
        let first = self.campaign.state().position;
        let end = most.map_or(u64::MAX, |most| first.saturating_add(most));
        let (next, queue) = (AtomicU64::new(first), Queue::default());
        let work = |_: &usize| {
            while deadline.is_none_or(|it| Instant::now() < it)
                && let position = next.fetch_add(1, Ordering::Relaxed)
                && position < end
            {
                self.take_turn(position, &queue)?;
            }
            Ok(())
        };
        self.progress.show_during(|| {
            jobs::map(&pending, jobs, |finding| self.settle(finding.clone()))?;
            jobs::map(&Vec::from_iter(0..jobs.get()), jobs, work).map(drop)
        })
    }

    fn case_at(&self, position: u64) -> (Case, Vec<u32>) {
        let count = self.originals.len() as u64;
        let (round, place) = (position / count, position % count);
        let mut case = self.originals[place as usize].clone();
        let steps = self
            .steps
            .unwrap_or(LENGTHS[((round + place) % LENGTHS.len() as u64) as usize]);
        // Two campaigns with neighbouring seeds share no variant.
        let seed = self
            .seed
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .wrapping_add(position);
        let variant = self
            .generator
            .clone()
            .steps(steps)
            .generate(&case.original, seed);
        case.sequence = variant.sequence().clone();
        (case, variant.words().to_vec())
    }

    fn take_turn(&self, position: u64, queue: &Queue) -> Result<(), Error> {
        let (case, words) = self.case_at(position);
        let fault = match self.subject.try_module(&case, &words)? {
            Trial::Failed(fault) if self.is_valid(&case, &words, position)? => fault,
            trial => {
                let mut passed = queue.passed.lock().unwrap_or_else(PoisonError::into_inner);
                passed.insert(position, matches!(trial, Trial::Accepted(_)));
                self.enter(&mut passed, queue);
                return Ok(());
            }
        };
        let mut finding = Finding::new(self.subject, case, fault, 0, &self.tools);
        let mut passed = queue.passed.lock().unwrap_or_else(PoisonError::into_inner);
        // After an interruption an earlier result may never come. Then the finding is saved out of
        // turn, and its variant is tried again on resuming.
        while self.campaign.state().position != position && !process::is_interrupted() {
            passed = queue
                .advanced
                .wait_timeout(passed, POLL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        let behind = position - self.campaign.state().position;
        finding.record.number = self.campaign.state().tried + behind;
        let is_pending = self.campaign.note(&finding)?;
        if behind > 0 {
            return Err(Error::Interrupted);
        }
        {
            let mut state = self.campaign.state();
            (state.position, state.tried) = (position + 1, state.tried + 1);
        }
        self.enter(&mut passed, queue);
        drop(passed);
        if is_pending {
            self.campaign.save()?;
            self.settle(finding)?;
        }
        Ok(())
    }

    /// Enters each result whose turn has come.
    fn enter(&self, passed: &mut BTreeMap<u64, bool>, queue: &Queue) {
        let mut state = self.campaign.state();
        while let Some(is_accepted) = passed.remove(&state.position) {
            state.position += 1;
            state.tried += 1;
            state.accepted += u64::from(is_accepted);
            state.unsupported += u64::from(!is_accepted);
        }
        queue.advanced.notify_all();
    }

    /// A consumer is never blamed for an invalid variant.
    fn is_valid(&self, case: &Case, words: &[u32], position: u64) -> Result<bool, Error> {
        match self
            .subject
            .validator()
            .validate(words, case.original.environment())
        {
            Ok(()) => Ok(true),
            Err(error @ ValidationError::Invalid { .. }) => {
                self.progress.say(format_args!(
                    "warning: variant {position} of seed {}, from {}, is not valid, which is a bug in spirv-morph: {}",
                    self.seed,
                    case.name,
                    one_line(&error)
                ));
                Ok(false)
            }
            Err(error) => Err(Error::Validator(error)),
        }
    }

    fn settle(&self, finding: Finding) -> Result<(), Error> {
        let _shrinking = self.progress.shrinking();
        if let (signature, Some(folder)) = self.campaign.settle(finding)? {
            self.progress
                .say(format_args!("new: {signature}\n  {}", folder.display()));
        }
        Ok(())
    }
}
