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
            narrows_a_pointer(cx.opcode(inst)).then(|| cx.id_at(inst, 0))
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

    /// Visits every value that the memory can be given; none if they are not all known.
    fn follow_contents(
        &self,
        cx: &Context,
        follow: &mut dyn FnMut(Id) -> Option<()>,
    ) -> Option<()> {
        let origin = &self.origin;
        // A later step may hand irrelevant memory to a donated function, which can store garbage.
        if origin.is_open || origin.is_irrelevant || !self.is_private(cx) {
            return None;
        }
        for &variable in &origin.variables {
            if let &[_, initializer] = cx.words(cx.def(variable)?) {
                follow(Id(initializer))?;
            }
        }
        let mut pointers = SmallVec::<[Id; 8]>::from_slice(&origin.variables);
        let mut fuel = FUEL;
        while let Some(pointer) = pointers.pop() {
            for at in cx.uses(pointer) {
                fuel = fuel.checked_sub(1)?;
                match (cx.opcode(at.inst), at.position) {
                    (Op::Load, _) | (Op::CopyMemory, 1) => {}
                    (Op::Variable, _) => return None,
                    _ if cx.function_holding(at.inst).is_none() => {}
                    _ if cx.is_in_dead_block(at.inst) || cx.is_debug_info(at.inst) => {}
                    (Op::Store, 0) => follow(cx.id_at(at.inst, 1))?,
                    (opcode, 0) if narrows_a_pointer(opcode) => pointers.push(cx.result(at.inst)?),
                    _ => return None,
                }
            }
        }
        Some(())
    }
}

fn narrows_a_pointer(opcode: Op) -> bool {
    matches!(
        opcode,
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
    )
}

/// Whether a short search shows that the value comes from constants and read-only memory, through
/// initialized variables and operations that have a result for all operands.
pub fn is_defined(cx: &Context, value: Id) -> bool {
    const MOST_IDS: usize = 16;
    let mut found = SmallVec::<[Id; MOST_IDS]>::from_slice(&[value]);
    let mut done = 0;
    while let Some(&id) = found.get(done) {
        done += 1;
        let mut follow = |source| {
            if !found.contains(&source) {
                (found.len() < MOST_IDS).then(|| found.push(source))?;
            }
            Some(())
        };
        if follow_sources(cx, id, &mut follow).is_none() {
            return false;
        }
    }
    true
}

/// Visits the values that have to be defined for `id` to be; none if that is not enough.
fn follow_sources(cx: &Context, id: Id, follow: &mut dyn FnMut(Id) -> Option<()>) -> Option<()> {
    let inst = cx.def(id)?;
    match cx.opcode(inst) {
        Op::Load => match Pointer::new(cx, cx.id_at(inst, 0)).ok()? {
            // The stage before may have left it unwritten.
            source if source.storage == StorageClass::Input => {
                cx.facts.is_known_to_be_defined(cx, id).then_some(())
            }
            source if source.is_constant() => Some(()),
            source if source.is_initialized_at(cx, inst) => source.follow_contents(cx, follow),
            _ => None,
        },
        opcode if keeps_values_defined(opcode) => (cx.id_operands(inst).map(|(_, id)| id))
            .filter(|&id| cx.opcode_of(id) != Some(Op::Label))
            .try_for_each(follow),
        _ => None,
    }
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
