//! Notes what an entry point agrees on with its pipeline.

use std::collections::BTreeSet;

use super::context::Lowering;
use crate::interpret::contract::ImageBinding;
use crate::interpret::image::ImageKind;
use crate::interpret::interface::Slot;
use crate::interpret::types::{Shape, TypeId};
use crate::interpret::value::{RegionId, Scalar};
use crate::ir::spirv::{ExecutionMode, ImageFormat};
use crate::ir::{Decoration, EntryPoint, ExecutionModel, Id, Op, Section, StorageClass, Type};

impl Lowering<'_> {
    /// For a variable that the entry point uses, and that has been given its memory.
    pub(super) fn note_variable(&mut self, id: Id, storage: StorageClass, ty: TypeId) {
        let is_fragment = self.model == ExecutionModel::Fragment;
        match storage {
            StorageClass::UniformConstant => {
                let image = self.image_binding(id);
                self.bytecode.declared.contract.images.extend(image);
            }
            StorageClass::Input if is_fragment => {
                let slots = self
                    .varying(id, storage, ty)
                    .slots(&self.bytecode.declared.types);
                let contract = &mut self.bytecode.declared.contract;
                for (slot, scalar, qualifiers) in slots {
                    match (slot, scalar) {
                        (Slot::BuiltIn { built_in, .. }, _) => {
                            contract.built_in_inputs.insert(built_in);
                        }
                        (Slot::Location { vertex: None, .. }, Scalar::Float(16 | 32)) => {
                            contract
                                .interpolation
                                .insert(slot, qualifiers.interpolation());
                        }
                        _ => {}
                    }
                }
            }
            // No other shader computes what a fragment shader does, so it has nothing to match.
            StorageClass::Output if !is_fragment => {
                let slots = self
                    .varying(id, storage, ty)
                    .slots(&self.bytecode.declared.types);
                let invariant = slots.into_iter().filter(|it| it.2.is_invariant());
                let contract = &mut self.bytecode.declared.contract;
                contract.invariant.extend(invariant.map(|it| it.0));
            }
            _ => {}
        }
    }

    pub(super) fn note_descriptor_array(
        &mut self,
        region: RegionId,
        storage: StorageClass,
        ty: TypeId,
    ) {
        if let Shape::Array {
            element,
            length: None,
            stride,
        } = self.layout(ty).shape
        {
            let step = match storage {
                StorageClass::UniformConstant => self.layout(element).cells.into(),
                _ => stride,
            };
            self.bytecode
                .declared
                .descriptor_arrays
                .push((region, step));
        }
    }

    pub(super) fn note_varyings(&mut self, entry: EntryPoint) {
        if !matches!(
            self.model,
            ExecutionModel::Vertex | ExecutionModel::Fragment
        ) {
            return;
        }
        for id in BTreeSet::from_iter(self.module.interface(entry)) {
            if let Ok((storage @ (StorageClass::Input | StorageClass::Output), pointee)) =
                self.pointee(id)
                && let Ok(ty) = self.ty(pointee)
            {
                let varying = self.varying(id, storage, ty);
                self.bytecode.declared.varyings.push((id, storage, varying));
            }
        }
    }

    fn image_binding(&self, variable: Id) -> Option<ImageBinding> {
        let module = self.module;
        let pointee = self.pointee(variable).ok()?.1;
        let ty = match module.ty(pointee) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => element,
            _ => pointee,
        };
        let (kind, format) = ImageKind::of(module, ty)?;
        let (set, binding) = self.binding(variable);
        Some(ImageBinding {
            set,
            binding,
            kind,
            format: (format != ImageFormat::Unknown).then_some(format),
            attachment: module.decoration_value(variable, Decoration::InputAttachmentIndex),
        })
    }

    /// Once all functions are lowered.
    pub(super) fn note_modes(&mut self, entry: EntryPoint) {
        let module = self.module;
        let function = module.function_id(entry.function);
        let contract = &mut self.bytecode.declared.contract;
        for inst in module.section(Section::ExecutionModes) {
            if let Some(mode) = ExecutionMode::from_u32(module.word_at(inst, 1))
                && module.id_at(inst, 0) == function
            {
                contract.modes.push((mode, module.word_at(inst, 2)));
            }
        }
        for site in &self.bytecode.sites {
            let rounds = matches!(
                site.opcode,
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot
            );
            let result = site
                .result
                .filter(|_| rounds)
                .and_then(|it| self.values.get(it));
            contract
                .float_widths
                .extend(result.map(|it| it.scalar.width()));
        }
    }
}
