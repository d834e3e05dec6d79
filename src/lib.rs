//! A metamorphic fuzzer for SPIR-V.
