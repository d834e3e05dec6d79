//! The files of the reference material. They are read ahead, and parsed on the clock.

use std::fs;
use std::path::{Path, PathBuf};

use spirv_morph::{Environment, Facts, Sequence, Shader};

use crate::Fallible;

pub struct Material {
    pub root: PathBuf,
}

/// The contents of a module's file, and of its facts'.
pub struct Original {
    module: Vec<u8>,
    facts: Option<Vec<u8>>,
}

/// A sequence that spirv-fuzz generated, and what it was generated on.
pub struct Recording {
    pub original: Original,
    pub sequence: Vec<u8>,
}

impl Material {
    pub fn at(root: &str) -> Self {
        Self { root: root.into() }
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Fallible<Vec<u8>> {
        let path = self.root.join(path);
        Ok(fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?)
    }

    /// By order of name, and never none.
    pub fn files(&self, folder: &str, ending: &str) -> Fallible<Vec<PathBuf>> {
        let folder = std::path::absolute(self.root.join(folder))?;
        let in_folder = |error| format!("{}: {error}", folder.display());
        let mut paths = Vec::new();
        for entry in folder.read_dir().map_err(in_folder)? {
            paths.push(entry.map_err(in_folder)?.path());
        }
        paths.retain(|path| path.to_string_lossy().ends_with(ending));
        paths.sort();
        if paths.is_empty() {
            return Err(format!("{}: no name ends in {ending}", folder.display()).into());
        }
        Ok(paths)
    }

    pub fn original(&self, module: impl AsRef<Path>, facts: Option<&str>) -> Fallible<Original> {
        Ok(Original {
            module: self.read(module)?,
            facts: facts.map(|path| self.read(path)).transpose()?,
        })
    }

    /// `NAME.expected` starts with the lines `module PATH` and `facts PATH`, or `facts -`.
    pub fn recording(&self, name: &Path) -> Fallible<Recording> {
        let expected = String::from_utf8(self.read(name.with_extension("expected"))?)?;
        let named = |key| expected.lines().find_map(|line| line.strip_prefix(key));
        let module = named("module ").ok_or(format!("{}: no module is named", name.display()))?;
        Ok(Recording {
            original: self.original(module, named("facts ").filter(|&path| path != "-"))?,
            sequence: self.read(name.with_extension("transformations"))?,
        })
    }
}

impl Original {
    pub fn load(&self) -> Fallible<Shader> {
        let facts = self.facts.as_deref().map(Facts::from_json).transpose()?;
        Ok(Shader::from_bytes(&self.module)?.with_facts(facts.unwrap_or_default()))
    }
}

impl Recording {
    /// In the environment that spirv-fuzz ran in.
    pub fn load(&self) -> Fallible<(Shader, Sequence)> {
        let shader = self.original.load()?;
        let environment = Environment::universal_for(shader.version().max((1, 3)));
        let sequence = Sequence::from_bytes(&self.sequence)?;
        Ok((shader.with_environment(environment), sequence))
    }
}
