//! `spirv-morph shrink`

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::time::Duration;

use spirv_morph::{
    Case, FaultClass, Judgement, Outcome, Replayer, ShrinkError, ShrinkTest, Shrinker, Variant,
};

use crate::error::Error;
use crate::input::ModuleOptions;
use crate::output::counted;
use crate::replay::{Files, describe_notes};
use crate::subject::{Consumer, Pattern, Subject, SubjectOptions, Trial};
use crate::{Status, jobs, os_text, process};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Run TEST as hunt runs a command, and keep what makes its message, without warnings, or its
    /// signature match
    #[arg(long, value_name = "REGEX")]
    expect: Option<Pattern>,
    /// How long one run of the test may take. Without --expect, one that takes longer is not
    /// interesting
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::seconds)]
    timeout: Duration,
    /// Stop after so many runs of the test
    #[arg(long, value_name = "N")]
    max_tests: Option<usize>,
    /// How many tests to run at once. The result is the same for any number
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// A program that exits with 0 for an interesting module. {} stands for the module's path,
    /// which otherwise comes last. No shell is involved
    #[arg(last = true, required = true, value_name = "TEST", value_parser = os_text::argument())]
    test: Vec<String>,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments { files, module, .. } = arguments;
    let output = &files.output;
    output.check_sequence_spares(&files.sequence)?;
    let (original, sequence) = files.read(module)?;
    let case = Case::new("", original, sequence);
    let options = SubjectOptions {
        timeout: arguments.timeout,
        memory: arguments
            .expect
            .as_ref()
            .map_or(0, |_| SubjectOptions::DEFAULT_MEMORY),
        unsupported: Vec::new(),
        signature: None,
    };
    let consumer = Consumer::Command(arguments.test.clone().try_into()?);
    process::catch_interruptions();
    let mut test = Test {
        arguments,
        subject: Subject::new(consumer, &options, module),
        case: &case,
        runs: 0,
        timeouts: 0,
        best: None,
        first: None,
        error: None,
    };
    let shrinker = Shrinker::new()
        .validator(module.validator())
        .jobs(arguments.jobs.get());
    let shrinker = shrinker.max_tests(arguments.max_tests.unwrap_or(usize::MAX));
    let outcome = shrinker.shrink(&case.original, &case.sequence, &mut test);
    test.end_progress();
    let shrunk = match (test.error.take(), outcome) {
        (Some(error), _) => return Err(error),
        (_, Err(ShrinkError::NotInteresting)) => return Err(test.uninterested()),
        (_, outcome) => outcome?,
    };
    output.write(&shrunk.variant)?;

    let mut notes = Replayer::new()
        .replay(&case.original, shrunk.variant.sequence())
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
        counted(case.sequence.len(), "step"),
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
    subject: Subject,
    case: &'a Case,
    runs: usize,
    timeouts: usize,
    /// The length of the best sequence.
    best: Option<usize>,
    /// What became of the unshrunk variant.
    first: Option<Trial>,
    error: Option<Error>,
}

fn class_of(trial: &Trial) -> Option<FaultClass> {
    match trial {
        Trial::Failed(fault) => Some(fault.class),
        _ => None,
    }
}

impl Test<'_> {
    /// The texts that `--expect` is matched against.
    fn texts(&self, trial: &Trial) -> Vec<String> {
        match trial {
            Trial::Accepted(printed) | Trial::Unsupported(printed) => vec![printed.clone()],
            Trial::Failed(fault) => {
                vec![
                    fault.without_warnings(),
                    fault.signature(&Default::default()).to_string(),
                ]
            }
        }
    }

    /// With `--expect`, a candidate must also fail in the way that the unshrunk variant does.
    fn is_interesting(&self, trial: &Trial) -> bool {
        match &self.arguments.expect {
            None => class_of(trial).is_none(),
            Some(Pattern(pattern)) => {
                class_of(trial) == class_of(self.first.as_ref().unwrap_or(trial))
                    && self.texts(trial).iter().any(|text| pattern.is_match(text))
            }
        }
    }

    fn uninterested(&self) -> Error {
        let how = match (&self.first, &self.arguments.expect) {
            (Some(Trial::Failed(fault)), _) if fault.class == FaultClass::Hang => {
                "it ran out of time; see --timeout".to_owned()
            }
            (Some(Trial::Failed(fault)), None) => format!(
                "it did not exit with 0, which means interesting; its last line was: {}",
                fault.message.lines().last().unwrap_or_default()
            ),
            (Some(Trial::Failed(fault)), Some(_)) => format!(
                "--expect matches neither its message nor its signature, {}",
                fault.signature(&Default::default())
            ),
            _ => "it succeeded, and --expect matches nothing that it printed".to_owned(),
        };
        Error::Usage(format!("{}: {how}", ShrinkError::NotInteresting))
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

    fn enter(&mut self, trial: Trial) -> Judgement {
        let is_interesting = self.is_interesting(&trial);
        self.runs += 1;
        self.timeouts += usize::from(!is_interesting && class_of(&trial) == Some(FaultClass::Hang));
        self.first.get_or_insert(trial);
        self.show_progress(false);
        match is_interesting {
            true => Judgement::Interesting,
            false => Judgement::Uninteresting,
        }
    }
}

impl ShrinkTest for Test<'_> {
    fn judge(&mut self, words: &[u32]) -> Judgement {
        self.judge_all(&[words]).pop().unwrap_or(Judgement::Stop)
    }

    fn judge_all(&mut self, modules: &[&[u32]]) -> Vec<Judgement> {
        let (subject, case) = (&self.subject, self.case);
        match jobs::map(modules, self.arguments.jobs, |words| {
            subject.try_module(case, words)
        }) {
            Ok(trials) => return trials.into_iter().map(|it| self.enter(it)).collect(),
            Err(Error::Interrupted) => {}
            Err(error) => self.error = Some(error),
        }
        vec![Judgement::Stop; modules.len()]
    }

    fn improved(&mut self, best: &Variant) {
        let output = &self.arguments.files.output;
        // A stream can only take the final result.
        if output.is_files() && self.error.is_none() {
            self.error = output
                .write(best)
                .inspect_err(|_| process::interrupt())
                .err();
        }
        self.best = Some(best.sequence().len());
        self.show_progress(true);
    }
}
