//! `spirv-morph recheck`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, InFile, one_line};
use crate::finding::{Finding, Standing};
use crate::output::print;
use crate::subject::{Consumer, Subject, Target, Trial};
use crate::{Status, jobs, os_text, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding, or a folder of them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A fuzz binary to try them on
    #[arg(long, value_name = "FUZZ_BINARY", conflicts_with_all = ["command", "device"])]
    target: Option<PathBuf>,
    /// Try them on the first Vulkan device
    #[arg(long, value_parser = ["vulkan"], conflicts_with = "command")]
    device: Option<String>,
    /// How long one run may take [default: as when each was found]
    #[arg(long, value_name = "SECONDS", value_parser = process::seconds)]
    timeout: Option<Duration>,
    /// How many to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The program to try them on, as for hunt [default: the command that each finding holds]
    #[arg(last = true, value_name = "COMMAND", value_parser = os_text::argument())]
    command: Vec<String>,
}

/// A flaky finding only counts as fixed after so many clean runs.
const FLAKY_TRIES: usize = 10;

enum Fate {
    Fixed,
    StillFailing,
    /// With what happens now.
    Changed(String),
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let folders = Finding::list(&arguments.folder)?;
    if folders.is_empty() {
        return Err("there is no finding in it").in_file(&arguments.folder);
    }
    process::catch_interruptions();
    let jobs = arguments.jobs.unwrap_or_else(jobs::one_per_core);
    // One that cannot be checked does not keep the others from it.
    let fates = jobs::map(&folders, jobs, |folder| match recheck(folder, arguments) {
        Err(error) if error.is_interruption() => Err(Error::Interrupted),
        fate => Ok(fate),
    })?;
    let (mut fixed, mut failing, mut changed, mut unchecked) = (0, 0, 0, 0);
    for (folder, fate) in folders.iter().zip(fates) {
        let (count, word, detail) = match fate {
            Ok(Fate::Fixed) => (&mut fixed, "fixed", None),
            Ok(Fate::StillFailing) => (&mut failing, "still failing", None),
            Ok(Fate::Changed(now)) => (&mut changed, "changed", Some(format!("now {now}"))),
            Err(error) => (&mut unchecked, "not checked", Some(one_line(&error))),
        };
        *count += 1;
        let detail = detail
            .map(|it| format!("{:15}{it}\n", ""))
            .unwrap_or_default();
        print(format_args!("{word:15}{}\n{detail}", folder.display()))?;
    }
    let rest = match unchecked {
        0 => String::new(),
        _ => format!(", {unchecked} not checked"),
    };
    print(format_args!(
        "{fixed} fixed, {failing} still failing, {changed} changed{rest}\n"
    ))?;
    Ok(match (failing + changed, unchecked) {
        (0, 0) => Status::Success,
        (_, 0) => Status::Different,
        _ => Status::BadInput,
    })
}

fn subject_for(finding: &Finding, arguments: &Arguments) -> Result<Subject, Error> {
    let stored = finding.record.subject.clone();
    let target = match &stored.consumer {
        Consumer::Target(target) => Some(target),
        _ => None,
    };
    let consumer = if let Some(binary) = &arguments.target {
        let artifact = target.map(|it| it.artifact.clone()).unwrap_or_default();
        Some(Consumer::Target(Target::new(binary, artifact)))
    } else if arguments.device.is_some() {
        Some(Consumer::Vulkan)
    } else if !arguments.command.is_empty() {
        Some(Consumer::Command(arguments.command.clone().try_into()?))
    } else {
        let directory = stored.directory.clone().unwrap_or_default();
        let is_gone = target.is_some_and(|it| !directory.join(&*it.binary).exists());
        finding.command().filter(|_| is_gone).map(Consumer::Command)
    };
    let timeout = arguments.timeout.unwrap_or(stored.timeout());
    let subject = consumer.into_iter().fold(stored, Subject::with_consumer);
    Ok(subject.with_timeout(timeout))
}

fn recheck(folder: &Path, arguments: &Arguments) -> Result<Fate, Error> {
    let finding = Finding::read(folder)?;
    for refused in finding.case.original.refused_facts() {
        eprintln!(
            "warning: {}: {refused}",
            folder.join("original.facts").display()
        );
    }
    let subject = subject_for(&finding, arguments)?;
    let Finding {
        case,
        variant,
        record,
        ..
    } = &finding;
    let tries = if record.standing == Standing::Flaky {
        FLAKY_TRIES
    } else {
        1
    };
    for _ in 0..tries {
        let mut fault = match subject.try_case(case, variant)? {
            Trial::Accepted(_) => continue,
            Trial::Unsupported(reason) => {
                return Ok(Fate::Changed(format!("unsupported: {}", one_line(&reason))));
            }
            Trial::Failed(fault) => fault,
        };
        // The newer program may go by another name.
        fault.stage.clone_from(&record.fault.stage);
        let signature = subject.signature(&fault, &case.sequence);
        return Ok(
            match signature == record.signature || record.fault.recurs_as(&fault) {
                true => Fate::StillFailing,
                false => Fate::Changed(signature.to_string()),
            },
        );
    }
    Ok(Fate::Fixed)
}
