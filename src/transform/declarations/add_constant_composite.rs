use crate::transform::prelude::*;

/// Declares a vector, matrix, array or struct of constants, which may be recorded as irrelevant.
impl Transformation for wire::AddConstantComposite {
    type Site = ();

    const SUMMARY: &str = "Declares a composite constant.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let ty = Id(self.type_id);
        let count = cx
            .part_count(ty)
            .ok_or("the type is not a composite of known size")?;
        ensure!(!cx.is_block_type(ty), "the type is a block");
        ensure!(
            !cx.is_storage_only(ty),
            "the type is only allowed in buffers and interfaces"
        );
        ensure!(
            !cx.traits(ty).pointer || !cx.is_shader(),
            "the type holds a pointer"
        );
        cx.vulkan_requires(!cx.traits(ty).built_in, "the type has built-in members")?;
        ensure!(
            self.constituent_id.len() == count as usize
                && count as usize <= Instruction::MAX_OPERANDS,
            "the number of parts is wrong"
        );
        for (index, &part) in (0..).zip(&self.constituent_id) {
            ensure!(
                is_fixed(cx, Id(part)),
                "a part is neither a plain constant nor undefined"
            );
            ensure!(
                cx.type_of(part) == cx.part_type(ty, index),
                "a part has the wrong type"
            );
            cx.vulkan_requires(
                !cx.has_decoration(Id(part), Decoration::BuiltIn),
                "a part is a built-in",
            )?;
        }
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let composite = Instruction::value(Op::ConstantComposite, self.type_id, self.fresh_id);
        cx.add_global(composite.ids(self.constituent_id.iter().copied()));
        if self.is_irrelevant {
            cx.mark_irrelevant(Id(self.fresh_id), Trust::Trusted);
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let ty = p
            .pick_type(|ty| p.part_count(ty).is_some() && p.is_plain(ty))
            .or_else(|| {
                let int = p.any_int_type()?;
                p.vector_type(int, p.between(2, 4))
            })?;
        let relevance = super::any_relevance(p);
        let parts = (0..p.part_count(ty)?).map(|index| {
            let part_type = p.part_type(ty, index)?;
            let suits = |id| {
                is_fixed(p, id)
                    && p.has_known_value(id)
                    && !p.is_decorated(id)
                    && p.relevance(id) == relevance
            };
            p.global_value(ValueClass::OfType(part_type), suits)
                .or_else(|| p.zero(part_type, relevance))
                .map(u32::from)
        });
        let constituent_id = parts.collect::<Option<_>>()?;
        let is_irrelevant = relevance == Relevance::Irrelevant;
        p.apply(Self {
            fresh_id: p.fresh(),
            type_id: ty.0,
            constituent_id,
            is_irrelevant,
        })
    }
}

/// A global that no specialization can change.
fn is_fixed(cx: &Context, id: Id) -> bool {
    cx.def(id).is_some_and(|inst| {
        cx.is_global(inst)
            && matches!(
                cx.opcode(inst),
                Op::ConstantTrue
                    | Op::ConstantFalse
                    | Op::Constant
                    | Op::ConstantComposite
                    | Op::ConstantNull
                    | Op::Undef
            )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::awkward;

    #[test]
    fn parts_are_plain_constants_of_the_right_number_and_type() {
        let step = |type_id, parts: &[u32]| wire::AddConstantComposite {
            fresh_id: 100,
            type_id,
            constituent_id: parts.to_vec(),
            is_irrelevant: false,
        };
        awkward()
            .globals("%40 = OpTypeVector %30 2")
            .build()
            .refuses(step(38, &[10, 34]), "neither a plain constant")
            .refuses(step(38, &[10, 12]), "wrong type")
            .refuses(step(38, &[10]), "number of parts")
            .refuses(step(35, &[10, 10]), "known size")
            .refuses(step(37, &[14]), "block")
            .refuses(step(40, &[]), "only allowed in buffers")
            .changes(
                step(38, &[10, 11]),
                "+ %100 = OpConstantComposite %38 %10 %11",
            );
    }

    #[test]
    fn a_length_of_64_bits_is_unknown_and_a_computed_value_is_no_part() {
        let step = |type_id, parts: &[u32]| wire::AddConstantComposite {
            fresh_id: 100,
            type_id,
            constituent_id: parts.to_vec(),
            is_irrelevant: false,
        };
        crate::transform::fixture::Fixture::with_main("%33 = OpIAdd %5 %10 %11  OpReturn")
            .preamble("OpCapability Int64")
            .globals("%30 = OpTypeInt 64 0  %31 = OpConstant %30 2  %32 = OpTypeArray %5 %31")
            .globals("%34 = OpTypeVector %5 2")
            .build()
            .refuses(step(32, &[]), "known size")
            .refuses(step(34, &[10, 33]), "neither a plain constant");
    }
}
