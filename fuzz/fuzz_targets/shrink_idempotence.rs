#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, shrink_idempotence};

fuzz_target!(|input: shrink_idempotence::Input| enforce(|| shrink_idempotence::check(&input)));
spirv_morph::plan_mutators!(header: 4);
