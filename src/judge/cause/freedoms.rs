//! What SPIR-V allows and shading languages do not, whichever instruction it shows in.

use std::collections::BTreeSet;

use super::draft::{Change, Draft};
use super::equivalents::{as_operation, without};
use super::operation::Operation::Glsl;
use crate::ir::spirv::GlslStd450Op::{FaceForward, Normalize, Reflect, Refract};
use crate::ir::{
    Decoration, ExecutionModel, Id, Instruction, Op, Opcode, Operand, StorageClass, op,
};

fn lanes(draft: &Draft, line: &Instruction) -> Option<u32> {
    Some(draft.scene.numeric(line.result_type?)?.lanes)
}

pub fn drop_scalar_geometry(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    let is_geometry = |it| {
        matches!(
            scene.operation(it),
            Glsl(FaceForward | Normalize | Reflect | Refract)
        )
    };
    let lines = scene.parent.code().filter(|it| is_geometry(it.1));
    let lines = Vec::from_iter(lines.filter(|it| lanes(draft, it.1) == Some(1)));
    lines
        .iter()
        .filter_map(|it| without(draft, it.0, &[]))
        .collect()
}

/// Writes "and" and "or" of vectors as selects.
pub fn select_vector_logic(draft: &mut Draft) -> Vec<Change> {
    let as_select = |(at, line): (usize, &Instruction)| {
        let (a, b) = (line.id_at(0), line.id_at(1));
        let operands = match line.opcode {
            Op::LogicalAnd => [a, b, a],
            Op::LogicalOr => [a, a, b],
            _ => return None,
        };
        let select = Instruction::value(Op::Select, line.result_type?, line.result?);
        (lanes(draft, line)? > 1).then(|| Change::setting(at, [select.ids(operands)]))
    };
    draft.scene.parent.code().filter_map(as_select).collect()
}

/// Has each atomic minimum or maximum go by the signedness of its type.
pub fn match_atomic_signs(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    let matched = |(at, line): (usize, &Instruction)| {
        let (operation, ty) = (scene.operation(line), scene.numeric(line.result_type?)?);
        let twin = operation
            .twin()
            .filter(|it| it.is_signed() == Some(ty.is_signed))?;
        Some(Change::setting(at, [as_operation(line, twin)]))
    };
    let atomics = scene.parent.code().filter(|it| it.1.opcode.is(op::ATOMIC));
    atomics.filter_map(matched).collect()
}

/// Only the fragment shader has to say that an integer is not interpolated.
pub fn mark_integers_flat(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let flatten = |(at, line): (usize, &Instruction)| {
        let (output, flat) = (line.id_at(0), Decoration::Flat);
        let is_due = line.opcode == Op::Decorate
            && line.word_at(1) == Decoration::Location as u32
            && parent.model() == Some(ExecutionModel::Vertex)
            && parent.storage_class(output) == Some(StorageClass::Output)
            && scene.numeric(parent.pointee(output)?)?.scalar == Op::TypeInt
            && parent.decoration(output, flat).is_none();
        let mark = Instruction::new(Op::Decorate)
            .id(output)
            .literal(flat as u32);
        is_due.then(|| Change::setting(at, [line.clone(), mark]))
    };
    parent.globals().filter_map(flatten).collect()
}

/// Whether no variable can hold what a line gives, and the line can be repeated anywhere.
fn gives_handle(draft: &Draft, line: &Instruction) -> bool {
    let ty = (line.result_type).map(|it| draft.scene.parent.opcode_of(it));
    let is_opaque = matches!(
        ty,
        Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    );
    line.opcode.is(op::CHAIN) || line.opcode == Op::Load && is_opaque
}

/// Writes a handle again, with those that it is made of.
fn repeat(draft: &mut Draft, value: Id, depth: usize) -> Option<Id> {
    let line = draft.scene.parent.definition(value);
    let mut line = line
        .filter(|it| depth > 0 && gives_handle(draft, it))?
        .clone();
    if let Some(base) = repeat(draft, line.id_at(0), depth - 1) {
        line.operands[0] = Operand::Id(base);
    }
    Some(draft.define(line))
}

/// Makes each pointer and image anew in the blocks that use it.
pub fn repeat_handles(draft: &mut Draft) -> Vec<Change> {
    const MOST_DEPTH: usize = 8;
    let (parent, mut changes) = (&draft.scene.parent, Vec::new());
    let label_at = |at| parent.block_at(at).map(|it| it.label);
    for (at, line) in parent.code().filter(|it| it.1.opcode != Op::Phi) {
        for (position, value) in line.id_operands() {
            if parent.position(value).and_then(label_at) != label_at(at)
                && let Some(near) = repeat(draft, value, MOST_DEPTH)
            {
                let change = Change::default().insert(at, draft.take());
                changes.push(change.pass(at, position, near));
            }
        }
    }
    changes
}

/// Passes through a variable each result of a subgroup that feeds what `?:`, `&&` or `||` would only
/// evaluate in some invocations.
pub fn store_sidelined_subgroup_results(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let (mut sidelined, mut changes) = (BTreeSet::new(), Vec::new());
    for (at, line) in Vec::from_iter(parent.code()).into_iter().rev() {
        let is_sidelined = line.result.is_some_and(|it| sidelined.contains(&it));
        let is_choice = matches!(line.opcode, Op::Select | Op::LogicalAnd | Op::LogicalOr);
        let is_computed = line.opcode.is(op::COMPUTES) || line.opcode == Op::ExtInst;
        if is_choice || is_sidelined && is_computed {
            let operands = scene.arguments(line).into_iter().map(|it| it.1);
            sidelined.extend(operands.skip(usize::from(!is_sidelined)));
        } else if is_sidelined
            && op::is_subgroup_operation(line.opcode)
            && let Some(ty) = line.result_type
        {
            let (result, code) = (draft.define(line.clone()), draft.take());
            let (store, stored) = draft.through_variable(result, ty);
            let change = draft.in_place_of(at, stored);
            changes.push(change.insert(at, [code, vec![store]].concat()));
        }
    }
    changes
}
