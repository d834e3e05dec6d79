//! One failure, and the runs that have been spent on it.
//!
//! Those depend on nothing but the failure and the causes that are known, and are remembered. So
//! any job may do them ahead of the failure's turn, and the outcome is the same.

use std::sync::Arc;

use super::book::{Ledger, Origin, Pending};
use crate::campaign::bench::{Memo, module_hash, on_bench};
use crate::campaign::blame::blame;
use crate::campaign::finding::Finding;
use crate::campaign::finding::record::Setup;
use crate::campaign::investigate::find_cause;
use crate::campaign::refine::refine;
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::Specimen;
use crate::consumer::{Conditions, Error};
use crate::judge::cause::{Causes, Explanation, Remainder, explain};
use crate::judge::exchange::Handover;
use crate::judge::{Fault, FaultClass, Signature};

pub enum Source {
    /// It is counted among the originals already.
    Original {
        is_known: bool,
    },
    Variant,
    /// With its hash.
    Artifact(String),
    Saved(Box<Pending>),
}

impl Source {
    fn is_finding(&self) -> bool {
        matches!(self, Self::Saved(it) if it.origin == Origin::Finding)
    }
}

pub struct Dossier {
    pub(super) finding: Finding,
    pub(super) source: Source,
    /// None for one from disk that has yet to be run again.
    pub(super) fails_now: Option<bool>,
    memo: Memo,
    /// Until the fault that a fuzz binary stopped on has been settled.
    pub(super) handover: Option<Handover>,
    pub(super) explained: Option<(Arc<Causes>, Explanation)>,
    /// With the module that it started from.
    investigated: Option<(Vec<u32>, Inquest)>,
}

/// What confirming, shrinking and reducing a failure gave.
pub(super) struct Inquest {
    pub finding: Finding,
    pub has_recurred: bool,
    /// False if it was stopped while it was being reduced.
    pub is_finished: bool,
}

impl From<Pending> for Dossier {
    fn from(pending: Pending) -> Self {
        Self {
            fails_now: None,
            ..Self::new(pending.finding.clone(), Source::Saved(pending.into()))
        }
    }
}

impl Dossier {
    pub fn new(finding: Finding, source: Source) -> Self {
        Self {
            finding,
            source,
            fails_now: Some(true),
            memo: Memo::default(),
            handover: None,
            explained: None,
            investigated: None,
        }
    }

    pub fn after(self, handover: Option<Handover>) -> Self {
        Self { handover, ..self }
    }

    pub(super) fn is_explained_by(&self, causes: &Arc<Causes>) -> bool {
        (self.explained.as_ref()).is_some_and(|it| Arc::ptr_eq(&it.0, causes))
    }

    pub(super) fn is_unexplained(&self) -> bool {
        matches!(self.explained, Some((_, Explanation::New(_))))
    }

    /// What is yet to be investigated, as far as the last explanation goes.
    pub(super) fn open_question(&self) -> Option<&Remainder> {
        let (_, Explanation::New(left)) = self.explained.as_ref()? else {
            return None;
        };
        let done = self.investigated.as_ref().map(|it| &it.0);
        (done != Some(&left.module)).then_some(left)
    }

    /// The failure as it was found.
    pub(super) fn whole(&self) -> Remainder {
        Remainder::whole(&self.finding.variant, &self.finding.record.fault)
    }
}

