//! The edge counters that libFuzzer reads after each input, of Rust and C++ alike.

#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::ptr;

/// Where the counters start and end. Both are null in a build that has none.
#[repr(C)]
struct Bounds {
    start: *mut u8,
    end: *mut u8,
}

// The linker names the section's ends only if it exists, and stable Rust has no weak symbols.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".pushsection .data.rel.ro.spirv_morph_counters, \"aw\"",
    ".weak __start___sancov_cntrs, __stop___sancov_cntrs",
    ".hidden __start___sancov_cntrs, __stop___sancov_cntrs",
    ".globl SPIRV_MORPH_COUNTERS",
    ".balign 8",
    "SPIRV_MORPH_COUNTERS: .dc.a __start___sancov_cntrs, __stop___sancov_cntrs",
    ".popsection",
);

fn counters() -> (*mut u8, usize) {
    #[cfg(target_os = "linux")]
    let bounds = {
        unsafe extern "C" {
            safe static SPIRV_MORPH_COUNTERS: Bounds;
        }
        &SPIRV_MORPH_COUNTERS
    };
    #[cfg(not(target_os = "linux"))]
    let bounds = Bounds {
        start: ptr::null_mut(),
        end: ptr::null_mut(),
    };
    (bounds.start, bounds.end.addr() - bounds.start.addr())
}

/// Writes this process's counters.
pub fn send(mut to: impl Write) -> io::Result<()> {
    let (start, length) = counters();
    let mut copy = vec![0; length];
    // SAFETY: the section holds `length` plain bytes. Running code changes them, so no reference to
    // them is made.
    unsafe { ptr::copy_nonoverlapping(start, copy.as_mut_ptr(), length) };
    to.write_all(&copy)
}

/// Takes a child's counters for this process's own. They include all that came before the fork.
pub fn adopt(mut from: impl Read) -> io::Result<()> {
    let (start, length) = counters();
    let mut copy = vec![0; length];
    from.read_exact(&mut copy)?;
    // SAFETY: as above, and any value is right for a counter.
    unsafe { ptr::copy_nonoverlapping(copy.as_ptr(), start, length) };
    Ok(())
}
