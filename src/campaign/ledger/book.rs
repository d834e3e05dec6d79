//! Opening a campaign, and keeping the best finding of each cause.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock};

use super::budget::Budget;
use super::folder::{Folder, Predecessor, entries, name_for, name_of};
use super::state::{self, State};
use super::steering::Steering;
use crate::campaign::allowed::Programs;
use crate::campaign::bench::module_hash;
use crate::campaign::blame::passes_of;
use crate::campaign::fate::Fate;
use crate::campaign::finding::Finding;
use crate::campaign::finding::record::Repeatability;
use crate::campaign::options::Campaign;
use crate::campaign::page;
use crate::consumer::error::{Error, InFile};
use crate::consumer::subject::Subject;
use crate::consumer::trial::Specimen;
use crate::consumer::{Consumer, Identity};
use crate::judge::cause::Causes;
use crate::judge::{Fault, Known, Signature};
use crate::system::jobs::locked;

pub struct Ledger<'a> {
    pub campaign: &'a Campaign<'a>,
    pub subject: Subject<'a>,
    pub(super) folder: Folder,
    pub(super) identity: OnceLock<Identity>,
    passes: OnceLock<Vec<String>>,
    /// Taken after `shelves`, if both are.
    state: Mutex<State>,
    shelves: Mutex<Shelves>,
    pub budget: Budget,
    pub steering: Steering,
    has_warned: Once,
}

#[derive(Default)]
pub(super) struct Shelves {
    pub findings: BTreeMap<Signature, Kept>,
    /// Of known signatures.
    pub examples: BTreeMap<Signature, Kept>,
    /// The signature that each pending folder was saved with, and a hash of its module.
    pub pending: BTreeMap<PathBuf, (Signature, String)>,
    /// The cause of each shrunk module that has been reduced, by its hash.
    pub reduced: BTreeMap<String, Signature>,
    /// Those of the known list and of the shelves. None if these have changed.
    pub causes: Option<Arc<Causes>>,
    /// Whether this run found one newly fixed, or back.
    pub has_a_changed_finding: bool,
}

pub(super) struct Kept {
    pub path: PathBuf,
    pub finding: Finding,
    pub details: page::Details,
    /// Whether an earlier run left it.
    pub is_inherited: bool,
    /// What this run's recheck made of it.
    pub fate: Option<Fate>,
}

/// A failure that is on disk, and whose cause is yet to be found.
#[derive(Clone)]
pub struct Pending {
    pub(super) finding: Finding,
    pub(super) path: PathBuf,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    ThisRun,
    EarlierRun {
        is_same_build: bool,
    },
    /// A copy of what an earlier run kept without shrinking it.
    Shelf,
    /// A finding that is being regrouped.
    Finding,
}

impl Kept {
    pub fn new(path: PathBuf, finding: Finding, is_inherited: bool) -> Self {
        Self {
            details: page::details(&finding),
            path,
            finding,
            is_inherited,
            fate: None,
        }
    }
}

impl Shelves {
    pub fn add_pending(&mut self, finding: Finding, path: PathBuf, origin: Origin) -> Pending {
        let about = (
            finding.record.signature.clone(),
            module_hash(&finding.variant),
        );
        self.pending.insert(path.clone(), about);
        Pending {
            finding,
            path,
            origin,
        }
    }
}

pub(super) fn read_state(folder: &Folder) -> Result<State, Error> {
    let path = folder.path();
    match path.join(state::FILE) {
        file if file.exists() => State::read(&file),
        _ if path.join(page::FILE).exists() => {
            Err("it holds an index.html of something else; choose another --out").in_file(path)
        }
        _ => Ok(State::default()),
    }
}

/// Those directly in a folder, with their paths.
pub(super) fn findings_in(folder: &Path) -> Result<Vec<(PathBuf, Finding)>, Error> {
    let paths = entries(folder)?.into_iter();
    let paths = paths.filter(|it| Finding::is_in(it) && !name_of(it).starts_with('.'));
    paths
        .map(|it| Ok((it.clone(), Finding::read(&it)?)))
        .collect()
}

impl<'a> Ledger<'a> {
    /// Opens or makes the folder, and runs nothing. Also gives what earlier runs left pending.
    pub fn open(
        campaign: &'a Campaign<'a>,
        consumer: &'a dyn Consumer,
    ) -> Result<(Self, Vec<Pending>), Error> {
        let folder = Folder::open(&campaign.folder)?;
        let state = read_state(&folder)?.entitled(consumer.describe().to_string());
        Self::with_state(campaign, consumer, state.in_file(folder.path())?, folder)
    }

    /// Whatever consumer the campaign was begun with.
    pub(super) fn with_state(
        campaign: &'a Campaign<'a>,
        consumer: &'a dyn Consumer,
        mut state: State,
        folder: Folder,
    ) -> Result<(Self, Vec<Pending>), Error> {
        let known = campaign.conditions.policy.known.to_text();
        state.known_list = Vec::from_iter(known.lines().map(str::to_owned));
        let (mut shelves, mut pending) = (Shelves::default(), Vec::new());
        for (parent, shelf) in [
            (folder.path(), &mut shelves.findings),
            (&folder.examples(), &mut shelves.examples),
        ] {
            for (path, finding) in findings_in(parent)? {
                let signature = finding.record.signature.clone();
                if Known::is_pending(&name_of(&path)) {
                    pending.push((finding, path));
                // Of two with one signature, the one with another name is a copy of the user's.
                } else if !shelf.contains_key(&signature) || name_of(&path) == name_for(&signature)
                {
                    shelf.insert(signature, Kept::new(path, finding, true));
                }
            }
        }
        pending.sort_by_key(|(finding, _)| finding.record.number);
        let pending = Vec::from_iter(pending.into_iter().map(|(it, path)| {
            shelves.add_pending(
                it,
                path,
                Origin::EarlierRun {
                    is_same_build: false,
                },
            )
        }));
        let ledger = Self {
            campaign,
            subject: Subject {
                consumer,
                conditions: &campaign.conditions,
            },
            folder,
            identity: OnceLock::new(),
            state: Mutex::new(state),
            shelves: Mutex::new(shelves),
            budget: Budget::new(&campaign.conditions.cancel),
            steering: Steering::default(),
            passes: OnceLock::new(),
            has_warned: Once::new(),
        };
        ledger.save()?;
        Ok((ledger, pending))
    }

