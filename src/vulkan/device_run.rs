//! What a device made of a run.

use std::fmt;
use std::sync::Arc;

use crate::interpret::device::{Dispatch, Outcome, Rig};
use crate::judge::{Fault, FaultClass, Inputs, Run, Verdict};

/// One entry point that the device got through.
pub(crate) struct Visit {
    /// Among the entry points of the run.
    pub position: usize,
    pub rig: Arc<Rig>,
    pub dispatch: Dispatch,
    pub outcome: Outcome,
}

/// What a device made of one [`Run`]. It displays as that does, with the device's values.
#[derive(Clone)]
pub struct DeviceRun {
    /// As it was fitted to the device.
    pub(crate) run: Run,
    device: Option<String>,
    verdict: Verdict,
    /// Of the first entry point that the driver got wrong.
    pub(crate) class: Option<FaultClass>,
    pub(crate) visits: Vec<Arc<Visit>>,
    pub(crate) is_only_compiled: bool,
}

impl DeviceRun {
    pub(super) fn new(run: Run, device: Option<String>, verdict: Verdict) -> Self {
        Self {
            run,
            device,
            verdict,
            class: None,
            visits: Vec::new(),
            is_only_compiled: false,
        }
    }

    /// Takes in the verdict on one entry point. `class` counts if that is that it differs.
    pub(super) fn add(&mut self, verdict: Verdict, class: FaultClass) {
        if let Verdict::Different(_) = verdict {
            self.class.get_or_insert(class);
        }
        self.verdict = self.verdict.clone().and(verdict);
    }

    /// Replaces a verdict that was open.
    pub(crate) fn settle(&mut self, verdict: Verdict) {
        self.verdict = Verdict::Same;
        self.add(verdict, FaultClass::WrongResult);
    }

    /// The name of the device and its driver, if one was reached.
    pub fn device(&self) -> Option<&str> {
        self.device.as_deref()
    }

    /// What the device was given. For graphics, images and subgroups these are not quite the inputs
    /// of the run that was asked for, but the nearest that a device can take.
    pub fn inputs(&self) -> Inputs {
        self.run.inputs()
    }

    /// The device is judged as a compiler is. A driver that crashes, hangs or refuses a valid
    /// shader is different, as is a device that is lost. It is the same only if every compute,
    /// vertex and fragment entry point ran, and left values that were compared. All else is
    /// inconclusive.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// What the driver did wrong, if the verdict is that it differs.
    pub fn fault(&self) -> Option<Fault> {
        let (class, Verdict::Different(reason)) = (self.class?, &self.verdict) else {
            return None;
        };
        let mut fault = Fault::new(class, reason);
        (fault.device, fault.inputs) = (self.device.clone(), Some(self.inputs()));
        fault.actual = (class == FaultClass::WrongResult).then(|| self.to_string());
        Some(fault)
    }
}

impl fmt::Display for DeviceRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visits.iter().try_for_each(|it| {
            let entry_run = &self.run.baseline.entry_runs()[it.position];
            f.write_str(&it.rig.describe(entry_run, &it.dispatch, &it.outcome))
        })
    }
}

impl fmt::Debug for DeviceRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceRun")
            .field("device", &self.device)
            .field("verdict", &self.verdict)
            .finish_non_exhaustive()
    }
}
