//! Finding a place for a step, at a cost that does not grow with the module.
//!
//! Each `at_…` method offers a bounded number of candidates to an attempt, until one succeeds.
//! An attempt should test what is cheap first, and add prerequisites last.

use rustc_hash::FxHashMap;

use super::Proposer;
use crate::ir::{Block, Function, Id, Inst, Module, Op, Use};

/// Instructions in order of creation. Entries go stale, so each is checked when it is drawn.
#[derive(Debug, Default)]
pub(super) struct Sites {
    /// By opcode, for the core opcodes; the others are sparse.
    common: Vec<Vec<Inst>>,
    rare: FxHashMap<Op, Vec<Inst>>,
    in_blocks: Vec<Inst>,
    types: Vec<Id>,
}

impl Sites {
    const COMMON_OPCODES: usize = Op::Unreachable as usize + 1;
    const FIRST_CAPACITY: usize = 32;

    #[inline]
    pub fn note(&mut self, module: &Module, inst: Inst) {
        let is_frozen = module
            .function_holding(inst)
            .is_some_and(|it| module.is_frozen(it));
        if is_frozen || !module.contains(inst) {
            return;
        }
        let opcode = module.opcode(inst);
        if self.common.is_empty() {
            self.common.resize(Self::COMMON_OPCODES, Vec::new());
        }
        let alike = match self.common.get_mut(opcode as usize) {
            Some(alike) => alike,
            None => self.rare.entry(opcode).or_default(),
        };
        if alike.is_empty() {
            alike.reserve(Self::FIRST_CAPACITY);
        }
        alike.push(inst);
        if module.block_of(inst).is_some() {
            self.in_blocks.push(inst);
        } else if opcode.is_type() {
            self.types.extend(module.result(inst));
        }
    }

    #[inline]
    fn with_opcode(&self, opcode: Op) -> &[Inst] {
        let alike = self.common.get(opcode as usize);
        alike
            .or_else(|| self.rare.get(&opcode))
            .map_or(&[], Vec::as_slice)
    }
}

impl Proposer {
    /// Offers the numbers below `count`: for candidates in a list of the caller's own.
    pub fn at_index<T>(
        &mut self,
        count: usize,
        mut attempt: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<T> {
        let mut order = self.choices.site_order(count, Self::TRIES);
        order.find_map(|index| self.attempt(|p| attempt(p, index)))
    }

    /// Offers instructions, global or local, with one of the opcodes.
    pub fn at_instruction<T>(
        &mut self,
        opcodes: &[Op],
        mut attempt: impl FnMut(&mut Self, Inst) -> Option<T>,
    ) -> Option<T> {
        let mut lengths = smallvec::SmallVec::<[(Op, usize); 8]>::new();
        for &opcode in opcodes {
            match self.sites.with_opcode(opcode).len() {
                0 => {}
                count => lengths.push((opcode, count)),
            }
        }
        self.at_index(
            lengths.iter().map(|(_, count)| count).sum(),
            |p, mut index| {
                let &(opcode, _) = lengths.iter().find(|&&(_, count)| {
                    index
                        .checked_sub(count)
                        .inspect(|&rest| index = rest)
                        .is_none()
                })?;
                let inst = p.sites.with_opcode(opcode)[index];
                (p.contains(inst) && p.opcode(inst) == opcode).then(|| attempt(p, inst))?
            },
        )
    }

    /// Offers instructions in blocks, reachable or not.
    pub fn at_any_instruction<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Inst) -> Option<T>,
    ) -> Option<T> {
        self.at_index(self.sites.in_blocks.len(), |p, index| {
            let inst = p.sites.in_blocks[index];
            p.block_of(inst)?;
            attempt(p, inst)
        })
    }

    /// Offers instructions of reachable blocks before which an ordinary one may go.
    pub fn at_insertion_point<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Inst) -> Option<T>,
    ) -> Option<T> {
        self.at_any_instruction(|p, inst| {
            (p.may_insert_before(inst) && p.is_reachable(p.block_of(inst)?))
                .then(|| attempt(p, inst))?
        })
    }

    /// Offers id operands of instructions in blocks, one of each instruction.
    pub fn at_use<T>(&mut self, mut attempt: impl FnMut(&mut Self, Use) -> Option<T>) -> Option<T> {
        self.at_any_instruction(|p, inst| {
            let mut operands = p.id_operands(inst).take(Self::TRIES);
            let (position, _) = operands.nth(p.below(operands.clone().count()))?;
            drop(operands);
            attempt(p, Use { inst, position })
        })
    }

    /// Offers the newest few uses of an id in blocks.
    pub fn at_use_of<T>(
        &mut self,
        id: Id,
        mut attempt: impl FnMut(&mut Self, Use) -> Option<T>,
    ) -> Option<T> {
        const NEWEST: usize = 12;
        let uses = self.uses(id).take(NEWEST);
        let uses: smallvec::SmallVec<[Use; NEWEST]> =
            uses.filter(|at| self.block_at(at.inst).is_ok()).collect();
        self.at_index(uses.len(), |p, index| attempt(p, uses[index]))
    }

    /// Offers blocks, reachable or not.
    pub fn at_block<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Block) -> Option<T>,
    ) -> Option<T> {
        self.at_instruction(&[Op::Label], |p, label| {
            attempt(p, p.block_opened_by(label)?)
        })
    }

    /// Offers the blocks that hold an instruction with one of the opcodes.
    pub fn at_block_with<T>(
        &mut self,
        opcodes: &[Op],
        mut attempt: impl FnMut(&mut Self, Block) -> Option<T>,
    ) -> Option<T> {
        self.at_instruction(opcodes, |p, inst| attempt(p, p.block_of(inst)?))
    }

    /// Offers dead blocks. If none will do, adds one and offers that.
    pub fn at_dead_block<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Block) -> Option<T>,
    ) -> Option<T> {
        let mut offer = |p: &mut Self, index: usize| {
            attempt(p, p.block(*p.facts.dead_labels().get(index)?).ok()?)
        };
        self.at_index(self.facts.dead_labels().len(), &mut offer)
            .or_else(|| {
                self.prepare(crate::Kind::AddDeadBlock)?;
                offer(self, self.facts.dead_labels().len().checked_sub(1)?)
            })
    }

    /// Offers functions that have a body.
    pub fn at_function<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self, Function) -> Option<T>,
    ) -> Option<T> {
        self.at_instruction(&[Op::Function], |p, definition| {
            let function = p.function_holding(definition)?;
            p.entry_block(function)?;
            attempt(p, function)
        })
    }

    /// An instruction with the opcode that `accept` takes, drawn as an operand and not as a place.
    pub fn pick_instruction(&self, opcode: Op, accept: impl Fn(Inst) -> bool) -> Option<Inst> {
        self.pick_where(self.sites.with_opcode(opcode), |inst| {
            self.contains(inst) && self.opcode(inst) == opcode && accept(inst)
        })
    }

    /// A declared type that `accept` takes.
    pub fn pick_type(&self, accept: impl Fn(Id) -> bool) -> Option<Id> {
        self.pick_where(&self.sites.types, |ty| self.def(ty).is_some() && accept(ty))
    }

    /// An instruction of the block before which an ordinary one may go.
    pub fn pick_insertion_point(&self, block: Block) -> Inst {
        let first = self.first_insertion_point(block);
        let points = self.starting_at(first).take(Self::TRIES);
        let mut points = points.filter(|&inst| self.may_insert_before(inst));
        points
            .nth(self.below(points.clone().count()))
            .unwrap_or(first)
    }
}
