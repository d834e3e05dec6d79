//! Confirming a failure, and shrinking its sequence while its signature holds.

use super::finding::Finding;
use super::finding::record::{FORMAT, Repeatability, Setup};
use crate::consumer::Error;
use crate::consumer::subject::Subject;
use crate::consumer::trial::Specimen;
use crate::engine::profile::Bounds;
use crate::engine::{Judgement, ShrinkError, ShrinkTest, Shrinker};
use crate::judge::cause::Detour;
use crate::judge::panics::catch;
use crate::judge::{Case, Fault};

/// How often a failure is run again before it counts as confirmed.
const CONFIRMATIONS: usize = 3;
/// How many chances each candidate of a flaky failure gets.
const FLAKY_TRIES: usize = 3;

/// Asks a subject whether modules show the wanted fault.
struct Search<'a> {
    subject: Subject<'a>,
    found: Specimen<'a>,
    wanted: &'a Fault,
    detour: &'a Detour,
    tries: usize,
    error: Option<Error>,
}

impl Search<'_> {
    fn fault_in(&self, specimen: Specimen) -> Result<Option<Fault>, Error> {
        let mut faults = (0..self.tries).map(|_| self.subject.shows(specimen, self.wanted));
        faults.find_map(Result::transpose).transpose()
    }

    /// None if the module has no known trigger.
    fn rewritten(&self, module: &[u32]) -> Option<Vec<u32>> {
        let bounds = Bounds::new(&self.subject.conditions.policy.profile, module);
        let is_valid = &mut |module: &[u32]| {
            let objection = self.subject.objection_to(Specimen {
                module,
                ..self.found
            });
            matches!(objection, Ok(None)) && bounds.hold(module)
        };
        self.detour.apply(module, is_valid)
    }

    /// Of a module that a sequence gives, once the known triggers are rewritten in it.
    fn fault_behind(&self, specimen: Specimen) -> Result<Option<Fault>, Error> {
        match self.rewritten(specimen.module) {
            Some(module) => self.fault_in(Specimen {
                module: &module,
                is_whole: false,
                ..specimen
            }),
            None => self.fault_in(specimen),
        }
    }

    fn fault_in_case(&self, case: &Case) -> Result<Option<Fault>, Error> {
        let module = &Finding::variant_of(case);
        self.fault_behind(Specimen {
            case,
            module,
            is_whole: true,
            ..self.found
        })
    }

    fn shrink(&mut self) -> Result<Option<Case>, Error> {
        let by_modules = self.shrink_by_modules()?;
        if self.subject.consumer.describe().fuzz_binary().is_none() {
            return Ok(by_modules);
        }
        match by_modules {
            Some(case) if self.fault_in_case(&case)?.is_some() => Ok(Some(case)),
            _ => self.shrink_by_steps(self.found.case.clone()).map(Some),
        }
    }

    /// None if the module alone does not show the fault.
    fn shrink_by_modules(&mut self) -> Result<Option<Case>, Error> {
        let mut case = self.found.case.clone();
        let shrinker = Shrinker::new().validator(self.subject.conditions.validator.clone());
        let outcome = catch(|| shrinker.shrink(&case.original, &case.sequence, self));
        self.error.take().map_or(self.subject.check_cancel(), Err)?;
        match outcome {
            Err(_) | Ok(Err(ShrinkError::NotInteresting | ShrinkError::Invalid(_))) => Ok(None),
            Ok(outcome) => {
                case.sequence = outcome?.variant.sequence().clone();
                Ok(Some(case))
            }
        }
    }

    /// For a fuzz target that looks at the original or the steps too, or whose engine differs from
    /// ours: drops runs of steps, and leaves the replay to the target.
    fn shrink_by_steps(&self, mut best: Case) -> Result<Case, Error> {
        let mut length = best.sequence.len();
        while length > 0 {
            let before = best.sequence.len();
            length = length.min(before).div_ceil(2);
            let mut end = before;
            while end > 0 {
                let start = end.saturating_sub(length);
                let candidate = best.without_steps(start..end);
                if self.fault_in_case(&candidate)?.is_some() {
                    best = candidate;
                }
                end = start;
            }
            if length == 1 && best.sequence.len() == before {
                break;
            }
        }
        Ok(best)
    }
}

impl ShrinkTest for Search<'_> {
    fn judge(&mut self, module: &[u32]) -> Judgement {
        match self.fault_behind(Specimen {
            module,
            is_whole: false,
            ..self.found
        }) {
            Ok(Some(_)) => Judgement::Interesting,
            Ok(None) => Judgement::Uninteresting,
            Err(error) => {
                self.error = Some(error);
                Judgement::Stop
            }
        }
    }
}

/// Runs a finding again, and shrinks it if it fails at least once more. Then it is `subject`'s,
/// whose tools have `versions`, whatever found it first. Tells whether it failed again.
///
/// `detour` made its variant of what its sequence gives.
pub fn refine(
    finding: &mut Finding,
    detour: &Detour,
    subject: Subject,
    versions: &[String],
) -> Result<bool, Error> {
    let mut search = Search {
        subject,
        found: finding.specimen(),
        wanted: &finding.record.fault,
        detour,
        tries: 1,
        error: None,
    };
    let mut faults = Vec::new();
    for _ in 0..CONFIRMATIONS {
        faults.extend(search.fault_in(search.found)?);
    }
    let mut repeatability = Repeatability::Confirmed;
    if faults.len() < CONFIRMATIONS {
        (repeatability, search.tries) = (Repeatability::Flaky, FLAKY_TRIES);
    }
    let Some(mut fault) = faults.pop() else {
        finding.record.repeatability = repeatability;
        return Ok(false);
    };
    if !finding.case.sequence.is_empty()
        && let Some(case) = search.shrink()?
    {
        match search.fault_in_case(&case)? {
            Some(again) => {
                let plain = Finding::variant_of(&case);
                let rewritten = search.rewritten(&plain);
                if rewritten.is_none() {
                    finding.record.avoided.clear();
                }
                (finding.variant, finding.case, fault) = (rewritten.unwrap_or(plain), case, again)
            }
            // Shrinking was led astray, so the sequence stays as it was found.
            None => repeatability = Repeatability::Flaky,
        }
    }
    let record = &mut finding.record;
    // It ran on stored inputs, which the old seed had drawn.
    fault.seed = fault.seed.or(record.fault.seed);
    record.format = FORMAT;
    record.signature = (subject.conditions.policy).signature_in(&fault, &finding.case);
    record.aliases.clear();
    (record.tools, record.setup) = (Finding::tools(versions, &fault), Setup::of(subject));
    (record.fault, record.repeatability) = (fault, repeatability);
    Ok(true)
}
