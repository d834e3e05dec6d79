#![no_main]

use libfuzzer_sys::fuzz_target;
use spirv_morph::check::{enforce, load};

fuzz_target!(|input: load::Input| enforce(|| load::check(&input)));
