//! The shell commands that show a finding. Only a device's need spirv-morph.

use std::ffi::OsString;
use std::path::Path;

use super::evidence::Evidence;
use super::model::{ARTIFACT, Finding, REDUCED, VARIANT};
use super::trail::BEFORE_PASS;
use crate::consumer::description::{ONLY_THE_VARIANT, StoredConsumer};
use crate::consumer::pipeline::{Pipeline, Stage, quoted, shell_line};
use crate::judge::exchange::IMPORT;
use crate::judge::fault::device_model;
use crate::judge::{Fault, FaultClass};
use crate::system::os_text::{escape, unescape};

/// Stands for the finding's folder until a word is quoted. No word of a command can hold it.
const HERE: &str = "\0";

fn line(words: &[OsString]) -> String {
    let word = |word: &OsString| match escape(word) {
        word if word.contains(HERE) => {
            let parts = word.split(HERE).map(|it| {
                if it.is_empty() {
                    String::new()
                } else {
                    quoted(it)
                }
            });
            Vec::from_iter(parts).join("\"$here\"")
        }
        word => quoted(&word),
    };
    Vec::from_iter(words.iter().map(word)).join(" ")
}

impl Finding {
    /// The commands for one of the finding's modules, with its files in `folder`.
    fn commands_in(&self, folder: &Path, module: &str, evidence: &Evidence) -> Vec<String> {
        let (fault, setup) = (&self.record.fault, &self.record.setup);
        let Some(pipeline) = self.command() else {
            if let Some(binary) = setup.description.fuzz_binary() {
                let (case, run) = (
                    [folder.join(".").into()],
                    [binary.into(), folder.join(ARTIFACT).into()],
                );
                return vec![format!("{IMPORT}={} {}", line(&case), line(&run))];
            }
            if setup.description.consumer == StoredConsumer::Vulkan {
                return vec![line(&self.on_device(folder, module, evidence))];
            }
            let mut amber = vec![OsString::from("amber")];
            amber.extend(evidence.amber_flags.iter().map(OsString::from));
            amber.push(folder.join(evidence.names.amber).into());
            return Vec::from_iter(evidence.amber.as_ref().map(|_| line(&amber)));
        };
        self.lines_of(&pipeline, fault, folder, module)
    }

    /// Only spirv-morph can give a device all that it gave it.
    fn on_device(&self, folder: &Path, module: &str, evidence: &Evidence) -> Vec<OsString> {
        let fault = evidence.fault;
        let mut words = vec![OsString::from("spirv-morph")];
        if fault.message.starts_with(ONLY_THE_VARIANT) {
            words.extend(["recheck".into(), folder.join(".").into()]);
            return words;
        }
        words.extend(["run".into(), folder.join(module).into()]);
        if evidence.inputs.is_some() {
            words.extend(["--inputs".into(), folder.join(evidence.names.inputs).into()]);
        }
        let relaxations = self.record.setup.relaxations();
        words.extend(relaxations.map(|it| format!("--{}", it.name()).into()));
        let device = fault.device.as_deref().map_or("vulkan", device_model);
        words.push(format!("--device={device}").into());
        words
    }

    /// The commands of a pipeline, as far as they take to show a fault.
    fn lines_of(
        &self,
        pipeline: &Pipeline,
        fault: &Fault,
        folder: &Path,
        module: &str,
    ) -> Vec<String> {
        let (setup, environment) = (&self.record.setup, self.case.original.environment());
        let words = match &self.reduced {
            Some(reduced) if module != VARIANT => reduced,
            _ => &self.variant,
        };
        let filled = pipeline.for_module(words, environment);
        let stages =
            (filled.as_ref().unwrap_or(pipeline)).stages_up_to(fault.stage.as_deref(), module);
        let mut lines = Vec::from_iter(stages.iter().map(|stage| line(&stage.words(folder))));
        if let (FaultClass::InvalidOutput, Some(output)) =
            (fault.class, stages.last().and_then(Stage::module))
        {
            let mut words =
                Vec::from(["spirv-val", "--target-env", environment.name()].map(OsString::from));
            words.extend(
                setup
                    .relaxations()
                    .map(|it| format!("--{}", it.name()).into()),
            );
            words.push(folder.join(output).into());
            lines.push(line(&words));
        }
        lines
    }

    /// The smallest module that [`Self::commands`] can be given, with its name. A fuzz binary
    /// takes only the whole case.
    pub(super) fn smallest(&self) -> (&'static str, &[u32]) {
        let is_target = self.record.setup.description.fuzz_binary().is_some();
        match &self.reduced {
            Some(reduced) if !is_target || self.command().is_some() => (REDUCED, reduced),
            _ => (VARIANT, &self.variant),
        }
    }

    /// The commands for the smallest module, to be run in the finding's folder.
    pub(crate) fn commands(&self, evidence: &Evidence) -> Vec<String> {
        self.commands_in(Path::new(""), self.smallest().0, evidence)
    }

    /// The commands by which the guilty pass alone shows its fault, if it does.
    pub(crate) fn commands_of_pass(&self) -> Vec<String> {
        let trail = &self.record.trail;
        let alone = trail.pass_command.as_ref().zip(trail.pass_fault.as_ref());
        alone.map_or(Vec::new(), |(pipeline, fault)| {
            self.lines_of(pipeline, fault, Path::new(""), BEFORE_PASS)
        })
    }

    /// A script that runs the variant from any directory. It holds nothing that a tool printed.
    pub(super) fn script(&self, evidence: &Evidence) -> Option<Vec<u8>> {
        let lines = self.commands_in(Path::new(HERE), VARIANT, evidence);
        let mut script =
            String::from("#!/bin/sh\nset -e\nhere=$(cd \"$(dirname \"$0\")\" && pwd)\n");
        let description = &self.record.setup.description;
        // The command that a fuzz target names is not the one that ran there.
        let is_its_own = description.pipeline().is_some() || self.command().is_none();
        if let Some(directory) = description.directory.as_ref().filter(|_| is_its_own) {
            script += &format!("cd {}\n", shell_line(&[&**directory]));
        }
        script += &(lines.join("\n") + "\n");
        (!lines.is_empty()).then(|| unescape(&script).into_encoded_bytes())
    }
}
