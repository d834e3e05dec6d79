//! Executes the steps of one invocation.

use super::calls::Frame;
use super::state::{Invocation, Machine, Pause, show};
use crate::interpret::bytecode::{Answer, Label, Step, Unmodelled};
use crate::interpret::chain::follow;
use crate::interpret::entry_run::Event;
use crate::interpret::hash::{key, mix};
use crate::interpret::interface::Slot;
use crate::interpret::limits;
use crate::interpret::operand::Operand;
use crate::interpret::shortcut::CELLS_PER_UNIT;
use crate::interpret::stop::{Stop, UndefinedBehaviour};
use crate::interpret::value::{Cell, Register, Registers, Scalar, Taint, Value};
use crate::ir::Op;
use crate::ir::spirv::Dim;

impl Machine<'_> {
    pub(super) fn resume(&mut self, invocation: &mut Invocation) -> Result<Pause, Stop> {
        let bytecode = self.bytecode;
        loop {
            self.sprint(invocation);
            let step = bytecode.steps.get(invocation.next as usize);
            let step = step.ok_or(Stop::Unsupported("a block without an end"))?;
            let here = invocation.next;
            invocation.next += 1;
            let registers = &mut invocation.registers;
            let mut cells = 0;
            match *step {
                Step::Compute(ref computation) => {
                    computation.apply(registers);
                    cells = computation.cells() as usize;
                }
                Step::Relax(value) => cells = self.relax(registers, value),
                Step::CheckDivision {
                    dividend,
                    divisor,
                    signed,
                } => {
                    self.check_division(registers, dividend, divisor, signed)?;
                    cells = divisor.cells as usize;
                }
                Step::CheckIndex { index, length } => {
                    let index = registers.get(index);
                    if !index.is_undefined() && self.hazardous(index) >= length.into() {
                        return Err(UndefinedBehaviour::OutOfBounds.into());
                    }
                }
                Step::CheckDefined {
                    result,
                    operands,
                    otherwise,
                } => {
                    if !self.stayed_defined(registers, result, operands) {
                        return Err(otherwise.into());
                    }
                }
                Step::Unmodelled(ref unmodelled) => cells = self.hash(invocation, unmodelled)?,
                Step::Chain {
                    result,
                    base,
                    ref links,
                } => {
                    registers.set(result, follow(registers, base, links));
                    cells = links.len();
                }
                Step::Load { result, pointer } => {
                    self.load(invocation, result, pointer)?;
                    self.relax_through(&mut invocation.registers, pointer, result);
                    self.after_read(&mut invocation.registers, pointer, result.span());
                    cells = result.cells as usize;
                }
                Step::Store { pointer, value } => {
                    self.relax_through(registers, pointer, value);
                    self.store(invocation, pointer, value)?;
                    self.after_write(&mut invocation.registers, pointer, Some(value));
                    cells = value.cells as usize;
                }
                Step::Atomic(ref atomic) => {
                    self.atomic(invocation, atomic)?;
                    self.after_atomic(&mut invocation.registers, atomic);
                }
                Step::ArrayLength {
                    result,
                    pointer,
                    offset,
                    stride,
                } => {
                    let length = self.array_length(registers.get(pointer), offset, stride)?;
                    registers.set(result.start, Cell::exact(length & result.scalar.mask()));
                    self.after_read(registers, pointer, result.span());
                }
                Step::TexelPointer {
                    result,
                    image,
                    kind,
                    coordinate,
                    sample,
                } => {
                    let pointer = self.texel_pointer(registers, image, kind, coordinate, sample)?;
                    registers.set(result, pointer);
                }
                Step::Convert(conversion) => self.convert(registers, conversion)?,
                Step::Image {
                    image,
                    kind,
                    ref step,
                } => {
                    cells =
                        super::lookup::apply(step, image, kind, self.draw, &self.images, registers);
                    // Only robust buffer access makes it safe to miss a buffer's texels.
                    if kind.dim == Dim::DimBuffer && self.draw.launch.is_on_device {
                        self.hazardous(registers.get(step.result().start));
                    }
                }
                Step::Jump(target) => invocation.next = bytecode.address_of(target),
                Step::Branch {
                    condition,
                    if_true,
                    if_false,
                } => {
                    let holds = self.condition(invocation, condition)? != 0;
                    self.note_way(invocation, holds.into());
                    invocation.next = bytecode.address_of(if holds { if_true } else { if_false });
                }
                Step::Switch {
                    selector,
                    default,
                    ref cases,
                } => {
                    let selector = self.condition(invocation, selector.start)?;
                    let case = cases.iter().position(|&(value, _)| value == selector);
                    self.note_way(invocation, case.map_or(0, |it| it + 1));
                    invocation.next = bytecode.address_of(case.map_or(default, |it| cases[it].1));
                    cells = cases.len();
                }
                Step::Round => self.round(invocation),
                Step::Call(function) => self.call(invocation, function)?,
                Step::Return => match invocation.calls.leave() {
                    Some(address) => {
                        invocation.next = address;
                        invocation.loops.leave_below(invocation.calls.depth());
                    }
                    None => return Ok(self.end(invocation)),
                },
                Step::Barrier => {
                    return self
                        .burn(1 + invocation.calls.depth())
                        .map(|()| Pause::AtBarrier);
                }
                Step::Fence(fence) => self.ordering.fence(invocation.seat.local, fence),
                Step::Collective(_) => return Ok(Pause::AtCollective),
                Step::Event {
                    opcode,
                    ref operands,
                    shows_outputs,
                } => {
                    self.record(invocation, opcode, operands, shows_outputs)?;
                }
                Step::Influence(taint) => self.influence |= taint,
                Step::ForgetOutputs => {
                    bytecode
                        .outputs
                        .iter()
                        .for_each(|port| registers.set(port.cell, Cell::UNDEFINED));
                    cells = bytecode.outputs.len();
                }
                Step::Demote => {
                    self.record(invocation, Op::Kill, &[], false)?;
                    invocation.demoted = true;
                }
                Step::IsDemoted(result) => {
                    registers.set(
                        result,
                        Cell::new(
                            invocation.demoted.into(),
                            Taint::UNMODELLED.when(invocation.demoted),
                        ),
                    );
                }
                Step::Exit => return Ok(self.end(invocation)),
                Step::Stop(stop) => return Err(stop),
            }
            if let Some(path) = &mut invocation.path {
                let way = [here, invocation.next];
                path.follow(&bytecode.cooperation, step, way, &invocation.registers);
            }
            self.watch_for_join(invocation);
            self.burn(1 + cells / CELLS_PER_UNIT)?;
        }
    }

    fn end(&mut self, invocation: &mut Invocation) -> Pause {
        self.join(invocation);
        self.note_last_values(&invocation.registers);
        Pause::Ended
    }

    fn check_division(
        &mut self,
        registers: &Registers,
        dividends: Register,
        divisors: Operand,
        signed: bool,
    ) -> Result<(), UndefinedBehaviour> {
        for lane in 0..divisors.cells {
            let (dividend, divisor) = (
                registers.get(dividends.plus(lane)),
                registers.get(divisors.start.plus(lane)),
            );
            if self.hazardous(divisor) == 0 || divisor.is_undefined() {
                return Err(UndefinedBehaviour::DivisionByZero);
            }
            let by_minus_one = signed && divisor.bits == divisors.scalar.mask();
            if by_minus_one
                && !dividend.is_undefined()
                && self.hazardous(dividend) == divisors.scalar.sign_bit()
            {
                return Err(UndefinedBehaviour::DivisionOverflow);
            }
        }
        Ok(())
    }

    fn call(&mut self, invocation: &mut Invocation, function: Label) -> Result<(), Stop> {
        let frame = Frame {
            function,
            return_to: invocation.next,
        };
        if function == self.bytecode.entry || !invocation.calls.enter(frame) {
            return Err(Stop::Unsupported("recursion"));
        }
        invocation.next = self.bytecode.address_of(function);
        Ok(())
    }

    /// Returns the number of cells that it went over.
    fn hash(&mut self, invocation: &mut Invocation, step: &Unmodelled) -> Result<usize, Stop> {
        let (mut hash, mut taint) = (step.salt, Taint::UNMODELLED);
        if step.answer == Answer::Reply {
            hash = key([hash, invocation.events]);
        }
        for span in &step.operands {
            self.burn(span.cells as usize / CELLS_PER_UNIT)?;
            for cell in span
                .iter()
                .map(|register| invocation.registers.get(register))
            {
                (hash, taint) = (mix(hash, cell.bits), taint | cell.taint);
            }
        }
        self.bytecode
            .declared
            .types
            .for_each_cell(step.result.ty, |index, scalar| {
                let key = mix(hash, index.into());
                let bits = self.draw.unmodelled(key, scalar);
                invocation
                    .registers
                    .set(step.result.start.plus(index), Cell::new(bits, taint));
            });
        Ok(step.operands.len() + step.result.cells as usize)
    }

    /// Nothing that a demoted invocation does is seen.
    pub(super) fn record(
        &mut self,
        invocation: &mut Invocation,
        opcode: Op,
        operands: &[Operand],
        shows_outputs: bool,
    ) -> Result<(), Stop> {
        invocation.events += 1;
        if invocation.demoted {
            return Ok(());
        }
        let outputs = if shows_outputs {
            &self.bytecode.outputs[..]
        } else {
            &[]
        };
        let cells = operands.iter().map(|it| it.cells as usize);
        let cells = cells.fold(outputs.len() + 1, usize::saturating_add);
        self.event_values = self.event_values.saturating_add(cells);
        if self.event_values > limits::OUTPUT_VALUES {
            return Err(Stop::TooLarge);
        }
        let registers = &invocation.registers;
        let mut values: Vec<_> = show(outputs, |port| registers.get(port.cell)).collect();
        for (operand, value) in (0..).zip(operands) {
            self.bytecode
                .declared
                .types
                .for_each_cell(value.ty, |element, scalar| {
                    let cell = registers.get(value.start.plus(element));
                    if scalar != Scalar::Empty {
                        values.push((Slot::Operand { operand, element }, Value { scalar, cell }));
                    }
                });
        }
        self.events.push(Event {
            invocation: invocation.index,
            opcode,
            values,
        });
        Ok(())
    }
}
