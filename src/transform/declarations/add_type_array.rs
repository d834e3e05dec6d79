use crate::transform::prelude::*;

/// Declares an array whose length is a positive 32-bit constant.
impl Transformation for wire::AddTypeArray {
    type Site = ();

    const SUMMARY: &str = "Declares an array type.";
    const FOLLOW_UPS: &[Kind] = &[Kind::CompositeConstruct, Kind::AddLocalVariable];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let element = Id(self.element_type_id);
        super::check_part(cx, element)?;
        ensure!(!cx.is_block_type(element), "the element is a block");
        cx.vulkan_requires(
            !cx.traits(element).runtime_array,
            "the element has no fixed size",
        )?;
        ensure!(
            matches!(cx.ty_of(self.size_id), Type::Int { width: 32, .. })
                && matches!(cx.constant_words(self.size_id), Some([1..=0x7FFF_FFFF])),
            "the length is not a positive 32-bit constant"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let operands = [self.element_type_id, self.size_id];
        cx.add_global(Instruction::untyped(Op::TypeArray, self.fresh_id).ids(operands));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let element_type_id = p.plain_type()?.0;
        let longest = if p.one_in(8) { 40 } else { 5 };
        let size_id = p.int_constant(p.between(1, longest), false)?.0;
        p.apply(Self {
            fresh_id: p.fresh(),
            element_type_id,
            size_id,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::awkward;

    #[test]
    fn needs_a_sized_element_and_a_plain_length() {
        let step = |element_type_id, size_id| wire::AddTypeArray {
            fresh_id: 100,
            element_type_id,
            size_id,
        };
        awkward()
            .build()
            .refuses(step(2, 11), "not a type of data")
            .refuses(step(31, 11), "no fixed size")
            .refuses(step(32, 11), "block")
            .refuses(step(5, 10), "positive")
            .refuses(step(5, 34), "positive")
            .changes(step(38, 11), "+ %100 = OpTypeArray %38 %11");
    }
}
