//! Passes that take instructions or operands away.

use super::preamble::capability;
use super::{Additions, Edit, Parent};
use crate::ir::{Instruction, Op, Opcode, Operand, op};
use crate::judge::reduce::listing::is_annotation;
use crate::judge::reduce::size::places_data;

fn removing<'a>(
    lines: impl Iterator<Item = (usize, &'a Instruction)>,
    is_wanted: impl Fn(&Instruction) -> bool,
) -> Vec<Edit> {
    let wanted = lines.filter(|it| is_wanted(it.1));
    wanted.map(|it| Edit::removing(it.0)).collect()
}

pub fn debug_information(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    use Op::*;
    removing(parent.lines(), |line| match line.opcode {
        Source | SourceContinued | SourceExtension | ModuleProcessed => true,
        Name | MemberName | Line | NoLine => true,
        ExtInst => line.result_type.map(|it| parent.opcode_of(it)) == Some(TypeVoid),
        _ => false,
    })
}

pub fn idle(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let results = parent.lines().filter_map(|it| it.1.result);
    let idle = results.filter(|it| parent.idle.contains(it));
    idle.map(Edit::releasing).collect()
}

pub fn entry_points(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    removing(parent.globals(), |it| it.opcode == Op::EntryPoint)
}

/// Whether a line of a block is there for what it does, and not for its value alone.
fn is_effect(line: &Instruction) -> bool {
    let opcode = line.opcode;
    !op::shapes_flow(opcode)
        && (line.result.is_none() || opcode == Op::FunctionCall || opcode.is(op::WRITES))
}

/// Whether the world outside may see it.
pub fn is_output(parent: &Parent, line: &Instruction) -> bool {
    is_effect(line) && line.opcode != Op::FunctionCall && !parent.is_inner_store(line)
}

/// What only a removed output needed is swept away, so this slices back from those that are left.
/// The latest go first, as the earliest that is wrong is nearest to the fault.
pub fn outputs(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let mut edits = removing(parent.code(), |it| is_output(parent, it));
    edits.reverse();
    edits
}

pub fn inner_effects(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    removing(parent.code(), |it| is_effect(it) && !is_output(parent, it))
}

/// A compiler can fail on a value that nothing uses, so this removes a user and keeps what it used.
pub fn users(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let is_last =
        |it: &Instruction| is_effect(it) || it.result.is_some_and(|id| parent.idle.contains(&id));
    let mut edits = Vec::new();
    for (at, line) in parent.code().filter(|_| parent.trace.is_none()) {
        let is_computed = |id: &_| parent.position(*id) >= Some(parent.start_of_code);
        let used = line.id_operands().map(|it| it.1).filter(is_computed);
        let block = parent.block_at(at).filter(|it| it.terminator == at);
        match block {
            None if is_last(line) => edits.push(Edit::removing(at).keep(used)),
            Some(block) if matches!(line.opcode, Op::BranchConditional | Op::Switch) => {
                let edit = super::flow::branch(parent, block, line.id_at(1));
                edits.push(edit.keep(used.take(1)));
            }
            _ => {}
        }
    }
    edits
}

/// The same for a variable that nothing accesses, and for the type of a variable that is gone.
pub fn users_of_globals(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let is_global = |id: &_| parent.position(*id) < Some(parent.start_of_code);
    let without = |(at, line): (usize, &Instruction)| {
        let is_idle = line.result.is_some_and(|it| parent.idle.contains(&it));
        let kept = match line.opcode {
            Op::Variable if is_idle => parent.pointee(line.result?),
            _ if is_idle || line.opcode == Op::Store => Some(line.id_at(0))
                .filter(|it| is_global(it) && parent.opcode_of(*it) == Op::Variable),
            _ => None,
        };
        Some(Edit::removing(at).keep([kept?]))
    };
    parent.lines().filter_map(without).collect()
}

/// Capabilities, extensions, execution modes and decorations.
pub fn declarations(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    use Op::*;
    let is_optional = |it: &Instruction| {
        let stands_alone = matches!(
            it.opcode,
            Capability | Extension | GroupDecorate | GroupMemberDecorate | Nop
        );
        // Other capabilities imply it, but it is the one that a reader looks for.
        let is_shader = *it == capability(crate::ir::Capability::Shader);
        stands_alone && !is_shader || is_annotation(it) && !places_data(it)
    };
    let mut edits = removing(parent.globals(), is_optional);
    if parent.trace.is_none() {
        edits.extend(removing(parent.globals(), places_data));
    }
    edits
}

/// Initialisers, memory and image operands, and branch weights.
pub fn optional_operands(parent: &Parent, _: &mut Additions) -> Vec<Edit> {
    let shortened = |(at, line): (usize, &Instruction)| {
        let kept = match line.opcode {
            Op::Variable | Op::Load => 1,
            Op::Store | Op::CopyMemory => 2,
            Op::BranchConditional | Op::ImageWrite => 3,
            opcode if opcode.is(op::READS_IMAGE) => {
                let mut operands = line.operands.iter();
                operands.position(|it| matches!(it, Operand::Literal(_)))?
            }
            _ => return None,
        };
        let mut short = line.clone();
        short.operands.truncate(kept);
        (short != *line).then(|| Edit::setting(at, short))
    };
    parent.lines().filter_map(shortened).collect()
}
