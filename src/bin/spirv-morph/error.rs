//! Why the command could not do what it was asked.

use std::error::Error as Cause;
use std::path::{Path, PathBuf};

use spirv_morph::{CorpusError, ShrinkError, ValidationError};

use crate::supervisor;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File {
        path: PathBuf,
        cause: Box<dyn Cause + Send + Sync>,
    },
    #[error("{0}")]
    Usage(String),
    #[error("the variant is not valid, which is a bug in spirv-morph; nothing was written: {0}")]
    InvalidVariant(ValidationError),
    #[error("the variant cannot be read, which is a bug in spirv-morph: {0}")]
    UnreadableVariant(spirv_morph::ModuleError),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Case(#[from] spirv_morph::CaseError),
    #[error(transparent)]
    Known(#[from] spirv_morph::KnownError),
    #[error(transparent)]
    Validator(ValidationError),
    #[error(transparent)]
    Corpus(#[from] CorpusError),
    #[error(transparent)]
    Shrink(#[from] ShrinkError),
    #[error(transparent)]
    Vulkan(#[from] spirv_morph::vulkan::Error),
}

impl Error {
    /// For what the validator said of a variant.
    pub fn of_variant(error: ValidationError) -> Self {
        match error {
            ValidationError::Invalid { .. } | ValidationError::TooNew { .. } => {
                Self::InvalidVariant(error)
            }
            _ => Self::Validator(error),
        }
    }

    pub fn report(&self) {
        match self {
            _ if supervisor::is_doomed() => {}
            _ if self.is_interruption() => eprintln!("error: {}", Self::Interrupted),
            _ => eprintln!("error: {}", one_line(self)),
        }
    }

    /// Ctrl-C also ends an installed validator, which then gives no verdict.
    pub fn is_interruption(&self) -> bool {
        match self {
            Self::Validator(_) | Self::Shrink(ShrinkError::Invalid(_)) => {
                supervisor::is_signalled()
            }
            _ => matches!(self, Self::Interrupted),
        }
    }
}

pub fn one_line(message: &dyn std::fmt::Display) -> String {
    Vec::from_iter(
        message
            .to_string()
            .lines()
            .map(str::trim)
            .filter(|it| !it.is_empty()),
    )
    .join(" ")
}

/// Blames a file for an error.
pub trait InFile<T> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T, E: Into<Box<dyn Cause + Send + Sync>>> InFile<T> for Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|cause| Error::File {
            path: crate::input::name_of(path.as_ref()).to_owned(),
            cause: cause.into(),
        })
    }
}
