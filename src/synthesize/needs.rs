//! What an operation needs of an operand, to be defined and well conditioned.

use super::known::{INPUT_SIZE, Value};
use super::types::Scalar;

/// What an operand must be.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    Any,
    /// A float that stays moderate if a loop feeds it back.
    Stored,
    /// A float whose exponential is moderate.
    Small,
    /// A float whose rounding would tip the result, as that of `Floor`.
    Exact,
    /// An exact float, or a constant that is infinite or NaN.
    Compared,
    Within(f64, f64),
    /// An integer, read as unsigned.
    Between(u64, u64),
    NonZero,
    NonNegative,
    Positive,
    /// Of either sign, and neither near 0 nor the integer -1.
    Divisor,
    ExactDivisor,
    ShiftCount,
    /// A number that the result's type can hold.
    Convertible,
}

/// A need, for the types at hand.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub least: u64,
    pub most: u64,
    pub low: f64,
    pub high: f64,
    pub size: f64,
    pub is_exact: bool,
    /// The negation of what is within them will do too, but for the integer -1.
    pub takes_either_sign: bool,
    pub takes_specials: bool,
}

impl Need {
    pub fn bounds(self, operand: Scalar, result: Scalar) -> Bounds {
        let has_half = [operand, result].contains(&Scalar::Float(16));
        let mut it = Bounds {
            least: 0,
            most: operand.mask(),
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            size: if has_half { 16.0 } else { 4096.0 },
            is_exact: matches!(
                self,
                Self::Exact | Self::Compared | Self::ExactDivisor | Self::Convertible
            ),
            takes_specials: matches!(self, Self::Compared),
            takes_either_sign: matches!(self, Self::Divisor | Self::ExactDivisor),
        };
        match self {
            Self::Any | Self::Exact | Self::Compared => {}
            Self::Stored => it.size = it.size.min(128.0),
            Self::Small => it.size = if has_half { 4.0 } else { INPUT_SIZE },
            Self::Within(low, high) => (it.low, it.high) = (low, high),
            Self::Between(least, most) => (it.least, it.most) = (least, most.min(it.most)),
            Self::NonZero => it.least = 1,
            Self::NonNegative => (it.most, it.low) = (it.most / 2, 0.0),
            Self::Positive | Self::Divisor | Self::ExactDivisor => {
                (it.least, it.most, it.low) = (1, it.most / 2, 0.25);
            }
            Self::ShiftCount => it.most = u64::from(result.width() - 1),
            Self::Convertible if result == Scalar::Float(16) => it.most = it.most.min(127),
            Self::Convertible => {
                // The greatest that both types hold.
                let (digits, greatest_power) = match operand.width() {
                    16 => (11, 15),
                    32 => (24, 64),
                    _ => (53, 64),
                };
                let is_signed = matches!(result, Scalar::Signed(_));
                let power = (result.width() - u32::from(is_signed)).min(greatest_power) as i32;
                it.high = libm::ldexp(1.0, power) - libm::ldexp(1.0, (power - digits).max(0));
                it.low = if is_signed { -it.high } else { 0.0 };
                it.size = f64::INFINITY;
            }
        }
        it
    }
}

impl Bounds {
    pub fn hold(&self, value: Value) -> bool {
        let it = value.known;
        match value.ty.scalar() {
            Scalar::Bool => true,
            scalar @ Scalar::Float(_) => {
                (self.low <= it.low && it.high <= self.high && it.size <= self.size)
                    && (!self.is_exact || it.is_exact(scalar))
            }
            _ => self.least <= it.least && it.most <= self.most,
        }
    }

    /// Whether a value of which nothing is known needs a guard.
    pub fn are_narrow(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::Float(_) => self.low.is_finite() && self.size.is_finite(),
            _ => self.least > 0 || self.most < scalar.mask(),
        }
    }
}
