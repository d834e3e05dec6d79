//! Loops over arrays in the plain form that loop optimisers know: side by side with equal bounds,
//! or one within another, and with subscripts that are linear in the counters.
//!
//! Whether they may be fused, split, peeled or unswitched then hangs on the subscripts alone.

use crate::ir::Op;
use crate::synthesize::calls::MOST_REPEATS;
use crate::synthesize::known::Value;
use crate::synthesize::recipe::Stage;
use crate::synthesize::state::{BufferKind, Exits, Place, Role};
use crate::synthesize::types::{BOOL, INT, Ty, UINT};
use crate::synthesize::writer::Writer;

/// Of each array. A counter is below `MOST_ROUNDS`, so twice one and a little more fits.
const LENGTH: u32 = 8;
const MOST_ROUNDS: u32 = 4;

/// What the loops of one statement share.
struct Sweep {
    /// Of the counters and the elements.
    ty: Ty,
    arrays: Vec<Place>,
    rounds: u32,
    /// A condition that no round changes.
    invariant: Value,
}

impl Writer<'_> {
    pub fn sweeps(&mut self) -> Option<()> {
        let opcodes = [Op::LoopMerge, Op::SLessThan, Op::ULessThan, Op::ISub];
        (self.may_branch() && self.allows_all(&opcodes)).then_some(())?;
        let (rounds, depth) = (
            self.dice.between(2, MOST_ROUNDS),
            self.dice.pick(&[1, 1, 2]),
        );
        (self.body.context.repeats * (rounds + 1).pow(depth) <= MOST_REPEATS).then_some(())?;
        let ty = self.dice.pick(&[INT, INT, UINT]);
        let sweep = Sweep {
            ty,
            arrays: (0..self.dice.between(1, 2))
                .map(|it| self.swept_array(ty, it))
                .collect(),
            rounds,
            invariant: self.input(BOOL),
        };
        for _ in 0..self.dice.between(1, 3) {
            self.nest(&sweep, depth, &[]);
        }
        // Those in a buffer are outputs already.
        for array in sweep.arrays.iter().filter(|it| it.path.is_empty()) {
            let whole = self.load(array);
            self.observe(whole);
        }
        Some(())
    }

    fn swept_array(&mut self, element: Ty, number: u32) -> Place {
        let ty = self.shapes.array(element, LENGTH);
        match self.style.stage == Stage::Compute && self.dice.percent(50) {
            true => self.member(BufferKind::Results, Role::Numbered(number), ty),
            false => self.new_local(ty).place,
        }
    }

    fn nest(&mut self, sweep: &Sweep, depth: u32, outer: &[Value]) {
        let counter = self.counter_below(sweep.ty, sweep.rounds);
        self.plain_loop(counter, |it, count| {
            let counters = [outer, &[count]].concat();
            if depth > 1 {
                return it.nest(sweep, depth - 1, &counters);
            }
            for _ in 0..it.dice.between(1, 2) {
                let condition = match it.dice.below(8) {
                    0 => Some(sweep.invariant),
                    1 => Some(it.in_some_rounds(sweep, count)),
                    _ => None,
                };
                let assign = |it: &mut Self| it.assign_element(sweep, &counters);
                match condition {
                    Some(condition) => it.only_if(condition, Exits::default(), assign),
                    None => assign(it),
                }
            }
        });
    }

    /// Holds in the first rounds, or the last, or one.
    fn in_some_rounds(&mut self, sweep: &Sweep, count: Value) -> Value {
        let round = self.dice.below(sweep.rounds);
        let round = self.uniform_constant(sweep.ty, round.into());
        let less = if sweep.ty == INT {
            Op::SLessThan
        } else {
            Op::ULessThan
        };
        let opcode = self.dice.pick(&[less, less, Op::IEqual]);
        let operands = self.dice.pick(&[[count, round], [round, count]]);
        self.apply(opcode, BOOL, &operands)
    }

    fn assign_element(&mut self, sweep: &Sweep, counters: &[Value]) {
        let source = self.element(sweep, counters);
        let (earlier, count) = (self.load(&source), self.dice.pick(counters));
        let value = self.mixed(earlier, count);
        let target = self.element(sweep, counters);
        self.store(&target, value);
    }

    fn element(&mut self, sweep: &Sweep, counters: &[Value]) -> Place {
        let (ty, last) = (sweep.ty, sweep.rounds - 1);
        let [count, other] = [(); 2].map(|()| self.dice.pick(counters));
        let constant = |it: &mut Self, least: u32, most: u32| {
            let number = it.dice.between(least, most);
            it.uniform_constant(ty, number.into())
        };
        let (opcode, operands) = match self.dice.below(12) {
            0..4 => (None, [count; 2]),
            4 => (None, [constant(self, 0, last); 2]),
            5..8 => (
                Some(Op::IAdd),
                [count, constant(self, 1, LENGTH - 1 - last)],
            ),
            8 => (Some(Op::ISub), [constant(self, last, LENGTH - 1), count]),
            9 => (Some(Op::IAdd), [count, other]),
            10 => (Some(Op::IMul), [constant(self, 2, 2), count]),
            _ => {
                let two = constant(self, 2, 2);
                let double = self.apply(Op::IMul, ty, &[count, two]);
                (Some(Op::IAdd), [double, constant(self, 1, 1)])
            }
        };
        let index = opcode.map_or(operands[0], |it| self.apply(it, ty, &operands));
        let array = self.dice.below(sweep.arrays.len() as u32);
        sweep.arrays[array as usize].then(index.id, ty)
    }
}
