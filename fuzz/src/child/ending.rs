//! What the way in which a compiler's process ended says about it.

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use spirv_morph::{Fault, FaultClass};

use super::process::{BYTES, Ending, Exit, SECONDS};
use super::sanitizer::Report;
use super::stack;

const MOST_FRAMES: usize = 12;

/// How a crash with no message is placed within a compiler.
pub struct Library {
    /// As it starts a mangled name, such as `8spvtools3opt`.
    pub namespace: &'static str,
    /// Gives the place, from the calls in that namespace, innermost first.
    pub place: fn(&[String]) -> Option<&str>,
}

/// The output, or the fault that left none.
pub fn output_of(Ending { how, said }: Ending, library: &Library) -> Result<Vec<u8>, Fault> {
    match how {
        Exit::Returned(output) => output.ok_or_else(|| Fault::new(FaultClass::Rejection, said)),
        Exit::Died(status) => Err(death(status, &said, library)),
    }
}

/// A fault that needs no sanitizer to show has the same signature under one.
fn death(status: ExitStatus, said: &str, library: &Library) -> Fault {
    if status.signal() == Some(libc::SIGXCPU) {
        let message = format!("still running after {SECONDS} seconds of processor time");
        return Fault::new(FaultClass::Hang, message);
    }
    let report = Report::find(said);
    if said.contains("std::bad_alloc") || report.as_ref().is_some_and(Report::is_out_of_memory) {
        let message = format!("needs more than {} MiB", BYTES >> 20);
        return Fault::new(FaultClass::OutOfMemory, message);
    }
    let own_words = report.as_ref().map_or(said, |it| it.before);
    if let Some(assertion) = Fault::crash_in(own_words) {
        return assertion;
    }
    let headline = match (&report, status.signal()) {
        (Some(report), _) => report.signal().map_or(report.kind.to_owned(), killed_by),
        (None, Some(signal)) => killed_by(signal),
        (None, None) => format!("ended by {status}"),
    };
    let mut message = headline + &place(said, own_words, library);
    if let Some(report) = report.filter(|it| it.signal().is_none()) {
        // It tells where the memory was freed. With its first and last lines, the signature would
        // go by the innermost frame, whose name depends on the sanitizer's options.
        let lines = report.text.lines().skip(1);
        let lines = lines.take_while(|it| !it.starts_with("SUMMARY: ") && !stack::is_frame(it));
        message += "\nnote: the sanitizer's report";
        message.extend(lines.map(|it| format!("\n  {it}")));
    }
    Fault::new(FaultClass::Crash, message)
}

fn killed_by(signal: c_int) -> String {
    let name = match signal {
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGBUS => "SIGBUS",
        libc::SIGILL => "SIGILL",
        libc::SIGFPE => "SIGFPE",
        libc::SIGABRT => "SIGABRT",
        other => return format!("killed by signal {other}"),
    };
    format!("killed by {name}")
}

fn place(said: &str, own_words: &str, library: &Library) -> String {
    let frames = stack::symbols_in(said).filter_map(|it| function_name(it, library.namespace));
    let frames = Vec::from_iter(frames);
    let words = own_words
        .lines()
        .filter(|it| !it.is_empty() && !stack::is_frame(it));
    let notes = String::from_iter(words.map(|it| format!("\nnote: {it}")));
    let Some(place) = (library.place)(&frames) else {
        return notes;
    };
    let frames = frames.iter().take(MOST_FRAMES);
    let stack = String::from_iter(frames.map(|it| format!("\n  {it}")));
    format!(" in {place}{notes}\nnote: the innermost calls{stack}")
}

