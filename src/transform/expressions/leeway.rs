//! Which values are harmless at a use of an irrelevant id.
//!
//! The fact says that any *value* will do. It does not cover an undefined one that reaches a
//! branch, a divisor or an index; a condition that parts invocations which have to stay together;
//! or two uses that were one before inlining or expansion, and still have to agree.

use smallvec::SmallVec;

use crate::transform::prelude::*;
use crate::transform::rules::is_side_effect_free;

/// How many instructions a walk along values looks at before it assumes the worst.
const FUEL: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leeway {
    /// The value is never read, or nothing comes of it.
    Anything,
    /// It is passed on as it is, to code that takes any defined value.
    Defined,
    /// It decides a branch.
    Condition,
    None(Risk),
}

impl Leeway {
    /// For a use of an irrelevant id.
    pub fn at(cx: &Context, at: Use) -> Self {
        let opcode = cx.opcode(at.inst);
        if cx.is_never_read(at) {
            Self::Anything
        } else if cx.facts.irrelevant(cx, cx.id_used(at)) != Some(Trust::Trusted) {
            Self::None("the id is not known to be irrelevant")
        } else if goes_nowhere(cx, at) {
            Self::Anything
        } else if opcode == Op::BranchConditional {
            Self::Condition
        } else if passes_on(opcode) || matches!(opcode, Op::Store | Op::Variable | Op::ReturnValue)
        {
            Self::Defined
        } else {
            Self::None("live code computes with the operand, and may rely on its value")
        }
    }

    pub fn risk_of(self, cx: &Context, at: Use, value: Id) -> Option<Risk> {
        match self {
            Self::Anything => None,
            Self::None(risk) => Some(risk),
            Self::Defined | Self::Condition => match spread_of(cx, value) {
                None => Some("live code would get a value that may be undefined"),
                Some(Spread::Varying) if self == Self::Condition && !may_diverge(cx, at.inst) => {
                    Some("invocations that have to stay together may take different branches")
                }
                Some(_) => None,
            },
        }
    }
}

/// Whether an instruction hands its operands on unchanged, so that no fact about its result
/// depends on what an irrelevant one holds.
fn passes_on(opcode: Op) -> bool {
    matches!(
        opcode,
        Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::CopyObject
            | Op::Phi
            | Op::FunctionCall
    )
}

/// Whether all that is computed from an operand ends unused or in dead blocks.
fn goes_nowhere(cx: &Context, at: Use) -> bool {
    let mut pending = SmallVec::<[Use; FUEL]>::from_slice(&[at]);
    for done in 0..FUEL {
        let Some(&at) = pending.get(done) else {
            return true;
        };
        if cx.is_in_dead_block(at.inst) || cx.is_debug_info(at.inst) {
            continue;
        }
        let Some(next) = receiver(cx, at) else {
            return false;
        };
        pending.extend(cx.uses(next).take(FUEL - pending.len()));
    }
    false
}

/// The id that an operand flows into, if that is all that happens to it.
fn receiver(cx: &Context, at: Use) -> Option<Id> {
    if let Some(callee) = cx.callee(at.inst) {
        cx.entry_block(callee).filter(|_| !cx.is_frozen(callee))?;
        return cx.result(cx.parameters(callee).nth(at.position.checked_sub(1)?)?);
    }
    let opcode = cx.opcode(at.inst);
    let is_harmless = is_side_effect_free(opcode) && !cx.is_partial(at.inst);
    let result = cx.result(at.inst).filter(|_| is_harmless)?;
    let only_moves = passes_on(opcode) || opcode == Op::CompositeExtract;
    (only_moves || !cx.facts.takes_part_in_synonym(result)).then_some(result)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    Uniform,
    Varying,
}

/// Whether a value may differ between invocations. None unless it is sure to be defined, now and
/// after its own irrelevant operands have been replaced.
fn spread_of(cx: &Context, value: Id) -> Option<Spread> {
    let mut pending = SmallVec::<[Id; FUEL]>::from_slice(&[value]);
    let mut spread = Spread::Uniform;
    for done in 0..FUEL {
        let Some(&id) = pending.get(done) else {
            return Some(spread);
        };
        let inst = cx.def(id)?;
        match cx.opcode(inst) {
            Op::Load => match loaded_storage(cx, inst)? {
                StorageClass::Input => spread = Spread::Varying,
                StorageClass::Uniform | StorageClass::PushConstant => {}
                _ => return None,
            },
            opcode if keeps_defined(opcode) && !cx.is_partial(inst) => {
                for (_, operand) in cx.id_operands(inst).take(FUEL) {
                    (cx.is_global(inst) || !cx.is_irrelevant(operand)).then_some(())?;
                    if !pending.contains(&operand) {
                        pending.push(operand);
                    }
                }
                (cx.id_operands(inst).nth(FUEL).is_none()).then_some(())?;
            }
            _ => return None,
        }
    }
    None
}

/// Whether the result is defined whenever all operands are.
fn keeps_defined(opcode: Op) -> bool {
    let between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(opcode as u32));
    between(Op::ConstantTrue, Op::SpecConstantComposite)
        || between(Op::CompositeConstruct, Op::Transpose)
        || between(Op::LogicalEqual, Op::SLessThanEqual)
        || between(Op::BitwiseOr, Op::Not)
        || matches!(
            opcode,
            Op::SNegate
                | Op::IAdd
                | Op::ISub
                | Op::IMul
                | Op::Any
                | Op::All
                | Op::ConvertSToF
                | Op::ConvertUToF
        )
        || between(Op::FOrdEqual, Op::FUnordGreaterThanEqual)
}

/// The storage class of a load that is in bounds of a variable which no shader writes to.
fn loaded_storage(cx: &Context, load: Inst) -> Option<StorageClass> {
    let mut pointer = cx.id_at(load, 0);
    let source = cx.def(pointer)?;
    if matches!(cx.opcode(source), Op::AccessChain | Op::InBoundsAccessChain) {
        pointer = (cx.indices_are_in_range(source)).then(|| cx.id_at(source, 0))?;
    }
    let Type::Pointer { pointee, .. } = cx.ty_of(pointer) else {
        return None;
    };
    let storage = cx.global_storage(pointer)?;
    (storage != StorageClass::Uniform || cx.has_decoration(pointee, Decoration::Block))
        .then_some(storage)
}

/// Whether invocations may part at a branch: all meet again at its merge block, and nothing on
/// the way there depends on which of them run together.
fn may_diverge(cx: &Context, branch: Inst) -> bool {
    const MOST_BLOCKS: usize = 64;
    let Some(header) = cx.block_of(branch).filter(|&it| !cx.is_loop_header(it)) else {
        return false;
    };
    let Some(merge) = cx.merge_block(header) else {
        return false;
    };
    let mut inside = SmallVec::<[Block; 16]>::from_slice(&[header]);
    for done in 0..MOST_BLOCKS {
        let Some(&block) = inside.get(done) else {
            return true;
        };
        let leaves = cx.successors(block).next().is_none() || !cx.dominates(header, block);
        if block != header && (leaves || cx.body(block).any(|it| cx.needs_uniform_flow(it))) {
            return false;
        }
        for next in cx.successors(block) {
            if next != merge && !cx.is_dead(next) && !inside.contains(&next) {
                inside.push(next);
            }
        }
    }
    false
}
