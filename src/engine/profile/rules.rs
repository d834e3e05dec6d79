//! What a profile lists.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::item::Item;
use crate::ir::Op;
use crate::module::Kind;

#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    pub kinds: Selection<Kind>,
    pub opcodes: Selection<Item>,
    pub capabilities: Selection<Item>,
    pub features: Selection<Item>,
    /// Of the newest version of SPIR-V 1.
    pub newest_minor: Option<u8>,
    pub unsupported_messages: Vec<String>,
}

/// What `only` lists, or everything if it is absent, less what `except` lists.
#[derive(Clone, Debug)]
pub(super) struct Selection<T> {
    pub only: Option<FxHashSet<T>>,
    pub except: FxHashSet<T>,
}

impl<T> Default for Selection<T> {
    fn default() -> Self {
        Self {
            only: None,
            except: FxHashSet::default(),
        }
    }
}

impl<T: Eq + Hash> Selection<T> {
    /// Whether a thing that goes by any of these names is selected.
    pub fn holds(&self, names: &[T]) -> bool {
        let lists = |list: &FxHashSet<T>| names.iter().any(|name| list.contains(name));
        self.only.as_ref().is_none_or(lists) && !lists(&self.except)
    }

    pub fn is_all(&self) -> bool {
        self.only.is_none() && self.except.is_empty()
    }
}

impl<T: Copy + Eq + Hash> Selection<T> {
    /// `names_of` gives the names that a thing goes by.
    fn within(mut self, other: &Self, names_of: fn(T) -> Vec<T>) -> Self {
        let listed = self.only.iter().chain(&other.only).flatten().copied();
        let common = listed.filter(|&it| self.holds(&names_of(it)) && other.holds(&names_of(it)));
        self.only = (self.only.is_some() || other.only.is_some()).then(|| common.collect());
        self.except.extend(&other.except);
        self
    }
}

impl Rules {
    /// What both allow.
    pub fn within(self, other: &Self) -> Self {
        let names_of = |item| match item {
            Item::Glsl(_) => vec![item, Item::Opcode(Op::ExtInst)],
            _ => vec![item],
        };
        Self {
            kinds: self.kinds.within(&other.kinds, |it| vec![it]),
            opcodes: self.opcodes.within(&other.opcodes, names_of),
            capabilities: self.capabilities.within(&other.capabilities, names_of),
            features: self.features.within(&other.features, names_of),
            newest_minor: self
                .newest_minor
                .into_iter()
                .chain(other.newest_minor)
                .min(),
            unsupported_messages: [&*other.unsupported_messages, &self.unsupported_messages]
                .concat(),
        }
    }

    pub fn limits_modules(&self) -> bool {
        !(self.opcodes.is_all() && self.capabilities.is_all() && self.features.is_all())
            || self.newest_minor.is_some()
    }

    pub fn allows(&self, item: Item) -> bool {
        match item {
            Item::Capability(_) => self.capabilities.holds(&[item]),
            Item::Opcode(_) => self.opcodes.holds(&[item]),
            Item::Glsl(_) => self.opcodes.holds(&[item, Item::Opcode(Op::ExtInst)]),
            Item::Minor(minor) => self.newest_minor.is_none_or(|it| minor <= it),
            Item::Feature(_) => self.features.holds(&[item]),
        }
    }
}
