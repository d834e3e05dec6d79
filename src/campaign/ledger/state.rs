//! `campaign.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::campaign::finding::read_versioned;
use crate::campaign::shard::Shard;
use crate::campaign::tally::{Entry, Tally};
use crate::consumer::Identity;
use crate::consumer::error::{Error, InFile};
use crate::judge::{Known, Signature};
use crate::system::os_text::escape;

pub const FILE: &str = Known::CAMPAIGN;
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    format: u32,
    pub title: String,
    pub seed: Option<u64>,
    #[serde(skip_serializing_if = "Shard::is_whole")]
    pub shard: Shard,
    /// How many variants of that seed and shard have been tried.
    pub position: u64,
    /// The variants or artifacts that this consumer was given, from this corpus.
    #[serde(flatten)]
    pub tally: Tally,
    /// False if the consumer gives nothing to compare.
    pub checks_meaning: bool,
    /// As the latest run found them.
    pub originals: Tally,
    /// How many variants or artifacts showed each signature.
    pub counts: BTreeMap<Signature, u64>,
    /// How many originals did.
    pub original_counts: BTreeMap<Signature, u64>,
    /// The findings that no longer show a fault that counts.
    pub fixed: BTreeSet<Signature>,
    /// The lines of the latest run's known list, by which what it left pending is settled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known_list: Vec<String>,
    /// Each original that was left out, with the reason.
    pub dropped: Vec<(String, String)>,
    /// A hash of each artifact that has been triaged.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub artifacts: BTreeSet<String>,
    pub consumer: Option<Identity>,
    /// A hash of the originals.
    pub corpus: Option<String>,
    /// The tally of each earlier consumer or corpus.
    pub earlier: Vec<Tally>,
    /// The part of `tally` that is this run's.
    #[serde(skip)]
    pub this_run: Tally,
}

impl Default for State {
    fn default() -> Self {
        Self {
            format: FORMAT,
            title: String::new(),
            seed: None,
            shard: Shard::WHOLE,
            position: 0,
            tally: Tally::default(),
            checks_meaning: true,
            originals: Tally::default(),
            counts: BTreeMap::new(),
            original_counts: BTreeMap::new(),
            fixed: BTreeSet::new(),
            known_list: Vec::new(),
            dropped: Vec::new(),
            artifacts: BTreeSet::new(),
            consumer: None,
            corpus: None,
            earlier: Vec::new(),
            this_run: Tally::default(),
        }
    }
}

impl State {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let json = read_versioned(path, FORMAT)?;
        if !json["format"].is_u64() || !json["position"].is_u64() {
            return Err("it is not the record of a campaign; choose another --out").in_file(path);
        }
        let accepted = json["accepted"].as_u64().unwrap_or_default();
        let mut state: Self = serde_json::from_value(json).in_file(path)?;
        if state.format == 1 {
            // It counted as accepted both what passed and what could not be judged.
            let tally = &mut state.tally;
            tally.findings = tally
                .tried
                .saturating_sub(accepted.saturating_add(tally.unsupported));
            tally.not_judged = accepted;
            let reason = "accepted by a release that did not record its checks".to_owned();
            tally
                .reasons
                .extend((accepted > 0).then_some((reason, accepted)));
            state.format = FORMAT;
        }
        Ok(state)
    }

    /// For a run against the consumer that a title describes, unless another one's is counted here.
    pub fn entitled(self, title: String) -> Result<Self, String> {
        let is_in_use = self.tried_in_all() > 0
            || self.originals.findings > 0
            || !self.original_counts.is_empty();
        if is_in_use && !self.is_against(&title) {
            let other = self.title;
            return Err(format!(
                "it holds a campaign against `{other}`; choose another --out"
            ));
        }
        Ok(Self { title, ..self })
    }

    pub fn is_against(&self, title: &str) -> bool {
        // Format 1 quoted words otherwise, and escaped those that are not UTF-8 twice.
        let words = |title: &str| shlex::split(title).unwrap_or(vec![title.to_owned()]);
        let (stored, given) = (words(&self.title), words(title));
        stored == given || stored == Vec::from_iter(given.iter().map(escape))
    }

    pub fn enter(&mut self, entry: &Entry) {
        self.tally.add(entry);
        self.this_run.add(entry);
    }

    /// How many variants or artifacts were ever tried. It numbers the findings.
    pub fn tried_in_all(&self) -> u64 {
        let tallies = self.earlier.iter().chain([&self.tally]);
        tallies.fold(0, |sum, it| it.tried.saturating_add(sum))
    }

    /// What was counted under one signature counts under another from now on.
    pub fn hand_counts_on(&mut self, from: &Signature, to: &Signature) {
        for counts in [&mut self.counts, &mut self.original_counts] {
            if let Some(count) = counts.remove(from) {
                *counts.entry(to.clone()).or_default() += count;
            }
        }
        self.fixed.remove(from);
    }

    pub fn times_seen(&self, signature: &Signature) -> u64 {
        let counts = [&self.counts, &self.original_counts].map(|it| it.get(signature));
        counts.into_iter().flatten().sum()
    }
}
