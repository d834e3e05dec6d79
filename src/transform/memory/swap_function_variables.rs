use crate::transform::prelude::*;

/// Exchanges two variables of one function. Their order has no meaning.
impl Transformation for wire::SwapFunctionVariables {
    /// The earlier variable, the later one, and what follows that.
    type Site = [Inst; 3];

    const SUMMARY: &str = "Exchanges the declarations of two local variables.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let ((a, block), (b, other)) = (cx.local(self.result_id1)?, cx.local(self.result_id2)?);
        ensure!(
            a != b && block == other && [a, b].map(|it| cx.opcode(it)) == [Op::Variable; 2],
            "the ids are not two variables of one function"
        );
        let (early, late) = if cx.precedes(a, b) { (a, b) } else { (b, a) };
        // Debug instructions may stand among the variables.
        let mut uses = cx.result(early).into_iter().flat_map(|id| cx.uses(id));
        ensure!(
            !uses.any(|at| cx.block_of(at.inst) == Some(block) && !cx.precedes(late, at.inst)),
            "a variable would move below a use of it"
        );
        Ok([early, late, cx.next(late).ok_or("the block has no end")?])
    }

    fn apply(&self, [early, late, after]: Self::Site, cx: &mut Context) {
        cx.move_to(late, Position::Before(early));
        cx.move_to(early, Position::Before(after));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let swap_with_another = |p: &mut Proposer, variable| {
            const REACH: usize = 16;
            p.block_of(variable)?;
            let is_variable = |&inst: &Inst| p.opcode(inst) == Op::Variable;
            let above = std::iter::successors(p.previous(variable), |&it| p.previous(it));
            let below = p.starting_at(variable).skip(1).take_while(is_variable);
            let mut others = (above.take(REACH).filter(is_variable)).chain(below.take(REACH));
            let other = others.nth(p.below(others.clone().count()))?;
            drop(others);
            p.apply(Self {
                result_id1: p.result(variable)?.0,
                result_id2: p.result(other)?.0,
            })
        };
        p.at_instruction(&[Op::Variable], swap_with_another)
            .or_else(|| {
                (0..3).find_map(|_| {
                    p.prepare(Kind::AddLocalVariable)?;
                    swap_with_another(p, *p.history().last()?)
                })
            })
    }
}

#[cfg(test)]
mod tests {
    use super::super::storage_fixture::storage;
    use super::*;
    use crate::transform::fixture::Fixture;

    fn swap(result_id1: u32, result_id2: u32) -> wire::SwapFunctionVariables {
        wire::SwapFunctionVariables {
            result_id1,
            result_id2,
        }
    }

    #[test]
    fn swaps_distant_and_adjacent_variables() {
        let mut fixture = storage("").build();
        fixture.applies(swap(42, 40)).applies(swap(41, 40)).holds(
            "%42 = OpVariable %31 Function %32
             %40 = OpVariable %16 Function %11
             %41 = OpVariable %16 Function
             %43 = OpLoad",
        );
    }

    #[test]
    fn a_variable_stays_above_a_debug_instruction_that_names_it() {
        let main = "%40 = OpVariable %16 Function %41 = OpVariable %16 Function
            %42 = OpExtInst %2 %30 DebugDeclare %37 %41 %38
            %43 = OpVariable %16 Function OpReturn";
        Fixture::with_main(main)
            .preamble("%30 = OpExtInstImport \"OpenCL.DebugInfo.100\"")
            .annotations("%31 = OpString \"x\"")
            .globals(
                "%32 = OpConstant %6 32
                 %33 = OpExtInst %2 %30 DebugSource %31
                 %34 = OpExtInst %2 %30 DebugCompilationUnit 1 4 %33 GLSL
                 %35 = OpExtInst %2 %30 DebugTypeBasic %31 %32 Signed
                 %37 = OpExtInst %2 %30 DebugLocalVariable %31 %35 %33 1 1 %34 FlagIsLocal
                 %38 = OpExtInst %2 %30 DebugExpression",
            )
            .build()
            .refuses(swap(41, 43), "below a use")
            .applies(swap(40, 43));
    }

    #[test]
    fn needs_two_local_variables() {
        (storage("").build())
            .refuses(swap(40, 40), "not two variables")
            .refuses(swap(40, 43), "not two variables")
            .refuses(swap(53, 54), "no block");
    }
}
