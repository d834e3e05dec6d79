//! Component-wise operations on floats, computed in `f64` and rounded once.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::f64::consts::PI;

use super::estimate::{Estimate, SLACK};
use super::lane::{Lane, LaneFunction};
use super::precision::Precision;
use crate::interpret::value::{Cell, Scalar, Taint};
use crate::ir::Op;
use crate::ir::spirv::GlslStd450Op as Glsl;

impl Lane {
    #[inline(always)]
    fn under(&self, precision: Precision, index: usize) -> Estimate {
        Estimate::of(self.arguments[index], self.from, precision)
    }

    /// An argument of an operation that must respect every execution mode.
    #[inline(always)]
    fn strict(&self, index: usize) -> Estimate {
        self.under(self.precision, index)
    }

    /// Of one that need respect only `DenormPreserve`.
    #[inline(always)]
    fn finite(&self, index: usize) -> Estimate {
        self.under(self.precision.without_specials(), index)
    }

    /// Of one that need respect none.
    fn loose(&self, index: usize) -> Estimate {
        self.under(self.precision.loose(), index)
    }

    /// Of one that is defined on NaN, and may take either zero for the other.
    fn ordered(&self, index: usize) -> Estimate {
        self.under(self.precision.without_zero_signs(), index)
    }

    #[inline(always)]
    fn compare(&self, holds: impl Fn(Option<Ordering>) -> bool) -> Cell {
        let (order, taint) = self.strict(0).compared(self.strict(1));
        Cell::new(holds(order).into(), taint)
    }

    fn classify(&self, holds: impl Fn(f64, f64) -> bool) -> Cell {
        let (a, b) = (self.strict(0), self.strict(1));
        let taint = (a.taint | b.taint).without(Taint::INEXACT);
        Cell::new(holds(a.value, b.value).into(), taint)
    }

    fn of_integer(&self, value: f64) -> Cell {
        let integer = Estimate::of(self.bits(0), self.into, self.precision);
        // An integer of more than 53 bits was already rounded on its way to `f64`.
        let is_rounded = value.abs() >= (1u64 << 53) as f64;
        Estimate { value, ..integer }
            .converted(self.into, is_rounded)
            .cell()
    }

    fn truncated(&self, signed: bool) -> Cell {
        let number = self.loose(0);
        let whole = number.stepped(libm::trunc);
        let half = self.into.sign_bit() as f64;
        let bits = match signed {
            true => (-half..half)
                .contains(&whole.value)
                .then_some(whole.value as i64 as u64),
            false => (0.0..2.0 * half)
                .contains(&whole.value)
                .then_some(whole.value as u64),
        };
        // Devices disagree on an unsigned conversion from between -1 and 0.
        let whole = whole.unstable_if(!signed && bits.is_some() && number.bounds()[0] < 0.0);
        let taint = whole.taint.unbounded() | Taint::UNDEFINED.when(bits.is_none());
        Cell::new(bits.unwrap_or(0) & self.into.mask(), taint)
    }
}

impl Estimate {
    fn converted(self, into: Scalar, is_rounded: bool) -> Self {
        let it = Self {
            scalar: into,
            ..self
        };
        let is_kept = into.decode(into.encode(self.value)) == self.value
            && (into.is_ordinary(self.value) || self.precision.denormals);
        if !self.value.is_finite() || is_kept && self.is_exact() && !is_rounded {
            return it;
        }
        let rounding = SLACK * it.format().epsilon * self.value.abs();
        it.becomes(self.value, self.radius + rounding)
    }

    /// An implementation may rearrange it, to `y * fract(x / y)` for one.
    fn remainder(self, divisor: Self, whole: fn(f64) -> f64) -> Self {
        let quotient = self / divisor;
        (self - divisor * quotient.stepped(whole)).widened(quotient.radius * divisor.value.abs())
    }

    /// Either way at a tie.
    pub fn round(self) -> Self {
        let at_tie = |way: fn(f64) -> f64| move |x| if is_tie(x) { way(x) } else { libm::rint(x) };
        self.stepped_between(at_tie(libm::floor), libm::rint, at_tie(libm::ceil))
    }

