//! What the parent and the worker leave for each other in a folder. Both are the same build, so
//! the format may change freely.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::devices::{Choice, DeviceInfo};
use crate::interpret::device::{Dispatch, Pipeline, Results};

pub const REQUEST_FILE: &str = "request";
pub const REPLY_FILE: &str = "reply";
/// The one activity in which the inputs matter.
pub const RUNNING: &str = "running the shader";

#[derive(Default, Serialize, Deserialize)]
pub struct Request<'a> {
    /// Only a worker's first request counts for this and the next two.
    pub choice: Choice,
    /// Whether to describe every device, and do no more.
    pub lists: bool,
    /// Whether to wait for further requests.
    pub stays: bool,
    pub pipelines: Vec<Cow<'a, Pipeline>>,
    pub tasks: Vec<Task<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct Task<'a> {
    /// Its position in the request.
    pub pipeline: usize,
    /// Without one, the pipeline is only compiled.
    pub dispatch: Option<Cow<'a, Dispatch>>,
}

impl Task<'_> {
    pub fn may_be_undefined(&self) -> bool {
        self.dispatch.as_ref().is_some_and(|it| it.may_be_undefined)
    }
}

/// The worker appends one whenever it learns something, so a crash loses only the task at hand.
#[derive(Serialize, Deserialize)]
pub enum Note {
    /// What the driver is about to be asked, as in "compiling the shader", and for which task.
    Activity(String, Option<usize>),
    NoDevice(String),
    NoSuchDevice(String),
    Device(DeviceInfo),
    /// With the position of the task.
    Answer(usize, Ending),
    /// A fault of the worker's own, which must not be blamed on the driver.
    Fault(String),
    /// The driver is given a task that may be undefined. Such a task can corrupt the process, so no
    /// failure from then on is the driver's.
    Excused,
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ending {
    Ran(Results),
    Compiled,
    /// The device is within its rights.
    Unable(String),
    /// The driver returned an error for a valid call.
    Failed(String),
    /// The process died, or the device was lost.
    Crashed(String),
    Hung(String),
    /// The process passed its limit of memory.
    Exhausted(String),
}

impl Ending {
    /// For a task that the driver did not live to take.
    pub fn after_a_failure() -> Self {
        Self::Unable("the driver failed on an earlier run".into())
    }

    /// This ending, once the driver has been given a task that may be undefined.
    pub fn excused(self) -> Self {
        match self {
            Self::Failed(why) | Self::Crashed(why) | Self::Hung(why) | Self::Exhausted(why) => {
                Self::Unable(format!(
                    "a branch, an address or a divisor depends on a value that a device may compute \
                 differently, so the shader may be undefined there, and then {why}"
                ))
            }
            Self::Ran(_) | Self::Compiled | Self::Unable(_) => self,
        }
    }
}
