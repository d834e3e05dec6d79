//! Running another program under limits, leaving nothing of it behind. All programs run here.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::cancel::Cancel;
use super::descendants;
use super::ending::Crash;
pub use super::ending::{Ending, fatal_signal};
pub use super::log::Log;

/// How soon a cancellation, or a passed limit, is noticed.
pub(super) const POLL: Duration = Duration::from_millis(20);

/// A program that writes so much to one file is in a loop, and must not fill the disk.
pub const FLOOD_MEGABYTES: u64 = 256;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub time: Duration,
    /// Resident bytes of the program and its descendants together. A limit on address space would
    /// break sanitizers and garbage collectors.
    pub memory: Option<u64>,
    /// The file that it is asked to write.
    pub output: Option<&'a Path>,
    pub cancel: &'a Cancel,
}

impl<'a> Limits<'a> {
    pub fn new(time: Duration, cancel: &'a Cancel) -> Self {
        Self {
            time,
            memory: None,
            output: None,
            cancel,
        }
    }
}

pub struct Captured {
    pub ending: Ending,
    pub out: Log,
    pub err: Log,
}

/// Runs a program with no input, and keeps what it prints.
pub fn capture(command: &mut Command, limits: Limits) -> io::Result<Captured> {
    capture_by(command, |command, logs| {
        run_with_logs(command, limits, logs)
    })
}

/// As [`capture`], and tells where the program or a descendant crashed. It is an error if the
/// system does not let it be traced.
pub fn capture_traced(
    command: &mut Command,
    limits: Limits,
) -> io::Result<(Captured, Option<Crash>)> {
    let mut crash = None;
    let captured = capture_by(command, |command, logs| {
        run_traced(command, limits, logs, &mut crash)
    })?;
    Ok((captured, crash))
}

fn capture_by(
    command: &mut Command,
    run: impl FnOnce(&mut Command, &[&File]) -> io::Result<Ending>,
) -> io::Result<Captured> {
    let log = || {
        let explain = |it: io::Error| {
            io::Error::new(it.kind(), format!("cannot write a temporary file: {it}"))
        };
        tempfile::tempfile().map_err(explain)
    };
    let (out, err) = (log()?, log()?);
    command.stdin(Stdio::null());
    command.stdout(out.try_clone()?).stderr(err.try_clone()?);
    Ok(Captured {
        ending: run(command, &[&out, &err])?,
        out: Log(out),
        err: Log(err),
    })
}

/// Runs a program with the streams that `command` gives it.
pub fn run(command: &mut Command, limits: Limits) -> io::Result<Ending> {
    run_with_logs(command, limits, &[])
}

fn run_with_logs(command: &mut Command, limits: Limits, logs: &[&File]) -> io::Result<Ending> {
    if limits.cancel.is_cancelled() {
        return Ok(Ending::Cancelled);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn()?;
    let (process, exit) = (child.id(), Exit::of(&child));
    let ending = supervise(process, limits, logs, |time| {
        exit.as_ref().map_err(|it| it.kind())?.wait_at_most(time);
        child.try_wait()
    });
    let _ = child.kill();
    child.wait()?;
    ending
}

#[cfg(all(feature = "campaign", target_os = "linux", target_arch = "x86_64"))]
fn run_traced(
    command: &mut Command,
    limits: Limits,
    logs: &[&File],
    crash: &mut Option<Crash>,
) -> io::Result<Ending> {
    std::os::unix::process::CommandExt::process_group(command, 0);
    let ((start, started), (end, ended)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, move || {
            let _ = end.send(super::crash::follow(command, |process| {
                _ = start.send(process)
            }));
        })?;
        let process = started.recv().map_err(io::Error::other)?;
        supervise(process, limits, logs, |time| {
            let outcome = ended.recv_timeout(time).ok().transpose()?;
            Ok(outcome.map(|(status, place)| {
                *crash = place;
                status
            }))
        })
    })
}

