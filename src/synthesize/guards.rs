//! Bringing a value within the bounds that an operation needs.
//!
//! A guard stands between two operations that a compiler might have combined, so one is written
//! only for a value that is not known to be within the bounds.

use super::known::Value;
use super::needs::Bounds;
use super::style::Extra;
use super::writer::Writer;
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

impl Writer<'_> {
    /// Where no guard is allowed, a constant takes the value's place.
    pub fn guard(&mut self, value: Value, bounds: &Bounds) -> Value {
        if bounds.hold(value) {
            return value;
        }
        let guarded = match value.ty {
            ty if ty.is_integer() => self.guard_integer(value, bounds),
            ty if ty.is_float() => self.guard_float(value, bounds),
            _ => None,
        };
        guarded.unwrap_or_else(|| {
            self.defer(value, false);
            self.constant_within(value.ty, bounds)
        })
    }

    fn with_constant(&mut self, opcode: Op, value: Value, bits: u64) -> Option<Value> {
        self.allows(opcode).then(|| {
            let constant = self.uniform_constant(value.ty, bits);
            self.apply(opcode, value.ty, &[value, constant])
        })
    }

    fn guard_integer(&mut self, value: Value, bounds: &Bounds) -> Option<Value> {
        let (ty, least, span) = (value.ty, bounds.least, bounds.most - bounds.least);
        if value.known.most <= bounds.most && least == 1 && bounds.most % 2 == 1 {
            return self.with_constant(Op::BitwiseOr, value, 1);
        }
        let is_mask = span & span.wrapping_add(1) == 0;
        let above_zero = match self.dice.below(4) {
            _ if value.known.most <= span => value,
            0 if self.allows(Glsl::UMin) && ty.is_unsigned() => {
                let limit = self.uniform_constant(ty, span);
                self.apply(Glsl::UMin, ty, &[value, limit])
            }
            1 | 2 if !is_mask && span < 256 && ty.is_unsigned() => {
                self.with_constant(Op::UMod, value, span + 1)?
            }
            _ => {
                let mask = u64::MAX.checked_shr(span.leading_zeros() + u32::from(!is_mask));
                self.with_constant(Op::BitwiseAnd, value, mask.unwrap_or(0))?
            }
        };
        match least {
            0 => Some(above_zero),
            _ => self.with_constant(Op::IAdd, above_zero, least),
        }
    }

    fn guard_float(&mut self, value: Value, bounds: &Bounds) -> Option<Value> {
        let (ty, was) = (value.ty, value.known);
        let is_one_sided = bounds.high.is_infinite() && was.size <= bounds.size;
        if is_one_sided && self.allows(Glsl::FAbs) {
            let size = match was.low >= 0.0 {
                true => value,
                false => self.apply(Glsl::FAbs, ty, &[value]),
            };
            if bounds.low <= 0.0 {
                return Some(size);
            }
            let margin = self.float_constant(ty, 2.0 * bounds.low);
            return Some(self.apply(Op::FAdd, ty, &[size, margin]));
        }
        // Only `NClamp` is defined on a NaN that must be preserved.
        let function = match self.style.has(Extra::PreservedSpecials) || self.dice.percent(20) {
            true => Glsl::NClamp,
            false => Glsl::FClamp,
        };
        if !self.allows(function) {
            return None;
        }
        let (low, high) = (bounds.low.max(-bounds.size), bounds.high.min(bounds.size));
        let ends = [low, high].map(|it| self.float_constant(ty, it));
        let mut clamped = self.apply(function, ty, &[value, ends[0], ends[1]]);
        clamped.known = clamped.known.within(low, high);
        clamped.known.size = was.size.min(high.max(-low)).max(low);
        Some(clamped)
    }
}
