//! Inputs as data, which mean the same however later releases draw theirs.

use std::collections::BTreeMap;

use super::detail::Detail;
use super::literal::Literal;
use super::settings::Settings;
use crate::interpret::entry_name::EntryName;
use crate::interpret::inputs::InputRange;
use crate::interpret::interface::Slot;
use crate::interpret::place::{Place, Space};
use crate::interpret::seating::is_of_subgroup;
use crate::interpret::value::Scalar;
use crate::ir::spirv::BuiltIn;

/// Where a value goes. A file lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Specialisation(u32),
    Port(Slot),
    Memory(Space, u64),
    /// With the handle of the image.
    Image(u64, Detail),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub literal: Literal,
    /// What the module calls it, or any other comment.
    pub note: String,
}

/// What is spelled out for an entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Given {
    /// What is not spelled out has the plain value of this seed, or else of 0.
    pub seed: Option<u64>,
    /// That of the plain values. Without one, it is the widest for which the run is defined.
    pub range: Option<InputRange>,
    pub settings: Settings,
    /// Of buffers, in bytes.
    pub sizes: BTreeMap<Space, u64>,
    pub values: BTreeMap<Name, Entry>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InputSet {
    /// For every entry point, unless its own part says otherwise.
    pub(super) common: Given,
    /// Each with the name of its entry point, as that displays.
    pub(super) parts: Vec<(String, Given)>,
}

/// Whether an input follows from which invocation reads it, and so cannot be chosen.
pub fn is_derived(slot: Slot) -> bool {
    use BuiltIn::*;
    let Slot::BuiltIn { built_in, .. } = slot else {
        return false;
    };
    BuiltIn::from_u32(built_in).is_some_and(|built_in| {
        matches!(
            built_in,
            LocalInvocationId
                | LocalInvocationIndex
                | GlobalInvocationId
                | GlobalLinearId
                | GlobalOffset
                | GlobalSize
                | WorkDim
                | WorkgroupId
                | WorkgroupSize
                | EnqueuedWorkgroupSize
                | NumWorkgroups
                | DeviceIndex
                | HelperInvocation
        ) || is_of_subgroup(built_in)
    })
}

impl Given {
    pub fn bits(&self, name: Name, scalar: Scalar) -> Option<u64> {
        Some(self.values.get(&name)?.literal.bits_as(scalar))
    }

    /// What it puts in memory, by address.
    pub fn places(&self) -> impl Iterator<Item = (Place, u64)> {
        self.values.iter().filter_map(|(name, entry)| {
            let (&Name::Memory(space, address), Literal { scalar, bits }) = (name, entry.literal)
            else {
                return None;
            };
            // Bits without a type are a word.
            let scalar = if scalar == Scalar::Handle {
                Scalar::Unsigned(32)
            } else {
                scalar
            };
            Some((
                Place {
                    space,
                    address,
                    scalar,
                },
                bits,
            ))
        })
    }
}

/// Whether a heading names an entry point. The case of its model is free.
pub fn is_heading_of(heading: &str, name: &EntryName) -> bool {
    let name = name.to_string();
    let parts = heading.split_once('"').zip(name.split_once('"'));
    parts.is_some_and(|(a, b)| a.0.eq_ignore_ascii_case(b.0) && a.1 == b.1)
}

impl InputSet {
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.common.seed = Some(seed);
        self
    }

    pub(super) fn given_to(&self, name: &EntryName) -> Given {
        let mut given = self.common.clone();
        for (_, own) in self.parts.iter().filter(|it| is_heading_of(&it.0, name)) {
            given.seed = own.seed.or(given.seed);
            given.range = own.range.or(given.range);
            given.settings.extend(own.settings.clone());
            given.sizes.extend(&own.sizes);
            given.values.extend(own.values.clone());
        }
        given
    }
}
