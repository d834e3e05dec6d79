//! The commonest steps in a second form, which is quick to carry out for as long as nothing about
//! their values is unusual. The step itself says what is meant, and is there to fall back on.

use super::bytecode::{Bytecode, Label, Link, Step};
use super::chain::follow;
use super::compute::{Computation, Kernel, Strided};
use super::value::{Cell, Register, Span};

/// A step costs one unit of fuel, and another for each so many cells or cases.
pub const CELLS_PER_UNIT: usize = 4;

/// An address is the number of a step.
#[derive(Clone, Copy, Debug)]
pub enum Shortcut {
    None,
    CopyOne {
        to: Register,
        from: Register,
    },
    Copy {
        to: Register,
        from: Span,
    },
    Load {
        to: Span,
        pointer: Register,
    },
    Store {
        pointer: Register,
        from: Span,
    },
    Lane {
        kernel: Kernel,
        to: Register,
        arguments: [Register; 3],
    },
    Lanes {
        kernel: Kernel,
        to: Register,
        arguments: [Register; 3],
        count: u8,
        /// How far each argument moves from lane to lane.
        steps: [u8; 3],
    },
    /// What a chain of constants gives.
    Pointer(Register, Cell),
    /// For these two, the rest is in the step.
    Chain,
    Compute,
    Round,
    Jump(u32),
    Branch {
        condition: Register,
        /// If it is false, and if it is true.
        addresses: [u32; 2],
    },
    Call(Label, u32),
    Return,
}

/// Both run beside the steps.
#[derive(Clone, Debug, Default)]
pub struct Shortcuts {
    pub all: Vec<Shortcut>,
    /// The fuel for those from here to the next that goes elsewhere, or to a step that has none.
    pub fuel_ahead: Vec<u64>,
}

impl Shortcuts {
    pub fn of(bytecode: &Bytecode) -> Self {
        let steps = &bytecode.steps;
        let all = Vec::from_iter(steps.iter().map(|it| Shortcut::of(it, bytecode)));
        let (mut fuel_ahead, mut fuel) = (vec![0; all.len()], 0);
        for ((ahead, shortcut), step) in fuel_ahead.iter_mut().zip(&all).zip(steps).rev() {
            fuel = match shortcut {
                Shortcut::None => 0,
                Shortcut::Jump(_) | Shortcut::Branch { .. } => 1,
                Shortcut::Call(..) | Shortcut::Return => 1,
                _ => fuel + 1 + (cells_of(step) / CELLS_PER_UNIT) as u64,
            };
            *ahead = fuel;
        }
        Self { all, fuel_ahead }
    }
}

fn cells_of(step: &Step) -> usize {
    match step {
        Step::Compute(computation) => computation.cells() as usize,
        Step::Load { result: it, .. } | Step::Store { value: it, .. } => it.cells as usize,
        Step::Chain { links, .. } => links.len(),
        _ => 0,
    }
}

impl Shortcut {
    fn of(step: &Step, bytecode: &Bytecode) -> Self {
        let address = |label| bytecode.address_of(label);
        // Any other pointer starts undefined.
        let variable = |pointer| bytecode.registers.get(pointer).own_register();
        match *step {
            Step::Compute(Computation::Copy { to, from }) => Self::copy(to, from),
            Step::Load { result, pointer } => {
                let to = result.span();
                match variable(pointer) {
                    Some(start) => Self::copy(to.start, Span { start, ..to }),
                    None => Self::Load { to, pointer },
                }
            }
            Step::Store { pointer, value } => {
                let from = value.span();
                variable(pointer).map_or(Self::Store { pointer, from }, |to| Self::copy(to, from))
            }
            Step::Compute(Computation::Lanes {
                kernel: Some(kernel),
                to,
                arguments: [a, b, c, _],
                ..
            }) => Self::lanes(kernel, to, [a, b, c]),
            Step::Compute(_) => Self::Compute,
            Step::Chain {
                result,
                base,
                ref links,
            } => {
                let is_fixed = |link: &Link| match *link {
                    Link::Member { .. } => true,
                    Link::Element { index, .. } => bytecode.is_constant(index),
                };
                match bytecode.is_constant(base) && links.iter().all(is_fixed) {
                    true => Self::Pointer(result, follow(&bytecode.registers, base, links)),
                    false => Self::Chain,
                }
            }
            Step::Round => Self::Round,
            Step::Jump(target) => Self::Jump(address(target)),
            Step::Branch {
                condition,
                if_true,
                if_false,
            } => Self::Branch {
                condition,
                addresses: [if_false, if_true].map(address),
            },
            Step::Call(function) if function != bytecode.entry => {
                Self::Call(function, address(function))
            }
            Step::Return => Self::Return,
            _ => Self::None,
        }
    }

    fn copy(to: Register, from: Span) -> Self {
        match from.cells {
            1 => Self::CopyOne {
                to,
                from: from.start,
            },
            _ => Self::Copy { to, from },
        }
    }

    fn lanes(kernel: Kernel, Span { start: to, cells }: Span, strided: [Strided; 3]) -> Self {
        let arguments = strided.map(|it| it.start);
        match (u8::try_from(cells), strided.map(|it| u8::try_from(it.step))) {
            (Ok(1), _) => Self::Lane {
                kernel,
                to,
                arguments,
            },
            (Ok(count), [Ok(a), Ok(b), Ok(c)]) => Self::Lanes {
                kernel,
                to,
                arguments,
                count,
                steps: [a, b, c],
            },
            _ => Self::Compute,
        }
    }
}
