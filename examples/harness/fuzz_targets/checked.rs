#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::harness::{self, Harness};
use spirv_morph::{Profile, Variant};

fuzz_target!(
    init: Harness::new().profile(Profile::naga()).install(),
    |variant: Variant| {
        harness::check(&variant, |words| {
            toy_compiler::allocate(words);
            Ok(())
        })
    }
);
spirv_morph::plan_mutators!(header: 0);
