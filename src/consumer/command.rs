//! A command line as the consumer.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::contract::Consumer;
use super::description::{Description, Identity, StoredConsumer};
use super::error::{Error, InFile};
use super::execution::{execute, execute_and_locate, scratch_folder};
use super::pipeline::{Pipeline, SEPARATOR};
use super::placeholder::{PASSES, holds};
use super::spirv_opt;
use super::stage::{Stage, lay_on, suspects};
use super::subject::empty_shader;
use super::trial::{Conditions, Stop, Trial};
use crate::ir::{bytes_from_words, words_from_bytes};
use crate::judge::{Fault, FaultClass};
use crate::system::os_text::unescape;
use crate::system::process::Limits;
use crate::system::read::read_file;

const INPUT: &str = "variant.spv";

/// A program, or several that hand a file on from each to the next. No shell is involved.
///
/// | Word | Stands for |
/// |---|---|
/// | `{}` | the module, or the file that was last written; without it, that path comes last |
/// | `{out}` | a SPIR-V module that the program writes, which is validated and compared |
/// | `{out.EXT}` | any other file that it writes |
/// | `{stage}` | the module's stage as glslang names it, such as `frag`; also in `{out.{stage}}` |
/// | `{entry}` | the name of its entry point |
/// | `{env}` | its environment, such as `vulkan1.1` |
/// | `{passes}` | see [`Self::with_passes`] |
/// | `--then` | the start of the next stage |
///
/// ```
/// use spirv_morph::consumer::Command;
///
/// assert!(Command::new(["spirv-opt", "-O", "{}", "-o", "{out}"]).is_ok());
/// assert!(Command::new(["spirv-opt", "-O", "{}", "-o", "{output}"]).is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Command {
    pipeline: Pipeline,
    directory: Option<PathBuf>,
    /// A script that runs a compiler may show its sanitizer's report, and mean success.
    goes_by_status: bool,
    /// The programs that tell their version by other arguments than `--version`.
    questions: Vec<(String, Vec<String>)>,
}

