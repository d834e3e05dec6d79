//! Fuzzing your own compiler in process, with libFuzzer.
//!
//! [`Variant`](crate::Variant) implements `Arbitrary`, so a target can be one line:
//!
//! ```text
//! fuzz_target!(|variant: spirv_morph::Variant| my_compiler(variant.words()));
//! ```
//!
//! A [`Harness`] chooses the originals and the profile, and [`check`] goes on past known faults.
//!
//! ```
//! use arbitrary::{Arbitrary, Unstructured};
//! use spirv_morph::harness::{self, Harness};
//! use spirv_morph::{Known, Profile, Variant};
//!
//! // In `init:`.
//! let known = Known::from_text("rejection: too long");
//! Harness::new().profile(Profile::naga()).known(known).install();
//!
//! let variant = Variant::arbitrary(&mut Unstructured::new(&[7; 100])).unwrap();
//! harness::check(&variant, |words| match words.len() {
//!     0..10 => Ok(()),
//!     _ => Err(spirv_morph::Fault::new(spirv_morph::FaultClass::Rejection, "too long")),
//! });
//! ```
//!
//! | Variable | Effect |
//! |---|---|
//! | `SPIRV_MORPH_CORPUS` | a folder or list of modules, in place of the installed corpus |
//! | `SPIRV_MORPH_ORIGINALS` | `corpus`, `synthesised` or `both` |
//! | `SPIRV_MORPH_PROFILE` | a profile, in place of the installed one |
//! | `SPIRV_MORPH_KNOWN` | signatures or a folder of findings, added to the installed ones |
//! | `SPIRV_MORPH_EXPORT` | a folder to write each input's [`Case`](crate::Case) and fault to |
//! | `SPIRV_MORPH_IMPORT` | a folder whose case is run in place of the input |

mod abort;
mod bench;
mod exchange;
mod give_up;
mod judge;
mod mutate;
mod origin;
mod setup;
#[cfg(test)]
mod tests;

pub(crate) use exchange::StoredStep;
pub use judge::check;
pub use mutate::{crossover, mutate};
pub(crate) use origin::Origin;
pub use setup::Harness;
pub(crate) use setup::Setup;

pub use crate::judge::panics::catch;
pub use crate::system::counters::{edge_counters, set_edge_counters};
pub use crate::system::edges::unseen;

/// Passes through what a target drew from its input besides the variant, such as a list of passes.
///
/// They are exported with the case, and those of an imported case take their place. Call it once,
/// after the variant is made, and use only what it returns.
pub fn settings(drawn: Vec<String>) -> Vec<String> {
    Setup::global().exchange.settings(drawn)
}
