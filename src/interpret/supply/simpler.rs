//! Changes a set of inputs, for those who reduce a module together with what it runs on.

use std::collections::BTreeSet;

use super::literal::Literal;
use super::set::{Entry, Given, InputSet, Name};
use super::settings::Setting;
use super::text::fits_image;
use crate::interpret::interface::Slot;
use crate::interpret::place::Space;
use crate::interpret::value::Scalar;

/// How many values are tried one by one, and into how many groups all are cut at most.
const MOST_SINGLES: usize = 16;

/// Where a module reads one scalar.
#[derive(Clone, Copy, Debug)]
pub enum Inlet {
    /// In descriptor set 0.
    Buffer {
        binding: u32,
        byte: u64,
    },
    Location {
        location: u32,
        component: u32,
    },
}

/// Fewer lines come first, then plainer values, then shorter buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complexity {
    lines: usize,
    oddness: u64,
    bytes: u64,
    seeds: usize,
}

impl Inlet {
    fn name(self) -> Name {
        match self {
            Self::Buffer { binding, byte } => Name::Memory(Space::Buffer { set: 0, binding }, byte),
            Self::Location {
                location,
                component,
            } => Name::Port(Slot::Location {
                vertex: None,
                location,
                index: 0,
                component,
            }),
        }
    }
}

impl Given {
    /// Whether an application could supply it. The interpreter takes any value that a file gives.
    fn may_give(&self, name: Name, literal: Literal) -> bool {
        let is_physical = |it: &Name| matches!(it, Name::Memory(Space::Physical, _));
        match name {
            Name::Port(Slot::BuiltIn { .. }) => false,
            // It may be the length of an array.
            Name::Specialisation(_) => {
                literal.scalar == Scalar::Bool || (1..=4).contains(&literal.integer())
            }
            Name::Image(_, detail) => fits_image(detail, literal),
            // It may be an address.
            _ if literal.scalar.width() == 64 => !self.values.keys().any(is_physical),
            _ => true,
        }
    }

    fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    fn with_values(&self, names: &[Name], number: u64) -> Self {
        self.changed(|given| {
            for (&name, entry) in given.values.iter_mut().filter(|it| names.contains(it.0)) {
                let scalar = entry.literal.scalar;
                let bits = Literal::new(Scalar::Unsigned(32), number).bits_as(scalar);
                let literal = Literal::new(scalar, bits);
                if literal.oddness() < entry.literal.oddness() && self.may_give(name, literal) {
                    entry.literal = literal;
                }
            }
        })
    }

    fn simpler(&self) -> impl Iterator<Item = Self> {
        let settings = self.settings.keys();
        let launches = settings.map(|key| self.changed(|it| drop(it.settings.remove(key))));
        let sizes = self.sizes.iter().map(|(&space, &size)| {
            self.changed(|it| it.sizes.extend([(space, (size / 2).next_multiple_of(4))]))
        });
        let names = Vec::from_iter(self.values.keys().copied());
        let counts = (0..=MOST_SINGLES.ilog2()).map(|it| names.len().div_ceil(1 << it));
        let groups = BTreeSet::from_iter(counts.filter(|&it| it > 0)).into_iter();
        let groups = groups.rev().flat_map(|it| names.chunks(it));
        let groups = Vec::from_iter(groups.map(<[_]>::to_vec)).into_iter();
        let groups = groups.flat_map(|names| {
            let fewer = self.changed(|it| it.values.retain(|name, _| !names.contains(name)));
            [0, 1]
                .map(|it| self.with_values(&names, it))
                .into_iter()
                .chain([fewer])
        });
        let odd = self.values.iter().filter(|it| it.1.literal.oddness() > 0);
        let singles = odd.take(MOST_SINGLES).flat_map(move |(&name, entry)| {
            let plainer = entry.literal.plainer().into_iter();
            let allowed = plainer.filter(move |&it| self.may_give(name, it));
            allowed.map(move |literal| self.changed(|it| it.give(name, literal)))
        });
        let unseeded = self.changed(|it| it.seed = Some(0));
        let all = [unseeded].into_iter().chain(launches).chain(groups);
        all.chain(singles).chain(sizes).filter(move |it| it != self)
    }

    fn give(&mut self, name: Name, literal: Literal) {
        let note = String::new();
        self.values.insert(name, Entry { literal, note });
    }
}

impl InputSet {
    fn givens(&self) -> impl Iterator<Item = &Given> {
        let parts = self.parts.iter().map(|it| &it.1);
        parts.chain([&self.common])
    }

    fn givens_mut(&mut self) -> impl Iterator<Item = &mut Given> {
        let parts = self.parts.iter_mut().map(|it| &mut it.1);
        parts.chain([&mut self.common])
    }

    pub fn complexity(&self) -> Complexity {
        let mut sum = Complexity::default();
        for given in self.givens() {
            let values = given.values.values();
            let settings = given.settings.iter();
            let settings = settings.filter(|(it, value)| !it.is_plainest(value));
            sum.lines += given.values.len() + settings.count();
            sum.oddness += values.map(|it| it.literal.oddness()).sum::<u64>();
            sum.bytes += given.sizes.values().sum::<u64>();
            sum.seeds += usize::from(given.seed.is_some_and(|it| it != 0));
        }
        sum
    }

    /// Sets that differ from a recorded one in one respect, the boldest first. A module may read
    /// more on one of them, or be undefined.
    pub fn simpler(&self) -> impl Iterator<Item = Self> {
        let parts = self.parts.iter().enumerate();
        parts.flat_map(move |(position, (_, given))| {
            given.simpler().map(move |given| {
                let mut set = self.clone();
                set.parts[position].1 = given;
                set
            })
        })
    }

    /// For a changed module, which reads these values from new buffers or locations. A lone entry
    /// point may have changed its name or its stage.
    pub fn feeding(&self, values: &[(Inlet, Literal)]) -> Self {
        let mut set = self.clone();
        if set.parts.len() == 1 && set.common == Given::default() {
            set.common = set.parts.remove(0).1;
        }
        let spaces = values.iter().filter_map(|it| match it.0.name() {
            Name::Memory(space, _) => Some(space),
            _ => None,
        });
        let spaces = BTreeSet::from_iter(spaces);
        let is_stale = |name: &Name| matches!(name, Name::Memory(it, _) if spaces.contains(it));
        for given in set.givens_mut() {
            given.sizes.retain(|space, _| !spaces.contains(space));
            given.values.retain(|name, _| !is_stale(name));
            values.iter().for_each(|it| given.give(it.0.name(), it.1));
        }
        set
    }

    /// With the last of the workgroups alone, where several would now race.
    pub fn in_one_workgroup(&self) -> Self {
        let mut set = self.clone();
        for given in set.givens_mut() {
            Setting::keep_last_workgroup(&mut given.settings);
        }
        set
    }
}
