use crate::transform::prelude::*;

/// Declares a floating-point type that the module lacks and has the capability for.
impl Transformation for wire::AddTypeFloat {
    type Site = ();

    const SUMMARY: &str = "Declares a floating-point type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let capability = match self.width {
            16 => Some(Capability::Float16),
            32 => None,
            64 => Some(Capability::Float64),
            _ => return Err("no float has that width".into()),
        };
        ensure!(
            capability.is_none_or(|it| cx.has_capability(it)),
            "the width needs a capability"
        );
        ensure!(cx.find_float_type(self.width).is_none(), "the type exists");
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        cx.add_global(Instruction::untyped(Op::TypeFloat, self.fresh_id).literal(self.width));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_index(3, |p, index| {
            p.apply(Self {
                fresh_id: p.fresh(),
                width: 16 << index,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::bare;

    #[test]
    fn needs_the_capability() {
        let step = |fresh_id, width| wire::AddTypeFloat { fresh_id, width };
        bare("")
            .refuses(step(100, 16), "capability")
            .changes(step(100, 32), "+ %100 = OpTypeFloat 32")
            .refuses(step(101, 32), "exists");
    }
}
