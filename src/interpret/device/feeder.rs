//! Writes the vertex shader that gives a fragment shader its inputs.
//!
//! It has an output of the same type for each input. Its own inputs are the position, and then the
//! words of all those scalars, four to an attribute. So one pipeline serves any values.

use std::collections::BTreeSet;

use super::varyings::{
    Leaf, begin_function, conversion, decorate, own_type, scalar_type, variable, wide,
};
use crate::interpret::bytecode::Declared;
use crate::interpret::types::{Placement, Shape, TypeId, Types};
use crate::interpret::value::Scalar;
use crate::ir::build::{Build, Declaration, Declare, Editor};
use crate::ir::spirv::{AddressingModel, BuiltIn, MAGIC_NUMBER, MemoryModel};
use crate::ir::{
    Capability, Decoration, ExecutionModel, Id, Instruction, Module, Op, Operand, Position,
    Section, StorageClass, Type,
};

/// That of Vulkan 1.1.
const VERSION: u32 = 0x0001_0300;

pub fn words_of(scalar: Scalar) -> usize {
    scalar.bytes().div_ceil(4) as usize
}

/// Beside the position.
pub fn attributes(leaves: &[Leaf]) -> u32 {
    leaves
        .iter()
        .map(|it| words_of(it.scalar))
        .sum::<usize>()
        .div_ceil(4) as u32
}

/// `leaves` are those of the fragment shader's inputs that have locations.
pub fn write(fragment: &Module, declared: &Declared, leaves: &[Leaf]) -> Option<Vec<u32>> {
    let mut module = Module::from_words(&[MAGIC_NUMBER, VERSION, 0, 1, 0]).ok()?;
    write_head(&mut module, leaves);
    let editor = &mut Editor::new(&mut module, Position::LastIn(Section::Globals));
    let main = begin_function(editor)?;
    let (float, uint) = (editor.float_type(32)?, editor.int_type(32, false)?);
    let (vec4, uvec4) = (editor.vector_type(float, 4)?, editor.vector_type(uint, 4)?);
    let position = variable(editor, StorageClass::Output, vec4)?;
    decorate(
        editor,
        position,
        None,
        Decoration::BuiltIn,
        BuiltIn::Position as u32,
    );
    let (mut interface, mut words) = (vec![position], Vec::new());
    for location in 0..=attributes(leaves) {
        let ty = if location == 0 { vec4 } else { uvec4 };
        let input = variable(editor, StorageClass::Input, ty)?;
        decorate(editor, input, None, Decoration::Location, location);
        interface.push(input);
        let value = editor.op(Op::Load, ty, &[input]);
        match location {
            0 => editor.push(Instruction::new(Op::Store).ids([position, value])),
            _ => words.extend(
                (0..4).map(|it| editor.op_with(Op::CompositeExtract, uint, &[value], &[it])),
            ),
        }
    }
    let mut words = words.into_iter();
    for leaves in leaves.chunk_by(|a, b| a.variable == b.variable) {
        let output = mirror(editor, fragment, declared, leaves[0].variable)?;
        interface.push(output);
        for leaf in leaves {
            let (ty, pointer) = leaf.pointer(editor, output)?;
            let value = from_words(editor, leaf.scalar, ty, &mut words)?;
            editor.push(Instruction::new(Op::Store).ids([pointer, value]));
        }
    }
    let mut entry = Instruction::new(Op::EntryPoint)
        .literal(ExecutionModel::Vertex as u32)
        .id(main);
    entry.operands.extend([
        Operand::Literal(u32::from_le_bytes(*b"main")),
        Operand::Continued(0),
    ]);
    module.insert(Position::LastIn(Section::EntryPoints), entry.ids(interface));
    Some(module.to_words())
}

