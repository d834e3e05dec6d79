//! Keeping the triggers of frequent causes out of variants before the consumer sees them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::consumer::Error;
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Checks, Specimen};
use crate::judge::Signature;
use crate::judge::cause::{Causes, Detour, Trigger};
use crate::system::jobs::locked;

/// A cause is frequent once it was seen so often, and in one of so many variants.
const LEAST_TIMES: u64 = 16;
const LEAST_SHARE: u64 = 20;
/// One of so many variants is left as it is, for the faults that a rewrite would keep from showing.
/// It is prime, so that no original or length is always left or never.
const UNSTEERED: u64 = 7;

/// The triggers of each frequent cause, and the position from which they are avoided.
#[derive(Default)]
pub struct Steering(Mutex<BTreeMap<Signature, (u64, Vec<Trigger>)>>);

impl Steering {
    /// Steers round a cause from a position on, if it is frequent and was not steered round yet.
    pub(super) fn consider(
        &self,
        name: &Signature,
        [seen, tried]: [u64; 2],
        from: u64,
        causes: &Causes,
    ) {
        let triggers = Vec::from_iter(causes.triggers_of(name).cloned());
        if seen >= LEAST_TIMES && seen >= tried / LEAST_SHARE && !triggers.is_empty() {
            locked(&self.0)
                .entry(name.clone())
                .or_insert((from, triggers));
        }
    }

    /// What was checked of a variant without those triggers, if it had some and then passes.
    /// Anything else is for the variant itself to tell.
    pub fn try_round(
        &self,
        position: u64,
        variant: Specimen,
        subject: Subject,
    ) -> Result<Option<Checks>, Error> {
        let is_due = |from: u64| from <= position && !position.is_multiple_of(UNSTEERED);
        let detour = {
            let causes = locked(&self.0);
            let due = causes.values().filter(|it| is_due(it.0));
            Detour::round(due.flat_map(|it| it.1.clone()))
        };
        let is_valid = &mut |module: &[u32]| {
            matches!(
                subject.objection_to(Specimen { module, ..variant }),
                Ok(None)
            )
        };
        let Some(module) = detour.apply(variant.module, is_valid) else {
            return Ok(None);
        };
        let specimen = Specimen {
            module: &module,
            is_whole: false,
            ..variant
        };
        Ok(match subject.try_on(specimen)? {
            Response::Accepted(checks) if checks.doubt.is_none() => Some(checks),
            _ => None,
        })
    }
}
