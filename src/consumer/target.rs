//! A fuzz binary as the consumer. It decodes its own inputs, and runs a given case in their place.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::de::DeserializeOwned;

use super::contract::Consumer;
use super::description::{Description, Identity, StoredConsumer};
use super::error::{Error, InFile};
use super::execution::{execute, scratch_folder};
use super::trial::{Conditions, Sets, Stop, Trial};
use crate::judge::exchange::{
    Basis, COMPARED_FILE, EXPORT, FAULT_FILE, HANDOVER_FILE, Handover, IMPORT, KNOWN_FILE,
    UNSUPPORTED_FILE,
};
use crate::judge::{Case, Fault, FaultClass, Inputs, Known, Reason};
use crate::module::Sequence;
use crate::system::os_text::StoredPath;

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

/// A libFuzzer binary whose target takes a [`Variant`](crate::Variant). It judges its own outputs.
#[derive(Clone, Debug)]
pub struct FuzzTarget {
    binary: PathBuf,
    directory: Option<PathBuf>,
}

/// What a fuzz binary told of one run.
pub(crate) struct Telling {
    /// None if it made no variant.
    pub case: Option<Case>,
    pub fault: Option<Fault>,
    pub handover: Option<Handover>,
    /// Why a case that it was given is beyond its consumer's limits, if it is and failed.
    pub unsupported: Option<String>,
    /// On what it found the meaning of an output the same, if it did.
    pub compared: Option<Basis>,
    /// What it goes on past, unless it was given a case.
    pub known: Known,
}

impl FuzzTarget {
    /// A bare name means the file in the working folder, if there is one.
    pub fn new(binary: impl AsRef<Path>) -> Self {
        let binary = binary.as_ref();
        let is_bare = binary.components().count() == 1 && binary.exists();
        let directory = binary.is_relative().then(std::env::current_dir);
        Self::stored(
            Path::new(if is_bare { "." } else { "" }).join(binary),
            directory.and_then(Result::ok),
        )
    }

    pub(crate) fn stored(binary: PathBuf, directory: Option<PathBuf>) -> Self {
        Self { binary, directory }
    }

    fn name(&self) -> String {
        let name = self.binary.file_name().unwrap_or_default();
        name.display().to_string()
    }

    /// Runs an artifact, or with `import`, that case in its place.
    pub(crate) fn run(
        &self,
        artifact: &[u8],
        import: Option<&Case>,
        conditions: &Conditions,
    ) -> Result<Telling, Error> {
        let (scratch, imported) = (scratch_folder()?, scratch_folder()?);
        let (scratch, path) = (scratch.path(), scratch.path().join("artifact"));
        fs::write(&path, artifact).in_file(&path)?;
        let mut command = Command::new(&self.binary);
        command.arg(format!("-rss_limit_mb={}", conditions.memory_megabytes));
        command.arg(&path).env(EXPORT, scratch).env_remove(IMPORT);
        if let Some(case) = import {
            case.write(imported.path())?;
            if let Some(set) = &case.original.trials.stored {
                let path = imported.path().join(Inputs::FILE);
                fs::write(&path, set.to_string()).in_file(&path)?;
            }
            command.env(IMPORT, imported.path());
        }
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let mut execution = execute(command, conditions.limits(), scratch)?;
        let is_chatter = |line: &str| {
            CHATTER.iter().any(|it| line.trim_start().starts_with(it))
                || line.ends_with(" time(s) each.")
                || line.ends_with("== ERROR: libFuzzer: deadly signal")
        };
        let lines = execution.err.lines().filter(|line| !is_chatter(line));
        execution.err = Vec::from_iter(lines).join("\n");
        let fault = execution.fault(conditions).map(|mut fault| {
            if let Some(told) = read_json(&scratch.join(FAULT_FILE)) {
                fault = told;
            } else if fault.class == FaultClass::Rejection {
                // libFuzzer turns every signal into an exit status.
                fault.class = FaultClass::Crash;
            }
            fault.stage.get_or_insert_with(|| self.name());
            fault
        });
        let mut handover = read_json::<Handover>(&scratch.join(HANDOVER_FILE));
        for it in handover
            .iter_mut()
            .flat_map(|it| [&mut it.left, &mut it.reduced])
        {
            it.fault.stage.get_or_insert_with(|| self.name());
        }
        Ok(Telling {
            case: Case::read(scratch).ok(),
            fault,
            handover,
            unsupported: fs::read_to_string(scratch.join(UNSUPPORTED_FILE)).ok(),
            known: Known::load(&scratch.join(KNOWN_FILE)).unwrap_or_default(),
            compared: fs::read(scratch.join(COMPARED_FILE)).ok().map(|word| {
                match word == Basis::Stored.word().as_bytes() {
                    true => Basis::Stored,
                    false => Basis::Chosen,
                }
            }),
        })
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

impl Consumer for FuzzTarget {
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
        let mut case = trial.specimen.case.clone();
        if !trial.specimen.is_whole {
            (case.original, case.sequence) = (trial.shader()?, Sequence::default());
        }
        let trials = &mut case.original.trials;
        match trial.specimen.sets {
            Sets::Drawn(first) => trials.first_seed = first,
            Sets::Stored(sets) => trials.stored = sets.first().map(|it| it.0.clone()),
        }
        // A target passes over an input that is too short for what it reads before its variant.
        let artifact = match trial.specimen.artifact {
            [] => &[0; 256],
            artifact => artifact,
        };
        let told = self.run(artifact, Some(&case), trial.conditions)?;
        // A finding may be beyond the profile, but nothing that is made of one may newly be.
        let is_excused = match told.fault {
            Some(_) => !trial.specimen.is_whole,
            None => told.compared.is_none(),
        };
        if let Some(why) = told.unsupported.filter(|_| is_excused) {
            return Err(Stop::Unsupported(why));
        }
        told.fault.map_or(Ok(()), Err)?;
        match told.case {
            Some(_) => {
                (trial.checks.is_validated, trial.checks.is_compared) =
                    (true, told.compared.is_some());
                if case.original.trials.stored.is_some() && told.compared == Some(Basis::Chosen) {
                    let why = "the fuzz binary does not run the inputs that showed it";
                    trial.checks.add_doubt(Reason::new(why));
                }
            }
            None => {
                return Err(Stop::Error(Error::File {
                    path: self.binary.clone(),
                    cause:
                        "it did not take the case, so its target does not use spirv-morph's Variant"
                            .into(),
                }));
            }
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let binary = StoredPath(self.binary.clone());
        Description::of(StoredConsumer::Target { binary }, self.directory.clone())
    }

    fn identify(&self, _conditions: &Conditions) -> Identity {
        let mut identity = Identity::default();
        identity.mark_file(&self.binary);
        identity
    }
}
