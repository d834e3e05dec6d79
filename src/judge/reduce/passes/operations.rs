//! Passes that put the plainest operation in the place of one that the failure does not need.

use super::{Additions, Edit, Parent};
use crate::interpret::Scalar;
use crate::ir::{Instruction, Op, Opcode, op};

/// A sum, or for a comparison "not equal".
pub fn to_the_plainest(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let plainest = |(at, line): (usize, &Instruction)| {
        if line.opcode == Op::InBoundsAccessChain {
            let opcode = Op::AccessChain;
            return Some(Edit::setting(
                at,
                Instruction {
                    opcode,
                    ..line.clone()
                },
            ));
        }
        let operands = line.id_operands().map(|it| it.1);
        let operands = Vec::from_iter(operands.filter(|&it| parent.type_of(it).is_some()));
        let computes = line.opcode.is(op::COMPUTES) || line.opcode == Op::ExtInst;
        let (&[first, second], true) = (&operands[..], computes) else {
            return None;
        };
        let opcode = match (
            parent.lanes_of(first)?.0,
            parent.lanes(line.result_type?)?.0,
        ) {
            (Scalar::Float(_), Scalar::Float(_)) => Op::FAdd,
            (Scalar::Float(_) | Scalar::Bool, _) | (_, Scalar::Float(_)) => return None,
            (_, Scalar::Bool) => Op::INotEqual,
            _ => Op::IAdd,
        };
        let plain = Instruction::value(opcode, line.result_type?, line.result?);
        (opcode != line.opcode).then(|| Edit::setting(at, plain.ids([first, second])))
    };
    parent.code().filter_map(plainest).collect()
}

/// The failure decides whether the two may swap.
pub fn constant_second(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let swapped = |(at, line): (usize, &Instruction)| {
        let is_constant = |position| parent.literal(line.id_at(position)).is_some();
        let is_binary = line.opcode.is(op::COMPUTES) && line.id_operands().count() == 2;
        (is_binary && is_constant(0) && !is_constant(1)).then(|| {
            let mut line = line.clone();
            line.operands.swap(0, 1);
            Edit::setting(at, line)
        })
    };
    parent.code().filter_map(swapped).collect()
}
