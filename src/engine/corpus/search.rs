//! Gathering a corpus from a project's tree: its subfolders, and its GLSL sources through glslang.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use super::glslang::Glslang;
use crate::module::stage_names::is_stage_extension;
use crate::module::{LoadError, Shader, Validator};
use crate::system::cancel::Cancel;
use crate::system::jobs;

/// A folder with one of these holds what a hunt wrote, not originals.
const MARKS_OF_A_CAMPAIGN: [&str; 2] = ["campaign.json", "finding.json"];

/// `a.frag`, or `a.frag.glsl`.
pub fn is_glsl(path: &Path) -> bool {
    let is_of_stage = |path: &Path| {
        path.extension()
            .and_then(|it| it.to_str())
            .is_some_and(is_stage_extension)
    };
    is_of_stage(path)
        || path.extension().is_some_and(|it| it == "glsl") && is_of_stage(&path.with_extension(""))
}

/// The modules and sources in and below a folder, and why each other entry is none.
pub fn below(root: &Path) -> io::Result<(Vec<PathBuf>, Vec<LoadError>)> {
    let (mut shaders, mut strays) = (Vec::new(), Vec::new());
    // A link may lead back up.
    let (mut folders, mut seen) = (vec![root.to_owned()], BTreeSet::new());
    while let Some(folder) = folders.pop() {
        let is_new = seen.insert(folder.canonicalize().unwrap_or(folder.clone()));
        let (modules, others) = match files::in_folder(&folder) {
            _ if !is_new => continue,
            Err(error) if folder != root => {
                strays.push(LoadError::new(&folder, error.into()));
                continue;
            }
            listed => listed?,
        };
        shaders.extend(modules);
        let sources = others
            .iter()
            .map(LoadError::path)
            .filter(|it| is_glsl(it) && it.is_file());
        let sources = Vec::from_iter(sources.map(Path::to_owned));
        for other in others.into_iter().rev() {
            let path = other.path();
            let is_hidden =
                (path.file_name()).is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            if path.is_dir() {
                let is_campaign = MARKS_OF_A_CAMPAIGN.iter().any(|it| path.join(it).exists());
                folders.extend((!is_hidden && !is_campaign).then(|| path.to_owned()));
            } else if !is_hidden
                && !sources.iter().any(|it| it == path || it.with_extension("facts") == path)
                // A project's tree is full of other files.
                && (folder == root || files::looks_like_a_shader(path))
            {
                strays.push(other);
            }
        }
        shaders.extend(sources);
    }
    shaders.sort();
    strays.sort_by(|a, b| a.path().cmp(b.path()));
    Ok((shaders, strays))
}

/// Each path as a shader, in their order. Without glslang, only the first source is in the list.
pub fn load_all<'a>(
    paths: &'a [PathBuf],
    validator: &Validator,
) -> Vec<(&'a Path, Result<Shader, LoadError>)> {
    let (sources, modules): (Vec<_>, Vec<_>) = paths.iter().partition(|it| is_glsl(it));
    let glslang = sources.first().and_then(|_| Glslang::find());
    let paths = match glslang {
        Some(_) => paths.iter().collect(),
        None => modules,
    };
    let load = |&path: &&'a PathBuf| {
        let shader = match glslang.as_ref().filter(|_| is_glsl(path)) {
            Some(glslang) => glslang.compile(path, validator),
            None => Shader::load(path, validator),
        };
        Ok::<_, Infallible>((path.as_path(), shader))
    };
    let Ok(mut shaders) = jobs::map(&paths, jobs::one_per_core(), &Cancel::default(), load);
    if let (None, Some(first)) = (glslang, sources.first()) {
        shaders.push((first, Err(Glslang::is_missing(first, sources.len()))));
    }
    shaders
}
