//! Sets of shaders: what the fuzz targets transform, and what functions are donated from.

mod files;
mod glslang;
mod search;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use crate::module::file_format::FileFormat;
use crate::module::{Facts, LoadError, Shader, Validator};
use crate::system::read::read_file;
use crate::transform::{Donor, Donors};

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
///
/// ```
/// use spirv_morph::{Corpus, Generator};
///
/// let corpus = Corpus::built_in();
/// let few = corpus.iter().take(3).map(|(name, it)| (name.to_owned(), it.clone()));
/// let donors = Corpus::from_iter(few);
/// assert_eq!(donors.iter().len(), 3);
/// let generator = Generator::new().donors(donors);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    shaders: Arc<[(String, Shader)]>,
    donors: Donors,
}

/// Why a path could not be read as a corpus.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CorpusError {
    /// The folder could not be listed, or the file not be read.
    #[error("{path}: {1}", path = .0.display())]
    Unreadable(PathBuf, io::Error),
    /// The folder holds no module that could be loaded. Each file that could not is listed.
    #[error("{}: no valid module is there{}", .0.display(), first_of(.1))]
    Empty(PathBuf, Vec<LoadError>),
    /// The path names one module, which could not be loaded.
    #[error(transparent)]
    Module(LoadError),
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

    /// Loads the `.spv` and `.spvasm` files of a folder by order of name, the modules that a file
    /// lists line by line, or one module, each as [`Shader::load`] does.
    ///
    /// Those that fail to load, and stray files in a folder, are left out, with an error for each
    /// beside the corpus. See [`Shader::refused_facts`] for facts that do not fit.
    pub fn load(path: &Path, validator: &Validator) -> Result<(Self, Vec<LoadError>), CorpusError> {
        Self::load_with(path, Some(validator))
    }

    /// As [`Self::load`], for a build with no validator. The modules must be valid for their
    /// variants to be, and have the environment that [`Shader::from_words`] gives.
    pub fn load_unvalidated(path: &Path) -> Result<(Self, Vec<LoadError>), CorpusError> {
        Self::load_with(path, None)
    }

    fn load_with(
        path: &Path,
        validator: Option<&Validator>,
    ) -> Result<(Self, Vec<LoadError>), CorpusError> {
        let unreadable = |error| CorpusError::Unreadable(path.to_owned(), error);
        let named = |path: &Path, shader| {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            (name.into_owned(), shader)
        };
        let is_folder = path.is_dir();
        let (modules, strays) = if is_folder {
            files::in_folder(path).map_err(unreadable)?
        } else {
            let bytes = read_file(path).map_err(unreadable)?;
            if FileFormat::of(&bytes) != FileFormat::OtherText {
                let shader = Shader::of_file(path, &bytes, validator);
                let shader = named(path, shader.map_err(CorpusError::Module)?);
                return Ok((Self::from_iter([shader]), Vec::new()));
            }
            (files::in_list(path, &bytes), Vec::new())
        };
        let (mut shaders, mut errors) = (Vec::new(), Vec::new());
        for module in modules {
            match Shader::load_with(&module, validator) {
                Ok(shader) => shaders.push(named(&module, shader)),
                Err(error) => errors.push(error),
            }
        }
        errors.extend(strays);
        // An empty list is how spirv-fuzz is given no donors.
        if is_folder && shaders.is_empty() {
            return Err(CorpusError::Empty(path.to_owned(), errors));
        }
        Ok((shaders.into_iter().collect(), errors))
    }

    /// As [`Self::load`], but searches subfolders too, and takes each GLSL source that has its
    /// stage's extension, such as `a.frag`, by running glslang. A shader is named by its path within
    /// the folder. Hidden folders and those of campaigns are left out.
    pub fn search(
        path: &Path,
        validator: &Validator,
    ) -> Result<(Self, Vec<LoadError>), CorpusError> {
        let is_folder = path.is_dir();
        let (paths, strays) = match is_folder {
            true => {
                search::below(path).map_err(|it| CorpusError::Unreadable(path.to_owned(), it))?
            }
            false if search::is_glsl(path) && path.is_file() => (vec![path.to_owned()], Vec::new()),
            false => match Self::files(path) {
                listed if path.is_file() && listed.iter().any(|it| search::is_glsl(it)) => {
                    (listed, Vec::new())
                }
                _ => return Self::load(path, validator),
            },
        };
        let (mut shaders, mut errors) = (Vec::new(), Vec::new());
        for (file, shader) in search::load_all(&paths, validator) {
            let within = file.strip_prefix(path).ok().filter(|_| is_folder);
            let name = within.unwrap_or(file.file_name().unwrap_or_default().as_ref());
            let name = match search::is_glsl(file) {
                true => name.to_owned(),
                false => name.with_extension(""),
            };
            match shader {
                Ok(shader) => shaders.push((name.to_string_lossy().into_owned(), shader)),
                Err(error) if file == path => return Err(CorpusError::Module(error)),
                Err(error) => errors.push(error),
            }
        }
        errors.extend(strays);
        match shaders.is_empty() {
            true => Err(CorpusError::Empty(path.to_owned(), errors)),
            false => Ok((shaders.into_iter().collect(), errors)),
        }
    }

    /// The modules that [`Self::load`] reads for a path, such as to keep from overwriting one.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        if path.is_dir() {
            return files::in_folder(path).map(|it| it.0).unwrap_or_default();
        }
        // A pipe can be read only once.
        match path.is_file().then(|| read_file(path)) {
            Some(Ok(list)) if FileFormat::of(&list) == FileFormat::OtherText => {
                files::in_list(path, &list)
            }
            _ => vec![path.to_owned()],
        }
    }

    /// Each shader with its name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Shader)> {
        self.shaders
            .iter()
            .map(|(name, shader)| (name.as_str(), shader))
    }

    pub(crate) fn is_built_in(&self) -> bool {
        Arc::ptr_eq(&self.shaders, &BUILT_IN.shaders)
    }

    /// Those of [`Self::built_in`], without loading it.
    pub(crate) fn built_in_donors() -> Donors {
        static DONORS: LazyLock<Donors> = LazyLock::new(|| {
            let donors = EMBEDDED
                .iter()
                .map(|it| Donor::Embedded(it.1, OnceLock::new()));
            donors.collect()
        });
        Arc::clone(&DONORS)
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
            .map(|(_, shader)| Donor::Loaded(Arc::clone(shader.module())))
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
        std::fs::write(folder.path().join("bad.spv"), b"hello").unwrap();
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
