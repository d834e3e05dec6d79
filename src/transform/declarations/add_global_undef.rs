use crate::transform::prelude::*;

/// Declares an undefined value of a type that is neither void nor a pointer.
impl Transformation for wire::AddGlobalUndef {
    type Site = ();

    const SUMMARY: &str = "Declares an undefined value.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let ty = Id(self.type_id);
        super::check_part(cx, ty)?;
        ensure!(!cx.is_pointer_type(ty), "the type is a pointer");
        ensure!(
            !cx.is_storage_only(ty),
            "the type is only allowed in buffers and interfaces"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        cx.add_global(Instruction::value(Op::Undef, self.type_id, self.fresh_id));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let type_id = p.plain_type()?.0;
        p.apply(Self {
            fresh_id: p.fresh(),
            type_id,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::awkward;

    #[test]
    fn refuses_void_pointers_and_storage_only_types() {
        let step = |type_id| wire::AddGlobalUndef {
            fresh_id: 100,
            type_id,
        };
        awkward()
            .build()
            .refuses(step(2), "not a type of data")
            .refuses(step(16), "pointer")
            .refuses(step(30), "only allowed in buffers")
            .changes(step(5), "+ %100 = OpUndef %5");
    }
}
