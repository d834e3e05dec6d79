//! Leaving a construct early: by a break, a continue, a return or a discard.

use crate::ir::{Capability, Id, Instruction, Op};
use crate::synthesize::known::Value;
use crate::synthesize::recipe::Stage;
use crate::synthesize::state::{Context, Exits};
use crate::synthesize::style::Extra;
use crate::synthesize::types::BOOL;
use crate::synthesize::writer::Writer;

impl Exits {
    fn targets(self) -> impl Iterator<Item = Id> {
        let all = [
            self.selection_merge,
            self.switch_merge,
            self.loop_merge,
            self.continue_target,
        ];
        all.into_iter().flatten()
    }
}

impl Writer<'_> {
    /// Writes the inside of a construct.
    pub fn inside(&mut self, context: Context, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.body.context, context);
        self.body.context.depth = outer.depth + 1;
        self.body.cost = self.body.cost.max(context.repeats);
        self.scoped(write);
        self.body.context = outer;
    }

    /// The statements of one arm, case or body. It mostly leaves a mark, so that its running shows.
    pub fn arm(&mut self) {
        let count = self.dice.pick(&[0, 1, 1, 1, 2, 2, 3]);
        let mark = self.dice.below(count + 1);
        for turn in 0..=count {
            if turn == mark && self.body.block.is_some() && self.dice.percent(90) {
                self.assign();
            }
            if turn < count {
                self.nested_statement();
            }
        }
    }

    /// An arm that now and then ends by leaving, rather than by going on to the next block.
    ///
    /// In a continue construct the last arm stays. If all left, the merge block would be a dead end,
    /// and there every block must lead to the back edge.
    pub fn arm_that_may_leave(&mut self, percent: u32, is_last: bool) {
        let must_stay = is_last && self.body.context.is_in_continue_construct;
        let (percent, first_pending) = (if must_stay { 0 } else { percent }, self.body.pool.len());
        self.arm();
        if self.body.block.is_none() || !self.dice.percent(percent) {
            return;
        }
        let exits = self.body.context.exits;
        let further = Exits {
            selection_merge: None,
            ..exits
        };
        match self.dice.any(further.targets()) {
            Some(target) if !exits.may_return || self.dice.percent(70) => {
                self.observe_pending_from(first_pending);
                self.jump(target);
            }
            _ if exits.may_return => self.write_return(first_pending),
            _ => {}
        }
    }

    /// A branch that needs no merge block, as one of its ways leaves the construct.
    pub fn conditional_exit(&mut self) -> Option<()> {
        let exit = self.dice.any(self.body.context.exits.targets())?;
        let (condition, next) = (self.condition().id, self.fresh());
        let ways = self.dice.pick(&[[exit, next], [next, exit]]);
        self.branch(condition, ways);
        self.open(next);
        Some(())
    }

    /// Ends `main` for some inputs. The condition is a narrow one, as it hides all that follows.
    pub fn early_return(&mut self) -> Option<()> {
        let is_at_top = self.body.call_depth + self.body.context.depth == 0;
        (is_at_top && self.may_branch()).then_some(())?;
        let exits = Exits {
            may_return: true,
            ..Exits::default()
        };
        self.seldom(exits, |it| {
            let first_pending = it.body.pool.len();
            it.arm();
            if it.body.block.is_some() {
                it.write_return(first_pending);
            }
        });
        self.body.context.is_uniform = false;
        Some(())
    }

    pub fn discard(&mut self) -> Option<()> {
        let is_possible = self.style.stage == Stage::Fragment && self.style.has(Extra::Discards);
        (is_possible && self.may_branch()).then_some(())?;
        // A helper that has ended leaves derivatives undefined, and one that is demoted does not.
        // Nor may an invocation end in a continue construct.
        let context = self.body.context;
        let takes_derivatives = self.style.has(Extra::Derivatives) || self.style.has(Extra::Images);
        let may_end = self.body.call_depth + context.depth == 0
            || !takes_derivatives && !context.is_in_continue_construct;
        let opcode = match self.dice.below(3) {
            0 if may_end => Op::Kill,
            1 if may_end && self.style.minor >= 6 => Op::TerminateInvocation,
            _ => Op::DemoteToHelperInvocation,
        };
        let demotes = opcode == Op::DemoteToHelperInvocation;
        let is_allowed = self.allows_all(&[opcode, Op::Extension])
            && (!demotes || self.try_require(Capability::DemoteToHelperInvocation));
        is_allowed.then_some(())?;
        self.seldom(Exits::default(), |it| match demotes {
            true => {
                it.extend("SPV_EXT_demote_to_helper_invocation", 6);
                it.push(Instruction::new(opcode));
            }
            false => it.end_block(Instruction::new(opcode), &[]),
        });
        self.body.context.is_uniform &= demotes;
        Some(())
    }

    /// A branch that is taken if two inputs both pass a test.
    fn seldom(&mut self, exits: Exits, write: impl FnOnce(&mut Self)) {
        let (first, second) = (self.input(BOOL), self.input(BOOL));
        let no = self.uniform_constant(BOOL, 0);
        let condition = self.apply(Op::Select, BOOL, &[first, second, no]);
        self.only_if(condition, exits, write);
    }

    pub fn only_if(&mut self, condition: Value, exits: Exits, write: impl FnOnce(&mut Self)) {
        let (taken, merge) = (self.fresh(), self.fresh());
        self.push(Instruction::selection_merge(merge));
        self.branch(condition.id, [taken, merge]);
        self.open(taken);
        let context = Context {
            exits,
            is_uniform: false,
            ..self.body.context
        };
        self.inside(context, write);
        self.jump(merge);
        self.open_merge(merge);
    }

    pub fn may_branch(&self) -> bool {
        self.allows_all(&[
            Op::Branch,
            Op::BranchConditional,
            Op::SelectionMerge,
            Op::Unreachable,
        ])
    }
}
