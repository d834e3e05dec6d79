//! `spirv-morph compare`

use std::path::PathBuf;

use spirv_morph::campaign::Results;
use spirv_morph::{Agreement, Comparison, Verdict};

use crate::device::{DeviceFlags, print_device};
use crate::error::{Error, Status};
use crate::input::{ModuleFlags, read};
use crate::inputs::InputsFlags;
use crate::results::ResultsFlags;
use crate::terminal::print;

const SEEDS: u64 = 64;

#[derive(clap::Args)]
pub struct Arguments {
    /// The original. Its facts decide the inputs of both
    #[arg(value_name = "A.spv")]
    first: PathBuf,
    /// A variant of it, or what a compiler made of it
    #[arg(value_name = "B.spv")]
    second: PathBuf,
    /// Demand the same bits, as of a variant. Otherwise B may round, sample and schedule in its
    /// own way
    #[arg(long)]
    exact: bool,
    /// Try only the inputs of this seed [default: those of 0 to 63]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    inputs: InputsFlags,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    module: ModuleFlags,
    #[command(flatten)]
    results: ResultsFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        first,
        second,
        inputs,
        device,
        module,
        ..
    } = arguments;
    let (original, other) = (
        module.load(first)?,
        module.validated(second, &read(second)?)?,
    );
    let agreement = if arguments.exact {
        Agreement::Exact
    } else {
        Agreement::Refinement
    };
    let seeds = arguments.seed.map_or(0..=SEEDS - 1, |it| it..=it);
    let comparison = match inputs.load(&original)? {
        Some(inputs) => Comparison::with_inputs(&original, &other, &inputs, agreement),
        None => Comparison::new(&original, &other, seeds, agreement),
    };
    match &inputs.save_inputs {
        Some(path) => arguments.results.check_beside(path)?,
        None => arguments.results.check()?,
    }
    let (mut seed, mut verdict) = (comparison.seed, comparison.verdict.clone());

    // Each is judged against its own run, which knows where that module may round.
    let (vulkan, samples) = (device.vulkan()?, &comparison.samples);
    let on_device = |side: usize| match &vulkan {
        Some(it) => it.run(&Vec::from_iter(samples.iter().map(|it| it.1[side].clone()))),
        None => Ok(Vec::new()),
    };
    let (of_first, of_second) = (on_device(0)?, on_device(1)?);
    let worst = [&of_first, &of_second].map(|results| {
        let results = samples.iter().zip(results);
        Comparison::weightiest(results.map(|(sample, it)| (&sample.1[0], it.verdict())))
    });
    let (mut shown, mut deciding) = (None, None);
    for position in worst.into_iter().flatten() {
        let results = [(first, &of_first[position]), (second, &of_second[position])];
        let worst =
            (results.iter()).fold(verdict.clone(), |all, it| all.and(it.1.verdict().clone()));
        if worst != verdict {
            deciding = results
                .iter()
                .map(|it| it.1)
                .find(|it| *it.verdict() == worst);
            (seed, verdict, shown) = (samples[position].0, worst, None);
        }
        shown.get_or_insert(results);
    }
    inputs.save(|| deciding.map(|it| it.inputs()).or(comparison.inputs.clone()))?;
    let is_of_all = verdict == Verdict::Same && comparison.tried > 1;
    let deciding_seed = Some(seed).filter(|_| inputs.are_drawn() && !is_of_all);
    match is_of_all {
        _ if arguments.results.json => shown = None,
        true => inputs.print_origin(format_args!("seeds: 0 to {}", comparison.tried - 1))?,
        false => inputs.print_origin(format_args!("seed: {seed}"))?,
    }
    if let Some(results) = shown {
        print_device(results.iter().find_map(|(_, result)| result.device()))?;
        print(format_args!(
            "both in the interpreter: {}\n",
            comparison.verdict
        ))?;
        for (path, result) in results {
            print(format_args!(
                "{} on the device: {}\n",
                path.display(),
                result.verdict()
            ))?;
        }
    }
    let results = || Results::of_comparison(&verdict, deciding_seed, comparison.tried);
    arguments
        .results
        .give(format_args!("{verdict}\n"), results)?;
    Ok(Status::from(&verdict))
}
