//! The rows for floats. An operand's bounds keep well clear of the edge of a function's domain, and
//! of where it is ill conditioned.

use super::numbers::{
    clamp, interpolate, inverse, matrix_product, pack_double, split, two_results,
};
use super::row::Relation::{Fixed, Free, Lane, Same};
use super::row::{Argument, Row, SAME, core, core_by, glsl, glsl_by, is_float_32};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op};
use crate::synthesize::needs::Need;
use crate::synthesize::recipe::Stage;
use crate::synthesize::types::{FLOAT, Scalar, Ty, UINT};

const EXACT: Argument = (Same, Need::Exact);
const SMALL: Argument = (Same, Need::Small);
const POSITIVE: Argument = (Same, Need::Positive);
const REMAINDER: &[Argument] = &[EXACT, (Same, Need::ExactDivisor)];

const fn within(low: f64, high: f64) -> Argument {
    (Same, Need::Within(low, high))
}

/// GLSL.std.450 has no transcendental function of a double.
fn is_short(ty: Ty) -> bool {
    ty.is_float() && ty.width() <= 32
}

fn is_one(ty: Ty) -> bool {
    ty.is_float() && !ty.is_vector()
}

fn is_several(ty: Ty) -> bool {
    ty.is_float() && ty.is_vector()
}

#[rustfmt::skip]
pub const ARITHMETIC: &[Row] = &[
    core(Op::FAdd, Ty::is_float, &[SAME, SAME]).weight(12),
    core(Op::FSub, Ty::is_float, &[SAME, SAME]).weight(12),
    core(Op::FMul, Ty::is_float, &[SAME, SAME]).weight(12),
    core(Op::FDiv, Ty::is_float, &[SAME, (Same, Need::Divisor)]).weight(9),
    core(Op::FNegate, Ty::is_float, &[SAME]).weight(6),
    core(Op::FRem, Ty::is_float, REMAINDER).last().weight(3),
    core(Op::FMod, Ty::is_float, REMAINDER).last().weight(3),
    core(Op::VectorTimesScalar, is_several, &[SAME, (Lane, Need::Any)]),
    glsl(Glsl::Fma, Ty::is_float, &[SAME, SAME, SAME]),
    glsl(Glsl::FMix, Ty::is_float, &[SMALL, SMALL, SMALL]),
];

#[rustfmt::skip]
pub const STEPS: &[Row] = &[
    glsl(Glsl::Round, Ty::is_float, &[EXACT]).last().weight(2),
    glsl(Glsl::RoundEven, Ty::is_float, &[EXACT]).weight(3),
    glsl(Glsl::Trunc, Ty::is_float, &[EXACT]).weight(3),
    glsl(Glsl::Floor, Ty::is_float, &[EXACT]),
    glsl(Glsl::Ceil, Ty::is_float, &[EXACT]).weight(3),
    glsl(Glsl::Fract, Ty::is_float, &[EXACT]).weight(3),
    glsl(Glsl::FAbs, Ty::is_float, &[SAME]),
    glsl(Glsl::FSign, Ty::is_float, &[EXACT]).weight(2),
    glsl(Glsl::FMin, Ty::is_float, &[SAME, SAME]),
    glsl(Glsl::FMax, Ty::is_float, &[SAME, SAME]),
    glsl(Glsl::NMin, Ty::is_float, &[SAME, SAME]).weight(2),
    glsl(Glsl::NMax, Ty::is_float, &[SAME, SAME]).weight(2),
    glsl_by(Glsl::FClamp, Ty::is_float, clamp).weight(3),
    glsl_by(Glsl::NClamp, Ty::is_float, clamp).weight(1),
    glsl(Glsl::Step, Ty::is_float, &[EXACT, EXACT]).weight(3),
    glsl(Glsl::SmoothStep, Ty::is_float, &[within(-3.0, 0.0), within(0.5, 4.0), SMALL]).weight(2),
    glsl_by(Glsl::ModfStruct, Ty::is_float, two_results).weight(1),
    glsl_by(Glsl::FrexpStruct, Ty::is_float, two_results).weight(1),
    glsl_by(Glsl::Modf, Ty::is_float, split).weight(1),
    glsl_by(Glsl::Frexp, Ty::is_float, split).weight(1),
    core(Op::QuantizeToF16, is_float_32, &[SMALL]).weight(1),
];

