//! Where `run` and `compare` execute a shader, and the child process that holds the driver.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use clap::{Args, ValueEnum};
use spirv_morph::vulkan::{self, DeviceRun};
use spirv_morph::{Run, Verdict};

use crate::Status;
use crate::error::{Error, InFile};
use crate::output::print;
use crate::process::{self, Ending};

/// The hidden subcommand by which the command runs itself.
pub const WORKER: &str = "vulkan-worker";

#[derive(Args)]
pub struct DeviceOptions {
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Where to run
    #[arg(long, value_enum, default_value_t = Device::Interpreter)]
    pub device: Device,
    /// How long the Vulkan driver may take over one module before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::seconds)]
    timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Device {
    /// The reference interpreter
    Interpreter,
    /// The first Vulkan device, judged against the interpreter. Compute shaders only
    Vulkan,
}

impl DeviceOptions {
    pub fn on_vulkan(&self, run: Run) -> Result<DeviceRun, Error> {
        process::catch_interruptions();
        let execute = |worker: &mut Command| match process::run(worker, self.timeout)? {
            Ending::Exited(status) => Ok(Some(status)),
            Ending::TimedOut | Ending::OutOfMemory => Ok(None),
            Ending::Interrupted => Err(io::Error::other("interrupted")),
        };
        let result = vulkan::run(&[run], worker()?, execute)?.pop();
        Ok(result.expect("a result for each run"))
    }
}

pub fn worker() -> Result<Command, Error> {
    let mut worker = Command::new(std::env::current_exe().map_err(vulkan::Error::Worker)?);
    worker.arg(WORKER);
    Ok(worker)
}

pub fn print_device(device: Option<&str>) -> Result<(), Error> {
    device.map_or(Ok(()), |name| print(format_args!("device: {name}\n")))
}

pub fn status_of(verdict: &Verdict) -> Status {
    match verdict {
        Verdict::Same => Status::Success,
        Verdict::Different(_) => Status::Different,
        _ => Status::Inconclusive,
    }
}

#[derive(Args)]
pub struct WorkerArguments {
    folder: PathBuf,
}

pub fn serve(WorkerArguments { folder }: &WorkerArguments) -> Result<Status, Error> {
    vulkan::serve(folder).in_file(folder)?;
    Ok(Status::Success)
}
