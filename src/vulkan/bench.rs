//! An open device, and the tasks that are carried out on it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;

use ash::vk;

use super::devices::DeviceInfo;
use super::feature::Enabled;
use super::ffi::{Adapter, CallError, Compiled, Device};
use super::journal::Journal;
use super::limits::{exceeded_by_dispatch, exceeded_by_pipeline};
use super::messages::{Ending, Note, RUNNING, Request};
use super::support::lacked_by;
use crate::interpret::device::{Dispatch, Pipeline};
use crate::ir::Module;

pub struct Bench<'a> {
    pub info: DeviceInfo,
    adapter: &'a Adapter,
    usual: Enabled,
    /// It is opened anew only for a module that needs something unusual, and after one.
    open: Option<(Enabled, Device<'a>)>,
}

impl<'a> Bench<'a> {
    pub fn new(adapter: &'a Adapter) -> Self {
        let usual = Enabled::usual(adapter);
        let device = Device::open(adapter, &usual).ok();
        let info = DeviceInfo {
            name: adapter.name.clone(),
            driver: adapter.driver.clone(),
            subgroup_size: adapter.subgroup_size(),
            profile: super::profile::of(adapter),
            only_compiles: device.as_ref().is_some_and(|it| !it.has_memory()),
        };
        let open = device.map(|it| (usual.clone(), it));
        Self {
            info,
            adapter,
            usual,
            open,
        }
    }

    pub fn serve(&mut self, request: &Request, journal: &mut Journal) -> io::Result<()> {
        let mut wants = Vec::new();
        for pipeline in &request.pipelines {
            let module = Module::from_words(&pipeline.words).map_err(io::Error::other)?;
            wants.push(self.wanted_for(pipeline, &module));
        }
        // What may be undefined goes last, where it can spoil no other task.
        let mut order = Vec::from_iter(0..request.tasks.len());
        order.sort_by_key(|&it| request.tasks[it].may_be_undefined());
        let wanted = |task: usize| &wants[request.tasks[task].pipeline];
        for tasks in order.chunk_by(|&a, &b| wanted(a) == wanted(b)) {
            journal.begin("opening the device", Some(tasks[0]))?;
            let (adapter, only_compiles) = (self.adapter, self.info.only_compiles);
            match wanted(tasks[0]).clone().and_then(|it| self.open_with(it)) {
                Ok(device) => {
                    let shift = Shift {
                        adapter,
                        device,
                        only_compiles,
                        request,
                    };
                    if !shift.carry_out(tasks, journal)? {
                        break;
                    }
                }
                Err(why) => {
                    let note = |&task| Note::Answer(task, Ending::Unable(why.clone()));
                    tasks.iter().try_for_each(|it| journal.add(&note(it)))?;
                }
            }
        }
        Ok(())
    }

    /// What the device must be opened with, or why it cannot take the pipeline.
    fn wanted_for(&self, pipeline: &Pipeline, module: &Module) -> Result<Enabled, String> {
        let enabled = self.usual.for_pipeline(pipeline, module, self.adapter)?;
        let obstacle = exceeded_by_pipeline(pipeline, &self.adapter.limits);
        obstacle
            .or_else(|| lacked_by(pipeline, self.adapter))
            .map_or(Ok(enabled), Err)
    }

    fn open_with(&mut self, enabled: Enabled) -> Result<&Device<'a>, String> {
        let kept = self.open.take().filter(|it| it.0 == enabled);
        let device = kept.map_or_else(|| Device::open(self.adapter, &enabled), |it| Ok(it.1));
        let device = device.map_err(|it| format!("the device cannot be opened: {it}"))?;
        Ok(&self.open.insert((enabled, device)).1)
    }
}

/// Tasks that one opening of the device serves.
struct Shift<'s> {
    adapter: &'s Adapter,
    device: &'s Device<'s>,
    only_compiles: bool,
    request: &'s Request<'s>,
}

impl Shift<'_> {
    /// Tells whether the device is still there.
    fn carry_out(&self, tasks: &[usize], journal: &mut Journal) -> io::Result<bool> {
        let mut pipelines = BTreeMap::new();
        // All are compiled first, since a run may excuse whatever follows it.
        for &task in tasks {
            let number = self.request.tasks[task].pipeline;
            if let Entry::Vacant(entry) = pipelines.entry(number) {
                journal.begin("compiling the shader", Some(task))?;
                let compiled = Compiled::new(self.device, &self.request.pipelines[number]);
                if let Err(error) = entry.insert(compiled) {
                    journal.add(&Note::Answer(task, ending_of(*error, journal.activity)))?;
                }
            }
        }
        for &number in tasks {
            let task = &self.request.tasks[number];
            let ending = match (&pipelines[&task.pipeline], task.dispatch.as_deref()) {
                (Err(_), _) => continue,
                (Ok(compiled), Some(dispatch)) if !self.only_compiles => {
                    self.run(compiled, dispatch, number, journal)?
                }
                (Ok(_), _) => Ending::Compiled,
            };
            let is_lost = matches!(ending, Ending::Crashed(_));
            journal.add(&Note::Answer(number, ending))?;
            if is_lost {
                return Ok(false);
            }
        }
        journal.begin("destroying the pipeline", tasks.last().copied())?;
        Ok(true)
    }

    fn run(
        &self,
        compiled: &Compiled,
        dispatch: &Dispatch,
        task: usize,
        journal: &mut Journal,
    ) -> io::Result<Ending> {
        if let Some(limit) = exceeded_by_dispatch(compiled.plan, dispatch, &self.adapter.limits) {
            return Ok(Ending::Unable(limit));
        } else if !dispatch.blocks.is_empty() && self.adapter.minor_version < 2 {
            return Ok(Ending::Unable("the device lacks Vulkan 1.2".into()));
        } else if dispatch.may_be_undefined {
            journal.add(&Note::Excused)?;
        }
        journal.begin(RUNNING, Some(task))?;
        let results = compiled.execute(dispatch);
        Ok(results.map_or_else(|it| ending_of(it, journal.activity), Ending::Ran))
    }
}

/// A valid call may only fail for want of resources.
fn ending_of(error: CallError, activity: &str) -> Ending {
    match error.result {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
        | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_OUT_OF_POOL_MEMORY
        | vk::Result::ERROR_TOO_MANY_OBJECTS
        | vk::Result::ERROR_MEMORY_MAP_FAILED => {
            Ending::Unable(format!("the device ran out of resources: {error}"))
        }
        // This is how a fault or a watchdog on the GPU shows.
        vk::Result::ERROR_DEVICE_LOST => {
            Ending::Crashed(format!("the device was lost while {activity}: {error}"))
        }
        _ => Ending::Failed(format!("the driver failed: {error}")),
    }
}
