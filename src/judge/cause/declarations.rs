//! Decorations, built-ins, execution modes and forms of constants as triggers.

use std::collections::BTreeSet;

use super::draft::{Change, Draft};
use super::scene::{Numeric, Scene};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{Decoration, Id, Instruction, Op, Operand, StorageClass};
use crate::judge::reduce::decoration_of;
use crate::judge::reduce::padding::Slack;

pub fn built_in_of(line: &Instruction) -> Option<BuiltIn> {
    let (position, _) = decoration_of(line).filter(|it| it.1 == Decoration::BuiltIn)?;
    BuiltIn::from_u32(line.word_at(position + 1))
}

pub fn mode_of(line: &Instruction) -> Option<ExecutionMode> {
    ExecutionMode::from_u32(line.word_at(1)).filter(|_| line.opcode == Op::ExecutionMode)
}

/// Whether an interface cannot do without it.
pub fn is_required(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        Block | BufferBlock | Offset | Binding | DescriptorSet | Location | BuiltIn
    ) || matches!(decoration, ArrayStride | MatrixStride | ColMajor)
}

pub fn undecorate(draft: &mut Draft, wanted: Decoration) -> Vec<Change> {
    let change = |(at, line): (usize, &Instruction)| {
        let (position, _) = decoration_of(line).filter(|it| it.1 == wanted)?;
        let mut other = line.clone();
        other.operands[position] = Operand::Literal(Decoration::ColMajor as u32);
        Some(Change::setting(
            at,
            (wanted == Decoration::RowMajor).then_some(other),
        ))
    };
    draft.scene.parent.globals().filter_map(change).collect()
}

pub fn drop_mode(draft: &mut Draft, wanted: ExecutionMode) -> Vec<Change> {
    let globals = draft.scene.parent.globals();
    let modes = globals.filter(|it| mode_of(it.1) == Some(wanted));
    modes.map(|it| Change::setting(it.0, [])).collect()
}

/// Writes out each null scalar that a composite constant holds, or will once the instruction that
/// makes a composite of a null is folded.
pub fn spell_null_parts(draft: &mut Draft) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let composites = parent.globals().map(|it| it.1);
    let composites = composites.filter(|it| it.opcode == Op::ConstantComposite);
    let parts = BTreeSet::from_iter(composites.flat_map(|it| it.id_operands().map(|it| it.1)));
    let spell = |part: Id| {
        let null = parent
            .definition(part)
            .filter(|it| it.opcode == Op::ConstantNull)?;
        let scalar = scene.numeric_of(part).filter(|it| it.lanes == 1)?;
        let zero = |opcode| Instruction::value(opcode, null.result_type.unwrap_or_default(), part);
        let zero = match scalar.scalar {
            Op::TypeBool => zero(Op::ConstantFalse),
            _ => zero(Op::Constant).literals((0..scalar.width.div_ceil(32)).map(|_| 0)),
        };
        Some(Change::setting(parent.position(part)?, [zero]))
    };
    let mut changes = Vec::from_iter(parts.into_iter().filter_map(spell));
    for (at, line) in parent.code() {
        let is_vector = |it: &Id| scene.numeric(*it).is_some_and(|it| it.lanes > 1);
        let sources = match line.opcode {
            Op::CompositeInsert | Op::VectorShuffle => 0..2,
            Op::CompositeConstruct => 0..line.operands.len(),
            Op::SNegate | Op::FNegate if line.result_type.iter().any(is_vector) => 0..1,
            _ => continue,
        };
        let nulls = sources.filter(|&it| parent.opcode_of(line.id_at(it)) == Op::ConstantNull);
        changes.extend(nulls.filter_map(|position| {
            let zeros = zeros(draft, parent.type_of(line.id_at(position))?, MOST_ZEROS)?;
            Some(Change::default().pass(at, position, zeros))
        }));
    }
    changes
}

const MOST_ZEROS: u64 = 1024;

