//! The names by which a fuzz binary and a campaign hand each other a case.

use serde::{Deserialize, Serialize};

use super::cause::Remainder;

/// The variable that names the folder to which a binary writes each input's case.
pub const EXPORT: &str = "SPIRV_MORPH_EXPORT";
/// The variable that names the folder of a case to run in place of the input.
pub const IMPORT: &str = "SPIRV_MORPH_IMPORT";
/// Beside an exported case: the fault at which the binary aborted.
pub const FAULT_FILE: &str = "fault.json";
/// Beside an exported case: the output was found to mean the same. It holds a [`Basis::word`].
pub const COMPARED_FILE: &str = "compared";
/// Beside an exported case: the [`Handover`] of the fault at which the binary aborted.
pub const HANDOVER_FILE: &str = "handover.json";
/// Beside an imported case as it is exported again: why its module is beyond the consumer's limits.
pub const UNSUPPORTED_FILE: &str = "unsupported.txt";
/// Beside an exported case: the causes that the binary goes on past.
pub const KNOWN_FILE: &str = "known.txt";

/// What a binary made of a fault before it took that for new. A module may have several, so triage
/// goes on from here, and cannot end at another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handover {
    /// The variant, without the triggers of known causes.
    pub left: Remainder,
    /// The smallest module that fails as that does.
    pub reduced: Remainder,
}

/// The inputs on which an output was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The target's own choice.
    Chosen,
    /// Those that were imported with the case.
    Stored,
}

impl Basis {
    pub fn word(self) -> &'static str {
        match self {
            Self::Chosen => "",
            Self::Stored => "stored",
        }
    }
}
