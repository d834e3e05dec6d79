//! `spirv-morph reduce`

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spirv_morph::campaign::{self, Recheck, Reduce, Reduced};
use spirv_morph::consumer::{Conditions, Consumer};
use spirv_morph::{Inputs, Policy, Profile, Sequence, bytes_from_words};

use crate::device::{device_name, vulkan};
use crate::error::{Error, InFile, Status};
use crate::files::{check_is_no_input, is_file_like, protect, write_files};
use crate::flags::{conditions, seconds};
use crate::input::ModuleFlags;
use crate::recipes::RecipeFlags;
use crate::results::ResultsFlags;
use crate::supervisor::wind_down_on_signal;
use crate::terminal::{observe, say, show_progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A module that fails, a finding, or a folder of findings
    #[arg(value_name = "IN.spv|DIR")]
    input: PathBuf,
    /// Where a module's reduction goes, or - for standard output. The inputs that show a wrong
    /// result go to OUT.inputs.txt
    #[arg(short, long, value_name = "OUT.spv")]
    output: Option<PathBuf>,
    /// The inputs that show a module's wrong result [default: 64 sets that are drawn for it]
    #[arg(long, value_name = "FILE", requires = "output")]
    inputs: Option<PathBuf>,
    /// Test a Vulkan device, named as for hunt, in place of a command
    #[arg(long, value_name = "DEVICE", value_parser = device_name, conflicts_with = "command")]
    device: Option<String>,
    /// Stop after so many candidates [default: 2500 for a finding, and any number for a module; for
    /// a hang, a flood or a lack of memory 200, of which 40 may pass a limit]
    #[arg(long, value_name = "N")]
    max_runs: Option<usize>,
    /// How long one run may take before it counts as a hang [default: 20, or a finding's own]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Run the programs that the findings name, though no run of yours wrote them there
    #[arg(long, conflicts_with_all = ["command", "recipe", "device", "output"])]
    allow_stored_programs: bool,
    /// How many findings to reduce at once [default: one for each core]
    #[arg(long, short, value_name = "N", conflicts_with = "output")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The program that fails, as for hunt [default: the command that each finding holds]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    module: ModuleFlags,
    #[command(flatten)]
    results: ResultsFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let device = vulkan(arguments.device.as_deref())?;
    let (command, profile) = arguments.recipe.command(&arguments.command)?;
    let consumer = match arguments.device {
        Some(_) => Some(&device as &dyn Consumer),
        None => command.as_ref().map(|it| it as _),
    };
    let usage = |text: &str| Err(Error::Usage(text.into()));
    let flags = &arguments.module;
    let has_module_flags = flags.facts.is_some()
        || flags.target_env.is_some()
        || !flags.validation.relaxations.0.is_empty();
    let is_minimal = match (arguments.input.is_dir(), &arguments.output, consumer) {
        (true, Some(_), _) => return usage("findings are reduced in place; leave out -o"),
        (true, None, _) if has_module_flags => {
            return usage("a finding holds its own facts, environment and relaxations");
        }
        (true, None, _) => findings(arguments, consumer, &device, profile)?,
        (false, None, _) => return usage("name a folder of findings, or a module and -o OUT.spv"),
        (false, _, None) => {
            return usage("name the command that fails after --, --recipe or --device");
        }
        (false, Some(output), Some(consumer)) => module(arguments, output, consumer, &profile)?,
    };
    Ok(match is_minimal {
        true => Status::Success,
        false => Status::Inconclusive,
    })
}

fn findings(
    arguments: &Arguments,
    consumer: Option<&dyn Consumer>,
    device: &dyn Consumer,
    profile: Profile,
) -> Result<bool, Error> {
    let mut recheck = Recheck::default();
    recheck.profile = profile;
    (recheck.consumer, recheck.device) = (consumer, Some(device));
    recheck.validator = arguments.module.validation.validator.clone();
    recheck.timeout = arguments.timeout;
    recheck.allows_stored_programs = arguments.allow_stored_programs;
    recheck.jobs = arguments.jobs.unwrap_or(recheck.jobs);
    (recheck.cancel, recheck.observer) = (wind_down_on_signal(), &observe);
    arguments.results.check()?;
    let reductions = recheck.reduce(&arguments.input, arguments.max_runs)?;
    arguments
        .results
        .give(&reductions, || (&reductions).into())?;
    Ok(reductions.are_minimal())
}

fn module(
    arguments: &Arguments,
    output: &Path,
    consumer: &dyn Consumer,
    profile: &Profile,
) -> Result<bool, Error> {
    let shader = arguments.module.load(&arguments.input)?;
    profile.admits(&shader).in_file(&arguments.input)?;
    let mut reduce = Reduce::default();
    let inputs = arguments.inputs.as_deref().map(Inputs::load).transpose();
    reduce.inputs = inputs.map_err(|it| Error::Usage(it.to_string()))?;
    arguments.inputs.iter().for_each(protect);
    arguments.command.iter().for_each(protect);
    let beside = is_file_like(output).then(|| output.with_extension("inputs.txt"));
    check_is_no_input(output)?;
    arguments.results.check_beside(output)?;
    beside.as_deref().map_or(Ok(()), check_is_no_input)?;
    let timeout = arguments.timeout.unwrap_or(Conditions::default().timeout);
    reduce.conditions = conditions(timeout, arguments.module.validator());
    reduce.conditions.policy = Policy::default().with_profile(profile);
    reduce.max_runs = arguments.max_runs;
    let write = |best: &Reduced| {
        let inputs = best.fault.inputs.as_ref().map(|it| it.to_string().into());
        let module = (output.to_owned(), bytes_from_words(&best.module));
        write_files([module].into_iter().chain(beside.clone().zip(inputs)))
    };
    let reduced = reduce.run(&shader, consumer, |best| {
        show_progress(best, true);
        // A stream can only take the final result.
        let written = beside.as_ref().map_or(Ok(()), |_| write(best));
        written.map_err(|it| campaign::Error::Usage(it.to_string()))
    })?;
    let remark = match reduced.is_minimal {
        true => "",
        false => "; stopped early, so the result is not minimal",
    };
    let signature = reduced.fault.signature(&Sequence::default());
    let what = match reduced.fault.actual {
        Some(_) => reduced.fault.to_string(),
        None => signature.to_string(),
    };
    let text = format!("{what}\nreduced {reduced}{remark}");
    let text = match beside {
        Some(_) => text + "\n",
        None => write(&reduced)
            .map(|()| say(text))
            .map(|()| String::new())?,
    };
    arguments.results.give(text, || (&reduced).into())?;
    Ok(reduced.is_minimal)
}
