//! What a fuzz binary works with: what it installed, overridden by its environment.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::exchange::Exchange;
use super::give_up::give_up;
use crate::engine::{Corpus, Originals, Profile};
use crate::judge::cause::Causes;
pub use crate::judge::exchange::{EXPORT, IMPORT};
use crate::judge::{Case, Inputs, Known, Policy, Signature};

pub const CORPUS: &str = "SPIRV_MORPH_CORPUS";
pub const ORIGINALS: &str = "SPIRV_MORPH_ORIGINALS";
pub const PROFILE: &str = "SPIRV_MORPH_PROFILE";
pub const KNOWN: &str = "SPIRV_MORPH_KNOWN";

static GLOBAL: OnceLock<Setup> = OnceLock::new();

/// What the variants of a fuzz binary are made from, and which faults it passes over.
#[derive(Clone, Debug, Default)]
#[must_use = "a harness has no effect until it is installed"]
pub struct Harness {
    corpus: Option<Corpus>,
    originals: Option<Originals>,
    profile: Profile,
    known: Known,
    shows_own_edges: bool,
}

pub struct Setup {
    /// The originals and donors: only those that the profile admits, and at least one if any is needed.
    pub(super) corpus: Corpus,
    pub(super) originals: Originals,
    /// The corpus and some synthesised shaders.
    pub(super) all_donors: OnceLock<Corpus>,
    pub(super) profile: Profile,
    pub(super) shows_own_edges: bool,
    pub(super) policy: Policy,
    pub(super) causes: Causes,
    pub(super) passed_over: Mutex<BTreeMap<Signature, u64>>,
    /// The known cause that a wrong result of the present input has been reduced to.
    pub(super) reduced_to: Mutex<Option<Signature>>,
    pub exchange: Exchange,
}

impl Harness {
    /// The built-in corpus and synthesised shaders, no profile and no known faults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The originals, which are also the donors.
    pub fn corpus(self, corpus: Corpus) -> Self {
        let corpus = Some(corpus);
        Self { corpus, ..self }
    }

    /// Whether originals and donors come from the corpus, the synthesiser or both. By default both,
    /// unless the corpus is not the built-in one.
    pub fn originals(self, originals: Originals) -> Self {
        let originals = Some(originals);
        Self { originals, ..self }
    }

    /// What variants keep to. Originals that it does not admit are left out.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// The faults that [`check`](super::check) passes over.
    pub fn known(self, known: Known) -> Self {
        Self { known, ..self }
    }

    /// Whether this crate's own edges guide libFuzzer too. By default only the compiler's do, so this
    /// is for a compiler that is not instrumented.
    pub fn own_edges(self, shows_own_edges: bool) -> Self {
        Self {
            shows_own_edges,
            ..self
        }
    }

    /// Holds for the rest of the process. Call it once, in the `init:` of `fuzz_target!`.
    ///
    /// It ends the process with status 2 if a variable is bad, no original is left, or a harness
    /// is already in use.
    pub fn install(self) {
        if GLOBAL.set(self.in_this_process()).is_err() {
            give_up("a harness must be installed once, before the first input: do it in `init:`");
        }
    }

    fn in_this_process(self) -> Setup {
        let variable = |name: &str| std::env::var_os(name).filter(|it| !it.is_empty());
        let setup = self.with_variables(|name| variable(name).map(PathBuf::from));
        setup.unwrap_or_else(|problem| give_up(problem))
    }

    pub(crate) fn with_variables(
        self,
        variable: impl Fn(&str) -> Option<PathBuf>,
    ) -> Result<Setup, String> {
        let profile = read(&variable, PROFILE, Profile::load)?.unwrap_or(self.profile);
        let corpus = read(&variable, CORPUS, load_corpus)?.or(self.corpus);
        let corpus = corpus.unwrap_or_else(Corpus::built_in);
        let asked = read(&variable, ORIGINALS, |it| {
            it.to_string_lossy().parse::<Originals>()
        })?;
        let originals = Originals::settled(asked.or(self.originals), &corpus, &profile);
        let originals = originals.map_err(|why| why.for_synthesis())?;
        let more_known = read(&variable, KNOWN, Known::load)?.unwrap_or_default();
        let imported = read(&variable, IMPORT, import)?;
        let export = read(&variable, EXPORT, |folder| {
            let made = std::fs::create_dir_all(folder).map(|()| folder.to_owned());
            made.map_err(|error| format!("{}: {error}", folder.display()))
        })?;
        let mut known = self.known;
        known.add(more_known);
        let policy = Policy {
            known: imported.as_ref().map_or(known, |_| Known::default()),
            ..Policy::default()
        };
        let exchange = Exchange::new(imported, export);
        if exchange.is_recording() {
            exchange.export_known(&policy.known);
        }
        Ok(Setup {
            causes: Causes::new(&policy.known),
            corpus: match originals {
                Originals::Synthesised => profile.admitted(&corpus),
                _ => admitted(&corpus, &profile)?,
            },
            originals,
            shows_own_edges: self.shows_own_edges,
            all_donors: OnceLock::new(),
            policy: policy.with_profile(&profile),
            profile,
            passed_over: Mutex::default(),
            reduced_to: Mutex::default(),
            exchange,
        })
    }
}

impl Setup {
    pub fn global() -> &'static Self {
        GLOBAL.get_or_init(|| Harness::new().in_this_process())
    }
}

fn read<T, E: Display>(
    variable: impl Fn(&str) -> Option<PathBuf>,
    name: &str,
    load: impl FnOnce(&Path) -> Result<T, E>,
) -> Result<Option<T>, String> {
    let loaded = variable(name).map(|path| load(&path)).transpose();
    loaded.map_err(|error| format!("{name}: {error}"))
}

/// A case, with the inputs of its finding if it has some.
fn import(folder: &Path) -> Result<Case, Box<dyn std::error::Error>> {
    let (mut case, path) = (Case::read(folder)?, folder.join(Inputs::FILE));
    let inputs = path.exists().then(|| Inputs::load(&path)).transpose()?;
    case.original.trials.stored = inputs.map(|it| it.0);
    Ok(case)
}

fn load_corpus(folder: &Path) -> Result<Corpus, crate::engine::CorpusError> {
    #[cfg(any(test, feature = "validator"))]
    let (corpus, left_out) = Corpus::load(folder, &crate::module::Validator::built_in())?;
    #[cfg(not(any(test, feature = "validator")))]
    let (corpus, left_out) = Corpus::load_unvalidated(folder)?;
    for error in left_out {
        eprintln!("spirv-morph: leaving out {error}");
    }
    for (name, shader) in corpus.iter() {
        #[cfg(any(test, feature = "validator"))]
        if let Some(why) = shader.why_not_vulkan(&crate::module::Validator::built_in()) {
            eprintln!(
                "spirv-morph: {name} is held to {}, as it is {why}",
                shader.environment()
            );
        }
        for fact in shader.refused_facts() {
            eprintln!("spirv-morph: {name}: {fact}");
        }
    }
    Ok(corpus)
}

fn admitted(corpus: &Corpus, profile: &Profile) -> Result<Corpus, String> {
    let (name, first) = corpus.iter().next().ok_or("the corpus is empty")?;
    let admitted = profile.admitted(corpus);
    let (kept, all) = (admitted.iter().len(), corpus.iter().len());
    if let (0, Err(why)) = (kept, profile.admits(first)) {
        return Err(format!("no original is left; of {name}, {why}"));
    }
    if kept < all {
        eprintln!("spirv-morph: the profile admits {kept} of {all} originals");
    }
    Ok(admitted)
}
