//! What a consumer supports, so that variants steer round the rest.

mod bounds;
mod exclusions;
mod features;
mod file;
mod item;
mod layout;
mod rules;
mod synthesis;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

pub use bounds::Bounds;
use exclusions::Exclusions;
pub use file::ProfileError;
use item::Item;
use rules::Rules;

use crate::engine::Corpus;
use crate::ir::analysis::AnalysedModule;
use crate::ir::{Capability, Module};
use crate::module::{Kind, Shader};
use crate::synthesize::{Allowed, ESSENTIAL};
use crate::system::read::read_file;
use crate::system::text;
use crate::transform::{Filter, Proposer};

static NAGA: LazyLock<Profile> = LazyLock::new(|| {
    Profile::from_toml(include_str!("naga.toml")).expect("the built-in profile is tested")
});

/// The kinds, opcodes, capabilities, features and versions that a consumer supports. By default, all.
///
/// A variant never holds what its profile excludes, unless its original does. Cloning is cheap.
///
/// ```
/// use spirv_morph::{Corpus, Generator, Profile, Shader};
///
/// let profile = Profile::from_toml("opcodes.except = ['OpPhi', 'OpUndef']").unwrap();
/// let corpus = Corpus::built_in();
/// let (_, shader) = corpus.iter().find(|it| profile.admits(it.1).is_ok()).unwrap();
/// let variant = Generator::new().profile(profile.clone()).generate(shader, 1);
/// assert!(profile.admits(&Shader::from_words(variant.words()).unwrap()).is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profile(Arc<Rules>);

/// What a module holds that a profile excludes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(BTreeSet<Item>);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.0.iter().map(Item::to_string));
        write!(f, "the profile excludes {}", names.join(", "))
    }
}

impl Unsupported {
    /// The message for a profile that leaves too little to synthesise with.
    pub(crate) fn for_synthesis(&self) -> String {
        format!("{self}, which every synthesised shader needs")
    }
}

impl std::error::Error for Unsupported {}

impl Profile {
    /// Reads the text of a profile.
    pub fn from_toml(text: &str) -> Result<Self, ProfileError> {
        file::parse(text, &[]).map(|rules| Self(Arc::new(rules)))
    }

    /// Supports only what the profile in `text` does too. That may have `other_keys` besides.
    pub(crate) fn narrowed_by(
        &self,
        text: &str,
        other_keys: &[&str],
    ) -> Result<Self, ProfileError> {
        Ok(Self(Arc::new(
            file::parse(text, other_keys)?.within(&self.0),
        )))
    }

    /// Supports only what both do.
    #[cfg(feature = "campaign")]
    pub(crate) fn within(&self, other: &Self) -> Self {
        Self(Arc::new(Rules::clone(&self.0).within(&other.0)))
    }

    /// Supports no version of SPIR-V 1 after this one.
    pub(crate) fn up_to(&self, minor: u8) -> Self {
        let limit = Rules {
            newest_minor: Some(minor),
            ..Rules::default()
        };
        Self(Arc::new(limit.within(&self.0)))
    }

    /// Reads a file. The bare name `naga`, if no file has it, gives [`Self::naga`].
    pub fn load(path: &Path) -> Result<Self, ProfileError> {
        if path.as_os_str() == "naga" && !path.is_file() {
            return Ok(Self::naga());
        }
        let bytes = read_file(path).map_err(ProfileError::from);
        bytes
            .and_then(|bytes| Self::from_toml(&text::decode(&bytes)))
            .map_err(|error| error.in_file(path))
    }

    /// What the naga shader translator supports.
    pub fn naga() -> Self {
        NAGA.clone()
    }

    /// Checks that a module holds nothing that the profile excludes.
    pub fn admits(&self, shader: &Shader) -> Result<(), Unsupported> {
        if self.admits_all() {
            return Ok(());
        }
        let excluded = self.excluded_from(Module::clone(shader.module()));
        match excluded.is_empty() {
            true => Ok(()),
            false => Err(Unsupported(excluded)),
        }
    }

    fn excluded_from(&self, module: Module) -> BTreeSet<Item> {
        Exclusions::new(Arc::clone(&self.0), &AnalysedModule::new(module)).into_tolerated()
    }

    /// Regular expressions, in `regex-lite`'s syntax, for the messages by which the consumer says
    /// that it does not support a module.
    pub fn unsupported_messages(&self) -> &[String] {
        &self.0.unsupported_messages
    }

    pub(crate) fn admits_all(&self) -> bool {
        !self.0.limits_modules()
    }

    pub(crate) fn excluded_kinds(&self) -> impl Iterator<Item = Kind> {
        let kinds = Kind::ALL.iter().copied();
        kinds.filter(|&kind| !self.0.kinds.holds(&[kind]))
    }

    /// What a synthesised shader may hold. The error lists what none can do without.
    pub(crate) fn for_synthesis(&self) -> Result<&dyn Allowed, Unsupported> {
        let essential = ESSENTIAL.iter().map(|&it| Item::Opcode(it));
        let essential = essential.chain([Item::Capability(Capability::Shader as u32)]);
        let excluded = BTreeSet::from_iter(essential.filter(|&it| !self.0.allows(it)));
        match excluded.is_empty() {
            true => Ok(&*self.0),
            false => Err(Unsupported(excluded)),
        }
    }

    /// The shaders of a corpus that the profile admits.
    pub(crate) fn admitted(&self, corpus: &Corpus) -> Corpus {
        let admitted = corpus.iter().filter(|(_, it)| self.admits(it).is_ok());
        admitted
            .map(|(name, shader)| (name.to_owned(), shader.clone()))
            .collect()
    }
}

impl Proposer {
    /// Applies no step that the profile excludes, or that brings what it excludes. Call it first.
    pub fn within(self, profile: &Profile) -> Self {
        let filter = profile.0.limits_modules().then(|| {
            let mut exclusions = Exclusions::new(Arc::clone(&profile.0), &self);
            Box::new(move |module: &AnalysedModule| exclusions.accepts(module)) as Filter
        });
        self.restricted(profile.excluded_kinds(), filter)
    }
}
