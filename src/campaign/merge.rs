//! Making one campaign of several, such as the shards of a hunt.

use std::path::{Path, PathBuf};

use super::ledger::{Ledger, Parts};
use super::options::Campaign;
use super::recheck::Recheck;
use super::summary::Summary;
use crate::consumer::Error;
use crate::consumer::subject::Subject;
use crate::judge::Known;

/// Adds up campaigns against one consumer, and keeps one finding for each cause.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Merge<'a> {
    /// What the findings are tried on, to [regroup](Recheck::regroup) them. If it may run nothing,
    /// they are grouped by their signatures alone, with a warning.
    pub recheck: Recheck<'a>,
    /// Whether to run nothing in any case.
    pub goes_by_signatures: bool,
    /// The signatures to count and go on past, besides those that the campaigns matched.
    pub known: Known,
}

impl Merge<'_> {
    /// Reads the campaigns in `folders`, and writes their sum to `out`, which must be new or empty.
    pub fn run(&self, folders: &[PathBuf], out: &Path) -> Result<Summary, Error> {
        let parts = Parts::read(folders)?;
        let merge = |subject: Option<Subject>, refusal: Option<Error>| {
            let mut campaign = Campaign::new(out);
            (campaign.jobs, campaign.observer) = (self.recheck.jobs, self.recheck.observer);
            if let Some(subject) = subject {
                campaign.conditions = subject.conditions.clone();
            }
            if let Some(why) = refusal {
                campaign.warn(format_args!("grouping by signatures alone: {why}"));
            }
            let known = &mut campaign.conditions.policy.known;
            known.add(self.known.clone());
            known.add(parts.known());
            Ledger::merge(
                &parts,
                &campaign.for_one_run(),
                subject.map(|it| it.consumer),
            )
        };
        let Some((folder, first)) = parts.first_failure().filter(|_| !self.goes_by_signatures)
        else {
            return merge(None, None);
        };
        let merged = self.recheck.with_subject(folder, first, |subject| {
            // A program that cannot start must show before anything is written.
            subject.try_on(first.specimen())?;
            Ok(merge(Some(subject), None))
        });
        merged.unwrap_or_else(|error| match error {
            Error::Cancelled => Err(error),
            _ if self.recheck.consumer.is_some() => Err(error),
            _ => merge(None, Some(error)),
        })
    }
}
