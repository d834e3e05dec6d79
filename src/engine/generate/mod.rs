//! Makes variants: from a seed here, or from a fuzzer's bytes through a [`Plan`].

mod plan;
mod swarm;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub use plan::{Plan, PlanStep, Source, mix};
use swarm::Swarm;

use crate::engine::{Corpus, Profile};
use crate::ir::Op;
use crate::module::{Kind, Sequence, Shader, Variant};
use crate::transform::{Donors, Proposer};

/// Generates variants from seeds.
///
/// ```
/// use spirv_morph::{Corpus, Generator};
///
/// let corpus = Corpus::built_in();
/// let (_, shader) = corpus.iter().next().unwrap();
/// let variant = Generator::new().steps(50).generate(shader, 7);
/// assert_eq!(variant.sequence().len(), 50);
/// assert_ne!(variant.words(), shader.to_words());
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    steps: usize,
    /// By rising number, each once.
    only: Vec<Kind>,
    except: Vec<Kind>,
    donors: Option<Corpus>,
    profile: Profile,
    /// The donors that the profile admits. Clones share the work of telling.
    admitted: Arc<OnceLock<Donors>>,
    swarm: bool,
}

impl Default for Generator {
    fn default() -> Self {
        Self::new()
    }
}

impl Generator {
    /// After so many failed proposals in a row, every allowed kind gets its turn.
    const FAILURES_TO_WIDEN: usize = 100;
    /// After so many, the module has no place left for any of them.
    const FAILURES_TO_STOP: usize = 2000;

    /// 200 steps of any kind, with the built-in corpus as donors.
    pub fn new() -> Self {
        Self {
            steps: 200,
            only: Kind::ALL.to_vec(),
            except: Vec::new(),
            donors: None,
            profile: Profile::default(),
            admitted: Arc::default(),
            swarm: true,
        }
    }

    /// How many transformations to apply, prerequisites included. There are fewer only if the
    /// allowed kinds find no more places.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Proposes only these kinds. Others still occur as their prerequisites.
    pub fn only(self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self {
            only: BTreeSet::from_iter(kinds).into_iter().collect(),
            ..self
        }
    }

    /// Never applies these kinds, not even as prerequisites.
    pub fn except(self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self {
            except: kinds.into_iter().collect(),
            ..self
        }
    }

    /// The shaders that added functions are taken from.
    pub fn donors(self, donors: Corpus) -> Self {
        Self {
            donors: Some(donors),
            admitted: Arc::default(),
            ..self
        }
    }

    /// Adds nothing that the profile excludes, and takes only the donors that it admits.
    pub fn profile(self, profile: Profile) -> Self {
        Self {
            profile,
            admitted: Arc::default(),
            ..self
        }
    }

    /// Whether each seed favours its own subset of the kinds, as it does by default.
    pub fn swarm(self, swarm: bool) -> Self {
        Self { swarm, ..self }
    }

    /// Within a release, the same arguments give the same variant on every machine.
    pub fn generate(&self, shader: &Shader, seed: u64) -> Variant {
        let donors = self.admitted.get_or_init(|| match &self.donors {
            Some(donors) => self.profile.admitted(donors).donors(),
            None if self.profile.admits_all() => Corpus::built_in_donors(),
            None => self.profile.admitted(&Corpus::built_in()).donors(),
        });
        let mut proposer = Proposer::new(
            shader.context(),
            donors.clone(),
            self.steps,
            self.except.clone(),
        )
        .within(&self.profile);
        let allowed = self.only.iter().filter(|&&it| proposer.may_apply(it));
        let mut swarm = Swarm::new(seed, allowed.copied().collect());
        if !self.swarm {
            swarm.favour_all();
        }
        let mut failures = 0;
        while proposer.steps_left() > 0
            && failures < Self::FAILURES_TO_STOP
            && let Some(step) = swarm.next_step()
        {
            let edits_before = proposer.history().len();
            if step.take(&mut proposer) {
                swarm.note_applied(step.kind());
                if proposer.has_constant_guard_since(edits_before) {
                    swarm.note_constant_guard();
                }
                failures = 0;
            } else {
                failures += 1;
            }
            if failures == Self::FAILURES_TO_WIDEN {
                swarm.favour_all();
            }
        }
        proposer.into_variant(shader)
    }
}

impl Proposer {
    /// Whether a branch or switch on a constant was made since that point of the history.
    fn has_constant_guard_since(&self, start: usize) -> bool {
        self.history().iter().skip(start).any(|&inst| {
            matches!(self.opcode(inst), Op::BranchConditional | Op::Switch)
                && self.contains(inst)
                && self.scalar_bits(self.id_at(inst, 0)).is_some()
        })
    }

    pub fn into_variant(self, original: &Shader) -> Variant {
        let (cx, steps) = self.finish();
        Variant::new(original, cx.to_words(), Sequence::new(steps))
    }
}
