//! The counter that ends a loop. Its test is chosen among those that end it soon for every start
//! and limit, which is found by counting, wrap-around included.

use std::ops::RangeInclusive;

use crate::ir::Op;
use crate::synthesize::known::{Known, Value};
use crate::synthesize::needs::Need;
use crate::synthesize::style::Extra;
use crate::synthesize::types::{BOOL, Scalar, Ty, UINT};
use crate::synthesize::writer::Writer;

pub const MOST_TRIPS: u32 = 6;

#[derive(Clone, Copy)]
struct Step(Op, u64);

impl Step {
    fn after(self, bits: u64, scalar: Scalar) -> u64 {
        let next = match self.0 {
            Op::IAdd => bits.wrapping_add(self.1),
            Op::ISub => bits.wrapping_sub(self.1),
            Op::IMul => bits.wrapping_mul(self.1),
            Op::ShiftLeftLogical => bits << self.1,
            _ => bits >> self.1,
        };
        next & scalar.mask()
    }
}

#[derive(Clone, Copy)]
struct Test {
    opcode: Op,
    is_limit_first: bool,
    /// The result on which the loop goes on.
    stays_if: bool,
}

impl Test {
    fn stays(self, counter: u64, limit: u64, scalar: Scalar) -> bool {
        let (a, b) = if self.is_limit_first {
            (limit, counter)
        } else {
            (counter, limit)
        };
        let signed = scalar.signed_value(a).cmp(&scalar.signed_value(b));
        let result = match self.opcode {
            Op::IEqual => a == b,
            Op::INotEqual => a != b,
            Op::ULessThan => a < b,
            Op::ULessThanEqual => a <= b,
            Op::UGreaterThan => a > b,
            Op::UGreaterThanEqual => a >= b,
            Op::SLessThan => signed.is_lt(),
            Op::SLessThanEqual => signed.is_le(),
            Op::SGreaterThan => signed.is_gt(),
            _ => signed.is_ge(),
        };
        result == self.stays_if
    }
}

/// All that decides how often a loop runs, but for its test.
struct Course {
    scalar: Scalar,
    starts: RangeInclusive<u64>,
    limits: RangeInclusive<u64>,
    step: Step,
    tests_next: bool,
}

impl Course {
    /// The most times that the test passes, and every value that the counter has. None if the loop
    /// may be a long one.
    fn follow(&self, test: Test) -> Option<(u32, Vec<u64>)> {
        let (mut most, mut values) = (0, Vec::new());
        for (start, limit) in
            (self.starts.clone()).flat_map(|it| self.limits.clone().map(move |limit| (it, limit)))
        {
            let mut counter = start;
            let passes = (0..MOST_TRIPS).find(|_| {
                let next = self.step.after(counter, self.scalar);
                values.push(counter);
                let tested = if self.tests_next { next } else { counter };
                counter = next;
                !test.stays(tested, limit, self.scalar)
            })?;
            most = most.max(passes);
        }
        Some((most, values))
    }
}

pub struct Counter {
    pub start: Value,
    limit: Value,
    step: Step,
    test: Test,
    pub tests_next: bool,
    /// Of the counter at the loop's header.
    pub known: Known,
    /// How often the header runs, at most.
    pub trips: u32,
}

