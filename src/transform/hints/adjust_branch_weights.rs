use crate::ir::Operand;
use crate::transform::prelude::*;

/// Sets the weights of a conditional branch, which are only a hint.
impl Transformation for wire::AdjustBranchWeights {
    type Site = (Inst, [u32; 2]);

    const SUMMARY: &str = "Sets the weights of a conditional branch.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let branch = cx.described(&self.instruction_descriptor)?;
        ensure!(
            cx.opcode(branch) == Op::BranchConditional,
            "it is not a conditional branch"
        );
        let weights = self.branch_weights.unwrap_or_default();
        ensure!(
            matches!(weights.first.checked_add(weights.second), Some(1..)),
            "the weights add up to 0, or overflow"
        );
        Ok((branch, [weights.first, weights.second]))
    }

    fn apply(&self, (branch, weights): Self::Site, cx: &mut Context) {
        cx.modify(branch, |branch| {
            branch.operands.truncate(3);
            branch.operands.extend(weights.map(Operand::Literal));
        });
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&[Op::BranchConditional], |p, branch| {
            let weight = || p.bits() as u32 >> p.between(1, 31);
            let branch_weights = Some(wire::UInt32Pair {
                first: weight(),
                second: weight(),
            });
            p.apply(Self {
                instruction_descriptor: p.describe(branch),
                branch_weights,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, at};

    #[test]
    fn overwrites_weights_with_ones_that_add_up() {
        let step = |first, second| wire::AdjustBranchWeights {
            instruction_descriptor: at(20, Op::BranchConditional),
            branch_weights: Some(wire::UInt32Pair { first, second }),
        };
        Fixture::with_main(
            "OpSelectionMerge %22 None OpBranchConditional %8 %21 %22
 %21 = OpLabel OpBranch %22 %22 = OpLabel OpReturn",
        )
        .build()
        .refuses(step(0, 0), "add up")
        .refuses(step(u32::MAX, 1), "overflow")
        .applies(step(1, 2))
        .applies(step(0, 7))
        .holds("OpBranchConditional %8 %21 %22 0 7");
    }
}
