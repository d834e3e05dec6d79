//! A fuzz binary as the consumer. It decodes its own inputs, and runs a given case in their place.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};
use spirv_morph::{Case, Fault, FaultClass};

use super::{Subject, Trial, execute};
use crate::error::{Error, InFile};
use crate::os_text::StoredPath;
use crate::output::scratch_folder;

const EXPORT: &str = "SPIRV_MORPH_EXPORT";
const IMPORT: &str = "SPIRV_MORPH_IMPORT";

/// How the lines start that libFuzzer prints of itself.
const CHATTER: &[&str] = &[
    "INFO:",
    "WARNING: Failed to find function",
    "Running:",
    "Executed ",
    "***",
    "NOTE:",
    "Combine libFuzzer",
    "#",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub binary: StoredPath,
    /// The fuzzer's input. A target may draw more from it than the variant.
    #[serde(skip)]
    pub artifact: Vec<u8>,
}

impl Target {
    pub fn new(binary: &Path, artifact: Vec<u8>) -> Self {
        // A bare name means the file here, not one in PATH.
        let is_bare = binary.components().count() == 1 && binary.exists();
        Self {
            binary: StoredPath(Path::new(if is_bare { "." } else { "" }).join(binary)),
            artifact,
        }
    }

    /// Runs the artifact itself, and gives the case that it stands for if the binary tells.
    pub fn decode(&self, subject: &Subject) -> Result<(Option<Case>, Trial), Error> {
        let scratch = scratch_folder()?;
        let trial = self.run(subject, scratch.path(), None)?;
        Ok((Case::read(scratch.path()).ok(), trial))
    }

    pub fn try_case(&self, subject: &Subject, case: &Case) -> Result<Trial, Error> {
        let (scratch, import) = (scratch_folder()?, scratch_folder()?);
        case.write(import.path())?;
        self.run(subject, scratch.path(), Some(import.path()))
    }

    fn run(
        &self,
        subject: &Subject,
        scratch: &Path,
        import: Option<&Path>,
    ) -> Result<Trial, Error> {
        let artifact = scratch.join("artifact");
        fs::write(&artifact, &self.artifact).in_file(&artifact)?;
        let mut command = Command::new(&*self.binary);
        command.arg(format!("-rss_limit_mb={}", subject.memory_megabytes));
        command
            .arg(&artifact)
            .env(EXPORT, scratch)
            .env_remove(IMPORT);
        command.envs(import.map(|folder| (IMPORT, folder)));
        let mut execution = execute(subject, command, scratch)?;
        let name = self
            .binary
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let is_chatter = |line: &str| {
            CHATTER.iter().any(|it| line.trim_start().starts_with(it))
                || line.ends_with(" time(s) each.")
                || line.ends_with("== ERROR: libFuzzer: deadly signal")
        };
        let lines = execution.err.lines().filter(|line| !is_chatter(line));
        execution.err = Vec::from_iter(lines).join("\n");
        let Some(mut fault) = execution.fault(subject) else {
            return Ok(Trial::Accepted(execution.printed()));
        };
        let told = fs::read(scratch.join("fault.json")).ok();
        if let Some(told) = told.and_then(|it| serde_json::from_slice::<Fault>(&it).ok()) {
            fault = told;
        } else if fault.class == FaultClass::Rejection {
            // libFuzzer turns every signal into an exit status.
            fault.class = FaultClass::Crash;
        }
        fault.stage.get_or_insert(name.into_owned());
        Ok(fault.into())
    }
}
