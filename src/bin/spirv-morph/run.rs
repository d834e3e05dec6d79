//! `spirv-morph run`

use std::path::PathBuf;

use spirv_morph::vulkan::DeviceRun;
use spirv_morph::{Agreement, Run};

use crate::device::{DeviceFlags, print_device};
use crate::error::{Error, Status};
use crate::input::ModuleFlags;
use crate::inputs::InputsFlags;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The module to run, as binary or assembly, or - for standard input
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    inputs: InputsFlags,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    module: ModuleFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let shader = arguments.module.load(&arguments.input)?;
    let run = match arguments.inputs.load(&shader)? {
        Some(inputs) => Run::with_inputs(&shader, &inputs, Agreement::Refinement),
        None => Run::new(&shader, arguments.seed, Agreement::Refinement),
    };
    let on_device = match arguments.device.vulkan()? {
        Some(device) => device.run(std::slice::from_ref(&run))?.pop(),
        None => None,
    };
    let given = || {
        on_device
            .as_ref()
            .map_or_else(|| run.inputs(), DeviceRun::inputs)
    };
    arguments.inputs.save(|| Some(given()))?;
    arguments
        .inputs
        .print_origin(format_args!("seed: {}", arguments.seed))?;
    if let Some(result) = on_device {
        print_device(result.device())?;
        print(format_args!("{result}{}\n", result.verdict()))?;
        return Ok(result.verdict().into());
    }
    print(&run)?;
    Ok(match run.is_conclusive() {
        true => Status::Success,
        false => Status::Inconclusive,
    })
}
