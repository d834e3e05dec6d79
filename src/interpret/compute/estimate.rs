//! Arithmetic on a float together with how far from it an implementation may land.
//!
//! The radius covers the result over the real numbers too. So two expressions that are equal as
//! algebra have overlapping estimates, however each is grouped, fused or folded.
//!
//! A sum's error counts against the size of its operands, not of its result, as another order may
//! lose what this one keeps. For the same reason an exact result has a radius too. That one is
//! dormant until the result meets something inexact.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::precision::{Format, Precision, ZeroSigns};
use crate::interpret::value::{Cell, Radius, Scalar, Taint};

/// Multiplies each error that Vulkan allows, as another order rounds other numbers.
pub const SLACK: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Estimate {
    /// Rounded to the scalar only when it becomes a cell.
    pub value: f64,
    /// Finite. It is 0 only for what no arithmetic gave.
    pub radius: f64,
    pub taint: Taint,
    pub scalar: Scalar,
    pub precision: Precision,
}

/// Quicker than `f64::max`, and the same as the least radius is no NaN.
#[inline(always)]
fn at_least_the_least(radius: f64) -> f64 {
    let least = Radius::LEAST.get();
    if radius > least { radius } else { least }
}

impl Estimate {
    /// An operand, as an operation of that precision takes it.
    #[inline(always)]
    pub fn of(cell: Cell, scalar: Scalar, precision: Precision) -> Self {
        let it = Self {
            value: scalar.decode(cell.bits),
            radius: cell.radius.get(),
            taint: cell.taint | Taint::UNSTABLE.when(cell.is_unbounded()),
            scalar,
            precision,
        };
        let (format, size) = (it.format(), it.value.abs());
        if !size.is_finite() {
            it.unstable_if(!precision.keeps(it.value))
        } else if size != 0.0 && size < format.least_normal && !it.keeps_denormals() {
            it.at_least(size)
        } else if precision.relaxed && !it.is_tame() {
            // Rounding twice to the same precision changes nothing.
            it.at_least(SLACK * format.epsilon * size)
                .unstable_if(size > format.largest)
        } else {
            it
        }
    }

    #[inline(always)]
    pub fn cell(self) -> Cell {
        let is_loose_zero = self.value == 0.0 && self.precision.zero_signs == ZeroSigns::Loose;
        let it = if is_loose_zero { self.inexact() } else { self };
        Cell {
            radius: Radius::new(it.radius),
            ..Cell::new(it.scalar.encode(it.value), it.taint)
        }
    }

    /// An exact number of the same kind.
    pub fn constant(self, value: f64) -> Self {
        Self {
            value,
            radius: 0.0,
            taint: Taint::NONE,
            ..self
        }
    }

