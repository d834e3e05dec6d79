//! Queries, fetches, gathers and samples.
//!
//! The application chooses the sampler, so a compiler must keep the result for any. The interpreter
//! chooses one that hides the least: floats are filtered linearly within and between levels, and
//! the image neither wraps nor ends, nor runs out of levels. The result then changes with every
//! operand, but by no more than a texel's range for each texel or level that the operand moves. That
//! bounds what a rounded operand can do.

use crate::interpret::hash::key;
use crate::interpret::image::{ImageKind, ImageStep, Lookup, Method};
use crate::interpret::inputs::Draw;
use crate::interpret::operand::Operand;
use crate::interpret::picture::{Picture, SampledTexel};
use crate::interpret::supply::Images;
use crate::interpret::value::{Cell, Register, Registers, Taint};
use crate::ir::spirv::Dim;

/// Beyond this, a float cannot tell texels apart.
const LARGEST_OPERAND: f64 = 1_048_576.0;
const LAST_LEVEL: f64 = 32.0;
/// The least `mipmapPrecisionBits` is 4.
const LEVEL_PRECISION: f64 = 1.0 / 16.0;

/// A float operand, and how far rounding may move it.
#[derive(Clone, Copy, Default)]
pub(super) struct Real {
    pub value: f64,
    pub error: f64,
}

impl Real {
    fn max(self, other: Self) -> Self {
        Self {
            value: self.value.max(other.value),
            error: self.error.max(other.error),
        }
    }

    pub(super) fn scaled(self, by: f64) -> Self {
        Self {
            value: self.value * by,
            error: self.error * by,
        }
    }
}

/// Reads operands, and gathers what the result depends on.
pub(super) struct Reader<'r> {
    registers: &'r Registers,
    pub draw: Draw,
    pub images: &'r Images,
    pub picture: Picture,
    taint: Taint,
}

/// Returns what it costs, as a number of cells.
pub fn apply(
    step: &ImageStep,
    image: Register,
    kind: ImageKind,
    draw: Draw,
    images: &Images,
    registers: &mut Registers,
) -> usize {
    let image = registers.get(image);
    let picture = Picture::new(draw, images, image.bits, kind);
    let mut reader = Reader {
        registers,
        draw,
        images,
        picture,
        taint: image.taint,
    };
    let count = |count: u32| [Cell::exact(count.into()); 4];
    let cells = match *step {
        ImageStep::Size { level, .. } => reader.size(level),
        ImageStep::Levels(_) => count(picture.levels),
        ImageStep::Samples(_) => count(picture.samples),
        ImageStep::Lookup(ref lookup) => reader.look_up(lookup),
    };
    let (result, taint) = (step.result(), reader.taint);
    for (register, mut cell) in result.span().iter().zip(cells) {
        cell.bits &= result.scalar.mask();
        registers.set(register, cell.tainted(taint));
    }
    4 << kind.directions()
}

