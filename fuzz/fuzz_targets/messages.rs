#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, messages};

fuzz_target!(|input: messages::Input| enforce(|| messages::check(&input)));