    #[inline(always)]
    pub fn format(self) -> &'static Format {
        Format::of(self.scalar, self.precision.relaxed)
    }

    #[inline(always)]
    pub fn is_exact(self) -> bool {
        !self.taint.has(Taint::INEXACT)
    }

    #[inline(always)]
    fn is_tame(self) -> bool {
        self.is_exact() && self.format().grid.is_tame(self.value)
    }

    #[inline(always)]
    fn keeps_denormals(self) -> bool {
        self.precision.denormals && !self.precision.relaxed
    }

    /// The radius, unless it is dormant.
    #[inline(always)]
    pub fn reach(self) -> f64 {
        if self.is_exact() { 0.0 } else { self.radius }
    }

    pub fn bounds(self) -> [f64; 2] {
        [self.value - self.reach(), self.value + self.reach()]
    }

    #[inline(always)]
    pub fn tainted(self, taint: Taint) -> Self {
        Self {
            taint: self.taint | taint,
            ..self
        }
    }

    #[inline(always)]
    pub fn unstable_if(self, condition: bool) -> Self {
        self.tainted(Taint::UNSTABLE.when(condition))
    }

    #[inline(always)]
    pub fn inexact(self) -> Self {
        self.at_least(Radius::LEAST.get())
    }

    #[inline(always)]
    pub fn at_least(self, radius: f64) -> Self {
        self.with_radius(self.radius.max(radius))
    }

    pub fn widened(self, by: f64) -> Self {
        self.with_radius(self.radius + by)
    }

    #[inline(always)]
    fn with_radius(self, radius: f64) -> Self {
        let is_bounded = radius.is_finite();
        let radius = at_least_the_least(if is_bounded { radius } else { 0.0 });
        Self { radius, ..self }
            .tainted(Taint::INEXACT)
            .unstable_if(!is_bounded)
    }

    /// An inexact result that depends on this operand. It may overflow, or be flushed to zero.
    #[inline(always)]
    pub fn becomes(self, value: f64, radius: f64) -> Self {
        let format = self.format();
        let underflow = match value.abs() - radius < format.least_normal {
            true if self.keeps_denormals() => SLACK * format.least_normal * format.epsilon,
            true => format.least_normal,
            false => 0.0,
        };
        let is_in_range = value.abs() + radius <= format.largest;
        Self { value, ..self }
            .with_radius(radius + underflow)
            .unstable_if(!is_in_range)
    }

    /// The result of a function whose precision is inherited from this formula.
    pub fn standing_for(self, value: f64) -> Self {
        match value == self.value || !value.is_finite() && !self.value.is_finite() {
            true => Self { value, ..self },
            false => self.becomes(value, self.radius + (value - self.value).abs()),
        }
    }

    /// The same, with the error of another formula that an implementation may use.
    pub fn or(self, other: Self) -> Self {
        let radius = self.radius.max(other.radius);
        Self { radius, ..self }.tainted(other.taint)
    }

    /// The result of an operation on two operands. It is exact if all three are tame.
    #[inline(always)]
    fn combined(self, other: Self, value: f64, radius: f64) -> Self {
        let is_tame = self.is_tame() && other.is_tame() && self.format().grid.is_tame(value);
        let is_alone = self.radius == 0.0 && other.radius == 0.0;
        let it = self.tainted(other.taint);
        let marked = |radius: f64| Self {
            value,
            radius: at_least_the_least(radius),
            ..it
        };
        if !self.value.is_finite() || !other.value.is_finite() {
            // Rearranging may remove it, as from `a + b - a`, whatever the execution mode.
            return marked(0.0).unstable_if(!is_alone || !self.precision.keeps(value));
        }
        let keeps_sign = self.precision.zero_signs == ZeroSigns::Ignored || is_alone;
        match is_tame && (value != 0.0 || keeps_sign) {
            true => marked(radius),
            false => it.becomes(value, radius),
        }
    }

    #[inline(always)]
    fn is_extreme(self) -> bool {
        let (size, moderate) = (self.value.abs(), self.format().moderate);
        size.is_finite() && (size > moderate || size != 0.0 && size * moderate < 1.0)
    }

    /// A product or quotient of extreme operands may leave the range in another order. A lone one
    /// that gives a special value which must be preserved leaves that for the next operation to find.
    #[inline(always)]
    fn scaled(self, other: Self, value: f64, radius: f64) -> Self {
        let is_alone = self.radius == 0.0 && other.radius == 0.0;
        let is_denormal = value != 0.0 && value.abs() < self.format().least_normal;
        let is_special = !value.is_finite() || is_denormal && self.keeps_denormals();
        let is_extreme = self.is_extreme() || other.is_extreme();
        self.combined(other, value, radius)
            .unstable_if(is_extreme && !(is_alone && is_special))
    }

    /// How the two compare, and what that depends on.
    #[inline(always)]
    pub fn compared(self, other: Self) -> (Option<Ordering>, Taint) {
        let (order, taint) = (
            self.value.partial_cmp(&other.value),
            self.taint | other.taint,
        );
        // A compiler may move a term to the other side, so a dormant radius counts too.
        let radius = self.radius + other.radius;
        let is_decided = match self.value.is_finite() && other.value.is_finite() {
            true => (self.value - other.value).abs() > radius || self.is_tame() && other.is_tame(),
            false => false,
        };
        let doubt = Taint::UNSTABLE.when(!is_decided && radius != 0.0);
        (order, taint.without(Taint::INEXACT) | doubt)
    }

    /// The lesser, or the one that is a number.
    pub fn min(self, other: Self) -> Self {
        let takes_other = other.value < self.value || self.value.is_nan();
        self.chosen(other, takes_other)
    }

    pub fn max(self, other: Self) -> Self {
        let takes_other = self.value < other.value || self.value.is_nan();
        self.chosen(other, takes_other)
    }

    #[inline(always)]
    fn chosen(self, other: Self, takes_other: bool) -> Self {
        let (taken, left) = if takes_other {
            (other, self)
        } else {
            (self, other)
        };
        match (self.value - other.value).abs() <= self.reach() + other.reach() {
            true => taken.or(left),
            false => taken.tainted(left.taint.without(Taint::INEXACT)),
        }
    }

    pub fn clamp(self, least: f64, most: f64) -> Self {
        self.max(self.constant(least)).min(self.constant(most))
    }

    pub fn abs(self) -> Self {
        Self {
            value: self.value.abs(),
            ..self
        }
    }

    /// A function that rises in steps. It is exact unless there is a step within reach.
    pub fn stepped(self, function: impl Fn(f64) -> f64) -> Self {
        self.stepped_between(&function, &function, &function)
    }

    /// The same where an implementation may use any function between two.
    pub fn stepped_between(
        self,
        lowest: impl Fn(f64) -> f64,
        function: impl Fn(f64) -> f64,
        highest: impl Fn(f64) -> f64,
    ) -> Self {
        let ([low, high], value) = (self.bounds(), function(self.value));
        let jump = (value - lowest(low)).max(highest(high) - value);
        let exact = self
            .constant(value)
            .tainted(self.taint.without(Taint::INEXACT));
        match jump > 0.0 {
            true => exact.at_least(jump),
            false => exact,
        }
    }
}

