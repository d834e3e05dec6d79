//! The calls into Vulkan. Each object is destroyed by its owner, which borrows what it was made from.

#![allow(unsafe_code)]

mod adapter;
mod bound;
mod buffer;
mod call_error;
mod device;
mod execute;
mod feature_block;
mod graphics;
mod image;
mod layout;
mod pass;
mod pipeline;

pub use adapter::Adapter;
pub use call_error::CallError;
pub use device::Device;
pub use pipeline::Compiled;
