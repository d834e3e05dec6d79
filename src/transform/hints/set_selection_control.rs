use crate::ir::spirv::SelectionControl;
use crate::transform::prelude::*;

/// Replaces a selection's flattening hint.
impl Transformation for wire::SetSelectionControl {
    type Site = Inst;

    const SUMMARY: &str = "Sets a selection's flattening hint.";

    fn check(&self, cx: &Context, _: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        ensure!(
            self.selection_control <= SelectionControl::DONT_FLATTEN.bits(),
            "the mask is not a single hint"
        );
        let merge = cx.merge_instruction(cx.block_named_by(self.block_id)?);
        Ok(merge
            .filter(|&it| cx.opcode(it) == Op::SelectionMerge)
            .ok_or("the block heads no selection")?)
    }

    fn apply(&self, merge: Self::Site, cx: &mut Context) {
        cx.set_literal(merge, 1, self.selection_control);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&[Op::SelectionMerge], |p, merge| {
            let selection_control = (p.word_at(merge, 1) % 3 + p.between(1, 2)) % 3;
            p.apply(Self {
                block_id: p.label(p.block_of(merge)?).0,
                selection_control,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    #[test]
    fn sets_one_hint_on_a_selection() {
        let step = |block_id, selection_control| wire::SetSelectionControl {
            block_id,
            selection_control,
        };
        Fixture::with_main(
            "OpSelectionMerge %22 None OpBranchConditional %8 %21 %22
 %21 = OpLabel OpBranch %22 %22 = OpLabel OpReturn",
        )
        .build()
        .refuses(step(20, 3), "single hint")
        .refuses(step(21, 1), "no selection")
        .applies(step(20, 2))
        .holds("OpSelectionMerge %22 DontFlatten");
    }
}
