//! From an input to its variant: by its plan, or by the imported case in the plan's place.

use std::convert::Infallible;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};

use super::exchange::StoredStep;
use super::give_up::give_up;
use super::setup::Setup;
use crate::engine::generate::{Plan, PlanStep, Source};
use crate::engine::{Originals, Replayer, Synthesizer};
use crate::interpret::key;
use crate::judge::Oracle;
use crate::judge::panics::catch;
use crate::module::{Kind, Sequence, Shader, Variant};
use crate::system::edges::{set_unwanted, start_hiding, unseen};
use crate::system::jobs::locked;
use crate::transform::Proposer;

/// Keeps one execution well within a fuzzer's time limit, whatever the input's length.
const MAX_STEPS: usize = 1000;
/// The name of every synthesised original.
const SYNTHESISED: &str = "synthesised";
/// The setting that holds an [`Unfinished`].
const THEN: &str = "then";
/// Shrinking moves the place that a choice means, so an imported proposal tries several.
const PLACES_TO_RETRY: u16 = 32;

/// What the engine was doing, after the steps of a case, when it crashed or hung.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Unfinished {
    Propose { kind: u16, site: u16, operands: u32 },
    Apply(StoredStep),
}

/// The original that an input stands for.
#[derive(Clone, Copy)]
pub struct Origin<'s> {
    pub setup: &'s Setup,
    pub name: &'s str,
    pub shader: &'s Shader,
    source: Source,
}

impl Setup {
    /// Makes an input for a compiler, whose edges are those that count.
    fn for_a_compiler<T>(make: impl FnOnce(&Self) -> T) -> T {
        let setup = Self::global();
        if !setup.shows_own_edges {
            start_hiding();
        }
        unseen(|| make(setup))
    }

    /// Starts on an input.
    pub fn origin<'s>(&'s self, plan: &'s Plan) -> Origin<'s> {
        let imported = self.exchange.imported();
        let source = match (imported, self.originals) {
            (Some(case), _) if case.name == SYNTHESISED => Source::Synthesiser,
            (Some(_), _) | (_, Originals::Corpus) => Source::Corpus,
            (_, Originals::Synthesised) => Source::Synthesiser,
            (_, Originals::Both) => plan.source(),
        };
        let (name, shader) = imported
            .map(|case| (case.name.as_str(), &case.original))
            .or_else(|| match source {
                Source::Synthesiser => Some((SYNTHESISED, plan.synthesised(&self.synthesizer())?)),
                _ => plan.shader(&self.corpus),
            })
            .unwrap_or_else(|| give_up("the corpus is empty"));
        self.exchange.begin(name, shader);
        *locked(&self.reduced_to) = None;
        set_unwanted(false);
        Origin {
            setup: self,
            name,
            shader,
            source,
        }
    }

    pub(super) fn synthesizer(&self) -> Synthesizer {
        Synthesizer::new().profile(self.profile.clone())
    }

    pub(super) fn variant(&self, plan: &Plan) -> Variant {
        let origin = self.origin(plan);
        let variant = match (origin.replayed(), origin.unfinished()) {
            (Some(variant), None) => variant,
            _ => {
                let Ok(proposer) = origin.build(plan, &[], |_, _| Ok::<_, Infallible>(()));
                proposer.into_variant(origin.shader)
            }
        };
        let variant = variant.of_module_named(origin.name);
        if self.exchange.imported().is_some() {
            return variant;
        }
        let seed = Oracle::first_seed_from(key(variant.words().iter().map(|&it| it.into())));
        self.exchange.record_first_seed(seed);
        variant.with_first_seed(seed)
    }
}

