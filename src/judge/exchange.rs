//! The names by which a fuzz binary and a campaign hand each other a case.

/// The variable that names the folder to which a binary writes each input's case.
pub const EXPORT: &str = "SPIRV_MORPH_EXPORT";
/// The variable that names the folder of a case to run in place of the input.
pub const IMPORT: &str = "SPIRV_MORPH_IMPORT";
/// Beside an exported case: the fault at which the binary aborted.
pub const FAULT_FILE: &str = "fault.json";
/// Beside an exported case: the output was found to mean the same. It holds a [`Basis::word`].
pub const COMPARED_FILE: &str = "compared";

/// Beside an exported case: the causes that the binary goes on past.
pub const KNOWN_FILE: &str = "known.txt";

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
