//! One run of a consumer's program, and what its ending says.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use super::error::{Error, InFile};
use super::trial::Conditions;
use crate::judge::message::{is_located, is_sanitizer_report, without_warnings};
use crate::judge::{Fault, FaultClass};
use crate::system::process::{self, Captured, Ending, FLOOD_MEGABYTES, Limits, Log};

const KILLED: &str = "killed by ";

const OUT_OF_MEMORY: &[&str] = &[
    "memory allocation of ",
    "std::bad_alloc",
    "libFuzzer: out-of-memory",
];

pub struct Execution {
    pub ending: Ending,
    pub out: String,
    pub err: String,
    /// The functions in which a signal ended it, from the innermost, if they are known.
    place: Vec<String>,
}

/// A new folder, which goes when it is dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir, Error> {
    let temporary = std::path::absolute(std::env::temp_dir()).in_file("TMPDIR")?;
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("spirv-morph-")
        .tempdir_in(&temporary)
        .in_file(temporary)
}

/// Runs a program whose files are in `scratch`. What it printed does not name that folder.
pub fn execute(mut command: Command, limits: Limits, scratch: &Path) -> Result<Execution, Error> {
    let ran = process::capture(&mut command, limits)
        .map_err(|error| format!("cannot run it: {error}"))
        .in_file(command.get_program())?;
    read(ran, scratch)
}

/// As [`execute`], and finds where a crash with no message happened, by running it again under
/// ptrace. Not every run is traced, as LeakSanitizer cannot work then.
pub fn execute_and_locate(
    command: impl Fn() -> Command,
    limits: Limits,
    scratch: &Path,
    wanted: Option<&Fault>,
) -> Result<Execution, Error> {
    let traced = || {
        let Ok((ran, crash)) = process::capture_traced(&mut command(), limits) else {
            return Ok(None);
        };
        let mut execution = read(ran, scratch)?;
        let signal = execution.unexplained_signal();
        let crash =
            crash.filter(|it| signal.is_some() && process::fatal_signal(it.status) == signal);
        execution.place = crash.map(|it| it.functions).unwrap_or_default();
        Ok::<_, Error>(Some(execution))
    };
    // A reduction expects the crash, and saves itself the first run.
    if wanted.is_some_and(|it| is_located(&it.message))
        && let Some(execution) = traced()?.filter(|it| !it.err.contains("ptrace"))
    {
        return Ok(execution);
    }
    let mut execution = execute(command(), limits, scratch)?;
    // A crash that was stored without its place is only known again without it.
    let is_unplaced = wanted.is_some_and(|it| it.message.starts_with(KILLED));
    let signal = execution.unexplained_signal();
    if signal.is_some()
        && !is_unplaced
        && let Some(again) = traced()?.filter(|it| it.unexplained_signal() == signal)
    {
        execution.place = again.place;
    }
    Ok(execution)
}

fn read(ran: Captured, scratch: &Path) -> Result<Execution, Error> {
    if let Ending::Cancelled = ran.ending {
        return Err(Error::Cancelled);
    }
    let (prefix, temporary) = (scratch.join(""), scratch.parent().unwrap_or(scratch));
    // Reading all of a flood would only take time.
    let has_exited = matches!(ran.ending, Ending::Exited(_));
    let read = |log: Log| {
        let text = log.text(has_exited.then_some(is_sanitizer_report));
        text.map(|it| it.replace(&*prefix.to_string_lossy(), ""))
            .in_file(temporary)
    };
    let execution = Execution {
        ending: ran.ending,
        out: read(ran.out)?,
        err: read(ran.err)?,
        place: Vec::new(),
    };
    execution.check_room(scratch).in_file(temporary)?;
    Ok(execution)
}

/// The fault of a program that had to be stopped.
pub fn passed_limit(ending: Ending, conditions: &Conditions) -> Option<Fault> {
    let (class, message) = match ending {
        Ending::Exited(_) => return None,
        Ending::OutOfMemory => (
            FaultClass::OutOfMemory,
            format!("it held more than {} MB", conditions.memory_megabytes),
        ),
        Ending::Flooded => (
            FaultClass::Flood,
            format!("it wrote a flood of more than {FLOOD_MEGABYTES} MB"),
        ),
        Ending::TimedOut | Ending::Cancelled => (
            FaultClass::Hang,
            format!("no end after {} s", conditions.timeout.as_secs_f64()),
        ),
    };
    Some(Fault::new(class, message))
}

