use crate::transform::prelude::*;

const COMMUTATIVE: &[Op] = &[
    Op::IAdd,
    Op::FAdd,
    Op::IMul,
    Op::FMul,
    Op::Dot,
    Op::IAddCarry,
    Op::UMulExtended,
    Op::SMulExtended,
    Op::BitwiseOr,
    Op::BitwiseXor,
    Op::BitwiseAnd,
    Op::LogicalOr,
    Op::LogicalAnd,
    Op::LogicalEqual,
    Op::LogicalNotEqual,
    Op::IEqual,
    Op::INotEqual,
    Op::FOrdEqual,
    Op::FUnordEqual,
    Op::FOrdNotEqual,
    Op::FUnordNotEqual,
    Op::Ordered,
    Op::Unordered,
    Op::PtrEqual,
    Op::PtrNotEqual,
];

/// Exchanges the two operands of an instruction for which their order does not matter.
impl Transformation for wire::SwapCommutableOperands {
    type Site = Inst;

    const SUMMARY: &str = "Exchanges the operands of a commutative instruction.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Inst, Inapplicable> {
        let inst = cx.described(&self.instruction_descriptor)?;
        ensure!(
            COMMUTATIVE.contains(&cx.opcode(inst)),
            "the instruction is not commutative"
        );
        Ok(inst)
    }

    fn apply(&self, inst: Inst, cx: &mut Context) {
        let (first, second) = (cx.id_at(inst, 0), cx.id_at(inst, 1));
        cx.set_id(inst, 0, second);
        cx.set_id(inst, 1, first);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(COMMUTATIVE, |p, inst| {
            (p.id_at(inst, 0) != p.id_at(inst, 1)).then_some(())?;
            p.apply(Self {
                instruction_descriptor: p.describe(inst),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, at};

    #[test]
    fn swaps_a_sum_and_not_a_difference() {
        let swap = |opcode| wire::SwapCommutableOperands {
            instruction_descriptor: at(20, opcode),
        };
        Fixture::with_main("%30 = OpIAdd %5 %10 %13 %31 = OpISub %5 %10 %11 OpReturn")
            .build()
            .refuses(swap(Op::ISub), "not commutative")
            .changes(
                swap(Op::IAdd),
                "- %30 = OpIAdd %5 %10 %13
                 + %30 = OpIAdd %5 %13 %10",
            );
    }
}
