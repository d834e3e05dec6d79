use crate::transform::prelude::*;

/// Declares the boolean type, which a module may have only once.
impl Transformation for wire::AddTypeBoolean {
    type Site = ();

    const SUMMARY: &str = "Declares the boolean type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        ensure!(cx.find_bool_type().is_none(), "the type exists");
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        cx.add_global(Instruction::untyped(Op::TypeBool, self.fresh_id));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.apply(Self {
            fresh_id: p.fresh(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::bare;

    #[test]
    fn is_declared_once_under_a_fresh_legal_id() {
        let step = |fresh_id| wire::AddTypeBoolean { fresh_id };
        let mut fixture = bare("");
        for taken_or_illegal in [0, 2, Id::LIMIT, u32::MAX] {
            fixture.refuses(step(taken_or_illegal), "must be fresh");
        }
        fixture
            .changes(step(100), "+ %100 = OpTypeBool")
            .refuses(step(101), "exists");
    }
}