impl Ledger<'_> {
    /// The consumer may have changed since a failure was saved.
    fn run_again(&self, dossier: &mut Dossier) -> Result<bool, Error> {
        let finding = &mut dossier.finding;
        // A crash that was stored by its signal alone may now be told by its function.
        let is_vague = |it: &&Fault| it.class == FaultClass::Crash && it.is_nameless();
        let wanted = Some(&finding.record.fault).filter(|it| !is_vague(it));
        let response = self.subject.try_for(finding.specimen(), wanted)?;
        let Response::Failed(mut fault) = response else {
            return Ok(false);
        };
        // A mistyped command fails on every finding alike, which must not make them one.
        let (stored, is_finding) = (&finding.record.fault, dossier.source.is_finding());
        let is_renamed = fault.class == stored.class
            && matches!(fault.class, FaultClass::Crash | FaultClass::WrongResult);
        if is_finding && !is_renamed && !stored.recurs_as(&fault) {
            return Ok(false);
        }
        fault.seed = fault.seed.or(finding.record.fault.seed);
        // It may be vouched for now, and what it named before has not been run.
        (finding.record.fault, finding.record.setup) = (fault, Setup::of(self.subject));
        Ok(true)
    }

    pub(super) fn explain(&self, dossier: &mut Dossier) -> Result<Explanation, Error> {
        let causes = self.causes();
        if let Some((_, explanation)) = dossier
            .explained
            .as_ref()
            .filter(|_| dossier.is_explained_by(&causes))
        {
            return Ok(explanation.clone());
        }
        if dossier.fails_now.is_none() {
            dossier.fails_now = Some(self.run_again(dossier)?);
        }
        let finding = &dossier.finding;
        let explanation = match (dossier.fails_now, &dossier.handover) {
            (_, Some(Handover { left, reduced })) => {
                let like = Specimen {
                    case: &finding.case.without_facts(),
                    ..finding.specimen()
                };
                let by_trigger = on_bench(self.subject, like, &mut dossier.memo, |bench| {
                    explain(&reduced.module, &reduced.fault, &causes, bench)
                })?;
                match by_trigger {
                    Explanation::Known(_) => by_trigger,
                    _ => {
                        let message = self
                            .subject
                            .conditions
                            .policy
                            .signature_by_message(&left.fault);
                        Explanation::by_message(left.clone(), message, &causes)
                    }
                }
            }
            (Some(true), None) => on_bench(
                self.subject,
                finding.specimen(),
                &mut dossier.memo,
                |bench| explain(&finding.variant, &finding.record.fault, &causes, bench),
            )?,
            _ => Explanation::New(dossier.whole()),
        };
        let explanation = match explanation {
            Explanation::Alike(_, form, left) if form.place().is_some() => {
                self.by_message_and_pass(finding, left, &causes)?
            }
            other => other,
        };
        dossier.explained = Some((causes, explanation.clone()));
        Ok(explanation)
    }

    /// What can be said of a failure without running anything.
    pub(super) fn explain_by_message(&self, dossier: &Dossier) -> Explanation {
        let (policy, causes) = (&self.subject.conditions.policy, self.causes());
        let message = policy.signature_by_message(&dossier.finding.record.fault);
        match message
            .and_then(|it| causes.find(&it))
            .filter(|it| it.1.place().is_none())
        {
            Some((name, form)) if dossier.fails_now == Some(true) => {
                Explanation::Alike(name.clone(), form.clone(), dossier.whole())
            }
            _ => Explanation::New(dossier.whole()),
        }
    }

    /// A validator says the same of faults in different passes.
    fn by_message_and_pass(
        &self,
        finding: &Finding,
        left: Remainder,
        causes: &Causes,
    ) -> Result<Explanation, Error> {
        let (mut finding, _) = finding.behind(&left);
        (finding.reduced, finding.record.pass) = (None, None);
        blame(&mut finding, self.subject)?;
        let signature = (self.subject.conditions.policy).signature_in(&left.fault, &finding.case);
        let message = Some(signature.placed(finding.place()));
        Ok(Explanation::by_message(left, message, causes))
    }

    /// None if the time for it has run out.
    pub(super) fn investigate(
        &self,
        dossier: &mut Dossier,
        left: &Remainder,
    ) -> Result<Option<Inquest>, Error> {
        if let Some((_, mut inquest)) = dossier.investigated.take().filter(|it| it.0 == left.module)
        {
            // It had no number yet when it was investigated.
            inquest.finding.record.number = dossier.finding.record.number;
            return Ok(Some(inquest));
        }
        let subject = Subject {
            conditions: &Conditions {
                cancel: self.budget.cancel.clone(),
                ..self.subject.conditions.clone()
            },
            ..self.subject
        };
        let (mut finding, detour) = dossier.finding.behind(left);
        if let Some(handover) = dossier.handover.as_ref().filter(|_| self.campaign.reduces) {
            finding.enter_reduced(&handover.reduced.module, &handover.reduced.fault);
        }
        self.budget.spend(|| {
            let has_recurred = match refine(&mut finding, &detour, subject, self.versions()) {
                Err(Error::Cancelled) => return Ok(None),
                outcome => outcome?,
            };
            let is_new = !self.shelves().reduced.contains_key(&shrunk_key(&finding));
            let is_due = has_recurred && is_new;
            let is_finished =
                match is_due.then(|| find_cause(&mut finding, subject, self.campaign.reduces)) {
                    Some(Err(Error::Cancelled)) => false,
                    outcome => outcome.transpose().map(|_| true)?,
                };
            Ok(Some(Inquest {
                finding,
                has_recurred,
                is_finished,
            }))
        })
    }

    pub(super) fn investigate_ahead(&self, dossier: &mut Dossier) -> Result<(), Error> {
        if let Some(left) = dossier.open_question().cloned() {
            let inquest = self.investigate(dossier, &left)?;
            dossier.investigated = inquest.map(|it| (left.module, it));
        }
        Ok(())
    }

    /// What failures that most likely have one cause share.
    pub(super) fn likeness(&self, dossier: &Dossier) -> (FaultClass, Option<Signature>) {
        let fault = dossier
            .open_question()
            .map_or(&dossier.finding.record.fault, |it| &it.fault);
        (
            fault.class,
            self.subject.conditions.policy.signature_by_message(fault),
        )
    }
}

/// What the failures of a failing original's variants share once they are shrunk.
pub(super) fn shrunk_key(finding: &Finding) -> String {
    let signature = finding.record.fault.signature(&Default::default());
    format!("{} {signature}", module_hash(&finding.variant))
}
