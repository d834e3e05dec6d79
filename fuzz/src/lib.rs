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
