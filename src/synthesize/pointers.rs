//! Variable pointers: chosen, stepped and compared at run time, within one array of a buffer.

use super::allowed::Feature;
use super::needs::Need;
use super::recipe::Stage;
use super::state::{BufferKind, Place, Role};
use super::style::Extra;
use super::types::{BOOL, INT, UINT};
use super::writer::Writer;
use crate::ir::build::Build;
use crate::ir::{Capability, Decoration, Id, Instruction, Op, StorageClass};

const LENGTH: u32 = 4;

impl Writer<'_> {
    pub fn use_variable_pointers(&mut self) -> Option<()> {
        let is_possible = self.style.has(Extra::VariablePointers)
            && (self.style.stage, self.style.minor >= 3) == (Stage::Compute, true)
            && self.allowed.feature(Feature::PointerSelects)
            && self.try_require(Capability::VariablePointers);
        is_possible.then_some(())?;
        let array = self.shapes.array(UINT, LENGTH);
        let array = self.member(BufferKind::Results, Role::Numbered(0), array);
        let ty = self.element_pointer_type();
        let at = |pointer| Place::at(pointer, UINT, StorageClass::StorageBuffer);
        self.plant(1);
        let [first, second] = [(); 2].map(|()| {
            let index = self.index_below(LENGTH / 2).id;
            self.op(
                Op::AccessChain,
                ty,
                &[&[array.base], &array.path[..], &[index]].concat(),
            )
        });
        let mut chosen = self.either_pointer(ty, first, second);
        if self.dice.percent(50) && self.allows(Op::PtrAccessChain) {
            let steps = self.index_below(LENGTH / 2 + 1).id;
            chosen = self.op(Op::PtrAccessChain, ty, &[chosen, steps]);
        }
        for pointer in [first, chosen] {
            let value = self.expression(UINT, Need::Any);
            self.store(&at(pointer), value);
        }
        let seen = self.load(&at(first));
        self.observe(seen);
        let (opcode, ty) = (self.dice).pick(&[
            (Op::PtrEqual, BOOL),
            (Op::PtrNotEqual, BOOL),
            (Op::PtrDiff, INT),
        ]);
        if self.style.minor >= 4 && self.allows(opcode) {
            let relation = self.opaque(opcode, ty, &[chosen, second], &[]);
            self.observe(relation);
        }
        Some(())
    }

    fn either_pointer(&mut self, ty: Id, first: Id, second: Id) -> Id {
        let condition = self.condition().id;
        let may_join = self.allowed.feature(Feature::PointerPhis) && self.allows(Op::Phi);
        if self.dice.percent(50) || !may_join || !self.may_branch() {
            return self.op(Op::Select, ty, &[condition, first, second]);
        }
        let (header, taken, merge) = (
            self.body.block.unwrap_or_default(),
            self.fresh(),
            self.fresh(),
        );
        self.push(Instruction::selection_merge(merge));
        self.branch(condition, [taken, merge]);
        self.open(taken);
        self.jump(merge);
        self.open(merge);
        self.define(Instruction::phi(
            ty,
            Id::NONE,
            [(first, taken), (second, header)],
        ))
    }

    /// A pointer type of its own, which has the array's stride.
    fn element_pointer_type(&mut self) -> Id {
        let layout = self.buffers[BufferKind::Results as usize].layout;
        let stride = layout.stride(self.shapes.extent(UINT, layout));
        // The common type comes first, so that it is the one that others find.
        self.pointer_to(StorageClass::StorageBuffer, UINT);
        let pointer = Instruction::new(Op::TypePointer).literal(StorageClass::StorageBuffer as u32);
        let pointer = pointer.id(self.type_id(UINT));
        let ty = self.add_global(pointer);
        self.decorate(ty, Decoration::ArrayStride, &[stride]);
        ty
    }
}
