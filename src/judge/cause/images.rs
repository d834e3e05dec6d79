//! What lookups in images of any kind may have in common.

use super::draft::{Change, Draft};
use super::equivalents::as_operation;
use super::operation::Operation;
use crate::ir::spirv::Dim;
use crate::ir::{Id, Instruction, Op, Opcode, op};

/// Has each lookup that rounds a float to a layer look in the first.
pub fn take_first_layers(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let mut rewrite = |at: usize, line: &Instruction| {
        let sampled = parent.definition(parent.type_of(line.id_at(0))?);
        let image = parent.definition(
            sampled
                .filter(|it| it.opcode == Op::TypeSampledImage)?
                .id_at(0),
        );
        let lane = match Dim::from_u32(image.filter(|it| it.word_at(3) == 1)?.word_at(1))? {
            Dim::Dim1D => 1,
            Dim::DimCube => 3,
            _ => 2,
        };
        let (coordinate, source) = (line.id_at(1), parent.definition(line.id_at(1))?);
        let is_first = source.opcode == Op::CompositeInsert
            && source.word_at(2) == lane
            && parent
                .literal(source.id_at(0))
                .is_some_and(|it| it.bits == 0);
        let ty = source.result_type.filter(|_| !is_first)?;
        let zero = draft.null(parent.definition(ty)?.id_at(0));
        let insert = Instruction::value(Op::CompositeInsert, ty, Id::NONE).ids([zero, coordinate]);
        let first = draft.define(insert.literal(lane));
        Some(
            Change::default()
                .insert(at, draft.take())
                .pass(at, 1, first),
        )
    };
    let lookups = scene
        .parent
        .code()
        .filter(|it| it.1.opcode.is(op::READS_IMAGE));
    lookups.filter_map(|(at, line)| rewrite(at, line)).collect()
}

/// Makes a plain lookup of each sparse one. No image that a shader is given lacks a texel.
pub fn look_up_densely(draft: &mut Draft) -> Vec<Change> {
    let parent = &draft.scene.parent;
    let (mut change, mut has_any) = (Change::default(), false);
    for (at, line) in parent.code() {
        let name = Operation::Core(line.opcode).to_string();
        let (Some(rest), Some(ty)) = (name.strip_prefix("ImageSparse"), line.result_type) else {
            continue;
        };
        let value = match (
            Operation::named(&format!("Image{rest}")),
            parent.definition(ty),
        ) {
            (Some(plain), Some(pair)) => {
                let (code, result_type) = (draft.null(pair.id_at(0)), Some(pair.id_at(1)));
                let texel = draft.define(Instruction {
                    result_type,
                    ..as_operation(line, plain)
                });
                draft.op(Op::CompositeConstruct, ty, &[code, texel])
            }
            // The test of a lookup's code.
            _ => {
                let no = draft.null(ty);
                draft.op(Op::LogicalNot, ty, &[no])
            }
        };
        // A code means nothing without its lookup, so all go at once.
        (change, has_any) = (change.and(draft.in_place_of(at, value)), true);
    }
    Vec::from_iter(has_any.then_some(change))
}
