//! The scalars of a stage's inputs and outputs, as the code that feeds or records them sees them.

use super::plan::NotDispatchable;
use crate::interpret::bytecode::Declared;
use crate::interpret::interface::Slot;
use crate::interpret::types::{TypeId, Types};
use crate::interpret::value::Scalar;
use crate::ir::build::{Build, Declaration, Declare, Editor};
use crate::ir::{Decoration, Id, Instruction, Op, Position, Section, StorageClass};

/// Far more than any device passes between stages.
const MOST_SCALARS: u32 = 1024;

/// One scalar of a variable.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub variable: Id,
    /// The indices that lead to it.
    pub path: Vec<u32>,
    pub slot: Slot,
    pub scalar: Scalar,
}

impl Leaf {
    /// Its location and component, unless it is a built-in or a second source for blending.
    pub fn place(&self) -> Option<(u32, u32)> {
        match self.slot {
            Slot::Location {
                location,
                index: 0,
                component,
                ..
            } => Some((location, component)),
            _ => None,
        }
    }

    /// The type of the scalar, and a pointer to it in `variable`, which is an output.
    pub fn pointer(&self, editor: &mut Editor, variable: Id) -> Option<(Id, Id)> {
        let ty = scalar_type(editor, self.scalar)?;
        if self.path.is_empty() {
            return Some((ty, variable));
        }
        let indices = self.path.iter().map(|&it| editor.int_constant(it, false));
        let operands = [Some(variable)]
            .into_iter()
            .chain(indices)
            .collect::<Option<Vec<_>>>()?;
        let pointer = editor.pointer_type(StorageClass::Output, ty)?;
        Some((ty, editor.op(Op::AccessChain, pointer, &operands)))
    }
}

/// Those of all the inputs, or all the outputs, that the entry point lists.
pub fn leaves(declared: &Declared, storage: StorageClass) -> Result<Vec<Leaf>, NotDispatchable> {
    let (mut leaves, types) = (Vec::new(), &declared.types);
    for &(variable, _, varying) in declared.varyings.iter().filter(|it| it.1 == storage) {
        if varying.per_vertex {
            return Err(NotDispatchable::Uses("the inputs of single vertices"));
        }
        if types.get(varying.ty).cells > MOST_SCALARS - leaves.len() as u32 {
            return Err(NotDispatchable::TooLarge);
        }
        let slots = varying
            .slots(types)
            .into_iter()
            .zip(paths(types, varying.ty));
        for ((slot, scalar, _), path) in slots {
            let is_built_in = matches!(slot, Slot::BuiltIn { .. });
            match scalar {
                Scalar::Float(16..) | Scalar::Signed(16..) | Scalar::Unsigned(16..) => {}
                Scalar::Bool if is_built_in && storage == StorageClass::Input => {}
                _ => {
                    return Err(NotDispatchable::Uses(
                        "an input or output that is no number",
                    ));
                }
            }
            leaves.push(Leaf {
                variable,
                path,
                slot,
                scalar,
            });
        }
    }
    Ok(leaves)
}

/// To each cell of a type, in order.
fn paths(types: &Types, ty: TypeId) -> Vec<Vec<u32>> {
    let parts = (0..).map_while(|index| Some((index, types.cell_part(ty, index)?.0)));
    let longer = parts.flat_map(|(index, part)| {
        paths(types, part)
            .into_iter()
            .map(move |rest| [vec![index], rest].concat())
    });
    match Vec::from_iter(longer) {
        paths if paths.is_empty() => vec![Vec::new()],
        paths => paths,
    }
}

/// How many locations they take, counted from 0.
pub fn locations(leaves: &[Leaf]) -> u32 {
    let ends = leaves
        .iter()
        .filter_map(|it| Some(it.place()?.0.saturating_add(1)));
    ends.max().unwrap_or(0)
}

/// A scalar of 16 bits travels in 32, since a shader may be able to do nothing but convert it.
pub fn wide(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Float(16) => Scalar::Float(32),
        Scalar::Signed(16) => Scalar::Signed(32),
        Scalar::Unsigned(16) => Scalar::Unsigned(32),
        _ => scalar,
    }
}

/// The bits of a value in another width.
pub fn resized(bits: u64, from: Scalar, to: Scalar) -> u64 {
    match from {
        _ if from == to => bits,
        Scalar::Float(_) => to.encode(from.decode(bits)),
        Scalar::Signed(_) => from.signed(bits) as u64 & to.mask(),
        _ => bits & to.mask(),
    }
}

/// The instruction that changes the width of such a scalar.
pub fn conversion(scalar: Scalar) -> Op {
    match scalar {
        Scalar::Float(_) => Op::FConvert,
        Scalar::Signed(_) => Op::SConvert,
        _ => Op::UConvert,
    }
}

pub fn scalar_type(editor: &mut Editor, scalar: Scalar) -> Option<Id> {
    match scalar {
        Scalar::Float(width) => editor.float_type(width.into()),
        Scalar::Signed(width) => editor.int_type(width.into(), true),
        Scalar::Unsigned(width) => editor.int_type(width.into(), false),
        _ => None,
    }
}

/// A type that is not shared with any other of the same shape, so that it can be decorated.
pub fn own_type(editor: &mut Editor, opcode: Op, parts: &[Id]) -> Id {
    let id = editor.fresh();
    editor
        .module
        .add_global(Instruction::untyped(opcode, id).ids(parts.iter().copied()));
    id
}

pub fn variable(editor: &mut Editor, storage: StorageClass, pointee: Id) -> Option<Id> {
    let (pointer, id) = (editor.pointer_type(storage, pointee)?, editor.fresh());
    editor
        .module
        .add_global(Instruction::value(Op::Variable, pointer, id).literal(storage as u32));
    Some(id)
}

pub fn decorate(
    editor: &mut Editor,
    id: Id,
    member: Option<u32>,
    decoration: Decoration,
    value: u32,
) {
    let opcode = member.map_or(Op::Decorate, |_| Op::MemberDecorate);
    let words = member.into_iter().chain([decoration as u32, value]);
    let instruction = Instruction::new(opcode).id(id).literals(words);
    editor
        .module
        .insert(Position::LastIn(Section::Annotations), instruction);
}

/// Starts a function without parameters or a result, in which the editor then writes.
pub fn begin_function(editor: &mut Editor) -> Option<Id> {
    let void = editor.provide(Declaration::of_type(Op::TypeVoid, &[]))?;
    let signature = editor.function_type(void, &[])?;
    let (id, label) = (editor.fresh(), editor.fresh());
    let definition = Instruction::value(Op::Function, void, id)
        .literal(0)
        .id(signature);
    let function = editor.module.append_function(&definition);
    let block = editor.module.append_block(function, label);
    editor.position = Position::Before(editor.module.append(block, Instruction::new(Op::Return)));
    Some(id)
}
