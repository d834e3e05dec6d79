//! Ending and opening blocks, and the phis where edges meet.

use crate::ir::build::Build;
use crate::ir::{Id, Instruction, Op};
use crate::synthesize::known::{Known, Value};
use crate::synthesize::state::{Carried, Edge};
use crate::synthesize::style::Extra;
use crate::synthesize::writer::Writer;

impl Edge {
    /// What it brings for a variable that is in phis.
    pub fn value(&self, variable: usize) -> Option<Value> {
        match self.carried.get(variable)? {
            Carried::InPhis(value) => Some(*value),
            Carried::InMemory(..) => None,
        }
    }
}

impl Writer<'_> {
    pub fn end_block(&mut self, terminator: Instruction, successors: &[Id]) {
        self.push(terminator);
        let from = self.body.block.take().unwrap_or_default();
        for &successor in successors {
            let edges = self.body.edges.entry(successor).or_default();
            if edges.last().is_none_or(|it| it.from != from) {
                let carried = self.body.carried.clone();
                edges.push(Edge { from, carried });
            }
        }
    }

    /// Unless the block has ended already.
    pub fn jump(&mut self, target: Id) {
        if self.body.block.is_some() {
            self.end_block(Instruction::branch(target), &[target]);
        }
    }

    pub fn branch(&mut self, condition: Id, [if_true, if_false]: [Id; 2]) {
        let mut branch = Instruction::branch_conditional(condition, if_true, if_false);
        if self.sometimes(Extra::Hints, 15) {
            branch = branch.literals([self.dice.below(4), 1]);
        }
        self.end_block(branch, &[if_true, if_false]);
    }

    /// Starts a block, and gives the edges that lead to it.
    pub fn label(&mut self, label: Id) -> Vec<Edge> {
        debug_assert!(self.body.block.is_none());
        self.body.block = Some(label);
        self.push(Instruction::untyped(Op::Label, label));
        self.body.edges.remove(&label).unwrap_or_default()
    }

    /// Starts a block whose predecessors are all written, and tells whether it has any.
    pub fn open(&mut self, label: Id) -> bool {
        self.open_with_idle_phis(label, 4)
    }

    /// A phi that chooses nothing is legal too. So many variables in a hundred get one.
    fn open_with_idle_phis(&mut self, label: Id, percent: u32) -> bool {
        let edges = self.label(label);
        for variable in 0..self.body.carried.len() {
            let brought = edges
                .iter()
                .filter_map(|it| Some((it.value(variable)?, it.from)));
            let brought = Vec::from_iter(brought);
            let Some(&(mut value, _)) = brought.first() else {
                continue;
            };
            if brought.iter().any(|it| it.0.id != value.id) || self.dice.percent(percent) {
                let pairs = brought.iter().map(|it| (it.0.id, it.1));
                let phi = Instruction::phi(self.type_id(value.ty), Id::NONE, pairs);
                let known = brought
                    .iter()
                    .map(|it| it.0.known)
                    .fold(value.known, Known::or);
                value.known = known.from(Known::nothing(value.ty).origin);
                value.id = self.define(phi);
            }
            self.body.carried[variable] = Carried::InPhis(value);
        }
        !edges.is_empty()
    }

    /// After a merge block that nothing reaches, there is no current block.
    pub fn open_merge(&mut self, merge: Id) {
        // In loop-closed form, which optimisers write, each value leaves through a phi.
        let percent = self.dice.pick(&[4, 4, 4, 100]);
        if !self.open_with_idle_phis(merge, percent) {
            debug_assert!(!self.body.context.is_in_continue_construct);
            self.end_block(Instruction::new(Op::Unreachable), &[]);
        }
    }
}
