//! `spirv-morph compare`

use std::path::PathBuf;

use spirv_morph::{Agreement, Run};

use crate::Status;
use crate::device::{Device, DeviceOptions, print_device, status_of};
use crate::error::Error;
use crate::input::{ModuleOptions, read};
use crate::output::print;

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
    #[command(flatten)]
    options: DeviceOptions,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        first,
        second,
        exact,
        options,
        module,
    } = arguments;
    let original = module.load(first)?;
    let other = module.validated(second, &read(second)?)?;
    let agreement = if *exact {
        Agreement::Exact
    } else {
        Agreement::Refinement
    };
    print(format_args!("seed: {}\n", options.seed))?;
    let run = Run::new(&original, options.seed, agreement);
    let mut verdict = run.compare(&other);
    if options.device == Device::Vulkan && run.is_conclusive() {
        // Each is judged against its own run, which knows where that module may round.
        let repeated = run.repeat(&other);
        let results = [
            (first, options.on_vulkan(run)?),
            (second, options.on_vulkan(repeated)?),
        ];
        print_device(results.iter().find_map(|(_, result)| result.device()))?;
        print(format_args!("both in the interpreter: {verdict}\n"))?;
        for (path, result) in results {
            print(format_args!(
                "{} on the device: {}\n",
                path.display(),
                result.verdict()
            ))?;
            verdict = verdict.and(result.verdict().clone());
        }
    }
    print(format_args!("{verdict}\n"))?;
    Ok(status_of(&verdict))
}
