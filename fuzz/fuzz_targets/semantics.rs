#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, semantics};

fuzz_target!(|input: semantics::Input| enforce(|| semantics::check(&input)));
spirv_morph::plan_mutators!(header: 6);
