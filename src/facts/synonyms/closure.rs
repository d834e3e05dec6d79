//! Closure: two composites of one type are synonyms if all their parts are.
//!
//! spirv-fuzz defines it by sweeps over every pair in every class that is within a size limit.
//! The order of a sweep matters only if a class of parts outgrows the limit on the way. Otherwise
//! it is enough to look at the composites that have had a part change class since the last
//! closure. So that is tried first, and taken back in favour of sweeps if such a class does.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::partition::Union;
use super::{Node, Synonyms};
use crate::facts::Trust;
use crate::ir::{Id, Module};

/// The composites that a closure has yet to look at.
#[derive(Clone, Debug, Default)]
pub struct Agenda {
    classes_united: bool,
    /// For each node, whether it is in `changed` or `over_limit`.
    listed: Vec<bool>,
    changed: Vec<Node>,
    /// Composites with a part in too large a class. Only a higher limit can help them.
    over_limit: Vec<Node>,
    lowest_limit: u32,
}

impl Agenda {
    pub fn push_node(&mut self) {
        self.listed.push(false);
    }

    fn note(&mut self, composite: Node) {
        if self.enlist(composite) {
            self.changed.push(composite);
        }
    }

    fn note_over_limit(&mut self, composite: Node, limit: u32) {
        if self.over_limit.is_empty() || limit < self.lowest_limit {
            self.lowest_limit = limit;
        }
        if self.enlist(composite) {
            self.over_limit.push(composite);
        }
    }

    fn enlist(&mut self, composite: Node) -> bool {
        !std::mem::replace(&mut self.listed[composite.index()], true)
    }

    fn pop(&mut self) -> Option<Node> {
        let composite = self.changed.pop()?;
        self.listed[composite.index()] = false;
        Some(composite)
    }
}

/// A search for the merges of a closure, which unites classes only for its own duration.
#[derive(Default)]
struct Trial {
    merges: Vec<(Node, Node, Union)>,
    examined: SmallVec<[Node; 32]>,
    /// Composites whose object a later step may yet define.
    undefined: Vec<Node>,
}

/// A class of parts would outgrow the limit.
struct OrderMatters;

impl Synonyms {
    /// Unites two classes. Of any two parts that this brings together, one is in the absorbed
    /// class, so its composites are all that a closure needs to look at.
    pub(super) fn unite(&mut self, union: Union) {
        for member in self.all.members(union.absorbed) {
            if let Some((composite, _)) = self.nodes.parent(member) {
                self.agenda.note(composite);
            }
        }
        self.agenda.classes_united = true;
        self.all.unite(union);
    }

    pub fn close(&mut self, module: &Module, limit: u32) {
        if !self.agenda.classes_united {
            return;
        }
        if limit > self.agenda.lowest_limit {
            self.agenda.changed.append(&mut self.agenda.over_limit);
        }
        let mut trial = Trial::default();
        let already_over_limit = self.agenda.over_limit.len();
        let outcome = self.search(module, limit, &mut trial);
        for &(.., union) in trial.merges.iter().rev() {
            self.all.undo(union);
        }
        if outcome.is_ok() {
            for (p, q, _) in trial.merges {
                self.merge_composites(module, p, q);
            }
            // The search has seen all that these merges noted.
            while self.agenda.pop().is_some() {}
        } else {
            let agenda = &mut self.agenda;
            (agenda.changed).extend(agenda.over_limit.drain(already_over_limit..));
            trial.examined.into_iter().for_each(|it| agenda.note(it));
            self.sweep_until_stable(module, limit);
        }
        (trial.undefined.into_iter()).for_each(|it| self.agenda.note(it));
        self.agenda.classes_united = false;
    }

    fn search(
        &mut self,
        module: &Module,
        limit: u32,
        trial: &mut Trial,
    ) -> Result<(), OrderMatters> {
        while let Some(p) = self.agenda.pop() {
            trial.examined.push(p);
            for q in self.twins_of(module, p, limit, trial) {
                let Some(union) = self.all.union_of(p, q) else {
                    continue;
                };
                let holds_parts_within_limit = |node| {
                    self.all.size(node) <= limit
                        && (self.all.members(node)).any(|it| self.nodes.parent(it).is_some())
                };
                if self.all.size(p) + self.all.size(q) > limit
                    && (holds_parts_within_limit(p) || holds_parts_within_limit(q))
                {
                    return Err(OrderMatters);
                }
                self.unite(union);
                trial.merges.push((p, q, union));
            }
        }
        Ok(())
    }