/// A constant with every zero written out. None if that may take more than `most`.
fn zeros(draft: &mut Draft, ty: Id, most: u64) -> Option<Id> {
    let parent = &draft.scene.parent;
    let line = parent.definition(ty)?;
    let count = match line.opcode {
        Op::TypeVector | Op::TypeMatrix => line.word_at(1).into(),
        Op::TypeArray if parent.opcode_of(line.id_at(1)) == Op::Constant => {
            parent.literal(line.id_at(1))?.bits
        }
        Op::TypeStruct => line.operands.len() as u64,
        Op::TypeArray => return None,
        _ => return draft.additions.zero(ty),
    };
    let each = most.checked_div(count).filter(|&it| it > 0)?;
    let member = |index| {
        if line.opcode == Op::TypeStruct {
            index
        } else {
            0
        }
    };
    let parts = (0..count as usize).map(|it| zeros(draft, line.id_at(member(it)), each));
    let parts = parts.collect::<Option<Vec<_>>>()?;
    let composite = Instruction::value(Op::ConstantComposite, ty, Id::NONE);
    Some(draft.additions.shared(composite.ids(parts)))
}

fn target_of(scene: &Scene, built_in: BuiltIn) -> Option<Id> {
    let mut lines = scene.parent.globals().map(|it| it.1);
    let line = lines.find(|it| it.opcode == Op::Decorate && built_in_of(it) == Some(built_in));
    line.map(|it| it.id_at(0))
}

/// Writes a built-in in terms of the others, which say where in a dispatch an invocation is.
struct Dispatch {
    size: [u32; 3],
    variables: Vec<(BuiltIn, Id, Id)>,
}

const TRIPLE: Numeric = Numeric {
    lanes: 3,
    ..Numeric::WORD
};

impl Dispatch {
    fn of(scene: &Scene) -> Option<Self> {
        let lines = scene.parent.globals().map(|it| it.1);
        let modes =
            Vec::from_iter(lines.filter(|it| mode_of(it) == Some(ExecutionMode::LocalSize)));
        let [mode] = modes[..] else { return None };
        Some(Self {
            size: [2, 3, 4].map(|it| mode.word_at(it)),
            variables: Vec::new(),
        })
    }

    fn load(&mut self, draft: &mut Draft, built_in: BuiltIn, ty: Numeric) -> Id {
        let (scene, ty) = (draft.scene, draft.ty(ty));
        let added = self.variables.iter().find(|it| it.0 == built_in);
        let declared =
            || target_of(scene, built_in).and_then(|it| Some((it, scene.parent.pointee(it)?)));
        let (variable, own) = added
            .map(|it| (it.1, it.2))
            .or_else(declared)
            .unwrap_or_else(|| {
                let variable = draft.variable(StorageClass::Input, ty);
                draft.decorate(variable, Decoration::BuiltIn, Some(built_in as u32));
                self.variables.push((built_in, variable, ty));
                (variable, ty)
            });
        let value = draft.op(Op::Load, own, &[variable]);
        cast(draft, value, own, ty)
    }

    fn triple(draft: &mut Draft, words: [u32; 3]) -> Id {
        let line = Instruction::value(Op::ConstantComposite, draft.ty(TRIPLE), Id::NONE);
        let parts = words.map(|it| draft.word(it));
        draft.additions.shared(line.ids(parts))
    }

    /// The value and its type.
    fn compute(&mut self, draft: &mut Draft, built_in: BuiltIn) -> Option<(Id, Id)> {
        let ([x, y, _], word, triple) = (self.size, draft.ty(Numeric::WORD), draft.ty(TRIPLE));
        let size = Self::triple(draft, self.size);
        let strides = Self::triple(draft, [1, x, x.wrapping_mul(y)]);
        let value = match built_in {
            BuiltIn::GlobalInvocationId => {
                let group = self.load(draft, BuiltIn::WorkgroupId, TRIPLE);
                let first = draft.op(Op::IMul, triple, &[group, size]);
                let local = self.load(draft, BuiltIn::LocalInvocationId, TRIPLE);
                draft.op(Op::IAdd, triple, &[first, local])
            }
            BuiltIn::WorkgroupId | BuiltIn::LocalInvocationId => {
                let global = self.load(draft, BuiltIn::GlobalInvocationId, TRIPLE);
                let part = if built_in == BuiltIn::WorkgroupId {
                    Op::UDiv
                } else {
                    Op::UMod
                };
                draft.op(part, triple, &[global, size])
            }
            BuiltIn::LocalInvocationIndex => {
                let local = self.load(draft, BuiltIn::LocalInvocationId, TRIPLE);
                let parts = draft.op(Op::IMul, triple, &[local, strides]);
                let lane = Instruction::value(Op::CompositeExtract, word, Id::NONE).id(parts);
                let lanes = [0, 1, 2].map(|it| draft.define(lane.clone().literal(it)));
                let sum = lanes
                    .into_iter()
                    .reduce(|a, b| draft.op(Op::IAdd, word, &[a, b]));
                return sum.map(|it| (it, word));
            }
            _ => return None,
        };
        Some((value, triple))
    }
}

