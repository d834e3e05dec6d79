//! Doing without one instruction: by others that compute the same, or else by anything of its type.
//!
//! The common ones have equivalents, since loops, indices and guards rest on them.

use super::draft::{Change, Draft};
use super::operation::Operation;
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Id, Instruction, Op, Opcode, op};

/// An operation, the one that gives the same on a negated second operand, and that negation.
const INVERSES: &[[Op; 3]] = &[
    [Op::IAdd, Op::ISub, Op::SNegate],
    [Op::FAdd, Op::FSub, Op::FNegate],
];

/// De Morgan's pairs, with their negation.
const DUALS: &[[Op; 3]] = &[
    [Op::BitwiseAnd, Op::BitwiseOr, Op::Not],
    [Op::LogicalAnd, Op::LogicalOr, Op::LogicalNot],
];

/// The row that starts with an opcode and its partner in either order, and that partner.
fn partner<const N: usize>(rows: &[[Op; N]], opcode: Op) -> Option<(Op, [Op; N])> {
    let row = rows.iter().find(|it| it[..2].contains(&opcode))?;
    Some((row[usize::from(row[0] == opcode)], *row))
}

fn core(draft: &mut Draft, opcode: Op, ty: Id, operands: &[Id]) -> Option<Id> {
    let of_truths = partner(&[[Op::LogicalEqual, Op::LogicalNotEqual]], opcode);
    if let Some(opposite) = op::opposite(opcode).or(of_truths.map(|it| it.0)) {
        let opposite = draft.op(opposite, ty, operands);
        return Some(draft.op(Op::LogicalNot, ty, &[opposite]));
    }
    if let (Some((inverse, [.., negate])), &[a, b]) = (partner(INVERSES, opcode), operands) {
        let negated = draft.op(negate, ty, &[b]);
        return Some(draft.op(inverse, ty, &[a, negated]));
    }
    if let (Some((dual, [.., not])), &[a, b]) = (partner(DUALS, opcode), operands) {
        let negated = [a, b].map(|it| draft.op(not, ty, &[it]));
        let dual = draft.op(dual, ty, &negated);
        return Some(draft.op(not, ty, &[dual]));
    }
    let null = draft.null(ty);
    Some(match (opcode, operands) {
        (Op::SNegate, &[a]) => draft.op(Op::ISub, ty, &[null, a]),
        (Op::FNegate, &[a]) => draft.op(Op::FSub, ty, &[null, a]),
        (Op::LogicalNot, &[a]) => draft.op(Op::LogicalEqual, ty, &[a, null]),
        (Op::Not, &[a]) => {
            let lanes = draft.scene.numeric(ty)?.lanes as usize;
            let one = draft.additions.constant(ty, &vec![1; lanes])?;
            let negated = draft.op(Op::ISub, ty, &[null, a]);
            draft.op(Op::ISub, ty, &[negated, one])
        }
        (Op::BitwiseXor, _) => {
            let parts = [Op::BitwiseOr, Op::BitwiseAnd].map(|it| draft.op(it, ty, operands));
            draft.op(Op::ISub, ty, &parts)
        }
        (Op::UMod | Op::SRem, &[a, b]) => {
            let divide = if opcode == Op::UMod {
                Op::UDiv
            } else {
                Op::SDiv
            };
            let quotient = draft.op(divide, ty, operands);
            let whole = draft.op(Op::IMul, ty, &[quotient, b]);
            draft.op(Op::ISub, ty, &[a, whole])
        }
        _ => return None,
    })
}

/// The lesser or the greater of two, by `comparison`.
fn choose(draft: &mut Draft, comparison: Op, ty: Id, pair: [Id; 2]) -> Option<Id> {
    let truths = draft.ty(draft.scene.numeric(ty)?.truths());
    let takes_first = draft.op(comparison, truths, &pair);
    let [a, b] = pair.map(|it| match draft.scene.parent.type_of(it) {
        Some(own) if own != ty => draft.op(Op::Bitcast, ty, &[it]),
        _ => it,
    });
    Some(draft.op(Op::Select, ty, &[takes_first, a, b]))
}

fn glsl(draft: &mut Draft, function: Glsl, ty: Id, operands: &[Id]) -> Option<Id> {
    let [less, greater] = match Operation::Glsl(function).is_signed()? {
        true => [Op::SLessThan, Op::SGreaterThan],
        false => [Op::ULessThan, Op::UGreaterThan],
    };
    match (function, operands) {
        (Glsl::SMin | Glsl::UMin, &[a, b]) => choose(draft, less, ty, [a, b]),
        (Glsl::SMax | Glsl::UMax, &[a, b]) => choose(draft, greater, ty, [a, b]),
        (Glsl::SClamp | Glsl::UClamp, &[x, least, most]) => {
            let raised = choose(draft, greater, ty, [x, least])?;
            choose(draft, less, ty, [raised, most])
        }
        (Glsl::SAbs, &[a]) => {
            let negated = draft.op(Op::SNegate, ty, &[a]);
            choose(draft, greater, ty, [a, negated])
        }
        _ => None,
    }
}