    fn fraction(self, whole: fn(f64) -> f64) -> Self {
        self - self.stepped(whole)
    }

    /// `result`, which is undefined where this is in one of some orders to `other`.
    fn unless(self, undefined: fn(Ordering) -> bool, other: Self, result: Self) -> Self {
        match self.compared(other) {
            (_, taint) if taint.has(Taint::UNSTABLE) => result.tainted(taint),
            (Some(order), taint) if undefined(order) => {
                result.tainted(taint).arbitrary(result.value)
            }
            _ => result,
        }
    }
}

#[inline(always)]
pub fn add(l: &Lane) -> Cell {
    (l.strict(0) + l.strict(1)).cell()
}

#[inline(always)]
fn subtract(l: &Lane) -> Cell {
    (l.strict(0) - l.strict(1)).cell()
}

#[inline(always)]
pub fn multiply(l: &Lane) -> Cell {
    (l.strict(0) * l.strict(1)).cell()
}

#[inline(always)]
fn divide(l: &Lane) -> Cell {
    let precision = l.precision.without_denormals();
    (l.under(precision, 0) / l.under(precision, 1)).cell()
}

fn fused(l: &Lane) -> Cell {
    let [a, b, c] = [0, 1, 2].map(|at| l.finite(at));
    (a * b + c)
        .standing_for(libm::fma(a.value, b.value, c.value))
        .cell()
}

fn negate(l: &Lane) -> Cell {
    let number = l.strict(0);
    // A compiler may write `b - a` for `-(a - b)`, which has the other zero.
    let precision = match number.radius == 0.0 {
        true => number.precision,
        false => number.precision.without_zero_signs(),
    };
    Cell {
        bits: l.unsigned(0) ^ l.from.sign_bit(),
        ..Estimate {
            precision,
            ..number
        }
        .cell()
    }
}

fn quantize(l: &Lane) -> Cell {
    let (number, half) = (l.loose(0), Scalar::Float(16));
    let value = half.decode(half.encode(number.value));
    let flushes = value.is_finite() && !half.is_ordinary(value);
    let value = if flushes { 0f64.copysign(value) } else { value };
    Estimate {
        scalar: l.into,
        ..number.converted(half, false).standing_for(value)
    }
    .cell()
}

pub const fn core(opcode: Op) -> Option<LaneFunction> {
    Some(match opcode {
        Op::FAdd => add,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => multiply,
        Op::FmaKHR => fused,
        Op::FSub => subtract,
        Op::FDiv => divide,
        Op::FRem => |l| {
            let formula = l.loose(0).remainder(l.loose(1), libm::trunc);
            formula
                .standing_for(libm::fmod(l.float(0), l.float(1)))
                .cell()
        },
        Op::FMod => |l| l.loose(0).remainder(l.loose(1), libm::floor).cell(),
        Op::FNegate => negate,
        Op::FOrdEqual => |l| l.compare(|it| it == Some(Equal)),
        Op::FOrdLessThan => |l| l.compare(|it| it == Some(Less)),
        Op::FOrdGreaterThan => |l| l.compare(|it| it == Some(Greater)),
        Op::FOrdNotEqual | Op::LessOrGreater => |l| l.compare(|it| it.is_some_and(Ordering::is_ne)),
        Op::FOrdLessThanEqual => |l| l.compare(|it| it.is_some_and(Ordering::is_le)),
        Op::FOrdGreaterThanEqual => |l| l.compare(|it| it.is_some_and(Ordering::is_ge)),
        Op::FUnordEqual => |l| l.compare(|it| it.is_none_or(Ordering::is_eq)),
        Op::FUnordLessThan => |l| l.compare(|it| it.is_none_or(Ordering::is_lt)),
        Op::FUnordGreaterThan => |l| l.compare(|it| it.is_none_or(Ordering::is_gt)),
        Op::FUnordNotEqual => |l| l.compare(|it| it != Some(Equal)),
        Op::FUnordLessThanEqual => |l| l.compare(|it| it != Some(Greater)),
        Op::FUnordGreaterThanEqual => |l| l.compare(|it| it != Some(Less)),
        Op::Ordered => |l| l.classify(|a, b| !a.is_nan() && !b.is_nan()),
        Op::Unordered | Op::IsNan => |l| l.classify(|a, b| a.is_nan() || b.is_nan()),
        Op::IsInf => |l| l.classify(|a, _| a.is_infinite()),
        Op::IsFinite => |l| l.classify(|a, _| a.is_finite()),
        Op::ConvertFToU => |l| l.truncated(false),
        Op::ConvertFToS => |l| l.truncated(true),
        Op::ConvertUToF => |l| l.of_integer(l.unsigned(0) as f64),
        Op::ConvertSToF => |l| l.of_integer(l.signed(0) as f64),
        Op::FConvert => |l| l.strict(0).converted(l.into, false).cell(),
        Op::QuantizeToF16 => quantize,
        _ => return None,
    })
}

