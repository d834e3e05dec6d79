//! What reaches a shader on a device, where fixed functions stand between it and its inputs.
//!
//! A run that a device is to repeat takes these in place of the usual inputs. The same numbers
//! make the vertices that the device is sent, so the two cannot drift apart. Whatever Vulkan lets a
//! fixed function do to a value shows in its radius or its taint.

use super::bytecode::{Bytecode, Port};
use super::image::Channel;
use super::inputs::{Draw, Group};
use super::interface::Slot;
use super::launch::{Fit, LARGEST_SUBGROUP, Launch, QUAD, Slope};
use super::seating::{Seat, is_of_subgroup};
use super::supply::Supply;
use super::value::{Cell, Register, Scalar, Taint};
use crate::ir::ExecutionModel;
use crate::ir::spirv::BuiltIn;

/// The length of a runtime array of descriptors.
pub const RUNTIME_DESCRIPTORS: u32 = 8;
/// Of a pixel's coordinates, and of the index of a vertex or an instance.
const LARGEST_INDEX: u32 = 255;
/// Vulkan asks fixed functions for about 1 part in 10^5 in each operation, and this is three.
const FIXED_PRECISION: f64 = 1.0 / 32_768.0;
const HALF_PRECISION: f64 = 1.0 / 256.0;
/// Their numbers need reach no further than 2^32.
const FIXED_RANGE: f64 = 1_073_741_824.0;

/// The nearest launch that a device can repeat.
pub fn fitted(mut launch: Launch, fit: Fit, supply: &Supply, bytecode: &Bytecode) -> Launch {
    let is_fragment = bytecode.model == ExecutionModel::Fragment;
    let has_quads = bytecode.cooperation.has_quads;
    let size = fit.subgroup_size.filter(|it| it.is_power_of_two());
    if let Some(size) = size.filter(|_| bytecode.sees_subgroups()) {
        let least = if is_fragment || has_quads { QUAD } else { 1 };
        launch.subgroup_size = size.clamp(least, LARGEST_SUBGROUP);
    }
    if bytecode.differs_on_device() {
        launch.is_on_device = true;
        // One primitive is drawn, and it covers one pixel.
        (launch.mixes_primitives, launch.covers_quad) = (false, false);
    }
    if is_fragment {
        let [x, y] = Delivery::new(supply, bytecode, supply.draw).pixel();
        launch.corner = y % 2 * 2 + x % 2;
        launch.slope = if has_quads {
            launch.slope
        } else {
            Slope::Level
        };
    }
    launch
}

/// The inputs of one vertex or fragment.
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    supply: &'a Supply,
    bytecode: &'a Bytecode,
    draw: Draw,
}

impl<'a> Delivery<'a> {
    pub fn new(supply: &'a Supply, bytecode: &'a Bytecode, draw: Draw) -> Self {
        Self {
            supply,
            bytecode,
            draw,
        }
    }

    /// The bits that were chosen for an input, whether or not the shader reads it.
    pub fn chosen(self, slot: Slot, scalar: Scalar) -> u64 {
        let cell = Register::ZERO;
        self.supply
            .port(&Port { slot, scalar, cell }, Group::SINGLE, 0)
            .bits
    }

    fn built_in(self, built_in: BuiltIn, element: u32, scalar: Scalar) -> u64 {
        let (vertex, built_in) = (None, built_in as u32);
        self.chosen(
            Slot::BuiltIn {
                vertex,
                built_in,
                element,
            },
            scalar,
        )
    }

    fn coordinate(self, axis: u32) -> f64 {
        SINGLE.decode(self.built_in(BuiltIn::FragCoord, axis, SINGLE))
    }

    pub fn pixel(self) -> [u32; 2] {
        [0, 1].map(|axis| (self.coordinate(axis) as u32).min(LARGEST_INDEX))
    }

    pub fn depth(self) -> f64 {
        let depth = self.coordinate(2);
        if depth > 0.0 { depth.min(1.0) } else { 0.0 }
    }

    pub fn is_front_facing(self) -> bool {
        self.built_in(BuiltIn::FrontFacing, 0, Scalar::Bool) != 0
    }

    /// `VertexIndex` or `InstanceIndex`.
    pub fn index(self, built_in: BuiltIn) -> u32 {
        self.built_in(built_in, 0, Scalar::Signed(32)) as u32 & LARGEST_INDEX
    }

    /// How much an input of a fragment grows from one pixel to the next, along each axis.
    pub fn gradient(self, slot: Slot, scalar: Scalar) -> [f64; 2] {
        let qualifiers = self.bytecode.declared.contract.interpolation.get(&slot);
        let slopes = qualifiers.is_some_and(|it| !it.is_flat() && !it.is_off_centre());
        if !slopes || scalar != SINGLE {
            return [0.0; 2];
        }
        // The triangle is the same wherever the device starts its quads.
        let launch = Launch {
            corner: 0,
            ..self.draw.launch
        };
        let scale = match launch.slope {
            Slope::Steep => 1.0 / 16.0,
            Slope::Level | Slope::Gentle => 1.0,
        };
        launch.gradient(self.draw, slot).map(|it| it * scale)
    }

    /// None leaves the usual value.
    pub fn input(self, seat: Seat, port: &Port, drawn: Cell) -> Option<Cell> {
        let (Port { slot, scalar, .. }, launch) = (*port, self.draw.launch);
        match slot {
            _ if self.bytecode.has_workgroups() || launch.withheld == Some(slot) => None,
            Slot::BuiltIn {
                built_in, element, ..
            } => self.of_built_in(BuiltIn::from_u32(built_in)?, element, scalar, seat),
            _ if self.bytecode.declared.contract.is_interpolated(slot) => {
                Some(self.interpolated(seat, slot, scalar, drawn))
            }
            _ => Some(carried(scalar, drawn)),
        }
    }