impl Writer<'_> {
    /// Its start and limit are the same for all invocations.
    pub fn draw_counter(&mut self, tests_next: bool) -> Counter {
        let ty = self
            .draw_type(|_, it| it.is_integer() && !it.is_vector())
            .unwrap_or(UINT);
        let course = self.draw_course(ty, tests_next);
        let [start, limit] = [&course.starts, &course.limits].map(|it| self.number_in(ty, it));
        let mut options = Vec::new();
        for test in self.tests(ty) {
            if let Some((passes, values)) = course.follow(test) {
                let is_usual = test.stays_if && !test.is_limit_first;
                let weight = if passes == 0 { 1 } else { 20 } * if is_usual { 8 } else { 1 };
                options.push(((test, passes, values), weight));
            }
        }
        let chosen = self.dice.weighted(options);
        let (test, passes, values) =
            chosen.expect("a loop that stays while equal to its limit ends");
        let (least, most) = (values.iter().min(), values.iter().max());
        Counter {
            start,
            limit,
            step: course.step,
            test,
            tests_next,
            known: Known::nothing(ty).between(least.map_or(0, |it| *it), most.map_or(0, |it| *it)),
            trips: passes + 1,
        }
    }

    /// Counts from 0 by ones.
    pub fn counter_below(&mut self, ty: Ty, limit: u32) -> Counter {
        Counter {
            start: self.uniform_constant(ty, 0),
            limit: self.uniform_constant(ty, limit.into()),
            step: Step(Op::IAdd, 1),
            test: Test {
                opcode: if ty.is_signed() {
                    Op::SLessThan
                } else {
                    Op::ULessThan
                },
                is_limit_first: false,
                stays_if: true,
            },
            tests_next: false,
            known: Known::nothing(ty).between(0, limit.into()),
            trips: limit + 1,
        }
    }

    fn tests(&self, ty: Ty) -> Vec<Test> {
        use Op::*;
        let mut opcodes = vec![IEqual, INotEqual];
        if ty.is_unsigned() || self.style.has(Extra::MixedSigns) {
            opcodes.extend([ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual]);
        }
        if ty.is_signed() || self.style.has(Extra::MixedSigns) {
            opcodes.extend([SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual]);
        }
        opcodes.retain(|&it| self.allows(it));
        let forms = [(false, true), (true, true), (false, false), (true, false)];
        let test = |opcode| {
            forms.map(|(is_limit_first, stays_if)| Test {
                opcode,
                is_limit_first,
                stays_if,
            })
        };
        opcodes.into_iter().flat_map(test).collect()
    }

    fn draw_course(&mut self, ty: Ty, tests_next: bool) -> Course {
        let scalar = ty.scalar();
        let (up, down) = (Step(Op::IAdd, 1), Step(Op::IAdd, scalar.mask()));
        let drawn = match self.dice.below(12) {
            0..5 => up,
            5 | 6 => Step(Op::IAdd, self.dice.between(2, 3).into()),
            7 => down,
            8 | 9 => Step(Op::ISub, self.dice.pick(&[1, 1, 2, 3])),
            _ => self.dice.pick(&[
                Step(Op::IMul, 2),
                Step(Op::ShiftLeftLogical, 1),
                Step(Op::ShiftRightLogical, 1),
            ]),
        };
        let step = if self.allows(drawn.0) { drawn } else { up };
        let mut course = Course {
            scalar,
            starts: 0..=0,
            limits: 0..=0,
            step,
            tests_next,
        };
        let is_additive = matches!(step.0, Op::IAdd | Op::ISub);
        if is_additive && self.dice.percent(35) {
            match step.after(8, scalar) > 8 {
                true => course.limits = 0..=3,
                false => course.starts = 0..=3,
            }
            return course;
        }
        let start = match self.dice.below(10) {
            _ if !is_additive => self.dice.between(1, 40).into(),
            0..5 if step.after(8, scalar) > 8 => 0,
            0..7 => self.dice.below(9).into(),
            7 | 8 => u64::from(self.dice.between(1, 4)).wrapping_neg() & scalar.mask(),
            _ => self.bits_within(scalar, &Need::Any.bounds(scalar, scalar)),
        };
        let end = (0..self.dice.below(MOST_TRIPS - 1)).fold(start, |it, _| step.after(it, scalar));
        let limit = end.wrapping_add_signed(self.dice.pick(&[0, 0, 1, -1])) & scalar.mask();
        (course.starts, course.limits) = (start..=start, limit..=limit);
        course
    }

    fn number_in(&mut self, ty: Ty, range: &RangeInclusive<u64>) -> Value {
        let (least, most) = (*range.start(), *range.end());
        if least == most {
            return self.uniform_constant(ty, least);
        }
        let specialised = self
            .sometimes(Extra::SpecConstants, 50)
            .then(|| self.spec_constant(ty));
        let input = specialised
            .flatten()
            .unwrap_or_else(|| self.uniform_input(ty));
        self.guard(
            input,
            &Need::Between(least, most).bounds(ty.scalar(), ty.scalar()),
        )
    }

    pub fn step_counter(&mut self, counter: &Counter, value: Value) -> Value {
        let step = self.uniform_constant(value.ty, counter.step.1);
        self.apply(counter.step.0, value.ty, &[value, step])
    }

    /// The condition, and the order in which a branch on it lists staying and leaving.
    pub fn test_counter<T>(
        &mut self,
        counter: &Counter,
        value: Value,
        [stay, leave]: [T; 2],
    ) -> (Value, [T; 2]) {
        let Test {
            opcode,
            is_limit_first,
            stays_if,
        } = counter.test;
        let operands = if is_limit_first {
            [counter.limit, value]
        } else {
            [value, counter.limit]
        };
        let ways = if stays_if {
            [stay, leave]
        } else {
            [leave, stay]
        };
        (self.apply(opcode, BOOL, &operands), ways)
    }
}
