//! Constants, drawn where optimisations have their special cases: identities, powers of two, runs
//! of bits, the edges of types, and relatives of the constants nearby.

use super::known::{Known, Origin, Value};
use super::needs::{Bounds, Need};
use super::style::Extra;
use super::types::{Scalar, Ty, UINT};
use super::writer::Writer;
use crate::ir::build::{Declaration, Declare};
use crate::ir::{Decoration, Id, Instruction, Op};

/// Rust does not promise the bits of its own.
const QUIET_NAN: f64 = f64::from_bits(0x7FF8 << 48);

impl Writer<'_> {
    pub fn uint(&mut self, number: u32) -> Value {
        self.uniform_constant(UINT, number.into())
    }

    /// With the same bits in every scalar.
    pub fn uniform_constant(&mut self, ty: Ty, bits: u64) -> Value {
        if ty.is_composite() {
            let part = self.uniform_constant(self.shapes.part(ty, 0), bits);
            return self.composite_constant(ty, &vec![part; self.shapes.count(ty) as usize]);
        }
        let (type_id, bits) = (self.type_id(ty), bits & ty.scalar().mask());
        Value {
            id: self.scalar(type_id, bits).unwrap_or_default(),
            ty,
            known: Known::of_constant(ty.scalar(), bits),
        }
    }

    pub fn float_constant(&mut self, ty: Ty, number: f64) -> Value {
        self.uniform_constant(ty, ty.scalar().encode(number))
    }

    pub fn composite_constant(&mut self, ty: Ty, parts: &[Value]) -> Value {
        let all = parts.iter().map(|it| it.known).reduce(Known::or);
        let origin = all.map_or(Origin::Constant, |it| it.origin);
        let opcode = match origin {
            Origin::Constant => Op::ConstantComposite,
            _ => Op::SpecConstantComposite,
        };
        let (type_id, words) = (self.type_id(ty), Id::words(parts.iter().map(|it| it.id)));
        let known = all.filter(|_| !ty.is_aggregate());
        Value {
            id: self.declare(Declaration::of_value(opcode, type_id, &words)),
            ty,
            known: known.unwrap_or(Known::nothing(ty).from(origin)),
        }
    }

    pub fn any_constant(&mut self, ty: Ty) -> Value {
        self.constant_within(ty, &Need::Stored.bounds(ty.scalar(), ty.scalar()))
    }

    pub fn constant_within(&mut self, ty: Ty, bounds: &Bounds) -> Value {
        let zero = Value {
            id: Id::NONE,
            ty,
            known: match ty.is_aggregate() {
                true => Known::nothing(ty).from(Origin::Constant),
                false => Known::of_constant(ty.scalar(), 0),
            },
        };
        if self.sometimes(Extra::Nulls, 8) && bounds.hold(zero) && self.allows(Op::ConstantNull) {
            let type_id = self.type_id(ty);
            let id = self.null(type_id).unwrap_or_default();
            return Value { id, ..zero };
        }
        if !ty.is_composite() || ty.is_vector() && self.dice.percent(40) {
            let bits = self.bits_within(ty.scalar(), bounds);
            return self.uniform_constant(ty, bits);
        }
        let types = Vec::from_iter(self.shapes.parts(ty));
        let parts = Vec::from_iter(types.into_iter().map(|part| match ty.is_aggregate() {
            true => self.any_constant(part),
            false => self.constant_within(part, bounds),
        }));
        self.composite_constant(ty, &parts)
    }

    /// A scalar or vector that a pipeline may give any value, if that is allowed.
    pub fn spec_constant(&mut self, ty: Ty) -> Option<Value> {
        use Op::*;
        let forms = [
            SpecConstant,
            SpecConstantTrue,
            SpecConstantFalse,
            SpecConstantComposite,
        ];
        if ty.lanes() == 0 || !self.allows_all(&forms) {
            return None;
        }
        if ty.is_vector() {
            let mut parts = Vec::from_iter((1..ty.lanes()).map(|_| self.any_constant(ty.times(1))));
            let place = self.dice.below(ty.lanes()) as usize;
            parts.insert(place, self.spec_constant(ty.times(1))?);
            return Some(self.composite_constant(ty, &parts));
        }
        let (scalar, type_id) = (ty.scalar(), self.type_id(ty));
        let bits = self.bits_within(scalar, &Need::Small.bounds(scalar, scalar));
        let constant = match self.module.literal_for(type_id, bits) {
            Some(words) => Declaration::of_value(SpecConstant, type_id, &words).instruction(0),
            None => Instruction::value(forms[2 - bits as usize], type_id, Id::NONE),
        };
        let id = self.add_global(constant);
        self.decorate(id, Decoration::SpecId, &[self.spec_ids]);
        self.spec_ids += 1;
        let mut known = Known::of_input(ty).from(Origin::Specialised);
        known.fraction_bits = Known::of_constant(scalar, bits).fraction_bits.max(2);
        Some(Value { id, ty, known })
    }

    pub fn bits_within(&mut self, scalar: Scalar, bounds: &Bounds) -> u64 {
        if let Scalar::Float(_) = scalar {
            return scalar.encode(self.float_within(scalar, bounds));
        }
        let bits = self.integer(scalar, bounds) & scalar.mask();
        let (least, most) = (bounds.least, bounds.most);
        let bits = match self.dice.below(8) {
            _ if (least..=most).contains(&bits) => bits,
            0 => least,
            1 => most,
            _ if most > 255 && least <= 2 => 1 << self.dice.between(1, 6),
            _ => least + self.dice.next() % (most - least + 1),
        };
        match bounds.takes_either_sign && bits != 1 && self.dice.percent(25) {
            true => bits.wrapping_neg() & scalar.mask(),
            false => bits,
        }
    }

    /// What is known of a constant in this expression that is the same in all lanes.
    fn nearby_constant(&mut self, is_float: bool) -> Option<Value> {
        let fits = |it: &&Value| {
            let is_single = it.known.origin == Origin::Constant && it.known.least == it.known.most;
            is_single && it.ty.is_number() && it.ty.is_float() == is_float
        };
        let found = self.dice.any(self.tree.nearby.iter().filter(fits)).copied();
        found.filter(|_| self.dice.percent(if self.tree.is_chain { 50 } else { 35 }))
    }

    fn integer(&mut self, scalar: Scalar, bounds: &Bounds) -> u64 {
        let (width, sign) = (scalar.width(), scalar.mask() / 2 + 1);
        if let Some(relative) = self.nearby_constant(false) {
            let it = relative.ty.scalar().signed_value(relative.known.least) as u64;
            let power = 1u64.wrapping_shl(it as u32);
            let complement = u64::from(width).wrapping_sub(it);
            let steps = [
                it.wrapping_add(1),
                it.wrapping_sub(1),
                it.wrapping_neg(),
                !it,
            ];
            return match self.dice.below(8) {
                0..4 => it,
                4..7 => self.dice.pick(&steps),
                _ => self.dice.pick(&[complement, power, power.wrapping_sub(1)]),
            };
        }
        if bounds.most < 64 && self.dice.percent(50) {
            return self.dice.below(bounds.most as u32 + 1).into();
        }
        let places = if self.dice.percent(60) {
            width.min(6)
        } else {
            width
        };
        let power = 1u64 << self.dice.below(places);
        match self.dice.below(20) {
            0..6 => self.dice.pick(&[0, 0, 1, 1, u64::MAX, u64::MAX, 2]),
            6..9 => self.dice.between(2, 12).into(),
            9 => u64::from(self.dice.between(2, 12)).wrapping_neg(),
            10..13 => power << 1,
            13 => (power << 1).wrapping_sub(1),
            14 => self.dice.pick(&[power + 1, power.wrapping_neg(), !power]),
            15 => (power - 1) << self.dice.below(width),
            16 | 17 => self
                .dice
                .pick(&[sign, sign, sign - 1, sign - 1, sign + 1, !1]),
            18 => self
                .dice
                .pick(&[0xFF, 0xFFFF, 0x80, 0x8000, 0xFFFF_FFFF, 31, 32, 1 << 32]),
            _ => self.dice.next(),
        }
    }

    fn float_within(&mut self, scalar: Scalar, bounds: &Bounds) -> f64 {
        if self.sometimes(Extra::PreservedSpecials, 15) && bounds.takes_specials {
            return self
                .dice
                .pick(&[f64::INFINITY, f64::NEG_INFINITY, QUIET_NAN]);
        }
        let number = scalar.decode(scalar.encode(self.float(bounds)));
        let size = if bounds.takes_either_sign {
            number.abs()
        } else {
            number
        };
        let is_exact = Known::of_constant(scalar, scalar.encode(number)).is_exact(scalar);
        let is_moderate = number == 0.0 || (1.0 / 64.0..=bounds.size).contains(&number.abs());
        // A whole number is not rounded, however large it is.
        let is_exact = is_exact || number % 1.0 == 0.0;
        if (bounds.low..=bounds.high).contains(&size)
            && is_moderate
            && (is_exact || !bounds.is_exact)
        {
            return number;
        }
        let (low, high) = (bounds.low.max(-4.0), bounds.high.min(4.0));
        low + f64::from(self.dice.below(((high - low) * 4.0) as u32 + 1)) / 4.0
    }

    fn float(&mut self, bounds: &Bounds) -> f64 {
        if let Some(relative) = self.nearby_constant(true) {
            let it = relative.known.low;
            return self.dice.pick(&[it, it, it, -it, 1.0 / it, it + 1.0]);
        }
        let sign = self.dice.pick(&[1.0, 1.0, -1.0]);
        let has_signed_zeros = self.style.has(Extra::PreservedSpecials);
        let greatest_power = if bounds.size.is_finite() { 8 } else { 40 };
        match self.dice.below(16) {
            0 | 1 if has_signed_zeros => sign * 0.0,
            0 | 1 => 0.0,
            2..5 => sign,
            5 | 6 => sign * self.dice.pick(&[2.0, 2.0, 0.5]),
            7..9 => sign * f64::from(self.dice.between(2, 10)),
            9 | 10 => sign * (f64::from(self.dice.below(5)) + 0.5),
            11 | 12 => sign * f64::from(self.dice.between(1, 24)) / 4.0,
            13 => sign * libm::ldexp(0.125, self.dice.below(greatest_power) as i32),
            _ => sign * f64::from(self.dice.between(1, 99)) / self.dice.pick(&[10.0, 3.0, 100.0]),
        }
    }
}
