//! Confirming a failure, and shrinking its sequence while its signature holds.

use spirv_morph::{Case, Fault, Judgement, Replayer, ShrinkError, ShrinkTest, Shrinker, harness};

use super::{Finding, Standing};
use crate::error::Error;
use crate::subject::{Consumer, Subject};

/// How often a failure is run again before it counts as confirmed.
const CONFIRMATIONS: usize = 3;
/// How many chances each candidate of a flaky failure gets.
const FLAKY_TRIES: usize = 3;

/// Asks a subject whether modules show the wanted fault.
struct Search<'a> {
    subject: &'a Subject,
    case: &'a Case,
    wanted: &'a Fault,
    tries: usize,
    error: Option<Error>,
}

impl Search<'_> {
    fn repeat(
        &self,
        attempt: impl Fn() -> Result<crate::subject::Trial, Error>,
    ) -> Result<Option<Fault>, Error> {
        let mut faults = (0..self.tries).map(|_| Ok(self.subject.shows(attempt()?, self.wanted)));
        faults.find_map(Result::transpose).transpose()
    }

    fn in_module(&self, words: &[u32]) -> Result<Option<Fault>, Error> {
        self.repeat(|| self.subject.try_module(self.case, words))
    }

    fn in_case(&self, case: &Case) -> Result<Option<Fault>, Error> {
        let variant = replayed(case);
        self.repeat(|| self.subject.try_case(case, &variant))
    }

    /// None if the module alone does not show the fault.
    fn shrink_by_modules(&mut self) -> Result<Option<Case>, Error> {
        let mut case = self.case.clone();
        let shrinker = Shrinker::new().validator(self.subject.validator());
        let outcome = harness::catch(|| shrinker.shrink(&case.original, &case.sequence, self));
        let outcome = outcome.unwrap_or(Err(ShrinkError::NotInteresting));
        match (self.error.take(), outcome) {
            (None, _) if crate::process::is_interrupted() => Err(Error::Interrupted),
            (Some(error), _) => Err(error),
            (_, Err(ShrinkError::NotInteresting | ShrinkError::Invalid(_))) => Ok(None),
            (_, outcome) => {
                case.sequence = outcome?.variant.sequence().clone();
                Ok(Some(case))
            }
        }
    }

    /// For a fuzz target that looks at the original or the steps too, or whose engine differs from
    /// ours: drops runs of steps, and leaves the replay to the target.
    fn shrink_by_steps(&self, mut best: Case) -> Result<Case, Error> {
        let mut length = best.sequence.len();
        while length > 0 {
            let before = best.sequence.len();
            length = length.min(before).div_ceil(2);
            let mut end = before;
            while end > 0 {
                let start = end.saturating_sub(length);
                let candidate = best.without_steps(start..end);
                if self.in_case(&candidate)?.is_some() {
                    best = candidate;
                }
                end = start;
            }
            if length == 1 && best.sequence.len() == before {
                break;
            }
        }
        Ok(best)
    }
}

impl ShrinkTest for Search<'_> {
    fn judge(&mut self, words: &[u32]) -> Judgement {
        match self.in_module(words) {
            Ok(Some(_)) => Judgement::Interesting,
            Ok(None) => Judgement::Uninteresting,
            Err(error) => {
                self.error = Some(error);
                Judgement::Stop
            }
        }
    }
}

/// The variant, or the original if the fault under triage is a panic of this very engine.
pub fn replayed(case: &Case) -> Vec<u32> {
    let replay = harness::catch(|| Replayer::new().replay(&case.original, &case.sequence));
    replay.map_or_else(
        |_| case.original.to_words(),
        |it| it.variant.words().to_vec(),
    )
}

impl Finding {
    /// Runs it again, and shrinks it if it fails at least once more.
    pub fn refine(&mut self) -> Result<(), Error> {
        let subject = &self.record.subject;
        let mut search = Search {
            subject,
            case: &self.case,
            wanted: &self.record.fault,
            tries: 1,
            error: None,
        };
        let mut failures = 0;
        for _ in 0..CONFIRMATIONS {
            failures += usize::from(search.in_case(&self.case)?.is_some());
        }
        let mut standing = Standing::Confirmed;
        if failures < CONFIRMATIONS {
            (standing, search.tries) = (Standing::Flaky, FLAKY_TRIES);
        }
        let shrunk = match (failures, &subject.consumer) {
            (0, _) => None,
            (_, Consumer::Target(_)) => match search.shrink_by_modules()? {
                Some(case) if search.in_case(&case)?.is_some() => Some(case),
                _ => Some(search.shrink_by_steps(self.case.clone())?),
            },
            _ => search.shrink_by_modules()?,
        };
        if let Some(case) = shrunk {
            match search.in_case(&case)? {
                Some(fault) => {
                    self.record.signature = subject.signature(&fault, &case.sequence);
                    (self.variant, self.case, self.record.fault) = (replayed(&case), case, fault);
                }
                // Shrinking was led astray, so the sequence stays as it was found.
                None => standing = Standing::Flaky,
            }
        }
        self.record.standing = standing;
        Ok(())
    }
}
