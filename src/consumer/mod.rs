//! What is under test: a function, a command line, a fuzz binary or a device.
//!
//! Each is a [`Consumer`], and a [campaign](crate::campaign) knows nothing else of it.

mod command;
mod contract;
pub(crate) mod description;
#[cfg(feature = "vulkan")]
mod device;
pub(crate) mod error;
mod execution;
pub(crate) mod pipeline;
mod placeholder;
mod recipe;
mod shrink_test;
mod spirv_opt;
mod stage;
pub(crate) mod subject;
mod target;
pub(crate) mod trial;

pub use command::Command;
pub use contract::{Consumer, Output};
pub use description::{Description, Identity};
#[cfg(feature = "vulkan")]
pub use device::Device;
pub use error::Error;
pub use recipe::Recipe;
pub use shrink_test::CommandTest;
pub use target::FuzzTarget;
pub use trial::{Conditions, Stop, Trial};

pub use crate::system::cancel::Cancel;
pub use crate::system::descendants::Guardian;
