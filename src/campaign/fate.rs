//! What has become of one finding. It is fixed only if the check that had failed now passes.

use std::fmt;

use super::bench::{Memo, on_bench};
use super::finding::Finding;
use super::finding::record::Repeatability;
use crate::consumer::description::StoredConsumer;
use crate::consumer::pipeline::{Pipeline, Stage};
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Checks, Specimen, stand_in};
use crate::consumer::{Description, Error};
use crate::judge::cause::{Causes, Explanation, Trigger, explain};
use crate::judge::{Fault, FaultClass, Oracle, Signature};
use crate::system::wording::one_line;

/// A flaky finding only counts as fixed after so many clean runs.
const FLAKY_TRIES: usize = 10;

/// What has become of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// The check that had failed was made, and passed.
    Fixed,
    /// It fails as it did. A crash may have moved within its file.
    StillFailing,
    /// It fails with this other signature.
    Changed(Signature),
    /// The consumer now refuses it as unsupported, in these words.
    Unsupported(String),
    /// The check that had failed could not be made, for this reason.
    NotChecked(String),
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed => write!(f, "fixed"),
            Self::StillFailing => write!(f, "still failing"),
            Self::Changed(signature) => write!(f, "now {signature}"),
            Self::Unsupported(words) => write!(f, "now unsupported: {words}"),
            Self::NotChecked(why) => write!(f, "not checked: {why}"),
        }
    }
}

pub fn fate_of(finding: &Finding, subject: Subject) -> Result<Fate, Error> {
    let record = &finding.record;
    let (whole, description) = (finding.specimen(), subject.consumer.describe());
    let fate_of_fault = |mut fault: Fault| {
        // The newer program may go by another name.
        fault.stage.clone_from(&record.fault.stage);
        let signature = subject
            .conditions
            .policy
            .signature_in(&fault, &finding.case);
        match signature == record.signature || record.fault.recurs_as(&fault) {
            true => Fate::StillFailing,
            false => Fate::Changed(signature),
        }
    };
    let tries = if record.repeatability != Repeatability::Confirmed {
        FLAKY_TRIES
    } else {
        1
    };
    let mut fate = Fate::Fixed;
    for _ in 0..tries {
        fate = match subject.try_for(whole, Some(&record.fault))? {
            Response::Accepted(checks) => {
                check_left_out(finding, &description, &checks).map_or(Fate::Fixed, Fate::NotChecked)
            }
            // It did not reach the driver.
            Response::Unsupported(why) if description.consumer == StoredConsumer::Vulkan => {
                Fate::NotChecked(one_line(why))
            }
            Response::Unsupported(words) => Fate::Unsupported(one_line(words)),
            Response::Failed(fault) if is_by_another_cause(finding, &fault, subject)? => {
                Fate::Changed(
                    subject
                        .conditions
                        .policy
                        .signature_in(&fault, &finding.case),
                )
            }
            Response::Failed(fault) => fate_of_fault(fault),
        };
        if fate != Fate::Fixed {
            break;
        }
    }
    // The report shows the reduced module, and a fix may have missed it.
    if let Some(module) = finding
        .reduced
        .as_ref()
        .filter(|_| fate != Fate::StillFailing)
        && let Response::Failed(fault) = subject.try_for(
            Specimen {
                case: &finding.case.without_facts(),
                module,
                is_whole: false,
                sets: finding.reduced_sets(),
                ..whole
            },
            Some(&record.fault),
        )?
        && fate_of_fault(fault) == Fate::StillFailing
    {
        return Ok(Fate::StillFailing);
    }
    // The built-in validator may lack the rule that was broken, or one that allows the output.
    let rests_on_validator = match &fate {
        Fate::Fixed => record.fault.class == FaultClass::InvalidOutput,
        Fate::Changed(now) => now.is_of(FaultClass::InvalidOutput),
        _ => false,
    };
    Ok(match &record.setup.validator {
        Some(found_with)
            if rests_on_validator && subject.conditions.validator.installed().is_none() =>
        {
            Fate::NotChecked(format!(
                "it was found with the validator {}; name that with --validator",
                found_with.display()
            ))
        }
        _ => fate,
    })
}

