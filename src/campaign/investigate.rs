//! From a failure that no known cause explains to a finding that names its own.

use super::bench::{Memo, on_bench};
use super::blame::blame;
use super::finding::Finding;
use super::reduce::{obstacle, reduce};
use crate::consumer::Error;
use crate::consumer::subject::Subject;
use crate::consumer::trial::Specimen;
use crate::judge::FaultClass;
use crate::judge::cause::{Detour, Naming, Remainder, Scene, Trigger, name};

/// How often a reduction starts again after it has ended at another fault.
const MOST_SLIPS: usize = 2;

impl Finding {
    /// The same failure with known causes out of the way, and all that makes its variant of what
    /// its sequence gives.
    pub(super) fn behind(&self, remainder: &Remainder) -> (Self, Detour) {
        let (mut finding, mut detour) = (self.clone(), remainder.detour.clone());
        let earlier = self.record.avoided.iter();
        (detour.triggers).splice(0..0, earlier.filter_map(|it| Trigger::read(it)));
        if remainder.module != self.variant {
            let record = &mut finding.record;
            record.avoided = Vec::from_iter(detour.triggers.iter().map(Trigger::to_string));
            (finding.variant, finding.reduced) = (remainder.module.clone(), None);
            (record.reduced_fault, record.is_irreducible) = (None, false);
        }
        finding.record.fault = remainder.fault.clone();
        (finding, detour)
    }

    /// Whether its signature comes from its reduced module, or needs none.
    pub(super) fn names_its_cause(&self) -> bool {
        let record = &self.record;
        let has_shape = Trigger::in_signature(&record.signature).is_some();
        has_shape || !record.aliases.is_empty() || record.fault.class.is_slow()
    }

    /// The pass that is to blame, or else the stage, if the consumer has several.
    pub(super) fn place(&self) -> Option<&str> {
        let record = &self.record;
        let pipeline = record.setup.description.pipeline();
        let has_stages = pipeline.is_some_and(|it| it.stages("").len() > 1);
        (record.pass.as_deref()).or(record.fault.stage.as_deref().filter(|_| has_stages))
    }
}

/// Reduces a finding that is confirmed, finds its pass, and gives it the signature of its cause.
/// If that is cancelled, it keeps the smallest module so far.
pub fn find_cause(finding: &mut Finding, subject: Subject, reduces: bool) -> Result<(), Error> {
    if !reduces || obstacle(finding).is_some() {
        return blame(finding, subject);
    }
    let scene = Scene::new(&finding.variant);
    let is_absent = |it: &Trigger| scene.as_ref().is_some_and(|scene| !it.is_in(scene));
    let avoided = finding.record.avoided.iter();
    let avoided = Vec::from_iter(avoided.filter_map(|it| Trigger::read(it)).filter(is_absent));
    // All wrong results look alike, so a reduction can make one turn of flow of another, and end at
    // a fault that the variant never had.
    let (is_wrong, mut slips) = (
        finding.record.fault.class == FaultClass::WrongResult,
        Vec::new(),
    );
    while let Some(trigger) = reduce_and_name(finding, subject, &avoided, &slips)?
        && is_wrong
        && trigger.is_rare_form()
        && is_absent(&trigger)
        && slips.len() < MOST_SLIPS
    {
        slips.push(trigger);
        let record = &mut finding.record;
        (finding.reduced, record.reduced_fault, record.pass) = (None, None, None);
    }
    Ok(())
}

/// No candidate has any of `slips`. Gives the trigger that it found.
fn reduce_and_name(
    finding: &mut Finding,
    subject: Subject,
    avoided: &[Trigger],
    slips: &[Trigger],
) -> Result<Option<Trigger>, Error> {
    // The reducer would undo the rewrites, and might slip to the known cause. Only at the end may
    // it: if that leads back there, the cause had merely been disguised.
    if !avoided.is_empty() {
        reduce(finding, subject, None, &[avoided, slips].concat())?;
    }
    let reduced = reduce(finding, subject, None, slips)?;
    subject.check_cancel()?;
    blame(finding, subject)?;
    let policy = &subject.conditions.policy;
    let is_grouped = policy.captured_signature(&finding.record.fault).is_some();
    let Some(reduced) = reduced.filter(|it| !it.fault.class.is_slow() && !is_grouped) else {
        return Ok(None);
    };
    let like = Specimen {
        case: &finding.case.without_facts(),
        ..finding.specimen()
    };
    let naming: Naming = on_bench(subject, like, &mut Memo::default(), |bench| {
        name(&reduced.module, &reduced.fault, bench)
    })?;
    let by_message = policy.signature_by_message(&reduced.fault);
    let (signature, aliases) = naming.signatures(&reduced.fault, by_message, finding.place());
    let culprit = naming.culprit.filter(|_| finding.is_reduced());
    let record = &mut finding.record;
    (record.signature, record.aliases) = (signature, aliases);
    record.culprit = culprit.map(u32::from);
    Ok(naming.trigger)
}
