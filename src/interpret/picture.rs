//! The images that a run is given.

use super::hash::key;
use super::image::ImageKind;
use super::inputs::Draw;
use super::supply::{Detail, Images};
use super::value::Scalar;
use crate::ir::spirv::Dim;

/// One image. What a file does not spell out is a function of the seed and of its binding.
#[derive(Clone, Copy, Debug)]
pub struct Picture {
    pub kind: ImageKind,
    pub handle: u64,
    /// A separate one, through which it has other texels.
    pub sampler: Option<u64>,
    size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Whether all its texels are the same. A device can only clear a multisampled image.
    is_even: bool,
}

/// What the keys of this file's choices start with.
#[derive(Clone, Copy)]
enum Choice {
    Size = 0x200,
    Layers,
    Levels,
    Samples,
    Texel,
}

impl Picture {
    /// The one count above 1 that every device has.
    pub const SAMPLES_ON_DEVICE: u32 = 4;

    pub fn new(draw: Draw, images: &Images, handle: u64, kind: ImageKind) -> Self {
        let choose = |choice: Choice, detail: u32, count: u32| {
            draw.choice(key([choice as u64, handle, detail.into()]), count.into()) as u32
        };
        let (least, spread) = match draw.launch.has_small_images {
            true => (24, 48),
            false => (1024, 1024),
        };
        let is_on_device = draw.launch.is_on_device;
        let count = |detail, plain| match is_on_device {
            true => count_on_device(images, handle, kind, detail, plain),
            false => images.count(handle, detail, plain),
        };
        let side = |axis| {
            count(
                Detail::Size(axis),
                least + choose(Choice::Size, axis, spread),
            )
        };
        let size = [0, 1, 2].map(|axis| match kind.dim {
            Dim::DimCube => side(0),
            _ if axis < kind.axes() => side(axis),
            _ => 1,
        });
        let has_levels = !kind.is_storage
            && !kind.is_multisampled
            && !matches!(
                kind.dim,
                Dim::DimBuffer | Dim::DimRect | Dim::DimSubpassData
            );
        let whole_chain = size.into_iter().fold(1, u32::max).ilog2() + 1;
        Self {
            kind,
            handle,
            sampler: None,
            size,
            layers: match kind.is_arrayed {
                true => count(
                    Detail::Layers,
                    least / 3 + choose(Choice::Layers, 0, spread / 4),
                ),
                false => 1,
            },
            levels: match has_levels {
                // A device has much freedom in choosing among levels.
                true if is_on_device && choose(Choice::Levels, 1, 2) == 0 => {
                    whole_chain.min(count(Detail::Levels, 1))
                }
                true => whole_chain.min(count(
                    Detail::Levels,
                    whole_chain - choose(Choice::Levels, 0, 2),
                )),
                false => 1,
            },
            samples: match kind.is_multisampled {
                true => count(Detail::Samples, 4 << choose(Choice::Samples, 0, 3)),
                false => 1,
            },
            is_even: is_on_device && kind.is_multisampled,
        }
    }

    pub fn size(&self, level: u32) -> [u32; 3] {
        self.size
            .map(|it| it.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The size, followed by the number of layers or faces.
    pub fn bounds(&self, level: u32) -> [u32; 3] {
        let mut bounds = self.size(level);
        if let Some(bound) = bounds.get_mut(self.kind.axes() as usize) {
            *bound = self.layers * self.kind.faces();
        }
        bounds
    }

    /// Whether there is such a texel. Its layer follows the other coordinates.
    pub fn holds(&self, coordinate: [i64; 3], level: i64, sample: i64) -> bool {
        let is_below = |value: i64, bound: u32| (0..bound.into()).contains(&value);
        is_below(level, self.levels)
            && is_below(sample, self.samples)
            && coordinate
                .into_iter()
                .zip(self.bounds(level as u32))
                .all(|(at, bound)| is_below(at, bound))
    }

    /// Names one texel of a sampled image. `plane` is its level or its sample.
    pub fn texel(&self, coordinate: [i64; 3], layer: i64, plane: i64) -> SampledTexel {
        let [x, y, z] = coordinate;
        SampledTexel {
            handle: self.handle,
            sampler: self.sampler,
            place: if self.is_even {
                [0; 5]
            } else {
                [x, y, z, layer, plane]
            },
        }
    }
}

/// A device is sent every texel, so its images are smaller still.
fn count_on_device(
    images: &Images,
    handle: u64,
    kind: ImageKind,
    detail: Detail,
    plain: u32,
) -> u32 {
    let (plain, most) = match detail {
        Detail::Size(_) if kind.dim == Dim::Dim3D => ((5 + plain % 6) | 1, 32),
        Detail::Size(_) if kind.is_storage || kind.axes() == 1 => (32 + plain % 16, 256),
        // With an odd size, few plain coordinates fall between two texels.
        Detail::Size(_) if kind.dim == Dim::DimCube => ((7 + plain % 8) | 1, 256),
        Detail::Size(_) => ((15 + plain % 16) | 1, 256),
        Detail::Layers => (2 + plain % 3, 16),
        Detail::Samples => return Picture::SAMPLES_ON_DEVICE,
        Detail::Levels | Detail::Texel { .. } => (plain, u32::MAX),
    };
    images.count(handle, detail, plain).min(most)
}

#[derive(Clone, Copy, Debug)]
pub struct SampledTexel {
    handle: u64,
    sampler: Option<u64>,
    place: [i64; 5],
}

impl SampledTexel {
    pub fn key(self) -> u64 {
        let place = self.place.map(|it| it as u64);
        let handle = self
            .sampler
            .map_or(self.handle, |it| key([self.handle, it]));
        key([Choice::Texel as u64, handle].into_iter().chain(place))
    }

    fn detail(self, channel: u64) -> Detail {
        Detail::Texel {
            place: self.place,
            channel,
            sampler: self.sampler,
        }
    }

    pub fn shade(self, draw: Draw, images: &Images, channel: u64) -> f64 {
        let plain = shade(draw, self.key(), channel);
        images.shade(self.handle, self.detail(channel), plain)
    }

    pub fn bits(self, draw: Draw, images: &Images, channel: u64, scalar: Scalar) -> u64 {
        if scalar.is_float() {
            return scalar.encode(self.shade(draw, images, channel));
        }
        let plain = channel_bits(draw, self.key(), channel, scalar);
        images.value(self.handle, self.detail(channel), scalar, plain)
    }
}

/// One channel of a texel of floats. It is from 0 to 1, and arithmetic on it is often exact.
fn shade(draw: Draw, texel: u64, channel: u64) -> f64 {
    let steps = draw.choice(key([texel, channel]), 80);
    steps.saturating_sub(8).min(64) as f64 / 64.0
}

/// The same for any kind of texel.
pub fn channel_bits(draw: Draw, texel: u64, channel: u64, scalar: Scalar) -> u64 {
    match scalar.is_float() {
        true => scalar.encode(shade(draw, texel, channel)),
        false => draw.unmodelled(key([texel, channel]), scalar),
    }
}
