//! Shaders from nothing, within a profile.

use std::fmt;
use std::str::FromStr;

use crate::engine::{Corpus, Profile, Unsupported};
use crate::module::{Environment, Shader};
use crate::synthesize::{Recipe, Stage, synthesize};

/// Writes shaders that are valid for Vulkan, defined on any inputs, and sure to end.
///
/// ```
/// use spirv_morph::{Generator, Profile, Stage, Synthesizer};
///
/// let synthesizer = Synthesizer::new().stage(Stage::Compute).profile(Profile::naga());
/// let shader = synthesizer.synthesize(7)?;
/// assert!(Profile::naga().admits(&shader).is_ok());
/// let variant = Generator::new().steps(20).generate(&shader, 1);
/// # Ok::<(), spirv_morph::Unsupported>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Synthesizer {
    stage: Option<Stage>,
    size: Option<usize>,
    profile: Profile,
    environment: Option<Environment>,
}

impl Synthesizer {
    /// The greatest [`size`](Self::size).
    pub const MAX_SIZE: usize = 1000;
    /// How many synthesised shaders join the donors.
    const DONORS: u64 = 24;

    /// Any stage, from 4 to 48 statements, and no profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes only shaders of this stage.
    pub fn stage(self, stage: Stage) -> Self {
        let stage = Some(stage);
        Self { stage, ..self }
    }

    /// How many statements `main` has, up to [`Self::MAX_SIZE`]. Each is an expression, a run of
    /// memory accesses, or a construct with all that it holds.
    pub fn size(self, statements: usize) -> Self {
        let size = Some(statements.min(Self::MAX_SIZE));
        Self { size, ..self }
    }

    /// Writes nothing that the profile excludes.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Whether it can write shaders for an environment: one of Vulkan's, or a universal one.
    pub fn suits(environment: Environment) -> bool {
        environment.newest_minor().is_some()
    }

    /// Holds its shaders to an environment that [suits](Self::suits) it, in place of the lowest
    /// Vulkan that takes each. None for any other.
    pub fn environment(self, environment: Environment) -> Option<Self> {
        let environment = Some(Some(environment).filter(|&it| Self::suits(it))?);
        Some(Self {
            environment,
            ..self
        })
    }

    /// Within a release, the same arguments give the same shader on every machine.
    ///
    /// It fails, whatever the seed, only if the profile excludes what every shader needs.
    pub fn synthesize(&self, seed: u64) -> Result<Shader, Unsupported> {
        self.follow(&Recipe::of_seed(seed, self.stage, self.size))
    }

    /// The shader that a fuzzer's bytes stand for. The first two choose its style, and each
    /// further eight a statement, so that a change to those changes little else. The size that was
    /// set is the most statements that are read.
    pub fn synthesize_from_bytes(&self, bytes: &[u8]) -> Result<Shader, Unsupported> {
        let (style, rest) = bytes.split_first_chunk().unwrap_or((&[0; 2], &[]));
        let statements = rest.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        self.with_statements(u16::from_le_bytes(*style), statements)
    }

    pub(crate) fn with_statements(
        &self,
        style: u16,
        statements: impl Iterator<Item = u64>,
    ) -> Result<Shader, Unsupported> {
        let most = self.size.unwrap_or(Self::MAX_SIZE);
        self.follow(&Recipe {
            style: style.into(),
            stage: self.stage,
            statements: statements.take(most).collect(),
        })
    }

    fn follow(&self, recipe: &Recipe) -> Result<Shader, Unsupported> {
        let profile = match self.environment.and_then(Environment::newest_minor) {
            Some(minor) => &self.profile.up_to(minor),
            None => &self.profile,
        };
        let shader = Shader::from_words(&synthesize(recipe, profile.for_synthesis()?));
        let shader = shader.expect("a synthesised module is well formed and not huge");
        let environment = self.environment.unwrap_or(shader.environment());
        Ok(shader.with_environment(environment))
    }

    /// A corpus, followed by a fixed set of synthesised shaders.
    pub(crate) fn donors_after(&self, corpus: &Corpus) -> Corpus {
        let given = corpus
            .iter()
            .map(|(name, it)| (name.to_owned(), it.clone()));
        let made = (0..Self::DONORS)
            .filter_map(|seed| Some((format!("synthesised-{seed}"), self.synthesize(seed).ok()?)));
        given.chain(made).collect()
    }
}

/// Where the originals of a hunt or a harness come from.
///
/// `FromStr` and `Display` use the names `both`, `corpus` and `synthesised`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Originals {
    /// The corpus and the [`Synthesizer`].
    Both,
    /// The corpus alone.
    Corpus,
    /// The [`Synthesizer`] alone.
    Synthesised,
}

impl Originals {
    /// What was asked for, or else both, unless the corpus is the user's own or the profile leaves
    /// nothing to synthesise with.
    pub(crate) fn settled(
        asked: Option<Self>,
        corpus: &Corpus,
        profile: &Profile,
    ) -> Result<Self, Unsupported> {
        match (asked, profile.for_synthesis()) {
            (Some(Self::Corpus), _) | (None, Err(_)) => Ok(Self::Corpus),
            (Some(_), Err(why)) => Err(why),
            (Some(asked), Ok(_)) => Ok(asked),
            (None, Ok(_)) if corpus.is_built_in() => Ok(Self::Both),
            (None, Ok(_)) => Ok(Self::Corpus),
        }
    }
}

impl fmt::Display for Originals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Both => "both",
            Self::Corpus => "corpus",
            Self::Synthesised => "synthesised",
        })
    }
}

impl FromStr for Originals {
    type Err = UnknownOriginals;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.trim().to_ascii_lowercase().as_str() {
            "both" => Ok(Self::Both),
            "corpus" => Ok(Self::Corpus),
            "synthesised" | "synthesized" => Ok(Self::Synthesised),
            _ => Err(UnknownOriginals(name.to_owned())),
        }
    }
}

/// A name that is not that of a source of [`Originals`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not `both`, `corpus` or `synthesised`")]
pub struct UnknownOriginals(String);