impl Command {
    /// Refuses an empty stage, and a word that looks like a placeholder and is none.
    pub fn new(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self, Error> {
        Self::with_passes(words, &[])
    }

    /// A command whose `{passes}` stands for these, so that a finding can name the first that goes
    /// wrong. As a word of its own it gives a word for each, and within a word a list with commas.
    /// Those of spirv-opt need not be told.
    pub fn with_passes(
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
        passes: &[String],
    ) -> Result<Self, Error> {
        let pipeline = Pipeline::typed(words, passes).map_err(Error::Usage)?;
        let directory = pipeline.names_a_relative_path().then(std::env::current_dir);
        Ok(Self::stored(pipeline, directory.and_then(Result::ok)))
    }

    pub(crate) fn stored(pipeline: Pipeline, directory: Option<PathBuf>) -> Self {
        Self {
            pipeline,
            directory,
            goes_by_status: false,
            questions: Vec::new(),
        }
    }

    pub(super) fn going_by_status(self) -> Self {
        Self {
            goes_by_status: true,
            ..self
        }
    }

    pub(super) fn asking_versions_by(self, questions: Vec<(String, Vec<String>)>) -> Self {
        Self { questions, ..self }
    }

    fn program(&self, words: &[impl AsRef<OsStr>]) -> std::process::Command {
        let mut command = std::process::Command::new(&words[0]);
        command.args(&words[1..]);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }

    fn run_stage(&self, stage: &Stage, trial: &mut Trial, scratch: &Path) -> Result<(), Stop> {
        let output = stage.output.as_ref().map(|it| scratch.join(it));
        let limits = Limits {
            output: output.as_deref(),
            ..trial.conditions.limits()
        };
        let program = || self.program(&stage.words(scratch));
        let mut execution = match self.goes_by_status {
            true => execute(program(), limits, scratch)?,
            false => execute_and_locate(program, limits, scratch, trial.wanted)?,
        };
        trial.checks.printed += &execution.printed();
        if !(self.goes_by_status && execution.is_success()) {
            let whole = execution.fault(trial.conditions);
            let report = execution.set_aside(|it| trial.is_beside_the_point(it));
            // UBSan ends a program with status 1 or by an abort, if it is built to.
            let is_report_s_doing = |it: &Fault| {
                it.class == FaultClass::Rejection || it.message.starts_with("killed by SIGABRT")
            };
            match execution.fault(trial.conditions) {
                Some(rest) if report.is_some() && is_report_s_doing(&rest) => {
                    return Err(whole.unwrap_or(rest).into());
                }
                Some(rest) => return Err(rest.into()),
                None if report.is_some() && trial.set_aside.is_none() => {
                    trial.set_aside = whole;
                    trial
                        .set_aside
                        .iter_mut()
                        .for_each(|it| it.stage = Some(stage.name.clone()));
                }
                None => {}
            }
        }
        let Some(bytes) = output.as_deref().map(written).transpose()? else {
            return Ok(());
        };
        if let (Some(traces), Some(extension)) = (&mut trial.traces, stage.extension()) {
            let file = (stage.number, extension.to_owned(), bytes.clone());
            traces.files.push(file);
        }
        if stage.module().is_none() {
            return Ok(());
        }
        let words =
            words_from_bytes(&bytes).map_err(|it| Fault::new(FaultClass::InvalidOutput, it))?;
        trial.judge(&words)
    }

    fn run_pipeline(&self, pipeline: &Pipeline, trial: &mut Trial) -> Result<(), Stop> {
        let environment = trial.specimen.case.original.environment();
        let pipeline = pipeline.for_module(trial.module(), environment);
        let pipeline = pipeline.map_err(Stop::Unsupported)?;
        let scratch = scratch_folder()?;
        let input = scratch.path().join(INPUT);
        fs::write(&input, bytes_from_words(trial.module())).in_file(&input)?;
        let (stages, mut same) = (pipeline.stages(INPUT), Vec::new());
        for stage in &stages {
            let mut outcome = self.run_stage(stage, trial, scratch.path());
            if let Err(Stop::Fault(fault)) = &mut outcome {
                let is_cleared = |it: &Stage| match fault.class {
                    FaultClass::WrongResult => same.contains(&it.number),
                    _ => it.module().is_some(),
                };
                lay_on(&suspects(&stages[..stage.number], fault, is_cleared), fault);
            }
            outcome?;
            if stage.module().is_some() && trial.is_last_same {
                same.push(stage.number);
            }
        }
        Ok(trial.set_aside.take().map_or(Ok(()), Err)?)
    }

    /// The stages that `fault` is laid on, as a command of their own whose passes can be chosen,
    /// and the number of the first. None if no passes of theirs are known.
    pub(crate) fn part_at_fault(
        &self,
        fault: &Fault,
        conditions: &Conditions,
    ) -> Result<Option<(Self, usize)>, Error> {
        let ran = self.pipeline.stages_up_to(fault.stage.as_deref(), "");
        // From the last module, so that the part can be given one.
        let mut earlier = ran.iter().rev().skip(1);
        let first = earlier
            .find(|it| it.module().is_some())
            .map_or(0, |it| it.number);
        let commands = self.pipeline.commands().take(ran.len()).skip(first);
        let mut commands = Vec::from_iter(commands.map(<[_]>::to_vec));
        let suspects = suspects(&ran, fault, |it| it.module().is_some());
        let is_suspect = |place: usize| suspects.iter().any(|it| it.number == first + place + 1);
        let has_passes = |words: &Vec<String>| words.iter().any(|it| holds(it, PASSES));
        let passes = match commands.iter().position(has_passes) {
            Some(place) if is_suspect(place) => self.passes(),
            None if is_suspect(0) => self.take_passes(&mut commands[0], conditions)?,
            _ => Vec::new(),
        };
        if passes.is_empty() {
            return Ok(None);
        }
        let pipeline = Pipeline::new(commands.join(&SEPARATOR.to_owned()), passes);
        let part = Self::stored(pipeline.map_err(Error::Usage)?, self.directory.clone());
        Ok(Some((part, first + 1)))
    }

    /// The passes of a command of one stage. Empty if they cannot be told.
    pub(crate) fn all_passes(&self, conditions: &Conditions) -> Result<Vec<String>, Error> {
        match Vec::from_iter(self.pipeline.commands())[..] {
            [words] if self.passes().is_empty() => {
                self.take_passes(&mut words.to_vec(), conditions)
            }
            [_] => Ok(self.passes()),
            _ => Ok(Vec::new()),
        }
    }

    fn take_passes(
        &self,
        words: &mut Vec<String>,
        conditions: &Conditions,
    ) -> Result<Vec<String>, Error> {
        let run =
            |words: &[_], scratch: &_| execute(self.program(words), conditions.limits(), scratch);
        spirv_opt::take_passes(words, &empty_shader()?, run)
    }

    /// The first line of a program's answer to `--version` that holds a number.
    fn version_of(&self, program: &OsStr, conditions: &Conditions) -> Option<String> {
        let scratch = scratch_folder().ok()?;
        let limits = Limits {
            time: conditions.timeout.min(Duration::from_secs(5)),
            ..conditions.limits()
        };
        let question = self.questions.iter().find(|it| program == &*it.0);
        let mut command = self.program(&[program]);
        match question {
            Some((_, arguments)) => command.args(arguments),
            None => command.arg("--version"),
        };
        let answer = execute(command, limits, scratch.path()).ok()?;
        let printed = answer.printed();
        let lines = printed
            .lines()
            .filter(|it| answer.is_success() && !it.trim().is_empty());
        // Where the right question was asked, any answer will do.
        let line = (lines
            .clone()
            .find(|it| it.contains(|it: char| it.is_ascii_digit())))
        .or(question.and(lines.clone().next()));
        let name = Path::new(program).file_name()?.display();
        Some(format!(
            "{name}: {}",
            line.unwrap_or("version unknown").trim()
        ))
    }
}

fn written(path: &Path) -> Result<Vec<u8>, Fault> {
    let fault = |message: &dyn std::fmt::Display| Fault::new(FaultClass::InvalidOutput, message);
    // Opening a pipe would block.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(fault(&"what it wrote is not an ordinary file"));
    }
    read_file(path).map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => fault(&error),
        _ => fault(&"it reported success, and wrote nothing"),
    })
}

