//! Passes that tie values to plain inputs, and move what a shader reads and writes to plain ports.
//! All that led to such a value can then go.

use rustc_hash::FxHashMap;

use super::preamble::capability;
use super::{Additions, Edit, Parent};
use crate::interpret::{Literal, Scalar};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{
    Capability, ExecutionModel, Id, Instruction, Op, Opcode, Operand, StorageClass, op,
};
use crate::judge::reduce::ports::{
    accessed_type, can_hold, computes_with_index, is_input, is_own_index, is_port,
};
use crate::judge::reduce::size::{constant_operands, is_called_main};

/// Loads what `like` held from a new port. A truth is loaded as a number.
fn load(
    parent: &Parent,
    additions: &mut Additions,
    like: Id,
    result: Id,
) -> Option<Vec<Instruction>> {
    let ty = parent.type_of(like)?;
    let ((scalar, lanes), port) = (parent.lanes(ty)?, additions.port(parent.held(like)));
    if scalar != Scalar::Bool {
        return Some(vec![Instruction::value(Op::Load, ty, result).id(port)]);
    }
    let (word, number) = (parent.word_type(), additions.fresh());
    let zero = additions.splat(Literal::new(word, 0), lanes);
    Some(vec![
        Instruction::value(Op::Load, additions.numeric_type(word, lanes), number).id(port),
        Instruction::value(Op::INotEqual, ty, result).ids([number, zero]),
    ])
}

/// The latest values come first, as they take the most with them.
pub fn to_an_input(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let edit = |(at, value, _)| {
        let mut code = load(parent, additions, value, value)?;
        let place = parent.behind(at);
        code.splice(0..0, (place != at).then(|| parent.line(place).clone()));
        Some(Edit::removing(at).set(place, code))
    };
    let computed = parent
        .values()
        .filter(|it| !is_input(parent, parent.line(it.0)));
    let mut edits = Vec::from_iter(computed.filter_map(edit));
    edits.reverse();
    edits
}

/// With one invocation its index would be 0, on which few faults show.
pub fn index_to_an_input(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let edit = |(at, index, _)| {
        let input = additions.fresh();
        let code = load(parent, additions, index, input)?.into_iter();
        let edit = code.fold(Edit::default(), |edit, line| edit.insert(at, line));
        let users = parent.code().filter(|it| computes_with_index(parent, it.1));
        Some(users.fold(edit, |edit, (at, line)| {
            edit.set(
                at,
                [line
                    .clone()
                    .map_ids(|it| if it == index { input } else { it })],
            )
        }))
    };
    let indices = parent.values().filter(|it| is_own_index(parent, it.1));
    indices.filter_map(edit).collect()
}

/// A constant that is left after this is one that the failure needs.
pub fn constants_to_inputs(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, line) in parent.code() {
        for position in constant_operands(parent, line) {
            let (input, mut user) = (additions.fresh(), line.clone());
            user.operands[position] = Operand::Id(input);
            let code = load(parent, additions, line.id_at(position), input);
            edits.extend(code.map(|it| Edit::default().set(at, it.into_iter().chain([user]))));
        }
    }
    edits
}

/// The variable, and the indices as far as they are in one chain.
pub fn place(parent: &Parent, pointer: Id) -> Vec<u32> {
    match parent.definition(pointer) {
        Some(chain) if chain.opcode.is(op::CHAIN) => {
            chain.operands.iter().map(|it| it.word()).collect()
        }
        _ => vec![pointer.0],
    }
}

/// The accesses of one place outside the shader, as they would be to a new port.
struct Move {
    pointer: Id,
    accesses: Vec<(usize, Instruction)>,
}

impl Move {
    fn onto(self, edit: Edit) -> Edit {
        let accesses = self.accesses.into_iter();
        accesses.fold(edit, |edit, (at, line)| edit.set(at, [line]))
    }
}

