use crate::transform::prelude::*;

/// Gives a comparison the opposite opcode and a fresh id. Its old id, with its names and
/// decorations, goes to an `OpLogicalNot` of that.
impl Transformation for wire::InvertComparisonOperator {
    /// The comparison, its type and its opposite.
    type Site = (Inst, Id, Op);

    const SUMMARY: &str = "Rewrites a comparison as the negation of its opposite.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let (inst, _) = cx.local(self.operator_id)?;
        let (ty, opposite) = (cx.result_type(inst).zip(op::opposite(cx.opcode(inst))))
            .ok_or("the instruction is not a comparison")?;
        ensure!(
            cx.decorations_can_move(Id(self.operator_id)),
            "a decoration does not fit a negation"
        );
        Ok((inst, ty, opposite))
    }

    fn risk(&self, &(inst, ..): &Self::Site, cx: &Context) -> Option<Risk> {
        (cx.has_decoration(Id(self.operator_id), Decoration::NoContraction)
            && !cx.is_in_dead_block(inst))
        .then_some("NoContraction would no longer cover the comparison")
    }

    fn apply(&self, (inst, ty, opposite): Self::Site, cx: &mut Context) {
        cx.modify(inst, |comparison| {
            (comparison.opcode, comparison.result) = (opposite, Some(Id(self.fresh_id)));
        });
        let negation = Instruction::value(Op::LogicalNot, ty, self.operator_id).id(self.fresh_id);
        cx.insert(Position::After(inst), negation);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let invert = |p: &mut Proposer| {
            p.at_instruction(op::OPPOSITES.as_flattened(), |p, inst| {
                p.apply(Self {
                    operator_id: p.result(inst)?.0,
                    fresh_id: p.fresh(),
                })
            })
        };
        invert(p).or_else(|| {
            p.prepare(Kind::ReplaceBooleanConstantWithConstantBinary)?;
            invert(p)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::{Fixture, Parts};

    const INVERT: wire::InvertComparisonOperator = wire::InvertComparisonOperator {
        operator_id: 30,
        fresh_id: 100,
    };

    fn comparison() -> Parts {
        Fixture::with_main("%30 = OpFOrdLessThan %4 %14 %15 OpReturn")
    }

    #[test]
    fn an_ordered_comparison_becomes_an_unordered_one() {
        comparison().build().changes(
            INVERT,
            "- %30 = OpFOrdLessThan %4 %14 %15
             + %100 = OpFUnordGreaterThanEqual %4 %14 %15
             + %30 = OpLogicalNot %4 %100",
        );
    }

    #[test]
    fn opposites_disagree_on_every_ordering() {
        // What an opcode's name says of less, equal, greater and unordered operands.
        let answers = |opcode: Op| {
            let name = format!("{opcode:?}");
            let has = |part| name.contains(part);
            let unordered = name.starts_with('F').then_some(has("Unord"));
            let ordered = [has("Less"), has("Equal"), has("Greater")];
            (ordered.map(|answer| answer != has("Not")), unordered)
        };
        for &opcode in op::OPPOSITES.as_flattened() {
            let (ordered, unordered) = answers(opcode);
            let negated = (ordered.map(|it| !it), unordered.map(|it| !it));
            assert_eq!(
                answers(op::opposite(opcode).unwrap()),
                negated,
                "{opcode:?}"
            );
        }
    }

    #[test]
    fn floating_point_modes_stay_on_their_comparison() {
        (comparison().annotations("OpDecorate %30 NoContraction"))
            .build()
            .risks(INVERT, "NoContraction");
        comparison()
            .preamble("OpCapability FloatControls2 OpExtension \"SPV_KHR_float_controls2\"")
            .annotations("OpDecorate %30 FPFastMathMode None")
            .build()
            .refuses(INVERT, "does not fit");
    }
}
