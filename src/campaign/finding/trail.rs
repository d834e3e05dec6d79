//! What the smallest module of a finding went through: the file of each stage, and the guilty pass.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::consumer::error::{Error, InFile};
use crate::consumer::pipeline::Pipeline;
use crate::judge::Fault;
use crate::system::read::read_file;

pub const BEFORE_PASS: &str = "before-pass.spv";
pub const AFTER_PASS: &str = "after-pass.spv";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trail {
    /// What is wrong once the guilty pass has run. A later pass may turn that into the finding's
    /// own fault, as when it crashes on an invalid module.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_fault: Option<Fault>,
    /// A command with that pass alone, if it shows this with [`BEFORE_PASS`]. It is never run from
    /// a stored finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_command: Option<Pipeline>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<KeptFile>,
}

/// Only its name is in the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct KeptFile {
    pub name: String,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl Trail {
    pub fn is_empty(&self) -> bool {
        self.pass_fault.is_none() && self.files.is_empty()
    }

    pub fn keep(&mut self, name: &str, bytes: Vec<u8>) {
        let name = name.to_owned();
        self.files.push(KeptFile { name, bytes });
    }

    /// Not `out1.glsl`, which the finding's own commands write.
    pub fn name_of_output(stage: usize, extension: &str) -> String {
        format!("stage-{stage}-output.{extension}")
    }

    pub(super) fn is_file_name(name: &str) -> bool {
        let parts = name.strip_prefix("stage-");
        let is_output = |(stage, extension): (&str, &str)| {
            stage.parse::<usize>().is_ok() && extension.chars().all(|it| it.is_ascii_alphanumeric())
        };
        [BEFORE_PASS, AFTER_PASS].contains(&name)
            || (parts.and_then(|it| it.split_once("-output."))).is_some_and(is_output)
    }

    /// Forgets those that are gone, and any name that is not one of ours.
    pub(super) fn read_files(&mut self, folder: &Path) -> Result<(), Error> {
        (self.files).retain(|it| Self::is_file_name(&it.name) && folder.join(&it.name).is_file());
        for file in &mut self.files {
            let path = folder.join(&file.name);
            file.bytes = read_file(&path).in_file(&path)?;
        }
        Ok(())
    }

    pub(super) fn write_files(&self, folder: &Path) -> Result<(), Error> {
        self.files.iter().try_for_each(|file| {
            let path = folder.join(&file.name);
            fs::write(&path, &file.bytes).in_file(&path)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_names_no_file_outside_its_folder_and_none_of_the_user_s() {
        assert!(Trail::is_file_name(&Trail::name_of_output(12, "glsl")));
        for name in ["../before-pass.spv", "stage-1-output./../a", "stage-1.txt"] {
            assert!(!Trail::is_file_name(name), "{name}");
        }
    }
}
