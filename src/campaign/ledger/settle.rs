//! A failure whose turn has come: counted under its cause, or made a finding.

use std::path::PathBuf;

use super::book::{Ledger, Origin, Pending};
use super::dossier::{Dossier, Inquest, Source, shrunk_key};
use super::folder::Predecessor;
use crate::campaign::bench::module_hash;
use crate::campaign::finding::record::Repeatability;
use crate::campaign::options::Event;
use crate::campaign::tally::Entry;
use crate::consumer::Error;
use crate::judge::Signature;
use crate::judge::cause::{Explanation, Remainder};

/// How many failures with one signature are shrunk in search of the smallest, where none is reduced.
const TRIES_PER_SIGNATURE: u64 = 3;
/// A cause that is known by its message alone is reduced for its trigger once it is seen so often.
const WORTH_AVOIDING: u64 = 8;
/// How many new causes are looked for in one failure.
const MOST_CAUSES: usize = 4;

impl Ledger<'_> {
    /// Gives the causes that the failure was counted under.
    pub(super) fn settle(&self, dossier: &mut Dossier) -> Result<Vec<Signature>, Error> {
        if let Source::Variant | Source::Artifact(_) = dossier.source {
            dossier.finding.record.number = self.state().tried_in_all();
        }
        let explanation = match self.explain(dossier) {
            Err(Error::Cancelled) => match dossier.explained.take() {
                Some((_, explanation)) => explanation,
                None => self.explain_by_message(dossier),
            },
            outcome => outcome?,
        };
        let (name, left) = match explanation {
            Explanation::Known(name) => (name, dossier.whole()),
            Explanation::Alike(name, _, left) if !self.is_worth_another_look(&name, dossier) => {
                (name, left)
            }
            Explanation::Alike(name, _, left) if self.is_known(&name) => {
                self.learn_trigger(&name, dossier, &left)?;
                (name, left)
            }
            Explanation::Alike(.., left) => return self.pursue(dossier, left),
            Explanation::New(left) => match self.name_without_reducing(dossier, &left) {
                Some(name) => (name, left),
                None => return self.pursue(dossier, left),
            },
        };
        self.enter(dossier, self.is_known(&name));
        self.count(dossier, &name);
        let heir = self.folder_of(&name, dossier, &left)?;
        if let (Source::Saved(pending), Some(heir)) = (&dossier.source, heir) {
            self.retire(pending, heir)?;
        }
        Ok(vec![name])
    }

    fn is_worth_another_look(&self, name: &Signature, dossier: &Dossier) -> bool {
        let (fault, has_trigger) = (
            &dossier.finding.record.fault,
            self.causes().triggers_of(name).next().is_some(),
        );
        let is_new_failure = matches!(dossier.source, Source::Variant | Source::Artifact(_));
        if fault.class.is_slow() || self.budget.is_spent() || !is_new_failure {
            return false;
        }
        let (shelves, seen) = (
            self.shelves(),
            self.state().counts.get(name).copied().unwrap_or(0),
        );
        match shelves.findings.get(name).map(|it| &it.finding) {
            Some(kept) if !self.is_known(name) => !kept.is_reduced() && seen < TRIES_PER_SIGNATURE,
            _ => self.campaign.reduces && !has_trigger && seen + 1 == WORTH_AVOIDING,
        }
    }

    /// Reduces a failure of a known cause. It stays that, and is not pending if this is cut short.
    fn learn_trigger(
        &self,
        name: &Signature,
        dossier: &mut Dossier,
        left: &Remainder,
    ) -> Result<(), Error> {
        let inquest = self.investigate(dossier, left)?;
        if let Some(inquest) = inquest.filter(|it| it.is_finished && it.has_recurred) {
            self.vouch_for(&inquest.finding);
            self.shelve(&mut self.shelves(), inquest.finding, name.clone(), true)?;
        }
        Ok(())
    }

    /// The signature that a failure shares with an earlier one, if it will not be reduced now and
    /// shrinking would not change that.
    fn name_without_reducing(&self, dossier: &Dossier, left: &Remainder) -> Option<Signature> {
        let (policy, case) = (&self.subject.conditions.policy, &dossier.finding.case);
        if policy.goes_by_kinds(&left.fault) && !case.sequence.is_empty()
            || dossier.fails_now != Some(true)
        {
            return None;
        }
        let signature = policy.signature_in(&left.fault, case);
        let is_waiting = self.budget.is_spent()
            && !matches!(dossier.source, Source::Saved(_))
            && policy.signature_by_message(&left.fault).is_some()
            && self.shelves().pending.values().any(|it| it.0 == signature);
        let is_final = !self.campaign.reduces || !left.fault.is_reducible();
        let kept = self.causes().find(&signature).map(|it| it.0.clone());
        let kept = kept.filter(|it| is_final && !self.is_worth_another_look(it, dossier));
        kept.or(is_waiting.then_some(signature))
    }

    /// Saves a failure, and finds its causes one after another.
    fn pursue(&self, dossier: &mut Dossier, mut left: Remainder) -> Result<Vec<Signature>, Error> {
        let pending = self.save_pending(dossier)?;
        self.enter(dossier, false);
        self.save()?;
        let (mut names, mut heir) = (Vec::new(), None);
        while names.len() < MOST_CAUSES {
            let inquest = self.investigate(dossier, &left)?;
            let Some(inquest) =
                self.finished(inquest, pending.as_ref(), &dossier.finding.variant)?
            else {
                // What was found is kept, and the rest is looked for when the campaign goes on.
                return Ok(names);
            };
            let origin = pending.as_ref().map_or(Origin::ThisRun, |it| it.origin);
            if let (Some(pending), Origin::Finding, false) =
                (&pending, origin, inquest.has_recurred)
            {
                self.put_back(pending);
                return Ok(names);
            }
            let (name, path) = self.conclude(inquest, origin)?;
            if !names.contains(&name) {
                self.count(dossier, &name);
                names.push(name);
            }
            heir.get_or_insert(path);
            dossier.handover = None;
            match self.explain(dossier)? {
                Explanation::New(next) if next.module != left.module && self.campaign.reduces => {
                    left = next
                }
                _ => break,
            }
        }
        if names.iter().all(|it| self.is_known(it)) {
            self.recount_as_known(dossier);
        }
        if let Some((pending, heir)) = pending.zip(heir) {
            self.retire(&pending, heir)?;
        }
        self.save()?;
        Ok(names)
    }

    /// None if an earlier failure with this module is still waiting.
    pub(super) fn save_pending(&self, dossier: &Dossier) -> Result<Option<Pending>, Error> {
        if let Source::Saved(pending) = &dossier.source {
            return Ok(Some(Pending::clone(pending)));
        }
        let (mut shelves, hash) = (self.shelves(), module_hash(&dossier.finding.variant));
        if shelves.pending.values().any(|it| it.1 == hash) {
            return Ok(None);
        }
        self.vouch_for(&dossier.finding);
        self.add_pending(&mut shelves, dossier.finding.clone(), Origin::ThisRun)
            .map(Some)
    }

    /// Of a reduction that was cut short, keeps the smallest module for the next run to go on from.
    fn finished(
        &self,
        inquest: Option<Inquest>,
        pending: Option<&Pending>,
        found: &[u32],
    ) -> Result<Option<Inquest>, Error> {
        let Some(Inquest {
            finding,
            is_finished: false,
            ..
        }) = &inquest
        else {
            return Ok(inquest);
        };
        let is_behind_others = !finding.record.avoided.is_empty() && finding.variant != found;
        if let Some(pending) =
            pending.filter(|it| it.origin != Origin::Finding && !is_behind_others)
        {
            let mut saved = pending.finding.clone();
            (saved.reduced, saved.record.reduced_fault) = (
                finding.reduced.clone(),
                finding.record.reduced_fault.clone(),
            );
            self.folder
                .replace(&saved, &pending.path, pending.predecessor())?;
        }
        Ok(None)
    }

    /// Shelves what an inquest gave, under the cause that it turned out to have.
    fn conclude(&self, inquest: Inquest, origin: Origin) -> Result<(Signature, PathBuf), Error> {
        let Inquest {
            mut finding,
            has_recurred,
            ..
        } = inquest;
        match origin {
            _ if has_recurred => self.vouch_for(&finding),
            Origin::ThisRun
            | Origin::EarlierRun {
                is_same_build: true,
            } => {}
            // It is no sign of flakiness that another build does not show it.
            _ => finding.record.repeatability = Repeatability::Unconfirmed,
        }
        let (causes, key, record) = (self.causes(), shrunk_key(&finding), &finding.record);
        let mut shelves = self.shelves();
        let twin = shelves.reduced.get(&key).cloned();
        let kin = causes.identify(&record.signature, &record.aliases).cloned();
        let name = twin.clone().or(kin).unwrap_or(record.signature.clone());
        if twin.is_some() {
            // Another job may have reduced it before its twin was known, which must change nothing.
            (finding.reduced, finding.record.reduced_fault) = (None, None);
            finding.record.aliases.clear();
        } else if finding.reduced.is_some() {
            shelves.reduced.insert(key, name.clone());
        }
        let has_failed = has_recurred || origin == Origin::ThisRun;
        let (path, is_news) = self.shelve(&mut shelves, finding, name.clone(), has_failed)?;
        drop(shelves);
        if is_news {
            // A regrouped finding was there before, and its folder is yet to get its name.
            if origin != Origin::Finding {
                (self.campaign.observer)(Event::Found(&name, &path));
            }
            self.write_page(&self.summary(None))?;
        }
        Ok((name, path))
    }

    /// The folder of a cause. A known one that has none gets this failure as its example.
    fn folder_of(
        &self,
        name: &Signature,
        dossier: &Dossier,
        left: &Remainder,
    ) -> Result<Option<PathBuf>, Error> {
        let mut shelves = self.shelves();
        let kept = shelves.findings.get(name).or(shelves.examples.get(name));
        if kept.is_some() || !self.is_known(name) {
            return Ok(kept.map(|it| it.path.clone()));
        }
        let (example, _) = dossier.finding.behind(left);
        if dossier.fails_now == Some(true) {
            self.vouch_for(&example);
        }
        Ok(Some(
            self.shelve(&mut shelves, example, name.clone(), true)?.0,
        ))
    }

    fn retire(&self, pending: &Pending, heir: PathBuf) -> Result<(), Error> {
        let mut shelves = self.shelves();
        self.folder
            .retire(&pending.path, &heir, pending.predecessor())?;
        shelves.pending.remove(&pending.path);
        // A finding that is regrouped under its own signature had the name that its heir wants.
        self.move_home(&mut shelves, &heir)
    }

    /// Counts a variant or an artifact as tried.
    fn enter(&self, dossier: &Dossier, is_known: bool) {
        let mut state = self.state();
        match &dossier.source {
            Source::Variant => state.position += 1,
            Source::Artifact(hash) => drop(state.artifacts.insert(hash.clone())),
            Source::Original { .. } | Source::Saved(_) => {
                drop(state);
                return if is_known {
                    self.recount_as_known(dossier)
                };
            }
        }
        state.enter(&Entry::of_failure(
            dossier.finding.record.fault.class,
            is_known,
        ));
    }

    fn recount_as_known(&self, dossier: &Dossier) {
        let mut state = self.state();
        match &dossier.source {
            Source::Original { is_known: true } => {}
            Source::Original { is_known: false } => state.originals.recount_as_known(),
            Source::Saved(pending) if !pending.awaits_count(&state) => {}
            _ => state.tally.recount_as_known(),
        }
    }

    fn count(&self, dossier: &Dossier, name: &Signature) {
        let state = &mut *self.state();
        let counts = match &dossier.source {
            Source::Original { .. } => &mut state.original_counts,
            Source::Saved(pending) if pending.origin == Origin::Finding => {
                return state.hand_counts_on(pending.finding.signature(), name);
            }
            Source::Saved(pending) if !pending.awaits_count(state) => return,
            _ => &mut state.counts,
        };
        *counts.entry(name.clone()).or_default() += 1;
    }
}

impl Pending {
    fn predecessor(&self) -> Predecessor {
        match self.origin {
            Origin::EarlierRun { .. } | Origin::Finding => Predecessor::Keep,
            Origin::ThisRun | Origin::Shelf => Predecessor::Delete,
        }
    }

    /// An original is counted each time that it is tried, and a variant that was saved out of turn
    /// when it is tried again.
    fn awaits_count(&self, state: &super::state::State) -> bool {
        let record = &self.finding.record;
        // Earlier formats counted at once what had a message.
        let was_counted =
            record.format < 3 && record.fault.class != crate::judge::FaultClass::WrongResult;
        matches!(self.origin, Origin::EarlierRun { .. })
            && record.steps_found > 0
            && record.number < state.tried_in_all()
            && !was_counted
    }
}
