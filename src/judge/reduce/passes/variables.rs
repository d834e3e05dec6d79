//! Passes that put values in the place of variables.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::ports::place;
use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op, StorageClass};
use crate::judge::reduce::listing::targets;

/// Replaces a load by what was last stored there, in the order of the lines.
pub fn forward_stores(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let (mut stored, mut edits) = (FxHashMap::default(), Vec::new());
    for (at, line) in parent.lines() {
        match (line.opcode, line.result) {
            (Op::Function, _) => stored.clear(),
            (Op::Store, _) => drop(stored.insert(place(parent, line.id_at(0)), line.id_at(1))),
            (Op::Load, Some(value)) => {
                let variable = parent.definition(line.id_at(0));
                let variable = variable.filter(|it| it.opcode == Op::Variable);
                let initial = variable.and_then(|it| it.id_at(1).non_zero());
                let latest = stored.get(&place(parent, line.id_at(0))).copied();
                edits.extend(latest.or(initial).map(|it| Edit::replacing(at, value, it)));
            }
            _ => {}
        }
    }
    edits
}

/// The positions of the lines that use each variable that only the shader sees.
pub fn users(parent: &Parent) -> BTreeMap<Id, Vec<usize>> {
    use StorageClass::{Function, Private, Workgroup};
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (at, line) in parent.code() {
        for (_, id) in line.id_operands() {
            if parent.opcode_of(id) == Op::Variable
                && matches!(
                    parent.storage_class(id),
                    Some(Function | Private | Workgroup)
                )
            {
                users.entry(id).or_default().push(at);
            }
        }
    }
    users
}

/// The position of the function that holds all of some lines.
pub fn only_function(parent: &Parent, positions: &[usize]) -> Option<usize> {
    let function = |at: &usize| Some(parent.block_at(*at)?.function);
    function(positions.first()?).filter(|&it| positions.last().and_then(function) == Some(it))
}

/// Drops each phi that has only one value besides its own, and tells what it stands for.
fn drop_trivial(phis: &mut Vec<(usize, Instruction)>) -> FxHashMap<Id, Id> {
    let mut aliases = FxHashMap::default();
    loop {
        let before = phis.len();
        phis.retain(|(_, phi)| {
            let resolved = |id| std::iter::successors(Some(id), |it| aliases.get(it).copied());
            let values = phi
                .id_operands()
                .step_by(2)
                .filter_map(|it| resolved(it.1).last());
            let others = BTreeSet::from_iter(values.filter(|&it| Some(it) != phi.result));
            let only = phi
                .result
                .zip(others.first().copied().filter(|_| others.len() == 1));
            aliases.extend(only);
            only.is_none()
        });
        if phis.len() == before {
            return aliases;
        }
    }
}

/// For a variable that one function loads and stores whole. Phis join what the ways leave in it.
pub fn to_values(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut sources = FxHashMap::<Id, BTreeSet<Id>>::default();
    for block in &parent.blocks {
        for target in targets(parent.line(block.terminator)) {
            sources.entry(target).or_default().insert(block.label);
        }
    }
    let promote = |(variable, users): (Id, Vec<usize>)| {
        let is_access = |&at: &usize| matches!(parent.line(at).opcode, Op::Load | Op::Store);
        let function = only_function(parent, &users).filter(|_| users.iter().all(is_access))?;
        let (ty, initializer) = (
            parent.pointee(variable)?,
            parent.definition(variable)?.id_at(1),
        );
        let initial = initializer.non_zero().or_else(|| additions.zero(ty))?;
        let mut edit = Edit::default().remove_all(users.iter().copied());
        let (mut at_ends, mut joins) = (FxHashMap::default(), Vec::new());
        let mut users = users.into_iter().peekable();
        // A block with one source comes after it.
        for block in parent.blocks_in(function) {
            let mut value = match sources.get(&block.label) {
                Some(sources) if sources.len() > 1 => {
                    joins.push((block, sources, additions.fresh()));
                    joins.last()?.2
                }
                only => only
                    .and_then(|it| at_ends.get(it.first()?).copied())
                    .unwrap_or(initial),
            };
            while let Some(line) = users.next_if(|at| block.lines.contains(at)) {
                match parent.line(line).result {
                    Some(loaded) => edit = edit.rename(loaded, value),
                    None => value = parent.line(line).id_at(1),
                }
            }
            at_ends.insert(block.label, value);
        }
        let mut phis = Vec::from_iter(joins.into_iter().map(|(block, sources, result)| {
            let pairs = sources
                .iter()
                .map(|it| (*at_ends.get(it).unwrap_or(&initial), *it));
            (block.lines.start, Instruction::phi(ty, result, pairs))
        }));
        let aliases = BTreeMap::from_iter(drop_trivial(&mut phis));
        edit = aliases
            .into_iter()
            .fold(edit, |edit, it| edit.rename(it.0, it.1));
        let add = |edit: Edit, (at, phi)| edit.insert(at, phi);
        Some(phis.into_iter().fold(edit, add))
    };
    users(parent).into_iter().filter_map(promote).collect()
}