/// None if the line at a position has no equivalent here.
pub fn equivalent(draft: &mut Draft, at: usize) -> Option<Change> {
    let scene = draft.scene;
    let line = scene.parent.line(at);
    let operands = Vec::from_iter(scene.arguments(line).into_iter().map(|it| it.1));
    let value = match (scene.operation(line), line.result_type) {
        (Operation::Core(Op::CopyMemory), _) => {
            let value = draft.op(
                Op::Load,
                scene.parent.pointee(line.id_at(1))?,
                &[line.id_at(1)],
            );
            let store = Instruction::new(Op::Store).ids([line.id_at(0), value]);
            return Some(Change::setting(at, draft.take().into_iter().chain([store])));
        }
        (Operation::Core(Op::InBoundsAccessChain), Some(ty)) => {
            Some(draft.op(Op::AccessChain, ty, &operands))
        }
        (Operation::Core(opcode), Some(ty)) if opcode.is(op::COMPUTES) => {
            core(draft, opcode, ty, &operands)
        }
        (Operation::Glsl(function), Some(ty)) => glsl(draft, function, ty, &operands),
        _ => None,
    };
    let Some(value) = value else {
        draft.take();
        return None;
    };
    Some(draft.in_place_of(at, value))
}

/// The line with another operation, which takes the same operands.
pub fn as_operation(line: &Instruction, operation: Operation) -> Instruction {
    let mut line = line.clone();
    match (operation, line.operands.get_mut(1)) {
        (Operation::Core(opcode), _) => line.opcode = opcode,
        (Operation::Glsl(function), Some(number)) => {
            *number = crate::ir::Operand::Literal(function as u32);
        }
        (Operation::Glsl(_), None) => {}
    }
    line
}

/// Takes the line at a position away. Its result still depends on its operands where their types
/// allow, so that a fault in those can still be seen. None of `shunned` takes its place.
pub fn without(draft: &mut Draft, at: usize, shunned: &[Operation]) -> Option<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let line = parent.line(at);
    let Some(ty) = line.result_type else {
        let end = match parent.block_at(at).filter(|it| it.terminator == at) {
            None => return Some(Change::setting(at, [])),
            Some(block) => parent.line(block.function).result_type?,
        };
        return Some(Change::setting(
            at,
            [match parent.opcode_of(end) {
                Op::TypeVoid => Instruction::new(Op::Return),
                _ => Instruction::new(Op::ReturnValue).id(draft.null(end)),
            }],
        ));
    };
    if at < parent.start_of_code {
        let null = Instruction::value(Op::ConstantNull, ty, line.result?);
        return Some(Change::setting(at, [null]));
    }
    // These demand a signedness of their types.
    let is_strict = |it: &Operation| {
        use Op::*;
        matches!(
            it,
            Operation::Core(UDiv | UMod | UConvert | ConvertFToU | UMulExtended)
        )
    };
    let twin = scene.operation(line).twin();
    if let Some(twin) = twin.filter(|it| !is_strict(it) && !shunned.contains(it)) {
        return Some(Change::setting(at, [as_operation(line, twin)]));
    }
    if line.opcode == Op::Phi || matches!(parent.opcode_of(ty), Op::TypePointer | Op::TypeVoid) {
        return None;
    }
    let blend = scene.numeric(ty).map(|it| match it.scalar {
        Op::TypeInt => Op::BitwiseXor,
        Op::TypeFloat => Op::FAdd,
        _ => Op::LogicalNotEqual,
    });
    let blend = blend.filter(|it| !shunned.contains(&Operation::Core(*it)));
    let operands = scene.arguments(line).into_iter().map(|it| it.1);
    let alike = operands.filter(|&it| parent.type_of(it) == Some(ty));
    let value = alike.reduce(|a, b| blend.map_or(a, |it| draft.op(it, ty, &[a, b])));
    let value = value.unwrap_or_else(|| draft.null(ty));
    Some(draft.in_place_of(at, value))
}

/// Takes away each cast that splits lanes or joins them.
pub fn drop_reshaping_casts(draft: &mut Draft) -> Vec<Change> {
    let scene = draft.scene;
    let lanes = |value: Id| scene.numeric_of(value).map(|it| it.lanes);
    let casts = scene.parent.code().filter(|it| it.1.opcode == Op::Bitcast);
    casts
        .filter(|(_, it)| it.result.and_then(lanes) != lanes(it.id_at(0)))
        .filter_map(|(at, _)| without(draft, at, &[]))
        .collect()
}
