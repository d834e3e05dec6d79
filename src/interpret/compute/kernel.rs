//! The commonest component-wise operations, compiled once more for booleans and for numbers of 32
//! bits that need preserve nothing. Each is the general function with those as constants.

use super::lane::{Lane, LaneFunction};
use super::precision::Precision;
use super::{float, integer};
use crate::interpret::value::{Cell, Register, Registers, Scalar};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

/// Computes one lane. It takes the result's register, then those of the arguments.
pub type Kernel = fn(&mut Registers, Register, Register, Register, Register);

/// Integer operations go by the width alone.
const WORD: Scalar = Scalar::Unsigned(32);
const FLOAT: Scalar = Scalar::Float(32);
const BOOL: Scalar = Scalar::Bool;

/// What a kernel must take and give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    from: Scalar,
    into: Scalar,
    arguments: usize,
}

impl Form {
    pub fn new(from: Scalar, into: Scalar, arguments: usize, precision: Precision) -> Option<Self> {
        let [from, into] = [from, into].map(|it| match it {
            Scalar::Signed(width) => Scalar::Unsigned(width),
            other => other,
        });
        (precision == Precision::default()).then_some(Self {
            from,
            into,
            arguments,
        })
    }

    #[inline(always)]
    fn apply(self, function: LaneFunction, registers: &mut Registers, places: [Register; 4]) {
        let get = |at: usize| match at <= self.arguments {
            true => registers.get(places[at]),
            false => Cell::exact(0),
        };
        let lane = Lane {
            arguments: [get(1), get(2), get(3), Cell::exact(0)],
            from: self.from,
            into: self.into,
            precision: Precision::default(),
        };
        registers.set(places[0], function(&lane));
    }
}

/// Each row is a table of general functions, a form, and the operations that have it.
macro_rules! kernels {
    ($names:ident, $wanted:expr; $($table:path, $from:ident ^ $count:literal -> $into:ident: $($name:ident)*;)*) => {
        match $wanted {
            $($(($names::$name, Form { from: $from, into: $into, arguments: $count }) => {
                Some(|registers, to, a, b, c| {
                    let form = Form { from: $from, into: $into, arguments: $count };
                    form.apply(const { $table($names::$name).unwrap() }, registers, [to, a, b, c]);
                })
            })*)*
            _ => None,
        }
    };
}

pub fn core(opcode: Op, form: Form) -> Option<Kernel> {
    kernels! {
        Op, (opcode, form);
        integer::core, WORD ^ 1 -> WORD: SNegate Not;
        integer::core, WORD ^ 2 -> WORD: IAdd ISub IMul UDiv UMod SDiv SRem SMod;
        integer::core, WORD ^ 2 -> WORD: BitwiseAnd BitwiseOr BitwiseXor;
        integer::core, WORD ^ 2 -> WORD: ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic;
        integer::core, WORD ^ 2 -> BOOL: IEqual INotEqual;
        integer::core, WORD ^ 2 -> BOOL: ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual;
        integer::core, WORD ^ 2 -> BOOL: SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual;
        integer::core, BOOL ^ 1 -> BOOL: LogicalNot;
        integer::core, BOOL ^ 2 -> BOOL: LogicalAnd LogicalOr LogicalEqual LogicalNotEqual;
        float::core, FLOAT ^ 1 -> FLOAT: FNegate;
        float::core, FLOAT ^ 2 -> FLOAT: FAdd FSub FMul FDiv VectorTimesScalar MatrixTimesScalar;
        float::core, FLOAT ^ 2 -> BOOL: FOrdLessThan FOrdLessThanEqual;
        float::core, FLOAT ^ 2 -> BOOL: FOrdGreaterThan FOrdGreaterThanEqual;
        float::core, WORD ^ 1 -> FLOAT: ConvertSToF ConvertUToF;
    }
}

pub fn glsl(operation: Glsl, form: Form) -> Option<Kernel> {
    kernels! {
        Glsl, (operation, form);
        integer::glsl, WORD ^ 1 -> WORD: SAbs;
        integer::glsl, WORD ^ 2 -> WORD: UMin UMax SMin SMax;
        float::glsl, FLOAT ^ 1 -> FLOAT: FAbs;
        float::glsl, FLOAT ^ 2 -> FLOAT: FMin FMax;
        float::glsl, FLOAT ^ 3 -> FLOAT: Fma;
    }
}

/// It only moves a cell, so any form will do.
pub fn select(form: Form) -> Option<Kernel> {
    const FORM: Form = Form {
        from: BOOL,
        into: WORD,
        arguments: 3,
    };
    let kernel: Kernel =
        |registers, to, a, b, c| FORM.apply(integer::select, registers, [to, a, b, c]);
    (form.arguments == FORM.arguments).then_some(kernel)
}
