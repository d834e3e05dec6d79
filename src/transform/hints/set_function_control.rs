use crate::ir::spirv::FunctionControl;
use crate::transform::prelude::*;

/// Replaces a function's control mask with one that promises nothing new.
impl Transformation for wire::SetFunctionControl {
    type Site = Inst;

    const SUMMARY: &str = "Sets a function's inlining hint.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let definition = cx.definition(cx.function(self.function_id)?);
        let promised = cx.word_at(definition, 0) & PROMISES;
        ensure!(
            self.function_control & !(HINTS | promised) == 0,
            "the mask promises something new"
        );
        ensure!(
            self.function_control & HINTS != HINTS,
            "the hints contradict each other"
        );
        Ok(definition)
    }

    fn apply(&self, definition: Self::Site, cx: &mut Context) {
        cx.set_literal(definition, 0, self.function_control);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&[Op::Function], |p, definition| {
            let kept = p.word_at(definition, 0) & PROMISES & p.bits() as u32;
            p.apply(Self {
                function_id: p.result(definition)?.0,
                function_control: kept | p.between(0, 2),
            })
        })
    }
}

const HINTS: u32 = FunctionControl::INLINE
    .union(FunctionControl::DONT_INLINE)
    .bits();
const PROMISES: u32 = FunctionControl::PURE.union(FunctionControl::CONST).bits();

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    #[test]
    fn promises_nothing_new() {
        let step = |function_control| wire::SetFunctionControl {
            function_id: 1,
            function_control,
        };
        Fixture::empty()
            .build()
            .refuses(step(4), "promises")
            .refuses(step(3), "contradict")
            .applies(step(2))
            .holds("%1 = OpFunction %2 DontInline %3");
    }
}
