//! What campaigns and findings record of a consumer.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::pipeline::{Pipeline, shell_line};
use crate::system::hash::stable_hash;
use crate::system::os_text::StoredPath;

/// Starts the message of a device's wrong result that shows only beside the original's.
pub(crate) const ONLY_THE_VARIANT: &str = "only the variant differs, and not its original";

/// Which consumer this is, whatever its version. It displays as the title of a campaign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub(crate) consumer: StoredConsumer,
    /// Where it runs, if it names a file by a relative path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) directory: Option<StoredPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum StoredConsumer {
    Command(Pipeline),
    Vulkan,
    Target { binary: StoredPath },
    InProcess(String),
}

impl Description {
    /// For a consumer of your own.
    pub fn named(name: impl Into<String>) -> Self {
        Self::of(StoredConsumer::InProcess(name.into()), None)
    }

    pub(crate) fn of(consumer: StoredConsumer, directory: Option<PathBuf>) -> Self {
        let directory = directory.map(StoredPath);
        Self {
            consumer,
            directory,
        }
    }

    pub(crate) fn pipeline(&self) -> Option<&Pipeline> {
        match &self.consumer {
            StoredConsumer::Command(pipeline) => Some(pipeline),
            _ => None,
        }
    }

    /// A fuzz binary is given the original and the steps, and replays them itself.
    pub(crate) fn fuzz_binary(&self) -> Option<&Path> {
        match &self.consumer {
            StoredConsumer::Target { binary } => Some(binary),
            _ => None,
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match &self.consumer {
            StoredConsumer::Command(pipeline) => pipeline.to_string(),
            StoredConsumer::Vulkan => "--device vulkan".to_owned(),
            StoredConsumer::Target { binary } => {
                shell_line(&[binary.file_name().unwrap_or_default()])
            }
            StoredConsumer::InProcess(name) => name.clone(),
        })
    }
}

/// What tells one build of a consumer from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// The name and version of each tool, for reports.
    pub versions: Vec<String>,
    /// Anything else that changes with the build, such as a hash of each program.
    pub marks: Vec<String>,
}

impl Identity {
    pub(super) fn mark_file(&mut self, path: &Path) {
        self.marks
            .extend(std::fs::read(path).map(|it| stable_hash(&it)));
    }
}
