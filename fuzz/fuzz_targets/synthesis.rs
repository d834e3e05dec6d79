#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, synthesis};

fuzz_target!(|input: synthesis::Input| enforce(|| synthesis::check(&input)));
spirv_morph::plan_mutators!(header: 6);