#[cfg(not(all(feature = "campaign", target_os = "linux", target_arch = "x86_64")))]
fn run_traced(
    _: &mut Command,
    _: Limits,
    _: &[&File],
    _: &mut Option<Crash>,
) -> io::Result<Ending> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Holds a process that has just started to its limits, and kills what is left of it.
/// `status_within` waits at most so long for its end.
fn supervise(
    process: u32,
    limits: Limits,
    logs: &[&File],
    status_within: impl FnMut(Duration) -> io::Result<Option<ExitStatus>>,
) -> io::Result<Ending> {
    #[cfg(target_os = "linux")]
    confine(process, limits.time);
    let ending = wait(process, limits, logs, status_within);
    if !matches!(ending, Ok(Ending::Exited(_))) {
        // Some, such as `timeout`, have a group of their own.
        let family = descendants::family(process);
        family.into_iter().for_each(descendants::kill);
    }
    #[cfg(unix)]
    if let Some(group) = rustix::process::Pid::from_raw(process.cast_signed()) {
        // It fails harmlessly if there is nothing left to kill.
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    ending
}

/// No core dumps, and an end to a spinning program even if we are killed outright.
#[cfg(target_os = "linux")]
pub(super) fn confine(process: u32, time: Duration) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    static CORES: std::sync::LazyLock<u64> =
        std::sync::LazyLock::new(|| super::jobs::one_per_core().get() as u64);
    let cpu_seconds = time.as_secs().saturating_add(2).saturating_mul(*CORES);
    for (resource, most) in [(Resource::Core, 0), (Resource::Cpu, cpu_seconds)] {
        let (current, maximum) = (Some(most), Some(most));
        // It fails if the program has ended, or has a lower limit already.
        let _ = prlimit(
            Pid::from_raw(process.cast_signed()),
            resource,
            Rlimit { current, maximum },
        );
    }
}

fn wait(
    process: u32,
    limits: Limits,
    logs: &[&File],
    mut status_within: impl FnMut(Duration) -> io::Result<Option<ExitStatus>>,
) -> io::Result<Ending> {
    let start = Instant::now();
    loop {
        let status = status_within(limits.time.saturating_sub(start.elapsed()).min(POLL))?;
        // The signal that cancelled may be what ended it.
        if limits.cancel.is_cancelled() {
            return Ok(Ending::Cancelled);
        }
        if let Some(status) = status {
            return Ok(Ending::Exited(status));
        }
        let files = logs.iter().map(|it| it.metadata());
        let mut files = files.chain(limits.output.map(Path::metadata)).flatten();
        if files.any(|it| it.len() > FLOOD_MEGABYTES << 20) {
            return Ok(Ending::Flooded);
        }
        if start.elapsed() >= limits.time {
            return Ok(Ending::TimedOut);
        }
        if let Some(most) = limits.memory
            && holds_more_than(process, most)
        {
            return Ok(Ending::OutOfMemory);
        }
    }
}

/// Tells of a child's end at once, without the signal for it, which a library must leave alone.
struct Exit(std::sync::mpsc::Receiver<()>);

impl Exit {
    fn of(_child: &Child) -> io::Result<Self> {
        let (running, ended) = std::sync::mpsc::channel();
        #[cfg(unix)]
        let process = rustix::process::Pid::from_child(_child);
        std::thread::Builder::new().spawn(move || {
            #[cfg(unix)]
            {
                use rustix::process::{WaitId, WaitIdOptions, waitid};
                let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(process), options));
                let _ = running.send(());
            }
        })?;
        Ok(Self(ended))
    }

    fn wait_at_most(&self, time: Duration) {
        if self.0.recv_timeout(time) == Err(std::sync::mpsc::RecvTimeoutError::Disconnected) {
            std::thread::sleep(time);
        }
    }
}

/// Whether a process and its living descendants pass a limit. Never, without Linux's `/proc`.
pub(super) fn holds_more_than(process: u32, most: u64) -> bool {
    let family = descendants::family(process);
    let bytes = |file: &'static str, key: &'static str| {
        family.iter().filter_map(move |process| {
            let text = std::fs::read_to_string(format!("/proc/{process}/{file}")).ok()?;
            let value = text.lines().find_map(|line| line.strip_prefix(key))?;
            Some(value.split_whitespace().next()?.parse::<u64>().ok()? << 10)
        })
    };
    let peaks = Vec::from_iter(bytes("status", "VmHWM:"));
    // A fork shares its parent's pages. Counting each of them once is slow, so that comes last.
    peaks.iter().any(|&it| it > most)
        || peaks.iter().sum::<u64>() > most && bytes("smaps_rollup", "Pss:").sum::<u64>() > most
}
