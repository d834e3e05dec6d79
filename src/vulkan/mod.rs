//! Runs compute, vertex and fragment shaders on a Vulkan device, and judges the device against the interpreter.
//!
//! The driver is loaded in a child process, so that its crash or hang is a result. [`run`] starts
//! a program of your choice, usually your own with a special argument, and that calls [`serve`].
//! For many modules, `consumer::Device` keeps one such process running.
//!
//! ```no_run
//! use std::{env, process::Command};
//! use spirv_morph::{Agreement, Corpus, Run, vulkan};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! if let Some(folder) = env::args_os().nth(1) {
//!     return Ok(vulkan::serve(folder.as_ref())?);
//! }
//! for (name, shader) in Corpus::built_in().iter() {
//!     let runs = [Run::new(shader, 0, Agreement::Refinement)];
//!     let worker = Command::new(env::current_exe()?);
//!     for result in vulkan::run(&runs, worker, |it| it.status().map(Some))? {
//!         println!("{name}: {}", result.verdict());
//!     }
//! }
//! # Ok(())
//! # }
//! ```

pub(crate) mod batch;
mod bench;
mod capabilities;
mod device_run;
pub(crate) mod devices;
mod enable;
mod error;
mod feature;
mod ffi;
mod journal;
mod limits;
pub(crate) mod messages;
mod needs;
pub(crate) mod parent;
mod profile;
mod support;
mod terms;
mod worker;

use std::fs::{self, File};
use std::io;
use std::process::{Command, ExitStatus, Stdio};

use self::batch::Batch;
pub use self::device_run::DeviceRun;
pub use self::devices::DeviceInfo;
pub use self::error::Error;
use self::messages::Request;
use self::parent::{Answers, Fate};
pub use self::worker::serve;
use crate::judge::Run;

/// Repeats the compute, vertex and fragment entry points of each run on the first device, and gives
/// a result for each run. Runs of one shader share a pipeline. They keep their size of subgroups,
/// as the device's is not known beforehand.
///
/// `worker` gets one more argument, a folder, which it must pass to [`serve`]. `execute` runs it
/// to its end and gives its status, or kills it at a time limit and gives `None`. It is not called
/// if there is nothing to send: a shader that is undefined or endless never reaches the device.
pub fn run(
    runs: &[Run],
    worker: Command,
    execute: impl FnOnce(&mut Command) -> io::Result<Option<ExitStatus>>,
) -> Result<Vec<DeviceRun>, Error> {
    let batch = Batch::new(runs, None);
    let answers = match batch.request() {
        request if request.tasks.is_empty() => Answers::default(),
        request => ask_once(&request, worker, execute)?,
    };
    Ok(batch.judge(answers))
}

/// Has a worker of its own answer one request.
pub(crate) fn ask_once(
    request: &Request,
    mut worker: Command,
    execute: impl FnOnce(&mut Command) -> io::Result<Option<ExitStatus>>,
) -> Result<Answers, Error> {
    let folder = tempfile::tempdir()?;
    let (folder, log_path) = (folder.path(), folder.path().join("log"));
    parent::post(folder, request)?;
    let log = File::create(&log_path)?;
    worker.arg(folder).stdin(Stdio::null());
    let status = execute(worker.stdout(log.try_clone()?).stderr(log))?;
    let (fate, log) = (
        status.map_or(Fate::TimedOut, Fate::Exited),
        fs::read(log_path)?,
    );
    parent::collect(
        folder,
        request.tasks.len(),
        fate,
        &String::from_utf8_lossy(&log),
    )
}