fn clamp([value, least, most]: [Estimate; 3]) -> Cell {
    let result = value.max(least).min(most);
    least.unless(Ordering::is_gt, most, result).cell()
}

/// At a tie it differs from `RoundEven`, which shows a compiler that takes one for the other.
fn round(l: &Lane) -> Cell {
    match l.loose(0) {
        tie if tie.is_exact() && is_tie(tie.value) => tie.arbitrary(libm::round(tie.value)),
        number => number.round(),
    }
    .cell()
}

fn is_tie(value: f64) -> bool {
    libm::fmod(value, 1.0).abs() == 0.5
}

/// For `FMin`, `FMax` and `FClamp`, which need not pass over a NaN as their twins must.
#[inline(always)]
fn unless_nan(l: &Lane, result: Cell) -> Cell {
    match l.precision.nans && (0..3).any(|at| l.float(at).is_nan()) {
        true => l.bits(l.into.encode(f64::NAN)).tainted(Taint::ARBITRARY),
        false => result,
    }
}

fn step(l: &Lane) -> Cell {
    let (order, taint) = l.loose(1).compared(l.loose(0));
    let value = if order == Some(Less) { 0.0 } else { 1.0 };
    l.loose(0).constant(value).tainted(taint).cell()
}

fn mix(l: &Lane) -> Cell {
    let [x, y, a] = [0, 1, 2].map(|at| l.finite(at));
    (x * (a.constant(1.0) - a) + y * a)
        .or(x + (y - x) * a)
        .cell()
}

fn smooth_step(l: &Lane) -> Cell {
    let [low, high, x] = [0, 1, 2].map(|at| l.loose(at));
    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
    let result = t * t * (t.constant(3.0) - t.constant(2.0) * t);
    low.unless(Ordering::is_ge, high, result).cell()
}

/// By a constant that is itself rounded.
fn scale(l: &Lane, factor: f64) -> Cell {
    let angle = l.finite(0);
    (angle * angle.constant(factor).converted(l.from, true)).cell()
}

