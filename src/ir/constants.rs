//! The values of constants. A specialization constant has none: it can be overridden.

use smallvec::SmallVec;

use super::{Id, Module, Op, Type};

impl Module {
    /// Whether the id is a constant or specialization constant of any form. `OpUndef` is not.
    #[inline]
    pub fn is_constant(&self, id: impl Into<Id>) -> bool {
        self.opcode_of(id).is_some_and(Op::is_constant)
    }

    /// The literal of an `OpConstant`, low word first.
    #[inline]
    pub fn constant_words(&self, id: impl Into<Id>) -> Option<&[u32]> {
        self.def(id)
            .filter(|&inst| self.opcode(inst) == Op::Constant)
            .map(|inst| self.words(inst))
    }

    /// The bits of a scalar constant, null and boolean ones included, cut to its width.
    pub fn scalar_bits(&self, id: impl Into<Id>) -> Option<u64> {
        let inst = self.def(id)?;
        let bits = match (self.opcode(inst), self.words(inst)) {
            (Op::ConstantFalse | Op::ConstantNull, _) => 0,
            (Op::ConstantTrue, _) => 1,
            (Op::Constant, &[low]) => u64::from(low),
            (Op::Constant, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        let width = match self.ty(self.result_type(inst)?) {
            Type::Bool => 1,
            Type::Int {
                width: width @ 1..=64,
                ..
            }
            | Type::Float {
                width: width @ 1..=64,
            } => width,
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - width))
    }

    /// The literal that gives an integer or float type these bits. A narrow signed integer is
    /// sign-extended, as SPIR-V requires.
    pub fn literal_for(&self, ty: Id, bits: u64) -> Option<SmallVec<[u32; 2]>> {
        let (width, signed) = match self.ty(ty) {
            Type::Int {
                width: width @ 1..=64,
                signed,
            } => (width, signed),
            Type::Float {
                width: width @ 1..=64,
            } => (width, false),
            _ => return None,
        };
        let spare = 64 - width;
        let bits = if signed {
            ((bits << spare) as i64 >> spare) as u64
        } else {
            bits << spare >> spare
        };
        let words = [bits as u32, (bits >> 32) as u32];
        Some(SmallVec::from_buf_and_len(
            words,
            width.div_ceil(32) as usize,
        ))
    }
}
