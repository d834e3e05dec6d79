//! Rewrites a step that no longer applies because an earlier one was dropped.
//!
//! What it named is replaced by the nearest thing that is left. The new step has to meet its
//! precondition like any other, so a poor guess can cost a test but never validity.

use super::likeness::Likeness;
use super::mentions::{Mention, Mentions};
use super::trail::{Entry, Trail};
use crate::engine::replay::Playback;
use crate::ir::Id;
use crate::module::Kind;
use crate::transform::RiskPolicy;

const MOST_ATTEMPTS: usize = 48;

/// Follows the trail as it was, beside a replay that lacks one of its steps.
pub struct Retargeting<'t> {
    entries: &'t [Entry],
    old: Playback,
    taken: usize,
    /// How many instructions the two replays made before they parted.
    shared: usize,
    /// What the dropped step copied, and the id of each copy.
    copies: Vec<(Id, Id)>,
}

impl<'t> Retargeting<'t> {
    pub fn new(trail: &'t Trail, dropped: usize) -> Self {
        let (entries, old) = (trail.entries(), trail.after(dropped));
        let step = &entries[dropped].step;
        Self {
            entries,
            taken: dropped,
            shared: old.cx.arena().count(),
            old,
            copies: match step.kind().carries_instructions() {
                true => Vec::new(),
                false => Mentions::of(step).pairs(),
            },
        }
    }

    /// Applies the trail's step at `index` in some new form, which is never risky.
    pub fn play(&mut self, index: usize, new: &mut Playback) -> Option<Entry> {
        let entry = &self.entries[index];
        // No precondition could judge all that a change does to carried instructions, be it a
        // change to them or to a type that they name.
        let carries = |it: &Entry| it.step.kind().carries_instructions();
        let declares = entry.step.kind().family() == Kind::AddTypeStruct.family();
        if carries(entry) || declares && self.entries[index..].iter().any(carries) {
            return None;
        }
        for earlier in &self.entries[self.taken..index] {
            let _ = self.old.play(&earlier.step);
        }
        self.taken = index;

        let likeness = Likeness {
            old: &self.old.cx,
            new: &new.cx,
            shared: self.shared,
            copies: &self.copies,
        };
        let mut mentions = Mentions::of(&entry.step);
        let lost = mentions.list().into_iter();
        let lost = Vec::from_iter(lost.filter_map(|it| Some((it, likeness.stand_ins(it)?))));
        if lost.is_empty() || lost.iter().any(|(_, stand_ins)| stand_ins.is_empty()) {
            return None;
        }
        let policy = std::mem::replace(&mut new.policy, RiskPolicy::Skip);
        let played = choices(&lost).take(MOST_ATTEMPTS).find_map(|choice| {
            let replace = |old| {
                let place = lost.iter().position(|&(mention, _)| mention == old);
                place.map_or(old, |place| choice[place])
            };
            entry.with_step(mentions.rewritten(replace)?).play(new)
        });
        new.policy = policy;
        played
    }
}

/// A stand-in for each lost mention: the best of all, then ever worse ones for one or for all.
fn choices(lost: &[(Mention, Vec<Mention>)]) -> impl Iterator<Item = Vec<Mention>> {
    let choice = |rank: usize, only: Option<usize>| {
        let pick = |(place, (_, stand_ins)): (usize, &(Mention, Vec<Mention>))| {
            let is_varied = only.is_none_or(|only| only == place);
            stand_ins[if is_varied { rank % stand_ins.len() } else { 0 }]
        };
        Vec::from_iter(lost.iter().enumerate().map(pick))
    };
    let ranks = lost.iter().map(|it| it.1.len()).max().unwrap_or(0);
    (0..ranks).flat_map(move |rank| {
        let alone = (0..lost.len())
            .filter(move |&place| lost.len() > 1 && (1..lost[place].1.len()).contains(&rank));
        let varied = alone.map(Some).chain([None]);
        varied.map(move |only| choice(rank, only))
    })
}
