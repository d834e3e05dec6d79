//! Taking up what earlier runs left, with a consumer that may have changed since.

use super::book::{Ledger, Origin, Pending};
use crate::campaign::fate::{Fate, fate_of};
use crate::campaign::finding::Finding;
use crate::campaign::finding::record::{FORMAT, Repeatability};
use crate::consumer::subject::Subject;
use crate::consumer::{Conditions, Error};
use crate::judge::Signature;
use crate::judge::cause::Trigger;
use crate::system::jobs;
use crate::system::wording::counted;

impl Ledger<'_> {
    /// Notices another build or corpus, rechecks each finding, and gives all that is pending.
    ///
    /// They are rechecked even if nothing seems to have changed: a script can hide its compiler.
    pub fn resume(
        &self,
        pending: &[Pending],
        corpus: Option<String>,
    ) -> Result<Vec<Pending>, Error> {
        let identity = self
            .identity
            .get_or_init(|| self.subject.consumer.identify(self.subject.conditions));
        self.subject.check_cancel()?;
        let is_same_build = self.state().consumer.as_ref() == Some(identity);
        let is_other_build = !is_same_build && self.state().consumer.is_some();
        let is_other_corpus = self
            .state()
            .corpus
            .as_ref()
            .is_some_and(|it| Some(it) != corpus.as_ref());
        let changes = [
            (is_other_build, "the compiler"),
            (is_other_corpus, "the corpus"),
        ];
        let changes = Vec::from_iter(changes.iter().filter(|it| it.0).map(|it| it.1));
        if !changes.is_empty() {
            self.campaign.warn(format_args!(
                "{} changed since the last run, so the counts start again",
                changes.join(" and ")
            ));
        }
        // First, so that a fixed finding gives way to a pending one that still fails.
        self.recheck_inherited(is_same_build)?;
        let origin = Origin::EarlierRun { is_same_build };
        let mut pending = Vec::from_iter(pending.iter().map(|it| Pending {
            origin,
            ..it.clone()
        }));
        pending.extend(self.revive()?);
        self.warn_of_old_groups();

        let (shelves, mut state) = (self.shelves(), self.state());
        if !changes.is_empty() {
            let tally = std::mem::take(&mut state.tally);
            state.earlier.push(tally);
            state
                .counts
                .retain(|signature, _| shelves.findings.contains_key(signature));
        }
        (state.consumer, state.corpus) = (Some(identity.clone()), corpus);
        drop((shelves, state));
        self.save()?;
        Ok(pending)
    }

    /// Whether the recheck showed that the consumer is not what it was, whatever its identity.
    pub fn has_a_changed_finding(&self) -> bool {
        self.shelves().has_a_changed_finding
    }

    fn warn_of_old_groups(&self) {
        let is_old = |it: &Finding| it.record.format < FORMAT && it.record.fault.is_nameless();
        if self
            .shelves()
            .findings
            .values()
            .any(|it| is_old(&it.finding))
        {
            self.campaign.warn(format_args!(
                "an earlier release grouped these findings, so they may be found again; see `spirv-morph regroup`"
            ));
        }
    }

    /// Makes pending again what was kept as it was found, and now counts: an example whose
    /// signature is no longer known, a failure that has come back, and a variant whose cause is
    /// fixed and that fails by another.
    fn revive(&self) -> Result<Vec<Pending>, Error> {
        let mut shelves = self.shelves();
        let examples = shelves.examples.iter();
        let examples =
            examples.filter(|(it, _)| !self.is_known(it) && !shelves.findings.contains_key(it));
        let failing = shelves.findings.iter().filter(|(_, it)| {
            it.fate.as_ref().is_some_and(|fate| match fate {
                Fate::StillFailing => it.finding.record.repeatability == Repeatability::Unconfirmed,
                fate => has_another_cause(&it.finding, fate),
            })
        });
        let findings = Vec::from_iter(examples.chain(failing).map(|(_, it)| it.finding.clone()));
        let pend = |it| self.add_pending(&mut shelves, it, Origin::Shelf);
        findings.into_iter().map(pend).collect()
    }

    /// Under the limits that it was found with, as a hang is not fixed by more time.
    fn fate_of(&self, finding: &Finding) -> Result<Fate, Error> {
        let Conditions {
            validator,
            policy,
            cancel,
            ..
        } = self.subject.conditions;
        let mut conditions = finding
            .record
            .setup
            .conditions(validator.installed().map(|it| it.0));
        (conditions.policy, conditions.cancel) = (policy.clone(), cancel.clone());
        fate_of(
            finding,
            Subject {
                conditions: &conditions,
                ..self.subject
            },
        )
    }

    pub(super) fn recheck_inherited(&self, is_same_build: bool) -> Result<(), Error> {
        let shelves = self.shelves();
        let inherited = shelves
            .findings
            .values()
            .filter(|it| it.is_inherited && it.fate.is_none());
        let mut findings = Vec::from_iter(inherited.map(|it| it.finding.clone()));
        drop(shelves);
        // Clean runs of the same build only show that a flaky failure is rare.
        findings.retain(|it| !is_same_build || it.record.repeatability != Repeatability::Flaky);
        if findings.is_empty() {
            return Ok(());
        }
        self.campaign.note(format_args!(
            "rechecking {}",
            counted(findings.len(), "finding")
        ));
        let (jobs, cancel) = (self.campaign.jobs, &self.campaign.conditions.cancel);
        let fates = jobs::map(&findings, jobs, cancel, |it| self.fate_of(it))?;
        let (mut shelves, mut state) = (self.shelves(), self.state());
        for (finding, fate) in findings.into_iter().zip(fates) {
            let signature = finding.record.signature.clone();
            let is_gone = match &fate {
                fate if has_another_cause(&finding, fate) => true,
                Fate::Fixed | Fate::Unsupported(_) => true,
                Fate::Changed(now) => self.is_known(now),
                Fate::StillFailing | Fate::NotChecked(_) => false,
            };
            if let Some(kept) = shelves.findings.get_mut(&signature) {
                kept.fate = Some(fate);
            }
            shelves.has_a_changed_finding |= match is_gone {
                true => state.fixed.insert(signature),
                false => state.fixed.remove(&signature),
            };
        }
        shelves.causes = None;
        Ok(())
    }
}

/// Whether its reduced module passes now, and its variant fails without its trigger too.
fn has_another_cause(finding: &Finding, fate: &Fate) -> bool {
    let signature = &finding.record.signature;
    let is_alike = |now: &Signature| now.class() == signature.class();
    matches!(fate, Fate::Changed(now) if is_alike(now) && finding.record.fault.is_nameless())
        && Trigger::in_signature(signature).is_some()
}
