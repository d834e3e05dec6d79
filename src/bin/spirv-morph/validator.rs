//! The choice of validator, as flags give it and findings keep it.

use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use serde::{Deserialize, Serialize};
use spirv_morph::{Relaxation, Validator};

use crate::os_text::{self, StoredPath};
use crate::process;

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ValidatorOptions {
    /// An installed spirv-val, to use in place of the built-in one
    #[arg(long, value_name = "PROGRAM", value_parser = os_text::argument().map(StoredPath::from))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator: Option<StoredPath>,
    /// How long that program may take over one module [default: 60]
    #[arg(
        long = "validator-timeout",
        value_name = "SECONDS",
        requires = "validator"
    )]
    #[arg(value_parser = |text: &str| process::seconds(text).map(|it| it.as_secs_f64()))]
    #[serde(skip_serializing_if = "Option::is_none")]
    validator_timeout_seconds: Option<f64>,
    #[command(flatten)]
    #[serde(skip_serializing_if = "Relaxations::is_empty")]
    pub relaxations: Relaxations,
}

impl ValidatorOptions {
    pub fn validator(&self) -> Validator {
        let mut validator = match &self.validator {
            Some(program) => Validator::program(&program.0),
            None => Validator::built_in(),
        };
        if let Some(seconds) = self.validator_timeout_seconds {
            let limit = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
            validator = validator.timeout(limit);
        }
        let all = Relaxation::ALL.iter();
        all.filter(|it| self.relaxations.0.iter().any(|name| name == it.name()))
            .fold(validator, |validator, &it| validator.relaxed(it))
    }
}

/// The names of spirv-val's flags, without dashes. There is a flag here for each.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Relaxations(pub Vec<String>);

impl Relaxations {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Args for Relaxations {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |relaxation: &Relaxation| {
            Arg::new(relaxation.name())
                .long(relaxation.name())
                .action(ArgAction::SetTrue)
                .help("As in spirv-val")
        };
        command.args(Relaxation::ALL.iter().map(flag))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Relaxations {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = Relaxation::ALL.iter().map(|it| it.name());
        let given = names.filter(|name| matches.get_flag(name));
        Ok(Self(given.map(String::from).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
