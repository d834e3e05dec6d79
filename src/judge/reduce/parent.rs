//! The smallest failing module so far, as the passes see it.

use std::collections::BTreeSet;
use std::ops::Deref;

use super::indexed::Indexed;
use super::listing::{Block, Listing, blocks_of};
use super::sweep;
use crate::interpret::{Literal, Trace};
use crate::ir::{Id, Instruction, Op, StorageClass};

pub struct Parent {
    module: Indexed,
    pub blocks: Vec<Block>,
    /// What nothing needs. The failure may, so it stays until an edit releases it.
    pub idle: BTreeSet<Id>,
    /// Of the run that showed a wrong result. Other failures have none.
    pub trace: Option<Trace>,
}

impl Deref for Parent {
    type Target = Indexed;

    fn deref(&self) -> &Indexed {
        &self.module
    }
}

impl Parent {
    pub fn new(listing: Listing, trace: Option<Trace>) -> Self {
        let lines = &listing.lines;
        Self {
            blocks: blocks_of(lines),
            idle: sweep::idle(lines),
            trace,
            module: Indexed::new(listing),
        }
    }

    /// The lines of all blocks, without their labels.
    pub fn code(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        let positions = self.blocks.iter().flat_map(|it| it.lines.clone().skip(1));
        positions.map(|at| (at, self.line(at)))
    }

    /// The position, id and type of each value that a block computes.
    pub fn values(&self) -> impl Iterator<Item = (usize, Id, Id)> {
        let code = self.code();
        let values = code.filter_map(|(at, it)| Some((at, it.result?, it.result_type?)));
        values.filter(|it| self.opcode_of(it.2) != Op::TypeVoid)
    }

    pub fn block_at(&self, at: usize) -> Option<&Block> {
        let index = self.blocks.partition_point(|it| it.lines.end <= at);
        self.blocks.get(index).filter(|it| it.lines.contains(&at))
    }

    pub fn block(&self, label: Id) -> Option<&Block> {
        self.block_at(self.position(label)?)
    }

    /// Those of the function whose `OpFunction` is at a position.
    pub fn blocks_in(&self, function: usize) -> &[Block] {
        let before = |end| self.blocks.partition_point(|it| it.function < end);
        &self.blocks[before(function)..before(function + 1)]
    }

    /// The lanes of a constant, or what a value held in the failing run.
    pub fn held(&self, value: Id) -> Option<Vec<Literal>> {
        self.constant_lanes(value).or_else(|| {
            let (scalar, _) = self.lanes(self.type_of(value)?)?;
            let bits = self.trace.as_ref()?.held(value)?.iter();
            Some(bits.map(|&it| Literal::new(scalar, it)).collect())
        })
    }

    /// Where code that follows a line can go: behind it, or behind the phis or variables after it.
    pub fn behind(&self, at: usize) -> usize {
        let leads = |&it: &usize| matches!(self.line(it).opcode, Op::Phi | Op::Variable);
        (at + 1..).take_while(leads).last().unwrap_or(at)
    }

    /// Whether it is a store that nothing outside the shader sees.
    pub fn is_inner_store(&self, line: &Instruction) -> bool {
        use StorageClass::{Function, Private, Workgroup};
        let class = self.storage_class(line.id_at(0));
        matches!(line.opcode, Op::Store | Op::CopyMemory)
            && matches!(class, Some(Function | Private | Workgroup))
    }
}
