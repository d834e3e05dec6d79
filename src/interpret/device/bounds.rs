//! The values that a device may leave, for a test that has no interpreter to ask.

use super::format::{Format, Numbers};
use super::plan::Key;
use super::varyings::{resized, wide};
use crate::interpret::compare::DEVICE_MARGIN;
use crate::interpret::value::{Taint, Value};

/// Where a word is. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    Buffer {
        key: Key,
        offset: usize,
    },
    /// The offset is that of the texel.
    Image {
        key: Key,
        index: u32,
        offset: usize,
        channel: u32,
    },
    Colour {
        location: u32,
        component: u32,
    },
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub spot: Spot,
    pub numbers: Numbers,
    /// The bits of the least value and of the greatest.
    pub range: [u32; 2],
}

impl Bounds {
    /// None if the value is open, or takes more than a word.
    pub(super) fn of(spot: Spot, Value { scalar, cell }: Value) -> Option<Self> {
        let word = wide(scalar);
        let range = match cell.taint {
            _ if word.width() != 32 => return None,
            Taint::NONE => [resized(cell.bits, scalar, word); 2],
            Taint::INEXACT if scalar.is_float() && !cell.is_unbounded() => {
                let (value, reach) = (scalar.decode(cell.bits), DEVICE_MARGIN * cell.radius.get());
                [value - reach, value + reach].map(|it| word.encode(it))
            }
            _ => return None,
        };
        let is_number = |&bits: &u64| !scalar.is_float() || word.decode(bits).is_finite();
        range.iter().all(is_number).then_some(Self {
            spot,
            numbers: Format::of_four(word).numbers,
            range: range.map(|it| it as u32),
        })
    }
}
