//! The parent's side: leaves a request for the worker, and makes sense of how that ended.

use std::path::Path;
use std::process::ExitStatus;
use std::{fs, io};

use super::devices::DeviceInfo;
use super::error::Error;
use super::messages::{Ending, Note, REPLY_FILE, REQUEST_FILE, Request};
use crate::judge::Reason;
use crate::judge::fault::IT_SAID;
use crate::judge::message::chief_complaint;

/// What became of the worker.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It is ready for another request.
    Waits,
    Exited(ExitStatus),
    TimedOut,
    /// With the limit, in megabytes.
    OutOfMemory(u64),
}

#[derive(Clone, Default)]
pub struct Answers {
    /// The one that was chosen, or all if they were listed.
    pub devices: Vec<DeviceInfo>,
    /// Beside the tasks.
    pub endings: Vec<Option<Ending>>,
    /// How the driver failed, if it did not live to the end of the request.
    pub failure: Option<Ending>,
    /// Whether it was given a task that may be undefined.
    pub is_excused: bool,
}

pub fn post(folder: &Path, request: &Request) -> io::Result<()> {
    let bytes = postcard::to_extend(request, Vec::new()).map_err(io::Error::other)?;
    // Truncating a file can make a file system flush it.
    for (name, bytes) in [(REQUEST_FILE, &bytes[..]), (REPLY_FILE, &[])] {
        let _ = fs::remove_file(folder.join(name));
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
}

/// `log` is what the worker printed.
pub fn collect(folder: &Path, tasks: usize, fate: Fate, log: &str) -> Result<Answers, Error> {
    let mut answers = Answers {
        endings: vec![None; tasks],
        ..Answers::default()
    };
    let (mut activity, mut is_done) = (None, false);
    let bytes = fs::read(folder.join(REPLY_FILE))?;
    let mut rest = &bytes[..];
    // A worker that is killed while it writes leaves a note cut short. Those before it count.
    while let Ok((note, after)) = postcard::take_from_bytes(rest) {
        rest = after;
        match note {
            Note::Activity(what, task) => activity = Some((what, task)),
            Note::NoDevice(cause) => return Err(Error::NoDevice(Reason::new(cause))),
            Note::NoSuchDevice(cause) => return Err(Error::NoSuchDevice(Reason::new(cause))),
            Note::Fault(fault) => return Err(io::Error::other(fault).into()),
            Note::Device(device) => answers.devices.push(device),
            Note::Answer(task, ending) => answers.enter(task, ending),
            Note::Excused => answers.is_excused = true,
            Note::Done => is_done = true,
        }
    }
    let said = chief_complaint(log).map_or(String::new(), |it| format!("{IT_SAID}{it}"));
    let Some((activity, task)) = activity else {
        return Err(io::Error::other(match fate {
            Fate::Exited(status) => {
                format!("it ended with {status} before it reached the driver{said}")
            }
            Fate::TimedOut => "the time limit passed before it reached the driver".into(),
            Fate::OutOfMemory(most) => {
                format!("it held more than {most} MB before it reached the driver")
            }
            Fate::Waits => "it gave no reply".into(),
        })
        .into());
    };
    let failure = match fate {
        Fate::Waits => None,
        Fate::Exited(status) if status.success() && is_done => None,
        Fate::Exited(status) => Some(Ending::Crashed(format!(
            "the driver crashed while {activity} ({status}){said}"
        ))),
        Fate::TimedOut => Some(Ending::Hung(format!(
            "the driver hung while {activity}: the time limit passed"
        ))),
        Fate::OutOfMemory(most) => Some(Ending::Exhausted(format!(
            "the driver held more than {most} MB while {activity}"
        ))),
    };
    if let Some(failure) = failure {
        answers.enter(task.unwrap_or(0), failure);
    }
    Ok(answers)
}

impl Answers {
    /// For a request that was never made, as the driver did not start.
    pub fn of_failure(failure: Option<Ending>) -> Self {
        Self {
            endings: vec![failure.clone()],
            failure,
            ..Self::default()
        }
    }

    fn enter(&mut self, task: usize, ending: Ending) {
        if let Ending::Crashed(_) | Ending::Hung(_) | Ending::Exhausted(_) = ending {
            self.failure = Some(ending.clone());
        }
        if let Some(slot) = self.endings.get_mut(task) {
            *slot = Some(if self.is_excused {
                ending.excused()
            } else {
                ending
            });
        }
    }

    /// For a request that lists them.
    pub fn into_devices(self) -> Result<Vec<DeviceInfo>, Error> {
        match self.failure {
            Some(Ending::Crashed(why) | Ending::Hung(why)) => {
                Err(Error::NoDevice(Reason::new(why)))
            }
            _ => Ok(self.devices),
        }
    }

    pub fn take(&mut self, task: usize) -> Ending {
        let ending = self.endings.get_mut(task).and_then(Option::take);
        ending.unwrap_or_else(Ending::after_a_failure)
    }
}
