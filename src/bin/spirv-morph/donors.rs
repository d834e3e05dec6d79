//! Reading the modules that functions are donated from.

use std::fs;
use std::path::Path;

use spirv_morph::{Corpus, LoadError, Shader, Validator, words_from_bytes};

use crate::error::{Error, InFile, one_line};

/// A folder of modules, one module, or a list of paths. Those that fail to load are left out, and
/// `warn` hears why.
pub fn load(path: &Path, validator: &Validator, warn: &dyn Fn(&str)) -> Result<Corpus, Error> {
    load_modules(path, validator, &|error| {
        warn(&format!("leaving out the donor {}", one_line(error)));
    })
}

/// As [`load`], for modules of any use.
pub fn load_modules(
    path: &Path,
    validator: &Validator,
    leave_out: &dyn Fn(&LoadError),
) -> Result<Corpus, Error> {
    if path.is_dir() {
        let (corpus, errors) = Corpus::load(path, validator)?;
        errors.iter().for_each(leave_out);
        return Ok(corpus);
    }
    let bytes = fs::read(path).in_file(path)?;
    let donor = |path: &Path| {
        let shader = Shader::load(path, validator).inspect_err(leave_out).ok()?;
        Some((path.file_stem()?.to_string_lossy().into_owned(), shader))
    };
    if words_from_bytes(&bytes).is_ok() {
        return Ok(donor(path).into_iter().collect());
    }
    let list = str::from_utf8(&bytes)
        .map_err(|_| "neither a module nor a list of paths")
        .in_file(path)?;
    let lines = list
        .trim_start_matches('\u{FEFF}')
        .lines()
        .filter(|line| !line.trim().is_empty());
    let paths = lines.map(|line| {
        Path::new(if Path::new(line).exists() {
            line
        } else {
            line.trim()
        })
    });
    Ok(paths.filter_map(donor).collect())
}