pub const fn glsl(operation: Glsl) -> Option<LaneFunction> {
    Some(match operation {
        Glsl::Round => round,
        Glsl::RoundEven => |l| l.loose(0).stepped(libm::rint).cell(),
        Glsl::Trunc => |l| l.loose(0).stepped(libm::trunc).cell(),
        Glsl::Floor => |l| l.loose(0).stepped(libm::floor).cell(),
        Glsl::Ceil => |l| l.loose(0).stepped(libm::ceil).cell(),
        Glsl::Fract => |l| l.loose(0).fraction(libm::floor).cell(),
        Glsl::FAbs => |l| l.finite(0).abs().cell(),
        Glsl::FSign => |l| {
            let sign = |x| f64::from(x > 0.0) - f64::from(x < 0.0);
            l.finite(0).stepped(sign).cell()
        },
        Glsl::FMin => |l| unless_nan(l, l.finite(0).min(l.finite(1)).cell()),
        Glsl::FMax => |l| unless_nan(l, l.finite(0).max(l.finite(1)).cell()),
        Glsl::FClamp => |l| unless_nan(l, clamp([0, 1, 2].map(|at| l.finite(at)))),
        Glsl::NMin => |l| l.ordered(0).min(l.ordered(1)).cell(),
        Glsl::NMax => |l| l.ordered(0).max(l.ordered(1)).cell(),
        Glsl::NClamp => |l| clamp([0, 1, 2].map(|at| l.ordered(at))),
        Glsl::Step => step,
        Glsl::Fma => fused,
        Glsl::FMix => mix,
        Glsl::SmoothStep => smooth_step,
        Glsl::Radians => |l| scale(l, PI / 180.0),
        Glsl::Degrees => |l| scale(l, 180.0 / PI),
        Glsl::Sin => |l| l.loose(0).sin().cell(),
        Glsl::Cos => |l| l.loose(0).cos().cell(),
        Glsl::Tan => |l| l.loose(0).tan().cell(),
        Glsl::Asin => |l| l.loose(0).asin().cell(),
        Glsl::Acos => |l| l.loose(0).acos().cell(),
        Glsl::Atan => |l| l.loose(0).atan().cell(),
        Glsl::Sinh => |l| l.loose(0).sinh().cell(),
        Glsl::Cosh => |l| l.loose(0).cosh().cell(),
        Glsl::Tanh => |l| l.loose(0).tanh().cell(),
        Glsl::Asinh => |l| l.loose(0).asinh().cell(),
        Glsl::Acosh => |l| l.loose(0).acosh().cell(),
        Glsl::Atanh => |l| l.loose(0).atanh().cell(),
        Glsl::Atan2 => |l| l.loose(0).atan2(l.loose(1)).cell(),
        Glsl::Pow => |l| l.loose(0).pow(l.loose(1)).cell(),
        Glsl::Exp => |l| l.loose(0).exp().cell(),
        Glsl::Log => |l| l.loose(0).log().cell(),
        Glsl::Exp2 => |l| l.loose(0).exp2().cell(),
        Glsl::Log2 => |l| l.loose(0).log2().cell(),
        Glsl::Sqrt => |l| l.loose(0).sqrt().cell(),
        Glsl::InverseSqrt => |l| l.loose(0).inverse_sqrt().cell(),
        _ => return None,
    })
}

/// Takes an exponent of 64 bits.
pub fn ldexp(l: &Lane) -> Cell {
    let exponent = (l.unsigned(1) as i64).clamp(-4096, 4096) as i32;
    let number = l.loose(0);
    let factor = number
        .constant(libm::ldexp(1.0, exponent))
        .tainted(l.arguments[1].taint.unbounded());
    let is_in_range = number.format().grid.is_ordinary(factor.value)
        && factor.value != 0.0
        && factor.value <= number.format().largest;
    (number * factor)
        .standing_for(libm::ldexp(number.value, exponent))
        .unstable_if(!is_in_range)
        .cell()
}

/// The significand and the exponent. They jump where the estimate holds a power of two.
fn frexp(number: Estimate) -> (Estimate, i32) {
    let (value, exponent) = libm::frexp(number.value);
    let is_decided = number.reach() < number.value.abs() || number.is_exact();
    let ends = number.bounds().map(|end| libm::frexp(end).1);
    let radius = libm::ldexp(number.radius, -exponent).min(1.0);
    let significand = Estimate {
        value,
        radius,
        ..number
    };
    let is_decided = is_decided && ends == [exponent; 2];
    (significand.unstable_if(!is_decided), exponent)
}

/// The two results of `Modf` or `Frexp`, in either form.
pub fn split(operation: Glsl) -> Option<[LaneFunction; 2]> {
    Some(match operation {
        Glsl::Modf | Glsl::ModfStruct => [
            |l| {
                let formula = l.loose(0).fraction(libm::trunc);
                formula.standing_for(libm::modf(l.float(0)).0).cell()
            },
            |l| l.loose(0).stepped(libm::trunc).cell(),
        ],
        Glsl::Frexp | Glsl::FrexpStruct => [
            |l| frexp(l.loose(0)).0.cell(),
            |l| {
                let (significand, exponent) = frexp(l.loose(0));
                let taint = significand.taint.without(Taint::INEXACT);
                Cell::new(i64::from(exponent) as u64 & l.into.mask(), taint)
            },
        ],
        _ => return None,
    })
}