impl Origin<'_> {
    pub fn is_synthesised(&self) -> bool {
        self.source == Source::Synthesiser
    }

    /// The plan's records, less those that chose or made the original.
    pub fn steps_of<'p>(&self, plan: &'p Plan) -> impl Iterator<Item = PlanStep> + use<'p> {
        let records = match self.source {
            Source::Corpus => &plan.steps,
            _ => plan.records(),
        };
        let has_statements = self.is_synthesised();
        (records.iter().copied()).filter(move |it| !(has_statements && it.is_statement()))
    }

    pub fn proposer(&self, forbidden: &[Kind]) -> Proposer {
        let imported = self.setup.exchange.imported();
        let limit = MAX_STEPS.max(imported.map_or(0, |case| case.sequence.len()));
        let setup = self.setup;
        let donors = match self.source {
            Source::Corpus => &setup.corpus,
            _ => (setup.all_donors).get_or_init(|| setup.synthesizer().donors_after(&setup.corpus)),
        };
        let (cx, donors) = (self.shader.context(), donors.donors());
        Proposer::new(cx, donors, limit, forbidden.to_vec()).within(&self.setup.profile)
    }

    fn replayed(&self) -> Option<Variant> {
        let sequence = &self.setup.exchange.imported()?.sequence;
        let replay = Replayer::new().strict(true).replay(self.shader, sequence);
        Some(replay.variant)
    }

    fn unfinished(&self) -> Option<Unfinished> {
        self.setup.exchange.imported_setting(THEN)
    }

    fn record(&self, proposer: &Proposer, count: usize, next: Option<Unfinished>) {
        let steps = &proposer.steps()[..count];
        self.setup.exchange.record_steps(steps, THEN, next);
    }

    /// Takes each step of the plan or of the imported case. `after_each` hears if it applied.
    pub fn build<E>(
        &self,
        plan: &Plan,
        forbidden: &[Kind],
        mut after_each: impl FnMut(&Proposer, bool) -> Result<(), E>,
    ) -> Result<Proposer, E> {
        let mut proposer = self.proposer(forbidden);
        if let Some(imported) = self.replayed() {
            for step in imported.sequence().steps() {
                let applied = proposer.apply(step.clone()).is_some();
                after_each(&proposer, applied)?;
            }
            self.take_up_unfinished(&mut proposer);
            return Ok(proposer);
        }
        for step in self.steps_of(plan) {
            let applied = match self.setup.exchange.is_recording() {
                true => self.take_on_record(step, &mut proposer),
                false => step.take(&mut proposer),
            };
            after_each(&proposer, applied)?;
        }
        Ok(proposer)
    }

    fn take_on_record(&self, step: PlanStep, proposer: &mut Proposer) -> bool {
        let (before, kind) = (proposer.steps().len(), step.kind().number() as u16);
        let PlanStep { site, operands, .. } = step;
        self.record(
            proposer,
            before,
            Some(Unfinished::Propose {
                kind,
                site,
                operands,
            }),
        );
        match catch(|| step.take(proposer)) {
            Ok(applied) => {
                self.record(proposer, proposer.steps().len(), None);
                applied
            }
            Err(fault) => {
                // A step that panics in a replay too shrinks better than the proposal behind it.
                let sequence = Sequence::new(proposer.steps().to_vec());
                let replay = catch(|| Replayer::new().strict(true).replay(self.shader, &sequence));
                if let (Err(_), Some((last, earlier))) = (replay, sequence.steps().split_last()) {
                    let next = Unfinished::Apply(StoredStep(last.clone()));
                    self.record(proposer, earlier.len(), Some(next));
                }
                self.setup.abort(&fault, &sequence)
            }
        }
    }

    fn take_up_unfinished(&self, proposer: &mut Proposer) {
        match self.unfinished() {
            Some(Unfinished::Apply(StoredStep(step))) => drop(proposer.apply(step)),
            Some(Unfinished::Propose {
                kind,
                site,
                operands,
            }) => {
                for site in (0..PLACES_TO_RETRY).map(|offset| site.wrapping_add(offset)) {
                    PlanStep {
                        kind,
                        site,
                        operands,
                    }
                    .take(proposer);
                }
            }
            None => {}
        }
    }
}

/// Reads all that is left of the input as a plan: two bytes that choose an original from the
/// [harness](crate::harness)'s corpus, then eight for each step. Unless the harness keeps to a
/// corpus, a mark in place of the first step asks for a synthesised original. Any input, even an
/// empty one, gives a variant. In a tuple or a struct, put the variant last.
impl Arbitrary<'_> for Variant {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Self> {
        Setup::for_a_compiler(|setup| Ok(setup.variant(&Plan::read(input)?)))
    }
}

/// Reads all that is left of the input as [`Synthesizer::synthesize_from_bytes`] does, within the
/// [harness](crate::harness)'s profile.
impl Arbitrary<'_> for Shader {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Self> {
        let bytes = input.bytes(input.len())?;
        let shader = Setup::for_a_compiler(|it| it.synthesizer().synthesize_from_bytes(bytes));
        Ok(shader.unwrap_or_else(|why| give_up(why.for_synthesis())))
    }
}
