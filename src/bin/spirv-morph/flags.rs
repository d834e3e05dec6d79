//! The flags that several subcommands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use spirv_morph::campaign::Campaign;
use spirv_morph::consumer::Conditions;
use spirv_morph::{Known, Pattern, Relaxation, Sequence, Validator};

use crate::error::Error;
use crate::{supervisor, terminal};

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    limit
        .filter(|it| !it.is_zero())
        .ok_or("expected a positive number of seconds")
}

/// No more than can be read again.
pub fn step_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=Sequence::MAX_STEPS as u64)
}

/// From here on Ctrl-C only cancels the work, which then saves what it has.
pub fn conditions(timeout: Duration, validator: Validator) -> Conditions {
    let mut conditions = Conditions::default();
    (conditions.timeout, conditions.validator) = (timeout, validator);
    conditions.cancel = supervisor::wind_down_on_signal();
    conditions
}

pub fn load_known(paths: &[PathBuf]) -> Result<Known, Error> {
    let mut known = Known::default();
    for path in paths {
        known.add(Known::load(path)?);
    }
    Ok(known)
}

#[derive(Args)]
pub struct CampaignFlags {
    /// Where findings go. A campaign that is there already is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Signatures to go on past: a file with one on each line, or a folder of findings. May be
    /// repeated
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Only shrink the sequence, and do not reduce the module
    #[arg(long)]
    no_reduce: bool,
    /// How many to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long one run may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
    /// How much memory one run may hold, or 0 for any amount
    #[arg(long, value_name = "MB", default_value_t = Conditions::default().memory_megabytes)]
    memory: u64,
    /// A refusal whose message matches is no finding. May be repeated
    #[arg(long, value_name = "REGEX")]
    unsupported: Vec<Pattern>,
    /// Where it matches a message, group by its captures, or else by the whole match
    #[arg(long, value_name = "REGEX")]
    signature: Option<Pattern>,
}

impl CampaignFlags {
    pub fn campaign(&self, validator: Validator) -> Result<Campaign<'static>, Error> {
        let known = load_known(&self.known)?;
        let mut campaign = Campaign::new(&self.out);
        campaign.conditions = conditions(self.timeout, validator);
        campaign.conditions.memory_megabytes = self.memory;
        let policy = &mut campaign.conditions.policy;
        policy.known = known;
        (policy.unsupported, policy.signature) = (self.unsupported.clone(), self.signature.clone());
        campaign.reduces = !self.no_reduce;
        campaign.jobs = self.jobs.unwrap_or(campaign.jobs);
        campaign.observer = &terminal::observe;
        Ok(campaign)
    }
}

#[derive(Args, Default)]
pub struct ValidatorFlags {
    /// An installed spirv-val, to use in place of the built-in one
    #[arg(long, value_name = "PROGRAM")]
    pub validator: Option<PathBuf>,
    /// How long that program may take over one module [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "validator", value_parser = seconds)]
    validator_timeout: Option<Duration>,
    #[command(flatten)]
    pub relaxations: Relaxations,
}

impl ValidatorFlags {
    pub fn validator(&self) -> Validator {
        let validator = self
            .validator
            .as_ref()
            .map_or_else(Validator::built_in, Validator::program);
        let validator = self
            .validator_timeout
            .into_iter()
            .fold(validator, Validator::timeout);
        self.relaxations
            .0
            .iter()
            .copied()
            .fold(validator, Validator::relaxed)
    }
}

/// There is a flag here for each of spirv-val's.
#[derive(Default)]
pub struct Relaxations(pub Vec<Relaxation>);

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
        let all = Relaxation::ALL.iter().copied();
        Ok(Self(all.filter(|it| matches.get_flag(it.name())).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
