//! The child processes that hold a device open, one for each job.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::consumer::error::Error;
use crate::consumer::execution::scratch_folder;
use crate::consumer::trial::Conditions;
use crate::system::process::Ending;
use crate::system::resident::Resident;
use crate::vulkan::devices::Choice;
use crate::vulkan::messages::Request;
use crate::vulkan::parent::{self, Answers, Fate};
use crate::vulkan::{self, DeviceInfo};

/// After so many modules a worker is replaced, in case its driver leaks.
const MOST_REQUESTS: u32 = 1000;

/// How workers are started, and those that wait for work.
pub struct Pool {
    program: PathBuf,
    arguments: Vec<OsString>,
    idle: Mutex<Vec<Worker>>,
}

pub struct Worker {
    resident: Resident,
    folder: tempfile::TempDir,
    choice: Choice,
    pub device: DeviceInfo,
    pub requests: u32,
    /// Whether it has run what may be undefined, which can corrupt anything in it.
    pub is_spoiled: bool,
    is_alive: bool,
}

impl Pool {
    pub fn new(program: PathBuf, arguments: Vec<OsString>) -> Self {
        Self {
            program,
            arguments,
            idle: Mutex::default(),
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        // Variants never repeat, and a cache would fill the disk.
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        command.env("__GL_SHADER_DISK_CACHE", "0");
        command
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self, choice: &Choice) -> Option<Worker> {
        let mut idle = self.idle();
        idle.retain_mut(|it| !it.resident.has_ended());
        let position = idle.iter().rposition(|it| it.choice == *choice)?;
        Some(idle.remove(position))
    }

    pub fn give_back(&self, worker: Worker) {
        if worker.is_alive && worker.requests < MOST_REQUESTS {
            self.idle().push(worker);
        }
    }

    /// The inner error tells how the driver failed while it started.
    pub fn start(
        &self,
        choice: &Choice,
        conditions: &Conditions,
    ) -> Result<Result<Worker, Answers>, Error> {
        let (folder, mut command) = (scratch_folder()?, self.command());
        let greeting = Request {
            choice: choice.clone(),
            stays: true,
            ..Request::default()
        };
        parent::post(folder.path(), &greeting).map_err(vulkan::Error::from)?;
        command.arg(folder.path());
        let mut resident = Resident::start(command).map_err(vulkan::Error::from)?;
        let mut answers = wait(&mut resident, &folder, 0, conditions)?;
        let Some(device) = answers.devices.pop().filter(|_| answers.failure.is_none()) else {
            return Ok(Err(Answers::of_failure(answers.failure)));
        };
        let choice = choice.clone();
        Ok(Ok(Worker {
            resident,
            folder,
            choice,
            device,
            requests: 0,
            is_spoiled: false,
            is_alive: true,
        }))
    }
}

impl Worker {
    pub fn ask(&mut self, request: &Request, conditions: &Conditions) -> Result<Answers, Error> {
        let mut answers = Answers::default();
        if !request.tasks.is_empty() {
            parent::post(self.folder.path(), request).map_err(vulkan::Error::from)?;
            answers = wait(
                &mut self.resident,
                &self.folder,
                request.tasks.len(),
                conditions,
            )?;
            self.requests += 1;
        }
        self.is_spoiled |= answers.is_excused;
        self.is_alive = answers.failure.is_none();
        answers.devices = vec![self.device.clone()];
        Ok(answers)
    }
}

fn wait(
    resident: &mut Resident,
    folder: &tempfile::TempDir,
    tasks: usize,
    conditions: &Conditions,
) -> Result<Answers, Error> {
    let fate = match resident
        .work(conditions.limits())
        .map_err(vulkan::Error::from)?
    {
        None => Fate::Waits,
        Some(Ending::Cancelled) => return Err(Error::Cancelled),
        Some(Ending::Exited(status)) => Fate::Exited(status),
        Some(Ending::OutOfMemory) => Fate::OutOfMemory(conditions.memory_megabytes),
        Some(Ending::TimedOut | Ending::Flooded) => Fate::TimedOut,
    };
    Ok(parent::collect(
        folder.path(),
        tasks,
        fate,
        &resident.log(),
    )?)
}
