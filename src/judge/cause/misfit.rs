//! Finds a value that a compiler refuses wherever it is used.
//!
//! A front end that gives an instruction's result the wrong type only notices at the next use, and
//! its message speaks of that use. So one fault has as many messages as there are instructions.

use super::bench::Outcome;
use super::draft::{Change, Draft};
use super::scene::Scene;
use crate::ir::{Id, Instruction, Op, StorageClass};
use crate::judge::Fault;

/// A module with more has not been reduced far enough to tell.
const MOST_VALUES: usize = 8;

/// Uses a value of a type in a way that asks nothing of it but that type.
type PlainUse = fn(&mut Draft, Id, Id) -> Vec<Instruction>;

fn store(draft: &mut Draft, value: Id, ty: Id) -> Vec<Instruction> {
    let variable = draft.variable(StorageClass::Private, ty);
    vec![Instruction::new(Op::Store).ids([variable, value])]
}

fn wrap(draft: &mut Draft, value: Id, ty: Id) -> Vec<Instruction> {
    let wrapper = Instruction::new(Op::TypeStruct).id(ty);
    let wrapper = draft.additions.distinct(wrapper);
    let wrapped = draft.op(Op::CompositeConstruct, wrapper, &[value]);
    [draft.take(), store(draft, wrapped, wrapper)].concat()
}

/// The module in which a line's result has no use, but for a plain one of it or of a zero.
fn with_only(scene: &Scene, at: usize, plain: PlainUse, uses_zero: bool) -> Option<Vec<u32>> {
    let (line, mut draft) = (scene.parent.line(at), Draft::new(scene));
    let (value, ty) = (line.result?, line.result_type?);
    let zero = draft.null(ty);
    let code = plain(&mut draft, if uses_zero { zero } else { value }, ty);
    let mut change = Change::setting(at, [line.clone()].into_iter().chain(code));
    let mut is_used = false;
    for (user, line) in scene.parent.code() {
        for (position, _) in line.id_operands().filter(|it| it.1 == value) {
            (change, is_used) = (change.pass(user, position, zero), true);
        }
    }
    is_used.then(|| draft.module_with([&change]))
}

/// The first line whose result is refused in other words by another use, where a zero is not.
pub fn find(scene: &Scene, fault: &Fault, run: &mut dyn FnMut(&[u32]) -> Outcome) -> Option<usize> {
    let is_value = |line: &Instruction| !scene.operation(line).is_scaffolding();
    let values = scene.parent.code().filter(|it| is_value(it.1));
    let mut is_refused_otherwise = |at: usize, plain: PlainUse| {
        let mut outcome = |uses_zero| with_only(scene, at, plain, uses_zero).map(|it| run(&it));
        let Some(Outcome::Fails(other)) = outcome(false) else {
            return false;
        };
        // A zero may get further, and be refused for something else.
        other.class == fault.class
            && !other.resembles(fault)
            && !matches!(outcome(true), Some(Outcome::Fails(it)) if it.resembles(&other))
    };
    let mut positions = values.map(|it| it.0).take(MOST_VALUES);
    positions.find(|&at| is_refused_otherwise(at, store) || is_refused_otherwise(at, wrap))
}