/// The class and name in the mangled symbol of a function of the namespace.
fn function_name(symbol: &str, namespace: &str) -> Option<String> {
    let symbol = symbol.strip_prefix("_ZN")?;
    let mut rest = symbol.trim_start_matches('K').strip_prefix(namespace)?;
    let mut parts = Vec::new();
    loop {
        let digits = rest.find(|it: char| !it.is_ascii_digit())?;
        let Ok(length) = rest[..digits].parse() else {
            return Some(parts.join("::"));
        };
        let (part, after) = rest[digits..].split_at_checked(length)?;
        if !part.starts_with("_GLOBAL__N") {
            parts.push(part);
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use spirv_morph::Sequence;

    use super::super::process::{run, say};
    use super::*;

    fn output_of(ending: Ending) -> Result<Vec<u8>, Fault> {
        super::output_of(ending, &crate::spirv_opt::LIBRARY)
    }

    fn signature(ending: Ending) -> String {
        let fault = output_of(ending).unwrap_err();
        fault.signature(&Sequence::default()).to_string()
    }

    #[test]
    fn a_child_hands_back_output_larger_than_a_pipe() {
        let ending = run(|| {
            say(&"warning: much\n".repeat(10_000));
            Some(vec![7; 1 << 20])
        });
        assert_eq!(output_of(ending.unwrap()), Ok(vec![7; 1 << 20]));
    }

    #[test]
    fn a_refusal_and_an_abort_in_a_child_become_faults() {
        let refusal = run(|| {
            say("error: line 0: no good");
            None
        });
        assert_eq!(signature(refusal.unwrap()), "rejection: no good");
        let abort = run(|| {
            say("opt: source/opt/a.cpp:7: void f(): Assertion `x' failed.");
            std::process::abort()
        });
        assert_eq!(signature(abort.unwrap()), "crash: source/opt/a.cpp:7");
    }

    #[test]
    fn an_exit_in_the_middle_of_the_work_is_no_refusal() {
        for status in [0, 1, 77] {
            let ending = run(|| std::process::exit(status)).unwrap();
            assert_eq!(output_of(ending).unwrap_err().class, FaultClass::Crash);
        }
    }

    #[test]
    fn a_sanitizer_s_report_stands_for_the_signal_or_names_the_error() {
        let reported = |before: &str, opening: &str, kind: &str| {
            signature(Ending {
                how: Exit::Died(ExitStatus::from_raw(77 << 8)),
                said: format!(
                    "{before}=====\n==9==ERROR: AddressSanitizer: {opening} 0x6020 at pc 0x55\n\
                     READ of size 4\n    #0 0x55 in f(int) /x/source/a.cpp:3:1\n\n\
                     SUMMARY: AddressSanitizer: {kind} /x/source/a.cpp:3:1 in f(int)\n"
                ),
            })
        };
        assert_eq!(reported("", "SEGV on", "SEGV"), "crash: killed by SIGSEGV");
        assert_eq!(
            reported("", "stack-overflow on", "stack-overflow"),
            "crash: killed by SIGSEGV"
        );
        let assertion = "opt: source/opt/a.cpp:7: void f(): Assertion `x' failed.\n";
        assert_eq!(
            reported(assertion, "ABRT on", "ABRT"),
            "crash: source/opt/a.cpp:7"
        );
        let freed = "heap-use-after-free";
        assert_eq!(reported("", freed, freed), "crash: heap-use-after-free");
        assert_eq!(
            reported("", "attempting double-free on", "double-free"),
            "crash: double-free"
        );
        assert_eq!(
            reported("", "allocator is out of memory", "out-of-memory"),
            "out of memory: no message"
        );
    }

    #[test]
    fn a_limit_that_is_passed_is_no_crash() {
        let killed_by = |signal, said: &str| {
            signature(Ending {
                how: Exit::Died(ExitStatus::from_raw(signal)),
                said: said.to_owned(),
            })
        };
        assert_eq!(killed_by(libc::SIGXCPU, ""), "hang: no message");
        let thrown = "terminate called after throwing an instance of 'std::bad_alloc'";
        assert_eq!(
            killed_by(libc::SIGABRT, thrown),
            "out of memory: no message"
        );
    }
}
