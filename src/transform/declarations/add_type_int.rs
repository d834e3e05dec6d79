use crate::transform::prelude::*;

/// Declares an integer type that the module lacks and has the capability for.
impl Transformation for wire::AddTypeInt {
    type Site = ();

    const SUMMARY: &str = "Declares an integer type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let capability = match self.width {
            8 => Some(Capability::Int8),
            16 => Some(Capability::Int16),
            32 => None,
            64 => Some(Capability::Int64),
            _ => return Err("no integer has that width".into()),
        };
        ensure!(
            capability.is_none_or(|it| cx.has_capability(it)),
            "the width needs a capability"
        );
        ensure!(
            !(self.is_signed && cx.has_capability(Capability::Kernel)),
            "a kernel has no signed types"
        );
        ensure!(
            cx.find_int_type(self.width, self.is_signed).is_none(),
            "the type exists"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let operands = [self.width, self.is_signed.into()];
        cx.add_global(Instruction::untyped(Op::TypeInt, self.fresh_id).literals(operands));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_index(8, |p, index| {
            p.apply(Self {
                fresh_id: p.fresh(),
                width: 8 << (index / 2),
                is_signed: index % 2 == 1,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::{bare, kernel};

    #[test]
    fn needs_the_capability_and_no_sign_in_a_kernel() {
        let step = |fresh_id, width| wire::AddTypeInt {
            fresh_id,
            width,
            is_signed: true,
        };
        bare("")
            .refuses(step(100, 64), "capability")
            .refuses(step(100, 24), "width");
        bare("OpCapability Int64Atomics")
            .changes(step(100, 64), "+ %100 = OpTypeInt 64 1")
            .refuses(step(101, 64), "exists");
        kernel().refuses(step(100, 32), "kernel");
    }
}
