//! Tells a loop that has no end in sight from one that is only long.
//!
//! Whenever a long loop has doubled its rounds, the two sides of every comparison are watched for
//! three rounds. If none close in on each other at a steady rate, the loop is running away.

use super::loops::Loop;
use super::state::{Invocation, Machine};
use crate::interpret::bytecode::Step;
use crate::interpret::compute::Computation;
use crate::interpret::value::{Registers, Scalar, Taint};

/// An end that is more rounds away than this is not in sight.
const HORIZON: f64 = (1 << 24) as f64;

impl Machine<'_> {
    /// Counts a round of the loop whose header has just run. Only a new round of an outer loop or
    /// a new call leads into a loop again, so nothing need mark its end.
    pub(super) fn round(&mut self, invocation: &mut Invocation) {
        let (loops, header) = (&mut invocation.loops.0, invocation.next);
        let Some(position) = loops.iter().rposition(|it| it.header == header) else {
            self.work += loops.len() as u64;
            return loops.push(Loop {
                header,
                depth: invocation.calls.depth(),
                rounds: 1,
                taint: Taint::NONE,
                gaps: Vec::new(),
            });
        };
        loops.truncate(position + 1);
        let it = &mut loops[position];
        it.rounds += 1;
        self.rounds.most = self.rounds.most.max(it.rounds);
        if it.is_watched_in(it.rounds) {
            self.work += self.bytecode.steps.len() as u64;
            it.gaps.push(self.gaps(&invocation.registers));
        }
        if let [first, second, third] = &it.gaps[..] {
            let mut gaps = first.iter().zip(second).zip(third);
            if !gaps.any(|((&a, &b), &c)| closes([a, b, c])) && it.rounds > self.rounds.runaway {
                (self.rounds.runaway, self.rounds.taint) = (it.rounds, it.taint);
            }
            it.gaps.clear();
        }
    }

    fn gaps(&self, registers: &Registers) -> Vec<f64> {
        let gap = |step: &Step| match *step {
            Step::Compute(Computation::Lanes {
                arguments: [a, b, ..],
                from,
                into: Scalar::Bool,
                ..
            }) => {
                let [a, b] = [a, b].map(|it| registers.get(it.start).bits);
                Some(match from.is_float() {
                    true => from.decode(a) - from.decode(b),
                    false => from.signed(a.wrapping_sub(b)) as f64,
                })
            }
            _ => None,
        };
        self.bytecode.steps.iter().filter_map(gap).collect()
    }
}

fn closes([first, second, third]: [f64; 3]) -> bool {
    let (rate, earlier) = (second - third, first - second);
    (rate - earlier).abs() <= rate.abs() / 1024.0 && (0.0..HORIZON).contains(&(third / rate))
}