impl Execution {
    /// A program that had no room to write is not at fault, and its result means nothing.
    fn check_room(&self, scratch: &Path) -> io::Result<()> {
        const FULL: &str = "No space left on device";
        if self.err.contains(FULL) && !self.is_success() {
            let problem = format!("the program under test said: {FULL}");
            return Err(io::Error::new(io::ErrorKind::StorageFull, problem));
        }
        tempfile::tempfile_in(scratch)?.write_all(&[0; 4096])
    }

    /// Takes out of the log each report of UBSan that `is_beside_the_point`, and gives the first.
    /// A program goes on after such a report, and what else it does wrong must still show.
    pub fn set_aside(&mut self, is_beside_the_point: impl Fn(&Fault) -> bool) -> Option<Fault> {
        let (mut first, mut is_aside) = (None, false);
        let mut is_kept = |line: &&str| {
            if is_sanitizer_report(line) && line.contains("runtime error: ") {
                let report = Fault::new(FaultClass::Crash, line);
                is_aside = is_beside_the_point(&report);
                first = first.take().or(is_aside.then_some(report));
                return !is_aside;
            }
            !(is_aside && line.contains("SUMMARY: UndefinedBehaviorSanitizer"))
        };
        let kept = Vec::from_iter(self.err.lines().filter(&mut is_kept)).join("\n");
        if first.is_some() {
            self.err = kept;
        }
        first
    }

    /// The signal that ended it, unless it said why. Many faults may abort from one function, so
    /// there the words tell more than the place, but for those of an exception or a shell.
    fn unexplained_signal(&self) -> Option<&'static str> {
        let Ending::Exited(status) = self.ending else {
            return None;
        };
        let is_silent = || {
            self.err.contains("terminate called")
                || without_warnings(&self.err).all(|it| it.is_empty() || it.contains("Aborted"))
        };
        process::fatal_signal(status).filter(|&signal| {
            signal != "SIGKILL"
                && (signal != "SIGABRT" || is_silent())
                && [&self.err, &self.out]
                    .iter()
                    .all(|it| Fault::crash_in(it).is_none())
        })
    }

    pub fn is_success(&self) -> bool {
        matches!(self.ending, Ending::Exited(status) if status.success())
    }

    pub fn printed(&self) -> String {
        format!("{}\n{}", self.err.trim_end(), self.out)
    }

    /// None if the program ended with success, and no sanitizer spoke.
    pub fn fault(&self, conditions: &Conditions) -> Option<Fault> {
        let Ending::Exited(status) = self.ending else {
            return passed_limit(self.ending, conditions);
        };
        let logs = [&self.err, &self.out];
        if status.success() {
            let report = logs
                .into_iter()
                .find(|it| it.lines().any(is_sanitizer_report))?;
            return Some(Fault::new(FaultClass::Crash, report));
        }
        if OUT_OF_MEMORY.iter().any(|it| self.err.contains(it)) {
            return Some(Fault::new(FaultClass::OutOfMemory, &self.err));
        }
        let killed = |signal| {
            let message = match &self.place[..] {
                [] => format!("{KILLED}{signal}\n{}", self.err),
                [function] => format!("{signal} in {function}\n{}", self.err),
                [function, callers @ ..] => format!(
                    "{signal} in {function}\nnote: called from\n  {}\n{}",
                    callers.join("\n  "),
                    self.err
                ),
            };
            Fault::new(FaultClass::Crash, message)
        };
        logs.into_iter()
            .find_map(|it| Fault::crash_in(it))
            .or_else(|| process::fatal_signal(status).map(killed))
            .or_else(|| {
                // Some compilers print their errors on standard output, and others only progress.
                let silence = format!("it ended with {status}, and printed no error");
                let messages = [self.err.clone(), self.printed(), silence].into_iter();
                let mut faults = messages.map(|it| Fault::new(FaultClass::Rejection, it));
                faults.find(|fault| !fault.without_warnings().trim().is_empty())
            })
    }
}