impl Add for Estimate {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (format, size) = (self.format(), self.value.abs() + other.value.abs());
        let radius = self.radius + other.radius + SLACK * format.epsilon * size;
        let may_overflow = size.is_finite() && size * 8.0 > format.largest;
        self.combined(other, self.value + other.value, radius)
            .unstable_if(may_overflow)
    }
}

impl Neg for Estimate {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            value: -self.value,
            ..self
        }
    }
}

impl Sub for Estimate {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Estimate {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let value = self.value * other.value;
        let inherited = self.value.abs() * other.radius + self.radius * other.value.abs();
        let rounding = SLACK * self.format().epsilon * value.abs();
        let radius = inherited + self.radius * other.radius + rounding;
        self.scaled(other, value, radius)
    }
}

impl Div for Estimate {
    type Output = Self;

    /// Never exact, as it may go through a reciprocal.
    #[inline(always)]
    fn div(self, divisor: Self) -> Self {
        let (format, value) = (self.format(), self.value / divisor.value);
        let least = divisor.value.abs() - divisor.radius;
        let is_in_range =
            least >= format.least_normal && divisor.value.abs() * format.least_normal <= 1.0;
        let inherited = (self.radius + value.abs() * divisor.radius) / least;
        let radius = inherited + SLACK * 2.5 * format.function_epsilon * value.abs();
        let quotient = self.scaled(divisor, value, radius);
        match value.is_finite() {
            true => quotient.becomes(value, radius).unstable_if(!is_in_range),
            false => quotient,
        }
    }
}

/// A value that an implementation may hold at relaxed precision: a float as coarse as a half, an
/// integer in 16 bits.
pub fn relax(cell: Cell, scalar: Scalar) -> Cell {
    let fits = match scalar {
        Scalar::Float(_) => {
            let precision = Precision {
                relaxed: true,
                ..Precision::default()
            };
            return Cell {
                bits: cell.bits,
                ..Estimate::of(cell, scalar, precision).cell()
            };
        }
        Scalar::Signed(_) => i16::try_from(scalar.signed(cell.bits)).is_ok(),
        Scalar::Unsigned(_) => i16::try_from(cell.bits).is_ok(),
        Scalar::Pointer => return cell.relaxing(true),
        Scalar::Bool | Scalar::Handle | Scalar::Empty => true,
    };
    cell.tainted(Taint::UNSTABLE.when(!fits))
}
