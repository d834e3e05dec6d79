//! How a subcommand ends.

use std::path::Path;

use spirv_morph::campaign::{self, Conclusion};
use spirv_morph::{CorpusError, KnownError, ProfileError, ShrinkError, ValidationError, Verdict};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Different = 1,
    BadInput = 2,
    Inconclusive = 3,
    /// This and the next are only for `git bisect run`.
    SkipCommit = 125,
    AbortBisection = 128,
}

impl From<&Conclusion> for Status {
    fn from(conclusion: &Conclusion) -> Self {
        match conclusion {
            Conclusion::Clear => Self::Success,
            Conclusion::Found => Self::Different,
            Conclusion::Inconclusive(_) => Self::Inconclusive,
        }
    }
}

impl From<&Verdict> for Status {
    fn from(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Same => Self::Success,
            Verdict::Different(_) => Self::Different,
            _ => Self::Inconclusive,
        }
    }
}

/// Why the command could not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("the variant is not valid, which is a bug in spirv-morph; nothing was written: {0}")]
    InvalidVariant(ValidationError),
    #[error(transparent)]
    Library(#[from] campaign::Error),
    #[error(transparent)]
    Known(#[from] KnownError),
    #[error(transparent)]
    Profile(#[from] ProfileError),
    #[error(transparent)]
    Corpus(#[from] CorpusError),
    #[error(transparent)]
    Shrink(#[from] ShrinkError),
}

impl Error {
    /// For what the validator said of a variant.
    pub fn of_variant(error: ValidationError) -> Self {
        match error {
            ValidationError::Invalid { .. } | ValidationError::TooNew { .. } => {
                Self::InvalidVariant(error)
            }
            _ => campaign::Error::Validator(error).into(),
        }
    }
}

/// Whether the path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call an input in a message.
pub fn name_of(path: &Path) -> &Path {
    match is_dash(path) {
        true => Path::new("standard input"),
        false => path,
    }
}

/// Blames a file for an error.
pub trait InFile<T> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> InFile<T> for Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T, Error> {
        let path = name_of(path.as_ref()).to_owned();
        Ok(self.map_err(|cause| campaign::Error::File {
            path,
            cause: cause.into(),
        })?)
    }
}
