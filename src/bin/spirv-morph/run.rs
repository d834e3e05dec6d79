//! `spirv-morph run`

use std::path::PathBuf;

use spirv_morph::{Agreement, Run};

use crate::Status;
use crate::device::{Device, DeviceOptions, print_device, status_of};
use crate::error::Error;
use crate::input::ModuleOptions;
use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The module to run, as binary or assembly, or - for standard input
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    #[command(flatten)]
    options: DeviceOptions,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(
    Arguments {
        input,
        options,
        module,
    }: &Arguments,
) -> Result<Status, Error> {
    let run = Run::new(&module.load(input)?, options.seed, Agreement::Refinement);
    print(format_args!("seed: {}\n", options.seed))?;
    match options.device {
        Device::Interpreter => {
            print(&run)?;
            Ok(if run.is_conclusive() {
                Status::Success
            } else {
                Status::Inconclusive
            })
        }
        Device::Vulkan => {
            let result = options.on_vulkan(run)?;
            print_device(result.device())?;
            print(format_args!("{result}{}\n", result.verdict()))?;
            Ok(status_of(result.verdict()))
        }
    }
}
