//! The shell commands that show a finding without spirv-morph.

use std::ffi::OsStr;
use std::path::Path;

use spirv_morph::FaultClass;

use super::{ARTIFACT, Evidence, Finding, REDUCED, Record, VARIANT};
use crate::os_text::{escape, unescape};
use crate::subject::{Consumer, Pipeline, Stage};

/// One word for a POSIX shell, whatever it holds.
fn quoted(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-+./:,=@%".contains(it);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

pub fn shell_line(words: &[impl AsRef<OsStr>]) -> String {
    let words = words.iter().map(|it| quoted(&escape(it)));
    Vec::from_iter(words).join(" ")
}

/// Stands for the finding's folder until a line is quoted. No word of a command can hold it.
const HERE: &str = "\0";

impl Finding {
    /// The command that was run, or the one that a fuzz target says does the same.
    pub fn command(&self) -> Option<Pipeline> {
        match &self.record.subject.consumer {
            Consumer::Command(pipeline) => Some(pipeline.clone()),
            _ => Pipeline::try_from(self.record.fault.command.clone()).ok(),
        }
    }

    /// The stages up to the one that fails.
    fn stages<'p>(&self, pipeline: &'p Pipeline, module: &str) -> Vec<Stage<'p>> {
        let mut stages = pipeline.stages(module);
        let is_at_fault = |stage: &Stage| self.record.fault.stage.as_ref() == Some(&stage.name);
        stages.truncate(
            stages
                .iter()
                .position(is_at_fault)
                .map_or(usize::MAX, |it| it + 1),
        );
        stages
    }

    /// The commands for one of the finding's modules, with its files in `folder`.
    fn commands_in(&self, folder: &Path, module: &str, evidence: &Evidence) -> Vec<String> {
        let Record { fault, subject, .. } = &self.record;
        let Some(pipeline) = self.command() else {
            return match &subject.consumer {
                Consumer::Target(target) => {
                    let case = quoted(&folder.join(".").to_string_lossy());
                    let run = shell_line(&[&*target.binary, &folder.join(ARTIFACT)]);
                    vec![format!("SPIRV_MORPH_IMPORT={case} {run}")]
                }
                _ if evidence.amber.is_some() => {
                    vec![shell_line(&[
                        Path::new("amber"),
                        &folder.join("test.amber"),
                    ])]
                }
                _ => Vec::new(),
            };
        };
        let stages = self.stages(&pipeline, module);
        let mut lines = Vec::from_iter(stages.iter().map(|stage| shell_line(&stage.words(folder))));
        if let (FaultClass::InvalidOutput, Some(output)) =
            (fault.class, stages.last().and_then(Stage::module))
        {
            let environment = self.case.original.environment();
            let mut words = vec![
                "spirv-val".to_owned(),
                "--target-env".into(),
                environment.to_string(),
            ];
            words.extend(subject.relaxations().iter().map(|it| format!("--{it}")));
            words.push(folder.join(output).to_string_lossy().into_owned());
            lines.push(shell_line(&words));
        }
        lines
    }

    /// The smallest module that [`Self::commands`] can be given, with its name. A fuzz binary
    /// takes only the whole case.
    pub fn smallest(&self) -> (&'static str, &[u32]) {
        let is_target = matches!(self.record.subject.consumer, Consumer::Target(_));
        match &self.reduced {
            Some(reduced) if !is_target || self.command().is_some() => (REDUCED, reduced),
            _ => (VARIANT, &self.variant),
        }
    }

    /// The commands for the smallest module, to be run in the finding's folder.
    pub fn commands(&self, evidence: &Evidence) -> Vec<String> {
        self.commands_in(Path::new(""), self.smallest().0, evidence)
    }

    /// A script that runs the variant from any directory. It holds nothing that a tool printed.
    pub fn script(&self, evidence: &Evidence) -> Option<Vec<u8>> {
        let lines = self.commands_in(Path::new(HERE), VARIANT, evidence);
        let mut script =
            String::from("#!/bin/sh\nset -e\nhere=$(cd \"$(dirname \"$0\")\" && pwd)\n");
        let subject = &self.record.subject;
        // The command that a fuzz target names is not the one that ran there.
        let is_its_own =
            matches!(subject.consumer, Consumer::Command(_)) || self.command().is_none();
        if let Some(directory) = subject.directory.as_ref().filter(|_| is_its_own) {
            script += &format!("cd {}\n", shell_line(&[&**directory]));
        }
        for line in &lines {
            // A word with the mark in it is always in single quotes.
            script += &line
                .replace(&format!("'{HERE}"), "\"$here\"'")
                .replace(HERE, "'\"$here\"'");
            script.push('\n');
        }
        (!lines.is_empty()).then(|| unescape(&script).into_encoded_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_each_word_as_text() {
        assert_eq!(
            shell_line(&["a=b/c.spv", "", "$(x) y", "it's"]),
            r"a=b/c.spv '' '$(x) y' 'it'\''s'"
        );
    }
}
