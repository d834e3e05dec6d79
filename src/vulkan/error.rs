//! The ways in which the runner itself can fail.

use std::io;

use crate::judge::Reason;

/// Why no device could be asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no loader, no driver or no device that computes.
    #[error(
        "no Vulkan device ({0}); install a loader and a driver, on Debian: libvulkan1 mesa-vulkan-drivers"
    )]
    NoDevice(Reason),
    /// There are devices, but the name or number does not pick one.
    #[error("{0}; `spirv-morph devices` lists them")]
    NoSuchDevice(Reason),
    /// The child process could not be run, or did not call [`serve`](super::serve).
    #[error("cannot run the Vulkan worker: {0}")]
    Worker(#[from] io::Error),
}
