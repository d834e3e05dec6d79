//! The edge counters that libFuzzer reads after each input, of Rust and C++ alike.

#![allow(unsafe_code)]

use std::ptr;

/// Where the counters start and end. Both are null in a build that has none.
#[repr(C)]
struct Bounds {
    start: *mut u8,
    end: *mut u8,
}

// The linker names the section's ends only if it exists, and stable Rust has no weak symbols.
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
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
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    let bounds = {
        unsafe extern "C" {
            safe static SPIRV_MORPH_COUNTERS: Bounds;
        }
        &SPIRV_MORPH_COUNTERS
    };
    #[cfg(not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )))]
    let bounds = Bounds {
        start: ptr::null_mut(),
        end: ptr::null_mut(),
    };
    (bounds.start, bounds.end.addr() - bounds.start.addr())
}

pub fn copy_to(copy: &mut Vec<u8>) {
    let (start, length) = counters();
    copy.resize(length, 0);
    // SAFETY: the section holds `length` plain bytes. Running code changes them, so no reference to
    // them is made.
    unsafe { ptr::copy_nonoverlapping(start, copy.as_mut_ptr(), length) };
}

/// This process's edge counters, of Rust and C++ alike. There are none without libFuzzer on Linux.
///
/// A target that runs its compiler in a forked child sends them to the parent, for
/// [`set_edge_counters`].
pub fn edge_counters() -> Vec<u8> {
    let mut copy = Vec::new();
    copy_to(&mut copy);
    copy
}

/// Replaces this process's edge counters, as far as `values` goes.
pub fn set_edge_counters(values: &[u8]) {
    let (start, length) = counters();
    // SAFETY: as above, and any value is right for a counter.
    unsafe { ptr::copy_nonoverlapping(values.as_ptr(), start, length.min(values.len())) };
}

// Tracing comparisons takes two fifths of the time, and ours say nothing of an input's bytes. Within
// this crate's object file, which is one under cargo-fuzz, these labels take the calls.
#[cfg(all(fuzzing, target_os = "linux", target_arch = "x86_64"))]
std::arch::global_asm!(
    ".irp hook, cmp1, cmp2, cmp4, cmp8, const_cmp1, const_cmp2, const_cmp4, const_cmp8, switch",
    "__sanitizer_cov_trace_\\hook:",
    ".endr",
    "ret",
);
