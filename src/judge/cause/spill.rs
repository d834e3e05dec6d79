//! Handing values to their users through variables.

use super::draft::{Change, Draft};
use super::scene::Scene;
use crate::ir::{Id, Instruction, Op};

/// `is_due` gets the positions of a value's definition, of its user, and of where that reads it.
pub fn store_operands(
    draft: &mut Draft,
    is_due: impl Fn(usize, usize, usize) -> bool,
) -> Vec<Change> {
    pass_operands(draft, Draft::through_variable, is_due)
}

fn pass_operands<'a>(
    draft: &mut Draft<'a>,
    pass: fn(&mut Draft<'a>, Id, Id) -> (Instruction, Id),
    is_due: impl Fn(usize, usize, usize) -> bool,
) -> Vec<Change> {
    use Op::{TypeArray, TypeMatrix, TypeStruct};
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let mut store = |at: usize, position: usize, value: Id| {
        let (source, ty) = (parent.position(value)?, parent.type_of(value)?);
        let place = draft.place_for(at, position)?;
        let is_data = scene.numeric(ty).is_some()
            || matches!(parent.opcode_of(ty), TypeArray | TypeMatrix | TypeStruct);
        if !is_data || !is_due(source, at, place) {
            return None;
        }
        let (store, stored) = pass(draft, value, ty);
        let change = Change::default().insert(parent.behind(source) + 1, vec![store]);
        let change = change.insert(place, draft.take());
        Some(change.pass(at, position, stored))
    };
    let uses = (parent.code()).flat_map(|(at, line)| line.id_operands().map(move |it| (at, it)));
    uses.filter_map(|(at, it)| store(at, it.0, it.1)).collect()
}

/// A new edge may lead round a definition. This is the module in which its users get it all the
/// same, or a zero by that edge. None if no user needs that.
pub fn with_stranded_values_stored(words: &[u32]) -> Option<Vec<u32>> {
    let scene = &Scene::new(words)?;
    let (mut draft, module) = (Draft::new(scene), &scene.module);
    let changes = pass_operands(
        &mut draft,
        Draft::through_zeroed_variable,
        |source, _, place| {
            let blocks = scene.block_at(source).zip(scene.block_at(place));
            blocks.is_some_and(|(from, to)| module.is_reachable(to) && !module.dominates(from, to))
        },
    );
    (!changes.is_empty()).then(|| draft.module_with(&changes))
}
