//! Operations that cancel, absorb or distribute over each other, so that an optimiser has rules
//! for one that takes the result of another.

use crate::ir::Op::{self, *};
use crate::ir::spirv::GlslStd450Op::{self as Glsl, *};
use crate::synthesize::allowed::Code;

#[rustfmt::skip]
const KIN: &[(&[Op], &[Glsl])] = &[
    (&[IAdd, ISub, SNegate, Not, IMul], &[]),
    (&[IMul, UDiv, SDiv, UMod, SRem, SMod, SNegate], &[]),
    (&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic, BitwiseAnd], &[]),
    (&[BitwiseAnd, BitwiseOr, BitwiseXor, Not], &[]),
    (&[BitFieldInsert, BitFieldUExtract, BitFieldSExtract, BitReverse], &[]),
    (&[], &[UMin, UMax, UClamp]),
    (&[SNegate], &[SMin, SMax, SClamp, SAbs]),
    (&[UConvert, SConvert, FConvert, ConvertFToU, ConvertFToS, ConvertUToF, ConvertSToF, Bitcast], &[]),
    (&[FAdd, FSub, FMul, FDiv, FNegate], &[]),
    (&[FMul, FDiv], &[Sqrt, InverseSqrt, Pow, FAbs]),
    (&[], &[Exp, Exp2, Log, Log2, Pow]),
    (&[FNegate, ConvertFToS], &[Floor, Ceil, Trunc, RoundEven, Fract, FAbs]),
    (&[FNegate], &[FMin, FMax, NMin, NMax, FClamp, FAbs]),
    (&[FNegate], &[Sin, Cos, Tan, Radians, Degrees]),
    (&[CompositeExtract, CompositeInsert, CompositeConstruct, VectorShuffle, VectorExtractDynamic, VectorInsertDynamic], &[]),
    (&[Transpose, MatrixTimesScalar, MatrixTimesVector, VectorTimesMatrix, MatrixTimesMatrix], &[Determinant]),
];

pub fn are_kin(a: Code, b: Code) -> bool {
    a == b
        || KIN.iter().any(|&(core, glsl)| {
            [a, b].iter().all(|it| match it {
                Code::Core(opcode) => core.contains(opcode),
                Code::Glsl(function) => glsl.contains(function),
            })
        })
}
