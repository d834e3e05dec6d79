#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::Variant;
use spirv_morph_fuzz::spirv_cross::{check, install};

fuzz_target!(init: install(), |variant: Variant| check(&variant));
spirv_morph::plan_mutators!(header: 0);
