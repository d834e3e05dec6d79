//! Filling a new campaign with the findings of others, one for each cause.

use std::collections::BTreeSet;

use super::book::{Ledger, Origin, Pending};
use super::dossier::{Dossier, shrunk_key};
use super::folder::{Folder, entries};
use super::parts::{Parts, Shelf, Stored};
use crate::campaign::options::Campaign;
use crate::campaign::summary::Summary;
use crate::consumer::Consumer;
use crate::consumer::error::{Error, InFile};
use crate::judge::cause::Explanation;
use crate::judge::{Fault, Signature};

impl Ledger<'_> {
    /// Without a consumer, findings are grouped by their signatures alone.
    pub fn merge(
        parts: &Parts,
        campaign: &Campaign,
        consumer: Option<&dyn Consumer>,
    ) -> Result<Summary, Error> {
        let folder = Folder::open(&campaign.folder)?;
        if !entries(folder.path())?.is_empty() {
            return Err("it is not empty; choose another --out").in_file(folder.path());
        }
        if !parts.are_of_one_build() {
            campaign.warn("the parts did not all run one build of the compiler");
        }
        let (sum, missing) = (parts.sum(), parts.missing_shard());
        missing.iter().for_each(|it| campaign.warn(it));
        let shortfall = missing.or(sum.tally.shortfall());
        let never_run = |_: &[u32]| Ok::<_, Fault>(());
        let (ledger, _) =
            Ledger::with_state(campaign, consumer.unwrap_or(&never_run), sum, folder)?;
        let (names, pending) = ledger.take_in(&parts.findings)?;
        ledger.save()?;
        let fixed = ledger.state().fixed.clone();
        let outcome = match consumer {
            Some(_) => ledger
                .fold(&names)
                .and_then(|()| ledger.settle_anew(pending)),
            None => Ok(()),
        };
        // What a part saw is not fixed by a machine that does not show it.
        ledger.state().fixed.retain(|it| fixed.contains(it));
        (ledger.shelves().findings.values_mut()).for_each(|it| it.fate = None);
        ledger.close(outcome, shortfall)
    }

    /// Copies the best finding of each signature, and runs nothing. Gives the signatures of those
    /// that are not fixed, in their order, and what is pending.
    fn take_in(&self, all: &[Stored]) -> Result<(Vec<Signature>, Vec<Pending>), Error> {
        let (mut names, mut pending, mut saved) = (Vec::new(), Vec::new(), BTreeSet::new());
        for Stored { finding, shelf, .. } in all {
            let (causes, own) = (self.causes(), finding.signature());
            let shelves = &mut *self.shelves();
            if *shelf == Shelf::Pending {
                if saved.insert(shrunk_key(finding)) {
                    let origin = Origin::EarlierRun {
                        is_same_build: false,
                    };
                    pending.push(self.add_pending(shelves, finding.clone(), origin)?);
                }
                continue;
            }
            let name = causes.identify(own, &finding.record.aliases).unwrap_or(own);
            if name != own {
                self.state().hand_counts_on(own, name);
            }
            if *shelf != Shelf::Open && names.contains(name) {
                continue;
            }
            self.shelve(shelves, finding.clone(), name.clone(), true)?;
            if *shelf == Shelf::Fixed {
                self.state().fixed.insert(name.clone());
                shelves.causes = None;
            } else if !names.contains(name) {
                names.push(name.clone());
            }
        }
        Ok((names, pending))
    }

    /// Two parts may have met one cause in two shapes. So each finding is asked what one run would
    /// have asked of it: whether an earlier cause explains it.
    fn fold(&self, names: &[Signature]) -> Result<(), Error> {
        let (mut shelves, mut named) = (self.shelves(), Vec::new());
        for name in names {
            if (shelves.findings.get(name)).is_some_and(|it| it.finding.names_its_cause())
                && let Some(kept) = shelves.findings.remove(name)
            {
                named.push(shelves.add_pending(kept.finding, kept.path, Origin::Finding));
            }
        }
        shelves.causes = None;
        drop(shelves);
        let mut outcome = Ok(());
        for pending in named {
            let mut dossier = Dossier::from(pending.clone());
            match outcome.and_then(|()| self.explain(&mut dossier)) {
                Ok(Explanation::Known(_)) => outcome = self.settle(&mut dossier).map(drop),
                other => {
                    self.put_back(&pending);
                    outcome = other.map(drop);
                }
            }
        }
        outcome
    }
}