const EXPONENT: Argument = (
    Free(|it, to| it.scalar() == Scalar::Signed(32) && it.lanes() == to.lanes()),
    Need::Between(0, 3),
);

#[rustfmt::skip]
pub const POWERS: &[Row] = &[
    glsl(Glsl::Pow, is_short, &[within(0.25, 8.0), within(-2.0, 3.0)]),
    glsl(Glsl::Exp, is_short, &[SMALL]).weight(2),
    glsl(Glsl::Exp2, is_short, &[SMALL]).weight(2),
    glsl(Glsl::Log, is_short, &[POSITIVE]).weight(2),
    glsl(Glsl::Log2, is_short, &[POSITIVE]).weight(2),
    glsl(Glsl::Sqrt, Ty::is_float, &[(Same, Need::NonNegative)]).weight(6),
    glsl(Glsl::InverseSqrt, Ty::is_float, &[POSITIVE]).weight(2),
    glsl(Glsl::Ldexp, Ty::is_float, &[SAME, EXPONENT]).weight(1),
];

#[rustfmt::skip]
pub const ANGLES: &[Row] = &[
    glsl(Glsl::Radians, is_short, &[SAME]).weight(1),
    glsl(Glsl::Degrees, is_short, &[SMALL]).weight(1),
    glsl(Glsl::Sin, is_short, &[within(-3.0, 3.0)]).weight(2),
    glsl(Glsl::Cos, is_short, &[within(-3.0, 3.0)]).weight(2),
    glsl(Glsl::Tan, is_short, &[within(-1.25, 1.25)]).weight(1),
    glsl(Glsl::Asin, is_short, &[within(-0.75, 0.75)]).weight(1),
    glsl(Glsl::Acos, is_short, &[within(-0.75, 0.75)]).weight(1),
    glsl(Glsl::Atan, is_short, &[SAME]).weight(1),
    glsl(Glsl::Atan2, is_short, &[(Same, Need::Divisor), SAME]).weight(1),
    glsl(Glsl::Sinh, is_short, &[SMALL]).weight(1),
    glsl(Glsl::Cosh, is_short, &[SMALL]).weight(1),
    glsl(Glsl::Tanh, is_short, &[SMALL]).weight(1),
    glsl(Glsl::Asinh, is_short, &[SMALL]).weight(1),
    glsl(Glsl::Acosh, is_short, &[within(1.25, 8.0)]).weight(1),
    glsl(Glsl::Atanh, is_short, &[within(-0.75, 0.75)]).weight(1),
];

const VECTOR: Argument = (
    Free(|it, to| it.is_vector() && it.scalar() == to.scalar()),
    Need::Small,
);
const SQUARE: Argument = (
    Free(|it, to| is_square(it) && it.scalar() == to.scalar()),
    Need::Small,
);

fn is_square(ty: Ty) -> bool {
    matches!(ty, Ty::Matrix { columns, rows, .. } if columns == rows)
}

#[rustfmt::skip]
pub const GEOMETRY: &[Row] = &[
    core(Op::Dot, is_one, &[VECTOR, VECTOR]),
    core(Op::MatrixTimesScalar, Ty::is_matrix, &[SMALL, (Lane, Need::Small)]),
    core_by(Op::MatrixTimesVector, is_several, matrix_product),
    core_by(Op::VectorTimesMatrix, is_several, matrix_product),
    core_by(Op::MatrixTimesMatrix, Ty::is_matrix, matrix_product),
    core_by(Op::OuterProduct, Ty::is_matrix, matrix_product).weight(2),
    core_by(Op::Transpose, Ty::is_matrix, matrix_product),
    glsl(Glsl::Determinant, is_one, &[SQUARE]).weight(2),
    glsl_by(Glsl::MatrixInverse, is_square, inverse).with(&[Op::CompositeConstruct]).weight(2),
    glsl(Glsl::Length, is_one, &[VECTOR]).weight(2),
    glsl(Glsl::Distance, is_one, &[VECTOR, VECTOR]).weight(1),
    glsl(Glsl::Cross, |it| it.is_float() && it.lanes() == 3, &[SMALL, SMALL]).weight(2),
    glsl(Glsl::Normalize, Ty::is_float, &[(Same, Need::Divisor)]).weight(2),
    glsl(Glsl::FaceForward, Ty::is_float, &[SAME, EXACT, EXACT]).last().weight(1),
    glsl(Glsl::Reflect, Ty::is_float, &[SMALL, SMALL]).weight(1),
    glsl(Glsl::Refract, is_float_32, &[SMALL, SMALL, (Lane, Need::Within(0.25, 0.75))]).weight(1),
];

