#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::messages::{Input, check};

fuzz_target!(|input: Input| {
    if let Err(failure) = check(&input) {
        panic!("\n{failure}");
    }
});
