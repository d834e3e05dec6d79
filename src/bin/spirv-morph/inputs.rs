//! The files of inputs that `run` and `compare` read and write.

use std::path::PathBuf;

use spirv_morph::{Inputs, Shader};

use crate::error::{Error, InFile, name_of};
use crate::files::write_files;
use crate::input::read;
use crate::terminal::{print, warn};

/// Of the lines that a shader has no use for.
const MOST_WARNINGS: usize = 10;

#[derive(clap::Args)]
pub struct InputsFlags {
    /// Run on the inputs in this file, such as a finding's inputs.txt, in place of drawn ones
    #[arg(long, value_name = "FILE", conflicts_with = "seed")]
    inputs: Option<PathBuf>,
    /// Write the inputs that gave the result to this file, to edit and give to --inputs
    #[arg(long, value_name = "FILE")]
    pub save_inputs: Option<PathBuf>,
}

impl InputsFlags {
    pub fn load(&self, shader: &Shader) -> Result<Option<Inputs>, Error> {
        let Some(path) = &self.inputs else {
            return Ok(None);
        };
        let inputs = Inputs::from_bytes(&read(path)?).in_file(path)?;
        let (misfits, name) = (inputs.misfits(shader), name_of(path).display());
        for misfit in misfits.iter().take(MOST_WARNINGS) {
            warn(format_args!("{name}: {misfit}"));
        }
        if let Some(more @ 1..) = misfits.len().checked_sub(MOST_WARNINGS) {
            warn(format_args!("{name}: and {more} more"));
        }
        Ok(Some(inputs))
    }

    pub fn save(&self, inputs: impl FnOnce() -> Option<Inputs>) -> Result<(), Error> {
        let file = self
            .save_inputs
            .clone()
            .and_then(|path| Some((path, inputs()?.to_string().into())));
        write_files(file)
    }

    pub fn are_drawn(&self) -> bool {
        self.inputs.is_none()
    }

    /// Prints where the inputs came from: their file, or else `seeds`.
    pub fn print_origin(&self, seeds: std::fmt::Arguments) -> Result<(), Error> {
        match &self.inputs {
            Some(path) => print(format_args!("inputs: {}\n", name_of(path).display())),
            None => print(format_args!("{seeds}\n")),
        }
    }
}
