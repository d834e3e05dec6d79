//! Makes a vertex shader copy its outputs to a storage buffer before it returns.
//!
//! Nothing else works on every device: a later stage sees only vertices that survive clipping, and
//! geometry shaders and transform feedback are optional. The rest of the module stays as it is.

use super::feeder::words_of;
use super::plan::Key;
use super::varyings::{
    Leaf, begin_function, conversion, decorate, own_type, scalar_type, variable, wide,
};
use crate::interpret::value::Scalar;
use crate::ir::build::{Build, Declare, Editor};
use crate::ir::spirv::BuiltIn;
use crate::ir::{
    Decoration, EntryPoint, Id, Instruction, Module, Op, Operand, Position, Section, StorageClass,
    Type,
};

/// The buffer gets the words of `recorded`, in order. `point_size` is the entry point's own, if it
/// lists one: a point cannot be drawn without.
pub fn write(
    module: &Module,
    entry: EntryPoint,
    key: Key,
    recorded: &[Leaf],
    point_size: Option<&Leaf>,
) -> Option<Vec<u32>> {
    let mut module = module.clone();
    let editor = &mut Editor::new(&mut module, Position::LastIn(Section::Globals));
    let function = begin_function(editor)?;
    let count = recorded.iter().map(|it| words_of(it.scalar)).sum::<usize>();
    let buffer = add_buffer(editor, entry, key, count.max(1))?;
    let mut words = Vec::new();
    for leaf in recorded {
        let (ty, pointer) = leaf.pointer(editor, leaf.variable)?;
        let value = editor.op(Op::Load, ty, &[pointer]);
        words.extend(to_words(editor, leaf.scalar, value)?);
    }
    for (index, word) in (0..).zip(words) {
        let pointer = word_of(editor, buffer, index)?;
        editor.push(Instruction::new(Op::Store).ids([pointer, word]));
    }

    let float = editor.float_type(32)?;
    let pointer = match point_size {
        Some(leaf) => leaf.pointer(editor, leaf.variable)?.1,
        None => {
            let added = variable(editor, StorageClass::Output, float)?;
            decorate(
                editor,
                added,
                None,
                Decoration::BuiltIn,
                BuiltIn::PointSize as u32,
            );
            editor.module.push_operand(entry.inst, Operand::Id(added));
            added
        }
    };
    let one = editor.scalar(float, 1f32.to_bits().into())?;
    editor.push(Instruction::new(Op::Store).ids([pointer, one]));
    call_on_return(editor, entry, function)?;
    Some(module.to_words())
}

pub fn call_on_return(editor: &mut Editor, entry: EntryPoint, function: Id) -> Option<()> {
    let code = editor.module.instructions(entry.function);
    let returns = Vec::from_iter(code.filter(|&it| editor.module.opcode(it) == Op::Return));
    let void = editor.module.find_void_type()?;
    for exit in returns {
        editor.position = Position::Before(exit);
        editor.op(Op::FunctionCall, void, &[function]);
    }
    Some(())
}

/// A pointer into a buffer that [`add_buffer`] made.
pub fn word_of(editor: &mut Editor, buffer: Id, index: u32) -> Option<Id> {
    let Type::Pointer { storage, .. } = editor.module.ty_of(buffer) else {
        return None;
    };
    let uint = editor.int_type(32, false)?;
    let pointer = editor.pointer_type(storage, uint)?;
    let operands = [
        buffer,
        editor.int_constant(0, false)?,
        editor.int_constant(index, false)?,
    ];
    Some(editor.op(Op::AccessChain, pointer, &operands))
}

/// Gives an entry point a storage buffer of so many words.
pub fn add_buffer(editor: &mut Editor, entry: EntryPoint, key: Key, words: usize) -> Option<Id> {
    let (storage, block) = match editor.module.version() >= (1, 3) {
        true => (StorageClass::StorageBuffer, Decoration::Block),
        false => (StorageClass::Uniform, Decoration::BufferBlock),
    };
    let parts = [
        editor.int_type(32, false)?,
        editor.int_constant(words as u32, false)?,
    ];
    let array = own_type(editor, Op::TypeArray, &parts);
    decorate(editor, array, None, Decoration::ArrayStride, 4);
    let ty = own_type(editor, Op::TypeStruct, &[array]);
    editor.module.decorate(ty, block);
    decorate(editor, ty, Some(0), Decoration::Offset, 0);
    let buffer = variable(editor, storage, ty)?;
    decorate(editor, buffer, None, Decoration::DescriptorSet, key.set);
    decorate(editor, buffer, None, Decoration::Binding, key.binding);
    if editor.module.version() >= (1, 4) {
        editor.module.push_operand(entry.inst, Operand::Id(buffer));
    }
    Some(buffer)
}

/// The first binding of set 0 that no variable has.
pub fn free_key(module: &Module) -> Key {
    let variables = module
        .globals()
        .filter(|&it| module.opcode(it) == Op::Variable);
    let ids = variables.filter_map(|it| module.result(it));
    let in_set = ids.filter(|&it| {
        module
            .decoration_value(it, Decoration::DescriptorSet)
            .unwrap_or(0)
            == 0
    });
    let mut taken =
        Vec::from_iter(in_set.filter_map(|it| module.decoration_value(it, Decoration::Binding)));
    taken.sort_unstable();
    let binding = taken
        .into_iter()
        .fold(0, |free, it| free + u32::from(it == free));
    Key { set: 0, binding }
}

fn to_words(editor: &mut Editor, scalar: Scalar, mut value: Id) -> Option<Vec<Id>> {
    let uint = editor.int_type(32, false)?;
    if wide(scalar) != scalar {
        let ty = scalar_type(editor, wide(scalar))?;
        value = editor.op(conversion(scalar), ty, &[value]);
    }
    Some(match (wide(scalar), words_of(scalar)) {
        (Scalar::Unsigned(32), _) => vec![value],
        (_, 1) => vec![editor.op(Op::Bitcast, uint, &[value])],
        _ => {
            let ty = editor.vector_type(uint, 2)?;
            let pair = editor.op(Op::Bitcast, ty, &[value]);
            (0..2)
                .map(|it| editor.op_with(Op::CompositeExtract, uint, &[pair], &[it]))
                .collect()
        }
    })
}
