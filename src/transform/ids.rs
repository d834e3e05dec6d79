//! Where a step's new ids come from: its own message first, then the overflow counter.

use smallvec::SmallVec;

use super::Inapplicable;
use crate::ir::{Id, Module};
use crate::wire::{Step, UInt32Pair};

/// Ids for a step whose message holds too few, as happens once an earlier step is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverflowIds {
    next: u32,
}

impl OverflowIds {
    /// For generation, whose messages are complete.
    pub const NONE: Self = Self { next: Id::LIMIT };

    /// Starts above the module's bound and every legal id that a step offers as fresh.
    pub fn above<'s>(module: &Module, steps: impl IntoIterator<Item = &'s Step>) -> Self {
        let mut next = module.bound().max(1);
        for step in steps {
            step.for_each_fresh_id(|id| {
                if id.is_legal() {
                    next = next.max(id.0 + 1);
                }
            });
        }
        Self { next }
    }

    /// The ids issued since the counter stood at `earlier`.
    pub fn issued_since(self, earlier: Self) -> impl Iterator<Item = Id> {
        (earlier.next..self.next).map(Id)
    }
}

/// The new ids of the step being checked. It applies only if they turn out distinct.
pub struct FreshIds<'m> {
    module: &'m Module,
    claimed: SmallVec<[Id; 16]>,
    overflow: OverflowIds,
}

impl<'m> FreshIds<'m> {
    #[inline]
    pub(super) fn new(module: &'m Module, overflow: OverflowIds) -> Self {
        Self {
            module,
            claimed: SmallVec::new(),
            overflow,
        }
    }

    #[inline]
    pub fn claim(&mut self, id: impl Into<Id>) -> Result<Id, Inapplicable> {
        let id = id.into();
        ensure!(
            self.module.is_fresh(id),
            "an id that must be fresh is taken or out of range"
        );
        self.claimed.push(id);
        Ok(id)
    }

    pub fn claim_all(
        &mut self,
        ids: impl IntoIterator<Item: Into<Id>>,
    ) -> Result<(), Inapplicable> {
        ids.into_iter().try_for_each(|id| self.claim(id).map(drop))
    }

    /// For a field where 0 means that there is no id.
    pub fn claim_optional(&mut self, id: u32) -> Result<Option<Id>, Inapplicable> {
        Id(id).non_zero().map(|id| self.claim(id)).transpose()
    }

    /// The next overflow id. The counter only moves if the step applies.
    pub fn overflow(&mut self) -> Result<Id, Inapplicable> {
        ensure!(
            self.overflow.next < Id::LIMIT,
            "the message holds too few fresh ids"
        );
        self.overflow.next += 1;
        self.claim(self.overflow.next - 1)
    }

    pub fn claim_or_overflow(&mut self, id: Option<Id>) -> Result<Id, Inapplicable> {
        match id {
            Some(id) => self.claim(id),
            None => self.overflow(),
        }
    }

    #[inline]
    pub(super) fn finish(mut self) -> Result<OverflowIds, Inapplicable> {
        let is_rising = |ids: &[Id]| ids.is_sorted_by(|a, b| a < b);
        if !is_rising(&self.claimed) {
            self.claimed.sort_unstable();
            ensure!(is_rising(&self.claimed), "the fresh ids are not distinct");
        }
        Ok(self.overflow)
    }
}

/// A list of pairs read as a map. Of repeated keys the last wins.
#[derive(Clone, Debug, Default)]
pub struct IdPairs(SmallVec<[(Id, Id); 8]>);

impl IdPairs {
    pub fn new(pairs: &[UInt32Pair]) -> Self {
        pairs
            .iter()
            .map(|pair| (Id(pair.first), Id(pair.second)))
            .collect()
    }

    #[inline]
    pub fn get(&self, key: Id) -> Option<Id> {
        self.0
            .binary_search_by_key(&key, |&(key, _)| key)
            .ok()
            .map(|index| self.0[index].1)
    }

    /// The id that `key` maps to, or `key` itself.
    #[inline]
    pub fn rename(&self, key: Id) -> Id {
        self.get(key).unwrap_or(key)
    }

    /// By ascending key.
    pub fn iter(&self) -> impl Iterator<Item = (Id, Id)> + Clone + '_ {
        self.0.iter().copied()
    }
}

impl FromIterator<(Id, Id)> for IdPairs {
    fn from_iter<I: IntoIterator<Item = (Id, Id)>>(pairs: I) -> Self {
        let mut pairs: SmallVec<[(Id, Id); 8]> = pairs.into_iter().collect();
        if pairs.is_sorted_by(|a, b| a.0 < b.0) {
            return Self(pairs);
        }
        pairs.reverse();
        pairs.sort_by_key(|&(key, _)| key);
        pairs.dedup_by_key(|&mut (key, _)| key);
        Self(pairs)
    }
}

pub fn id_pair(first: Id, second: Id) -> UInt32Pair {
    UInt32Pair {
        first: first.0,
        second: second.0,
    }
}
