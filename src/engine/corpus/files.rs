//! Which files a folder or a list names as modules.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::module::LoadError;
use crate::module::file_format::FileFormat;
use crate::module::shader::LoadCause;
use crate::system::text;

/// Enough of a stray file to tell whether it is a shader's source.
const GLIMPSE_BYTES: u64 = 1 << 16;

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// The modules by order of name, and why each other entry is none. The facts of a module, and the
/// source that it was compiled from, belong there and are in neither list.
pub fn in_folder(folder: &Path) -> io::Result<(Vec<PathBuf>, Vec<LoadError>)> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let (mut modules, mut others, mut stems) = (Vec::new(), Vec::new(), BTreeSet::new());
    for path in paths {
        // Opening a pipe would block. A broken link is left to fail with the system's words.
        let is_module = (has_extension(&path, "spv") || has_extension(&path, "spvasm"))
            && (path.is_file() || !path.exists());
        if is_module && stems.insert(path.with_extension("")) {
            modules.push(path);
        } else {
            others.push(path);
        }
    }
    let stray = |path: PathBuf| {
        let shares_a_name = stems.contains(&path.with_extension(""));
        let is_facts = path.extension().is_some_and(|it| it == "facts");
        let cause = match glimpse(&path) {
            _ if path.is_dir() => LoadCause::Stray("it is a folder, and those are not searched"),
            _ if !path.is_file() => LoadCause::Stray("it is not an ordinary file"),
            _ if is_facts && shares_a_name => return None,
            _ if is_facts => LoadCause::Stray("no module has its name"),
            Some(FileFormat::Source(_)) if shares_a_name || stems.contains(&path) => return None,
            Some(FileFormat::Source(language)) => language.refusal().into(),
            Some(FileFormat::Binary | FileFormat::Assembly) if shares_a_name => {
                LoadCause::Stray("another module has its name")
            }
            _ => LoadCause::Stray("its name does not end in .spv or .spvasm"),
        };
        Some(LoadError::new(&path, cause))
    };
    Ok((modules, others.into_iter().filter_map(stray).collect()))
}

pub fn looks_like_a_shader(path: &Path) -> bool {
    glimpse(path).is_some_and(|it| !matches!(it, FileFormat::OtherText | FileFormat::Other))
}

fn glimpse(path: &Path) -> Option<FileFormat> {
    let mut bytes = Vec::new();
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    file.take(GLIMPSE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(FileFormat::of(&bytes))
}

/// A path on each line, relative to the working folder or else to the list's. Spaces or quotes
/// around a path, and a `#` before it, count as part of it only if there is such a file.
pub fn in_list(list: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let folder = list.parent().unwrap_or(Path::new(""));
    let path_in = |line: &[u8]| {
        let trimmed = line.trim_ascii();
        let unquoted = trimmed.strip_prefix(b"\"");
        let unquoted = unquoted.and_then(|it| it.strip_suffix(b"\""));
        let meant = path_of(unquoted.unwrap_or(trimmed));
        let readings = [path_of(line), meant.clone()];
        let beside = readings.clone().map(|it| folder.join(it));
        let found = readings.into_iter().chain(beside).find(|it| it.exists());
        found.or((!trimmed.starts_with(b"#")).then_some(meant))
    };
    let text = text::unmarked(bytes);
    let lines = text.split(|byte| b"\r\n".contains(byte));
    let lines = lines.filter(|line| !line.trim_ascii().is_empty());
    lines.filter_map(path_in).collect()
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
