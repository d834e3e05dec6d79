//! How a program ended.

use std::process::ExitStatus;

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    OutOfMemory,
    Flooded,
    Cancelled,
}

/// A process that a fault of its own killed.
pub struct Crash {
    pub status: ExitStatus,
    /// Where it was, from the innermost function that is not the runtime's. Empty without symbols.
    pub functions: Vec<String>,
}

/// The signal that ended a program, or one that its shell reports as 128 and the signal's number.
#[cfg(unix)]
pub fn fatal_signal(status: ExitStatus) -> Option<&'static str> {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::Signal;
    let names = [
        (Signal::SEGV, "SIGSEGV"),
        (Signal::ABORT, "SIGABRT"),
        (Signal::BUS, "SIGBUS"),
        (Signal::FPE, "SIGFPE"),
        (Signal::ILL, "SIGILL"),
        (Signal::TRAP, "SIGTRAP"),
        (Signal::KILL, "SIGKILL"),
    ];
    let number = status.signal().or(status.code().map(|code| code - 128))?;
    let named = names.iter().find(|(signal, _)| signal.as_raw() == number);
    named.map(|it| it.1).or(status.signal().map(|_| "a signal"))
}

/// Windows ends a crashed program with a status whose top bit is set.
#[cfg(not(unix))]
pub fn fatal_signal(status: ExitStatus) -> Option<&'static str> {
    status
        .code()
        .filter(|&code| code < -1)
        .map(|_| "an exception")
}
