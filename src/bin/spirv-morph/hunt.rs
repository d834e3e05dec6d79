//! `spirv-morph hunt`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use spirv_morph::campaign::{Hunt, Shard};
use spirv_morph::consumer::Consumer;
use spirv_morph::{Originals, Synthesizer};

use crate::device::{device_name, vulkan};
use crate::error::{Error, Status};
use crate::flags::{CampaignFlags, seconds, step_count};
use crate::input::{ModuleFlags, load_modules, load_profile};
use crate::recipes::RecipeFlags;
use crate::results::ResultsFlags;
use crate::terminal::warn;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: CampaignFlags,
    #[command(flatten)]
    results: ResultsFlags,
    /// The originals: a tree of modules and GLSL sources, one of them, or a file that lists them.
    /// May be repeated [default: the built-in corpus]
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// Where originals come from: `corpus`, `synthesised` or `both` [default: both, or with --corpus
    /// that alone]
    #[arg(long, value_name = "SOURCE")]
    originals: Option<Originals>,
    /// Start no variant after so long [default: go on until Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Stop after so many variants
    #[arg(long, value_name = "N")]
    variants: Option<u64>,
    /// The same seed gives the same variants [default: that of the campaign in DIR, or random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Try only part I of N of the seed's variants, and of --variants. `merge` joins the parts
    #[arg(long, value_name = "I/N", requires = "seed")]
    shard: Option<Shard>,
    /// The steps in each variant [default: up to 320]
    #[arg(long, value_name = "N", value_parser = step_count())]
    steps: Option<usize>,
    /// What the consumer supports: a file, or `naga`
    #[arg(long, value_name = "FILE", conflicts_with = "recipe")]
    profile: Option<PathBuf>,
    /// Where added functions come from [default: the built-in corpus and synthesised shaders]
    #[arg(long, value_name = "PATH")]
    donors: Option<PathBuf>,
    /// Test a Vulkan device against the interpreter, in place of a command: `vulkan` for the
    /// first, or a number or part of a name from `spirv-morph devices`
    #[arg(long, value_name = "DEVICE", value_parser = device_name, conflicts_with = "command")]
    device: Option<String>,
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The program to test. {} stands for the module's path, which otherwise comes last; {out} for
    /// a module that it writes, and {out.EXT} for another file. --then starts a further command,
    /// which reads that file. No shell is involved
    #[arg(
        last = true,
        required_unless_present_any = ["device", "recipe"],
        value_name = "COMMAND"
    )]
    command: Vec<OsString>,
    #[command(flatten)]
    module: ModuleFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let (command, profile) = arguments.recipe.command(&arguments.command)?;
    let consumer: &dyn Consumer = match &command {
        Some(command) => command,
        None => &vulkan(arguments.device.as_deref())?,
    };
    let (mut hunt, validator) = (Hunt::default(), arguments.module.validator());
    hunt.profile = profile;
    if let Some(path) = &arguments.profile {
        hunt.profile = load_profile(path)?;
    }
    if let Some(path) = &arguments.donors {
        hunt.donors = load_modules(path, &validator, &|it| warn(it))?;
    }
    hunt.corpus = arguments.module.load_corpus(&arguments.corpus)?;
    hunt.environment = arguments.module.target_env;
    // Held to other rules, the built-in corpus is one that a hunt takes for the user's own.
    let suits = hunt.environment.is_some_and(Synthesizer::suits);
    let default = (suits && arguments.corpus.is_empty()).then_some(Originals::Both);
    hunt.originals = arguments.originals.or(default);
    (hunt.seed, hunt.steps) = (arguments.seed, arguments.steps);
    hunt.shard = arguments.shard.unwrap_or(Shard::WHOLE);
    (hunt.variants, hunt.time) = (arguments.variants, arguments.time);
    arguments.results.check()?;
    let summary = hunt.run(consumer, &arguments.campaign.campaign(validator)?)?;
    arguments.results.give(&summary, || (&summary).into())?;
    Ok(Status::from(&summary.conclusion))
}
