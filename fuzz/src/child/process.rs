//! Runs C++ in a forked child, so that the fuzzer outlives its aborts and keeps none of its leaks.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, mem, ptr};

use spirv_morph::harness::{edge_counters, set_edge_counters};

use super::{sanitizer, stack};
use crate::measure;

/// Processor time, so that a busy machine makes no hang.
pub const SECONDS: u64 = 10;
/// On top of what the parent has.
pub const BYTES: u64 = 2 << 30;

/// The signals that come with no message, so that only the stack tells them apart.
const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
/// What the main thread of spirv-opt usually has.
const STACK_BYTES: usize = 8 << 20;
const NO_THREAD: c_int = 2;
const SIGNAL_STACK_BYTES: usize = 1 << 20;

/// How a child ended.
pub struct Ending {
    pub how: Exit,
    /// Its standard error.
    pub said: String,
}

pub enum Exit {
    /// Its work returned this.
    Returned(Option<Vec<u8>>),
    /// It was killed, or exited, in the middle of its work.
    Died(ExitStatus),
}

/// Writes a line to standard error, past the lock and the capturing of Rust's own.
pub fn say(line: &str) {
    let line = format!("{line}\n");
    // SAFETY: it reads only the string.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Runs `work` in a copy of this process. If it returns, its coverage counts as this process's.
pub fn run(work: impl FnOnce() -> Option<Vec<u8>>) -> io::Result<Ending> {
    let _turn = turn();
    let ((errors, child_errors), (results, child_results)) = (io::pipe()?, io::pipe()?);
    let (child, (mut errors, mut results)) = fork((errors, results), || {
        serve(work, child_errors, child_results)
    })?;

    let (mut said, mut output) = (Vec::new(), Vec::new());
    let read = errors.read_to_end(&mut said);
    // The child's counters include all that came before the fork.
    let mut counters = edge_counters();
    let read = read.and_then(|_| results.read_exact(&mut counters));
    let read = read.map(|()| set_edge_counters(&counters));
    let mut nanoseconds = [0; 8];
    let read = read.and_then(|()| results.read_exact(&mut nanoseconds));
    measure::count_as_compiling(Duration::from_nanos(u64::from_le_bytes(nanoseconds)));
    let read = read.and_then(|()| results.read_to_end(&mut output));
    drop((errors, results));
    let status = wait(child)?;
    // A sanitizer can be told to exit with any status, so only the last byte shows a return.
    let how = match (read.ok().and_then(|_| output.pop()), status.code()) {
        (Some(has_output), Some(0)) => Exit::Returned((has_output == 1).then_some(output)),
        (None, Some(NO_THREAD)) if said.is_empty() => {
            return Err(io::Error::other("the child could not start a thread"));
        }
        _ => Exit::Died(status),
    };
    let said = String::from_utf8_lossy(&said).into_owned();
    Ok(Ending { how, said })
}

/// To be held while a child's ends of its pipes are open here, or another would inherit them.
pub(super) fn turn() -> MutexGuard<'static, ()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a child that runs `body` and ends. Only the parent keeps `ours`, and only the child what
/// `body` owns.
pub(super) fn fork<T>(
    ours: T,
    body: impl FnOnce() -> io::Result<()>,
) -> io::Result<(libc::pid_t, T)> {
    // SAFETY: the child never returns from here. Of the locks that another thread may hold it needs
    // only the allocator's, which `fork` makes ready, until it has crashed.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            drop(ours);
            end_with(|| body().is_ok())
        }
        child => Ok((child, ours)),
    }
}

/// Ends the process once `body` has run, with success if it says so.
///
/// It runs on a bare thread. With no Rust frame there to catch it, a C++ exception ends the process
/// where it is thrown, as it would in spirv-opt, and a panic cannot reach the parent's code.
fn end_with<F: FnOnce() -> bool>(body: F) -> ! {
    extern "C-unwind" fn start<F: FnOnce() -> bool>(body: *mut c_void) -> *mut c_void {
        // SAFETY: this is the box below, and its one use. `_exit` runs none of the parent's handlers.
        unsafe { libc::_exit(c_int::from(!Box::from_raw(body.cast::<F>())())) }
    }
    type Start = extern "C" fn(*mut c_void) -> *mut c_void;
    let body = Box::into_raw(Box::new(body)).cast();
    // SAFETY: the two conventions differ only in unwinding, which never starts without a handler.
    // This thread only waits, so what `body` borrows stays alive and unshared.
    unsafe {
        let start = start::<F> as extern "C-unwind" fn(_) -> _;
        let start =
            mem::transmute::<extern "C-unwind" fn(*mut c_void) -> *mut c_void, Start>(start);
        let (mut thread, mut attributes) = (mem::zeroed(), mem::zeroed());
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, STACK_BYTES);
        if libc::pthread_create(&mut thread, &attributes, start, body) == 0 {
            libc::pthread_join(thread, ptr::null_mut());
        }
        libc::_exit(NO_THREAD)
    }
}

