//! The kinds of image, and the variables that hold them.

use crate::ir::build::Build;
use crate::ir::spirv::{Dim, ImageFormat};
use crate::ir::{Capability, Id, Instruction, Op, StorageClass};
use crate::synthesize::allowed::Feature;
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::state::Global;
use crate::synthesize::types::{Scalar, Ty, UINT};
use crate::synthesize::writer::Writer;

#[derive(Clone, Copy)]
pub struct Image {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_depth: bool,
    /// Only a storage image has one.
    pub format: ImageFormat,
    pub scalar: Scalar,
}

impl Image {
    /// Of a kind that passes the test, or else a plain one of two dimensions.
    pub fn draw(w: &mut Writer, scalar: Scalar, suits: impl Fn(&Self) -> bool) -> Self {
        let plain = Self {
            dim: Dim::Dim2D,
            is_arrayed: false,
            is_multisampled: false,
            is_depth: false,
            format: ImageFormat::Unknown,
            scalar,
        };
        let (dim, is_arrayed, capability) = w.dice.pick(&[
            (Dim::Dim2D, false, Capability::Shader),
            (Dim::Dim2D, true, Capability::Shader),
            (Dim::Dim2D, true, Capability::Shader),
            (Dim::Dim3D, false, Capability::Shader),
            (Dim::DimCube, false, Capability::Shader),
            (Dim::DimCube, true, Capability::SampledCubeArray),
            (Dim::Dim1D, false, Capability::Sampled1D),
            (Dim::Dim1D, true, Capability::Sampled1D),
            (Dim::DimBuffer, false, Capability::SampledBuffer),
        ]);
        let drawn = Self {
            dim,
            is_arrayed,
            ..plain
        };
        if suits(&drawn) && w.try_require(capability) {
            drawn
        } else {
            plain
        }
    }

    /// The sides of one layer or face.
    pub fn sides(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    pub fn has_levels(self) -> bool {
        self.format == ImageFormat::Unknown && !self.is_multisampled && self.dim != Dim::DimBuffer
    }

    pub fn type_id(self, w: &mut Writer) -> Id {
        let texel = w.type_id(Ty::Lanes(self.scalar, 1));
        let is_storage = self.format != ImageFormat::Unknown;
        let flags = [self.is_depth, self.is_arrayed, self.is_multisampled].map(u32::from);
        let rest = [
            self.dim as u32,
            flags[0],
            flags[1],
            flags[2],
            1 + u32::from(is_storage),
            self.format as u32,
        ];
        let found = w
            .module
            .find_type(Op::TypeImage, &[&[texel.0], &rest[..]].concat());
        found.unwrap_or_else(|| {
            w.add_global(Instruction::new(Op::TypeImage).id(texel).literals(rest))
        })
    }

    pub fn load(self, w: &mut Writer) -> Id {
        let ty = self.type_id(w);
        load_handle(w, Global::Image(ty), ty)
    }

    pub fn load_with_sampler(self, w: &mut Writer) -> Id {
        let image = self.type_id(w);
        let ty = w.simple_type(Op::TypeSampledImage, &[image.0]);
        if w.dice.percent(50) && w.allowed.feature(Feature::CombinedImageSamplers) {
            return load_handle(w, Global::Image(ty), ty);
        }
        let sampler = w.simple_type(Op::TypeSampler, &[]);
        let parts = [
            self.load(w),
            load_handle(w, Global::Sampler(self.is_depth), sampler),
        ];
        w.op(Op::SampledImage, ty, &parts)
    }

    pub fn size(self, w: &mut Writer, image: Id, level: Id) -> Value {
        let ty = UINT.times(self.sides() + u32::from(self.is_arrayed));
        match self.has_levels() {
            true => w.opaque(Op::ImageQuerySizeLod, ty, &[image, level], &[]),
            false => w.opaque(Op::ImageQuerySize, ty, &[image], &[]),
        }
    }

    pub fn any_level(self, w: &mut Writer, image: Id) -> Id {
        match self.has_levels() && w.dice.percent(50) {
            true => number_below(w, Op::ImageQueryLevels, image),
            false => w.uint(0).id,
        }
    }

    pub fn any_texel(self, w: &mut Writer, image: Id, level: Id) -> Id {
        let size = self.size(w, image, level);
        let wanted = w.operand(size.ty, Need::Any);
        w.apply(Op::UMod, size.ty, &[wanted, size]).id
    }
}

pub fn handle_variable(w: &mut Writer, name: Global, ty: Id) -> Id {
    w.global(name, |w, id| {
        w.define_variable(id, StorageClass::UniformConstant, ty, None);
        w.bind(&[id]);
    })
}

fn load_handle(w: &mut Writer, name: Global, ty: Id) -> Id {
    let variable = handle_variable(w, name, ty);
    w.op(Op::Load, ty, &[variable])
}

/// One of an image's levels or samples.
pub fn number_below(w: &mut Writer, query: Op, image: Id) -> Id {
    if !w.allows(query) {
        return w.uint(0).id;
    }
    let operands = [
        w.operand(UINT, Need::Any),
        w.opaque(query, UINT, &[image], &[]),
    ];
    w.apply(Op::UMod, UINT, &operands).id
}
