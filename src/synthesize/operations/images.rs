//! The rows for images. A texel is found modulo the image's size, so any image will do.

use super::image_kinds::{Image, handle_variable, number_below};
use super::row::{Row, core_by, is_float_32, is_integer_32};
use crate::ir::build::Build;
use crate::ir::spirv::{Dim, ImageFormat, ImageOperands, Scope};
use crate::ir::{Capability, Decoration, Id, Instruction, Op, StorageClass, opcode_grammar};
use crate::synthesize::allowed::Code;
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::recipe::Stage;
use crate::synthesize::state::Global;
use crate::synthesize::style::Extra;
use crate::synthesize::types::{BOOL, FLOAT, INT, Scalar, Ty, UINT};
use crate::synthesize::writer::Writer;

fn is_texel(ty: Ty) -> bool {
    ty.lanes() == 4 && (is_float_32(ty) || is_integer_32(ty))
}

const fn sampling(opcode: Op, gives: fn(Ty) -> bool) -> Row {
    core_by(opcode, gives, sample)
        .with(&[
            Op::TypeImage,
            Op::TypeSampler,
            Op::TypeSampledImage,
            Op::SampledImage,
        ])
        .last()
}

const fn implicit(opcode: Op, gives: fn(Ty) -> bool) -> Row {
    sampling(opcode, gives)
        .only_in(Stage::Fragment)
        .collective()
        .weight(8)
}

const fn unsampled(
    opcode: Op,
    gives: fn(Ty) -> bool,
    write: fn(&mut Writer, Code, Ty) -> Option<Value>,
) -> Row {
    core_by(opcode, gives, write)
        .with(&[
            Op::TypeImage,
            Op::ImageQuerySize,
            Op::ImageQuerySizeLod,
            Op::UMod,
        ])
        .needs(&[Capability::ImageQuery])
        .last()
}

#[rustfmt::skip]
pub const IMAGES: &[Row] = &[
    implicit(Op::ImageSampleImplicitLod, |it| it == FLOAT.times(4)).weight(30),
    implicit(Op::ImageSampleProjImplicitLod, |it| it == FLOAT.times(4)),
    implicit(Op::ImageSampleDrefImplicitLod, |it| it == FLOAT),
    implicit(Op::ImageSampleProjDrefImplicitLod, |it| it == FLOAT),
    implicit(Op::ImageQueryLod, |it| it == FLOAT.times(2)).needs(&[Capability::ImageQuery]),
    sampling(Op::ImageSampleExplicitLod, is_texel).weight(16),
    sampling(Op::ImageSampleProjExplicitLod, is_texel),
    sampling(Op::ImageSampleDrefExplicitLod, |it| it == FLOAT),
    sampling(Op::ImageSampleProjDrefExplicitLod, |it| it == FLOAT),
    sampling(Op::ImageGather, is_texel).weight(6),
    sampling(Op::ImageDrefGather, |it| it == FLOAT.times(4)),
    unsampled(Op::ImageFetch, is_texel, fetch).weight(12),
    unsampled(Op::ImageQuerySizeLod, |it| it == UINT, query),
    unsampled(Op::ImageQueryLevels, |it| it == UINT, query).weight(2),
    unsampled(Op::ImageQuerySamples, |it| it == UINT, query).weight(2),
    unsampled(Op::ImageRead, is_texel, read_and_write).weight(12),
];

