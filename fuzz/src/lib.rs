//! What the targets `naga` and `spirv_opt` check. It lives here so that `cargo test` runs it.

pub mod naga;
pub mod spirv_opt;

mod judge;
mod kept;
