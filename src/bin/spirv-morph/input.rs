//! Reading a module, with the flags that every subcommand takes for it.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use spirv_morph::{Environment, Facts, Relaxation, Sequence, Shader, Validator, words_from_bytes};

use crate::error::{Error, InFile};

#[derive(Args, Default)]
#[command(next_help_heading = "Reading the module")]
pub struct ModuleOptions {
    /// What is known about the module [default: its name with .facts, if there]
    #[arg(long, value_name = "FILE")]
    pub facts: Option<PathBuf>,
    /// The rules to validate by, as spirv-val names them [default: the Vulkan environment that
    /// fits the module if it is valid there, else the universal one]
    #[arg(long, value_name = "ENV")]
    pub target_env: Option<Environment>,
    /// An installed spirv-val, to use in place of the built-in one
    #[arg(long, value_name = "PROGRAM")]
    pub validator: Option<PathBuf>,
    #[command(flatten)]
    pub relaxations: Relaxations,
}

/// One flag for each of spirv-val's.
#[derive(Default)]
pub struct Relaxations(pub Vec<Relaxation>);

impl Args for Relaxations {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name| {
            Arg::new(name)
                .long(name)
                .action(ArgAction::SetTrue)
                .help("As in spirv-val")
        };
        command.args(
            Relaxation::ALL
                .iter()
                .map(|relaxation| flag(relaxation.name())),
        )
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Relaxations {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            Relaxation::ALL
                .iter()
                .copied()
                .filter(|it| matches.get_flag(it.name()))
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl ModuleOptions {
    pub fn validator(&self) -> Validator {
        let validator = self
            .validator
            .as_ref()
            .map_or_else(Validator::built_in, Validator::program);
        self.relaxations
            .0
            .iter()
            .fold(validator, |validator, &it| validator.relaxed(it))
    }

    /// Reads and validates a module, and adds its facts. Warns of those that do not fit.
    pub fn load(&self, path: &Path) -> Result<Shader, Error> {
        let shader = self.validated(path, &fs::read(path).in_file(path)?)?;
        let beside = || Some(path.with_extension("facts")).filter(|it| it.exists());
        let Some(facts) = self.facts.clone().or_else(beside) else {
            return Ok(shader);
        };
        let shader = shader.with_facts(read_facts(&facts)?);
        for refused in shader.refused_facts() {
            eprintln!("warning: {}: {refused}", facts.display());
        }
        Ok(shader)
    }

    /// The module in `bytes`, without facts.
    pub fn validated(&self, path: &Path, bytes: &[u8]) -> Result<Shader, Error> {
        let words = words_from_bytes(bytes).in_file(path)?;
        let shader = Shader::from_words(&words).in_file(path)?;
        let environment = match self.target_env {
            Some(environment) => self
                .validator()
                .validate(&words, environment)
                .map(|()| environment),
            None => self.validator().environment_of(&words),
        };
        Ok(shader.with_environment(environment.in_file(path)?))
    }
}

pub fn read_facts(path: &Path) -> Result<Facts, Error> {
    Facts::from_json(&fs::read(path).in_file(path)?).in_file(path)
}

pub fn read_sequence(path: &Path) -> Result<Sequence, Error> {
    Sequence::from_bytes(&fs::read(path).in_file(path)?).in_file(path)
}
