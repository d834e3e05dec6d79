//! Reading modules and sequences, with the flags that every subcommand takes for them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use spirv_morph::{
    Corpus, Environment, Facts, LoadError, Profile, Sequence, Shader, Validator, read_bounded,
};

use crate::error::{Error, InFile, is_dash, name_of};
use crate::files::protect;
use crate::flags::ValidatorFlags;
use crate::terminal::warn;
use crate::wording::one_line;

const FACTS_OF_MANY: &str = "--facts needs a --corpus of one module";

#[derive(Args, Default)]
#[command(next_help_heading = "Reading the module")]
pub struct ModuleFlags {
    /// What is known about the module [default: its name with .facts, if there]
    #[arg(long, value_name = "FILE")]
    pub facts: Option<PathBuf>,
    /// The rules to validate by, as spirv-val names them [default: the Vulkan environment that
    /// fits the module if it is valid there, else the universal one]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<Environment>,
    #[command(flatten)]
    pub validation: ValidatorFlags,
}

impl ModuleFlags {
    pub fn validator(&self) -> Validator {
        self.validation.validator.iter().for_each(protect);
        self.validation.validator()
    }

    /// Reads and validates a module, and adds its facts. Warns of those that do not fit.
    pub fn load(&self, path: &Path) -> Result<Shader, Error> {
        let shader = self.validated(path, &read(path)?)?;
        let beside =
            || Some(path.with_extension("facts")).filter(|it| !is_dash(path) && it.exists());
        match self.facts.clone().or_else(beside) {
            Some(facts) => with_facts(shader, &facts, &|it| warn(it)),
            None => Ok(shader),
        }
    }

    /// The module in `bytes`, without facts.
    pub fn validated(&self, path: &Path, bytes: &[u8]) -> Result<Shader, Error> {
        self.held(name_of(path), Shader::from_bytes(bytes).in_file(path)?)
    }

    /// A module in the environment that it is held to.
    fn held(&self, name: &Path, shader: Shader) -> Result<Shader, Error> {
        let (words, validator) = (shader.to_words(), self.validator());
        if let Some(environment) = self.target_env {
            validator
                .validate_input(&words, environment)
                .in_file(name)?;
            return Ok(shader.with_environment(environment));
        }
        let shader = shader.with_environment(validator.environment_of(&words).in_file(name)?);
        warn_of_fallback(name, &shader, &validator);
        Ok(shader)
    }

    /// The originals of a hunt.
    pub fn load_corpus(&self, paths: &[PathBuf]) -> Result<Corpus, Error> {
        if paths.len() < 2 {
            return self.load_originals(paths.first().map(PathBuf::as_path));
        }
        if self.facts.is_some() {
            return Err(Error::Usage(FACTS_OF_MANY.into()));
        }
        let mut shaders = Vec::new();
        for path in paths {
            // Two folders may use one name.
            let folder = if path.is_dir() { path } else { Path::new("") };
            let named = |(name, shader): (&str, &Shader)| {
                (folder.join(name).display().to_string(), shader.clone())
            };
            shaders.extend(self.load_originals(Some(path))?.iter().map(named));
        }
        Ok(Corpus::from_iter(shaders))
    }

    fn load_originals(&self, path: Option<&Path>) -> Result<Corpus, Error> {
        let is_one_module = |path: &&Path| {
            let is_named_so = path
                .extension()
                .is_some_and(|it| it == "spv" || it == "spvasm");
            is_dash(path) || !path.is_dir() && (is_named_so || self.facts.is_some())
        };
        if let Some(path) = path.filter(is_one_module) {
            let name = name_of(path).file_stem().unwrap_or_default();
            return Ok(Corpus::from_iter([(
                name.display().to_string(),
                self.load(path)?,
            )]));
        }
        if self.facts.is_some() {
            return Err(Error::Usage(FACTS_OF_MANY.into()));
        }
        let corpus = match path {
            Some(path) => {
                protect_modules(path);
                with_warnings(Corpus::search(path, &self.validator())?, path, &|it| {
                    warn(it)
                })
            }
            // A hunt knows it by its identity, and adds synthesised originals to it alone.
            None if self.target_env.is_none() => return Ok(Corpus::built_in()),
            None => Corpus::built_in(),
        };
        let kept = corpus.iter().filter_map(|(name, shader)| {
            if self.target_env.is_none() {
                warn_of_fallback(name.as_ref(), shader, &self.validator());
                return Some((name.to_owned(), shader.clone()));
            }
            let held = self.held(name.as_ref(), shader.clone());
            let held = held.inspect_err(|it| warn(format_args!("leaving out {}", one_line(it))));
            Some((name.to_owned(), held.ok()?))
        });
        Ok(kept.collect())
    }
}

fn warn_of_fallback(name: &Path, shader: &Shader, validator: &Validator) {
    if let Some(why) = shader.why_not_vulkan(validator) {
        warn(format_args!(
            "{}: falling back to {}, which --target-env or a newer --validator can change: {}",
            name.display(),
            shader.environment(),
            one_line(why)
        ));
    }
}

pub fn with_facts(shader: Shader, path: &Path, warn: &dyn Fn(&str)) -> Result<Shader, Error> {
    let shader = shader.with_facts(Facts::from_json(&read(path)?).in_file(path)?);
    for refused in shader.refused_facts() {
        warn(&format!("{}: {refused}", name_of(path).display()));
    }
    Ok(shader)
}

/// A folder of modules, one module, or a list of paths. `warn` hears of each file that is left
/// out, and each fact that does not fit.
pub fn load_modules(
    path: &Path,
    validator: &Validator,
    warn: &dyn Fn(&str),
) -> Result<Corpus, Error> {
    protect_modules(path);
    Ok(with_warnings(Corpus::load(path, validator)?, path, warn))
}

fn protect_modules(path: &Path) {
    protect(path);
    for module in Corpus::files(path) {
        protect(module.with_extension("facts"));
        protect(module);
    }
}

fn with_warnings(
    (corpus, left_out): (Corpus, Vec<LoadError>),
    path: &Path,
    warn: &dyn Fn(&str),
) -> Corpus {
    for error in left_out {
        warn(&format!("leaving out {}", one_line(&error)));
    }
    for (name, shader) in corpus.iter() {
        for refused in shader.refused_facts() {
            warn(&format!("{}: {name}.facts: {refused}", path.display()));
        }
    }
    corpus
}

pub fn load_profile(path: &Path) -> Result<Profile, Error> {
    protect(path);
    Ok(Profile::load(path)?)
}

/// A whole file, or standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    static IS_STANDARD_INPUT_SPENT: AtomicBool = AtomicBool::new(false);
    if !is_dash(path) {
        protect(path);
        return File::open(path).and_then(read_bounded).in_file(path);
    }
    if IS_STANDARD_INPUT_SPENT.swap(true, Ordering::Relaxed) {
        return Err("only one input can be given as -").in_file(path);
    }
    // It may be a file that a shell opened.
    protect("/dev/stdin");
    read_bounded(io::stdin()).in_file(path)
}

pub fn read_sequence(path: &Path) -> Result<Sequence, Error> {
    Sequence::from_bytes(&read(path)?).in_file(path)
}
