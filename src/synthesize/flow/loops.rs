//! Loops of every shape. Each round passes the counter's test, so each loop ends.

use super::counter::{Counter, MOST_TRIPS};
use crate::ir::build::Build;
use crate::ir::spirv::LoopControl;
use crate::ir::{Id, Instruction, Op, StorageClass};
use crate::synthesize::calls::MOST_REPEATS;
use crate::synthesize::known::{Known, Value};
use crate::synthesize::state::{Carried, Context, Exits, Place};
use crate::synthesize::style::Extra;
use crate::synthesize::writer::Writer;

/// Where the counter is tested.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    InHeader,
    AfterHeader,
    MidBody,
    AtBackEdge,
    /// The header is its own continue target.
    OneBlock,
    /// Nowhere: the body ends in a break.
    Once,
}

struct Loop {
    shape: Shape,
    header: Id,
    continue_target: Id,
    merge: Id,
    counter: Counter,
    /// The counter's variable, and its value in this round.
    variable: Carried,
    count: Value,
    /// Where each variable's phi is in the code, with the counter's last.
    phis: Vec<Option<usize>>,
    context: Context,
}

impl Writer<'_> {
    pub fn repeat(&mut self) -> Option<()> {
        let has_room = self.body.context.repeats * MOST_TRIPS <= MOST_REPEATS;
        (has_room && self.may_branch() && self.allows(Op::LoopMerge)).then_some(())?;
        self.carrying(|it| {
            let before = it.body.carried.clone();
            let (shape, counter) = it.draw_loop();
            let the_loop = it.open_header(shape, counter);
            match the_loop.shape {
                Shape::OneBlock => it.one_block(&the_loop),
                _ => {
                    it.loop_body(&the_loop, |it| {
                        it.arm();
                        if it.dice.percent(40) {
                            it.arm();
                        }
                    });
                    it.continue_construct(&the_loop, before);
                }
            }
            it.open_merge(the_loop.merge);
            if it.body.block.is_some() && it.dice.percent(50) {
                for _ in 0..it.dice.between(1, 3) {
                    it.use_what_is_left(the_loop.count);
                }
            }
        });
        Some(())
    }

    /// A translator must carry a loop's value out of its scope, and does so for each user apart.
    fn use_what_is_left(&mut self, count: Value) {
        let in_phis = self.body.carried.iter().filter_map(|it| match it {
            Carried::InPhis(value) => Some(*value),
            Carried::InMemory(..) => None,
        });
        let left = self.dice.any(in_phis.chain([count])).unwrap_or(count);
        if let Some((value, is_final)) = self.expression_on(left) {
            self.observe_now_or_later(value, is_final);
        }
    }

    /// A loop as a front end writes it. `body` is given the counter, and must not leave.
    pub fn plain_loop(&mut self, counter: Counter, body: impl FnOnce(&mut Self, Value)) {
        let the_loop = self.open_header(Shape::AfterHeader, counter);
        self.loop_body(&the_loop, |it| body(it, the_loop.count));
        self.open(the_loop.continue_target);
        self.next_round(&the_loop);
        self.open_merge(the_loop.merge);
    }

    fn draw_loop(&mut self) -> (Shape, Counter) {
        use Shape::*;
        let shapes = [
            InHeader,
            InHeader,
            AfterHeader,
            AfterHeader,
            AfterHeader,
            MidBody,
            AtBackEdge,
            AtBackEdge,
            OneBlock,
            Once,
        ];
        let shape = self.dice.pick(&shapes);
        let tests_next = matches!(shape, AtBackEdge | OneBlock) && self.dice.percent(70);
        (shape, self.draw_counter(tests_next))
    }

    fn open_header(&mut self, shape: Shape, counter: Counter) -> Loop {
        let variable = self.carry(counter.start);
        let [header, continue_target, merge] = [(); 3].map(|()| self.fresh());
        let before = self.body.block.unwrap_or_default();
        self.end_block(Instruction::branch(header), &[]);
        self.label(header);
        let (mut all, mut phis) = ([&self.body.carried[..], &[variable]].concat(), Vec::new());
        for carried in &mut all {
            phis.push(matches!(carried, Carried::InPhis(_)).then_some(self.body.code.len()));
            if let Carried::InPhis(value) = carried {
                let phi = Instruction::phi(self.type_id(value.ty), Id::NONE, [(value.id, before)]);
                (value.id, value.known) = (self.define(phi), Known::nothing(value.ty));
            }
        }
        let variable = all.pop().unwrap_or(variable);
        self.body.carried = all;
        let count = Value {
            known: counter.known,
            ..self.read(variable)
        };
        // The header dominates what follows the loop too, so the counter stays in reach there.
        self.remember(count);
        let is_uniform = self.stays_uniform();
        let exits = Exits {
            loop_merge: Some(merge),
            continue_target: (shape != Shape::Once).then_some(continue_target),
            may_return: self.body.context.exits.may_return,
            ..Exits::default()
        };
        let context = Context {
            exits: if is_uniform { Exits::default() } else { exits },
            is_uniform,
            repeats: self.body.context.repeats * counter.trips,
            ..self.body.context
        };
        Loop {
            shape,
            header,
            continue_target,
            merge,
            counter,
            variable,
            count,
            phis,
            context,
        }
    }

    fn loop_merge(&mut self, merge: Id, continue_target: Id) {
        let control = match self.sometimes(Extra::Hints, 70) || self.dice.percent(15) {
            true => self.dice.pick(&[
                LoopControl::UNROLL,
                LoopControl::UNROLL,
                LoopControl::DONT_UNROLL,
            ]),
            false => LoopControl::NONE,
        };
        let merge = Instruction::new(Op::LoopMerge).ids([merge, continue_target]);
        self.push(merge.literal(control.bits()));
    }

    fn one_block(&mut self, it: &Loop) {
        // Only straight code fits, and a call has no blocks here.
        self.inside(it.context, |writer| {
            for _ in 0..writer.dice.between(1, 3) {
                writer.assign();
            }
        });
        let next = self.step_counter(&it.counter, it.count);
        self.close_phis(it, next);
        let tested = if it.counter.tests_next {
            next
        } else {
            it.count
        };
        let (condition, ways) = self.test_counter(&it.counter, tested, [it.header, it.merge]);
        self.loop_merge(it.merge, it.header);
        self.branch(condition.id, ways);
    }

    fn loop_body(&mut self, it: &Loop, after_the_test: impl FnOnce(&mut Self)) {
        let body = self.fresh();
        if it.shape == Shape::InHeader {
            let (condition, ways) = self.test_counter(&it.counter, it.count, [body, it.merge]);
            self.loop_merge(it.merge, it.continue_target);
            self.branch(condition.id, ways);
        } else {
            self.loop_merge(it.merge, it.continue_target);
            self.jump(body);
        }
        self.open(body);
        self.inside(it.context, |writer| {
            if it.shape == Shape::MidBody {
                // A continue here would pass the test by.
                let target = writer.body.context.exits.continue_target.take();
                writer.arm();
                writer.body.context.exits.continue_target = target;
            }
            if matches!(it.shape, Shape::AfterHeader | Shape::MidBody)
                && writer.body.block.is_some()
            {
                let rest = writer.fresh();
                let (condition, ways) =
                    writer.test_counter(&it.counter, it.count, [rest, it.merge]);
                writer.branch(condition.id, ways);
                writer.open(rest);
            }
            after_the_test(writer);
        });
        self.jump(if it.shape == Shape::Once {
            it.merge
        } else {
            it.continue_target
        });
    }

    /// `before` is what the variables held ahead of the loop.
    fn continue_construct(&mut self, it: &Loop, before: Vec<Carried>) {
        if !self.open(it.continue_target) {
            self.body.carried = before;
            self.close_phis(it, it.counter.start);
            return self.jump(it.header);
        }
        let context = Context {
            exits: Exits::default(),
            is_in_continue_construct: true,
            ..it.context
        };
        match self.dice.below(10) {
            0 | 1 => self.inside(context, Self::arm),
            2 | 3 => self.inside(context, |writer| {
                writer.assign();
            }),
            _ => {}
        }
        self.next_round(it);
    }

    fn next_round(&mut self, it: &Loop) {
        let next = self.step_counter(&it.counter, it.count);
        self.close_phis(it, next);
        if it.shape == Shape::AtBackEdge {
            let tested = if it.counter.tests_next {
                next
            } else {
                it.count
            };
            let (condition, ways) = self.test_counter(&it.counter, tested, [it.header, it.merge]);
            self.branch(condition.id, ways);
        } else {
            self.jump(it.header);
        }
    }

    /// Hands the variables and the counter on to the next round, from the current block.
    fn close_phis(&mut self, it: &Loop, next: Value) {
        if let Carried::InMemory(id, ty) = it.variable {
            self.store(&Place::at(id, ty, StorageClass::Function), next);
        }
        let from = self.body.block.unwrap_or_default();
        let values = self
            .body
            .carried
            .iter()
            .copied()
            .chain([Carried::InPhis(next)]);
        for (carried, phi) in values.zip(&it.phis) {
            if let (Carried::InPhis(value), &Some(phi)) = (carried, phi) {
                self.body.code[phi] = self.body.code[phi].clone().ids([value.id, from]);
            }
        }
    }
}
