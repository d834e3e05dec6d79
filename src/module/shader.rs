//! An original: a module, what is known about it, and the rules that its variants are held to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use crate::interpret::{Baseline, Chooser, InputSet, Inputs, KnownUniform, Mode, Program};
use crate::ir::{Capability, Module, ModuleError, limits};
use crate::module::facts::FactStore;
use crate::module::{Environment, Facts, FactsError, ValidationError, Validator, file_format};
use crate::system::read::read_file;

/// A module to make variants of. Cloning one is cheap.
///
/// ```
/// use spirv_morph::{Facts, Shader};
///
/// let shader = Shader::from_bytes(&std::fs::read("corpus/atomics.spv")?)?
///     .with_facts(Facts::from_json(&std::fs::read("corpus/atomics.facts")?)?);
/// assert!(shader.refused_facts().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Shader {
    module: Arc<Module>,
    program: Arc<Program>,
    knowledge: Arc<Knowledge>,
    environment: Environment,
    pub(crate) trials: Trials,
}

/// What [`Oracle::new`](crate::Oracle::new) runs a shader on. A fuzz target gets it with the
/// original of its variant, so that it stays the same while that is shrunk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trials {
    pub first_seed: u64,
    /// Those of a finding, in place of all others.
    pub stored: Option<Arc<InputSet>>,
    /// Where they are kept, if several oracles may ask for them.
    pub runs: Option<Arc<OnceLock<Runs>>>,
}

/// A first seed, and the runs from it on.
type Runs = (u64, Vec<Baseline>);

#[derive(Default)]
struct Knowledge {
    facts: Facts,
    store: FactStore,
    refused: Vec<RefusedFact>,
}

/// A fact that does not fit its module, and is left out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("fact {} is refused: {reason}", index + 1)]
pub struct RefusedFact {
    index: usize,
    reason: String,
}

