//! A metamorphic fuzzer for SPIR-V.

mod ir;
#[cfg(test)]
mod reference;
