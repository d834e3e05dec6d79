//! One run of a hunt, from opening its campaign to the summary.

use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::originals;
use super::positions::Positions;
use super::variants::Variants;
use crate::campaign::ledger::{Dossier, Ledger, Pending};
use crate::campaign::options::{Campaign, Event};
use crate::campaign::shard::Shard;
use crate::campaign::summary::Summary;
use crate::consumer::{Consumer, Error};
use crate::engine::{Corpus, Generator, Originals, Profile, Synthesizer};
use crate::ir::bytes_from_words;
use crate::module::Environment;
use crate::system::hash::stable_hash;
use crate::system::wording::counted;

const TICK: Duration = Duration::from_millis(500);

/// Which variants a consumer is given. By default, those of the built-in corpus and of
/// synthesised shaders, until the hunt is [cancelled](crate::consumer::Cancel).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hunt {
    /// The originals. Each is tried first as it is.
    pub corpus: Corpus,
    /// Whether originals come from the corpus, the synthesiser or both. By default both, unless the
    /// corpus is not the built-in one.
    pub originals: Option<Originals>,
    /// What synthesised originals are held to: by default the lowest Vulkan that takes each.
    pub environment: Option<Environment>,
    /// Where added functions come from: by default the built-in corpus, and synthesised shaders if
    /// originals are.
    pub donors: Corpus,
    /// What the consumer supports.
    pub profile: Profile,
    /// The same seed gives the same variants and inputs. By default the campaign's, or random.
    pub seed: Option<u64>,
    /// The steps in each variant: by default up to 320.
    pub steps: Option<usize>,
    /// How many variants this run tries, together with the other shards.
    pub variants: Option<u64>,
    /// The part of the seed's variants that this hunt takes: by default all. See
    /// [`Merge`](crate::campaign::Merge).
    pub shard: Shard,
    /// After how long no further variant is started. Reducing gets half of it at most, and what is
    /// left over stays pending.
    pub time: Option<Duration>,
}

impl Default for Hunt {
    fn default() -> Self {
        Self {
            corpus: Corpus::built_in(),
            originals: None,
            environment: None,
            donors: Corpus::built_in(),
            profile: Profile::default(),
            seed: None,
            steps: None,
            variants: None,
            shard: Shard::WHOLE,
            time: None,
        }
    }
}

/// A seed that is small enough to type again.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

impl Hunt {
    /// Hunts, or goes on with the hunt that the campaign's folder holds. A hunt that is cancelled
    /// also ends with its summary.
    pub fn run(&self, consumer: &dyn Consumer, campaign: &Campaign) -> Result<Summary, Error> {
        let (start, mut campaign) = (Instant::now(), campaign.for_one_run());
        campaign.conditions.policy = campaign.conditions.policy.with_profile(&self.profile);
        let (ledger, pending) = Ledger::open(&campaign, consumer)?;
        (self.time).inspect(|&it| ledger.budget.limit(it, campaign.jobs));
        let (working, done) = mpsc::channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let ledger = &ledger;
            let ticker = scope.spawn(move || {
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    ledger.budget.look_at(start.elapsed());
                    ledger
                        .save()
                        .inspect_err(|_| ledger.campaign.conditions.cancel.cancel())?;
                    (ledger.campaign.observer)(Event::Progress(
                        &ledger.progress(start.elapsed(), false),
                    ));
                }
                Ok(())
            });
            let outcome = self.work(ledger, &pending, start);
            drop(working);
            ticker.join().unwrap_or(Ok(())).and(outcome)
        });
        if let Ok(()) | Err(Error::Cancelled) = outcome {
            (campaign.observer)(Event::Progress(&ledger.progress(start.elapsed(), true)));
        }
        let shortfall = ledger.state().this_run.shortfall();
        ledger.close(outcome, shortfall)
    }

    fn work(&self, ledger: &Ledger, pending: &[Pending], start: Instant) -> Result<(), Error> {
        let description = ledger.subject.consumer.describe();
        ledger.state().checks_meaning =
            description.pipeline().is_none_or(|it| it.writes_a_module());
        let pending = ledger.resume(pending, Some(self.corpus_hash()))?;
        let (positions, failures) = self.positions(ledger)?;
        let variants = Variants { ledger, positions };
        variants.run(
            pending
                .into_iter()
                .map(Dossier::from)
                .chain(failures)
                .collect(),
            self.variants,
            self.time.and_then(|it| start.checked_add(it)),
        )
    }

    /// Screens the originals, and gives the failures among them too.
    fn positions(&self, ledger: &Ledger) -> Result<(Positions, Vec<Dossier>), Error> {
        let supported = ledger.subject.consumer.profile(&ledger.campaign.conditions);
        let supported = supported.within(&self.profile);
        let source = Originals::settled(self.originals, &self.corpus, &supported);
        let source = source.map_err(|why| Error::Usage(why.for_synthesis()))?;
        let mut synthesizer = Synthesizer::new().profile(supported);
        if let Some(environment) = self.environment.filter(|_| source != Originals::Corpus) {
            let refusal =
                || Error::Usage(format!("no shader can be synthesised for {environment}"));
            synthesizer = synthesizer.environment(environment).ok_or_else(refusal)?;
        }
        let screened = match (source, synthesizer.clone().size(1).synthesize(0)) {
            // One is enough to show a command that is mistyped.
            (Originals::Synthesised, Ok(small)) => {
                Corpus::from_iter([("synthesised".into(), small)])
            }
            _ => self.corpus.clone(),
        };
        let (mut originals, pending) = originals::screen(&screened, &self.profile, ledger)?;
        originals.retain(|_| source != Originals::Synthesised);
        let synthesizer = Some(synthesizer).filter(|_| source != Originals::Corpus);
        let first_dropped = ledger.state().dropped.first().cloned();
        if originals.is_empty()
            && source != Originals::Synthesised
            && let Some((name, reason)) = first_dropped
        {
            let what = "no original is left to make variants of";
            ledger
                .campaign
                .warn(format_args!("{what}; {name}: {reason}"));
        }
        let donors = match &synthesizer {
            Some(synthesizer) if self.donors.is_built_in() => {
                synthesizer.donors_after(&self.donors)
            }
            _ => self.donors.clone(),
        };
        let positions = Positions {
            originals,
            synthesizer,
            generator: Generator::new()
                .profile(self.profile.clone())
                .donors(donors),
            steps: self.steps,
            seed: self.choose_seed(ledger),
            shard: self.shard,
        };
        Ok((positions, pending))
    }

    fn corpus_hash(&self) -> String {
        let hashes = self.corpus.iter().flat_map(|(_, it)| {
            [
                stable_hash(&bytes_from_words(&it.to_words())),
                stable_hash(it.facts().to_json().as_bytes()),
            ]
        });
        stable_hash(String::from_iter(hashes).as_bytes())
    }

    /// Another seed or shard starts at its first variant, and keeps what has been found.
    fn choose_seed(&self, ledger: &Ledger) -> u64 {
        let mut state = ledger.state();
        let seed = self.seed.or(state.seed).unwrap_or_else(random_seed);
        if (state.seed, state.shard) != (Some(seed), self.shard) {
            (state.seed, state.shard, state.position) = (Some(seed), self.shard, 0);
        }
        let position = state.position;
        drop(state);
        match position {
            0 => ledger.campaign.note(format_args!("seed {seed}")),
            done => ledger.campaign.note(format_args!(
                "seed {seed}, resuming after {}",
                counted(done, "variant")
            )),
        }
        seed
    }
}
