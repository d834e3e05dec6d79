//! From libFuzzer's artifacts to findings.

use std::path::{Path, PathBuf};

use super::finding::Finding;
use super::ledger::{Dossier, Ledger, Source, entries};
use super::options::Campaign;
use super::summary::Summary;
use super::tally::Entry;
use crate::consumer::FuzzTarget;
use crate::consumer::error::{Error, InFile};
use crate::consumer::trial::{Sets, Specimen};
use crate::system::hash::stable_hash;
use crate::system::jobs;
use crate::system::read::read_file;
use crate::system::wording::{counted, one_line};

/// A fuzzer's input may fail only now and then.
const TRIES: usize = 3;

enum Decoded {
    Fails(Box<Dossier>),
    /// With a warning.
    Ends(Entry, String),
}

/// Turns the artifacts that `target` left, or folders of them, into findings. One that has been
/// triaged into this campaign before is passed over. The causes that `target` goes on past count as
/// known.
pub fn triage(
    target: &FuzzTarget,
    artifacts: &[PathBuf],
    campaign: &Campaign,
) -> Result<Summary, Error> {
    let mut files = Vec::new();
    for path in artifacts {
        for path in files_in(path)? {
            files.push((read_file(&path).in_file(&path)?, path));
        }
    }
    let (listed, mut campaign) = (&campaign.conditions.policy.known, campaign.for_one_run());
    let built_in = target.run(&[], None, &campaign.conditions)?.known;
    campaign.conditions.policy.known.add(built_in);
    let (ledger, pending) = Ledger::open(&campaign, target)?;
    let mut seen = ledger.state().artifacts.clone();
    files.retain(|(bytes, _)| seen.insert(stable_hash(bytes)));
    let outcome = ledger.resume(&pending, None).and_then(|pending| {
        let mut waiting = Vec::from_iter(pending.into_iter().map(Dossier::from));
        waiting.extend(decode_all(&ledger, target, &files)?);
        ledger.work_through(waiting, None)
    });
    let this_run = ledger.state().this_run.clone();
    let unjudged = files.len() as u64 - this_run.tried + this_run.not_judged;
    let shortfall =
        (unjudged > 0).then(|| format!("{} could not be judged", counted(unjudged, "artifact")));
    let mut summary = ledger.close(outcome, shortfall)?;
    summary.unmatched.retain(|it| listed.contains(it));
    Ok(summary)
}

/// Counts those that do not fail, and gives the others.
fn decode_all(
    ledger: &Ledger,
    target: &FuzzTarget,
    files: &[(Vec<u8>, PathBuf)],
) -> Result<Vec<Dossier>, Error> {
    let (campaign, mut failures) = (ledger.campaign, Vec::new());
    let decoded = jobs::map(files, campaign.jobs, &campaign.conditions.cancel, |it| {
        decode(ledger, target, &it.0)
    })?;
    for ((_, path), decoded) in files.iter().zip(decoded) {
        match decoded {
            Decoded::Ends(entry, warning) => {
                campaign.warn(format_args!("{}: {warning}", path.display()));
                ledger.state().enter(&entry);
            }
            Decoded::Fails(dossier) => failures.push(*dossier),
        }
    }
    Ok(failures)
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    match path.is_dir() {
        true => Ok(entries(path)?
            .into_iter()
            .filter(|it| it.is_file())
            .collect()),
        false => Ok(vec![path.to_owned()]),
    }
}

fn decode(ledger: &Ledger, target: &FuzzTarget, artifact: &[u8]) -> Result<Decoded, Error> {
    let conditions = ledger.subject.conditions;
    let mut told = target.run(artifact, None, conditions)?;
    for _ in 1..TRIES {
        if told.fault.is_none() {
            told = target.run(artifact, None, conditions)?;
        }
    }
    let no_variant = Entry::NotJudged("the binary made no variant of it".into());
    let (entry, warning) = match (told.case, told.fault) {
        (_, Some(fault)) if conditions.policy.is_unsupported(&fault) => {
            (Entry::Unsupported, "it is unsupported".into())
        }
        (Some(case), Some(fault)) => {
            let module = &Finding::variant_of(&case);
            let specimen = Specimen {
                case: &case,
                module,
                is_whole: true,
                artifact,
                sets: Sets::Drawn(case.original.trials.first_seed),
            };
            let source = Source::Artifact(stable_hash(artifact));
            let dossier = Dossier::new(ledger.finding(specimen, fault), source);
            return Ok(Decoded::Fails(dossier.after(told.handover).into()));
        }
        (None, Some(fault)) => {
            let said = one_line(fault.without_warnings());
            (
                no_variant,
                format!("it fails before the binary makes a variant of it: {said}"),
            )
        }
        (None, None) => (no_variant, "the binary makes no variant of it".into()),
        (Some(_), None) => (
            Entry::Passed {
                is_compared: told.compared.is_some(),
            },
            "it does not fail".into(),
        ),
    };
    Ok(Decoded::Ends(entry, warning))
}
