//! What the validator lets through, and yet no candidate may gain, as a compiler would be blamed
//! for what it rightly does.

use std::collections::BTreeSet;

use super::indexed::Indexed;
use crate::ir::Decoration::{Aliased, Binding, DescriptorSet, SpecId};
use crate::ir::Op;

pub fn flaws(module: &Indexed) -> usize {
    clashes(module) + unfrozen_parts(module)
}

/// A constant that cannot be specialised must have no part that can.
fn unfrozen_parts(module: &Indexed) -> usize {
    use Op::*;
    let composites = module
        .globals()
        .filter(|it| it.1.opcode == ConstantComposite);
    let parts = composites.flat_map(|it| it.1.id_operands());
    let is_open = |opcode: &Op| {
        matches!(
            opcode,
            SpecConstant
                | SpecConstantTrue
                | SpecConstantFalse
                | SpecConstantComposite
                | SpecConstantOp
        )
    };
    parts
        .map(|it| module.opcode_of(it.1))
        .filter(is_open)
        .count()
}

/// Counts the variables that have an earlier one's binding, each that shares one and does not say
/// so, and the specialisation constants that have an earlier one's number.
fn clashes(module: &Indexed) -> usize {
    let ids = || module.globals().filter_map(|it| it.1.result);
    let slot = |id| {
        Some((
            module.decoration(id, DescriptorSet).unwrap_or(0),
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
