//! Running another program under limits, leaving nothing of it behind.

use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::{descendants, supervisor};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// How soon an interruption, or a passed limit, is noticed.
const POLL: Duration = Duration::from_millis(20);

/// A program that prints so much is taken to be in a loop, and must not fill the disk.
const MAX_LOG_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    OutOfMemory,
    Interrupted,
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub time: Duration,
    /// Resident bytes of the program and its descendants together. A limit on address space would
    /// break sanitizers and garbage collectors.
    pub memory: Option<u64>,
    /// The files that it prints to.
    pub logs: &'a [&'a Path],
}

impl From<Duration> for Limits<'_> {
    fn from(time: Duration) -> Self {
        Self {
            time,
            memory: None,
            logs: &[],
        }
    }
}

/// From now on Ctrl-C and termination only end the running program, so that the caller can tidy up.
pub fn catch_interruptions() {
    supervisor::allow_winding_down();
}

/// Ends every running program, and each one that is started later.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed) || supervisor::is_signalled()
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    limit
        .filter(|it| !it.is_zero())
        .ok_or("expected a positive number of seconds")
}

pub fn run<'a>(command: &mut Command, limits: impl Into<Limits<'a>>) -> io::Result<Ending> {
    let limits = limits.into();
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn()?;
    #[cfg(target_os = "linux")]
    confine(&child, limits.time);
    let ending = wait(&mut child, limits);
    if !matches!(ending, Ok(Ending::Exited(_))) {
        // Some, such as `timeout`, have a group of their own.
        let family = descendants::family(child.id());
        family.into_iter().for_each(descendants::kill);
    }
    kill_with_group(&mut child);
    child.wait()?;
    ending
}

/// No core dumps, and an end to a spinning program even if we are killed outright.
#[cfg(target_os = "linux")]
fn confine(child: &Child, time: Duration) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    static CORES: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |it| it.get() as u64)
    });
    let cpu_seconds = time.as_secs().saturating_add(2).saturating_mul(*CORES);
    for (resource, most) in [(Resource::Core, 0), (Resource::Cpu, cpu_seconds)] {
        let (current, maximum) = (Some(most), Some(most));
        // It fails if the program has ended, or has a lower limit already.
        let _ = prlimit(
            Some(Pid::from_child(child)),
            resource,
            Rlimit { current, maximum },
        );
    }
}

fn wait(child: &mut Child, limits: Limits) -> io::Result<Ending> {
    let start = Instant::now();
    while !is_interrupted() {
        let left = limits.time.saturating_sub(start.elapsed());
        match child.wait_timeout(left.min(POLL))? {
            // The signal may be what ended it.
            Some(_) if supervisor::is_signalled() => break,
            Some(status) => return Ok(Ending::Exited(status)),
            None => {}
        }
        let is_flooded = |log: &&Path| log.metadata().is_ok_and(|it| it.len() > MAX_LOG_BYTES);
        if left.is_zero() || limits.logs.iter().any(is_flooded) {
            return Ok(Ending::TimedOut);
        }
        if limits
            .memory
            .is_some_and(|most| resident_bytes(child.id()) > most)
        {
            return Ok(Ending::OutOfMemory);
        }
    }
    Ok(Ending::Interrupted)
}

/// The peaks of a process and its living descendants, added up. 0 without Linux's `/proc`.
fn resident_bytes(process: u32) -> u64 {
    let kilobytes = |process: u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))?;
        peak.split_whitespace().next()?.parse::<u64>().ok()
    };
    let family = descendants::family(process);
    family.into_iter().filter_map(kilobytes).sum::<u64>() * 1024
}

/// Either call fails harmlessly if there is nothing left to kill.
fn kill_with_group(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
}
