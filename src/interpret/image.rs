//! The kinds and formats of images, and the steps that use them.

use super::operand::Operand;
use super::value::{Cell, Register, Taint};
use crate::ir::spirv::{Dim, ImageFormat};
use crate::ir::{Id, Inst, Module, Op};

/// The code that a sparse lookup gives. A device has one of its own, which the taint excuses.
pub const RESIDENT: Cell = Cell::new(0x5E51_DE47, Taint::SUBGROUP);

/// What an image type says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageKind {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
}

/// The `OpTypeImage` of an image or sampled image.
pub fn image_declaration(module: &Module, ty: Id) -> Option<Inst> {
    let inst = module.def(ty)?;
    let image = match module.opcode(inst) {
        Op::TypeSampledImage => module.def(module.id_at(inst, 0))?,
        _ => inst,
    };
    (module.opcode(image) == Op::TypeImage).then_some(image)
}

impl ImageKind {
    /// Of the type of an image or sampled image.
    pub fn of(module: &Module, ty: Id) -> Option<(Self, ImageFormat)> {
        let image = image_declaration(module, ty)?;
        let word = |position| module.word_at(image, position);
        let kind = Self {
            dim: Dim::from_u32(word(1))?,
            is_arrayed: word(3) != 0,
            is_multisampled: word(4) != 0,
            is_storage: word(5) == 2,
        };
        Some((kind, ImageFormat::from_u32(word(6))?))
    }

    pub fn faces(self) -> u32 {
        if self.dim == Dim::DimCube { 6 } else { 1 }
    }

    /// The axes of one layer or face.
    pub fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The coordinates of a sample, less the layer.
    pub fn directions(self) -> u32 {
        self.axes() + u32::from(self.dim == Dim::DimCube)
    }

    /// The coordinates of a texel. The face and the layer of a cube share one.
    pub fn texel_coordinates(self) -> u32 {
        self.axes() + u32::from(self.is_arrayed || self.dim == Dim::DimCube)
    }
}

#[derive(Clone, Debug)]
pub enum ImageStep {
    Size { result: Operand, level: Register },
    Levels(Operand),
    Samples(Operand),
    Lookup(Lookup),
}

impl ImageStep {
    pub fn result(&self) -> Operand {
        match *self {
            Self::Size { result, .. } | Self::Levels(result) | Self::Samples(result) => result,
            Self::Lookup(ref lookup) => lookup.result,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Fetch,
    Sample,
    /// With the channel.
    Gather(Register),
    /// Gives the level of detail that a sample would use.
    LevelOfDetail,
}

/// A read of a sampled image. Projection is already done, and implicit gradients are explicit.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub method: Method,
    pub result: Operand,
    pub sampler: Option<Register>,
    pub coordinate: Operand,
    pub reference: Option<Operand>,
    pub level: Option<Operand>,
    pub bias: Option<Operand>,
    pub least_level: Option<Operand>,
    pub gradients: Option<[Operand; 2]>,
    pub offset: Option<Operand>,
    /// One for each texel of a gather.
    pub offsets: Option<Operand>,
    pub sample: Option<Operand>,
}

/// How a storage image holds one channel. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Just as the shader has it.
    Whole,
    Half,
    /// With the width of its fraction.
    UnsignedFloat(u32),
    Unorm(u32),
    Snorm(u32),
    Unsigned(u32),
    Signed(u32),
    /// The application chooses. The interpreter takes it to be whole.
    Unknown,
}

/// The channels of a format, from red.
pub fn channels(format: ImageFormat) -> Vec<Channel> {
    use Channel::*;
    use ImageFormat as F;
    let (channel, count) = match format {
        F::R11fG11fB10f => return vec![UnsignedFloat(6), UnsignedFloat(6), UnsignedFloat(5)],
        F::Rgb10A2 => return vec![Unorm(10), Unorm(10), Unorm(10), Unorm(2)],
        F::Rgb10a2ui => return vec![Unsigned(10), Unsigned(10), Unsigned(10), Unsigned(2)],
        F::Unknown => (Unknown, 4),
        F::Rgba32f | F::Rgba32i | F::Rgba32ui => (Whole, 4),
        F::Rg32f | F::Rg32i | F::Rg32ui => (Whole, 2),
        F::R32f | F::R32i | F::R32ui | F::R64i | F::R64ui => (Whole, 1),
        F::Rgba16f => (Half, 4),
        F::Rg16f => (Half, 2),
        F::R16f => (Half, 1),
        F::Rgba16 => (Unorm(16), 4),
        F::Rg16 => (Unorm(16), 2),
        F::R16 => (Unorm(16), 1),
        F::Rgba8 => (Unorm(8), 4),
        F::Rg8 => (Unorm(8), 2),
        F::R8 => (Unorm(8), 1),
        F::Rgba16Snorm => (Snorm(16), 4),
        F::Rg16Snorm => (Snorm(16), 2),
        F::R16Snorm => (Snorm(16), 1),
        F::Rgba8Snorm => (Snorm(8), 4),
        F::Rg8Snorm => (Snorm(8), 2),
        F::R8Snorm => (Snorm(8), 1),
        F::Rgba16i => (Signed(16), 4),
        F::Rg16i => (Signed(16), 2),
        F::R16i => (Signed(16), 1),
        F::Rgba8i => (Signed(8), 4),
        F::Rg8i => (Signed(8), 2),
        F::R8i => (Signed(8), 1),
        F::Rgba16ui => (Unsigned(16), 4),
        F::Rg16ui => (Unsigned(16), 2),
        F::R16ui => (Unsigned(16), 1),
        F::Rgba8ui => (Unsigned(8), 4),
        F::Rg8ui => (Unsigned(8), 2),
        F::R8ui => (Unsigned(8), 1),
    };
    vec![channel; count]
}

/// Comes ahead of each access to one channel of a storage image. It gives the channel an initial
/// value that its format can hold, and converts the value to be written, in place.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub pointer: Register,
    /// Or where a read will put its result.
    pub value: Operand,
    pub channel: Channel,
}
