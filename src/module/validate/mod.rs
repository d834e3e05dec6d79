//! Asking spirv-val whether a module is valid.

#[cfg(any(test, feature = "validator"))]
mod assembly;
#[cfg(any(test, feature = "validator"))]
mod assembly_file;
#[cfg(any(test, feature = "validator"))]
mod built_in;
mod error;
#[cfg(any(test, feature = "validator"))]
mod ffi;
mod header;
mod program;
mod relaxation;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

#[cfg(test)]
pub(crate) use assembly::assemble;
#[cfg(any(test, feature = "validator"))]
pub(crate) use assembly::disassemble;
#[cfg(any(test, feature = "validator"))]
pub(crate) use assembly_file::assemble_file;
pub use error::ValidationError;
pub(crate) use header::version_of;
pub use relaxation::Relaxation;

use crate::module::Environment;
use crate::system::edges::unseen;

/// Which spirv-val to ask, and which of its rules to relax.
///
/// It holds only that configuration, so threads can share it.
///
/// ```
/// # #[cfg(feature = "validator")] {
/// use spirv_morph::{Corpus, Validator};
///
/// let corpus = Corpus::built_in();
/// let (_, shader) = corpus.iter().next().unwrap();
/// let (validator, words) = (Validator::built_in(), shader.to_words());
/// assert!(validator.validate(&words, shader.environment()).is_ok());
/// assert!(validator.validate(&words[..words.len() - 1], shader.environment()).is_err());
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Validator {
    backend: Backend,
    relaxations: BTreeSet<Relaxation>,
    timeout: Duration,
}

#[derive(Clone, Debug)]
enum Backend {
    #[cfg(any(test, feature = "validator"))]
    BuiltIn,
    Program(PathBuf),
}

impl Validator {
    /// The spirv-val that is compiled into this library, and runs in this process.
    #[cfg(any(test, feature = "validator"))]
    pub fn built_in() -> Self {
        Self::new(Backend::BuiltIn)
    }

    /// An installed spirv-val, started once for each module. A bare name is looked up in `PATH`.
    pub fn program(path: impl Into<PathBuf>) -> Self {
        Self::new(Backend::Program(path.into()))
    }

    fn new(backend: Backend) -> Self {
        let relaxations = BTreeSet::new();
        Self {
            backend,
            relaxations,
            timeout: Duration::from_secs(60),
        }
    }

    /// Relaxes one more rule.
    #[must_use]
    pub fn relaxed(mut self, relaxation: Relaxation) -> Self {
        self.relaxations.insert(relaxation);
        self
    }

    /// How long an installed spirv-val may take over one module before it is killed: a minute,
    /// unless this is called. The built-in one cannot be stopped.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The installed spirv-val, with its time limit. None for the built-in one.
    pub(crate) fn installed(&self) -> Option<(&std::path::Path, Duration)> {
        match &self.backend {
            #[cfg(any(test, feature = "validator"))]
            Backend::BuiltIn => None,
            Backend::Program(path) => Some((path, self.timeout)),
        }
    }

    pub(crate) fn relaxations(&self) -> impl Iterator<Item = Relaxation> {
        self.relaxations.iter().copied()
    }

    /// Checks a module against the rules of an environment.
    pub fn validate(&self, words: &[u32], environment: Environment) -> Result<(), ValidationError> {
        unseen(|| match &self.backend {
            #[cfg(any(test, feature = "validator"))]
            Backend::BuiltIn => built_in::validate(words, environment, &self.relaxations),
            Backend::Program(path) => {
                program::validate(path, words, environment, &self.relaxations, self.timeout)
            }
        })
    }

    /// The same for a module that a user gave, whose error also says what they can do if the
    /// built-in validator is at fault.
    pub fn validate_input(
        &self,
        words: &[u32],
        environment: Environment,
    ) -> Result<(), ValidationError> {
        let mut verdict = self.validate(words, environment);
        if let Err(ValidationError::Invalid { suggests_newer, .. }) = &mut verdict {
            *suggests_newer = !matches!(self.backend, Backend::Program(_));
        }
        verdict
    }

    /// The Vulkan environment that fits the module's SPIR-V version if the module is valid
    /// there, or else the universal one. The error is that of the universal environment.
    pub fn environment_of(&self, words: &[u32]) -> Result<Environment, ValidationError> {
        // Without a header, any environment gives the same error.
        let version = version_of(words).unwrap_or((1, 0));
        let vulkan = Environment::vulkan_for(version);
        match self.validate(words, vulkan) {
            Ok(()) => Ok(vulkan),
            Err(ValidationError::Invalid { .. } | ValidationError::TooNew { .. }) => {
                let universal = Environment::universal_for(version);
                self.validate_input(words, universal).map(|()| universal)
            }
            Err(no_verdict) => Err(no_verdict),
        }
    }
}
