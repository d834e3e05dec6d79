//! Counts and picks the values available before an instruction, without listing them.
//!
//! A function's matching values form a tree: each points to the last one available before it.
//! The values available at a place are then a path to the root, so their count is a depth and
//! the n-th is an ancestor, found through skew-binary jumps.

use super::Program;
use crate::ir::{Function, Id, Inst};

#[derive(Clone, Copy, Debug)]
struct Node {
    value: Id,
    depth: u32,
    parent: u32,
    jump: u32,
}

/// The parameters and results of one function that match a predicate, as they were when it was
/// built. The matching globals are the same for every function, so the caller keeps them.
#[derive(Clone, Debug)]
pub struct AvailabilityIndex {
    /// Node 0 is the root, and stands for no value.
    nodes: Vec<Node>,
    /// By instruction number: the last value available before it, if it is reachable.
    before: Vec<Option<u32>>,
}

/// The values available at one place: the globals, the parameters, then down the dominator tree.
#[derive(Clone, Copy, Debug)]
pub struct Available<'a> {
    globals: &'a [Id],
    nodes: &'a [Node],
    last: u32,
}

impl AvailabilityIndex {
    pub fn new(program: &Program, function: Function, matches: impl Fn(Inst) -> bool) -> Self {
        let mut index = Self {
            nodes: vec![Node {
                value: Id::NONE,
                depth: 0,
                parent: 0,
                jump: 0,
            }],
            before: vec![None; program.instruction_numbers(function)],
        };
        let value = |inst| program.result(inst).filter(|_| matches(inst));
        let parameters = program.parameters(function).filter_map(value);
        let at_entry = parameters.fold(0, |last, value| index.push(last, value));
        let dominators = program.dominators(function);
        let mut at_end = vec![0; program.block_numbers(function)];
        let entry = program.entry_block(function).into_iter();
        for block in entry.flat_map(|entry| dominators.dominated_by(program, entry)) {
            let above = dominators.immediate(program, block);
            let mut last = above.map_or(at_entry, |above| at_end[program.block_number(above)]);
            for inst in program.body(block) {
                index.before[program.instruction_number(inst)] = Some(last);
                last = value(inst).map_or(last, |value| index.push(last, value));
            }
            at_end[program.block_number(block)] = last;
        }
        index
    }

    fn push(&mut self, parent: u32, value: Id) -> u32 {
        let above = self.nodes[parent as usize];
        let once = self.nodes[above.jump as usize];
        let twice = self.nodes[once.jump as usize];
        let equal_jumps = above.depth - once.depth == once.depth - twice.depth;
        let jump = if equal_jumps { once.jump } else { parent };
        self.nodes.push(Node {
            value,
            depth: above.depth + 1,
            parent,
            jump,
        });
        self.nodes.len() as u32 - 1
    }

    /// None for an instruction that is unreachable, or newer than the index.
    pub fn before<'a>(
        &'a self,
        program: &Program,
        inst: Inst,
        globals: &'a [Id],
    ) -> Option<Available<'a>> {
        let last = (*self.before.get(program.instruction_number(inst))?)?;
        Some(Available {
            globals,
            nodes: &self.nodes,
            last,
        })
    }
}

impl Available<'_> {
    /// Takes constant time.
    pub fn count(&self) -> usize {
        self.globals.len() + self.nodes[self.last as usize].depth as usize
    }

    /// Takes logarithmic time.
    pub fn nth(&self, n: usize) -> Option<Id> {
        let Some(local) = n.checked_sub(self.globals.len()) else {
            return Some(self.globals[n]);
        };
        let mut node = self.nodes[self.last as usize];
        while node.depth as usize - usize::from(node.depth > 0) > local {
            let far = self.nodes[node.jump as usize];
            node = if far.depth as usize > local {
                far
            } else {
                self.nodes[node.parent as usize]
            };
        }
        (n < self.count()).then_some(node.value)
    }
}
