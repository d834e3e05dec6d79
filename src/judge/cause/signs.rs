//! Integer instructions whose types have another signedness than they work in, or than each other.
//!
//! SPIR-V allows this nearly everywhere, and the languages that it is translated to do not.

use super::draft::{Change, Draft};
use super::operation::Operation::{self, Core, Glsl};
use super::scene::Numeric;
use crate::ir::spirv::GlslStd450Op::{FindILsb, Ldexp};
use crate::ir::{Id, Instruction, Op, Opcode, Operand, op};

/// Whether it takes integers to be signed, where a shading language has it work on one kind only.
fn own_sign(operation: Operation) -> Option<bool> {
    let name = operation.to_string();
    let is_packing = name.starts_with("Pack") || name.starts_with("Unpack");
    let of_exponent = (operation == Glsl(Ldexp)).then_some(true);
    (operation.is_signed().or(of_exponent)).or(is_packing.then_some(false))
}

fn with_casts(draft: &mut Draft, at: usize, line: &Instruction) -> Option<Change> {
    let scene = draft.scene;
    let (operation, counts) = (scene.operation(line), [Core(Op::BitCount), Glsl(FindILsb)]);
    let sign = own_sign(operation);
    let takes_any = line.opcode.is(op::ANY_SIGN) || counts.contains(&operation);
    if sign.is_none() && !takes_any || line.opcode.is(op::ATOMIC) {
        return None;
    }
    let integer = |ty: Option<Numeric>| ty.filter(|it| it.scalar == Op::TypeInt);
    let result = integer(scene.numeric(line.result_type?));
    let of_integer =
        |(position, id): (usize, Id)| Some((position, id, integer(scene.numeric_of(id))?));
    let mut operands = Vec::from_iter(scene.arguments(line).into_iter().filter_map(of_integer));
    // A count of bits has a type of its own, and a subgroup's scope is no operand to speak of.
    match line.opcode {
        Op::ShiftRightLogical
        | Op::ShiftRightArithmetic
        | Op::ShiftLeftLogical
        | Op::BitFieldSExtract
        | Op::BitFieldUExtract => {
            operands.truncate(1);
        }
        Op::ExtInst => {}
        opcode if !opcode.is(op::COMPUTES) => operands = operands.get(1..2)?.to_vec(),
        _ => {}
    }
    if matches!(line.opcode, Op::SMulExtended | Op::UMulExtended) {
        return None;
    }
    let first = result.or(operands.first().map(|it| it.2))?;
    let is_signed = sign.unwrap_or(first.is_signed);
    operands.retain(|it| it.2.is_signed != is_signed);
    let result = result.filter(|it| it.is_signed != is_signed);
    if operands.is_empty() && result.is_none() {
        return None;
    }
    let mut plain = line.clone();
    for (position, id, ty) in operands {
        let ty = draft.ty(Numeric { is_signed, ..ty });
        plain.operands[position] = Operand::Id(draft.op(Op::Bitcast, ty, &[id]));
    }
    plain.result_type =
        (result.map(|it| draft.ty(Numeric { is_signed, ..it }))).or(line.result_type);
    let mut value = draft.define(plain);
    if result.is_some() {
        value = draft.op(Op::Bitcast, line.result_type?, &[value]);
    }
    Some(draft.in_place_of(at, value))
}

/// Has each work in its own signedness, between casts.
pub fn unmix(draft: &mut Draft) -> Vec<Change> {
    let code = draft.scene.parent.code();
    code.filter_map(|(at, line)| with_casts(draft, at, line))
        .collect()
}
