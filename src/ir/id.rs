//! Result ids, and tables indexed by them.

use std::collections::BTreeMap;
use std::fmt;

use smallvec::SmallVec;

/// A SPIR-V result id.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    /// What an absent operand reads as. Nothing defines it.
    pub const NONE: Id = Id(0);
    /// The id bound that every SPIR-V consumer must accept. Ids stay below it.
    pub const LIMIT: u32 = 0x3F_FFFF;

    #[inline]
    pub fn is_legal(self) -> bool {
        (1..Self::LIMIT).contains(&self.0)
    }

    pub fn words(ids: impl IntoIterator<Item = Id>) -> SmallVec<[u32; 8]> {
        ids.into_iter().map(u32::from).collect()
    }

    #[inline]
    pub fn non_zero(self) -> Option<Id> {
        (self != Id::NONE).then_some(self)
    }
}

impl From<u32> for Id {
    fn from(word: u32) -> Self {
        Id(word)
    }
}

impl From<Id> for u32 {
    fn from(id: Id) -> Self {
        id.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value for every id, the default until it is set.
///
/// Ids can be sparse and huge, so the flat part only grows in step with the number of writes.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: BTreeMap<Id, T>,
    writes: usize,
}

impl<T: Copy + Default> IdMap<T> {
    const FREE_SLOTS: usize = (128 << 10) / size_of::<T>();
    const SPARE_SLOTS: usize = 64 + 1024 / size_of::<T>();
    const SLOTS_PER_WRITE: usize = 128_usize.div_ceil(size_of::<T>());

    /// Makes room for so many more ids after the flat part.
    pub fn reserve(&mut self, more: usize) {
        self.dense.reserve(more);
    }

    pub fn with_dense(slots: usize) -> Self {
        Self {
            dense: vec![T::default(); slots],
            sparse: BTreeMap::new(),
            writes: 0,
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> T {
        self.read(id, |value| *value)
    }

    /// Copies only the part of a large value that is wanted.
    #[inline]
    pub fn read<R>(&self, id: Id, part: impl FnOnce(&T) -> R) -> R {
        match self.dense.get(id.0 as usize) {
            Some(value) => part(value),
            None => self.read_beyond_dense(id, part),
        }
    }

    /// Lookups are inlined in thousands of places, and the size of the code decides its speed.
    #[cold]
    #[inline(never)]
    fn read_beyond_dense<R>(&self, id: Id, part: impl FnOnce(&T) -> R) -> R {
        part(self.sparse.get(&id).unwrap_or(&T::default()))
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> &mut T {
        self.writes += 1;
        let index = id.0 as usize;
        if index < self.dense.len() {
            return &mut self.dense[index];
        }
        self.entry_beyond_dense(id)
    }

    #[cold]
    #[inline(never)]
    fn entry_beyond_dense(&mut self, id: Id) -> &mut T {
        let index = id.0 as usize;
        if index >= Self::FREE_SLOTS + Self::SLOTS_PER_WRITE * self.writes {
            return self.sparse.entry(id).or_default();
        }
        self.dense.resize(index + Self::SPARE_SLOTS, T::default());
        while let Some(entry) = self.sparse.first_entry()
            && let Some(slot) = self.dense.get_mut(entry.key().0 as usize)
        {
            *slot = entry.remove();
        }
        &mut self.dense[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_id_takes_no_room() {
        let mut map = IdMap::<u8>::default();
        *map.entry(Id(u32::MAX)) = 7;
        assert_eq!((map.get(Id(u32::MAX)), map.get(Id(9))), (7, 0));
        assert!(map.dense.is_empty());
    }

    #[test]
    fn sparse_entries_survive_growth() {
        let mut map = IdMap::<u32>::default();
        *map.entry(Id(20_000)) = 1;
        for id in 1..19_999 {
            *map.entry(Id(id)) = 2;
        }
        *map.entry(Id(40_000)) = 3;
        assert_eq!((map.get(Id(20_000)), map.get(Id(19_999))), (1, 0));
        assert!(map.sparse.is_empty());
    }
}
