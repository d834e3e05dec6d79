//! `spirv-morph triage`

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::error::{Error, InFile, one_line};
use crate::finding::{Campaign, CampaignOptions, Finding, short_hash};
use crate::input::ModuleOptions;
use crate::subject::{Consumer, Subject, SubjectOptions, Target, Trial};
use crate::{Status, jobs, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// The fuzz binary that left the artifacts, from the same build
    #[arg(long, value_name = "FUZZ_BINARY")]
    target: PathBuf,
    /// libFuzzer's artifacts, or folders of them
    #[arg(required = true, value_name = "ARTIFACT")]
    artifacts: Vec<PathBuf>,
    #[command(flatten)]
    campaign: CampaignOptions,
    /// How many to work on at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    subject: SubjectOptions,
}

/// A fuzzer's input may fail only now and then.
const TRIES: usize = 3;

enum Decoded {
    Passes,
    Fails(Box<Finding>),
    /// It fails, but the binary gave no case for it.
    Opaque(String),
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let subject_for = |artifact| {
        let consumer = Consumer::Target(Target::new(&arguments.target, artifact));
        Subject::new(consumer, &arguments.subject, &ModuleOptions::default())
    };
    let mut artifacts = Vec::new();
    for path in &arguments.artifacts {
        for path in files_in(path)? {
            artifacts.push((fs::read(&path).in_file(&path)?, path));
        }
    }
    let (campaign, mut pending) = Campaign::open(&arguments.campaign, &subject_for(Vec::new()))?;
    let mut seen = campaign.state().artifacts.clone();
    artifacts.retain(|(bytes, _)| seen.insert(short_hash(bytes)));
    let jobs = arguments.jobs.unwrap_or_else(jobs::one_per_core);

    process::catch_interruptions();
    let mut is_any_opaque = false;
    let outcome = (|| {
        let decoded = jobs::map(&artifacts, jobs, |(bytes, _)| {
            decode(&subject_for(bytes.clone()))
        })?;
        for ((bytes, path), decoded) in artifacts.iter().zip(decoded) {
            let path = path.display();
            match decoded {
                Decoded::Opaque(fault) => {
                    eprintln!(
                        "warning: {path}: it fails before the binary makes a variant of it: {fault}"
                    );
                    is_any_opaque = true;
                    continue;
                }
                Decoded::Passes => {
                    eprintln!("warning: {path}: it does not fail");
                    campaign.state().accepted += 1;
                }
                Decoded::Fails(mut finding) => {
                    finding.record.number = campaign.state().tried;
                    campaign.state().artifacts.insert(short_hash(bytes));
                    if campaign.note(&finding)? {
                        pending.push(*finding);
                    }
                }
            }
            campaign.state().tried += 1;
            campaign.save()?;
        }
        jobs::map(&pending, jobs, |finding| {
            if let (signature, Some(_)) = campaign.settle(finding.clone())? {
                eprintln!("new: {signature}");
            }
            Ok(())
        })
    })();
    match outcome {
        Ok(_) | Err(Error::Interrupted) => campaign.finish().map(|status| match status {
            Status::Success if is_any_opaque => Status::Inconclusive,
            status => status,
        }),
        Err(error) => Err(error),
    }
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path
        .read_dir()
        .and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.in_file(path)?;
    files.retain(|it| it.is_file());
    files.sort();
    Ok(files)
}

fn decode(subject: &Subject) -> Result<Decoded, Error> {
    let Consumer::Target(target) = &subject.consumer else {
        return Ok(Decoded::Passes);
    };
    for _ in 0..TRIES {
        match target.decode(subject)? {
            (Some(case), Trial::Failed(fault)) => {
                return Ok(Decoded::Fails(Box::new(Finding::new(
                    subject,
                    case,
                    fault,
                    0,
                    &[],
                ))));
            }
            (None, Trial::Failed(fault)) => {
                return Ok(Decoded::Opaque(one_line(&fault.without_warnings())));
            }
            _ => {}
        }
    }
    Ok(Decoded::Passes)
}
