#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph_fuzz::spirv_opt::{Input, check, install};

fuzz_target!(init: install(), |input: Input| check(&input));
spirv_morph::plan_mutators!(header: 8);