/// Whether the variant's fault, which has no message to go by, is there without the finding's trigger
/// too. A variant is large, and may hold a second cause.
fn is_by_another_cause(finding: &Finding, fault: &Fault, subject: Subject) -> Result<bool, Error> {
    let record = &finding.record;
    let has_trigger = Trigger::in_signature(&record.signature).is_some();
    if !has_trigger || !fault.is_nameless() || finding.reduced.is_none() {
        return Ok(false);
    }
    let mut own = Causes::default();
    own.add(&record.signature, &record.aliases);
    let explanation = on_bench(subject, finding.specimen(), &mut Memo::default(), |bench| {
        explain(&finding.variant, fault, &own, bench)
    })?;
    Ok(!matches!(explanation, Explanation::Known(_)))
}

/// Why a run that showed no fault does not show that this one is gone.
fn check_left_out(finding: &Finding, now: &Description, checks: &Checks) -> Option<String> {
    let (fault, then) = (&finding.record.fault, &finding.record.setup.description);
    let is_device = |it: &Description| it.consumer == StoredConsumer::Vulkan;
    if is_device(then) != is_device(now) {
        return Some(format!("it is a fault of `{then}`, which was not run"));
    }
    let commands = finding.command().zip(now.pipeline());
    if let Some(why) = commands
        .as_ref()
        .and_then(|(then, now)| stage_left_out(fault, then, now))
    {
        return Some(why);
    }
    // A function or a fuzz target that raised the fault by a check of its own has made that again.
    let is_own_check =
        now.pipeline().is_none() && then.pipeline().is_none() && fault.inputs.is_none();
    let doubt = |otherwise: &str| {
        Some(
            checks
                .doubt
                .as_ref()
                .map_or(otherwise, |it| it.topic())
                .to_owned(),
        )
    };
    match fault.class {
        _ if checks.is_skipped => doubt("it did not reach the consumer"),
        FaultClass::WrongResult | FaultClass::InvalidOutput
            if is_own_check && fault.output.is_empty() =>
        {
            None
        }
        FaultClass::WrongResult if !checks.is_compared || checks.doubt.is_some() => {
            doubt("the meaning of no output was compared")
        }
        FaultClass::WrongResult if !is_still_shown(finding) => {
            Some("the stored inputs no longer show that the stored output is wrong".into())
        }
        // For a file that was not written, it is enough that the stage now writes it.
        FaultClass::InvalidOutput
            if !checks.is_validated && commands.is_none_or(|it| it.0.writes_a_module()) =>
        {
            doubt("no output was validated")
        }
        _ => None,
    }
}

/// An output that passes on inputs on which the wrong one passes too proves nothing.
fn is_still_shown(finding: &Finding) -> bool {
    let fault = &finding.record.fault;
    let Some(inputs) = fault.inputs.as_ref().filter(|_| !fault.output.is_empty()) else {
        return true;
    };
    let variant = stand_in(&finding.case.original, &finding.variant);
    variant.is_ok_and(|it| {
        Oracle::with_inputs(&it, [inputs])
            .verdict(&fault.output)
            .is_err()
    })
}

/// A command that stops short of the stage that failed, or is not asked for what that wrote, does
/// not run the code that was at fault.
fn stage_left_out(fault: &Fault, then: &Pipeline, now: &Pipeline) -> Option<String> {
    let (then, now) = (
        then.stages_up_to(fault.stage.as_deref(), ""),
        now.stages(""),
    );
    let failed = then.last()?;
    if now.len() < then.len() {
        return Some(format!(
            "it failed in {}, and this command has no such stage",
            failed.name
        ));
    }
    let extension = failed.extension()?;
    let placeholder = match failed.module() {
        Some(_) => "{out}".to_owned(),
        None => format!("{{out.{extension}}}"),
    };
    let writers = |stages: &[Stage]| {
        stages
            .iter()
            .filter(|it| it.extension() == Some(extension))
            .count()
    };
    (writers(&now) < writers(&then))
        .then(|| format!("it failed on the way to an {placeholder} that this command lacks"))
}
