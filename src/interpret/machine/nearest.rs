//! Sampling as a device does, through the one sampler that it is given.
//!
//! Filtering has too little precision in Vulkan to be judged. So the sampler takes the nearest
//! texel of the nearest level, mirrors the image at its edges, and compares with "less". A result
//! is then exact, unless the specification lets a device pick another texel or level.

use std::f64::consts::SQRT_2;

use super::lookup::{Reader, Real};
use crate::interpret::image::Lookup;
use crate::interpret::picture::SampledTexel;
use crate::interpret::value::Cell;
use crate::ir::spirv::Dim;

/// The least `subTexelPrecisionBits` and `mipmapPrecisionBits` are 4.
const GRID: f64 = 1.0 / 16.0;
/// Of a normalised coordinate.
const COORDINATE_PRECISION: f64 = 1.0 / 32_768.0;
/// The least `maxSamplerLodBias`.
const LARGEST_BIAS: f64 = 2.0;
/// Those that every device takes.
const OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;

/// Where a lookup lands.
struct Spot {
    /// Normalised, within a layer or a face.
    position: [Real; 3],
    /// Each face of a cube counts as one.
    layer: i64,
    /// What the position grows by for each unit of the operand.
    scale: f64,
}

fn mirrored(index: i64, size: u32) -> i64 {
    let folded = index.rem_euclid(2 * i64::from(size));
    folded.min(2 * i64::from(size) - 1 - folded)
}

