//! Taking every finding off the shelves, to be settled as if it had just been found.

use std::collections::BTreeMap;
use std::path::Path;

use super::book::{Kept, Ledger, Origin, Pending, Shelves, read_state};
use super::dossier::Dossier;
use super::folder::{Folder, name_for, name_of};
use crate::campaign::options::Campaign;
use crate::campaign::summary::Summary;
use crate::consumer::Consumer;
use crate::consumer::error::{Error, InFile};

impl Ledger<'_> {
    pub fn regroup(campaign: &Campaign, consumer: &dyn Consumer) -> Result<Summary, Error> {
        let folder = Folder::open(&campaign.folder)?;
        let mut state = read_state(&folder)?;
        if state.title.is_empty() {
            state.title = consumer.describe().to_string();
        }
        let (ledger, pending) = Ledger::with_state(campaign, consumer, state, folder)?;
        ledger.close(ledger.settle_anew(pending), None)
    }

    /// Settles what is pending, and each finding that does not name its cause.
    pub(super) fn settle_anew(&self, pending: Vec<Pending>) -> Result<(), Error> {
        (self.identity).get_or_init(|| self.subject.consumer.identify(self.subject.conditions));
        let mut shelves = self.shelves();
        // Those that name their causes already explain the others.
        let all = std::mem::take(&mut shelves.findings).into_iter();
        let (named, unnamed): (BTreeMap<_, _>, _) =
            all.partition(|it| it.1.finding.names_its_cause());
        (shelves.findings, shelves.causes) = (named, None);
        let mut unnamed = Vec::from_iter(unnamed.into_values());
        unnamed.sort_by_key(|it| it.finding.size());
        let unnamed = unnamed.into_iter();
        let unnamed = Vec::from_iter(
            unnamed.map(|it| shelves.add_pending(it.finding, it.path, Origin::Finding)),
        );
        drop(shelves);
        let waiting = unnamed.into_iter().chain(pending).map(Dossier::from);
        self.work_through(waiting.collect(), None)
    }

    /// For a finding that stays as it is.
    pub(super) fn put_back(&self, pending: &Pending) {
        let (mut shelves, finding) = (self.shelves(), &pending.finding);
        let kept = Kept::new(pending.path.clone(), finding.clone(), true);
        shelves.pending.remove(&pending.path);
        shelves.causes = None;
        (shelves.findings.entry(finding.signature().clone())).or_insert(kept);
    }

    /// Gives the finding in a folder the name of its signature, once that is free.
    pub(super) fn move_home(&self, shelves: &mut Shelves, folder: &Path) -> Result<(), Error> {
        let mut kept = shelves.findings.iter_mut();
        let Some((signature, kept)) = kept.find(|it| it.1.path == folder && !it.1.is_inherited)
        else {
            return Ok(());
        };
        let (home, name) = (folder.with_file_name(name_for(signature)), name_of(folder));
        if name.starts_with(&*name_of(&home)) && home.symlink_metadata().is_err() {
            std::fs::rename(folder, &home).in_file(&home)?;
            kept.path = home;
        }
        Ok(())
    }
}
