//! Gives each variable its memory, and connects the inputs and outputs.

use super::context::{Lowered, Lowering, MALFORMED};
use crate::interpret::bytecode::{BufferKind, BufferVariable, Port, Region};
use crate::interpret::compute::Computation;
use crate::interpret::interface::{Slot, Varying};
use crate::interpret::limits;
use crate::interpret::operand::Operand;
use crate::interpret::place::Space;
use crate::interpret::stop::Stop;
use crate::interpret::types::{Placement, Shape, TypeId};
use crate::interpret::value::{Cell, RegionId, Register, Scalar};
use crate::ir::spirv::BuiltIn;
use crate::ir::{Decoration, ExecutionModel, Id, Inst, StorageClass, Type};

impl Lowering<'_> {
    /// The storage class of a pointer, and the id of the type that it points at.
    pub(super) fn pointee(&self, pointer: impl Into<Id>) -> Lowered<(StorageClass, Id)> {
        match self.module.ty_of(pointer) {
            Type::Pointer { storage, pointee } => Ok((storage, pointee)),
            _ => Err(Stop::Unsupported("an untyped pointer")),
        }
    }

    pub(super) fn binding(&self, variable: Id) -> (u32, u32) {
        let value = |decoration| {
            self.module
                .decoration_value(variable, decoration)
                .unwrap_or(0)
        };
        (value(Decoration::DescriptorSet), value(Decoration::Binding))
    }

    /// Every buffer is declared, used or not: a variant may read a uniform that its original
    /// does not.
    pub(super) fn declare_buffer(&mut self, id: Id) {
        if let Some(buffer) = self.buffer(id) {
            self.buffers
                .insert(id, self.bytecode.declared.buffers.len());
            self.bytecode.declared.buffers.push(buffer);
        }
    }

    fn buffer(&self, id: Id) -> Option<BufferVariable> {
        let module = self.module;
        let (storage, pointee) = self.pointee(id).ok()?;
        let space = match storage {
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                let (set, binding) = self.binding(id);
                Space::Buffer { set, binding }
            }
            StorageClass::PushConstant => Space::PushConstants,
            StorageClass::ShaderRecordBufferKHR => Space::ShaderRecord,
            _ => return None,
        };
        let ty = self.ty(pointee).ok()?;
        let (block_id, descriptors) = match self.layout(ty).shape {
            Shape::Array { length, .. } => (module.part_type(pointee, 0)?, length),
            _ => (pointee, Some(1)),
        };
        let block = self.ty(block_id).ok()?;
        let writable = storage == StorageClass::StorageBuffer
            || module.has_decoration(block_id, Decoration::BufferBlock);
        let name_of = |id| module.debug_name(id);
        matches!(self.layout(block).shape, Shape::Struct(_)).then(|| BufferVariable {
            space,
            kind: if writable {
                BufferKind::Storage
            } else {
                BufferKind::Uniform
            },
            name: name_of(id).or_else(|| name_of(block_id)),
            ty,
            block,
            descriptors,
            used: false,
        })
    }

    pub(super) fn global_variable(&mut self, inst: Inst, id: Id) -> Lowered<Operand> {
        use ExecutionModel::{MeshEXT, MeshNV, TaskEXT, TaskNV, TessellationControl};
        use StorageClass::*;
        let (storage, pointee) = self.pointee(id)?;
        let ty = self.ty(pointee)?;
        let initializer = match self.module.id_at(inst, 1).non_zero() {
            Some(constant) => Some(self.values.get(constant).ok_or(MALFORMED)?),
            None => None,
        };
        let shares_outputs = matches!(self.model, TessellationControl | MeshEXT | MeshNV | TaskNV);
        let pointer = match storage {
            Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR => {
                let index = *self
                    .buffers
                    .get(&id)
                    .ok_or(Stop::Unsupported("a buffer of this type"))?;
                let buffer = &mut self.bytecode.declared.buffers[index];
                buffer.used = true;
                let space = buffer.space;
                self.region(Region::Bytes(space), 0)
            }
            UniformConstant if self.layout(ty).scalar == Scalar::Handle => {
                let (set, binding) = self.binding(id);
                self.region(Region::Descriptors { set, binding }, 0)
            }
            Workgroup if self.module.is_block_type(pointee) => {
                return Err(Stop::Unsupported("workgroup blocks that alias"));
            }
            Workgroup => {
                let pointer = self.shared(ty, initializer, None)?;
                self.bytecode.declared.workgroup_variables.push(ty);
                pointer
            }
            Output if shares_outputs => self.shared(ty, initializer, Some((id, storage)))?,
            TaskPayloadWorkgroupEXT if self.model == TaskEXT => {
                self.shared(ty, initializer, Some((id, storage)))?
            }
            _ => self.private(id, storage, ty, initializer)?,
        };
        self.note_variable(id, storage, ty);
        self.note_descriptor_array(pointer.region, storage, ty);
        self.fixed(pointer.relaxing(self.is_relaxed(id, ty)))
    }

    fn is_relaxed(&self, variable: Id, ty: TypeId) -> bool {
        let relaxed = self
            .module
            .has_decoration(variable, Decoration::RelaxedPrecision);
        relaxed || self.layout(ty).relaxed
    }

    fn region(&mut self, region: Region, address: u64) -> Cell {
        self.bytecode.regions.push(region);
        Cell::pointer(RegionId(self.bytecode.regions.len() as u32 - 1), address)
    }

    fn shared(
        &mut self,
        ty: TypeId,
        initializer: Option<Operand>,
        output: Option<(Id, StorageClass)>,
    ) -> Lowered<Cell> {
        let (start, cells) = (self.bytecode.shared.len(), self.layout(ty).cells);
        if cells as usize > limits::SCALARS - start {
            return Err(Stop::TooLarge);
        }
        let registers = &self.bytecode.registers;
        let initial =
            |cell| initializer.map_or(Cell::UNDEFINED, |it| registers.get(it.start.plus(cell)));
        self.bytecode.shared.extend((0..cells).map(initial));
        if let Some((id, storage)) = output {
            let ports = self.ports(id, storage, ty, Register(start as u32));
            self.bytecode.shared_outputs.extend(ports);
        }
        Ok(self.region(
            Region::Shared {
                observed: output.is_some(),
            },
            start as u64,
        ))
    }

    fn private(
        &mut self,
        id: Id,
        storage: StorageClass,
        ty: TypeId,
        initializer: Option<Operand>,
    ) -> Lowered<Cell> {
        use StorageClass::*;
        let (is_input, is_output) = match storage {
            Private
            | RayPayloadKHR
            | CallableDataKHR
            | HitObjectAttributeNV
            | HitObjectAttributeEXT => (false, false),
            UniformConstant if initializer.is_some() => (false, false),
            UniformConstant => (true, false),
            HitAttributeKHR if self.model == ExecutionModel::IntersectionKHR => (false, true),
            Input | HitAttributeKHR | TaskPayloadWorkgroupEXT => (true, false),
            Output => (false, true),
            IncomingRayPayloadKHR | IncomingCallableDataKHR => (true, true),
            _ => return Err(Stop::Unsupported("a variable of this storage class")),
        };
        let memory = self.allocate(ty)?;
        if let Some(initializer) = initializer {
            let initial = Operand {
                start: initializer.start,
                ..memory
            };
            self.bytecode.registers.copy(memory.start, initial.span());
        }
        if is_input {
            let ports = self.ports(id, storage, ty, memory.start);
            self.bytecode.inputs.extend(ports);
        }
        if is_output {
            let ports = self.ports(id, storage, ty, memory.start);
            self.bytecode.outputs.extend(ports);
        }
        Ok(Cell::pointer(RegionId::LOCAL, memory.start.0.into()))
    }

    /// Its memory is made anew on each call.
    pub(super) fn local_variable(&mut self, inst: Inst, id: Id, pointer: Operand) -> Lowered {
        let ty = self.ty(self.pointee(id)?.1)?;
        let memory = self.allocate(ty)?;
        let cell = Cell::pointer(RegionId::LOCAL, memory.start.0.into());
        self.bytecode
            .registers
            .set(pointer.start, cell.relaxing(self.is_relaxed(id, ty)));
        match self.module.id_at(inst, 1).non_zero() {
            Some(initializer) => {
                let initializer = self.value(initializer)?;
                self.copy(memory.start, initializer.span());
            }
            None => self.compute(Computation::Undefine(memory.span())),
        }
        Ok(())
    }

    /// A kernel's argument is an input, named by its position.
    pub(super) fn kernel_argument(&mut self, operand: u32, parameter: Id) -> Lowered {
        if self
            .pointee(parameter)
            .is_ok_and(|(storage, _)| storage != StorageClass::CrossWorkgroup)
        {
            return Err(Stop::Unsupported(
                "a kernel argument in local or constant memory",
            ));
        }
        let value = self.value(parameter)?;
        let inputs = &mut self.bytecode.inputs;
        self.bytecode
            .declared
            .types
            .for_each_cell(value.ty, |element, scalar| {
                let slot = Slot::Operand { operand, element };
                inputs.push(Port {
                    slot,
                    scalar,
                    cell: value.start.plus(element),
                });
            });
        Ok(())
    }

    fn ports(&self, id: Id, storage: StorageClass, ty: TypeId, start: Register) -> Vec<Port> {
        let types = &self.bytecode.declared.types;
        let mut slots = Vec::new();
        match storage {
            StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant => {
                let qualified = self.varying(id, storage, ty).slots(types);
                slots.extend(qualified.into_iter().map(|it| (it.0, it.1)));
            }
            _ => types.for_each_cell(ty, |element, scalar| {
                slots.push((Slot::Payload { storage, element }, scalar));
            }),
        }
        let port = |(index, (slot, scalar))| Port {
            slot,
            scalar,
            cell: start.plus(index),
        };
        let ports = (0..).zip(slots).map(port);
        ports.filter(|it| it.scalar != Scalar::Empty).collect()
    }

    pub(super) fn varying(&self, id: Id, storage: StorageClass, ty: TypeId) -> Varying {
        use ExecutionModel::{
            Geometry, MeshEXT, MeshNV, TessellationControl, TessellationEvaluation,
        };
        use StorageClass::{Input, Output};
        let per_vertex = matches!(
            (self.model, storage),
            (
                TessellationControl | TessellationEvaluation | Geometry,
                Input
            ) | (TessellationControl | MeshEXT | MeshNV, Output)
        );
        let mut varying = Varying {
            ty,
            placement: Placement::default(),
            index: 0,
            per_vertex,
        };
        for decorated in self.module.decorations(id) {
            match decorated.decoration {
                Some(Decoration::Index) => varying.index = decorated.value,
                Some(Decoration::Patch) => varying.per_vertex = false,
                Some(Decoration::PerVertexKHR) => varying.per_vertex = true,
                other => varying.placement.note(other, decorated.value),
            }
        }
        let built_in = varying.placement.built_in.and_then(BuiltIn::from_u32);
        varying.per_vertex &= !matches!(
            built_in,
            Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)
        );
        varying
    }
}