impl Reader<'_> {
    fn bits(&mut self, register: Register) -> u64 {
        let cell = self.registers.get(register);
        self.taint |= cell.taint;
        cell.bits
    }

    /// 0 if there is no such operand.
    pub(super) fn integer(&mut self, operand: Option<Operand>, index: u32) -> i64 {
        let operand = operand.filter(|it| index < it.cells);
        operand.map_or(0, |it| it.scalar.signed(self.bits(it.start.plus(index))))
    }

    pub(super) fn real(&mut self, operand: Operand, index: u32) -> Real {
        let cell = self.registers.get(operand.start.plus(index));
        let value = match operand.scalar.is_float() {
            true => operand.scalar.decode(cell.bits),
            false => operand.scalar.signed(cell.bits) as f64,
        };
        let is_usable = value.abs() <= LARGEST_OPERAND;
        self.taint |= cell.taint.without(Taint::INEXACT);
        self.doubt(cell.is_unbounded() || !is_usable);
        Real {
            // Even then the result must follow the operand, as a variant may not change it.
            value: if is_usable {
                value
            } else {
                (key([cell.bits]) % 65_536) as f64 / 64.0
            },
            error: if cell.taint.has(Taint::INEXACT) {
                cell.radius.get()
            } else {
                0.0
            },
        }
    }

    pub(super) fn doubt(&mut self, is_doubtful: bool) {
        self.taint |= Taint::UNSTABLE.when(is_doubtful);
    }

    fn floor(&mut self, Real { value, error }: Real, shift: f64) -> i64 {
        self.doubt(libm::floor(value + shift - error) != libm::floor(value + shift + error));
        libm::floor(value + shift) as i64
    }

    fn size(&mut self, level: Register) -> [Cell; 4] {
        let (level, picture) = (self.bits(level), self.picture);
        if level >= picture.levels.into() {
            return [Cell::UNDEFINED; 4];
        }
        let size = picture.size(level as u32);
        let size = &size[..picture.kind.axes() as usize];
        std::array::from_fn(|axis| Cell::exact((*size.get(axis).unwrap_or(&picture.layers)).into()))
    }

    fn look_up(&mut self, lookup: &Lookup) -> [Cell; 4] {
        // The same image looks different through another sampler.
        let sampler = lookup.sampler.map(|it| self.bits(it));
        let is_on_device = self.draw.launch.is_on_device;
        if let Some(sampler) = sampler.filter(|&it| it != self.picture.handle && !is_on_device) {
            self.picture.sampler = Some(sampler);
        }
        match lookup.method {
            Method::Fetch => self.fetch(lookup),
            Method::Gather(channel) => {
                let channel = self.bits(channel);
                self.taint |= Taint::UNDEFINED.when(channel > 3);
                match is_on_device {
                    true => self.gather_on_device(lookup, channel),
                    false => self.gather(lookup, channel),
                }
            }
            Method::Sample if is_on_device => self.sample_on_device(lookup),
            Method::Sample if lookup.result.scalar.is_float() => self.filter(lookup),
            Method::Sample => self.nearest(lookup),
            Method::LevelOfDetail => {
                self.doubt(is_on_device);
                let scale = self.position(lookup).1;
                let level = self.level(lookup, scale);
                let cell = |last: f64| {
                    let bits = lookup.result.scalar.encode(level.value.min(last));
                    Cell::exact(bits).widened(level.error + LEVEL_PRECISION)
                };
                [f64::from(self.picture.levels - 1), LAST_LEVEL, 0.0, 0.0].map(cell)
            }
        }
    }

    pub(super) fn texel_cells(&self, lookup: &Lookup, texel: SampledTexel) -> [Cell; 4] {
        let bits = |channel| texel.bits(self.draw, self.images, channel, lookup.result.scalar);
        [0, 1, 2, 3].map(|channel| Cell::exact(bits(channel)))
    }

    fn fetch(&mut self, lookup: &Lookup) -> [Cell; 4] {
        let kind = self.picture.kind;
        let mut at = [0; 3];
        for (axis, at) in (0..kind.texel_coordinates()).zip(&mut at) {
            let offset = self.integer(lookup.offset.filter(|_| axis < kind.axes()), axis);
            *at = self
                .integer(Some(lookup.coordinate), axis)
                .wrapping_add(offset);
        }
        let (level, sample) = (
            self.integer(lookup.level, 0),
            self.integer(lookup.sample, 0),
        );
        if !self.picture.holds(at, level, sample) {
            return [Cell::UNDEFINED; 4];
        }
        let layer = at.get_mut(kind.axes() as usize).map_or(0, std::mem::take);
        self.texel_cells(lookup, self.picture.texel(at, layer, level + sample))
    }

    /// The normalised coordinates, and what they grow by for each unit of the operand. A cube is
    /// taken for the surface of a block of texels, so that it has no seams.
    fn position(&mut self, lookup: &Lookup) -> ([Real; 3], f64) {
        let kind = self.picture.kind;
        let mut position = [Real::default(); 3];
        for (axis, at) in (0..kind.directions()).zip(&mut position) {
            *at = self.real(lookup.coordinate, axis);
        }
        if kind.dim != Dim::DimCube {
            return (position, 1.0);
        }
        let sizes = position.map(|it| Real {
            value: it.value.abs(),
            ..it
        });
        let major = sizes.into_iter().fold(Real::default(), Real::max);
        let least = major.value - major.error;
        self.doubt(least <= major.value / 2.0);
        let [major_value, least] = [major.value, least].map(|it| it.max(1.0 / LARGEST_OPERAND));
        let on_surface = |it: Real| Real {
            value: (it.value / major_value + 1.0) / 2.0,
            error: (it.error + major.error) / least,
        };
        (position.map(on_surface), 0.5 / major_value)
    }

    pub(super) fn layer(&mut self, lookup: &Lookup) -> i64 {
        let Picture { kind, layers, .. } = self.picture;
        if !kind.is_arrayed {
            return 0;
        }
        let Real { value, error } = self.real(lookup.coordinate, kind.directions());
        let clamped = |it: f64| it.clamp(0.0, f64::from(layers - 1)) as i64;
        // A tie may go to the even layer, or up.
        self.doubt(clamped(libm::rint(value - error)) != clamped(libm::floor(value + error + 0.5)));
        clamped(libm::rint(value))
    }

    /// The texels along each axis for each unit of a normalised coordinate.
    fn density(&self, level: u32) -> [f64; 3] {
        match self.picture.kind.dim {
            Dim::DimRect => [1.0; 3],
            _ => self.picture.size(level).map(f64::from),
        }
    }

    fn level(&mut self, lookup: &Lookup, scale: f64) -> Real {
        let mut level = lookup.level.map_or(Real::default(), |it| self.real(it, 0));
        if let Some(gradients) = lookup.gradients {
            let lengths = gradients.map(|gradient| {
                let axes = (0..self.picture.kind.directions()).zip(self.density(0));
                let parts =
                    axes.map(|(axis, texels)| self.real(gradient, axis).scaled(texels * scale));
                parts.fold(Real::default(), |sum, part| Real {
                    value: libm::hypot(sum.value, part.value),
                    error: sum.error + part.error,
                })
            });
            let Real { value, error } = lengths[0].max(lengths[1]);
            let bias = lookup.bias.map_or(Real::default(), |it| self.real(it, 0));
            let at = |length: f64| (libm::log2(length.max(0.0)) + bias.value).max(0.0);
            level = Real {
                value: at(value),
                error: at(value + error) - at(value - error) + bias.error,
            };
        }
        if let Some(least) = lookup.least_level {
            level = level.max(self.real(least, 0));
        }
        level.value = level.value.clamp(0.0, LAST_LEVEL);
        level
    }

    /// In texels of a level, with the offset.
    fn in_texels(&mut self, lookup: &Lookup, position: [Real; 3], level: u32) -> [Real; 3] {
        let density = self.density(level);
        std::array::from_fn(|axis| {
            let mut at = position[axis].scaled(density[axis]);
            at.value += self.integer(lookup.offset, axis as u32) as f64;
            at
        })
    }

    /// Whether a reference is less than a texel's depth. Depths range as widely as inputs do.
    fn passes(&mut self, reference: Real, texel: SampledTexel) -> f64 {
        let shade = texel.shade(self.draw, self.images, 0) + 1.0 / 512.0;
        let depth = if texel.key().is_multiple_of(2) {
            shade
        } else {
            shade * 12.0 - 4.0
        };
        self.doubt(reference.error > 0.0 && (reference.value - depth).abs() <= reference.error);
        f64::from(reference.value < depth)
    }

    fn gather(&mut self, lookup: &Lookup, channel: u64) -> [Cell; 4] {
        let (position, scale) = self.position(lookup);
        let (layer, level) = (self.layer(lookup), self.level(lookup, scale));
        let level = self.floor(level, 0.5);
        let at = self.in_texels(lookup, position, level as u32);
        let [x, y] = [at[0], at[1]].map(|it| self.floor(it, -0.5));
        let z = self.floor(at[2], 0.0);
        let reference = lookup.reference.map(|it| self.real(it, 0));
        let scalar = lookup.result.scalar;
        [0, 1, 2, 3].map(|corner| {
            let [right, down] = match lookup.offsets {
                Some(_) => [0, 1].map(|axis| self.integer(lookup.offsets, 2 * corner + axis)),
                None => [[0, 1], [1, 1], [1, 0], [0, 0]][corner as usize],
            };
            let at = [x.wrapping_add(right), y.wrapping_add(down), z];
            let texel = self.picture.texel(at, layer, level);
            Cell::exact(match reference {
                Some(reference) => scalar.encode(self.passes(reference, texel)),
                None => texel.bits(self.draw, self.images, channel, scalar),
            })
        })
    }

    /// Integers cannot be filtered.
    fn nearest(&mut self, lookup: &Lookup) -> [Cell; 4] {
        let (position, scale) = self.position(lookup);
        let (layer, level) = (self.layer(lookup), self.level(lookup, scale));
        let level = self.floor(level, 0.5);
        let at = self.in_texels(lookup, position, level as u32);
        let at = at.map(|it| self.floor(it, 0.0));
        self.texel_cells(lookup, self.picture.texel(at, layer, level))
    }

    fn filter(&mut self, lookup: &Lookup) -> [Cell; 4] {
        let (position, scale) = self.position(lookup);
        let (layer, level) = (self.layer(lookup), self.level(lookup, scale));
        let reference = lookup.reference.map(|it| self.real(it, 0));
        let axes = self.picture.kind.directions() as usize;
        let finer = libm::floor(level.value);
        let (mut sums, mut error) = ([0.0; 4], 0.0f64);
        for (plane, share) in [
            (finer, finer + 1.0 - level.value),
            (finer + 1.0, level.value - finer),
        ] {
            let at = self.in_texels(lookup, position, plane as u32);
            error = error.max(at.iter().map(|it| it.error).sum());
            for corner in (0..1 << axes).filter(|_| share > 0.0) {
                let (mut weight, mut place) = (share, [0; 3]);
                for axis in 0..axes {
                    let (centre, side) = (at[axis].value - 0.5, f64::from(corner >> axis & 1));
                    weight *= 1.0 - (libm::floor(centre) + side - centre).abs();
                    place[axis] = (libm::floor(centre) + side) as i64;
                }
                let texel = self.picture.texel(place, layer, plane as i64);
                match reference {
                    Some(reference) => sums[0] += weight * self.passes(reference, texel),
                    None => (0..).zip(&mut sums).for_each(|(channel, sum)| {
                        *sum += weight * texel.shade(self.draw, self.images, channel);
                    }),
                }
            }
        }
        // The level may be a finer one, where the same error spans twice the texels.
        let error = (2.0 * error + level.error).min(1.0);
        let scalar = lookup.result.scalar;
        let rounding = libm::ldexp(1.0, if scalar.width() == 16 { -10 } else { -23 });
        let is_exact = error == 0.0 && self.picture.kind.dim != Dim::DimCube;
        sums.map(|sum| match Cell::exact(scalar.encode(sum)) {
            cell if is_exact => cell,
            cell => cell.widened(error + rounding),
        })
    }
}