fn cast(draft: &mut Draft, value: Id, from: Id, to: Id) -> Id {
    match from == to {
        true => value,
        false => draft.op(Op::Bitcast, to, &[value]),
    }
}

/// Whether the others give its value.
pub fn is_derivable(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        built_in,
        GlobalInvocationId | WorkgroupId | LocalInvocationId | LocalInvocationIndex
    )
}

/// Replaces each read of a built-in by what the others give, or else by zero, and drops each write.
pub fn do_without(draft: &mut Draft, built_in: BuiltIn) -> Vec<Change> {
    let (scene, parent) = (draft.scene, &draft.scene.parent);
    let Some(variable) = target_of(scene, built_in) else {
        return Vec::new();
    };
    let mut dispatch = Dispatch::of(scene);
    let replace = |(at, line): (usize, &Instruction)| {
        let Some(ty) = line.result_type else {
            return Some(Change::setting(at, []));
        };
        let Some((whole, own)) = dispatch.as_mut().and_then(|it| it.compute(draft, built_in))
        else {
            let null = draft.null(ty);
            return Some(draft.in_place_of(at, null));
        };
        let mut value = cast(draft, whole, own, parent.pointee(variable)?);
        let is_narrower = |it: &&Instruction| it.opcode != Op::Variable && it.operands.len() > 1;
        if let Some(chain) = scene.parent.path_of(line.id_at(0)).find(is_narrower) {
            value = draft.op(Op::VectorExtractDynamic, ty, &[value, chain.id_at(1)]);
        }
        Some(draft.in_place_of(at, value))
    };
    let accesses = parent
        .code()
        .filter(|it| matches!(it.1.opcode, Op::Load | Op::Store));
    let accesses = accesses.filter(|it| scene.parent.base_of(it.1.id_at(0)) == Some(variable));
    accesses.filter_map(replace).collect()
}

pub fn pack(slack: Slack) -> Vec<Change> {
    let set = |change: Change, (at, line)| change.set(at, [line]);
    let types = slack.into_iter();
    types
        .map(|it| it.into_iter().fold(Change::default(), set))
        .collect()
}

pub fn drop_names(draft: &mut Draft) -> Vec<Change> {
    let globals = draft.scene.parent.globals();
    let names = globals.filter(|it| matches!(it.1.opcode, Op::Name | Op::MemberName));
    let change = names
        .map(|it| Change::setting(it.0, []))
        .reduce(Change::and);
    Vec::from_iter(change)
}

/// Names the struct of each uniform buffer that only its decoration tells from a storage buffer's.
pub fn name_uniform_twins(draft: &mut Draft) -> Vec<Change> {
    let parent = &draft.scene.parent;
    let is_name = |it: &Instruction| it.opcode == Op::Name;
    let nameless = |decoration| {
        let structs = parent
            .globals()
            .map(|it| it.1)
            .filter(|it| it.opcode == Op::TypeStruct);
        structs.filter(move |it| {
            it.result.is_some_and(|id| {
                parent.decoration(id, decoration).is_some()
                    && !parent
                        .globals()
                        .any(|it| is_name(it.1) && it.1.id_at(0) == id)
            })
        })
    };
    let stored = Vec::from_iter(nameless(Decoration::BufferBlock));
    let twins = nameless(Decoration::Block)
        .filter(|it| stored.iter().any(|other| other.operands == it.operands));
    let follows_names =
        |it: &Instruction| it.opcode == Op::ModuleProcessed || decoration_of(it).is_some();
    let place = parent.globals().find(|it| follows_names(it.1));
    let name = |twin: &Instruction| {
        let name = Instruction::new(Op::Name)
            .id(twin.result?)
            .string("Uniforms");
        Some(Change::default().insert(place?.0, vec![name]))
    };
    twins.filter_map(name).collect()
}