impl Consumer for Command {
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
        self.run_pipeline(&self.pipeline, trial)
    }

    fn passes(&self) -> Vec<String> {
        self.pipeline.passes().to_vec()
    }

    fn consume_with_passes(&self, passes: &[String], trial: &mut Trial) -> Result<(), Stop> {
        let pipeline = self.pipeline.with_passes(passes).map_err(Error::Usage)?;
        self.run_pipeline(&pipeline, trial)
    }

    fn describe(&self) -> Description {
        Description::of(
            StoredConsumer::Command(self.pipeline.clone()),
            self.directory.clone(),
        )
    }

    fn identify(&self, conditions: &Conditions) -> Identity {
        let mut identity = Identity::default();
        let stages = self.pipeline.stages(INPUT);
        let programs =
            std::collections::BTreeSet::from_iter(stages.iter().map(|it| unescape(&it.typed[0])));
        let versions = programs
            .iter()
            .filter_map(|it| self.version_of(it, conditions));
        identity.versions.extend(versions);
        // A program may also be named in an argument: the script of `sh`, the compiler of `env`.
        for stage in &stages {
            for (place, word) in stage.typed.iter().map(|it| unescape(it)).enumerate() {
                let script = || Some(PathBuf::from(&word)).filter(|it| place == 1 && it.is_file());
                if let Some(program) = which::which(&word).ok().or_else(script) {
                    identity.mark_file(&program);
                }
            }
        }
        identity
    }
}
