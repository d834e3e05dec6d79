//! Makes a compute shader tell how the device formed its subgroups.
//!
//! Vulkan leaves open which invocations share a subgroup, even once its size is known. So each
//! invocation notes whether it sits where the interpreter seats it. If all do, then in that very
//! dispatch subgroups excuse nothing.

use super::plan::Key;
use super::recorder::{add_buffer, call_on_return, word_of};
use super::varyings::{begin_function, decorate, variable};
use crate::interpret::bytecode::Bytecode;
use crate::interpret::launch::Launch;
use crate::interpret::seating::reads;
use crate::ir::build::{Build, Declare, Editor};
use crate::ir::spirv::{BuiltIn, Scope};
use crate::ir::{
    Capability, Decoration, EntryPoint, Id, Instruction, Module, Op, Operand, Position, Section,
    StorageClass, Type,
};

/// The size of a subgroup, their number, and 0 if each invocation has its seat. All invocations
/// add their bits to each.
type Census = [u32; WORDS];
pub const WORDS: usize = 3;

/// Whether subgroups matter to it, and a census can tell all about them.
pub fn is_useful(module: &Module, entry: EntryPoint, bytecode: &Bytecode) -> bool {
    bytecode.sees_subgroups()
        && !bytecode.cooperation.has_square_quads
        && module.version() >= (1, 3)
        && module.entry_points_of(entry.function).count() == 1
        // The codes of residency are excused in the same way as subgroups.
        && !module.has_capability(Capability::SparseResidency)
}

/// What a device gives that seats the invocations as this launch does.
pub fn of_launch(launch: Launch, bytecode: &Bytecode) -> Option<Census> {
    // So is the number of workgroups, in a dispatch that has a base.
    let is_partial =
        launch.first_workgroup != [0; 3] && reads(bytecode, |it| it == BuiltIn::NumWorkgroups);
    let size = launch.subgroup_size;
    (!is_partial).then(|| [size, bytecode.group.invocations().div_ceil(size), 0])
}

/// The module that leaves its census in a buffer, which must start with zeros.
pub fn write(module: &Module, entry: EntryPoint, key: Key) -> Option<Vec<u32>> {
    let mut module = module.clone();
    if !module.has_capability(Capability::GroupNonUniform) {
        let needed = Instruction::new(Op::Capability).literal(Capability::GroupNonUniform as u32);
        module.insert(Position::LastIn(Section::Capabilities), needed);
    }
    // Under Vulkan's memory model, the device's scope needs a feature of its own.
    let scope = match module.has_capability(Capability::VulkanMemoryModel) {
        true => Scope::QueueFamily,
        false => Scope::Device,
    };
    let editor = &mut Editor::new(&mut module, Position::LastIn(Section::Globals));
    let function = begin_function(editor)?;
    let buffer = add_buffer(editor, entry, key, WORDS)?;
    let uint = editor.int_type(32, false)?;
    let [size, count, subgroup, lane, index] = [
        BuiltIn::SubgroupSize,
        BuiltIn::NumSubgroups,
        BuiltIn::SubgroupId,
        BuiltIn::SubgroupLocalInvocationId,
        BuiltIn::LocalInvocationIndex,
    ]
    .map(|it| load(editor, entry, it));
    let first = editor.op(Op::IMul, uint, &[subgroup?, size?]);
    let seat = editor.op(Op::IAdd, uint, &[first, lane?]);
    let misplaced = editor.op(Op::BitwiseXor, uint, &[seat, index?]);
    let scope = editor.int_constant(scope as u32, false)?;
    let relaxed = editor.int_constant(0, false)?;
    for (position, value) in (0..).zip([size?, count?, misplaced]) {
        let pointer = word_of(editor, buffer, position)?;
        editor.op(Op::AtomicOr, uint, &[pointer, scope, relaxed, value]);
    }
    call_on_return(editor, entry, function)?;
    Some(module.to_words())
}

/// An entry point may list only one variable for a built-in, so its own is used if it has one.
fn load(editor: &mut Editor, entry: EntryPoint, built_in: BuiltIn) -> Option<Id> {
    let is_it =
        |&id: &Id| editor.module.decoration_value(id, Decoration::BuiltIn) == Some(built_in as u32);
    let own = editor.module.interface(entry).find(is_it);
    let uint = editor.int_type(32, false)?;
    let input = own.or_else(|| {
        let added = variable(editor, StorageClass::Input, uint)?;
        decorate(editor, added, None, Decoration::BuiltIn, built_in as u32);
        editor.module.push_operand(entry.inst, Operand::Id(added));
        Some(added)
    })?;
    let Type::Pointer { pointee, .. } = editor.module.ty_of(input) else {
        return None;
    };
    let value = editor.op(Op::Load, pointee, &[input]);
    Some(match pointee == uint {
        true => value,
        false => editor.op(Op::Bitcast, uint, &[value]),
    })
}
