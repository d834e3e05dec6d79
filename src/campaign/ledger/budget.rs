//! The share of a timed hunt that may go to anything but hunting.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use crate::system::cancel::Cancel;
use crate::system::jobs::locked;

pub struct Budget {
    /// Ends what is being reduced, and nothing else.
    pub(super) cancel: Cancel,
    account: Mutex<Account>,
}

#[derive(Default)]
struct Account {
    /// How long the hunt is, and what is left of half of its jobs' time.
    limits: Option<(Duration, Duration)>,
    last_look: Duration,
    spenders: u32,
}

impl Budget {
    pub(super) fn new(cancel: &Cancel) -> Self {
        Self {
            cancel: cancel.child(),
            account: Mutex::default(),
        }
    }

    pub fn limit(&self, time: Duration, jobs: NonZeroUsize) {
        let all = time.saturating_mul(jobs.get().try_into().unwrap_or(u32::MAX));
        locked(&self.account).limits = Some((time, all / 2));
    }

    /// Charges the time since the last look. `elapsed` is since the hunt began.
    pub fn look_at(&self, elapsed: Duration) {
        let account = &mut *locked(&self.account);
        let since = elapsed.saturating_sub(std::mem::replace(&mut account.last_look, elapsed));
        if let Some((time, left)) = &mut account.limits {
            *left = left.saturating_sub(since * account.spenders);
            if left.is_zero() || elapsed >= *time {
                self.cancel.cancel();
            }
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// For a job that reduces, or that waits for one that does.
    pub(super) fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        locked(&self.account).spenders += 1;
        let result = work();
        locked(&self.account).spenders -= 1;
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_of_all_jobs_time_may_be_spent_and_none_after_the_end() {
        let (seconds, hunt) = (Duration::from_secs, Cancel::default());
        let budget = || {
            let budget = Budget::new(&hunt);
            budget.limit(seconds(10), NonZeroUsize::new(2).unwrap());
            budget
        };
        let (both, idle) = (budget(), budget());
        both.look_at(seconds(2));
        both.spend(|| both.spend(|| both.look_at(seconds(6))));
        assert!(!both.is_spent());
        both.spend(|| both.look_at(seconds(8)));
        idle.look_at(seconds(9));
        assert!(both.is_spent() && !idle.is_spent());
        idle.look_at(seconds(10));
        assert!(idle.is_spent() && !hunt.is_cancelled());
    }
}
