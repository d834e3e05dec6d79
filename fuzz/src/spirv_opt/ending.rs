//! What the way in which the optimiser's process ended says about it.

use std::ffi::c_int;

use spirv_morph::{Fault, FaultClass};

use super::child::{BYTES, Ending, SECONDS};
use super::stack;

const MOST_FRAMES: usize = 12;

/// The output, or the fault that left none.
pub fn output_of(ending: Ending) -> Result<Vec<u8>, Fault> {
    let Ending {
        output,
        signal,
        said,
    } = ending;
    let fault = match (output, signal) {
        (Some(output), _) => return Ok(output),
        (None, None) => Fault::new(FaultClass::Rejection, said),
        (None, Some(libc::SIGXCPU)) => {
            let message = format!("still running after {SECONDS} seconds of processor time");
            Fault::new(FaultClass::Hang, message)
        }
        (None, Some(_)) if said.contains("std::bad_alloc") => {
            let message = format!("needs more than {} MiB", BYTES >> 20);
            Fault::new(FaultClass::OutOfMemory, message)
        }
        (None, Some(signal)) => Fault::crash_in(&said).unwrap_or_else(|| killed(signal, &said)),
    };
    Err(fault)
}

/// Goes by the pass, as the frames within it change with the compiler's inlining.
fn killed(signal: c_int, said: &str) -> Fault {
    let name = match signal {
        libc::SIGSEGV => "SIGSEGV".to_owned(),
        libc::SIGBUS => "SIGBUS".to_owned(),
        libc::SIGILL => "SIGILL".to_owned(),
        libc::SIGFPE => "SIGFPE".to_owned(),
        libc::SIGABRT => "SIGABRT".to_owned(),
        other => format!("signal {other}"),
    };
    let frames = Vec::from_iter(stack::symbols_in(said).filter_map(function_name));
    let in_pass = frames.iter().take_while(|it| *it != "Pass::Run").last();
    let message = match in_pass.and_then(|it| it.split("::").next()) {
        Some(pass) => {
            let frames = frames.iter().take(MOST_FRAMES);
            let stack = String::from_iter(frames.map(|it| format!("\n  {it}")));
            let thrown = said.find("terminate called").map_or("", |at| &said[at..]);
            let thrown = String::from_iter(thrown.lines().map(|it| format!("\nnote: {it}")));
            format!("killed by {name} in {pass}{thrown}\nnote: the innermost calls{stack}")
        }
        None => format!("killed by {name}\n{said}"),
    };
    Fault::new(FaultClass::Crash, message)
}

/// The class and name in the mangled symbol of a function of the optimiser.
fn function_name(symbol: &str) -> Option<String> {
    let symbol = symbol.strip_prefix("_ZN")?;
    let mut rest = symbol
        .trim_start_matches('K')
        .strip_prefix("8spvtools3opt")?;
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

    use super::super::child::{run, say};
    use super::*;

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
    fn a_limit_that_is_passed_is_no_crash() {
        let killed_by = |signal, said: &str| {
            signature(Ending {
                output: None,
                signal: Some(signal),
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
