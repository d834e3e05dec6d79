//! A campaign's consumer, as causes are named and explained with it.

use rustc_hash::FxHashMap;

use crate::consumer::Error;
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Sets, Specimen, stand_in};
use crate::engine::profile::Bounds;
use crate::ir::bytes_from_words;
use crate::judge::cause::{Bench, Outcome};
use crate::judge::reduce::sets_for;
use crate::judge::{Fault, FaultClass, Signature};
use crate::system::hash::stable_hash;

/// What each module that was made of one failure gave, so that asking again costs no run.
#[derive(Default)]
pub struct Memo {
    validity: FxHashMap<String, bool>,
    outcomes: FxHashMap<String, Outcome>,
}

struct SubjectBench<'a> {
    subject: Subject<'a>,
    like: Specimen<'a>,
    memo: &'a mut Memo,
    bounds: Bounds<'a>,
    error: Option<Error>,
}

pub fn module_hash(module: &[u32]) -> String {
    stable_hash(&bytes_from_words(module))
}

/// Works with modules that stand in for a specimen's.
pub fn on_bench<T>(
    subject: Subject,
    like: Specimen,
    memo: &mut Memo,
    work: impl FnOnce(&mut dyn Bench) -> T,
) -> Result<T, Error> {
    let mut bench = SubjectBench {
        subject,
        like,
        memo,
        bounds: Bounds::new(&subject.conditions.policy.profile, like.module),
        error: None,
    };
    let result = work(&mut bench);
    bench.error.map_or(Ok(result), Err)
}

impl SubjectBench<'_> {
    /// After an error nothing more is run.
    fn attempt<T>(&mut self, work: impl FnOnce(Subject) -> Result<T, Error>) -> Option<T> {
        let result = self.error.is_none().then(|| work(self.subject))?;
        result.map_err(|it| self.error = Some(it)).ok()
    }
}

impl Bench for SubjectBench<'_> {
    fn is_valid(&mut self, module: &[u32]) -> bool {
        let (hash, specimen) = (
            module_hash(module),
            Specimen {
                module,
                ..self.like
            },
        );
        let known = self.memo.validity.get(&hash).copied();
        let is_valid =
            known.or_else(|| self.attempt(|it| Ok(it.objection_to(specimen)?.is_none())));
        self.memo.validity.extend(is_valid.map(|it| (hash, it)));
        is_valid == Some(true) && self.bounds.hold(module)
    }

    fn recall(&self, module: &[u32]) -> Option<Outcome> {
        self.memo.outcomes.get(&module_hash(module)).cloned()
    }

    fn run_after(&mut self, module: &[u32], fault: &Fault) -> Outcome {
        let Ok(shader) = stand_in(&self.like.case.original, module) else {
            return Outcome::Unknown;
        };
        let sets = sets_for(&shader, fault);
        if sets.is_empty() && fault.class == FaultClass::WrongResult {
            return Outcome::Unknown;
        }
        let specimen = Specimen {
            module,
            is_whole: false,
            sets: Sets::Stored(&sets),
            ..self.like
        };
        let outcome = match self.attempt(|it| it.try_on(specimen)) {
            None => return Outcome::Unknown,
            Some(Response::Failed(fault)) => Outcome::Fails(fault),
            Some(Response::Accepted(checks)) if !checks.is_skipped => match checks.doubt {
                Some(_) => Outcome::Unjudged,
                None => Outcome::Passes,
            },
            Some(_) => Outcome::Unknown,
        };
        (self.memo.outcomes).insert(module_hash(module), outcome.clone());
        outcome
    }

    fn signature_by_message(&self, fault: &Fault) -> Option<Signature> {
        self.subject.conditions.policy.signature_by_message(fault)
    }
}
