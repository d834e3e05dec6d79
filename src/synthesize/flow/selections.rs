//! Two-way branches and switches.

use crate::ir::spirv::SelectionControl;
use crate::ir::{Id, Instruction, Op, Operand};
use crate::synthesize::allowed::Feature;
use crate::synthesize::known::Value;
use crate::synthesize::needs::Need;
use crate::synthesize::state::{Context, Exits};
use crate::synthesize::style::Extra;
use crate::synthesize::types::{BOOL, UINT};
use crate::synthesize::writer::Writer;

impl Writer<'_> {
    fn selection_merge(&mut self, merge: Id) {
        let control = match self.sometimes(Extra::Hints, 40) {
            true => self
                .dice
                .pick(&[SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN]),
            false => SelectionControl::NONE,
        };
        self.push(
            Instruction::new(Op::SelectionMerge)
                .id(merge)
                .literal(control.bits()),
        );
    }

    /// Whether a new construct keeps the invocations together, so that collective operations may
    /// go in it. It then has no early exits.
    pub fn stays_uniform(&mut self) -> bool {
        self.dice.percent(25) && self.body.context.is_uniform
    }

    pub fn selection(&mut self) -> Option<()> {
        self.may_branch().then_some(())?;
        self.carrying(Self::two_ways);
        Some(())
    }

    fn two_ways(&mut self) {
        let is_uniform = self.stays_uniform();
        let condition = if is_uniform {
            let number = self.dice.below(3);
            let operands = [self.uniform_input(UINT), self.uint(number)];
            self.apply(Op::INotEqual, BOOL, &operands)
        } else {
            self.condition()
        };
        let [first, second, merge] = [(); 3].map(|()| self.fresh());
        let second = if self.dice.percent(60) { second } else { merge };
        self.selection_merge(merge);
        let ways = self
            .dice
            .pick(&[[first, second], [first, second], [second, first]]);
        self.branch(condition.id, ways);
        let exits = match is_uniform {
            true => Exits::default(),
            false => Exits {
                selection_merge: Some(merge),
                ..self.body.context.exits
            },
        };
        let context = Context {
            exits,
            is_uniform,
            ..self.body.context
        };
        for arm in [first, second].into_iter().filter(|&it| it != merge) {
            self.open(arm);
            self.inside(context, |it| it.arm_that_may_leave(35, arm == second));
            self.jump(merge);
        }
        self.open_merge(merge);
    }

    pub fn switch(&mut self) -> Option<()> {
        (self.may_branch() && self.allows(Op::Switch)).then_some(())?;
        self.carrying(Self::many_ways);
        Some(())
    }

    fn many_ways(&mut self) {
        let is_wide_allowed = self.allowed.feature(Feature::WideSwitches);
        let ty = self.draw_type(|_, it| {
            it.is_integer() && !it.is_vector() && (it.width() <= 32 || is_wide_allowed)
        });
        let need = self
            .dice
            .pick(&[Need::Any, Need::Between(0, 3), Need::Between(0, 7)]);
        let mut selector = self.expression(ty.unwrap_or(UINT), need);
        // The labels then lie in a run around any number, and the inputs still choose among them.
        let mut lowest = 0;
        if selector.known.most < 8 && self.dice.percent(45) {
            let scalar = selector.ty.scalar();
            let around = self.bits_within(scalar, &Need::Any.bounds(scalar, scalar));
            lowest = self.dice.pick(&[0, around]).wrapping_sub(2) & scalar.mask();
            let shift = self.uniform_constant(selector.ty, lowest);
            selector = self.apply(Op::IAdd, selector.ty, &[selector, shift]);
        }
        let cases = Vec::from_iter((0..self.dice.between(1, 4)).map(|_| self.fresh()));
        let merge = self.fresh();
        self.write_switch(selector, lowest, &cases, merge);
        let exits = Exits {
            selection_merge: None,
            switch_merge: Some(merge),
            ..self.body.context.exits
        };
        let context = Context {
            exits,
            is_uniform: false,
            ..self.body.context
        };
        let may_fall = self.dice.percent(60) && self.allowed.feature(Feature::SwitchFallThrough);
        for (place, &case) in cases.iter().enumerate() {
            self.open(case);
            self.inside(context, |it| {
                it.arm_that_may_leave(20, place + 1 == cases.len())
            });
            let next = cases
                .get(place + 1)
                .filter(|_| may_fall && self.dice.percent(50));
            self.jump(next.copied().unwrap_or(merge));
        }
        self.open_merge(merge);
    }

    /// The cases are listed in their order, which a fall from one to the next demands.
    fn write_switch(&mut self, selector: Value, lowest: u64, cases: &[Id], merge: Id) {
        let default = self
            .dice
            .any(cases.iter().copied())
            .filter(|_| self.dice.percent(70));
        let mut targets = Vec::new();
        for &case in cases {
            let labels = match Some(case) == default {
                true => self.dice.pick(&[0, 0, 0, 1]),
                false => self.dice.pick(&[1, 1, 1, 2]),
            };
            targets.extend(std::iter::repeat_n(case, labels));
        }
        if self.dice.percent(20) {
            targets.push(merge);
        }
        let default = default.unwrap_or(merge);
        let mut switch = Instruction::new(Op::Switch).ids([selector.id, default]);
        let (scalar, ty, mut taken) = (selector.ty.scalar(), self.type_id(selector.ty), Vec::new());
        for &target in &targets {
            let mut bits = match selector.known.most < 8 || lowest != 0 || self.dice.percent(60) {
                true => lowest.wrapping_add(self.dice.below(4).into()) & scalar.mask(),
                false => self.bits_within(scalar, &Need::Any.bounds(scalar, scalar)),
            };
            while taken.contains(&bits) {
                bits = bits.wrapping_add(1) & scalar.mask();
            }
            taken.push(bits);
            let words = self.module.literal_for(ty, bits).unwrap_or_default();
            switch = switch.literal(words[0]);
            switch
                .operands
                .extend(words[1..].iter().copied().map(Operand::Continued));
            switch = switch.id(target);
        }
        self.selection_merge(merge);
        targets.push(default);
        self.end_block(switch, &targets);
    }
}
