use crate::ir::spirv::LoopControl;
use crate::transform::prelude::*;

/// Replaces a loop's control mask with one that promises nothing new. The promises that stay keep
/// their numbers.
impl Transformation for wire::SetLoopControl {
    type Site = Inst;

    const SUMMARY: &str = "Sets a loop's unrolling hints.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let merge = cx.merge_instruction(cx.block_named_by(self.block_id)?);
        let merge = merge
            .filter(|&it| cx.opcode(it) == Op::LoopMerge)
            .ok_or("the block heads no loop")?;
        let (old, new) = (
            control_of(cx, merge),
            LoopControl::from_bits_retain(self.loop_control),
        );
        let hints = LoopControl::UNROLL | LoopControl::DONT_UNROLL | COUNTS;
        ensure!(
            (hints | old & PROMISES).contains(new),
            "the mask promises something new"
        );
        ensure!(
            cx.version() >= (1, 4) || !new.intersects(COUNTS),
            "the counts need SPIR-V 1.4"
        );
        ensure!(
            !(new.contains(LoopControl::DONT_UNROLL)
                && new.intersects(LoopControl::UNROLL | COUNTS)),
            "the hints contradict each other"
        );
        ensure!(
            self.counts()
                .iter()
                .all(|&(bit, count)| count == 0 || new.contains(bit)),
            "a count is given without its bit"
        );
        Ok(merge)
    }

    fn apply(&self, merge: Self::Site, cx: &mut Context) {
        let (old, new) = (
            control_of(cx, merge),
            LoopControl::from_bits_retain(self.loop_control),
        );
        let numbered = old & PROMISES.difference(LoopControl::DEPENDENCY_INFINITE);
        let promises = numbered.iter().zip(cx.words(merge).iter().copied().skip(3));
        let numbers = promises
            .chain(self.counts())
            .filter(|&(bit, _)| new.contains(bit));
        let rewritten = Instruction::new(Op::LoopMerge)
            .ids([cx.id_at(merge, 0), cx.id_at(merge, 1)])
            .literal(self.loop_control)
            .literals(numbers.map(|(_, number)| number));
        cx.rewrite(merge, rewritten);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&[Op::LoopMerge], |p, merge| {
            let any = LoopControl::from_bits_retain(p.bits() as u32);
            let hint = LoopControl::from_bits_retain(p.between(0, 2));
            let mut control = hint | control_of(p, merge) & PROMISES & any;
            if p.version() >= (1, 4) && hint != LoopControl::DONT_UNROLL {
                control |= any & COUNTS;
            }
            let count = |bit| {
                if control.contains(bit) {
                    p.between(0, 16)
                } else {
                    0
                }
            };
            p.apply(Self {
                block_id: p.label(p.block_of(merge)?).0,
                loop_control: control.bits(),
                peel_count: count(LoopControl::PEEL_COUNT),
                partial_count: count(LoopControl::PARTIAL_COUNT),
            })
        })
    }
}

const PROMISES: LoopControl = LoopControl::DEPENDENCY_INFINITE
    .union(LoopControl::DEPENDENCY_LENGTH)
    .union(LoopControl::MIN_ITERATIONS)
    .union(LoopControl::MAX_ITERATIONS)
    .union(LoopControl::ITERATION_MULTIPLE);
const COUNTS: LoopControl = LoopControl::PEEL_COUNT.union(LoopControl::PARTIAL_COUNT);

fn control_of(cx: &Context, merge: Inst) -> LoopControl {
    LoopControl::from_bits_retain(cx.word_at(merge, 2))
}

impl wire::SetLoopControl {
    fn counts(&self) -> [(LoopControl, u32); 2] {
        [
            (LoopControl::PEEL_COUNT, self.peel_count),
            (LoopControl::PARTIAL_COUNT, self.partial_count),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    fn fixture(control: &str) -> crate::transform::fixture::Parts {
        Fixture::with_main(&format!(
            "OpBranch %21 %21 = OpLabel OpLoopMerge %22 %21 {control}
            OpBranchConditional %9 %21 %22 %22 = OpLabel OpReturn"
        ))
    }

    fn step(loop_control: u32, peel_count: u32) -> wire::SetLoopControl {
        wire::SetLoopControl {
            block_id: 21,
            loop_control,
            peel_count,
            partial_count: 0,
        }
    }

    #[test]
    fn a_kept_promise_keeps_its_number() {
        fixture("DependencyLength|MaxIterations 3 9")
            .version(1, 4)
            .build()
            .refuses(step(0x10, 0), "promises")
            .refuses(step(0, 2), "without its bit")
            .applies(step(0xA1, 2))
            .holds("OpLoopMerge %22 %21 Unroll|MaxIterations|PeelCount 9 2");
    }

    #[test]
    fn refuses_contradictions_and_counts_before_1_4() {
        fixture("None")
            .build()
            .refuses(step(3, 0), "contradict")
            .refuses(step(0x80, 1), "1.4");
    }
}
