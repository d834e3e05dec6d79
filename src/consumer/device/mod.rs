//! A Vulkan driver as the consumer, judged against the interpreter.

mod judging;
mod worker;

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use self::worker::Pool;
use super::contract::Consumer;
use super::description::{Description, Identity, StoredConsumer};
use super::error::Error;
use super::trial::{Conditions, Stop, Trial};
use crate::engine::Profile;
use crate::judge::{FaultClass, Run};
use crate::system::process::{self, Ending};
use crate::vulkan::batch::Batch;
use crate::vulkan::devices::Choice;
use crate::vulkan::messages::Request;
use crate::vulkan::parent::Answers;
use crate::vulkan::{self, DeviceInfo, DeviceRun};

/// A Vulkan device, which runs compute, vertex and fragment shaders in a child process.
///
/// That process keeps the device open from one module to the next, and is replaced after a crash or
/// a hang. Each thread that uses the device at once has its own. They end with the last clone.
#[derive(Clone)]
pub struct Device {
    pool: Arc<Pool>,
    /// Without one, a finding is tried on the device that it names, and all else on the first.
    choice: Option<Choice>,
}

impl Device {
    /// The first device. The program gets one more argument, a folder, which it must pass to
    /// [`vulkan::serve`].
    pub fn new(
        worker: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(|it| it.as_ref().to_owned());
        Self {
            pool: Arc::new(Pool::new(worker.into(), arguments.collect())),
            choice: Some(Choice::First),
        }
    }

    /// The device with this number in [`Self::list`], from 0, or the only one that has this in its
    /// own or its driver's name. `vulkan` stands for the first.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.choice = Some(match name.trim().eq_ignore_ascii_case("vulkan") {
            true => Choice::First,
            false => Choice::Typed(name.into()),
        });
        self
    }

    /// For each finding, the device that it was found on. Another version of its driver will do.
    #[must_use]
    pub fn of_each_finding(mut self) -> Self {
        self.choice = None;
        self
    }

    /// Every device that can be chosen, in order.
    pub fn list(&self, conditions: &Conditions) -> Result<Vec<DeviceInfo>, Error> {
        let request = Request {
            lists: true,
            ..Request::default()
        };
        let answers = vulkan::ask_once(&request, self.pool.command(), |worker| {
            Ok(match process::run(worker, conditions.limits())? {
                Ending::Exited(status) => Some(status),
                _ => None,
            })
        });
        match answers {
            _ if conditions.cancel.is_cancelled() => Err(Error::Cancelled),
            answers => Ok(answers?.into_devices()?),
        }
    }

    /// The device that is chosen, or none if its driver fails while it starts.
    pub fn info(&self, conditions: &Conditions) -> Result<Option<DeviceInfo>, Error> {
        let (choice, mut info) = (self.choice.clone().unwrap_or_default(), None);
        // The device that this finds is the one to go on with, so its worker is kept.
        self.run_batch(&choice, conditions, &mut |device| {
            info = device.cloned();
            Ok(Batch::default())
        })?;
        Ok(info)
    }

    /// As [`vulkan::run`], within the limits, and with subgroups of the device's own size.
    pub fn run(&self, runs: &[Run], conditions: &Conditions) -> Result<Vec<DeviceRun>, Error> {
        let choice = self.choice.clone().unwrap_or_default();
        let results = self.run_batch(&choice, conditions, &mut |device| {
            Ok(Batch::new(runs, device))
        });
        match results {
            // Only a device that just compiles would have taken them, so one would hardly help.
            Err(Error::Vulkan(vulkan::Error::NoDevice(_))) if !Batch::is_worth_sending(runs) => {
                Ok(Batch::new(runs, None).judge(Answers::default()))
            }
            results => results,
        }
    }

    /// `prepare` is told the device, unless its driver fails to start.
    fn run_batch(
        &self,
        choice: &Choice,
        conditions: &Conditions,
        prepare: &mut dyn FnMut(Option<&DeviceInfo>) -> Result<Batch, Error>,
    ) -> Result<Vec<DeviceRun>, Error> {
        let mut kept = self.pool.take(choice);
        loop {
            let worker = kept
                .take()
                .map_or_else(|| self.pool.start(choice, conditions), |it| Ok(Ok(it)));
            let mut worker = match worker? {
                Ok(worker) => worker,
                Err(answers) => return Ok(prepare(None)?.judge(answers)),
            };
            let (was_spoiled, was_used) = (worker.is_spoiled, worker.requests > 0);
            let batch = prepare(Some(&worker.device))?;
            let answers = worker.ask(&batch.request(), conditions)?;
            let results = batch.judge(answers);
            // What earlier modules left behind is not this one's fault, so a new process decides.
            let may_be_inherited =
                |class| was_spoiled || was_used && class == FaultClass::OutOfMemory;
            if !results
                .iter()
                .filter_map(|it| it.class)
                .any(may_be_inherited)
            {
                self.pool.give_back(worker);
                return Ok(results);
            }
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device")
            .field("choice", &self.choice)
            .finish_non_exhaustive()
    }
}

impl Consumer for Device {
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
        let found_on = trial.wanted.and_then(|it| it.device.clone());
        let choice = self
            .choice
            .clone()
            .or(found_on.map(Choice::Like))
            .unwrap_or_default();
        let conditions = trial.conditions;
        match judging::judge(trial, &|prepare| {
            self.run_batch(&choice, conditions, prepare)
        }) {
            // Other findings may be of a device that is here.
            Err(Stop::Error(Error::Vulkan(vulkan::Error::NoSuchDevice(why))))
                if self.choice.is_none() =>
            {
                Err(Stop::Unsupported(why.to_string()))
            }
            judged => judged,
        }
    }

    fn describe(&self) -> Description {
        Description::of(StoredConsumer::Vulkan, None)
    }

    fn identify(&self, conditions: &Conditions) -> Identity {
        let mut identity = Identity::default();
        let device = self.info(conditions).ok().flatten();
        identity.marks.extend(device.map(|it| it.name));
        identity
    }

    fn profile(&self, conditions: &Conditions) -> Profile {
        // A device that does not start says so at its first module.
        let device = self.info(conditions).ok().flatten();
        let text = device.map(|it| it.profile).unwrap_or_default();
        Profile::from_toml(&text).expect("a device's profile names only capabilities")
    }
}