fn write_head(module: &mut Module, leaves: &[Leaf]) {
    let needed =
        leaves
            .iter()
            .filter_map(|leaf| match (leaf.scalar.width(), leaf.scalar.is_float()) {
                (16, _) => Some(Capability::StorageInputOutput16),
                (64, true) => Some(Capability::Float64),
                (64, false) => Some(Capability::Int64),
                _ => None,
            });
    for capability in BTreeSet::from_iter(needed.chain([Capability::Shader]).map(|it| it as u32)) {
        let instruction = Instruction::new(Op::Capability).literal(capability);
        module.insert(Position::LastIn(Section::Capabilities), instruction);
    }
    let model = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
    let instruction = Instruction::new(Op::MemoryModel).literals(model);
    module.insert(Position::LastIn(Section::MemoryModel), instruction);
}

fn from_words(
    editor: &mut Editor,
    scalar: Scalar,
    ty: Id,
    words: &mut impl Iterator<Item = Id>,
) -> Option<Id> {
    let mut value = words.next()?;
    if scalar.width() == 64 {
        let uint = editor.int_type(32, false)?;
        let pair = editor.vector_type(uint, 2)?;
        value = editor.op(Op::CompositeConstruct, pair, &[value, words.next()?]);
    }
    if wide(scalar) != Scalar::Unsigned(32) {
        let wide = scalar_type(editor, wide(scalar))?;
        value = editor.op(Op::Bitcast, wide, &[value]);
    }
    Some(match wide(scalar) == scalar {
        true => value,
        false => editor.op(conversion(scalar), ty, &[value]),
    })
}

/// An output that matches an input of the fragment shader.
fn mirror(editor: &mut Editor, fragment: &Module, declared: &Declared, input: Id) -> Option<Id> {
    let varying = declared.varyings.iter().find(|it| it.0 == input)?.2;
    let Type::Pointer { pointee, .. } = fragment.ty_of(input) else {
        return None;
    };
    let ty = copy_type(editor, fragment, pointee, &declared.types, varying.ty)?;
    let output = variable(editor, StorageClass::Output, ty)?;
    place(editor, output, None, varying.placement);
    Some(output)
}

fn place(editor: &mut Editor, id: Id, member: Option<u32>, placement: Placement) {
    if let Some(location) = placement.location {
        decorate(editor, id, member, Decoration::Location, location);
    }
    if placement.component != 0 {
        decorate(
            editor,
            id,
            member,
            Decoration::Component,
            placement.component,
        );
    }
}

/// `id` and `ty` are the same type: the module knows whether it is a block, and `types` the length
/// of an array once it is specialised.
fn copy_type(
    editor: &mut Editor,
    fragment: &Module,
    id: Id,
    types: &Types,
    ty: TypeId,
) -> Option<Id> {
    let part = |editor: &mut Editor, index, ty| {
        copy_type(editor, fragment, fragment.part_type(id, index)?, types, ty)
    };
    let layout = types.get(ty);
    match layout.shape {
        Shape::Scalar => scalar_type(editor, layout.scalar),
        Shape::Vector { component, count } => {
            let component = part(editor, 0, component)?;
            editor.vector_type(component, count)
        }
        Shape::Matrix {
            column, columns, ..
        } => {
            let words = [part(editor, 0, column)?.0, columns];
            editor.provide(Declaration::of_type(Op::TypeMatrix, &words))
        }
        Shape::Array {
            element, length, ..
        } => {
            let Type::Array { element: id, .. } = fragment.ty(id) else {
                return None;
            };
            let element = copy_type(editor, fragment, id, types, element)?;
            let length = editor.int_constant(length?, false)?;
            Some(own_type(editor, Op::TypeArray, &[element, length]))
        }
        Shape::Struct(ref members) => {
            let parts = (0..)
                .zip(members)
                .map(|(index, it)| part(editor, index, it.ty));
            let parts = parts.collect::<Option<Vec<_>>>()?;
            let copy = own_type(editor, Op::TypeStruct, &parts);
            if fragment.is_block_type(id) {
                editor.module.decorate(copy, Decoration::Block);
            }
            for (index, member) in (0..).zip(members) {
                place(editor, copy, Some(index), member.placement);
            }
            Some(copy)
        }
    }
}
