//! Writing results. A file is replaced whole or not at all.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use spirv_morph::Variant;
use tempfile::NamedTempFile;

use crate::error::{Error, InFile};

#[derive(Args)]
pub struct Output {
    /// Where the variant goes, or - for standard output. Its sequence goes beside a file, as
    /// OUT.transformations
    #[arg(short = 'o', long = "output", value_name = "OUT.spv")]
    pub module: PathBuf,
}

impl Output {
    /// None if the module goes to a stream or a device.
    pub fn sequence(&self) -> Option<PathBuf> {
        is_file_like(&self.module).then(|| self.module.with_extension("transformations"))
    }

    /// Refuses to write the module over an input, or over its own sequence.
    pub fn check_spares(&self, inputs: &[&Path]) -> Result<(), Error> {
        if self.sequence().as_ref() == Some(&self.module) {
            return Err("that is the name of the sequence; name the module, as OUT.spv")
                .in_file(&self.module);
        }
        inputs
            .iter()
            .try_for_each(|input| spare(&self.module, input))
    }

    pub fn check_sequence_spares(&self, input: &Path) -> Result<(), Error> {
        self.sequence()
            .map_or(Ok(()), |sequence| spare(&sequence, input))
    }

    pub fn write(&self, variant: &Variant) -> Result<(), Error> {
        let sequence = self
            .sequence()
            .map(|path| (path, variant.sequence().to_bytes()));
        write_files(
            [(self.module.clone(), variant.to_bytes())]
                .into_iter()
                .chain(sequence),
        )
    }

    /// Prints a line of the result, clear of the module.
    pub fn say(&self, line: impl Display) -> Result<(), Error> {
        if is_file_like(&self.module) {
            return print(format_args!("{line}\n"));
        }
        eprintln!("{line}");
        Ok(())
    }
}

fn spare(output: &Path, input: &Path) -> Result<(), Error> {
    match (output.canonicalize(), input.canonicalize()) {
        (Ok(a), Ok(b)) if a == b => {
            Err("writing it would overwrite an input; choose another -o").in_file(output)
        }
        _ => Ok(()),
    }
}

fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

fn is_file_like(path: &Path) -> bool {
    !is_standard_output(path) && fs::metadata(path).map_or(true, |it| it.is_file())
}

/// Writes every file under a temporary name before any takes its place.
pub fn write_files(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<(), Error> {
    let mut staged = Vec::new();
    for (path, bytes) in files {
        if is_standard_output(&path) {
            write_standard_output(&bytes)?;
        } else if is_file_like(&path) {
            // Renaming onto a link would replace the link.
            let target = path.canonicalize().unwrap_or_else(|_| path.clone());
            staged.push((stage(&target, &bytes).in_file(&path)?, target));
        } else {
            fs::write(&path, bytes).in_file(&path)?;
        }
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(&path)
            .map(drop)
            .map_err(|it| it.error)
            .in_file(path)
    })
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path
        .parent()
        .filter(|it| !it.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // Opened by hand, so that it gets ordinary permissions and errors do not name it.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new()
        .prefix(".spirv-morph-")
        .make_in(folder, create)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// A new folder, which goes when it is dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir, Error> {
    let temporary = std::path::absolute(std::env::temp_dir()).in_file("TMPDIR")?;
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("spirv-morph-")
        .tempdir_in(&temporary)
        .in_file(temporary)
}

pub fn print(text: impl Display) -> Result<(), Error> {
    write_standard_output(text.to_string().as_bytes())
}

/// A reader that has seen enough, such as `head`, is no error.
fn write_standard_output(bytes: &[u8]) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.in_file("standard output"),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
