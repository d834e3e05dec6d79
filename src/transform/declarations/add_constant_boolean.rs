use crate::transform::prelude::*;

/// Declares `true` or `false`, which may be recorded as irrelevant.
impl Transformation for wire::AddConstantBoolean {
    type Site = Id;

    const SUMMARY: &str = "Declares a boolean constant.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        Ok(cx
            .find_bool_type()
            .ok_or("the module has no boolean type")?)
    }

    fn apply(&self, ty: Self::Site, cx: &mut Context) {
        let opcode = if self.is_true {
            Op::ConstantTrue
        } else {
            Op::ConstantFalse
        };
        cx.add_global(Instruction::value(opcode, ty, self.fresh_id));
        if self.is_irrelevant {
            cx.mark_irrelevant(Id(self.fresh_id), Trust::Trusted);
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.bool_type()?;
        p.apply(Self {
            fresh_id: p.fresh(),
            is_true: p.flip(),
            is_irrelevant: p.flip(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::bare;

    #[test]
    fn an_irrelevant_constant_does_not_stand_in_for_a_relevant_one() {
        let step = wire::AddConstantBoolean {
            fresh_id: 100,
            is_true: true,
            is_irrelevant: true,
        };
        let mut fixture = bare("");
        fixture
            .refuses(step, "no boolean type")
            .applies(wire::AddTypeBoolean { fresh_id: 4 })
            .changes(step, "+ %100 = OpConstantTrue %4");
        assert_eq!(
            fixture.cx.find_bool(true, Relevance::Irrelevant),
            Some(Id(100))
        );
        assert_eq!(fixture.cx.find_bool(true, Relevance::Relevant), None);
    }
}
