//! The formats of images and attributes, and how values are packed in them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::interpret::image::{Channel, channels};
use crate::interpret::value::Scalar;
use crate::ir::spirv::ImageFormat;

const HALF: Scalar = Scalar::Float(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Numbers {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Sfloat,
    Ufloat,
    Depth,
}

/// It displays as Vulkan names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    pub numbers: Numbers,
    /// Of the red channel. With 10 or 11, the last channel has what is left of 32 bits.
    pub width: u32,
    pub channels: u32,
}

impl Format {
    pub const DEPTH: Self = Self {
        numbers: Numbers::Depth,
        width: 32,
        channels: 1,
    };

    /// Four channels that hold such values as they are.
    pub(super) fn of_four(scalar: Scalar) -> Self {
        let numbers = match scalar {
            Scalar::Float(_) => Numbers::Sfloat,
            Scalar::Signed(_) => Numbers::Sint,
            _ => Numbers::Uint,
        };
        Self {
            numbers,
            width: scalar.width(),
            channels: 4,
        }
    }

    /// `scalar` is the sampled type.
    pub(super) fn of_image(format: ImageFormat, scalar: Scalar) -> Self {
        use ImageFormat::*;
        let channels = channels(format);
        let (numbers, width) = match (channels[0], format) {
            (Channel::Unknown, _) => return Self::of_four(scalar),
            (Channel::Whole, Rgba32f | Rg32f | R32f) => (Numbers::Sfloat, 32),
            (Channel::Whole, Rgba32i | Rg32i | R32i) => (Numbers::Sint, 32),
            (Channel::Whole, R64i) => (Numbers::Sint, 64),
            (Channel::Whole, R64ui) => (Numbers::Uint, 64),
            (Channel::Whole, _) => (Numbers::Uint, 32),
            (Channel::Half, _) => (Numbers::Sfloat, 16),
            (Channel::UnsignedFloat(_), _) => (Numbers::Ufloat, 11),
            (Channel::Unorm(width), _) => (Numbers::Unorm, width),
            (Channel::Snorm(width), _) => (Numbers::Snorm, width),
            (Channel::Unsigned(width), _) => (Numbers::Uint, width),
            (Channel::Signed(width), _) => (Numbers::Sint, width),
        };
        Self {
            numbers,
            width,
            channels: channels.len() as u32,
        }
    }

    /// Of one texel.
    pub fn bytes(self) -> usize {
        match self.width {
            10 | 11 => 4,
            width => (width * self.channels / 8) as usize,
        }
    }

    fn width_of(self, channel: u32) -> u32 {
        self.width
            .min(self.bytes() as u32 * 8 - self.width * channel)
    }

    /// How far apart the values of a fixed-point channel are.
    fn step(self, channel: u32) -> f64 {
        let bits = self.width_of(channel) - u32::from(self.numbers == Numbers::Snorm);
        1.0 / ((1u64 << bits) - 1) as f64
    }

    /// Puts the bits of a shader's value in a channel that is still 0.
    pub(super) fn write(self, texel: &mut [u8], channel: u32, scalar: Scalar, bits: u64) {
        let (width, real) = (self.width_of(channel), scalar.decode(bits));
        let packed = match self.numbers {
            Numbers::Unorm | Numbers::Snorm => libm::rint(real / self.step(channel)) as i64 as u64,
            Numbers::Sfloat if width < scalar.width() => HALF.encode(real),
            Numbers::Ufloat => HALF.encode(real) >> (15 - width),
            _ => bits,
        };
        let start = self.width * channel;
        let placed = u128::from(packed & u64::MAX >> (64 - width)) << (start % 8);
        for (byte, new) in texel
            .iter_mut()
            .skip(start as usize / 8)
            .zip(placed.to_le_bytes())
        {
            *byte |= new;
        }
    }

    /// The four words that a shader gets from a texel of four channels.
    pub fn unpacked(self, texel: &[u8]) -> [u32; 4] {
        let scalar = match self.numbers {
            Numbers::Uint | Numbers::Sint => Scalar::Unsigned(32),
            _ => Scalar::Float(32),
        };
        let read = |it| (it < self.channels).then(|| self.read(texel, it, scalar) as u32);
        [0, 1, 2, 3].map(|channel| read(channel).unwrap_or(0))
    }

    /// The bits that a shader gets from a channel.
    pub(super) fn read(self, texel: &[u8], channel: u32, scalar: Scalar) -> u64 {
        let (width, start) = (self.width_of(channel), self.width * channel);
        let bytes = texel.iter().skip(start as usize / 8).take(9).rev();
        let held = bytes.fold(0, |bits, &byte| bits << 8 | u128::from(byte)) >> (start % 8);
        let packed = held as u64 & u64::MAX >> (64 - width);
        let signed = Scalar::Signed(width as u8).signed(packed);
        match self.numbers {
            Numbers::Unorm => scalar.encode(packed as f64 * self.step(channel)),
            Numbers::Snorm => scalar.encode((signed as f64 * self.step(channel)).max(-1.0)),
            Numbers::Sfloat if width < scalar.width() => scalar.encode(HALF.decode(packed)),
            Numbers::Ufloat => scalar.encode(HALF.decode(packed << (15 - width))),
            Numbers::Sint => signed as u64 & scalar.mask(),
            _ => packed,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = format!("{:?}", self.numbers).to_uppercase();
        match (self.numbers, self.width) {
            (Numbers::Depth, _) => write!(f, "D32_SFLOAT"),
            (_, 10) => write!(f, "A2B10G10R10_{numbers}_PACK32"),
            (_, 11) => write!(f, "B10G11R11_{numbers}_PACK32"),
            (_, width) => {
                let mut letters = "RGBA".chars().take(self.channels as usize);
                letters.try_for_each(|letter| write!(f, "{letter}{width}"))?;
                write!(f, "_{numbers}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texels_are_packed_as_vulkan_lays_them_out() {
        let single = Scalar::Float(32);
        for (format, name, values, packed) in [
            (
                ImageFormat::Rgba8,
                "R8G8B8A8_UNORM",
                &[1.0, 0.0, 0.2, 1.0][..],
                0xFF33_00FF_u32,
            ),
            (
                ImageFormat::Rg16Snorm,
                "R16G16_SNORM",
                &[-1.0, 1.0],
                0x7FFF_8001,
            ),
            (
                ImageFormat::Rg16f,
                "R16G16_SFLOAT",
                &[1.0, -2.0],
                0xC000_3C00,
            ),
            (
                ImageFormat::Rgb10A2,
                "A2B10G10R10_UNORM_PACK32",
                &[0.0, 1.0, 0.0, 1.0],
                0xC00F_FC00,
            ),
            (
                ImageFormat::R11fG11fB10f,
                "B10G11R11_UFLOAT_PACK32",
                &[1.0, 0.0, 1.0],
                0x7800_03C0,
            ),
        ] {
            let (format, mut texel) = (Format::of_image(format, single), [0; 4]);
            for (channel, &value) in (0..).zip(values) {
                format.write(&mut texel, channel, single, single.encode(value));
                assert_eq!(format.read(&texel, channel, single), single.encode(value));
            }
            assert_eq!(
                (&*format.to_string(), u32::from_le_bytes(texel)),
                (name, packed)
            );
        }
    }
}
