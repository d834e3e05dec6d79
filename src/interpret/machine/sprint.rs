//! Takes shortcuts, up to the first step that needs more care.

use super::calls::Frame;
use super::state::{Invocation, Machine};
use crate::interpret::bytecode::Step;
use crate::interpret::chain::follow;
use crate::interpret::shortcut::{Shortcut, Shortcuts};
use crate::interpret::value::{Span, Taint};

impl Machine<'_> {
    /// Each costs the fuel that its step does. Running out is left to the step.
    #[inline(never)]
    pub(super) fn sprint(&mut self, invocation: &mut Invocation) {
        let bytecode = self.bytecode;
        let Shortcuts { all, fuel_ahead } = &bytecode.shortcuts;
        // Paths and doubts change only where an invocation goes elsewhere.
        let may_leave = invocation.path.is_none() && invocation.doubt.is_none();
        let allowed = self.fuel.saturating_sub(self.fuel_used);
        let (mut next, mut fuel) = (invocation.next, allowed);
        let registers = &mut invocation.registers;
        while let Some(&ahead) = fuel_ahead.get(next as usize)
            && let Some(left) = fuel.checked_sub(ahead)
        {
            fuel = left;
            let mut rest = all[next as usize..].iter();
            let after = |rest: &std::slice::Iter<_>| all.len() - rest.len();
            let target = loop {
                let Some(shortcut) = rest.next() else {
                    break Some(all.len() as u32);
                };
                match *shortcut {
                    Shortcut::CopyOne { to, from } => registers.set(to, registers.get(from)),
                    Shortcut::Copy { to, from } => registers.copy(to, from),
                    Shortcut::Load { to, pointer } => match registers.get(pointer).own_register() {
                        Some(start) => registers.copy(to.start, Span { start, ..to }),
                        None => break None,
                    },
                    Shortcut::Store { pointer, from } => {
                        match registers.get(pointer).own_register() {
                            Some(to) => registers.copy(to, from),
                            None => break None,
                        }
                    }
                    Shortcut::Lane {
                        kernel,
                        to,
                        arguments: [a, b, c],
                    } => kernel(registers, to, a, b, c),
                    Shortcut::Lanes {
                        kernel,
                        to,
                        arguments,
                        count,
                        steps,
                    } => {
                        for lane in 0..u32::from(count) {
                            let at = |it: usize| arguments[it].plus(lane * u32::from(steps[it]));
                            kernel(registers, to.plus(lane), at(0), at(1), at(2));
                        }
                    }
                    Shortcut::Pointer(to, pointer) => registers.set(to, pointer),
                    Shortcut::Chain | Shortcut::Compute => match bytecode.steps[after(&rest) - 1] {
                        Step::Compute(ref computation) => computation.apply(registers),
                        Step::Chain {
                            result,
                            base,
                            ref links,
                        } => registers.set(result, follow(registers, base, links)),
                        _ => break None,
                    },
                    Shortcut::Round => {
                        match invocation.loops.count_plain_round(after(&rest) as u32) {
                            Some(rounds) => self.rounds.most = self.rounds.most.max(rounds),
                            None => break None,
                        }
                    }
                    Shortcut::Jump(address) => break may_leave.then_some(address),
                    Shortcut::Branch {
                        condition,
                        addresses,
                    } => {
                        let cell = registers.get(condition);
                        if cell.taint != Taint::NONE || !may_leave {
                            break None;
                        }
                        let way = usize::from(cell.bits != 0);
                        self.ways[after(&rest) - 1] |= 1 << way;
                        break Some(addresses[way]);
                    }
                    Shortcut::Call(function, address) => {
                        let frame = Frame {
                            function,
                            return_to: after(&rest) as u32,
                        };
                        break (may_leave && invocation.calls.enter(frame)).then_some(address);
                    }
                    Shortcut::Return if may_leave && invocation.calls.depth() > 0 => {
                        invocation.loops.leave_below(invocation.calls.depth() - 1);
                        break invocation.calls.leave();
                    }
                    Shortcut::Return | Shortcut::None => break None,
                }
            };
            let Some(target) = target else {
                next = after(&rest) as u32 - 1;
                fuel += fuel_ahead[next as usize];
                break;
            };
            next = target;
        }
        invocation.next = next;
        self.fuel_used += allowed - fuel;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Corpus, Generator, Synthesizer};
    use crate::interpret::Mode;
    use crate::interpret::machine::{FUEL, observe};
    use crate::module::Shader;

    #[test]
    fn shortcuts_change_nothing_of_a_run_however_little_fuel_it_has() {
        let corpus = Corpus::built_in();
        let synthesised = (0..60).map(|seed| Synthesizer::new().size(8).synthesize(seed).unwrap());
        let mut compared = 0;
        for (seed, original) in (0..).zip(corpus.iter().map(|it| it.1.clone()).chain(synthesised)) {
            let variant = Generator::new().steps(30).generate(&original, seed);
            let shader = Shader::from_words(variant.words()).unwrap();
            for run in shader.chooser(Mode::Refinement).draw(seed).entry_runs() {
                let lowered = shader.program().lowered(run.entry, &run.specialisation);
                let quick = &lowered.unwrap().bytecode;
                let mut plain = quick.clone();
                plain.shortcuts = Shortcuts::default();
                for fuel in [FUEL, run.observed.fuel_used * (seed % 7 + 1) / 8] {
                    let [with, without] = [quick, &plain].map(|bytecode| {
                        let memory = run.observed.memory.rewound();
                        format!(
                            "{:?}",
                            observe(bytecode, &run.supply, run.draw, fuel, memory)
                        )
                    });
                    assert!(with == without, "seed {seed}, fuel {fuel}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 270, "{compared}");
    }
}
