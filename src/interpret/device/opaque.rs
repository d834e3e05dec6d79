//! The images and samplers that an entry point needs bound.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rustc_hash::FxHashSet;

use super::format::Format;
use super::plan::NotDispatchable::{self, Uses};
use super::plan::{Binding, Descriptor, ImageForm, Key, Role, View};
use crate::interpret::bytecode::Bytecode;
use crate::interpret::delivery::RUNTIME_DESCRIPTORS;
use crate::interpret::image::{ImageKind, image_declaration};
use crate::interpret::value::Scalar;
use crate::ir::analysis::AnalysedModule;
use crate::ir::spirv::Dim;
use crate::ir::{Decoration, EntryPoint, Id, Inst, Module, Op, StorageClass, Type};

/// A binding of images, as the interpreter sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    /// The sampled type.
    pub scalar: Scalar,
    pub format: Format,
}

/// What a module may do with an image or a sampler.
#[derive(Default)]
struct Usage {
    compares: bool,
    /// Samples, gathers or fetches, without comparing.
    reads: bool,
    has_atomics: bool,
}

impl Usage {
    /// Follows the variable through every copy of it.
    fn of(module: &AnalysedModule, variable: Id) -> Self {
        use Op::*;
        let (mut usage, mut seen, mut left) =
            (Self::default(), FxHashSet::default(), vec![variable]);
        while let Some(id) = left.pop() {
            if !seen.insert(id) {
                continue;
            }
            for at in module.uses(id) {
                match module.opcode(at.inst) {
                    Load | AccessChain | InBoundsAccessChain | CopyObject | SampledImage
                    | Image | Phi | Select => left.extend(module.result(at.inst)),
                    Store | CopyMemory => left.push(module.id_at(at.inst, 0)),
                    FunctionCall => {
                        let callee = module.callee(at.inst).into_iter();
                        let mut parameters = callee.flat_map(|it| module.parameters(it));
                        let parameter = parameters.nth(at.position.saturating_sub(1));
                        left.extend(parameter.and_then(|it| module.result(it)));
                    }
                    ReturnValue => {
                        let function = module.function_holding(at.inst).into_iter();
                        let calls = function.flat_map(|it| module.calls_of(it));
                        left.extend(calls.filter_map(|it| module.result(it)));
                    }
                    opcode => usage.note(opcode),
                }
            }
        }
        usage
    }

    fn note(&mut self, opcode: Op) {
        let name = format!("{opcode:?}");
        let is_lookup = ["Sample", "Gather", "Fetch"]
            .iter()
            .any(|it| name.contains(it));
        self.has_atomics |= opcode == Op::ImageTexelPointer;
        self.compares |= name.contains("Dref");
        self.reads |= is_lookup && !name.contains("Dref") && !name.contains("Query");
    }
}

fn is_opaque_variable(module: &Module, inst: Inst) -> bool {
    module.opcode(inst) == Op::Variable
        && module.word_at(inst, 0) == StorageClass::UniformConstant as u32
}

/// Adds a binding for each image and sampler that the entry point names, and gives the images.
pub fn bind(
    module: &Module,
    entry: EntryPoint,
    bytecode: &Bytecode,
    bindings: &mut BTreeMap<Key, Binding>,
) -> Result<BTreeMap<Key, Image>, NotDispatchable> {
    if !module.globals().any(|it| is_opaque_variable(module, it)) {
        return Ok(BTreeMap::new());
    }
    let module = &AnalysedModule::new(module.clone());
    let functions = module.with_callees(entry.function);
    let is_named = |id| {
        let mut users = module
            .uses(id)
            .filter_map(|at| module.function_holding(at.inst));
        users.any(|it| functions.contains(&it))
    };
    let mut images = BTreeMap::new();
    let variables = module
        .globals()
        .filter(|&it| is_opaque_variable(module, it));
    for id in variables.filter_map(|it| module.result(it)) {
        let Type::Pointer { pointee, .. } = module.ty_of(id) else {
            continue;
        };
        if !is_named(id) {
            continue;
        }
        let (ty, count) = match module.ty(pointee) {
            Type::Array { element, length } => {
                let length = bytecode
                    .values
                    .get(length)
                    .map(|it| bytecode.registers.get(it.start).bits);
                (
                    element,
                    length
                        .and_then(|it| it.try_into().ok())
                        .ok_or(NotDispatchable::TooLarge)?,
                )
            }
            Type::RuntimeArray { element } => (element, RUNTIME_DESCRIPTORS),
            _ => (pointee, 1),
        };
        let number = |decoration| module.decoration_value(id, decoration).unwrap_or(0);
        let key = Key {
            set: number(Decoration::DescriptorSet),
            binding: number(Decoration::Binding),
        };
        let (descriptor, image) = describe(module, id, ty)?;
        images.extend(image.map(|it| (key, it)));
        match bindings.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert(Binding { descriptor, count })),
            Entry::Occupied(mut entry) => {
                let binding = entry.get_mut();
                let joined = joined(binding.descriptor, descriptor);
                binding.descriptor =
                    joined.ok_or(Uses("one binding for two kinds of descriptor"))?;
                binding.count = binding.count.max(count);
            }
        }
    }
    Ok(images)
}

