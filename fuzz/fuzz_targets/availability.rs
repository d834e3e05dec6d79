#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{availability, enforce};

fuzz_target!(|input: availability::Input| enforce(|| availability::check(&input)));
spirv_morph::plan_mutators!(header: 4);
