//! Lowers the instructions that compute a value from values.

use smallvec::SmallVec;

use super::context::{Lowered, Lowering, MALFORMED, Operation};
use crate::interpret::bytecode::Step;
use crate::interpret::compute::kernel::{self, Form, Kernel};
use crate::interpret::compute::{Computation, LaneFunction, Strided, float, integer, vector};
use crate::interpret::operand::Operand;
use crate::interpret::stop::{Stop, UndefinedBehaviour};
use crate::interpret::types::Shape;
use crate::interpret::value::{Register, Scalar, Span};
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{ExtendedSet, Inst, Op};

fn one(start: Register) -> Span {
    Span { start, cells: 1 }
}

impl Lowering<'_> {
    pub(super) fn lanes(&mut self, function: LaneFunction, result: Operand, operands: &[Operand]) {
        self.quick_lanes(function, |_| None, result, operands);
    }

    fn quick_lanes(
        &mut self,
        function: LaneFunction,
        kernel: impl FnOnce(Form) -> Option<Kernel>,
        result: Operand,
        operands: &[Operand],
    ) {
        let from = operands.first().map_or(result.scalar, |it| it.scalar);
        let precision = self.precision(from, result.scalar);
        self.compute(Computation::Lanes {
            function,
            kernel: Form::new(from, result.scalar, operands.len(), precision).and_then(kernel),
            to: result.span(),
            arguments: std::array::from_fn(|at| {
                operands.get(at).map_or(Strided::ZERO, |&it| it.into())
            }),
            from,
            into: result.scalar,
            precision,
        });
    }

    fn arguments(&mut self, operation: Operation) -> Lowered<SmallVec<[Operand; 4]>> {
        operation
            .words
            .iter()
            .map(|&word| self.value(word))
            .collect()
    }

    /// The part of a composite that literal indices lead to.
    fn part(&self, of: Operand, indices: &[u32]) -> Lowered<Operand> {
        indices.iter().try_fold(of, |of, &index| {
            let (ty, cell) = self
                .bytecode
                .declared
                .types
                .cell_part(of.ty, index)
                .ok_or(MALFORMED)?;
            Ok(self.operand_at(of.start.plus(cell), ty))
        })
    }

    /// Returns whether the operation is one of these.
    pub(super) fn arithmetic(&mut self, operation: Operation) -> Lowered<bool> {
        let Operation { opcode, result, .. } = operation;
        if let Some(function) = integer::core(opcode).or_else(|| float::core(opcode)) {
            let arguments = self.arguments(operation)?;
            let signed = matches!(opcode, Op::SDiv | Op::SRem | Op::SMod);
            if let (true, &[dividend, divisor]) = (
                signed || matches!(opcode, Op::UDiv | Op::UMod),
                &arguments[..],
            ) {
                self.emit(Step::CheckDivision {
                    dividend: dividend.start,
                    divisor,
                    signed,
                });
            }
            self.quick_lanes(function, |it| kernel::core(opcode, it), result, &arguments);
            if let (Op::ConvertFToS | Op::ConvertFToU, &[number]) = (opcode, &arguments[..]) {
                self.check_defined(
                    result,
                    [number; 2],
                    UndefinedBehaviour::ConversionOutOfRange,
                );
            }
        } else if let Some(functions) = integer::extended(opcode) {
            self.pair(functions, operation)?;
        } else if let Some(function) = integer::packed_dot(opcode)
            && self.argument(operation, 0)?.cells == 1
        {
            // The last word names the packing, of which there is one.
            let words = operation.words.split_last().ok_or(MALFORMED)?.1;
            let arguments = self.arguments(Operation { words, ..operation })?;
            self.lanes(function, result, &arguments);
        } else if matches!(opcode, Op::SDot | Op::UDot | Op::SUDot) {
            self.integer_dot(operation)?;
        } else {
            return Ok(self.composite(operation)? || self.linear_algebra(operation)?);
        }
        Ok(true)
    }

    /// Of two vectors, whose lanes are first made as wide as the result.
    fn integer_dot(&mut self, operation: Operation) -> Lowered {
        let (result, function) = (operation.result, |it| integer::core(it).ok_or(MALFORMED));
        let mut widened = |at, is_signed| -> Lowered<Operand> {
            let vector = self.argument(operation, at)?;
            let wide = Operand {
                start: self.allocate_cells(vector.cells)?.start,
                scalar: result.scalar,
                ..vector
            };
            let conversion = if is_signed {
                Op::SConvert
            } else {
                Op::UConvert
            };
            self.lanes(function(conversion)?, wide, &[vector]);
            Ok(wide)
        };
        let left = widened(0, operation.opcode != Op::UDot)?;
        let right = widened(1, operation.opcode == Op::SDot)?;
        self.lanes(function(Op::IMul)?, left, &[left, right]);
        self.fold_lanes(function(Op::IAdd)?, result, left);
        Ok(())
    }

    fn fold_lanes(&mut self, join: LaneFunction, result: Operand, vector: Operand) {
        self.copy(result.start, one(vector.start));
        for start in vector.span().iter().take(16).skip(1) {
            self.lanes(join, result, &[result, Operand { start, ..result }]);
        }
    }

    fn check_defined(
        &mut self,
        result: Operand,
        operands: [Operand; 2],
        otherwise: UndefinedBehaviour,
    ) {
        self.emit(Step::CheckDefined {
            result: result.span(),
            operands: operands.map(Strided::from),
            otherwise,
        });
    }

    /// For a result that has `NoSignedWrap` or `NoUnsignedWrap`.
    pub(super) fn forbid_wrap(&mut self, operation: Operation, signed: bool) -> Lowered {
        let definition = self.site.result.and_then(|id| self.module.def(id));
        let extended = definition.and_then(|inst| self.module.extended(inst));
        let (opcode, first) = match (operation.opcode, extended) {
            (Op::ExtInst, Some((ExtendedSet::Glsl, it))) if it == Glsl::SAbs as u32 => {
                (Op::SNegate, 2)
            }
            (opcode, _) => (opcode, 0),
        };
        if let Some(check) = integer::wrap_check(opcode, signed) {
            let (result, left) = (operation.result, self.argument(operation, first)?);
            let right = self.argument(operation, first + 1).unwrap_or(left);
            self.lanes(check, result, &[left, right, result]);
            self.check_defined(result, [left, right], UndefinedBehaviour::Wrap);
        }
        Ok(())
    }

    fn pair(&mut self, functions: [LaneFunction; 2], operation: Operation) -> Lowered {
        let arguments = self.arguments(operation)?;
        for (member, function) in (0..).zip(functions) {
            self.lanes(
                function,
                self.part(operation.result, &[member])?,
                &arguments,
            );
        }
        Ok(())
    }

    fn composite(&mut self, operation: Operation) -> Lowered<bool> {
        let result = operation.result;
        match operation.opcode {
            Op::CopyObject
            | Op::CopyLogical
            | Op::Image
            | Op::ExpectKHR
            | Op::ArithmeticFenceEXT => {
                let source = self.argument(operation, 0)?;
                self.copy(
                    result.start,
                    Span {
                        start: source.start,
                        cells: result.cells,
                    },
                );
            }
            Op::CompositeConstruct | Op::SampledImage => {
                let mut filled = 0;
                for part in self.arguments(operation)? {
                    if part.cells > result.cells - filled {
                        return Err(MALFORMED);
                    }
                    self.copy(result.start.plus(filled), part.span());
                    filled += part.cells;
                }
            }
            Op::CompositeConstructReplicateEXT => {
                let part = self.argument(operation, 0)?;
                self.copy(
                    result.start,
                    Span {
                        start: part.start,
                        cells: part.cells.min(result.cells),
                    },
                );
                // Cells are copied in order, so an overlapping copy repeats the part.
                let rest = Span {
                    start: result.start,
                    cells: result.cells.saturating_sub(part.cells),
                };
                self.copy(result.start.plus(part.cells), rest);
            }
            Op::CompositeExtract => {
                let composite = self.argument(operation, 0)?;
                let part = self.part(composite, operation.words_from(1))?;
                self.copy(
                    result.start,
                    Span {
                        start: part.start,
                        cells: result.cells,
                    },
                );
            }
            Op::CompositeInsert => {
                let (object, composite) =
                    (self.argument(operation, 0)?, self.argument(operation, 1)?);
                let part = self.part(result, operation.words_from(2))?;
                self.copy(
                    result.start,
                    Span {
                        start: composite.start,
                        cells: result.cells,
                    },
                );
                self.copy(
                    part.start,
                    Span {
                        start: object.start,
                        cells: part.cells,
                    },
                );
            }
            Op::VectorShuffle => {
                let (first, second) = (self.argument(operation, 0)?, self.argument(operation, 1)?);
                for (to, &lane) in result.span().iter().zip(operation.words_from(2)) {
                    let from = match lane.checked_sub(first.cells) {
                        None => first.start.plus(lane),
                        Some(lane) if lane < second.cells => second.start.plus(lane),
                        Some(_) => Register::UNDEFINED,
                    };
                    self.copy(to, one(from));
                }
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (
                    self.argument(operation, 0)?.span(),
                    self.argument(operation, 1)?.start,
                );
                self.emit(Step::CheckIndex {
                    index,
                    length: vector.cells,
                });
                self.compute(Computation::Extract {
                    to: result.start,
                    vector,
                    index,
                });
            }
            Op::VectorInsertDynamic => {
                let &[vector, value, index] = &self.arguments(operation)?[..] else {
                    return Err(MALFORMED);
                };
                let (value, index) = (value.start, index.start);
                self.emit(Step::CheckIndex {
                    index,
                    length: vector.cells,
                });
                self.copy(
                    result.start,
                    Span {
                        start: vector.start,
                        cells: result.cells,
                    },
                );
                self.compute(Computation::Insert {
                    vector: result.span(),
                    value,
                    index,
                });
            }
            Op::Select => {
                let arguments = self.arguments(operation)?;
                self.quick_lanes(integer::select, kernel::select, result, &arguments);
            }
            Op::Any | Op::All => {
                let vector = self.argument(operation, 0)?;
                let join = if operation.opcode == Op::Any {
                    Op::LogicalOr
                } else {
                    Op::LogicalAnd
                };
                self.fold_lanes(integer::core(join).ok_or(MALFORMED)?, result, vector);
            }
            Op::Bitcast => self.bitcast(operation)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn bitcast(&mut self, operation: Operation) -> Lowered {
        let (from, to) = (self.argument(operation, 0)?, operation.result);
        match self.pointee(operation.word(0)?) {
            Ok((storage, _)) if !super::memory::is_physical(storage) => {
                return Err(Stop::Unsupported("a cast of a logical pointer"));
            }
            _ => self.compute(Computation::Bitcast {
                to,
                from,
                precision: self.precision(from.scalar, to.scalar),
            }),
        }
        Ok(())
    }

    /// The rows and columns of a matrix, or of a vector that stands as a column.
    fn dimensions(&self, operand: Operand) -> Lowered<(u32, u32)> {
        match self.layout(operand.ty).shape {
            Shape::Matrix { rows, columns, .. } => Ok((rows, columns)),
            Shape::Vector { count, .. } => Ok((count, 1)),
            _ => Err(MALFORMED),
        }
    }

    fn linear_algebra(&mut self, operation: Operation) -> Lowered<bool> {
        let result = operation.result;
        let (left_is_row, right_is_row) = match operation.opcode {
            Op::Dot | Op::VectorTimesMatrix => (true, false),
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => (false, false),
            Op::OuterProduct => (false, true),
            Op::Transpose => {
                let matrix = self.argument(operation, 0)?;
                let (rows, columns) = self.dimensions(matrix)?;
                for cell in 0..(rows * columns).min(result.cells) {
                    let from = matrix.start.plus(cell % columns * rows + cell / columns);
                    self.copy(result.start.plus(cell), one(from));
                }
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let (left, right) = (self.argument(operation, 0)?, self.argument(operation, 1)?);
        let turn = |is_row, (rows, columns)| {
            if is_row {
                (columns, rows)
            } else {
                (rows, columns)
            }
        };
        let (rows, count) = turn(left_is_row, self.dimensions(left)?);
        let (_, columns) = turn(right_is_row, self.dimensions(right)?);
        for cell in 0..(rows * columns).min(result.cells) {
            self.compute(Computation::Dot {
                to: result.start.plus(cell),
                left: Strided {
                    start: left.start.plus(cell % rows),
                    step: rows,
                },
                right: Strided {
                    start: right.start.plus(cell / rows * count),
                    step: 1,
                },
                count,
                scalar: result.scalar,
                precision: self.precision(result.scalar, result.scalar),
            });
        }
        Ok(true)
    }

    pub(super) fn extended(&mut self, inst: Inst, whole: Operation) -> Lowered {
        let (set, number) = self.module.extended(inst).ok_or(MALFORMED)?;
        if set == ExtendedSet::NonSemantic || set.is_debug_info() {
            return Ok(());
        }
        let operation = Operation {
            words: whole.words_from(2),
            ..whole
        };
        match Glsl::from_u32(number).filter(|_| set == ExtendedSet::Glsl) {
            Some(function) if self.glsl(function, operation)? => Ok(()),
            _ => self.unmodelled(inst, whole),
        }
    }

    fn glsl(&mut self, name: Glsl, operation: Operation) -> Lowered<bool> {
        let result = operation.result;
        let arguments = self.arguments(operation)?;
        if let Some(function) = float::glsl(name).or_else(|| integer::glsl(name)) {
            self.quick_lanes(function, |it| kernel::glsl(name, it), result, &arguments);
            return Ok(true);
        }
        if let Some(function) = vector::glsl(name) {
            let call = vector::Call {
                function,
                result,
                precision: self
                    .precision(arguments.first().unwrap_or(&result).scalar, result.scalar),
                arguments: arguments.into_vec(),
            };
            self.compute(Computation::Vector(Box::new(call)));
            return Ok(true);
        }
        match (name, float::split(name), &arguments[..]) {
            (_, Some(functions), [_]) => self.pair(functions, operation)?,
            (_, Some([returned, stored]), &[value, pointer]) => {
                let second = self.allocate(self.ty(self.pointee(operation.word(1)?)?.1)?)?;
                self.lanes(returned, result, &[value]);
                self.lanes(stored, second, &[value]);
                self.emit(Step::Store {
                    pointer: pointer.start,
                    value: second,
                });
            }
            (Glsl::Ldexp, _, &[value, exponent]) => {
                let start = self.allocate_cells(exponent.cells)?.start;
                let wide = Operand {
                    start,
                    scalar: Scalar::Signed(64),
                    ..exponent
                };
                self.lanes(
                    integer::core(Op::SConvert).ok_or(MALFORMED)?,
                    wide,
                    &[exponent],
                );
                self.lanes(float::ldexp, result, &[value, wide]);
            }
            (Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32, ..) => self.bitcast(operation)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}
