//! The forms that a computation takes, and how each is carried out.

use super::kernel::Kernel;
use super::lane::{Lane, LaneFunction};
use super::precision::{Precision, ZeroSigns};
use super::{float, vector};
use crate::interpret::operand::Operand;
use crate::interpret::value::{Cell, Register, Registers, Scalar, Span, Taint};

/// Cells at a fixed distance. With a step of 0, one scalar serves every lane.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    pub start: Register,
    pub step: u32,
}

impl Strided {
    pub const ZERO: Self = Self::same(Register::ZERO);

    pub const fn same(start: Register) -> Self {
        Self { start, step: 0 }
    }

    #[inline]
    pub fn at(self, lane: u32) -> Register {
        self.start.plus(lane.wrapping_mul(self.step))
    }
}

impl From<Operand> for Strided {
    fn from(operand: Operand) -> Self {
        Self {
            start: operand.start,
            step: (operand.cells > 1).into(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Computation {
    Copy {
        to: Register,
        from: Span,
    },
    Undefine(Span),
    Taint(Span, Taint),
    Lanes {
        function: LaneFunction,
        /// Does the same, sooner.
        kernel: Option<Kernel>,
        to: Span,
        arguments: [Strided; 4],
        from: Scalar,
        into: Scalar,
        precision: Precision,
    },
    Dot {
        to: Register,
        left: Strided,
        right: Strided,
        count: u32,
        scalar: Scalar,
        precision: Precision,
    },
    Extract {
        to: Register,
        vector: Span,
        index: Register,
    },
    /// Into a vector that is already in place.
    Insert {
        vector: Span,
        value: Register,
        index: Register,
    },
    Bitcast {
        to: Operand,
        from: Operand,
        precision: Precision,
    },
    Vector(Box<vector::Call>),
}

impl Computation {
    /// The registers that it writes.
    pub fn target(&self) -> Span {
        match *self {
            Self::Copy { to: start, from } => Span { start, ..from },
            Self::Undefine(span)
            | Self::Taint(span, _)
            | Self::Lanes { to: span, .. }
            | Self::Insert { vector: span, .. } => span,
            Self::Dot { to: start, .. } | Self::Extract { to: start, .. } => {
                Span { start, cells: 1 }
            }
            Self::Bitcast { to, .. } => to.span(),
            Self::Vector(ref call) => call.result.span(),
        }
    }

    /// How many cells it goes over.
    pub fn cells(&self) -> u32 {
        match *self {
            Self::Dot { count, .. } => count,
            _ => self.target().cells,
        }
    }

    #[inline(never)]
    pub fn apply(&self, registers: &mut Registers) {
        match *self {
            Self::Copy { to, from } => registers.copy(to, from),
            Self::Undefine(span) => {
                span.iter()
                    .for_each(|at| registers.set(at, Cell::UNDEFINED));
            }
            Self::Taint(span, taint) => {
                span.iter()
                    .for_each(|at| registers.set(at, registers.get(at).tainted(taint)));
            }
            Self::Lanes {
                function,
                to,
                arguments: [a, b, c, d],
                from,
                into,
                precision,
                ..
            } => {
                for lane in 0..to.cells {
                    let get = |argument: Strided| registers.get(argument.at(lane));
                    let arguments = [get(a), get(b), get(c), get(d)];
                    registers.set(
                        to.start.plus(lane),
                        function(&Lane {
                            arguments,
                            from,
                            into,
                            precision,
                        }),
                    );
                }
            }
            Self::Dot {
                to,
                left,
                right,
                count,
                scalar,
                precision,
            } => {
                const USUAL: Scalar = Scalar::Float(32);
                let factors = [left, right];
                let sum = match scalar == USUAL && precision == Precision::default() {
                    true => dot(registers, factors, count, USUAL, Precision::default()),
                    false => dot(registers, factors, count, scalar, precision),
                };
                registers.set(to, sum);
            }
            Self::Extract { to, vector, index } => {
                let index = registers.get(index);
                let lane = vector.start.plus(index.bits as u32);
                registers.set(to, registers.get(lane).tainted(index.taint));
            }
            Self::Insert {
                vector,
                value,
                index,
            } => {
                let (index, value) = (registers.get(index), registers.get(value));
                for (lane, at) in (0..).zip(vector.iter()) {
                    let cell = if lane == index.bits {
                        value
                    } else {
                        registers.get(at)
                    };
                    registers.set(at, cell.tainted(index.taint));
                }
            }
            Self::Bitcast {
                to,
                from,
                precision,
            } => bitcast(registers, to, from, precision),
            Self::Vector(ref call) => call.apply(registers),
        }
    }
}

/// From the left, rounding each step: what the product's expansion computes.
#[inline(always)]
fn dot(
    registers: &Registers,
    [left, right]: [Strided; 2],
    count: u32,
    scalar: Scalar,
    precision: Precision,
) -> Cell {
    let lane = |a, b| Lane {
        precision,
        ..Lane::of(scalar, [a, b, Cell::default(), Cell::default()])
    };
    let mut sum = Cell::UNDEFINED;
    for at in 0..count {
        let factors = lane(registers.get(left.at(at)), registers.get(right.at(at)));
        let product = float::multiply(&factors);
        sum = match at {
            0 => product,
            _ => float::add(&lane(sum, product)),
        };
    }
    sum
}

fn bitcast(registers: &mut Registers, to: Operand, from: Operand, precision: Precision) {
    let (to_width, from_width) = (to.scalar.width(), from.scalar.width());
    for lane in 0..to.cells {
        let mut cell = Cell::default();
        for shift in (0..to_width).step_by(from_width as usize) {
            let position = lane * to_width + shift;
            let source = registers.get(from.start.plus(position / from_width));
            let source = as_bits(source, from.scalar, precision);
            cell.bits |= source.bits >> (position % from_width) << shift;
            cell.taint |= source.taint;
            if to_width == from_width && ![from.scalar, to.scalar].contains(&Scalar::Pointer) {
                cell.radius = source.radius;
            }
        }
        cell.bits &= to.scalar.mask();
        let is_lost = to.scalar.is_float() && !precision.keeps(to.scalar.decode(cell.bits));
        registers.set(
            to.start.plus(lane),
            cell.tainted(Taint::UNSTABLE.when(is_lost)),
        );
    }
}

/// A device need not keep the sign of a zero, a subnormal or the bits of a NaN.
fn as_bits(cell: Cell, scalar: Scalar, precision: Precision) -> Cell {
    match scalar.decode(cell.bits) {
        _ if !scalar.is_float() => cell,
        value if !value.is_finite() => {
            cell.tainted(Taint::UNSTABLE.when(value.is_nan() || !precision.keeps(value)))
        }
        0.0 if precision.zero_signs != ZeroSigns::Kept => cell.widened(0.0),
        value if !scalar.is_ordinary(value) && !precision.denormals => cell.widened(value.abs()),
        _ => cell,
    }
}
