//! Reducing a finding's module with spirv-reduce, which calls back to ask what still fails.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use spirv_morph::{FaultClass, words_from_bytes};

use super::{Finding, Standing, VARIANT};
use crate::Status;
use crate::error::{Error, InFile};
use crate::output::{scratch_folder, write_files};
use crate::process::{self, Ending};

/// The hidden subcommand that spirv-reduce runs.
pub const CALLBACK: &str = "still-fails";

/// The latest candidate that failed. It outlasts a crash of the reducer.
const BEST: &str = "best.spv";

/// spirv-reduce joins its test's words for a shell, unquoted, so paths go by the environment.
const TEST: &str = r#"exec "$SPIRV_MORPH" still-fails "$SPIRV_MORPH_FINDING" "$1""#;

impl Finding {
    /// Does nothing for a wrong result, whose meaning reduction would change, nor if spirv-reduce
    /// is not installed.
    pub fn reduce(&mut self) -> Result<(), Error> {
        let steps: u32 = match (self.record.fault.class, self.record.standing) {
            (FaultClass::WrongResult, _) | (_, Standing::Flaky) => return Ok(()),
            // Each candidate that still fails takes the whole limit.
            (FaultClass::Hang | FaultClass::OutOfMemory, _) => 40,
            _ => 2500,
        };
        let subject = &self.record.subject;
        let scratch = scratch_folder()?;
        let folder = scratch.path();
        self.write(folder)?;
        fs::write(folder.join("test.sh"), TEST).in_file(folder)?;
        let mut reducer = Command::new("spirv-reduce");
        reducer
            .arg(format!("--step-limit={steps}"))
            .args(
                subject
                    .relaxations()
                    .iter()
                    .filter(|it| is_known_to_reducer(it))
                    .map(|it| format!("--{it}")),
            )
            .args([VARIANT, "-o", "last.spv", "--", "sh", "test.sh"])
            .current_dir(folder)
            .env(
                "SPIRV_MORPH",
                std::env::current_exe().in_file("spirv-morph")?,
            )
            .env("SPIRV_MORPH_FINDING", folder)
            // A callback that is killed cannot remove its own scratch folder.
            .env("TMPDIR", folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let limit = subject
            .timeout()
            .saturating_mul(40)
            .max(Duration::from_secs(600));
        if let Ok(Ending::Interrupted) = process::run(&mut reducer, limit) {
            return Err(Error::Interrupted);
        }
        let best = fs::read(folder.join(BEST)).ok();
        let best = best.and_then(|bytes| words_from_bytes(&bytes).ok());
        self.reduced = best.filter(|words| words.len() < self.variant.len());
        Ok(())
    }
}

fn is_known_to_reducer(relaxation: &str) -> bool {
    !["uniform-", "workgroup-", "allow-"]
        .iter()
        .any(|it| relaxation.starts_with(it))
}

#[derive(clap::Args)]
pub struct Arguments {
    finding: PathBuf,
    module: PathBuf,
}

pub fn still_fails(Arguments { finding, module }: &Arguments) -> Result<Status, Error> {
    process::catch_interruptions();
    let bytes = fs::read(module).in_file(module)?;
    let words = words_from_bytes(&bytes).in_file(module)?;
    if !fails_alike(finding, &words)? {
        return Ok(Status::Different);
    }
    write_files([(finding.join(BEST), bytes)])?;
    Ok(Status::Success)
}

fn fails_alike(folder: &Path, words: &[u32]) -> Result<bool, Error> {
    let Finding { case, record, .. } = Finding::read(folder)?;
    let subject = &record.subject;
    Ok(subject
        .validator()
        .validate(words, case.original.environment())
        .is_ok()
        && subject
            .shows(subject.try_module(&case, words)?, &record.fault)
            .is_some())
}
