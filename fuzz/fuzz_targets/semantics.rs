#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::semantics::{Input, check};

fuzz_target!(|input: Input| {
    if let Err(failure) = check(&input) {
        panic!("\n{failure}");
    }
});
