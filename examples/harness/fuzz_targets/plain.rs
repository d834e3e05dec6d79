#![no_main]

use libfuzzer_sys::fuzz_target;

fn my_compiler(words: &[u32]) {
    toy_compiler::allocate(words);
}

fuzz_target!(|v: spirv_morph::Variant| my_compiler(v.words()));