fn moves(parent: &Parent, additions: &mut Additions) -> Vec<Move> {
    use StorageClass::{Function, Image, Private, Workgroup};
    let (mut moves, mut places) = (Vec::<Move>::new(), FxHashMap::default());
    for (at, line) in parent.code() {
        let pointer = line.id_at(0);
        let class = parent.storage_class(pointer);
        if !accessed_type(parent, line).is_some_and(|it| can_hold(parent, it))
            || matches!(class, None | Some(Function | Private | Workgroup | Image))
            || parent.is_built_in(pointer, BuiltIn::LocalInvocationIndex)
        {
            continue;
        }
        let (index, port) = *places.entry(place(parent, pointer)).or_insert_with(|| {
            let accesses = Vec::new();
            moves.push(Move { pointer, accesses });
            let initial = line.result.and_then(|it| parent.held(it));
            (moves.len() - 1, additions.port(initial))
        });
        let mut line = line.clone();
        line.operands[0] = Operand::Id(port);
        moves[index].accesses.push((at, line));
    }
    moves
}

pub fn to_ports(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let moves = moves(parent, additions).into_iter();
    let odd = moves.filter(|it| !is_port(parent, it.pointer));
    odd.map(|it| it.onto(Edit::default())).collect()
}

/// Has an edit also lay the ports out anew, in one buffer and with the types that it leaves them.
pub fn gathering(parent: &Parent, additions: &mut Additions, edit: Edit) -> Edit {
    let moves = moves(parent, additions).into_iter();
    let plain = moves.filter(|it| is_port(parent, it.pointer));
    plain.fold(edit, |edit, it| it.onto(edit))
}

pub fn gather(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    vec![gathering(parent, additions, Edit::default())]
}

fn local_size(function: Id, count: u32) -> Instruction {
    let mode = Instruction::new(Op::ExecutionMode).id(function);
    mode.literals([ExecutionMode::LocalSize as u32, count, 1, 1])
}

fn is_mode(line: &Instruction) -> bool {
    matches!(line.opcode, Op::ExecutionMode | Op::ExecutionModeId)
}

/// Makes a compute shader of any other.
pub fn to_compute(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let entries = Vec::from_iter(parent.globals().filter(|it| it.1.opcode == Op::EntryPoint));
    let (&[(at, entry)], Some(model)) = (&entries[..], parent.model()) else {
        return Vec::new();
    };
    if matches!(model, ExecutionModel::GLCompute | ExecutionModel::Kernel) {
        return Vec::new();
    }
    let (mut entry, size) = (entry.clone(), local_size(entry.id_at(1), 1));
    entry.operands[0] = Operand::Literal(ExecutionModel::GLCompute as u32);
    let modes = parent.globals().filter(|it| is_mode(it.1)).map(|it| it.0);
    let mut edit = Edit::default().remove_all(modes).set(at, [entry, size]);
    // It may be all that declared the one for shaders.
    let shader = capability(Capability::Shader);
    if !parent.listing.lines.contains(&shader) {
        edit = edit.set(0, [shader, parent.line(0).clone()]);
    }
    let moves = moves(parent, additions).into_iter();
    vec![moves.fold(edit, |edit, it| it.onto(edit))]
}

/// Leaves a workgroup one row of few invocations.
pub fn fewer_invocations(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    use ExecutionMode::{LocalSize, LocalSizeId};
    let (mut edit, mut sizes) = (Edit::default(), Vec::new());
    for (at, line) in parent.globals() {
        let mode = ExecutionMode::from_u32(line.word_at(1)).filter(|_| is_mode(line));
        if matches!(mode, Some(LocalSize | LocalSizeId)) {
            sizes.push((at, line.id_at(0)));
        } else if line.opcode == Op::Decorate
            && parent.opcode_of(line.id_at(0)) != Op::Variable
            && parent.is_built_in(line.id_at(0), BuiltIn::WorkgroupSize)
        {
            edit = edit.remove(at);
        }
    }
    let now = parent.invocations();
    let counts = [1, 2, 4, 8].into_iter().filter(|&it| it < now).chain([now]);
    let with = |count| {
        let set = |edit: Edit, &(at, function): &_| edit.set(at, [local_size(function, count)]);
        sizes.iter().fold(edit.clone(), set)
    };
    counts.map(with).collect()
}

pub fn call_it_main(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let entries = parent.globals().filter(|it| it.1.opcode == Op::EntryPoint);
    let rename = |(at, entry): (usize, &Instruction)| {
        let start = Instruction::new(Op::EntryPoint).literal(entry.word_at(0));
        let listed = entry.id_operands().skip(1).map(|it| it.1);
        Edit::setting(at, start.id(entry.id_at(1)).string("main").ids(listed))
    };
    entries
        .filter(|it| !is_called_main(it.1))
        .map(rename)
        .collect()
}
