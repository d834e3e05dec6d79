//! Only the compiler's work shows in the edge counters. A test is not instrumented, so here each
//! use of the allocator is an edge.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use arbitrary::{Arbitrary, Unstructured};
use spirv_morph::{Generator, Oracle, Validator, Variant, harness};

// SAFETY: the section holds plain bytes.
#[unsafe(link_section = "__sancov_cntrs")]
static COUNTERS: [AtomicU8; 2] = [const { AtomicU8::new(0) }; 2];
const ALLOCATOR: usize = 0;
const COMPILER: usize = 1;

thread_local! {
    /// The thread that runs the tests allocates too.
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

struct Instrumented;

#[global_allocator]
static GLOBAL: Instrumented = Instrumented;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Instrumented {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNTERS[ALLOCATOR].fetch_or(IS_WATCHED.get().into(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        COUNTERS[ALLOCATOR].fetch_or(IS_WATCHED.get().into(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn counters_after(work: impl FnOnce()) -> Vec<u8> {
    harness::set_edge_counters(&[0; 2]);
    IS_WATCHED.set(true);
    work();
    IS_WATCHED.set(false);
    harness::edge_counters()
}

fn execute(bytes: &[u8]) {
    let variant = Variant::arbitrary_take_rest(Unstructured::new(bytes)).unwrap();
    harness::check(&variant, |words| {
        COUNTERS[COMPILER].fetch_add(5, Relaxed);
        let oracle = Oracle::new(variant.original());
        oracle.judge(words, &Validator::built_in()).unwrap()
    });
}

#[test]
fn making_judging_and_dropping_a_variant_leave_only_the_compiler_s_edges() {
    let corpus = spirv_morph::Corpus::built_in();
    let (_, shader) = corpus.iter().next().unwrap();
    let in_the_engine = counters_after(|| drop(Oracle::new(shader)));
    assert_eq!(in_the_engine, [1, 0], "an engine's target keeps its edges");

    // libFuzzer too begins with an empty input, whose edges it drops.
    execute(&[]);
    let synthesised = [[1, 2].as_slice(), &[0xA5; 80]].concat();
    for bytes in [&[7; 100], synthesised.as_slice()] {
        assert_eq!(counters_after(|| execute(bytes)), [0, 1]);
    }
    let generate = || drop(Generator::new().generate(shader, 1));
    assert_eq!(counters_after(|| harness::unseen(generate)), [0, 0]);
}
