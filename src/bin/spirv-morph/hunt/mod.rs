//! `spirv-morph hunt`

mod originals;
mod progress;
mod variants;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use spirv_morph::{Generator, Profile};

use self::progress::Progress;
use self::variants::Hunt;
use crate::error::Error;
use crate::finding::{Campaign, CampaignOptions};
use crate::input::ModuleOptions;
use crate::subject::{Consumer, Subject, SubjectOptions};
use crate::{Status, donors, generate, jobs, os_text, process};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: CampaignOptions,
    /// The originals: a folder, a module, or a file that lists them [default: the built-in corpus]
    #[arg(long, value_name = "PATH")]
    corpus: Option<PathBuf>,
    /// Start no variant after so long [default: go on until Ctrl-C]
    #[arg(long, value_name = "SECONDS", value_parser = process::seconds)]
    time: Option<Duration>,
    /// Stop after so many variants
    #[arg(long, value_name = "N")]
    variants: Option<u64>,
    /// How many to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The same seed gives the same variants [default: that of the campaign in DIR, or random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The steps in each variant [default: from 10 to 320]
    #[arg(long, value_name = "N", value_parser = generate::step_count())]
    steps: Option<usize>,
    /// What the consumer supports: a file, or `naga`
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Where added functions come from [default: the built-in corpus]
    #[arg(long, value_name = "PATH")]
    donors: Option<PathBuf>,
    /// Test the first Vulkan device against the interpreter, in place of a command
    #[arg(long, value_parser = ["vulkan"], conflicts_with = "command")]
    device: Option<String>,
    /// The program to test. {} stands for the module's path, which otherwise comes last; {out} for
    /// a module that it writes, and {out.EXT} for another file. --then starts a further command,
    /// which reads that file. No shell is involved
    #[arg(
        last = true,
        required_unless_present = "device",
        value_name = "COMMAND",
        value_parser = os_text::argument()
    )]
    command: Vec<String>,
    #[command(flatten)]
    subject: SubjectOptions,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let start = Instant::now();
    let consumer = match arguments.device {
        Some(_) => Consumer::Vulkan,
        None => Consumer::Command(arguments.command.clone().try_into()?),
    };
    let profile = arguments.profile.as_deref().map(Profile::load).transpose();
    let profile = profile
        .map_err(|it| Error::Usage(it.to_string()))?
        .unwrap_or_default();
    let mut subject = Subject::new(consumer, &arguments.subject, &arguments.module);
    subject.add_unsupported(profile.unsupported_messages());
    let mut generator = Generator::new().profile(profile.clone());
    if let Some(path) = &arguments.donors {
        let warn = |it: &str| eprintln!("warning: {it}");
        generator = generator.donors(donors::load(path, &subject.validator(), &warn)?);
    }
    let corpus = originals::load(arguments.corpus.as_deref(), &arguments.module)?;
    let (campaign, pending) = Campaign::open(&arguments.campaign, &subject)?;
    let jobs = arguments.jobs.unwrap_or_else(jobs::one_per_core);

    process::catch_interruptions();
    let outcome = (|| {
        let originals = originals::screen(&corpus, &profile, &subject, &campaign, jobs)?;
        let hunt = Hunt {
            seed: choose_seed(&campaign, arguments.seed),
            tools: subject.tools(),
            progress: Progress::new(&campaign),
            subject: &subject,
            campaign: &campaign,
            originals,
            generator,
            steps: arguments.steps,
        };
        let deadline = arguments.time.and_then(|time| start.checked_add(time));
        hunt.run(pending, jobs, arguments.variants, deadline)
    })();
    match outcome {
        Err(error) if !error.is_interruption() => campaign.save().and(Err(error)),
        _ => campaign.finish(),
    }
}

/// Another seed starts at its first variant, and keeps what has been found.
fn choose_seed(campaign: &Campaign, given: Option<u64>) -> u64 {
    let mut state = campaign.state();
    let seed = given.or(state.seed).unwrap_or_else(generate::random_seed);
    if state.seed.replace(seed) != Some(seed) {
        state.position = 0;
    }
    match state.position {
        0 => eprintln!("seed {seed}"),
        done => eprintln!(
            "seed {seed}, resuming after {}",
            crate::output::counted(done as usize, "variant")
        ),
    }
    seed
}
