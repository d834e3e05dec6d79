//! Sets of shaders: what the fuzz targets transform, and what functions are donated from.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::transform::Donors;
use crate::{Facts, LoadError, Shader, Validator};

type Embedded = (&'static str, &'static [u8], Option<&'static [u8]>);

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/corpus.rs"));

static BUILT_IN: LazyLock<Corpus> = LazyLock::new(|| {
    let shaders = EMBEDDED.iter().map(|&(name, module, facts)| {
        let shader = Shader::from_bytes(module).expect("the built-in modules are tested");
        let facts =
            facts.map(|text| Facts::from_json(text).expect("the built-in facts are tested"));
        (
            name.to_owned(),
            shader.with_facts(facts.unwrap_or_default()),
        )
    });
    shaders.collect()
});

/// Named shaders in a fixed order. Cloning a corpus is cheap.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    shaders: Arc<[(String, Shader)]>,
    donors: Donors,
}

/// Why a folder could not be read as a corpus.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CorpusError {
    /// The folder could not be listed.
    #[error("{path}: {1}", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// It holds no module that could be loaded. Each that could not is listed.
    #[error("{}: no valid .spv file is there{}", .0.display(), first_of(.1))]
    Empty(PathBuf, Vec<LoadError>),
}

fn first_of(errors: &[LoadError]) -> String {
    errors
        .first()
        .map(|error| format!("; {error}"))
        .unwrap_or_default()
}

impl Corpus {
    /// The shaders embedded in the library.
    pub fn built_in() -> Self {
        BUILT_IN.clone()
    }

    /// Loads the `.spv` files of a folder by order of name, as [`Shader::load`] does.
    ///
    /// Those that fail to load are left out, and their errors returned beside the corpus.
    pub fn load(
        folder: &Path,
        validator: &Validator,
    ) -> Result<(Self, Vec<LoadError>), CorpusError> {
        Self::load_with(folder, Some(validator))
    }

    /// As [`Self::load`], for a build with no validator. The modules must be valid for their
    /// variants to be, and have the environment that [`Shader::from_words`] gives.
    pub fn load_unvalidated(folder: &Path) -> Result<(Self, Vec<LoadError>), CorpusError> {
        Self::load_with(folder, None)
    }

    fn load_with(
        folder: &Path,
        validator: Option<&Validator>,
    ) -> Result<(Self, Vec<LoadError>), CorpusError> {
        let list = || {
            folder
                .read_dir()?
                .map(|entry| Ok(entry?.path()))
                .collect::<io::Result<_>>()
        };
        let mut paths: Vec<PathBuf> =
            list().map_err(|error| CorpusError::Unreadable(folder.to_owned(), error))?;
        paths.retain(|path| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case("spv"))
        });
        paths.sort();
        let (mut shaders, mut errors) = (Vec::new(), Vec::new());
        for path in paths {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            match Shader::load_with(&path, validator) {
                Ok(shader) => shaders.push((name, shader)),
                Err(error) => errors.push(error),
            }
        }
        if shaders.is_empty() {
            return Err(CorpusError::Empty(folder.to_owned(), errors));
        }
        Ok((shaders.into_iter().collect(), errors))
    }

    /// Each shader with its name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Shader)> {
        self.shaders
            .iter()
            .map(|(name, shader)| (name.as_str(), shader))
    }

    pub(crate) fn donors(&self) -> Donors {
        Arc::clone(&self.donors)
    }
}

impl FromIterator<(String, Shader)> for Corpus {
    fn from_iter<I: IntoIterator<Item = (String, Shader)>>(shaders: I) -> Self {
        let shaders: Arc<[(String, Shader)]> = shaders.into_iter().collect();
        let donors = shaders
            .iter()
            .map(|(_, shader)| Arc::clone(shader.module()))
            .collect();
        Self { shaders, donors }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_shader_is_valid_for_vulkan_and_takes_its_facts() {
        assert!(Corpus::built_in().iter().len() >= 20);
        for (name, shader) in Corpus::built_in().iter() {
            assert!(shader.environment().is_vulkan(), "{name}");
            let verdict = Validator::built_in().validate(&shader.to_words(), shader.environment());
            assert!(verdict.is_ok(), "{name}: {verdict:?}");
            assert_eq!(shader.refused_facts(), [], "{name}");
        }
    }

    #[test]
    fn a_folder_loads_past_a_bad_file_and_names_it() {
        let folder = tempfile::tempdir().unwrap();
        let load = || Corpus::load(folder.path(), &Validator::built_in());
        std::fs::write(folder.path().join("bad.spv"), b"#version 450").unwrap();
        assert!(
            load()
                .unwrap_err()
                .to_string()
                .contains("bad.spv: not a SPIR-V binary")
        );
        std::fs::write(folder.path().join("good.spv"), EMBEDDED[0].1).unwrap();
        let (corpus, errors) = load().unwrap();
        assert_eq!(
            Vec::from_iter(corpus.iter().map(|(name, _)| name)),
            ["good"]
        );
        assert!(errors[0].path().ends_with("bad.spv"));
        let (corpus, errors) = Corpus::load_unvalidated(folder.path()).unwrap();
        assert_eq!((corpus.iter().len(), errors.len()), (1, 1));
    }
}