const TWO_FLOATS: &[Argument] = &[(Fixed(FLOAT.times(2)), Need::Small)];
const FOUR_FLOATS: &[Argument] = &[(Fixed(FLOAT.times(4)), Need::Small)];
const WORD: &[Argument] = &[(Fixed(UINT), Need::Any)];
/// Two halves that are neither denormal nor infinite nor NaN, as each lies between 1 and 2.
const HALVES: &[Argument] = &[(Fixed(UINT), Need::Between(0x3D00_3C00, 0x3D00_3FFF))];

#[rustfmt::skip]
pub const PACKING: &[Row] = &[
    glsl(Glsl::PackSnorm4x8, |it| it == UINT, FOUR_FLOATS).last().weight(1),
    glsl(Glsl::PackUnorm4x8, |it| it == UINT, FOUR_FLOATS).last().weight(1),
    glsl(Glsl::PackSnorm2x16, |it| it == UINT, TWO_FLOATS).last().weight(1),
    glsl(Glsl::PackUnorm2x16, |it| it == UINT, TWO_FLOATS).last().weight(1),
    glsl(Glsl::PackHalf2x16, |it| it == UINT, TWO_FLOATS).last().weight(1),
    glsl(Glsl::UnpackSnorm4x8, |it| it == FLOAT.times(4), WORD).weight(1),
    glsl(Glsl::UnpackUnorm4x8, |it| it == FLOAT.times(4), WORD).weight(1),
    glsl(Glsl::UnpackSnorm2x16, |it| it == FLOAT.times(2), WORD).weight(1),
    glsl(Glsl::UnpackUnorm2x16, |it| it == FLOAT.times(2), WORD).weight(1),
    glsl(Glsl::UnpackHalf2x16, |it| it == FLOAT.times(2), HALVES).weight(1),
    glsl_by(Glsl::PackDouble2x32, |it| is_one(it) && it.width() == 64, pack_double)
        .with(&[Op::CompositeConstruct]).weight(2),
    glsl_by(Glsl::UnpackDouble2x32, |it| it == UINT.times(2), pack_double).last().weight(2),
];

const fn derivative(opcode: Op) -> Row {
    core(opcode, is_float_32, &[SAME])
        .only_in(Stage::Fragment)
        .collective()
        .weight(8)
}

const fn chosen_derivative(opcode: Op) -> Row {
    derivative(opcode).needs(&[Capability::DerivativeControl])
}

const fn interpolation(function: Glsl) -> Row {
    glsl_by(function, is_float_32, interpolate)
        .only_in(Stage::Fragment)
        .needs(&[Capability::InterpolationFunction])
        .collective()
        .weight(1)
}

pub const DERIVATIVES: &[Row] = &[
    derivative(Op::DPdx).weight(16),
    derivative(Op::DPdy).weight(16),
    derivative(Op::Fwidth),
    chosen_derivative(Op::DPdxFine),
    chosen_derivative(Op::DPdyFine),
    chosen_derivative(Op::FwidthFine),
    chosen_derivative(Op::DPdxCoarse),
    chosen_derivative(Op::DPdyCoarse),
    chosen_derivative(Op::FwidthCoarse),
    interpolation(Glsl::InterpolateAtCentroid),
    interpolation(Glsl::InterpolateAtSample),
    interpolation(Glsl::InterpolateAtOffset),
];