/// Why a shader could not be loaded from its files.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct LoadError {
    path: PathBuf,
    cause: Box<LoadCause>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadCause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Validation(#[from] ValidationError),
    #[error(transparent)]
    Facts(#[from] FactsError),
    #[error("{0}")]
    Stray(&'static str),
}

impl LoadError {
    /// The file at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn new(path: &Path, cause: LoadCause) -> Self {
        Self {
            path: path.to_owned(),
            cause: Box::new(cause),
        }
    }

    fn in_file<T>(path: &Path, load: impl FnOnce() -> Result<T, LoadCause>) -> Result<T, Self> {
        load().map_err(|cause| Self::new(path, cause))
    }
}

impl Shader {
    /// Reads a module, which must be valid for its variants to be.
    ///
    /// A module with the Shader capability is held to Vulkan's rules, which only ever rule steps
    /// out; any other, to the universal ones.
    pub fn from_words(words: &[u32]) -> Result<Self, ModuleError> {
        let module = limits::read_module(words)?;
        let environment = match module.has_capability(Capability::Shader) {
            true => Environment::vulkan_for(module.version()),
            false => Environment::universal_for(module.version()),
        };
        let module = Arc::new(module);
        Ok(Self {
            program: Arc::new(Program::new(module.clone())),
            module,
            knowledge: Arc::default(),
            trials: Trials::default(),
            environment,
        })
    }

    /// Reads the contents of a module's file, as [`Self::from_words`] does: a binary of either byte
    /// order or, with the `validator` feature, assembly text.
    ///
    /// Numeric ids in assembly keep their numbers. Its version is that of its `; Version: 1.3`
    /// comment, or else the lowest in which it is valid.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModuleError> {
        Self::from_words(&file_format::words_of(bytes)?)
    }

    /// Reads a file as [`Self::from_bytes`] does and validates it, and reads the `.facts` file
    /// beside it if there is one.
    ///
    /// The environment is the one that [`Validator::environment_of`] finds.
    pub fn load(path: &Path, validator: &Validator) -> Result<Self, LoadError> {
        Self::load_with(path, Some(validator))
    }

    pub(crate) fn load_with(path: &Path, validator: Option<&Validator>) -> Result<Self, LoadError> {
        let bytes = LoadError::in_file(path, || Ok(read_file(path)?))?;
        Self::of_file(path, &bytes, validator)
    }

    /// As [`Self::load`], for a file that has been read.
    pub(crate) fn of_file(
        path: &Path,
        bytes: &[u8],
        validator: Option<&Validator>,
    ) -> Result<Self, LoadError> {
        let shader = LoadError::in_file(path, || {
            let words = file_format::words_of(bytes)?;
            let shader = Self::from_words(&words)?;
            Ok(match validator {
                Some(validator) => shader.with_environment(validator.environment_of(&words)?),
                None => shader,
            })
        })?;
        let path = path.with_extension("facts");
        LoadError::in_file(&path, || match read_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(shader),
            text => Ok(shader.with_facts(Facts::from_json(&text?)?)),
        })
    }

    /// Holds variants to the rules of another environment, in which the module must be valid.
    pub fn with_environment(self, environment: Environment) -> Self {
        Self {
            environment,
            ..self
        }
    }

    /// Replaces the facts. See [`Self::refused_facts`] for those that do not fit.
    pub fn with_facts(self, facts: Facts) -> Self {
        let mut store = FactStore::default();
        let refused = facts
            .entries()
            .iter()
            .enumerate()
            .filter_map(|(index, fact)| {
                let refusal = store.add(&self.module, fact).err()?;
                Some(RefusedFact {
                    index,
                    reason: refusal.to_string(),
                })
            });
        let refused = refused.collect();
        Self {
            knowledge: Arc::new(Knowledge {
                facts,
                store,
                refused,
            }),
            trials: Trials {
                runs: None,
                ..self.trials
            },
            ..self
        }
    }

    /// The module, word for word as it was read.
    pub fn to_words(&self) -> Vec<u32> {
        self.module.to_words()
    }

    /// The SPIR-V version in the module's header: major, then minor.
    pub fn version(&self) -> (u8, u8) {
        self.module.version()
    }

    /// The environment that variants stay valid in.
    pub fn environment(&self) -> Environment {
        self.environment
    }

    /// The facts as they were given.
    pub fn facts(&self) -> &Facts {
        &self.knowledge.facts
    }

    /// The given facts that do not fit the module.
    pub fn refused_facts(&self) -> &[RefusedFact] {
        &self.knowledge.refused
    }

    /// Why a module with the Shader capability is held to a universal environment: what the
    /// validator has against it in Vulkan's. None for any other module.
    pub fn why_not_vulkan(&self, validator: &Validator) -> Option<ValidationError> {
        let is_in_question =
            !self.environment.is_vulkan() && self.module.has_capability(Capability::Shader);
        let vulkan = is_in_question.then(|| Environment::vulkan_for(self.version()))?;
        validator.validate(&self.to_words(), vulkan).err()
    }

    /// Another module, with this one's facts and environment.
    pub(crate) fn stand_in(&self, words: &[u32]) -> Result<Self, ModuleError> {
        let shader = Self::from_words(words)?.with_environment(self.environment());
        Ok(shader.with_facts(self.facts().clone()))
    }

    pub(crate) fn module(&self) -> &Arc<Module> {
        &self.module
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// What to run the module on: drawn from a seed, and true to the uniform facts.
    pub(crate) fn inputs(&self, seed: u64) -> Inputs {
        let known = self
            .knowledge
            .store
            .uniforms()
            .iter()
            .map(|fact| KnownUniform {
                set: fact.set,
                binding: fact.binding,
                path: fact.path.to_vec(),
                words: fact.words.to_vec(),
            });
        Inputs {
            seed,
            known: known.collect(),
        }
    }

    /// Gives its runs, on inputs that are true to the uniform facts.
    pub(crate) fn chooser(&self, mode: Mode) -> Chooser {
        Chooser::new(self.program.clone(), self.inputs(0).known, mode)
    }

    pub(crate) fn fact_store(&self) -> &FactStore {
        &self.knowledge.store
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader")
            .field("version", &self.version())
            .field("environment", &self.environment)
            .field("facts", &self.facts().len())
            .finish_non_exhaustive()
    }
}
