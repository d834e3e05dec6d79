//! The rows for integers, booleans and conversions.

use super::numbers::{bit_cast, bit_field, clamp, dot_product, two_results};
use super::row::Relation::{AnySign, Count, Free, Same};
use super::row::{ANY_SIGN, Argument, Row, SAME, core, core_by, glsl, glsl_by, is_integer_32};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op};
use crate::synthesize::needs::Need;
use crate::synthesize::types::{BOOL, Ty};

const TWO: &[Argument] = &[ANY_SIGN, ANY_SIGN];
const UNSIGNED_DIVISION: &[Argument] = &[SAME, (Same, Need::NonZero)];
/// Vulkan leaves the result undefined if either is negative.
const SIGNED_REMAINDER: &[Argument] = &[(AnySign, Need::NonNegative), (AnySign, Need::Positive)];
const SHIFT: &[Argument] = &[ANY_SIGN, (Count, Need::ShiftCount)];

#[rustfmt::skip]
pub const ARITHMETIC: &[Row] = &[
    core(Op::IAdd, Ty::is_integer, TWO).weight(12),
    core(Op::ISub, Ty::is_integer, TWO).weight(12),
    core(Op::IMul, Ty::is_integer, TWO).weight(12),
    core(Op::SNegate, Ty::is_integer, &[ANY_SIGN]).signed().weight(6),
    core(Op::UDiv, Ty::is_unsigned, UNSIGNED_DIVISION).weight(8),
    core(Op::UMod, Ty::is_unsigned, UNSIGNED_DIVISION).weight(6),
    core(Op::SDiv, Ty::is_integer, &[ANY_SIGN, (AnySign, Need::Divisor)]).signed().weight(8),
    core(Op::SRem, Ty::is_integer, SIGNED_REMAINDER).signed().weight(3),
    core(Op::SMod, Ty::is_integer, SIGNED_REMAINDER).signed().weight(3),
    core_by(Op::IAddCarry, Ty::is_unsigned, two_results).weight(1),
    core_by(Op::ISubBorrow, Ty::is_unsigned, two_results).weight(1),
    core_by(Op::UMulExtended, Ty::is_unsigned, two_results).weight(1),
    core_by(Op::SMulExtended, Ty::is_integer, two_results).signed().weight(1),
];

#[rustfmt::skip]
pub const BITS: &[Row] = &[
    core(Op::BitwiseAnd, Ty::is_integer, TWO).weight(9),
    core(Op::BitwiseOr, Ty::is_integer, TWO).weight(9),
    core(Op::BitwiseXor, Ty::is_integer, TWO).weight(9),
    core(Op::Not, Ty::is_integer, &[ANY_SIGN]).weight(5),
    core(Op::ShiftLeftLogical, Ty::is_integer, SHIFT).weight(12),
    core(Op::ShiftRightLogical, Ty::is_integer, SHIFT).unsigned().weight(10),
    core(Op::ShiftRightArithmetic, Ty::is_integer, SHIFT).signed().weight(10),
];

/// Vulkan has these for 32 bits only.
#[rustfmt::skip]
pub const BIT_FIELDS: &[Row] = &[
    core_by(Op::BitFieldInsert, is_integer_32, bit_field),
    core_by(Op::BitFieldUExtract, is_integer_32, bit_field).unsigned(),
    core_by(Op::BitFieldSExtract, is_integer_32, bit_field).signed(),
    core(Op::BitReverse, is_integer_32, &[SAME]).weight(2),
    core(Op::BitCount, is_integer_32, &[ANY_SIGN]).weight(2),
    glsl(Glsl::FindILsb, is_integer_32, &[ANY_SIGN]).weight(3),
    glsl(Glsl::FindUMsb, is_integer_32, &[ANY_SIGN]).unsigned().weight(3),
    glsl(Glsl::FindSMsb, is_integer_32, &[ANY_SIGN]).signed().weight(3),
];

#[rustfmt::skip]
pub const ORDER: &[Row] = &[
    glsl(Glsl::SAbs, Ty::is_integer, &[ANY_SIGN]).signed().weight(7),
    glsl(Glsl::SSign, Ty::is_integer, &[ANY_SIGN]).signed().weight(2),
    glsl(Glsl::UMin, Ty::is_integer, TWO).unsigned().weight(7),
    glsl(Glsl::UMax, Ty::is_integer, TWO).unsigned().weight(7),
    glsl(Glsl::SMin, Ty::is_integer, TWO).signed().weight(7),
    glsl(Glsl::SMax, Ty::is_integer, TWO).signed().weight(7),
    glsl_by(Glsl::UClamp, Ty::is_integer, clamp).unsigned().weight(3),
    glsl_by(Glsl::SClamp, Ty::is_integer, clamp).signed().weight(3),
];

fn integers(operand: Ty, result: Ty) -> bool {
    operand.is_integer() && operand.lanes() == result.lanes()
}

fn floats(operand: Ty, result: Ty) -> bool {
    operand.is_float() && operand.lanes() == result.lanes()
}

const INTEGERS: &[Argument] = &[(Free(integers), Need::Any); 2];
const FLOATS: &[Argument] = &[(Free(floats), Need::Compared); 2];
const BOOLEANS: &[Argument] = &[(Free(|it, _| it.is_bool() && it.is_vector()), Need::Any)];