    /// The composites outside the class of `p` that have its type and match it part for part.
    fn twins_of(
        &mut self,
        module: &Module,
        p: Node,
        limit: u32,
        trial: &mut Trial,
    ) -> SmallVec<[Node; 4]> {
        let mut twins = SmallVec::new();
        let mut type_of = |node| {
            let datum = self.nodes.datum(node);
            if module.is_fresh(datum.object) {
                trial.undefined.push(node);
            }
            datum.type_in(module)
        };
        let Some(ty) = type_of(p) else {
            return twins;
        };
        let mut parts = SmallVec::<[Node; 16]>::new();
        for index in 0..module.part_count(ty).unwrap_or(0) {
            match self.nodes.part(p, index) {
                Some(part) if self.all.size(part) > limit => {
                    self.agenda.note_over_limit(p, limit);
                    return twins;
                }
                Some(part) => parts.push(part),
                None => return twins,
            }
        }
        let indexed = || (0..).zip(parts.iter().copied());
        let Some((slot, rarest)) = indexed().min_by_key(|&(_, part)| self.all.size(part)) else {
            return twins;
        };
        for (q, index) in (self.all.members(rarest)).filter_map(|it| self.nodes.parent(it)) {
            let matches = |(index, part)| {
                (self.nodes.part(q, index)).is_some_and(|other| self.all.together(part, other))
            };
            if index == slot
                && !self.all.together(p, q)
                && indexed().all(matches)
                && type_of(q) == Some(ty)
            {
                twins.push(q);
            }
        }
        twins
    }

    /// Merges two composites whose parts are synonyms.
    fn merge_composites(&mut self, module: &Module, p: Node, q: Node) {
        let count = self.type_of(module, p).and_then(|ty| module.part_count(ty));
        let link = |index| self.link(self.nodes.part(p, index)?, self.nodes.part(q, index)?);
        let weakest = (0..count.unwrap_or(0)).map(link).min().flatten();
        let (p, q) = (self.register_node(p), self.register_node(q));
        self.merge(p, q, weakest.unwrap_or(Trust::Untrusted));
    }

    /// The closure as spirv-fuzz defines it.
    fn sweep_until_stable(&mut self, module: &Module, limit: u32) {
        let mut ticks = Ticks::default();
        while std::mem::take(&mut self.agenda.classes_united) {
            let mut leaders: Vec<Node> = (0..self.nodes.len())
                .map(Node::at)
                .filter(|&it| self.ranks[it.index()].is_some() && self.class(it).leader == it)
                .collect();
            leaders.sort_unstable_by_key(|it| self.ranks[it.index()]);
            for leader in leaders {
                if self.all.size(leader) <= limit {
                    self.tick_class(module, leader, &mut ticks);
                }
            }
        }
    }

    fn tick_class(&mut self, module: &Module, member: Node, ticks: &mut Ticks) {
        let parts: Vec<(Node, u32, Id)> = (self.all.members(member))
            .filter_map(|it| self.nodes.parent(it))
            .filter_map(|(whole, index)| Some((whole, index, self.type_of(module, whole)?)))
            .collect();
        for (position, &(p, index, ty)) in parts.iter().enumerate() {
            let count = module.part_count(ty).unwrap_or(0);
            for &(q, other_index, other_type) in &parts[..position] {
                if index >= count
                    || (index, ty) != (other_index, other_type)
                    || self.all.together(p, q)
                {
                    continue;
                }
                let pair = if p.index() < q.index() {
                    (p, q)
                } else {
                    (q, p)
                };
                let ticked = ticks.entry(pair).or_default();
                ticked.insert(index);
                if ticked.len() == count as usize {
                    self.merge_composites(module, p, q);
                }
            }
        }
    }
}

/// For pairs of composites, the indices at which their parts were seen to be synonyms.
type Ticks = FxHashMap<(Node, Node), FxHashSet<u32>>;