    pub(in crate::campaign) fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub(super) fn shelves(&self) -> MutexGuard<'_, Shelves> {
        locked(&self.shelves)
    }

    pub fn save(&self) -> Result<(), Error> {
        let state = self.state();
        let text = serde_json::to_string_pretty(&*state).in_file(state::FILE)?;
        self.write(state::FILE, &(text + "\n"))
    }

    /// Replaces a file of the campaign whole.
    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        self.folder.write(name, text)
    }

    pub(super) fn versions(&self) -> &[String] {
        self.identity.get().map_or(&[], |it| &it.versions)
    }

    pub(super) fn is_known(&self, signature: &Signature) -> bool {
        self.campaign.conditions.policy.known.contains(signature)
    }

    pub fn finding(&self, specimen: Specimen, fault: Fault) -> Finding {
        Finding::new(self.subject, specimen, fault, self.versions())
    }

    /// All that a failure need not be reduced for.
    pub(super) fn causes(&self) -> Arc<Causes> {
        let shelves = &mut *self.shelves();
        let gather = || {
            let known = &self.campaign.conditions.policy.known;
            let (mut causes, state) = (Causes::new(known), self.state());
            let findings = shelves
                .findings
                .iter()
                .filter(|it| !state.fixed.contains(it.0));
            let examples = shelves.examples.iter().filter(|it| self.is_known(it.0));
            for (name, kept) in findings.chain(examples) {
                causes.add(name, &kept.finding.record.aliases);
            }
            if known.iter().any(|it| it.pass().is_some()) {
                // If the consumer cannot be asked, its next run says why.
                let ask = || passes_of(self.subject).unwrap_or_default();
                causes.confine_to(self.passes.get_or_init(ask));
            }
            Arc::new(causes)
        };
        shelves.causes.get_or_insert_with(gather).clone()
    }

    pub(super) fn add_pending(
        &self,
        shelves: &mut Shelves,
        finding: Finding,
        origin: Origin,
    ) -> Result<Pending, Error> {
        let name = format!("{}{}", Known::PENDING, finding.record.number);
        let path = self.folder.add(&finding, self.folder.path().join(name))?;
        Ok(shelves.add_pending(finding, path, origin))
    }

    /// For a finding whose fault this run has seen itself.
    pub(super) fn vouch_for(&self, finding: &Finding) {
        if let Err(error) = Programs::vouch_for(finding) {
            self.has_warned.call_once(|| {
                self.campaign.warn(format_args!("cannot note the command as your own, so recheck will ask before it runs it: {error}"));
            });
        }
    }

    /// Keeps a finding under a signature if it is the best of that, and in any case its aliases. Gives the
    /// folder of the best, and whether that is news. One that this run has not seen fail is left to
    /// the recheck.
    pub(super) fn shelve(
        &self,
        shelves: &mut Shelves,
        mut finding: Finding,
        signature: Signature,
        has_failed: bool,
    ) -> Result<(PathBuf, bool), Error> {
        let own = std::mem::replace(&mut finding.record.signature, signature.clone());
        let is_renamed = own != signature;
        if is_renamed && finding.is_reduced() {
            finding.record.aliases.insert(0, own);
        }
        finding.record.aliases.retain(|it| *it != signature);
        let (shelf, parent, is_finding) =
            match self.is_known(&signature) && !shelves.findings.contains_key(&signature) {
                true => (&mut shelves.examples, self.folder.examples(), false),
                false => (&mut shelves.findings, self.folder.path().to_owned(), true),
            };
        let is_back = is_finding && has_failed && self.state().fixed.remove(&signature);
        if let Some(kept) = shelf.get(&signature).filter(|_| !is_back) {
            let mut aliases = kept.finding.record.aliases.clone();
            let is_new = |it: &&Signature| !kept.finding.record.aliases.contains(it);
            aliases.extend(finding.record.aliases.iter().filter(is_new).cloned());
            // What only goes by this name is not what the name describes.
            if is_renamed || merit(&kept.finding) <= merit(&finding) {
                if aliases == kept.finding.record.aliases {
                    return Ok((kept.path.clone(), false));
                }
                finding = kept.finding.clone();
            }
            finding.record.aliases = aliases;
        }
        let path = match shelf.get(&signature) {
            Some(kept) => {
                let predecessor = if kept.is_inherited {
                    Predecessor::Keep
                } else {
                    Predecessor::Delete
                };
                self.folder.replace(&finding, &kept.path, predecessor)?;
                kept.path.clone()
            }
            None => self
                .folder
                .add(&finding, parent.join(name_for(&signature)))?,
        };
        let is_first = shelf
            .insert(signature, Kept::new(path.clone(), finding, !has_failed))
            .is_none();
        shelves.causes = None;
        Ok((path, is_finding && has_failed && (is_first || is_back)))
    }
}

/// Of two findings with one signature, the lower is kept.
fn merit(finding: &Finding) -> (Repeatability, usize, usize, u64) {
    let record = &finding.record;
    (
        record.repeatability,
        finding.size(),
        finding.case.sequence.len(),
        record.number,
    )
}