/// Writes a read of an image, now and then in its sparse form. The image is taken to be resident.
fn read(
    w: &mut Writer,
    code: Code,
    ty: Ty,
    ids: &[Id],
    options: &[(ImageOperands, Id)],
) -> Option<Value> {
    let Code::Core(opcode) = code else {
        return None;
    };
    let sparse = match opcode {
        Op::ImageSampleImplicitLod => Op::ImageSparseSampleImplicitLod,
        Op::ImageSampleExplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSparseSampleDrefImplicitLod,
        Op::ImageSampleDrefExplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        Op::ImageFetch => Op::ImageSparseFetch,
        Op::ImageGather => Op::ImageSparseGather,
        Op::ImageDrefGather => Op::ImageSparseDrefGather,
        Op::ImageRead => Op::ImageSparseRead,
        other => other,
    };
    let is_sparse = w.sometimes(Extra::SparseImages, 70)
        && sparse != opcode
        && w.allows_all(&[sparse, Op::ImageSparseTexelsResident])
        && w.try_require(Capability::SparseResidency);
    let (opcode, whole) = match is_sparse {
        true => (sparse, w.shapes.structure(&[INT, ty])),
        false => (opcode, ty),
    };
    let mask = options.iter().fold(0, |mask, it| mask | it.0.bits());
    let result = w.opaque(opcode, whole, ids, &[mask][..options.len().min(1)]);
    let written = w
        .body
        .code
        .pop()
        .map(|it| it.ids(options.iter().map(|it| it.1)));
    w.body.code.extend(written);
    if !is_sparse {
        return Some(result);
    }
    let residency = w.extract(result, &[0]);
    let is_resident = w.apply(Op::ImageSparseTexelsResident, BOOL, &[residency]);
    w.defer(is_resident, true);
    Some(w.extract(result, &[1]))
}

fn sample(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let Code::Core(opcode) = code else {
        return None;
    };
    let name = opcode_grammar(opcode as u32)?.opname;
    let [projects, compares, gathers, is_explicit, is_implicit] =
        ["Proj", "Dref", "Gather", "Explicit", "Implicit"].map(|it| name.contains(it));
    let mut image = Image::draw(w, ty.scalar(), |it| match it.dim {
        Dim::DimBuffer => false,
        Dim::Dim1D if gathers => false,
        Dim::Dim3D if gathers || compares => false,
        Dim::DimCube if projects => false,
        _ => !(projects && it.is_arrayed),
    });
    image.is_depth = compares;
    let is_cube = image.dim == Dim::DimCube;
    let directions = image.sides() + u32::from(is_cube);
    let has_layer = image.is_arrayed && opcode != Op::ImageQueryLod;
    let coordinate = FLOAT.times(directions + u32::from(has_layer || projects));
    let need = if is_cube || projects {
        Need::Divisor
    } else {
        Need::Small
    };
    let mut ids = vec![w.operand(coordinate, need).id];
    if compares {
        ids.push(w.operand(FLOAT, Need::Within(0.0, 1.0)).id);
    } else if gathers {
        let channel = w.dice.below(4);
        ids.push(w.uint(channel).id);
    }
    let mut options = Vec::new();
    if is_implicit && w.dice.percent(40) {
        options.push((
            ImageOperands::BIAS,
            w.operand(FLOAT, Need::Within(-2.0, 2.0)).id,
        ));
    } else if is_explicit && w.dice.percent(65) {
        options.push((
            ImageOperands::LOD,
            w.operand(FLOAT, Need::Within(0.0, 4.0)).id,
        ));
    } else if is_explicit {
        let slope = FLOAT.times(directions);
        options.extend([(); 2].map(|()| (ImageOperands::GRAD, w.operand(slope, Need::Small).id)));
    }
    if !is_cube && opcode != Op::ImageQueryLod && w.dice.percent(40) {
        options.push((ImageOperands::CONST_OFFSET, offset(w, directions).id));
    }
    // A sampled image must be used in the block that makes it, so it comes last.
    ids.insert(0, image.load_with_sampler(w));
    read(w, code, ty, &ids, &options)
}

/// Within what every device takes.
fn offset(w: &mut Writer, lanes: u32) -> Value {
    let parts = Vec::from_iter((0..lanes).map(|_| {
        let steps = i64::from(w.dice.below(16)) - 8;
        w.uniform_constant(INT, steps as u64)
    }));
    match parts[..] {
        [only] => only,
        _ => w.composite_constant(INT.times(lanes), &parts),
    }
}

