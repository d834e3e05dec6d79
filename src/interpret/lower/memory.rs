//! Lowers pointers, loads, stores and atomics.

use super::context::{Lowered, Lowering, MALFORMED, Operation};
use crate::interpret::bytecode::{Atomic, Bound, Link, Step, Stride};
use crate::interpret::compute::{LaneFunction, float, integer};
use crate::interpret::operand::Operand;
use crate::interpret::ordering::Fence;
use crate::interpret::stop::Stop;
use crate::interpret::types::{Shape, TypeId};
use crate::interpret::value::{Cell, Register};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Decoration, Id, Op, StorageClass};

pub(super) fn is_physical(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::PhysicalStorageBuffer | StorageClass::CrossWorkgroup
    )
}

/// Whether addresses count bytes, not cells.
pub(super) fn is_in_bytes(storage: StorageClass) -> bool {
    use StorageClass::*;
    is_physical(storage)
        || matches!(
            storage,
            Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR | Image
        )
}

impl Lowering<'_> {
    /// Returns whether the operation is one of these.
    pub(super) fn memory(&mut self, operation: Operation) -> Lowered<bool> {
        let result = operation.result;
        let step = match operation.opcode {
            Op::Load => Step::Load {
                result,
                pointer: self.pointer(operation.word(0)?)?,
            },
            Op::Store => Step::Store {
                pointer: self.pointer(operation.word(0)?)?,
                value: self.argument(operation, 1)?,
            },
            Op::CopyMemory => {
                let value = self.load(operation.word(1)?)?;
                Step::Store {
                    pointer: self.pointer(operation.word(0)?)?,
                    value,
                }
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(operation, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(operation, true)?,
            Op::PtrDiff => return self.pointer_difference(operation).map(|()| true),
            Op::ArrayLength => self.array_length(operation)?,
            _ => match self.atomic(operation)? {
                Some(atomic) => {
                    let (scope, semantics) = (operation.word(1)?, operation.word(2)?);
                    self.fence(scope, semantics, Fence::before_atomic)?;
                    self.emit(Step::Atomic(atomic));
                    return self
                        .fence(scope, semantics, Fence::after_atomic)
                        .map(|()| true);
                }
                None => return Ok(false),
            },
        };
        self.emit(step);
        Ok(true)
    }

    fn pointer(&mut self, id: u32) -> Lowered<Register> {
        self.pointee(id)?;
        Ok(self.value(id)?.start)
    }

    pub(super) fn load(&mut self, id: u32) -> Lowered<Operand> {
        let pointer = self.pointer(id)?;
        let result = self.allocate(self.ty(self.pointee(id)?.1)?)?;
        self.emit(Step::Load { result, pointer });
        Ok(result)
    }

    fn chain(&mut self, operation: Operation, steps_over_base: bool) -> Lowered<Step> {
        let base = operation.word(0)?;
        let (storage, pointee) = self.pointee(base)?;
        let (in_bytes, mut ty) = (is_in_bytes(storage), self.ty(pointee)?);
        let mut links = Vec::with_capacity(operation.words.len() - 1);
        for &word in operation.words_from(1) {
            let index = self.value(word)?;
            let element = |stride, bound| Link::Element {
                index: index.start,
                scalar: index.scalar,
                stride,
                bound,
            };
            if steps_over_base && links.is_empty() {
                links.push(element(
                    self.pointer_stride(Id(base), in_bytes, ty),
                    Bound::None,
                ));
                continue;
            }
            let scalar = self.layout(ty).scalar;
            let (part, stride, length) = match self.layout(ty).shape {
                Shape::Scalar => return Err(MALFORMED),
                Shape::Struct(ref members) => {
                    let member = members.get(self.bits(word)? as usize).ok_or(MALFORMED)?;
                    let offset = if in_bytes {
                        member.offset
                    } else {
                        member.first_cell.into()
                    };
                    links.push(Link::Member {
                        offset,
                        matrix: member.matrix,
                    });
                    ty = member.ty;
                    continue;
                }
                Shape::Vector { component, count } => {
                    (component, Stride::Component(scalar), Some(count))
                }
                Shape::Matrix {
                    column,
                    rows,
                    columns,
                } => (column, Stride::Column { scalar, rows }, Some(columns)),
                Shape::Array {
                    element,
                    length,
                    stride,
                } => (element, Stride::Fixed(stride), length),
            };
            let stride = if in_bytes {
                stride
            } else {
                Stride::Fixed(self.layout(part).cells.into())
            };
            links.push(element(
                stride,
                length.map_or(Bound::NotNegative, Bound::Length),
            ));
            ty = part;
        }
        Ok(Step::Chain {
            result: operation.result.start,
            base: self.value(base)?.start,
            links: links.into(),
        })
    }

    fn pointer_stride(&self, pointer: Id, in_bytes: bool, pointee: TypeId) -> Stride {
        let layout = self.layout(pointee);
        let pointer_type = self.module.type_of(pointer).unwrap_or_default();
        Stride::Fixed(
            match self
                .module
                .decoration_value(pointer_type, Decoration::ArrayStride)
            {
                _ if !in_bytes => layout.cells.into(),
                Some(stride) => stride.into(),
                None => layout
                    .bytes
                    .checked_next_multiple_of(layout.alignment)
                    .unwrap_or(0),
            },
        )
    }

    fn pointer_difference(&mut self, operation: Operation) -> Lowered {
        let first = operation.word(0)?;
        let (storage, pointee) = self.pointee(first)?;
        let stride = self.pointer_stride(Id(first), is_in_bytes(storage), self.ty(pointee)?);
        let operands = [
            self.argument(operation, 0)?,
            self.argument(operation, 1)?,
            self.fixed(Cell::exact(stride.at(Cell::default())))?,
        ];
        self.lanes(integer::elements_apart, operation.result, &operands);
        Ok(())
    }

    fn array_length(&mut self, operation: Operation) -> Lowered<Step> {
        let pointer = self.pointer(operation.word(0)?)?;
        let block = self.ty(self.pointee(operation.word(0)?)?.1)?;
        let Shape::Struct(members) = &self.layout(block).shape else {
            return Err(MALFORMED);
        };
        let member = members.get(operation.word(1)? as usize).ok_or(MALFORMED)?;
        let stride = self.layout(member.ty).tail_stride;
        Ok(Step::ArrayLength {
            result: operation.result,
            pointer,
            offset: member.offset,
            stride,
        })
    }

    fn atomic(&mut self, operation: Operation) -> Lowered<Option<Atomic>> {
        let replace: LaneFunction = |lane| lane.arguments[1];
        let opcode = operation.opcode;
        let (update, commuting) = match opcode {
            Op::AtomicLoad => (None, None),
            Op::AtomicStore | Op::AtomicExchange => (Some(replace), None),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (Some(integer::compare_exchange as LaneFunction), None)
            }
            Op::AtomicIAdd | Op::AtomicIIncrement => (integer::core(Op::IAdd), Some(Op::IAdd)),
            Op::AtomicISub | Op::AtomicIDecrement => (integer::core(Op::ISub), Some(Op::IAdd)),
            Op::AtomicAnd => (integer::core(Op::BitwiseAnd), Some(opcode)),
            Op::AtomicOr => (integer::core(Op::BitwiseOr), Some(opcode)),
            Op::AtomicXor => (integer::core(Op::BitwiseXor), Some(opcode)),
            Op::AtomicSMin => (integer::glsl(Glsl::SMin), Some(opcode)),
            Op::AtomicUMin => (integer::glsl(Glsl::UMin), Some(opcode)),
            Op::AtomicSMax => (integer::glsl(Glsl::SMax), Some(opcode)),
            Op::AtomicUMax => (integer::glsl(Glsl::UMax), Some(opcode)),
            Op::AtomicFAddEXT => (float::core(Op::FAdd), Some(opcode)),
            Op::AtomicFMinEXT => (float::glsl(Glsl::FMin), Some(opcode)),
            Op::AtomicFMaxEXT => (float::glsl(Glsl::FMax), Some(opcode)),
            _ => return Ok(None),
        };
        let arguments = match opcode {
            Op::AtomicLoad => [Register::ZERO; 2],
            Op::AtomicIIncrement | Op::AtomicIDecrement => {
                [self.fixed(Cell::exact(1))?.start, Register::ZERO]
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => [
                self.argument(operation, 4)?.start,
                self.argument(operation, 5)?.start,
            ],
            _ => [self.argument(operation, 3)?.start, Register::ZERO],
        };
        let pointee = self.ty(self.pointee(operation.word(0)?)?.1)?;
        let result = if opcode == Op::AtomicStore {
            self.allocate(pointee)?
        } else {
            operation.result
        };
        if result.cells != 1 {
            return Err(Stop::Unsupported("an atomic on a vector"));
        }
        let pointer = self.pointer(operation.word(0)?)?;
        Ok(Some(Atomic {
            result: result.start,
            pointer,
            scalar: result.scalar,
            update,
            arguments,
            commuting,
            reach: self.reach(operation.word(1)?)?,
        }))
    }
}
