//! Declaring types and variables.

use super::state::{Global, Place};
use super::style::capabilities_of;
use super::types::{Layout, Scalar, ShapeId, Ty};
use super::writer::Writer;
use crate::ir::build::Declaration;
use crate::ir::{Decoration, Id, Instruction, Op, Section, StorageClass};

impl Writer<'_> {
    pub fn simple_type(&mut self, opcode: Op, words: &[u32]) -> Id {
        self.declare(Declaration::of_type(opcode, words))
    }

    pub fn type_id(&mut self, ty: Ty) -> Id {
        self.type_ids.get(&ty).copied().unwrap_or_else(|| {
            let id = self.unshared_type(ty);
            self.type_ids.insert(ty, id);
            id
        })
    }

    /// For an aggregate, a new id.
    pub fn unshared_type(&mut self, ty: Ty) -> Id {
        match ty {
            Ty::Lanes(scalar, 1) => self.scalar_type(scalar),
            Ty::Aggregate(shape) => self.aggregate_type(shape),
            _ => {
                let opcode = match ty.is_matrix() {
                    true => Op::TypeMatrix,
                    false => Op::TypeVector,
                };
                let part = self.type_id(self.shapes.part(ty, 0));
                self.simple_type(opcode, &[part.0, self.shapes.count(ty)])
            }
        }
    }

    fn scalar_type(&mut self, scalar: Scalar) -> Id {
        for &capability in capabilities_of(scalar) {
            self.require(capability);
        }
        if scalar.width() == 8 {
            self.extend("SPV_KHR_8bit_storage", 5);
        }
        match scalar {
            Scalar::Bool => self.simple_type(Op::TypeBool, &[]),
            Scalar::Unsigned(width) => self.simple_type(Op::TypeInt, &[width, 0]),
            Scalar::Signed(width) => self.simple_type(Op::TypeInt, &[width, 1]),
            Scalar::Float(width) => self.simple_type(Op::TypeFloat, &[width]),
        }
    }

    fn aggregate_type(&mut self, id: ShapeId) -> Id {
        let shape = self.shapes.get(id).clone();
        if shape.is_array {
            let element = self.type_id(shape.parts[0]);
            let stride = (shape.layout).map(|it| it.stride(self.shapes.extent(shape.parts[0], it)));
            return self.array_type(element, shape.parts.len() as u32, stride);
        }
        let members = Vec::from_iter(shape.parts.iter().map(|&it| self.type_id(it)));
        let ty = self.add_global(Instruction::new(Op::TypeStruct).ids(members));
        if let Some(layout) = shape.layout {
            self.lay_out_members(ty, &shape.parts, layout);
        }
        ty
    }

    /// A new one, as types that differ in their decorations must differ in their ids.
    pub fn array_type(&mut self, element: Id, length: u32, stride: Option<u32>) -> Id {
        let length = self.uint(length).id;
        let ty = self.add_global(Instruction::new(Op::TypeArray).ids([element, length]));
        if let Some(stride) = stride {
            self.decorate(ty, Decoration::ArrayStride, &[stride]);
        }
        ty
    }

    fn lay_out_members(&mut self, ty: Id, members: &[Ty], layout: Layout) {
        let (offsets, _) = layout.offsets(members.iter().map(|&it| self.shapes.extent(it, layout)));
        for ((index, &member), offset) in (0..).zip(members).zip(offsets) {
            self.decorate_member(ty, index, Decoration::Offset, &[offset]);
            if let Some(stride) = self.shapes.matrix_stride(member, layout) {
                let order = match layout.is_row_major {
                    true => Decoration::RowMajor,
                    false => Decoration::ColMajor,
                };
                self.decorate_member(ty, index, order, &[]);
                self.decorate_member(ty, index, Decoration::MatrixStride, &[stride]);
            }
        }
    }

    pub fn pointer_to_id(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.simple_type(Op::TypePointer, &[storage as u32, pointee.0])
    }

    pub fn pointer_to(&mut self, storage: StorageClass, pointee: Ty) -> Id {
        let pointee = self.type_id(pointee);
        self.pointer_to_id(storage, pointee)
    }

    /// Defines an id as a variable, of the current function or else of the module.
    pub fn define_variable(
        &mut self,
        id: Id,
        storage: StorageClass,
        pointee: Id,
        first: Option<Id>,
    ) {
        let pointer = self.pointer_to_id(storage, pointee);
        let variable = Instruction::value(Op::Variable, pointer, id);
        let variable = variable.literal(storage as u32).ids(first);
        if storage == StorageClass::Function {
            return self.body.variables.push(variable);
        }
        self.add_to(Section::Globals, variable);
        if self.style.minor >= 4 || matches!(storage, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
    }

    pub fn variable(&mut self, storage: StorageClass, ty: Ty, first: Option<Id>) -> Place {
        let (id, pointee) = (self.fresh(), self.type_id(ty));
        self.define_variable(id, storage, pointee, first);
        Place::at(id, ty, storage)
    }

    /// The variable that goes by this name. `declare` defines its id the first time.
    pub fn global(&mut self, name: Global, declare: impl FnOnce(&mut Self, Id)) -> Id {
        self.globals.get(&name).copied().unwrap_or_else(|| {
            let id = self.fresh();
            self.globals.insert(name, id);
            declare(self, id);
            id
        })
    }

    /// Gives variables a binding of their own.
    pub fn bind(&mut self, variables: &[Id]) {
        let (set, binding) = (self.bindings % 2, self.bindings / 2);
        self.bindings += 1;
        for &variable in variables {
            self.decorate(variable, Decoration::DescriptorSet, &[set]);
            self.decorate(variable, Decoration::Binding, &[binding]);
        }
    }
}
