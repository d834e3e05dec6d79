//! Counts and picks the values available before an instruction, without listing them.
//!
//! A function's matching values form a tree: each points to the last one available before it.
//! The values available at a place are then a path to the root, so their count is a depth and
//! the n-th is an ancestor, found through skew-binary jumps.

use std::rc::Rc;

use super::Program;
use crate::ir::{Function, Id, Inst};

#[derive(Clone, Copy, Debug)]
struct Node {
    value: Id,
    depth: u32,
    parent: u32,
    jump: u32,
}

/// A function's parameters and reachable instructions, down the dominator tree, as they were
/// when it was made. Walking the function is most of an index's cost, so several share one walk.
#[derive(Clone, Debug)]
pub struct Survey {
    entries: Vec<Surveyed>,
    /// For the parameters and then each block: where its entries end, and which run is above it.
    runs: Vec<(u32, u32)>,
    /// By instruction number: its place among the entries.
    places: Rc<[u32]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Surveyed {
    pub inst: Inst,
    pub result: Id,
    pub result_type: Id,
}

impl Survey {
    pub fn new(program: &Program, function: Function) -> Self {
        let count = program.instruction_numbers(function);
        let surveyed = |inst| Surveyed {
            inst,
            result: program.result(inst).unwrap_or_default(),
            result_type: program.result_type(inst).unwrap_or_default(),
        };
        let mut entries = Vec::with_capacity(count + 8);
        entries.extend(program.parameters(function).map(surveyed));
        let mut runs = Vec::with_capacity(program.block_numbers(function) + 1);
        runs.push((entries.len() as u32, 0));
        let mut places = vec![u32::MAX; count];
        let mut run_of = vec![0; program.block_numbers(function)];
        let dominators = program.dominators(function);
        let entry = program.entry_block(function).into_iter();
        for block in entry.flat_map(|entry| dominators.dominated_by(program, entry)) {
            for inst in program.body(block) {
                places[program.instruction_number(inst)] = entries.len() as u32;
                entries.push(surveyed(inst));
            }
            let above = dominators.immediate(program, block);
            let above = above.map_or(0, |above| run_of[program.block_number(above)]);
            run_of[program.block_number(block)] = runs.len() as u32;
            runs.push((entries.len() as u32, above));
        }
        Self {
            entries,
            runs,
            places: places.into(),
        }
    }
}

/// The parameters and results of one function that match a predicate, as they were when it was
/// surveyed. The matching globals are the same for every function, so the caller keeps them.
#[derive(Clone, Debug)]
pub struct AvailabilityIndex {
    /// Node 0 is the root, and stands for no value.
    nodes: Vec<Node>,
    /// By place in the survey: the last value available before the instruction.
    before: Vec<u32>,
    places: Rc<[u32]>,
}

/// The values available at one place: the globals, the parameters, then down the dominator tree.
#[derive(Clone, Copy, Debug)]
pub struct Available<'a> {
    globals: &'a [Id],
    nodes: &'a [Node],
    last: u32,
}

impl AvailabilityIndex {
    pub fn new(survey: &Survey, matches: impl Fn(Surveyed) -> bool) -> Self {
        let mut index = Self {
            nodes: Vec::with_capacity(survey.entries.len() / 2 + 1),
            before: Vec::with_capacity(survey.entries.len()),
            places: Rc::clone(&survey.places),
        };
        index.nodes.push(Node {
            value: Id::NONE,
            depth: 0,
            parent: 0,
            jump: 0,
        });
        let mut at_end = Vec::with_capacity(survey.runs.len());
        for &(end, above) in &survey.runs {
            let mut last = at_end.get(above as usize).copied().unwrap_or(0);
            for &entry in &survey.entries[index.before.len()..end as usize] {
                index.before.push(last);
                if entry.result != Id::NONE && matches(entry) {
                    last = index.push(last, entry.result);
                }
            }
            at_end.push(last);
        }
        index
    }

    #[inline]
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
        let place = *self.places.get(program.instruction_number(inst))?;
        let last = *self.before.get(place as usize)?;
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
