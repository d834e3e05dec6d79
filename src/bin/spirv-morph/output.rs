//! Writing results. A file is replaced whole or not at all.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clap::Args;
use spirv_morph::Variant;
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, InFile};
use crate::input::is_dash;

const STANDARD_OUTPUT: &str = "standard output";

#[derive(Args)]
pub struct Output {
    /// Where the variant goes, or - for standard output
    #[arg(short = 'o', long = "output", value_name = "OUT.spv")]
    pub module: PathBuf,
    /// Where its sequence goes [default: OUT.transformations, or nowhere if OUT is not a file]
    #[arg(long, value_name = "FILE")]
    sequence_output: Option<PathBuf>,
}

impl Output {
    fn sequence(&self) -> Option<PathBuf> {
        let beside =
            is_file_like(&self.module).then(|| self.module.with_extension("transformations"));
        self.sequence_output.clone().or(beside)
    }

    /// Whether nothing goes to a stream or a device.
    pub fn is_files(&self) -> bool {
        is_file_like(&self.module) && self.sequence_output.as_deref().is_none_or(is_file_like)
    }

    /// Refuses to write the module over an input, or over its own sequence.
    pub fn check_spares(&self, inputs: &[&Path]) -> Result<(), Error> {
        let absolute = |path: &Path| std::path::absolute(path).ok();
        if self
            .sequence()
            .is_some_and(|it| absolute(&it) == absolute(&self.module))
        {
            return Err(Error::Usage(format!(
                "{}: the module and its sequence cannot both go there",
                self.module.display()
            )));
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
        if self.is_files() {
            return print(format_args!("{line}\n"));
        }
        eprintln!("{line}");
        Ok(())
    }
}

fn spare(output: &Path, input: &Path) -> Result<(), Error> {
    match (output.canonicalize(), input.canonicalize()) {
        (Ok(a), Ok(b)) if a == b => {
            Err("writing it would overwrite an input; choose another output").in_file(output)
        }
        _ => Ok(()),
    }
}

fn is_file_like(path: &Path) -> bool {
    !is_dash(path) && fs::metadata(path).map_or(true, |it| it.is_file())
}

/// No file is half-way to its place while this is held.
pub fn between_writes() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replaces all of the files, or none. Streams come first, as they may block and cannot be undone.
pub fn write_files(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<(), Error> {
    let (files, streams): (Vec<_>, Vec<_>) = files.into_iter().partition(|it| is_file_like(&it.0));
    for (path, bytes) in streams {
        match is_dash(&path) {
            true => write_standard_output(&bytes).in_file(STANDARD_OUTPUT)?,
            false => fs::write(&path, bytes).in_file(&path)?,
        }
    }
    let _writing = between_writes();
    let mut staged = Vec::new();
    for (path, bytes) in files {
        // Renaming onto a link would replace the link.
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        staged.push((stage(&target, &bytes).in_file(&path)?, target));
    }
    let mut replaced = Vec::new();
    for (file, path) in staged {
        let before = Before::keep(&path);
        if let Err(failure) = file.persist(&path) {
            for (before, path) in replaced {
                Before::restore(before, path);
            }
            return Err(failure.error).in_file(path);
        }
        replaced.push((before, path));
    }
    Ok(())
}

/// What a path held before it was replaced.
enum Before {
    Nothing,
    Linked(TempPath),
    /// The file system has no hard links.
    Lost,
}

impl Before {
    fn keep(path: &Path) -> Self {
        match make_beside(path, |link| fs::hard_link(path, link)) {
            Ok(link) => Self::Linked(link.into_temp_path()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::Nothing,
            Err(_) => Self::Lost,
        }
    }

    /// If this fails too, the first error is the one to report.
    fn restore(self, path: PathBuf) {
        match self {
            Self::Nothing => drop(fs::remove_file(path)),
            Self::Linked(link) => drop(link.persist(path)),
            Self::Lost => {}
        }
    }
}

/// Made by hand, so that it gets ordinary permissions and errors do not name it.
fn make_beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    let folder = path
        .parent()
        .filter(|it| !it.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    tempfile::Builder::new()
        .prefix(".spirv-morph-")
        .make_in(folder, make)
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = make_beside(path, |path| fs::File::create_new(path))?;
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

/// A reader that has seen enough of a text, such as `head`, is no error.
pub fn print(text: impl Display) -> Result<(), Error> {
    match write_standard_output(text.to_string().as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.in_file(STANDARD_OUTPUT),
    }
}

fn write_standard_output(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
