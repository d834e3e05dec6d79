//! What the targets for compilers check. It lives here so that `cargo test` runs it.

pub mod naga;
#[cfg(feature = "spirt")]
pub mod spirt;
#[cfg(feature = "spirv-cross")]
pub mod spirv_cross;
pub mod spirv_opt;

mod child;
#[cfg(feature = "glslang")]
mod glslang;
mod judge;
mod kept;
mod measure;

/// See `build.rs`. A function whose name starts so is not instrumented.
#[allow(unsafe_code)]
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_ignore_comparison() {}
