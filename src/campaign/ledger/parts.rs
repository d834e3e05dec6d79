//! Campaigns that are to become one, as read from their folders, which stay as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::book::findings_in;
use super::folder::name_of;
use super::state::{self, State};
use crate::campaign::finding::Finding;
use crate::campaign::tally::add_counts;
use crate::consumer::error::{Error, InFile};
use crate::judge::cause::Causes;
use crate::judge::{Known, Signature};

#[derive(Default)]
pub struct Parts {
    states: Vec<State>,
    /// In the order in which one run would have met them.
    pub(super) findings: Vec<Stored>,
}

pub(super) struct Stored {
    path: PathBuf,
    pub finding: Finding,
    pub shelf: Shelf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shelf {
    Open,
    Pending,
    Example,
    Fixed,
}

impl Parts {
    pub fn read(folders: &[PathBuf]) -> Result<Self, Error> {
        let (mut parts, mut seen) = (Self::default(), BTreeSet::new());
        for folder in folders {
            if !seen.insert(folder.canonicalize().in_file(folder)?) {
                return Err("it is named twice").in_file(folder);
            }
            parts.add(folder)?;
        }
        (parts.findings).sort_by_key(|it| (it.shelf, it.finding.record.number, it.finding.size()));
        Ok(parts)
    }

    fn add(&mut self, folder: &Path) -> Result<(), Error> {
        let file = folder.join(state::FILE);
        if !file.exists() {
            return Err(format!("it holds no {}", state::FILE)).in_file(folder);
        }
        let state = State::read(&file)?;
        if let Some(State { title, .. }) = self
            .states
            .first()
            .filter(|it| !it.is_against(&state.title))
        {
            let problem = format!(
                "it holds a campaign against `{}`, not `{title}`",
                state.title
            );
            return Err(problem).in_file(folder);
        }
        let findings = findings_in(folder)?;
        // One that has a finding has left the known list.
        let mut examples = findings_in(&folder.join(Known::EXAMPLES))?;
        examples.retain(|(_, it)| {
            findings
                .iter()
                .all(|other| other.1.signature() != it.signature())
        });
        for (path, finding) in findings {
            let shelf = match state.fixed.contains(finding.signature()) {
                _ if Known::is_pending(&name_of(&path)) => Shelf::Pending,
                true => Shelf::Fixed,
                false => Shelf::Open,
            };
            self.findings.push(Stored {
                path,
                finding,
                shelf,
            });
        }
        let shelf = Shelf::Example;
        (self.findings).extend(examples.into_iter().map(|(path, finding)| Stored {
            path,
            finding,
            shelf,
        }));
        self.states.push(state);
        Ok(())
    }

    /// The one whose consumer stands for all, if any is worth running.
    pub fn first_failure(&self) -> Option<(&Path, &Finding)> {
        let first = self
            .findings
            .first()
            .filter(|it| it.shelf <= Shelf::Pending)?;
        Some((&first.path, &first.finding))
    }

    /// What was known to a part, and is a finding in none.
    pub fn known(&self) -> Known {
        let on = |shelf| {
            self.findings
                .iter()
                .filter(move |it| it.shelf == shelf)
                .map(|it| &it.finding.record)
        };
        let is_open = |name: &Signature, aliases: &[Signature]| {
            let mut cause = Causes::default();
            cause.add(name, aliases);
            on(Shelf::Open).any(|it| cause.identify(&it.signature, &it.aliases).is_some())
        };
        let examples = on(Shelf::Example).map(|it| Known::lines_for(&it.signature, &it.aliases));
        let lists = self.states.iter().map(|it| it.known_list.join("\n") + "\n");
        let mut known = Known::from_text(&String::from_iter(examples.chain(lists)));
        known.retain(|name, aliases| !is_open(name, aliases));
        known
    }

    pub(super) fn are_of_one_build(&self) -> bool {
        self.states
            .windows(2)
            .all(|it| it[0].consumer == it[1].consumer)
    }

    /// Says so if some shards of a hunt are here and another is not.
    pub(super) fn missing_shard(&self) -> Option<String> {
        let here = BTreeSet::from_iter(
            self.states
                .iter()
                .filter_map(|it| Some((it.seed?, it.shard))),
        );
        let mut due = here
            .iter()
            .flat_map(|&(seed, shard)| shard.siblings().map(move |it| (seed, it)));
        let (seed, shard) = due.find(|it| !here.contains(it))?;
        Some(format!("shard {shard} of seed {seed} is missing"))
    }

    /// With no seed, as a hunt that goes on from it must not repeat a part.
    pub(super) fn sum(&self) -> State {
        let (mut sum, mut by_corpus) = (State::default(), BTreeMap::new());
        if let Some(first) = self.states.first() {
            (sum.title, sum.consumer) = (first.title.clone(), first.consumer.clone());
            sum.corpus.clone_from(&first.corpus);
        }
        for state in &self.states {
            sum.tally.add_all(&state.tally);
            add_counts(&mut sum.counts, &state.counts);
            sum.checks_meaning &= state.checks_meaning;
            sum.artifacts.extend(state.artifacts.iter().cloned());
            sum.earlier.extend(state.earlier.iter().cloned());
            // Each shard tries every original. The one that has settled the most speaks for all.
            let best = by_corpus.entry(&state.corpus).or_insert(state);
            if state.original_counts.len() > best.original_counts.len() {
                *best = state;
            }
        }
        for state in by_corpus.into_values() {
            sum.originals.add_all(&state.originals);
            add_counts(&mut sum.original_counts, &state.original_counts);
            sum.dropped.extend(state.dropped.iter().cloned());
        }
        sum
    }
}
