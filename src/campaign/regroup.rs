//! Grouping a stored campaign's findings anew, by their causes.

use std::path::Path;

use super::finding::Finding;
use super::ledger::{Ledger, Parts};
use super::options::Campaign;
use super::recheck::Recheck;
use super::summary::Summary;
use crate::consumer::error::{Error, InFile};
use crate::judge::Known;

impl Recheck<'_> {
    /// Finds the cause of each finding and pending failure in a campaign's folder, and leaves one
    /// finding for each cause. It runs what [`Self::run`] would for the first of them.
    ///
    /// A folder that is replaced moves to `earlier/` within the finding of its cause. A finding that
    /// does not fail in its own way now stays as it is, and what was known stays known.
    pub fn regroup(&self, folder: &Path) -> Result<Summary, Error> {
        if Finding::is_in(folder) {
            return Err("it is one finding; name the folder that holds it").in_file(folder);
        }
        let mut folders = Finding::list(folder)?.into_iter();
        let first = folders.find(|it| it.parent() == Some(folder));
        let first = first.ok_or("there is no finding in it").in_file(folder)?;
        self.with_subject(&first, &Finding::read(&first)?, |subject| {
            let mut campaign = Campaign::new(folder);
            campaign.conditions = subject.conditions.clone();
            if folder.join(Known::CAMPAIGN).exists() {
                let known = Parts::read(&[folder.to_owned()])?.known();
                campaign.conditions.policy.known.add(known);
            }
            (campaign.jobs, campaign.observer) = (self.jobs, self.observer);
            Ledger::regroup(&campaign.for_one_run(), subject.consumer)
        })
    }
}
