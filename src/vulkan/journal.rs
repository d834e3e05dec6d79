//! The worker's record of each step, made before the driver takes it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::messages::{Note, REPLY_FILE};

pub struct Journal {
    file: File,
    /// What the driver was last asked to do.
    pub activity: &'static str,
}

impl Journal {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let file = File::options().append(true).open(folder.join(REPLY_FILE))?;
        Ok(Self { file, activity: "" })
    }

    pub fn add(&mut self, note: &Note) -> io::Result<()> {
        self.file
            .write_all(&postcard::to_extend(note, Vec::new()).map_err(io::Error::other)?)
    }

    /// A failure from now on is charged to `task`, or else to the first.
    pub fn begin(&mut self, activity: &'static str, task: Option<usize>) -> io::Result<()> {
        self.activity = activity;
        self.add(&Note::Activity(activity.into(), task))
    }
}
