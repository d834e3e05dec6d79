//! Which runs of a module a device is given, and what their results add up to.

use crate::consumer::description::ONLY_THE_VARIANT;
use crate::consumer::error::Error;
use crate::consumer::trial::{Sets, Stop, Trial};
use crate::interpret::device::Rig;
use crate::judge::oracle::Verdicts;
use crate::judge::{Agreement, Fault, FaultClass, Oracle, Reason, Run, Verdict};
use crate::vulkan::batch::Batch;
use crate::vulkan::messages::RUNNING;
use crate::vulkan::{DeviceInfo, DeviceRun};

const STAGE: &str = "the driver";
/// How many of a variant's open results are held against its original.
const MOST_SECOND_OPINIONS: usize = 4;

/// Makes a batch for the device that it is told of.
type Prepare<'p> = &'p mut dyn FnMut(Option<&DeviceInfo>) -> Result<Batch, Error>;
type Submit<'s> = &'s dyn Fn(Prepare) -> Result<Vec<DeviceRun>, Error>;

pub fn judge(trial: &mut Trial, submit: Submit) -> Result<(), Stop> {
    let (mut seeds, mut known_device) = (Vec::new(), None);
    let mut results = submit(&mut |device| {
        let runs: Vec<Run>;
        (seeds, runs) = runs_for(trial, device)?.into_iter().unzip();
        known_device = device.cloned();
        Ok(Batch::new(&runs, device))
    })?;
    // An approximate step may round where the original does not.
    let steps = trial.specimen.case.sequence.steps();
    let is_exact = !steps.iter().any(|it| it.kind().is_approximate());
    let is_variant = trial.specimen.is_whole && !steps.is_empty();
    if is_variant && is_exact && results.iter().all(|it| it.class.is_none()) {
        let open = results
            .iter_mut()
            .filter(|it| *it.verdict() != Verdict::Same && !it.visits.is_empty());
        for result in open.take(MOST_SECOND_OPINIONS) {
            hold_to_original(trial, result, known_device.as_ref(), submit)?;
        }
    }
    let mut faults = seeds
        .iter()
        .zip(&results)
        .filter_map(|(&seed, it)| Some((seed, it.fault()?)));
    match faults.next() {
        Some((seed, fault)) => Err(labelled(fault, seed).into()),
        None => sum_up(trial, &results),
    }
}

fn labelled(mut fault: Fault, seed: Option<u64>) -> Fault {
    fault.seed = seed.filter(|_| fault.class == FaultClass::WrongResult);
    fault.stage = Some(STAGE.into());
    fault
}

/// Each with its seed, if it was drawn.
fn runs_for(trial: &Trial, device: Option<&DeviceInfo>) -> Result<Vec<(Option<u64>, Run)>, Error> {
    let Sets::Drawn(first) = trial.specimen.sets else {
        return Ok(trial.oracle()?.runs().to_vec());
    };
    if device.is_some_and(|it| it.only_compiles) {
        // The second seed specialises.
        let seeds = [first, first.wrapping_add(1)];
        return Ok(Oracle::with_seeds(&trial.shader()?, seeds).runs().to_vec());
    }
    // Each specialisation is compiled on its own, so only the first is kept beside the defaults.
    let runs = trial.oracle()?.runs();
    let kept = runs
        .iter()
        .map(|it| &it.1)
        .find(|it| it.baseline.is_specialised());
    let fitted = runs.iter().map(|(seed, run)| {
        let specialises = kept.is_some_and(|it| it.baseline.is_specialised_like(&run.baseline));
        (
            *seed,
            run.for_device(device.map(|it| it.subgroup_size), specialises),
        )
    });
    Ok(fitted.collect())
}

/// A step can hide from the interpreter that a value is certain, as by putting it in both arms of a
/// branch that rounding decides. The variant must still give what its original does. So where the
/// original's value is certain, and the device gives it for the original, the variant is held to it.
fn hold_to_original(
    trial: &Trial,
    result: &mut DeviceRun,
    device: Option<&DeviceInfo>,
    submit: Submit,
) -> Result<(), Error> {
    let original = &trial.specimen.case.original;
    let runs = [Run::with_inputs(
        original,
        &result.inputs(),
        Agreement::Refinement,
    )];
    match Batch::new(&runs, device).judge_in_place_of(result) {
        Some(Verdict::Same) => result.settle(Verdict::Same),
        Some(Verdict::Different(why)) => {
            let of_original = submit(&mut |device| Ok(Batch::new(&runs, device)))?;
            if of_original.iter().all(|it| *it.verdict() == Verdict::Same) {
                let why = format_args!("{ONLY_THE_VARIANT}: {why}");
                result.settle(Verdict::Different(Reason::new(why)));
            }
        }
        Some(Verdict::Inconclusive(_)) | None => {}
    }
    Ok(())
}

/// For results that show no fault.
fn sum_up(trial: &mut Trial, results: &[DeviceRun]) -> Result<(), Stop> {
    if results.iter().any(|it| it.is_only_compiled) {
        trial.checks.is_skipped = trial.wanted.is_some_and(|it| it.message.contains(RUNNING));
        return Ok(());
    }
    let count = |test: fn(&&DeviceRun) -> bool| results.iter().filter(test).count();
    let (sent, same) = (
        count(|it| !it.visits.is_empty()),
        count(|it| *it.verdict() == Verdict::Same),
    );
    let mut verdicts = Verdicts::default();
    for result in results {
        verdicts.add(&result.run, result.verdict().clone());
    }
    trial.checks.is_skipped = sent == 0;
    // Other inputs may yet get a shader through the interpreter, and so to the device.
    let may_run = |it: &DeviceRun| {
        !it.run.is_conclusive() && it.run.baseline.entry_runs().iter().any(Rig::takes_stage_of)
    };
    match verdicts.overall() {
        // A device has its freedoms on some inputs of many a shader.
        _ if same > 0 && 2 * same >= sent => trial.checks.add(Verdict::Same),
        Verdict::Inconclusive(why) if sent == 0 && !results.iter().all(may_run) => {
            return Err(Stop::Unsupported(why.to_string()));
        }
        verdict => trial.checks.add(verdict),
    }
    Ok(())
}