    fn interpolated(self, seat: Seat, slot: Slot, scalar: Scalar, drawn: Cell) -> Cell {
        let (base, [x, y]) = (scalar.decode(drawn.bits), self.gradient(slot, scalar));
        let along = |axis| self.draw.launch.along(seat, axis);
        let cell = Cell::exact(scalar.encode(base + x * along(0) + y * along(1)));
        // A rasteriser may count from the origin of the framebuffer.
        let reach = 4.0 + f64::from(self.pixel().iter().sum::<u32>()) / 32.0;
        let magnitude = base.abs() + (x.abs() + y.abs()) * reach;
        let precision = if scalar == SINGLE {
            FIXED_PRECISION
        } else {
            HALF_PRECISION
        };
        let is_in_range = (1.0 / FIXED_RANGE..FIXED_RANGE).contains(&magnitude);
        match (magnitude == 0.0, is_in_range && scalar.is_ordinary(base)) {
            (true, _) => carried(scalar, drawn),
            (false, true) => cell.widened(magnitude * precision),
            (false, false) => cell.tainted(Taint::UNSTABLE),
        }
    }

    fn of_built_in(
        self,
        built_in: BuiltIn,
        element: u32,
        scalar: Scalar,
        seat: Seat,
    ) -> Option<Cell> {
        use BuiltIn::*;
        let real = |value| Cell::exact(scalar.encode(value));
        Some(match (built_in, element) {
            (FragCoord, 0 | 1) => {
                let centre = f64::from(self.pixel()[element as usize]) + 0.5;
                real(centre + self.draw.launch.along(seat, element))
            }
            (FragCoord, 2) => real(self.depth()).widened(FIXED_PRECISION),
            (FragCoord, _) => real(1.0).widened(FIXED_PRECISION),
            (SamplePosition, _) => real(0.5).widened(1.0 / 16.0),
            (SampleMask, 0) if seat.local == 0 => Cell::exact(1),
            (SampleMask, _) => Cell::new(0, Taint::UNMODELLED),
            (PointCoord, _) => Cell::UNDEFINED,
            (VertexIndex | BaseVertex, _) => Cell::exact(self.index(VertexIndex).into()),
            (InstanceIndex | BaseInstance, _) => Cell::exact(self.index(InstanceIndex).into()),
            _ if is_zero(built_in) => Cell::exact(0),
            _ => return None,
        })
    }
}

const SINGLE: Scalar = Scalar::Float(32);

/// In the only primitive of the only draw, to one sample of one layer.
fn is_zero(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        built_in,
        SampleId | PrimitiveId | Layer | ViewportIndex | ViewIndex | DeviceIndex | DrawIndex
    )
}

/// Whether it is known what a vertex or fragment shader reads from a built-in on a device.
pub fn is_delivered(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    let of_fragments = [
        FragCoord,
        FrontFacing,
        HelperInvocation,
        PointCoord,
        SamplePosition,
        SampleMask,
    ];
    let of_vertices = [VertexIndex, BaseVertex, InstanceIndex, BaseInstance];
    of_fragments.contains(&built_in)
        || of_vertices.contains(&built_in)
        || is_zero(built_in)
        || is_of_subgroup(built_in)
}

/// A value once it has passed through an attribute, an attachment or an image. None of those need
/// keep a denormal, an infinity, a NaN or the sign of a zero.
pub fn carried(scalar: Scalar, cell: Cell) -> Cell {
    let is_special = scalar.is_float()
        && (cell.bits == scalar.sign_bit() || !scalar.is_ordinary(scalar.decode(cell.bits)));
    cell.tainted(Taint::UNSTABLE.when(is_special))
}

/// A channel of a storage image may be fixed-point, and is then converted with some error.
pub fn read_from_image(scalar: Scalar, cell: Cell) -> Cell {
    let value = scalar.decode(cell.bits);
    match scalar.is_float() && value.abs() < 1.0 && !scalar.is_tame(value) {
        true => carried(scalar, cell.widened(value.abs() * FIXED_PRECISION)),
        false => carried(scalar, cell),
    }
}

/// A float is hardly ever just a step of a fixed-point channel, so a device may pick the next one.
/// It may also flush what is a denormal in a narrow float.
pub fn written_to_image(channel: Channel, scalar: Scalar, cell: Cell) -> Cell {
    const LEAST_HALF: f64 = 1.0 / 16_384.0;
    let size = scalar.decode(cell.bits).abs();
    let step = |bits: u32| 1.0 / f64::from((1u32 << bits) - 1);
    match channel {
        _ if !scalar.is_float() || size == 0.0 || size == 1.0 => cell,
        Channel::Half | Channel::UnsignedFloat(_) if size < LEAST_HALF => cell.widened(LEAST_HALF),
        _ if cell.taint.has(Taint::INEXACT) => cell,
        Channel::Unorm(bits) => cell.widened(step(bits)),
        Channel::Snorm(bits) => cell.widened(step(bits - 1)),
        _ => cell,
    }
}

/// Whether a pointer picks a descriptor of a runtime array that a device is not given.
pub fn is_beyond_descriptors(bytecode: &Bytecode, pointer: Cell) -> bool {
    let mut arrays = bytecode.declared.descriptor_arrays.iter();
    arrays.any(|&(region, step)| {
        region == pointer.region && pointer.bits >= step.saturating_mul(RUNTIME_DESCRIPTORS.into())
    })
}
