//! What a valid module may have, and yet no candidate may gain: two names for one thing outside it.
//!
//! A compiler may take two buffers to be apart, so it would be blamed for a result that is right.

use std::collections::BTreeSet;

use super::indexed::Indexed;
use crate::ir::Decoration::{Aliased, Binding, DescriptorSet, SpecId};

/// How many variables have an earlier one's binding, how many of all that share one do not say so,
/// and how many specialisation constants have an earlier one's number.
pub fn clashes(module: &Indexed) -> usize {
    let ids = || module.globals().filter_map(|it| it.1.result);
    let slot = |id| {
        Some((
            module.decoration(id, DescriptorSet),
            module.decoration(id, Binding)?,
        ))
    };
    let (mut slots, mut numbers) = (BTreeSet::new(), BTreeSet::new());
    let shared = Vec::from_iter(ids().filter_map(slot).filter(|&it| !slots.insert(it)));
    let unmarked = ids().filter(|&id| {
        slot(id).is_some_and(|it| shared.contains(&it)) && module.decoration(id, Aliased).is_none()
    });
    let repeated = ids().filter_map(|it| module.decoration(it, SpecId));
    shared.len() + unmarked.count() + repeated.filter(|&it| !numbers.insert(it)).count()
}
