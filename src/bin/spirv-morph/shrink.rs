//! `spirv-morph shrink`

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use spirv_morph::{Judgement, Outcome, Replayer, ShrinkError, ShrinkTest, Shrinker, Variant};

use crate::Status;
use crate::error::{Error, InFile};
use crate::input::{ModuleOptions, read_sequence};
use crate::output::{Output, counted};
use crate::process::{self, Ending};
use crate::replay::describe_notes;

#[derive(clap::Args)]
pub struct Arguments {
    /// The original module
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// The steps, as binary protobuf or JSON
    sequence: PathBuf,
    #[command(flatten)]
    output: Output,
    /// How long one run of the test may take; one that takes longer is not interesting
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::seconds)]
    timeout: Duration,
    /// Stop after so many runs of the test
    #[arg(long, value_name = "N")]
    max_tests: Option<usize>,
    /// A program that exits with 0 for an interesting module. {} stands for the module's path,
    /// which otherwise comes last. No shell is involved
    #[arg(last = true, required = true, value_name = "TEST")]
    test: Vec<OsString>,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        input,
        output,
        module,
        ..
    } = arguments;
    output.check_spares(&[input, &arguments.sequence])?;
    output.check_sequence_spares(&arguments.sequence)?;
    let (shader, sequence) = (module.load(input)?, read_sequence(&arguments.sequence)?);
    process::catch_interruptions();
    let scratch = tempfile::tempdir().in_file(std::env::temp_dir())?;
    let mut test = Test {
        arguments,
        scratch: scratch.path(),
        runs: 0,
        timeouts: 0,
        best: None,
        last: None,
        error: None,
    };
    let shrinker = Shrinker::new().validator(module.validator());
    let shrinker = shrinker.max_tests(arguments.max_tests.unwrap_or(usize::MAX));
    let outcome = shrinker.shrink(&shader, &sequence, &mut test);
    test.end_progress();
    let shrunk = match (test.error.take(), outcome) {
        (Some(error), _) => return Err(error),
        (_, Err(ShrinkError::NotInteresting)) => return Err(test.uninterested()),
        (_, outcome) => outcome?,
    };
    output.write(&shrunk.variant)?;

    let mut notes = Replayer::new()
        .replay(&shader, shrunk.variant.sequence())
        .notes;
    notes.retain(|note| note.outcome == Outcome::RiskTaken);
    describe_notes(&notes)
        .iter()
        .for_each(|line| eprintln!("{line}"));
    if test.timeouts > 0 {
        eprintln!(
            "warning: {} ran out of time; see --timeout",
            counted(test.timeouts, "test")
        );
    }
    if shrunk.variant.sequence().is_empty() {
        eprintln!("warning: the test finds the original interesting too");
    }
    let (before, after) = (
        counted(sequence.len(), "step"),
        shrunk.variant.sequence().len(),
    );
    let remark = if shrunk.is_minimal {
        ""
    } else {
        "; stopped early, so the result is not minimal"
    };
    output.say(format_args!(
        "shrunk {before} to {after} in {}{remark}",
        counted(shrunk.tests, "test")
    ))?;
    Ok(if shrunk.is_minimal {
        Status::Success
    } else {
        Status::Inconclusive
    })
}

struct Test<'a> {
    arguments: &'a Arguments,
    scratch: &'a Path,
    runs: usize,
    timeouts: usize,
    /// The length of the best sequence.
    best: Option<usize>,
    last: Option<Ending>,
    error: Option<Error>,
}

impl Test<'_> {
    fn log(&self) -> PathBuf {
        self.scratch.join("output.txt")
    }

    fn run(&self, words: &[u32]) -> Result<Ending, Error> {
        let candidate = self.scratch.join("candidate.spv");
        fs::write(&candidate, spirv_morph::bytes_from_words(words)).in_file(&candidate)?;
        let log = File::create(self.log()).and_then(|log| Ok((log.try_clone()?, log)));
        let (out, err) = log.in_file(self.log())?;
        let words = with_path(&self.arguments.test, &candidate);
        let (program, rest) = words
            .split_first()
            .ok_or(Error::Usage("the test is missing".into()))?;
        let mut command = Command::new(program);
        command
            .args(rest)
            .stdin(Stdio::null())
            .stdout(out)
            .stderr(err);
        let ending = process::run(&mut command, self.arguments.timeout);
        ending
            .map_err(|error| format!("cannot run the test: {error}"))
            .in_file(program)
    }

    fn uninterested(&self) -> Error {
        let how = match self.last {
            Some(Ending::Exited(status)) => {
                format!("it ended with {status}, and 0 means interesting")
            }
            _ => "it ran out of time; see --timeout".to_owned(),
        };
        let log = fs::read(self.log()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let last_line = log.lines().rfind(|line| !line.trim().is_empty());
        let said = last_line
            .map(|line| format!("; its last line was: {line}"))
            .unwrap_or_default();
        Error::Usage(format!("{}: {how}{said}", ShrinkError::NotInteresting))
    }

    /// A terminal gets one line that is kept current; a log gets a line for each improvement.
    fn show_progress(&self, has_improved: bool) {
        let Some(best) = self.best else { return };
        let line = format!(
            "{} after {}",
            counted(best, "step"),
            counted(self.runs, "test")
        );
        if io::stderr().is_terminal() {
            eprint!("\r{line}\x1b[K");
        } else if has_improved {
            eprintln!("{line}");
        }
    }

    fn end_progress(&self) {
        if self.best.is_some() && io::stderr().is_terminal() {
            eprint!("\r\x1b[K");
        }
    }
}

impl ShrinkTest for Test<'_> {
    fn judge(&mut self, words: &[u32]) -> Judgement {
        if self.error.is_some() {
            return Judgement::Stop;
        }
        self.last = self
            .run(words)
            .map_err(|error| self.error = Some(error))
            .ok();
        self.runs += 1;
        self.show_progress(false);
        match self.last {
            Some(Ending::Exited(status)) if status.success() => Judgement::Interesting,
            Some(Ending::Exited(_)) => Judgement::Uninteresting,
            Some(Ending::TimedOut) => {
                self.timeouts += 1;
                Judgement::Uninteresting
            }
            Some(Ending::Interrupted) | None => Judgement::Stop,
        }
    }

    fn improved(&mut self, best: &Variant) {
        let output = &self.arguments.output;
        // A stream can only take the final result.
        if output.sequence().is_some() && self.error.is_none() {
            self.error = output.write(best).err();
        }
        self.best = Some(best.sequence().len());
        self.show_progress(true);
    }
}

fn with_path(words: &[OsString], path: &Path) -> Vec<OsString> {
    let substitute = |word: &OsString| {
        let Some((first, rest)) = word.to_str().and_then(|it| it.split_once("{}")) else {
            return word.clone();
        };
        rest.split("{}")
            .fold(OsString::from(first), |mut word, piece| {
                word.push(path);
                word.push(piece);
                word
            })
    };
    let mut substituted: Vec<OsString> = words.iter().map(substitute).collect();
    if substituted == words {
        substituted.push(path.into());
    }
    substituted
}