fn fetch(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let mut image = Image::draw(w, ty.scalar(), |it| it.dim != Dim::DimCube);
    image.is_multisampled = image.dim == Dim::Dim2D && w.dice.percent(25);
    let takes_apart = [
        Op::Image,
        Op::TypeSampler,
        Op::TypeSampledImage,
        Op::SampledImage,
    ];
    let handle = if image.has_levels() && w.dice.percent(30) && w.allows_all(&takes_apart) {
        let (combined, ty) = (image.load_with_sampler(w), image.type_id(w));
        w.op(Op::Image, ty, &[combined])
    } else {
        image.load(w)
    };
    let level = image.any_level(w, handle);
    let (mut texel, mut options) = (image.any_texel(w, handle, level), Vec::new());
    if image.is_multisampled {
        options.push((
            ImageOperands::SAMPLE,
            number_below(w, Op::ImageQuerySamples, handle),
        ));
    } else if image.has_levels() {
        options.push((ImageOperands::LOD, level));
        if !image.is_arrayed && w.dice.percent(30) && w.allows(Op::ISub) {
            let offset = offset(w, image.sides());
            texel = w.opaque(Op::ISub, offset.ty, &[texel, offset.id], &[]).id;
            options.push((ImageOperands::CONST_OFFSET, offset.id));
        }
    }
    read(w, code, ty, &[handle, texel], &options)
}

fn query(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let counts_samples = code == Code::Core(Op::ImageQuerySamples);
    let mut image = Image::draw(w, Scalar::Float(32), |it| match counts_samples {
        true => it.dim == Dim::Dim2D,
        false => it.has_levels(),
    });
    image.is_multisampled = counts_samples;
    let handle = image.load(w);
    if code != Code::Core(Op::ImageQuerySizeLod) {
        return Some(w.opaque(code, ty, &[handle], &[]));
    }
    let level = image.any_level(w, handle);
    Some(image.size(w, handle, level))
}

/// Reads a storage image. An invocation that runs alone writes to it first.
fn read_and_write(w: &mut Writer, code: Code, ty: Ty) -> Option<Value> {
    let mut image = Image::draw(w, ty.scalar(), |it| {
        matches!(it.dim, Dim::Dim2D | Dim::Dim3D)
    });
    image.format = match ty.scalar() {
        Scalar::Float(_) => ImageFormat::Rgba32f,
        Scalar::Signed(_) => ImageFormat::Rgba32i,
        _ => ImageFormat::R32ui,
    };
    let image_type = image.type_id(w);
    let is_new = !w.globals.contains_key(&Global::Image(image_type));
    let variable = handle_variable(w, Global::Image(image_type), image_type);
    let is_alone = w.style.stage == Stage::Compute && w.style.invocations() == 1;
    if is_new && !is_alone {
        w.decorate(variable, Decoration::NonWritable, &[]);
    }
    let (handle, zero) = (image.load(w), w.uint(0).id);
    let texel = image.any_texel(w, handle, zero);
    for _ in 0..w.dice.below(3) * u32::from(is_alone) {
        let written = if w.dice.percent(50) {
            texel
        } else {
            image.any_texel(w, handle, zero)
        };
        if ty.is_unsigned()
            && w.allows_all(&[Op::ImageTexelPointer, Op::AtomicIAdd])
            && w.dice.percent(50)
        {
            let pointer = w.pointer_to(StorageClass::Image, UINT);
            let pointer = w.op(Op::ImageTexelPointer, pointer, &[variable, written, zero]);
            let operands = [
                pointer,
                w.uint(Scope::Device as u32).id,
                zero,
                w.operand(UINT, Need::Any).id,
            ];
            w.opaque(Op::AtomicIAdd, UINT, &operands, &[]);
        } else if w.allows(Op::ImageWrite) {
            let value = w.operand(ty, Need::Stored).id;
            w.push(Instruction::new(Op::ImageWrite).ids([handle, written, value]));
        }
    }
    read(w, code, ty, &[handle, texel], &[])
}
