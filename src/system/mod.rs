//! What any program needs of its machine: files, text and other programs. It knows no SPIR-V.

pub mod cancel;
pub mod counters;
#[cfg(all(feature = "campaign", target_os = "linux", target_arch = "x86_64"))]
mod crash;
pub mod descendants;
pub mod edges;
mod ending;
pub mod hash;
pub mod jobs;
mod log;
pub mod os_text;
pub mod process;
pub mod read;
pub mod resident;
pub mod text;
pub mod wording;
