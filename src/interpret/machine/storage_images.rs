//! Finds the texels of storage images, and converts what is written to them.

use super::state::Machine;
use crate::interpret::delivery::written_to_image;
use crate::interpret::image::{Channel, Conversion, ImageKind};
use crate::interpret::limits;
use crate::interpret::operand::Operand;
use crate::interpret::picture::{Picture, channel_bits};
use crate::interpret::place::{Place, Space};
use crate::interpret::stop::Stop;
use crate::interpret::texel::Texel;
use crate::interpret::value::{Cell, RegionId, Register, Registers, Scalar, Taint};
use crate::ir::spirv::Dim;

const LARGEST_HALF: f64 = 65_504.0;

impl Machine<'_> {
    pub(super) fn texel_pointer(
        &mut self,
        registers: &Registers,
        image: Register,
        kind: ImageKind,
        coordinate: Operand,
        sample: Register,
    ) -> Result<Cell, Stop> {
        let (image, sample) = (registers.get(image), registers.get(sample));
        let (mut at, mut taint) = ([0; 3], image.taint | sample.taint);
        for (axis, register) in at.iter_mut().zip(coordinate.span().iter()) {
            let cell = registers.get(register);
            (*axis, taint) = (coordinate.scalar.signed(cell.bits), taint | cell.taint);
        }
        let checked = if kind.is_multisampled {
            sample.bits as i64
        } else {
            0
        };
        if !Picture::new(self.draw, &self.images, image.bits, kind).holds(at, 0, checked) {
            // Only robust buffer access makes it safe to miss a buffer's texels.
            let is_unsafe = kind.dim == Dim::DimBuffer && self.draw.launch.is_on_device;
            self.influence |= Taint::UNMODELLED.when(is_unsafe);
            return Ok(Cell::pointer(RegionId::TEXELS, Texel::OUTSIDE).tainted(taint));
        }
        if self.texels.len() >= limits::TEXELS {
            return Err(Stop::TooLarge);
        }
        let texel = Texel {
            image: image.bits,
            coordinate: at.map(|it| it as i32),
            sample: sample.bits as u32,
        };
        self.texels.insert(texel.address(), texel);
        Ok(Cell::pointer(RegionId::TEXELS, texel.address()).tainted(taint))
    }

    pub(super) fn convert(
        &mut self,
        registers: &mut Registers,
        conversion: Conversion,
    ) -> Result<(), Stop> {
        let Conversion {
            pointer,
            value,
            channel,
        } = conversion;
        let (pointer, scalar) = (registers.get(pointer), value.scalar);
        if channel == Channel::Unknown {
            // The image still has the format that only the first module states.
            self.influence |= Taint::UNMODELLED.when(self.draw.launch.knows_formats);
            return Ok(());
        }
        if !pointer.is_undefined() && !Texel::is_outside(pointer.bits) && scalar.bytes() > 0 {
            let drawn = Cell::exact(channel_bits(self.draw, pointer.bits, 0, scalar));
            let place = Place {
                space: Space::Texels,
                address: pointer.bits,
                scalar,
            };
            self.memory
                .preset(place, held(channel, scalar, drawn).bits)?;
        }
        let mut cell = held(channel, scalar, registers.get(value.start));
        if self.draw.launch.is_on_device {
            cell = written_to_image(channel, scalar, cell);
        }
        registers.set(value.start, cell);
        Ok(())
    }
}

/// What a channel holds once a value is written to it.
fn held(channel: Channel, scalar: Scalar, cell: Cell) -> Cell {
    let fitted = |bits: u64| match bits & scalar.mask() == cell.bits {
        true => cell,
        false => Cell::UNDEFINED.tainted(cell.taint),
    };
    let steps = |bits: u32| f64::from((1u32 << bits) - 1);
    // The distance between floats near a value, with the exponent of a half.
    let spacing = |fraction: u32, value: f64| {
        let exponent = libm::frexp(value.abs().max(libm::ldexp(1.0, -14))).1;
        libm::ldexp(1.0, exponent - 1 - fraction as i32)
    };
    let real = scalar.decode(cell.bits);
    let (range, step) = match (channel, scalar.is_float()) {
        (Channel::Unsigned(bits), false) => return fitted(cell.bits & ((1 << bits) - 1)),
        (Channel::Signed(bits), false) => {
            return fitted(Scalar::Signed(bits as u8).signed(cell.bits) as u64);
        }
        (Channel::Unorm(bits), true) => ([0.0, 1.0], 1.0 / steps(bits)),
        (Channel::Snorm(bits), true) => ([-1.0, 1.0], 1.0 / steps(bits - 1)),
        (Channel::Half, true) => ([-LARGEST_HALF, LARGEST_HALF], spacing(10, real)),
        (Channel::UnsignedFloat(bits), true) => ([0.0, 64_512.0], spacing(bits, real)),
        _ => return cell,
    };
    let is_normalised = matches!(channel, Channel::Unorm(_) | Channel::Snorm(_));
    let overflows = real.is_nan() || !is_normalised && real.abs() > range[1];
    let clamped = if real.is_nan() {
        0.0
    } else {
        real.clamp(range[0], range[1])
    };
    let bits = scalar.encode(libm::rint(clamped / step) * step);
    let held = Cell { bits, ..cell };
    let is_kept = bits == scalar.encode(clamped) && !cell.taint.has(Taint::INEXACT);
    match (overflows, is_kept) {
        (true, _) => held.tainted(Taint::UNSTABLE),
        (false, true) => held,
        // A device may round either way.
        (false, false) => held.widened(step),
    }
}
