//! Where `run` and `compare` execute a shader, and the child process that holds the driver.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use spirv_morph::consumer::{Conditions, Device};
use spirv_morph::vulkan::{self, DeviceRun};
use spirv_morph::{Run, Validator};

use crate::error::{Error, InFile, Status};
use crate::flags::{conditions, seconds};
use crate::terminal::print;

/// The hidden subcommand by which the command runs itself.
pub const WORKER: &str = "vulkan-worker";
const INTERPRETER: &str = "interpreter";

#[derive(Args)]
pub struct DeviceFlags {
    /// Where to run: `interpreter`, or a Vulkan device, which is judged against the interpreter.
    /// That is `vulkan` for the first, or a number or part of a name from `spirv-morph devices`
    #[arg(long, value_name = "DEVICE", default_value = INTERPRETER, value_parser = device_name)]
    device: String,
    /// How long the Vulkan driver may take over one module before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
}

impl DeviceFlags {
    /// None for the interpreter.
    pub fn vulkan(&self) -> Result<Option<OnVulkan>, Error> {
        if self.device.eq_ignore_ascii_case(INTERPRETER) {
            return Ok(None);
        }
        let mut conditions = conditions(self.timeout, Validator::built_in());
        conditions.memory_megabytes = 0;
        Ok(Some(OnVulkan(vulkan(Some(&self.device))?, conditions)))
    }
}

pub struct OnVulkan(Device, Conditions);

impl OnVulkan {
    pub fn run(&self, runs: &[Run]) -> Result<Vec<DeviceRun>, Error> {
        Ok(self.0.run(runs, &self.1)?)
    }
}

pub fn device_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("expected `vulkan`, or a number or part of a name from `spirv-morph devices`"),
        name => Ok(name.into()),
    }
}

/// Without a name, each finding has its own.
pub fn vulkan(name: Option<&str>) -> Result<Device, Error> {
    let device = Device::new(std::env::current_exe().in_file("spirv-morph")?, [WORKER]);
    Ok(match name {
        Some(name) => device.named(name),
        None => device.of_each_finding(),
    })
}

pub fn print_device(device: Option<&str>) -> Result<(), Error> {
    device.map_or(Ok(()), |name| print(format_args!("device: {name}\n")))
}

#[derive(Args)]
pub struct WorkerArguments {
    folder: PathBuf,
}

pub fn serve(WorkerArguments { folder }: &WorkerArguments) -> Result<Status, Error> {
    vulkan::serve(folder).in_file(folder)?;
    Ok(Status::Success)
}