pub(super) fn wait(child: libc::pid_t) -> io::Result<ExitStatus> {
    let mut status = 0;
    // SAFETY: it writes only `status`.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(ExitStatus::from_raw(status))
}

/// Sends the counters, how long the work took, the output, and a byte that says whether there was any.
fn serve(
    work: impl FnOnce() -> Option<Vec<u8>>,
    errors: PipeWriter,
    mut results: PipeWriter,
) -> io::Result<()> {
    confine(errors);
    let start = Instant::now();
    let output = work();
    let nanoseconds = start.elapsed().as_nanos() as u64;
    // SAFETY: nothing in Rust owns standard error. The parent reads the results only once this pipe has ended.
    unsafe { libc::close(libc::STDERR_FILENO) };
    results.write_all(&edge_counters())?;
    results.write_all(&nanoseconds.to_le_bytes())?;
    results.write_all(output.as_deref().unwrap_or_default())?;
    results.write_all(&[output.is_some().into()])
}

/// Gives a new child its standard error, its own handlers and its limits.
pub(super) fn confine(errors: impl AsRawFd) {
    // SAFETY: both descriptors are open, and nothing in Rust owns standard error.
    unsafe { libc::dup2(errors.as_raw_fd(), libc::STDERR_FILENO) };
    drop(errors);
    take_over_signals();
    print_stack_of_exceptions();
    print_stack_of_reports();
    set_limits();
}

/// libFuzzer's handlers would save an artifact for the child.
fn take_over_signals() {
    extern "C" fn print_stack(signal: c_int) {
        // SAFETY: the process is lost anyway. If the crash left a lock held, the alarm ends it.
        unsafe {
            libc::alarm(SECONDS as u32);
            say(&stack::capture());
            libc::raise(signal);
        }
    }
    let stack = libc::stack_t {
        ss_sp: vec![0u8; SIGNAL_STACK_BYTES].leak().as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: SIGNAL_STACK_BYTES,
    };
    // SAFETY: the stack is never freed, and all zeros is an action with no flags.
    unsafe {
        for signal in [libc::SIGABRT, libc::SIGTRAP, libc::SIGALRM, libc::SIGXCPU] {
            libc::signal(signal, libc::SIG_DFL);
        }
        // Ctrl-C is for the parent, whose closed pipes then end the child.
        for signal in [libc::SIGINT, libc::SIGTERM] {
            libc::signal(signal, libc::SIG_IGN);
        }
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = print_stack as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in FAULTS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

fn print_stack_of_exceptions() {
    type Handler = extern "C" fn();
    unsafe extern "C" {
        #[link_name = "_ZSt13set_terminatePFvvE"]
        safe fn set_terminate(handler: Handler) -> Handler;
    }
    /// It names the exception, and aborts.
    static USUAL: OnceLock<Handler> = OnceLock::new();
    extern "C" fn terminate() {
        say(&stack::capture());
        USUAL.get().inspect(|usual| usual());
    }
    USUAL.get_or_init(|| set_terminate(terminate));
}

/// A report's own stack may lack names, and ends early where there are no frame pointers.
fn print_stack_of_reports() {
    extern "C" fn print_stack() {
        // SAFETY: it has no preconditions. If the crash left a lock held, the alarm ends the wait.
        unsafe { libc::alarm(SECONDS as u32) };
        say(&stack::capture());
    }
    sanitizer::on_death(print_stack);
}

fn set_limits() {
    let limit = |resource, soft: u64, hard: u64| {
        let limit = libc::rlimit {
            rlim_cur: soft as _,
            rlim_max: hard as _,
        };
        // SAFETY: it reads only `limit`. If it fails, a lower limit is already in force.
        unsafe { libc::setrlimit(resource, &limit) };
    };
    limit(libc::RLIMIT_CORE, 0, 0);
    limit(libc::RLIMIT_CPU, SECONDS, SECONDS + 1);
    if let Some(mapped) = mapped_bytes() {
        limit(libc::RLIMIT_AS, mapped + BYTES, mapped + BYTES);
    }
}

/// Under a sanitizer this is terabytes from the start.
fn mapped_bytes() -> Option<u64> {
    let sizes = fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = sizes.split(' ').next()?.parse().ok()?;
    // SAFETY: it has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    pages.checked_mul(page.try_into().ok()?)
}
