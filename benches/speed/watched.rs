//! A hunt with one job, whose failures are only told of, and not followed up.

use std::num::NonZeroUsize;

use spirv_morph::Profile;
use spirv_morph::campaign::{Campaign, Hunt};
use spirv_morph::consumer::{Conditions, Consumer, Stop, Trial};

use crate::Fallible;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Passed,
    Failed,
    Unsupported,
}

pub struct Watched<'a> {
    pub consumer: &'a dyn Consumer,
    /// Hears of each module, the originals included, and says whether to go on.
    pub hear: &'a (dyn Fn(End) -> bool + Sync),
}

impl Watched<'_> {
    pub fn hunt(&self, variants: u64) -> Fallible<()> {
        let (scratch, mut hunt) = (tempfile::tempdir()?, Hunt::default());
        let mut campaign = Campaign::new(scratch.path());
        campaign.jobs = NonZeroUsize::MIN;
        (hunt.seed, hunt.variants) = (Some(1), Some(variants));
        Ok(hunt.run(self, &campaign).map(drop)?)
    }
}

impl Consumer for Watched<'_> {
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
        let (end, outcome) = match self.consumer.consume(trial) {
            Ok(()) => (End::Passed, Ok(())),
            Err(Stop::Fault(_)) => (End::Failed, Ok(())),
            other => (End::Unsupported, other),
        };
        if !(self.hear)(end) {
            trial.conditions().cancel.cancel();
        }
        outcome
    }

    fn profile(&self, conditions: &Conditions) -> Profile {
        self.consumer.profile(conditions)
    }
}
