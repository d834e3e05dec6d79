//! Whether memory has been written, and whether a value is more than garbage.
//!
//! An undefined value may differ at each use. Later steps would take a new one for a proper
//! value, and branch on it or expect `b + x - x` to be `b`.

use smallvec::SmallVec;

use super::provenance::{FUEL, Pointer};
use crate::transform::prelude::*;

impl Pointer {
    /// Whether the pointee has been given a value whenever `site` runs.
    pub fn is_initialized_at(&self, cx: &Context, site: Inst) -> bool {
        let has_initializer =
            |&variable: &Id| cx.def(variable).is_some_and(|it| cx.words(it).len() > 1);
        self.is_constant()
            || !self.origin.is_open && self.origin.variables.iter().all(has_initializer)
            // A kernel can end the lifetime of a variable that it has written.
            || cx.is_shader() && self.was_written(cx, site)
    }

    fn was_written(&self, cx: &Context, site: Inst) -> bool {
        let base = |&id: &Id| {
            let inst = cx.def(id)?;
            matches!(
                cx.opcode(inst),
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
            )
            .then(|| cx.id_at(inst, 0))
        };
        let wholes = std::iter::successors(Some(self.id), base).take(FUEL);
        wholes.flat_map(|id| cx.uses(id).take(FUEL)).any(|at| {
            at.position == 0
                && cx.opcode(at.inst) == Op::Store
                && cx.opcode_of(cx.id_at(at.inst, 1)) != Some(Op::Undef)
                && at.inst != site
                && cx.instruction_dominates(at.inst, site)
        })
    }
}

/// Whether a short search shows that the value comes from constants and initialized memory,
/// through operations that have a result for all operands.
pub fn is_defined(cx: &Context, value: Id) -> bool {
    const MOST_IDS: usize = 16;
    let mut found = SmallVec::<[Id; MOST_IDS]>::from_slice(&[value]);
    let mut done = 0;
    while let Some(inst) = found.get(done).and_then(|&id| cx.def(id)) {
        done += 1;
        match cx.opcode(inst) {
            Op::Load => {
                let source = Pointer::new(cx, cx.id_at(inst, 0));
                if !source.is_ok_and(|it| it.is_initialized_at(cx, inst)) {
                    return false;
                }
            }
            opcode if keeps_values_defined(opcode) => {
                for (_, operand) in cx.id_operands(inst) {
                    if !found.contains(&operand) && cx.opcode_of(operand) != Some(Op::Label) {
                        if found.len() == MOST_IDS {
                            return false;
                        }
                        found.push(operand);
                    }
                }
            }
            _ => return false,
        }
    }
    done == found.len()
}

fn keeps_values_defined(opcode: Op) -> bool {
    let between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(opcode as u32));
    between(Op::ConstantTrue, Op::ConstantComposite)
        || between(Op::SpecConstantTrue, Op::SpecConstantComposite)
        || between(Op::CompositeConstruct, Op::Transpose)
        || between(Op::ConvertSToF, Op::FConvert)
        || between(Op::SNegate, Op::FMul)
        || between(Op::VectorTimesScalar, Op::FUnordGreaterThanEqual)
        || between(Op::BitwiseOr, Op::Not)
        || matches!(opcode, Op::ConstantNull | Op::Bitcast | Op::Phi)
}