#[rustfmt::skip]
pub const COMPARISONS: &[Row] = &[
    core(Op::IEqual, Ty::is_bool, INTEGERS).weight(5),
    core(Op::INotEqual, Ty::is_bool, INTEGERS).weight(5),
    core(Op::ULessThan, Ty::is_bool, INTEGERS).unsigned().weight(8),
    core(Op::ULessThanEqual, Ty::is_bool, INTEGERS).unsigned(),
    core(Op::UGreaterThan, Ty::is_bool, INTEGERS).unsigned(),
    core(Op::UGreaterThanEqual, Ty::is_bool, INTEGERS).unsigned(),
    core(Op::SLessThan, Ty::is_bool, INTEGERS).signed().weight(8),
    core(Op::SLessThanEqual, Ty::is_bool, INTEGERS).signed(),
    core(Op::SGreaterThan, Ty::is_bool, INTEGERS).signed(),
    core(Op::SGreaterThanEqual, Ty::is_bool, INTEGERS).signed(),
    core(Op::FOrdEqual, Ty::is_bool, FLOATS).weight(3),
    core(Op::FOrdNotEqual, Ty::is_bool, FLOATS).weight(2),
    core(Op::FOrdLessThan, Ty::is_bool, FLOATS),
    core(Op::FOrdLessThanEqual, Ty::is_bool, FLOATS).weight(3),
    core(Op::FOrdGreaterThan, Ty::is_bool, FLOATS).weight(3),
    core(Op::FOrdGreaterThanEqual, Ty::is_bool, FLOATS).weight(3),
    core(Op::FUnordEqual, Ty::is_bool, FLOATS).weight(1),
    core(Op::FUnordNotEqual, Ty::is_bool, FLOATS).weight(2),
    core(Op::FUnordLessThan, Ty::is_bool, FLOATS).weight(1),
    core(Op::FUnordLessThanEqual, Ty::is_bool, FLOATS).weight(1),
    core(Op::FUnordGreaterThan, Ty::is_bool, FLOATS).weight(1),
    core(Op::FUnordGreaterThanEqual, Ty::is_bool, FLOATS).weight(1),
    core(Op::IsNan, Ty::is_bool, &[(Free(floats), Need::Any)]).weight(1),
    core(Op::IsInf, Ty::is_bool, &[(Free(floats), Need::Any)]).weight(1),
    core(Op::LogicalNot, Ty::is_bool, &[SAME]).weight(12),
    core(Op::LogicalAnd, Ty::is_bool, &[SAME, SAME]).weight(6),
    core(Op::LogicalOr, Ty::is_bool, &[SAME, SAME]).weight(6),
    core(Op::LogicalEqual, Ty::is_bool, &[SAME, SAME]).weight(2),
    core(Op::LogicalNotEqual, Ty::is_bool, &[SAME, SAME]).weight(2),
    core(Op::Any, |it| it == BOOL, BOOLEANS).weight(2),
    core(Op::All, |it| it == BOOL, BOOLEANS).weight(2),
];

const OTHER_INTEGER: &[Argument] = &[(
    Free(|it, to| integers(it, to) && it.width() != to.width()),
    Need::Any,
)];
const OTHER_FLOAT: &[Argument] = &[(
    Free(|it, to| floats(it, to) && it.width() != to.width()),
    Need::Any,
)];
const FROM_FLOAT: &[Argument] = &[(Free(floats), Need::Convertible)];
const FROM_INTEGER: &[Argument] = &[(Free(integers), Need::Convertible)];

#[rustfmt::skip]
pub const CONVERSIONS: &[Row] = &[
    core(Op::UConvert, Ty::is_unsigned, OTHER_INTEGER).unsigned().weight(12),
    core(Op::SConvert, Ty::is_integer, OTHER_INTEGER).signed().weight(12),
    core(Op::FConvert, Ty::is_float, OTHER_FLOAT).weight(12),
    core(Op::ConvertFToU, Ty::is_unsigned, FROM_FLOAT).weight(5),
    core(Op::ConvertFToS, Ty::is_integer, FROM_FLOAT).signed().weight(6),
    core(Op::ConvertUToF, Ty::is_float, FROM_INTEGER).unsigned().weight(5),
    core(Op::ConvertSToF, Ty::is_float, FROM_INTEGER).signed().weight(6),
    core_by(Op::Bitcast, Ty::is_number, bit_cast).weight(6),
];

const fn dot(opcode: Op, gives: fn(Ty) -> bool) -> Row {
    core_by(opcode, gives, dot_product)
        .since(6)
        .needs(&[Capability::DotProduct])
        .weight(1)
}

fn is_one(ty: Ty) -> bool {
    ty.is_integer() && !ty.is_vector()
}

fn is_word(ty: Ty) -> bool {
    is_integer_32(ty) && !ty.is_vector()
}

pub const DOT_PRODUCTS: &[Row] = &[
    dot(Op::SDot, is_one).signed().weight(2),
    dot(Op::SUDot, is_one).signed().weight(2),
    dot(Op::UDot, |it| is_one(it) && it.is_unsigned()).weight(2),
    dot(Op::SDotAccSat, is_word).signed(),
    dot(Op::SUDotAccSat, is_word).signed(),
    dot(Op::UDotAccSat, |it| is_word(it) && it.is_unsigned()),
];
