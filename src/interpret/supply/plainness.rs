//! Orders numbers by how easy they are to read, for those who reduce a constant or an input.

use super::literal::Literal;
use crate::interpret::value::Scalar;

const SMALL_INTEGERS: [i64; 11] = [0, 1, -1, 2, 3, 4, -2, 8, 32, 256, 65536];
const SMALL_FLOATS: [f64; 8] = [0.0, 1.0, -1.0, 2.0, 0.5, -0.5, 3.0, -2.0];
/// Above the place of any number in [`plainest`].
const ODD: u64 = 16;
const FRACTION_BITS: u32 = 52;

/// The bits of the numbers that are preferred to all others, the best first.
fn plainest(scalar: Scalar) -> Vec<u64> {
    match scalar {
        Scalar::Bool => vec![0, 1],
        Scalar::Float(_) => SMALL_FLOATS.map(|it| scalar.encode(it)).to_vec(),
        Scalar::Signed(_) | Scalar::Unsigned(_) => {
            let small = SMALL_INTEGERS.map(|it| it as u64 & scalar.mask());
            [&small[..], &[scalar.sign_bit(), scalar.sign_bit() - 1]].concat()
        }
        Scalar::Pointer | Scalar::Handle | Scalar::Empty => vec![0],
    }
}

impl Literal {
    /// 0 for zero, and more the harder it is to read. The sign of an integer's type plays no part.
    pub fn oddness(self) -> u64 {
        if let Some(place) = plainest(self.scalar).iter().position(|&it| it == self.bits) {
            return place as u64;
        }
        let (digits, scale, is_negative) = match self.scalar {
            Scalar::Float(_) => {
                let bits = self.float().to_bits();
                let zeros = bits.trailing_zeros().min(FRACTION_BITS);
                let exponent = (bits >> FRACTION_BITS & 0x7FF).abs_diff(1023);
                (FRACTION_BITS - zeros, exponent, bits >> 63 == 1)
            }
            scalar => {
                let value = scalar.signed(self.bits);
                let size = value.unsigned_abs();
                (size.count_ones(), size.ilog2().into(), value < 0)
            }
        };
        ODD + 4 * u64::from(digits) + 2 * scale + u64::from(is_negative)
    }

    /// Numbers of the same type that are less odd, the least odd first.
    pub fn plainer(self) -> Vec<Self> {
        let (scalar, mut all) = (self.scalar, plainest(self.scalar));
        match scalar {
            Scalar::Float(_) if self.float().is_normal() => {
                let value = self.float();
                let with_digits =
                    |count: u32| value.to_bits() & u64::MAX << (FRACTION_BITS - count);
                let near = [0, 3].map(|it| f64::from_bits(with_digits(it)));
                let near = near.into_iter().chain([value.trunc()]);
                all.extend(near.map(|it| scalar.encode(it)));
            }
            Scalar::Signed(_) | Scalar::Unsigned(_) if self.oddness() >= ODD => {
                let value = scalar.signed(self.bits);
                let size = value.unsigned_abs();
                let (top, half) = (1u64 << size.ilog2(), size.ilog2().div_ceil(2));
                let sizes = [size >> half, top, top << 1, size & (size - 1), size >> 1];
                all.extend(sizes.map(|it| it.wrapping_mul(value.signum() as u64)));
            }
            _ => {}
        }
        let mut all = Vec::from_iter(all.into_iter().map(|bits| Self::new(scalar, bits)));
        all.retain(|it| it.oddness() < self.oddness());
        all.sort_by_key(|it| (it.oddness(), it.bits));
        all.dedup();
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where taking the first plainer number that `holds` accepts comes to rest.
    fn descend(text: &str, holds: impl Fn(f64) -> bool) -> String {
        let step = |it: &Literal| it.plainer().into_iter().find(|it| holds(it.float()));
        let steps = std::iter::successors(Literal::parse(text).ok(), step);
        steps.last().unwrap().to_string()
    }

    #[test]
    fn a_number_comes_down_to_a_plain_one_that_does_as_well() {
        assert_eq!(descend("i32 -77123", |it| it < 0.0), "i32 -1");
        assert_eq!(descend("i32 77123", |it| it > 200.0), "i32 256");
        assert_eq!(descend("u64 987654321987", |it| it > 0.0), "u64 1");
        assert_eq!(descend("i8 -128", |it| it < -100.0), "i8 -128");
        assert_eq!(descend("f32 -17.3", |it| it.fract() < 0.0), "f32 -0.5");
        assert_eq!(descend("f16 1234", |it| it > 1000.0), "f16 1024.0");
        assert_eq!(descend("f64 nan", |_| true), "f64 0.0");
    }
}