/// The descriptor that serves two variables.
fn joined(first: Descriptor, second: Descriptor) -> Option<Descriptor> {
    use Descriptor::{Image, Sampler};
    let combined = |form: ImageForm| {
        let can_be =
            matches!(form.role, Role::Sampled | Role::Combined) && form.view != View::Buffer;
        can_be.then_some(ImageForm {
            role: Role::Combined,
            ..form
        })
    };
    match (first, second) {
        _ if first == second => Some(first),
        (Image(form), Sampler { compares }) | (Sampler { compares }, Image(form)) => combined(form)
            .filter(|it| compares == (it.format == Format::DEPTH))
            .map(Image),
        (Image(a), Image(b)) => combined(a).filter(|&it| Some(it) == combined(b)).map(Image),
        _ => None,
    }
}

fn describe(
    module: &AnalysedModule,
    variable: Id,
    ty: Id,
) -> Result<(Descriptor, Option<Image>), NotDispatchable> {
    let Usage {
        compares,
        reads,
        has_atomics,
    } = Usage::of(module, variable);
    // No one sampler is right for both.
    if compares && reads {
        return Err(Uses(
            "an image or a sampler both with a depth reference and without",
        ));
    }
    if module.opcode_of(ty) == Some(Op::TypeSampler) {
        return Ok((Descriptor::Sampler { compares }, None));
    }
    let image = image_declaration(module, ty).zip(ImageKind::of(module, ty));
    let (declaration, (kind, declared)) =
        image.ok_or(Uses("a resource that is no buffer, image or sampler"))?;
    let scalar = match module.ty(module.id_at(declaration, 0)) {
        Type::Float { width: 32 } => Scalar::Float(32),
        Type::Int {
            width: 32,
            signed: true,
        } => Scalar::Signed(32),
        Type::Int {
            width: 32,
            signed: false,
        } => Scalar::Unsigned(32),
        _ => return Err(Uses("an image whose texels are not of 32 bits")),
    };
    let view = match kind.dim {
        Dim::Dim1D => View::Line,
        Dim::Dim2D | Dim::DimSubpassData => View::Plane,
        Dim::Dim3D if !kind.is_arrayed => View::Volume,
        Dim::DimCube => View::Cube,
        Dim::DimBuffer => View::Buffer,
        _ => return Err(Uses("an image of this dimension")),
    };
    let index = module.decoration_value(variable, Decoration::InputAttachmentIndex);
    let role = match kind.dim {
        _ if kind.is_storage && kind.is_multisampled => {
            return Err(Uses("a multisampled storage image or input attachment"));
        }
        Dim::DimSubpassData => {
            Role::Attachment(index.ok_or(Uses("an attachment without an index"))?)
        }
        _ if kind.is_storage => Role::Storage,
        _ if module.opcode_of(ty) == Some(Op::TypeSampledImage) && view != View::Buffer => {
            Role::Combined
        }
        _ => Role::Sampled,
    };
    let format = if compares {
        Format::DEPTH
    } else {
        Format::of_image(declared, scalar)
    };
    if !kind.is_storage && !compares && format.channels != 4 {
        return Err(Uses("a sampled image whose format lacks channels"));
    }
    let ImageKind {
        is_arrayed,
        is_multisampled,
        ..
    } = kind;
    let form = ImageForm {
        role,
        view,
        is_arrayed,
        is_multisampled,
        format,
        has_atomics,
    };
    Ok((
        Descriptor::Image(form),
        Some(Image {
            kind,
            scalar,
            format,
        }),
    ))
}
