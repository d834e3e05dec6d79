//! The call into the optimiser's C interface. The `spirv-tools` crate takes no flags, and lacks the
//! passes that have arguments.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::{ptr, slice};

use spirv_tools_sys::diagnostics::{MessageLevel, Position};
use spirv_tools_sys::opt;
use spirv_tools_sys::shared::{self, SpirvResult};

use crate::child::say;

// In the library that `spirv-tools-sys` links, but not among its bindings.
unsafe extern "C" {
    fn spvOptimizerRegisterPassFromFlag(
        optimizer: *mut opt::Optimizer,
        flag: *const c_char,
    ) -> bool;
    safe fn spvSoftwareVersionString() -> *const c_char;
}

pub fn version() -> String {
    // SAFETY: it returns a string literal.
    let version = unsafe { CStr::from_ptr(spvSoftwareVersionString()) };
    format!("SPIRV-Tools {}", version.to_string_lossy())
}

/// Prints a message as spirv-opt does.
extern "C" fn print(
    level: MessageLevel,
    _source: *const c_char,
    position: *const Position,
    message: *const c_char,
    _context: *mut c_void,
) {
    let level = match level {
        MessageLevel::Fatal | MessageLevel::InternalError | MessageLevel::Error => "error",
        MessageLevel::Warning => "warning",
        _ => return,
    };
    // SAFETY: the optimiser passes a position and a C string that outlive this call.
    let (line, message) = unsafe { ((*position).index, CStr::from_ptr(message)) };
    say(&format!(
        "{level}: line {line}: {}",
        message.to_string_lossy()
    ));
}

/// Runs the passes on a valid module. Why it failed, if it did, goes to standard error.
///
/// A fault in the optimiser ends the process, so call this in a child.
pub fn optimise(words: &[u32], environment: &str, flags: &[&str]) -> Option<Vec<u32>> {
    let Ok(target) = environment.parse() else {
        say(&format!("error: no environment is called {environment}"));
        return None;
    };
    // SAFETY: each handle is made here, used by this thread alone and destroyed once. The flags and
    // `words` outlive the calls, which only read them. On success `binary` holds `size` words,
    // which are copied before it is freed.
    unsafe {
        let optimiser = opt::optimizer_create(target);
        let options = opt::optimizer_options_create();
        opt::optimizer_options_run_validator(options, false);
        let unknown = flags.iter().find(|flag| {
            let flag = CString::new(**flag);
            !flag.is_ok_and(|flag| spvOptimizerRegisterPassFromFlag(optimiser, flag.as_ptr()))
        });
        let mut output = None;
        if let Some(flag) = unknown {
            say(&format!("error: no pass is called {flag}"));
        } else {
            let (input, size) = (words.as_ptr(), words.len());
            let (mut binary, context) = (ptr::null_mut(), ptr::null_mut());
            let result =
                opt::optimizer_run(optimiser, input, size, &mut binary, print, context, options);
            if result == SpirvResult::Success {
                output = Some(slice::from_raw_parts((*binary).code, (*binary).size).to_vec());
                shared::binary_destroy(binary);
            }
        }
        opt::optimizer_options_destroy(options);
        opt::optimizer_destroy(optimiser);
        output
    }
}