impl Reader<'_> {
    pub(super) fn sample_on_device(&mut self, lookup: &Lookup) -> [Cell; 4] {
        let spot = self.spot(lookup);
        let level = self.nearest_level(lookup, spot.scale);
        let mut at = [0; 3];
        for axis in 0..self.picture.kind.axes() {
            let offset = self.integer(lookup.offset, axis);
            at[axis as usize] = self.index(&spot, level, axis as usize, 0.0, offset);
        }
        let texel = self.picture.texel(at, spot.layer, level.into());
        match self.compared(lookup, texel) {
            Some(cell) => [cell; 4],
            None => self.texel_cells(lookup, texel),
        }
    }

    pub(super) fn gather_on_device(&mut self, lookup: &Lookup, channel: u64) -> [Cell; 4] {
        let spot = self.spot(lookup);
        [0, 1, 2, 3].map(|corner| {
            let [x, y] = [0, 1].map(|axis| {
                let (side, offset) = match lookup.offsets {
                    Some(_) => (0.0, self.integer(lookup.offsets, 2 * corner + axis)),
                    None => {
                        let sides = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
                        (
                            sides[corner as usize][axis as usize],
                            self.integer(lookup.offset, axis),
                        )
                    }
                };
                self.index(&spot, 0, axis as usize, side - 0.5, offset)
            });
            let texel = self.picture.texel([x, y, 0], spot.layer, 0);
            self.compared(lookup, texel).unwrap_or_else(|| {
                Cell::exact(texel.bits(self.draw, self.images, channel, lookup.result.scalar))
            })
        })
    }

    /// The result of a lookup that has a depth reference.
    fn compared(&mut self, lookup: &Lookup, texel: SampledTexel) -> Option<Cell> {
        let reference = self.real(lookup.reference?, 0);
        let depth = texel.shade(self.draw, self.images, 0);
        self.doubt((reference.value - depth).abs() <= reference.error + COORDINATE_PRECISION);
        Some(Cell::exact(
            lookup
                .result
                .scalar
                .encode(f64::from(reference.value < depth)),
        ))
    }

    fn spot(&mut self, lookup: &Lookup) -> Spot {
        let kind = self.picture.kind;
        let mut position = [Real::default(); 3];
        for (axis, at) in (0..kind.directions()).zip(&mut position) {
            *at = self.real(lookup.coordinate, axis);
        }
        let layer = self.layer(lookup) * i64::from(kind.faces());
        match kind.dim {
            Dim::DimCube => self.on_face(position, layer),
            _ => Spot {
                position,
                layer,
                scale: 1.0,
            },
        }
    }

    fn on_face(&mut self, direction: [Real; 3], first_face: i64) -> Spot {
        let size = |axis: usize| direction[axis].value.abs();
        let axis = (0..3).fold(0, |most, it| if size(it) >= size(most) { it } else { most });
        let major = direction[axis];
        let [x, y, z] = direction.map(|it| it.value);
        let face = 2 * axis + usize::from(major.value < 0.0);
        let across = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
        let error = direction.iter().map(|it| it.error).sum::<f64>();
        let least = size(axis) * (1.0 - COORDINATE_PRECISION) - error;
        self.doubt(least < COORDINATE_PRECISION || across.iter().any(|it| it.abs() >= least));
        let scale = 0.5 / size(axis).max(COORDINATE_PRECISION);
        let [s, t] = across.map(|it| Real {
            value: it * scale + 0.5,
            error: error / least.max(COORDINATE_PRECISION),
        });
        Spot {
            position: [s, t, Real::default()],
            layer: first_face + face as i64,
            scale,
        }
    }

    /// The texel along one axis. `shift` is in texels, and is 0 unless for a gather.
    fn index(&mut self, spot: &Spot, level: u32, axis: usize, shift: f64, offset: i64) -> i64 {
        let size = self.picture.size(level)[axis];
        let Real { value, error } = spot.position[axis].scaled(size.into());
        let error = error + GRID + (value.abs() + f64::from(size)) * COORDINATE_PRECISION;
        let [low, index, high] = [-error, 0.0, error]
            .map(|by| (libm::floor(value + shift + by) as i64).saturating_add(offset));
        // A gather on a cube goes on to the next face.
        let leaves_face = self.picture.kind.dim == Dim::DimCube
            && shift != 0.0
            && (low < 0 || high >= size.into());
        self.doubt(
            high.saturating_sub(low) > 1
                || mirrored(low, size) != mirrored(high, size)
                || leaves_face
                || !OFFSETS.contains(&offset),
        );
        mirrored(index, size)
    }

    fn nearest_level(&mut self, lookup: &Lookup, scale: f64) -> u32 {
        let mut levels = self.levels_of_gradients(lookup, scale).unwrap_or([0.0; 3]);
        let around = |it: Real| [it.value - it.error, it.value, it.value + it.error];
        for operand in lookup.level.into_iter().chain(lookup.bias) {
            let added = around(self.real(operand, 0));
            self.doubt(lookup.bias.is_some() && added.iter().any(|it| it.abs() > LARGEST_BIAS));
            levels = [0, 1, 2].map(|it| levels[it] + added[it]);
        }
        if let Some(least) = lookup.least_level {
            let least = around(self.real(least, 0));
            levels = [0, 1, 2].map(|it| levels[it].max(least[it]));
        }
        let last = f64::from(self.picture.levels - 1);
        let nearest = |level: f64| libm::ceil(level.clamp(0.0, last) - 0.5) as u32;
        self.doubt(nearest(levels[0] - 2.0 * GRID) != nearest(levels[2] + 2.0 * GRID));
        nearest(levels[1])
    }

    /// The least level of detail that Vulkan allows, the ideal one, and the greatest.
    fn levels_of_gradients(&mut self, lookup: &Lookup, scale: f64) -> Option<[f64; 3]> {
        let (kind, size) = (self.picture.kind, self.picture.size(0));
        let mut scales = [0.0f64; 3];
        for gradient in lookup.gradients? {
            let (mut least, mut ideal, mut most) = (0.0f64, 0.0, 0.0);
            for (axis, texels) in (0..kind.directions()).zip(size) {
                let part = self.real(gradient, axis).scaled(f64::from(texels) * scale);
                least = least.max(part.value.abs() - part.error);
                ideal = libm::hypot(ideal, part.value);
                most += SQRT_2 * (part.value.abs() + part.error);
            }
            scales = [
                scales[0].max(least),
                scales[1].max(ideal),
                scales[2].max(most),
            ];
        }
        // Devices differ in how they carry a gradient over to a face.
        if kind.dim == Dim::DimCube {
            (scales[0], scales[2]) = (0.0, f64::INFINITY);
        }
        Some(scales.map(libm::log2))
    }
}
