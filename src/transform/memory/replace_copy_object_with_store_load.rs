use super::new_variable::NewVariable;
use crate::transform::prelude::*;

/// Replaces an `OpCopyObject` of plain data by a store to a new Function or Private variable and
/// a load, which takes over the id without its names and decorations.
impl Transformation for wire::ReplaceCopyObjectWithStoreLoad {
    type Site = (Inst, NewVariable);

    const SUMMARY: &str = "Routes a copy of a value through a new variable.";
    const FOLLOW_UPS: &[Kind] = &[Kind::ReplaceLoadStoreWithCopyMemory];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_variable_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        let id = fresh.claim(self.fresh_variable_id)?;
        let (copy, _) = cx.local(self.copy_object_result_id)?;
        let ty = cx
            .result_type(copy)
            .filter(|_| cx.opcode(copy) == Op::CopyObject);
        let ty = ty.ok_or("the id is not an OpCopyObject")?;
        ensure!(
            cx.usable_value(cx.id_at(copy, 0))? == ty,
            "the copy changes the type"
        );
        let (storage, initializer) = (self.variable_storage_class, self.variable_initializer_id);
        Ok((
            copy,
            NewVariable::check(cx, id, ty, storage, initializer, copy)?,
        ))
    }

    fn risk(&self, &(copy, variable): &Self::Site, cx: &Context) -> Option<Risk> {
        if variable.may_be_overwritten(cx, copy) {
            return Some("a livesafe function would depend on a global variable");
        }
        cx.lost_decoration_risk(Id(self.copy_object_result_id))
    }

    fn apply(&self, (copy, variable): Self::Site, cx: &mut Context) {
        let (result, value) = (Id(self.copy_object_result_id), cx.id_at(copy, 0));
        let is_exact = cx.can_be_synonym(value) && !variable.may_be_overwritten(cx, copy);
        // What is known of the copy would pass to the value, which may differ wherever the copy
        // does not follow, as in a loop's earlier iterations.
        let trust = Trust::when(is_exact && !cx.facts.takes_part_in_synonym(result));
        variable.add_round_trip(cx, copy, value, result);
        cx.remove_with_annotations(copy);
        cx.add_synonym(result, value, trust);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let replace = |p: &mut Proposer, copy| {
            let (result, ty) = (p.result(copy)?, p.result_type(copy)?);
            if !p.is_plain(ty) || p.lost_decoration_risk(result).is_some() {
                return None;
            }
            let (storage, initializer) = NewVariable::prepare(p, ty, copy)?;
            p.apply(Self {
                copy_object_result_id: result.0,
                fresh_variable_id: p.fresh(),
                variable_storage_class: storage as u32,
                variable_initializer_id: initializer.0,
            })
        };
        p.at_instruction(&[Op::CopyObject], replace).or_else(|| {
            let copy = add_copy(p)?;
            replace(p, copy)
        })
    }
}

fn add_copy(p: &mut Proposer) -> Option<Inst> {
    p.may_apply(Kind::AddSynonym).then_some(())?;
    p.at_insertion_point(|p, site| {
        (!p.is_in_dead_block(site)).then_some(())?;
        let suits = |id| p.type_of(id).is_some_and(|ty| p.is_plain(ty)) && p.can_be_synonym(id);
        p.apply(wire::AddSynonym {
            result_id: p.value(site, ValueClass::Any, suits)?.0,
            synonym_type: wire::SynonymType::CopyObject as i32,
            synonym_fresh_id: p.fresh(),
            insert_before: p.describe(site),
        })?;
        p.previous(site)
    })
}

#[cfg(test)]
mod tests {
    use super::super::storage_fixture::storage;
    use super::*;
    use crate::transform::fixture::Fixture;

    fn replace(copy_object_result_id: u32) -> wire::ReplaceCopyObjectWithStoreLoad {
        wire::ReplaceCopyObjectWithStoreLoad {
            copy_object_result_id,
            fresh_variable_id: 100,
            variable_storage_class: StorageClass::Private as u32,
            variable_initializer_id: 10,
        }
    }

    fn fixture(annotations: &str) -> Fixture {
        storage("%80 = OpCopyObject %5 %43 %81 = OpCopyObject %16 %40 %82 = OpIAdd %5 %80 %80")
            .preamble("OpCapability ShaderNonUniform OpExtension \"SPV_EXT_descriptor_indexing\"")
            .annotations(annotations)
            .build()
    }

    fn trust(fixture: &Fixture) -> Option<Trust> {
        (fixture.cx.facts).synonymous(&Id(80).into(), &Id(43).into())
    }

    #[test]
    fn the_load_takes_over_the_id_and_its_uses() {
        let mut fixture = fixture("OpDecorate %80 RelaxedPrecision");
        fixture.changes(
            replace(80),
            "- OpDecorate %80 RelaxedPrecision
             + %100 = OpVariable %33 Private %10
             - %80 = OpCopyObject %5 %43
             + OpStore %100 %43
             + %80 = OpLoad %5 %100",
        );
        assert_eq!(trust(&fixture), Some(Trust::Trusted));
        assert_eq!(fixture.cx.uses(Id(80)).count(), 2);
    }

    #[test]
    fn a_value_in_a_loop_does_not_inherit_the_synonyms_of_its_last_copy() {
        let mut counting = Fixture::with_main(
            "OpBranch %21
             %21 = OpLabel
             %43 = OpPhi %5 %10 %20 %30 %21
             %30 = OpIAdd %5 %43 %11
             %31 = OpSLessThan %4 %43 %11
             OpLoopMerge %22 %21 None
             OpBranchConditional %31 %21 %22
             %22 = OpLabel %80 = OpCopyObject %5 %43 OpReturn",
        )
        .globals("%33 = OpTypePointer Private %5")
        .build();
        counting.cx.add_synonym(Id(80), Id(11), Trust::Trusted);
        let facts = &counting.applies(replace(80)).cx.facts;
        let is_one = |id| facts.synonymous(&Id(id).into(), &Id(11).into());
        assert_eq!(is_one(80), Some(Trust::Trusted));
        assert_eq!(is_one(43), Some(Trust::Untrusted));
    }

    #[test]
    fn a_copy_that_is_known_as_a_synonym_stays_one() {
        let mut known = fixture("");
        known.cx.add_synonym(Id(80), Id(43), Trust::Trusted);
        assert_eq!(trust(known.applies(replace(80))), Some(Trust::Trusted));
    }

    #[test]
    fn needs_a_copy_of_plain_data() {
        fixture("")
            .refuses(replace(81), "plain data")
            .refuses(replace(82), "not an OpCopyObject");
    }

    #[test]
    fn decorations_are_not_lost_or_gained_unnoticed() {
        fixture("OpDecorate %80 NonUniform").risks(replace(80), "would be lost");
        let mut relaxed = fixture("OpDecorate %43 RelaxedPrecision");
        assert_eq!(trust(relaxed.applies(replace(80))), Some(Trust::Untrusted));
    }
}
