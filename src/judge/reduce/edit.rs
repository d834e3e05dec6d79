//! What a pass proposes, and the candidate that some such proposals give.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::additions::Additions;
use super::layout::{Draft, lay_out};
use super::listing::{Listing, is_annotation};
use super::parent::Parent;
use super::{mend, order, sweep};
use crate::ir::{Id, Instruction, Op};

/// It need not leave a whole module: what it strands is mended or swept away.
#[derive(Clone, Default)]
pub struct Edit {
    /// What takes the place of the line at each position.
    patches: Vec<(usize, Vec<Instruction>)>,
    /// What goes behind the line at each position, whatever other edits do there.
    insertions: Vec<(usize, Instruction)>,
    renames: Vec<(Id, Id)>,
    /// What stays though nothing needs it any more.
    kept: Vec<Id>,
    /// What was idle, and may now go.
    released: Option<Id>,
    /// The minor version of SPIR-V, if it changes.
    version: Option<u32>,
}

impl Edit {
    pub fn removing(at: usize) -> Self {
        Self::default().remove(at)
    }

    pub fn setting(at: usize, line: Instruction) -> Self {
        Self::default().set(at, [line])
    }

    /// Has the users of the value at a position use another.
    pub fn replacing(at: usize, value: Id, by: Id) -> Self {
        Self::removing(at).rename(value, by)
    }

    pub fn releasing(id: Id) -> Self {
        Self {
            released: Some(id),
            ..Self::default()
        }
    }

    pub fn lowering_to(minor: u32) -> Self {
        Self {
            version: Some(minor),
            ..Self::default()
        }
    }

    /// With the lines that another sets too.
    pub fn and(mut self, other: &Self) -> Self {
        self.patches.extend_from_slice(&other.patches);
        self
    }

    pub fn remove(self, at: usize) -> Self {
        self.set(at, [])
    }

    pub fn remove_all(self, positions: impl IntoIterator<Item = usize>) -> Self {
        positions.into_iter().fold(self, Self::remove)
    }

    /// Of two for one position, the later counts.
    pub fn set(mut self, at: usize, lines: impl IntoIterator<Item = Instruction>) -> Self {
        self.patches.push((at, lines.into_iter().collect()));
        self
    }

    pub fn insert(mut self, behind: usize, line: Instruction) -> Self {
        self.insertions.push((behind, line));
        self
    }

    pub fn rename(mut self, from: Id, to: Id) -> Self {
        self.renames.push((from, to));
        self
    }

    pub fn keep(mut self, ids: impl IntoIterator<Item = Id>) -> Self {
        self.kept.extend(ids);
        self
    }
}

/// Makes each edit that touches no line that an earlier one has. The ids stay compact if they were.
pub fn apply(parent: &Parent, additions: &mut Additions, edits: &[Edit]) -> Listing {
    let mut listing = draft(parent, additions, edits).listing;
    if parent.listing.is_compact() {
        listing.renumber();
    }
    listing
}

/// As [`apply`], with the parent's ids.
pub fn draft(parent: &Parent, additions: &mut Additions, edits: &[Edit]) -> Draft {
    let (mut patches, mut renames) = (BTreeMap::new(), FxHashMap::default());
    let (mut idle, mut insertions) = (parent.idle.clone(), BTreeMap::<_, Vec<_>>::new());
    for edit in edits {
        if edit.patches.iter().any(|it| patches.contains_key(&it.0)) {
            continue;
        }
        patches.extend(edit.patches.iter().map(|(at, lines)| (*at, lines)));
        for (at, line) in &edit.insertions {
            insertions.entry(*at).or_default().push(line.clone());
        }
        renames.extend(edit.renames.iter().copied());
        idle.extend(&edit.kept);
        if let Some(id) = edit.released {
            idle.remove(&id);
        }
    }
    // Renames can form a cycle, which the bound cuts short.
    let renamed = |id| {
        let chain = std::iter::successors(Some(id), |it| renames.get(it).copied());
        chain.take(renames.len() + 1).last().unwrap_or(id)
    };
    let mut lines = Vec::with_capacity(parent.listing.lines.len());
    for (at, line) in parent.lines() {
        match patches.get(&at) {
            Some(patch) => lines.extend_from_slice(patch),
            None => lines.push(line.clone()),
        }
        lines.extend(insertions.remove(&at).into_iter().flatten());
    }
    for line in &mut lines {
        if !is_annotation(line) && line.opcode != Op::EntryPoint {
            line.rename_ids(renamed);
            line.result_type = line.result_type.map(renamed);
        }
    }
    let mut lines = mend::flow(&lines, &idle);
    mend::lost_values(&mut lines, additions);
    let mut listing = Listing {
        header: parent.listing.header,
        lines,
    };
    if let Some(minor) = edits.iter().find_map(|it| it.version) {
        listing.set_minor_version(minor);
    }
    listing.declare(&additions.annotations, &additions.globals);
    listing.lines = sweep::sweep(listing.lines, &idle);
    let mut draft = lay_out(listing, additions);
    order::define_before_use(&mut draft.listing);
    draft.listing.raise_bound();
    draft
}
