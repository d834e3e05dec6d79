//! `spirv-morph generate`

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use spirv_morph::{Generator, Kind, Profile, Sequence};

use crate::error::Error;
use crate::input::ModuleOptions;
use crate::output::{Output, counted};
use crate::{Status, donors};

#[derive(clap::Args)]
pub struct Arguments {
    /// The original module, as binary or assembly, or - for standard input
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    #[command(flatten)]
    output: Output,
    /// The same seed gives the same variant [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many transformations to apply, prerequisites included
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = step_count())]
    steps: usize,
    /// Where added functions come from: a module, a folder of them, or a file that lists them
    /// [default: the built-in corpus]
    #[arg(long, value_name = "PATH")]
    donors: Option<PathBuf>,
    /// Propose only these kinds or families; others occur only as their prerequisites
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds_named)]
    only: Vec<Kinds>,
    /// Never apply these kinds or families
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kinds_named)]
    except: Vec<Kinds>,
    /// Add only what this profile supports: a TOML file, or `naga`
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    module: ModuleOptions,
}

/// What one name stands for.
#[derive(Clone)]
struct Kinds(Vec<Kind>);

fn kinds_named(name: &str) -> Result<Kinds, &'static str> {
    let letters = |name: &str| name.trim().replace(['-', '_'], "").to_ascii_lowercase();
    let name = letters(name);
    let named = Kind::ALL
        .iter()
        .filter(|kind| letters(kind.name()) == name || letters(kind.family()) == name);
    let kinds: Vec<Kind> = named.copied().collect();
    if kinds.is_empty() {
        Err("no such kind or family; `spirv-morph kinds` lists them")
    } else {
        Ok(Kinds(kinds))
    }
}

/// No more than can be read again.
pub fn step_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(..=Sequence::MAX_STEPS as u64)
}

/// Small enough to type again.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        input,
        output,
        steps,
        only,
        except,
        module,
        ..
    } = arguments;
    output.check_spares(&[input])?;
    output.check_sequence_spares(input)?;
    let (shader, validator) = (module.load(input)?, module.validator());
    let all_of = |names: &[Kinds]| Vec::from_iter(names.iter().flat_map(|it| it.0.clone()));
    let mut generator = Generator::new().steps(*steps).except(all_of(except));
    if !only.is_empty() {
        generator = generator.only(all_of(only)).swarm(false);
    }
    if let Some(path) = &arguments.profile {
        output.check_spares(&[path])?;
        let profile = Profile::load(path).map_err(|error| Error::Usage(error.to_string()))?;
        if let Err(unsupported) = profile.admits(&shader) {
            eprintln!(
                "warning: {}: {unsupported}, which the original already has",
                input.display()
            );
        }
        generator = generator.profile(profile);
    }
    if let Some(path) = &arguments.donors {
        generator = generator.donors(donors::load(path, &validator, &|it| {
            eprintln!("warning: {it}")
        })?);
    }
    let seed = arguments.seed.unwrap_or_else(random_seed);
    output.say(format_args!("seed {seed}"))?;
    let variant = generator.generate(&shader, seed);
    validator
        .validate(variant.words(), shader.environment())
        .map_err(Error::of_variant)?;
    output.write(&variant)?;
    let applied = variant.sequence().len();
    if applied < *steps {
        eprintln!("warning: the allowed kinds found no place for a further step");
    }
    output.say(format_args!(
        "applied {}; valid for {}",
        counted(applied, "step"),
        shader.environment()
    ))?;
    Ok(Status::Success)
}
