#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, replay};

fuzz_target!(|input: replay::Input| enforce(|| replay::check(&input)));
spirv_morph::plan_mutators!(header: 4);
