//! `spirv-morph synthesize`

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use spirv_morph::campaign::random_seed;
use spirv_morph::{Stage, Synthesizer, bytes_from_words};

use crate::error::{Error, InFile, Status};
use crate::files::{is_file_like, write_files};
use crate::input::load_profile;
use crate::terminal::{print, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the shader goes, or - for standard output
    #[arg(short, long, value_name = "OUT.spv")]
    output: PathBuf,
    /// The same seed gives the same shader [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The shader's stage [default: any, by the seed]
    #[arg(long, ignore_case = true)]
    stage: Option<StageName>,
    /// How many statements its entry point has [default: from 4 to 48, by the seed]
    #[arg(long, value_name = "N", value_parser = statement_count())]
    size: Option<usize>,
    /// Write only what this profile supports: a TOML file, or `naga`
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageName {
    #[value(alias = "comp")]
    Compute,
    #[value(alias = "vert")]
    Vertex,
    #[value(alias = "frag")]
    Fragment,
}

fn statement_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=Synthesizer::MAX_SIZE as u64)
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let mut synthesizer = Synthesizer::new();
    if let Some(stage) = arguments.stage {
        synthesizer = synthesizer.stage(match stage {
            StageName::Compute => Stage::Compute,
            StageName::Vertex => Stage::Vertex,
            StageName::Fragment => Stage::Fragment,
        });
    }
    if let Some(size) = arguments.size {
        synthesizer = synthesizer.size(size);
    }
    if let Some(path) = &arguments.profile {
        synthesizer = synthesizer.profile(load_profile(path)?);
    }
    let seed = arguments.seed.unwrap_or_else(random_seed);
    let shader = (synthesizer.synthesize(seed))
        .map_err(|why| format!("{why}, which every synthesised shader needs"))
        .in_file(arguments.profile.clone().unwrap_or_default())?;
    let output = &arguments.output;
    write_files([(output.clone(), bytes_from_words(&shader.to_words()))])?;
    let line = format!("seed {seed}; for {}", shader.environment());
    match is_file_like(output) {
        true => print(format_args!("{line}\n"))?,
        false => say(line),
    }
    Ok(Status::Success)
}
