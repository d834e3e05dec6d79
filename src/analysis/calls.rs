//! The call graph. Use lists already hold it from callee to caller, so nothing is kept.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Program;
use crate::ir::{EntryPoint, Function, Inst, Op};

impl Program {
    /// Every call of a function, in unreachable blocks too. Newest first.
    pub fn calls_of(&self, callee: Function) -> impl Iterator<Item = Inst> + Clone + '_ {
        let uses = self.uses(self.function_id(callee));
        uses.filter(|at| at.position == 0 && self.opcode(at.inst) == Op::FunctionCall)
            .map(|at| at.inst)
    }

    pub fn callee(&self, call: Inst) -> Option<Function> {
        (self.opcode(call) == Op::FunctionCall).then(|| self.function_named(self.id_at(call, 0)))?
    }

    /// The function, then all that reach it through calls.
    pub fn with_callers(&self, function: Function) -> SmallVec<[Function; 8]> {
        closure(function, |callee| {
            self.calls_of(callee)
                .filter_map(|call| self.function_holding(call))
        })
    }

    /// The function, then all that it reaches through calls. Costs a pass over each.
    pub fn with_callees(&self, function: Function) -> SmallVec<[Function; 8]> {
        closure(function, |caller| {
            self.instructions(caller)
                .filter_map(|inst| self.callee(inst))
        })
    }

    /// The entry points whose call tree holds the function.
    pub fn entry_points_reaching(&self, function: Function) -> SmallVec<[EntryPoint; 2]> {
        let callers = self.with_callers(function).into_iter();
        callers
            .flat_map(|caller| self.entry_points_of(caller))
            .collect()
    }
}

fn closure<I: Iterator<Item = Function>>(
    start: Function,
    neighbours: impl Fn(Function) -> I,
) -> SmallVec<[Function; 8]> {
    let mut found = SmallVec::<[Function; 8]>::from_slice(&[start]);
    let mut seen = FxHashSet::default();
    let mut done = 0;
    while let Some(&function) = found.get(done) {
        found.extend(neighbours(function).filter(|&next| next != start && seen.insert(next)));
        done += 1;
    }
    found
}
