//! Following a program and its descendants with ptrace, as a debugger does.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{c_int, c_long};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{WaitOptions, wait};

use super::stack::{Registers, functions};
use crate::system::ending::Crash;

/// If the tracing thread ends, so does all that it traces.
const OPTIONS: c_int = libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;

/// A bad address so near the stack pointer lies past the stack's end.
const OVERFLOW_BYTES: u64 = 64 << 10;

/// The requests that take a number.
#[derive(Clone, Copy)]
enum Order {
    TraceMe,
    SetOptions,
    Continue,
}

/// The requests that fill a structure, each of which has fewer than 32 words.
#[derive(Clone, Copy)]
enum Question {
    Registers,
    Signal,
}

fn checked(result: c_long) -> io::Result<()> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn order(order: Order, thread: c_int, number: c_int) -> io::Result<()> {
    let request = match order {
        Order::TraceMe => libc::PTRACE_TRACEME,
        Order::SetOptions => libc::PTRACE_SETOPTIONS,
        Order::Continue => libc::PTRACE_CONT,
    };
    // SAFETY: none of these requests reads or writes this process's memory.
    checked(unsafe { libc::ptrace(request, thread, 0_usize, c_long::from(number)) })
}

fn ask(question: Question, thread: c_int) -> Option<[u64; 32]> {
    let request = match question {
        Question::Registers => libc::PTRACE_GETREGS,
        Question::Signal => libc::PTRACE_GETSIGINFO,
    };
    let mut words = [0_u64; 32];
    // SAFETY: `user_regs_struct` has 27 words and `siginfo_t` 16.
    let result = unsafe { libc::ptrace(request, thread, 0_usize, words.as_mut_ptr()) };
    checked(result).ok().map(|()| words)
}

/// Where a thread is, if it brought this signal on itself. One that was sent says nothing of the
/// code, unless it is that of `abort`.
fn place_of_fault(thread: c_int, signal: c_int) -> Option<Vec<String>> {
    let [_, code, address, ..] = ask(Question::Signal, thread)?;
    let is_own_doing = match signal {
        libc::SIGABRT => code as c_int == libc::SI_TKILL,
        libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL | libc::SIGTRAP => {
            code as c_int > 0
        }
        _ => false,
    };
    is_own_doing.then_some(())?;
    let registers = Registers::from_kernel(&ask(Question::Registers, thread)?);
    let has_overflowed =
        signal == libc::SIGSEGV && address.abs_diff(registers.stack_pointer()) < OVERFLOW_BYTES;
    Some(functions(thread, registers, has_overflowed).unwrap_or_default())
}

/// Runs a program to its end, and tells `started` its id. Gives its status, and the last crash of any
/// of its processes.
///
/// It needs a thread of its own, which has no other children and ends after it.
pub fn follow(
    command: &mut Command,
    started: impl FnOnce(u32),
) -> io::Result<(ExitStatus, Option<Crash>)> {
    // SAFETY: between fork and exec, this makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| order(Order::TraceMe, 0, 0)) };
    let program = command.spawn()?.id();
    started(program);
    let own = WaitOptions::from_bits_retain((libc::__WALL | libc::__WNOTHREAD).cast_unsigned());
    let (mut faults, mut crash, mut has_begun) = (BTreeMap::new(), None, false);
    loop {
        let Some((thread, status)) = rustix::io::retry_on_intr(|| wait(own))? else {
            continue;
        };
        let thread = thread.as_raw_nonzero().get();
        let Some(signal) = status.stopping_signal() else {
            let status = ExitStatus::from_raw(status.as_raw());
            // A program may handle a fault, and go on.
            let fatal = faults
                .remove(&thread)
                .filter(|(it, _)| Some(*it) == status.signal());
            crash = fatal
                .map(|(_, functions)| Crash { status, functions })
                .or(crash);
            match thread.cast_unsigned() == program {
                true => return Ok((status, crash)),
                false => continue,
            }
        };
        // Tracing itself stops a thread: at first, at each event, and when it is new.
        let is_of_tracing = !has_begun || status.as_raw() >> 16 != 0 || signal == libc::SIGSTOP;
        if !std::mem::replace(&mut has_begun, true) {
            let _ = order(Order::SetOptions, thread, OPTIONS);
        }
        if !is_of_tracing && let Some(functions) = place_of_fault(thread, signal) {
            faults.insert(thread, (signal, functions));
        }
        // It fails if the thread has been killed meanwhile.
        let _ = order(
            Order::Continue,
            thread,
            if is_of_tracing { 0 } else { signal },
        );
    }
}
