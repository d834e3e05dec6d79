use smallvec::SmallVec;

use super::add_synonym::add_drawn_synonym;
use super::subjects::{has_stand_ins, integer_subject, is_subject, used_from};
use crate::transform::prelude::*;

/// Adds a phi first in a block that is not dead. Each predecessor gives a value available at its
/// end; all are synonyms of one type, so the phi is their synonym too.
impl Transformation for wire::AddOpphiSynonym {
    /// The block, the first value, its type, and the trust in the new synonym.
    type Site = (Block, Id, Id, Trust);

    const SUMMARY: &str = "Makes a synonym with a phi whose values are all synonyms.";
    const FOLLOW_UPS: &[Kind] = &[
        Kind::ReplaceIdWithSynonym,
        Kind::ReplaceIdWithSynonym,
        Kind::ReplaceOpphiIdFromDeadPredecessor,
        Kind::PermutePhiOperands,
    ];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let block = cx.block(self.block_id)?;
        ensure!(!cx.is_dead(block), "the block is dead");
        let first = Id(self
            .pred_to_id
            .first()
            .ok_or("the phi has no values")?
            .second);
        let (predecessors, values) = (
            cx.distinct_predecessors(block),
            IdPairs::new(&self.pred_to_id),
        );
        ensure!(
            predecessors.len() == self.pred_to_id.len(),
            "the entries are not one for each predecessor"
        );
        ensure!(
            2 * predecessors.len() <= Instruction::MAX_OPERANDS,
            "the block has too many predecessors"
        );
        let ty = cx.usable_value(first)?;
        check_type(cx, ty)?;
        ensure!(!cx.is_irrelevant(first), "the first value is irrelevant");
        let mut trust = Trust::when(cx.can_be_synonym(first) && has_stand_ins(cx, ty));
        for predecessor in predecessors {
            let value = (values.get(cx.label(predecessor))).ok_or("a predecessor has no value")?;
            if value != first {
                let link = cx.facts.synonymous(&first.into(), &value.into());
                trust = trust.min(link.ok_or("the values are not all synonyms")?);
            }
            ensure!(
                cx.value_before(value, cx.terminator(predecessor))? == ty,
                "the values differ in type"
            );
            ensure!(
                !cx.is_pointer_type(ty) || cx.may_become_variable_pointer(value),
                "the pointer may not be chosen at run time"
            );
        }
        Ok((block, first, ty, trust))
    }

    fn risk(&self, &(block, ..): &Self::Site, cx: &Context) -> Option<Risk> {
        let mut values = self.pred_to_id.iter().map(|pair| Id(pair.second));
        values.find_map(|value| cx.global_risk_at(value, cx.terminator(block)))
    }

    fn apply(&self, (block, first, ty, trust): Self::Site, cx: &mut Context) {
        let pairs = self
            .pred_to_id
            .iter()
            .map(|it| (Id(it.second), Id(it.first)));
        let phi = Instruction::phi(ty, Id(self.fresh_id), pairs);
        cx.insert(Position::StartOf(block), phi);
        cx.add_synonym(Id(self.fresh_id), first, trust);
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        // A phi with one parent is folded away at once, so blocks where paths join come first.
        let joins_paths = |p: &Proposer, block| p.predecessors(block).len() > 1;
        let at_join = |p: &mut Proposer, block| joins_paths(p, block).then(|| add_phi(p, block))?;
        ((!p.one_in(4)).then(|| p.at_block(at_join)).flatten())
            .or_else(|| p.at_block(add_phi))
            .or_else(|| {
                p.prepare(Kind::SplitBlock)?;
                p.at_block(add_phi)
            })
    }
}

fn check_type(cx: &Context, ty: Id) -> Result<(), Inapplicable> {
    let is_allowed = match cx.ty(ty) {
        Type::Pointer { storage, .. } => {
            matches!(
                storage,
                StorageClass::Workgroup | StorageClass::StorageBuffer
            ) && cx.has_capability(Capability::VariablePointers)
        }
        Type::RuntimeArray { .. } | Type::Other(_) => false,
        _ => true,
    };
    ensure!(
        is_allowed && cx.is_phi_safe(ty),
        "a phi cannot have the type"
    );
    Ok(())
}

fn add_phi(p: &mut Proposer, block: Block) -> Option<()> {
    const MAX_PREDECESSORS: usize = 32;
    let predecessors = p.distinct_predecessors(block);
    ((1..=MAX_PREDECESSORS).contains(&predecessors.len()) && !p.is_dead(block)).then_some(())?;
    let above = p.last_insertion_point(p.immediate_dominator(block)?);
    let suits = |p: &Proposer, id| {
        let mut ends = predecessors.iter().map(|&it| p.terminator(it));
        p.type_of(id).is_some_and(|ty| p.is_constructible(ty))
            && is_subject(p, id)
            && ends.all(|end| p.available_before(id, end))
    };
    let value = used_from(p, p.pick_insertion_point(block), |id| suits(p, id))
        .or_else(|| p.value(above, ValueClass::Any, |id| suits(p, id)))
        .or_else(|| integer_subject(p, above).filter(|&id| suits(p, id)))?;
    let mut pred_to_id = Vec::with_capacity(predecessors.len());
    for predecessor in predecessors.iter().copied() {
        let site = p.last_insertion_point(predecessor);
        let synonym = known_synonym(p, value, site)
            .or_else(|| p.flip().then(|| add_drawn_synonym(p, site, value))?);
        pred_to_id.push(id_pair(p.label(predecessor), synonym.unwrap_or(value)));
    }
    p.apply(wire::AddOpphiSynonym {
        block_id: p.label(block).0,
        pred_to_id,
        fresh_id: p.fresh(),
    })
}

/// Another id of the value's type that is trusted to equal it.
fn known_synonym(p: &Proposer, value: Id, site: Inst) -> Option<Id> {
    const MAX_MEMBERS: usize = 16;
    let members = p.facts.synonyms_of(p, &value.into()).take(MAX_MEMBERS);
    let wholes = members.filter(|it| it.path.is_empty()).map(|it| it.object);
    p.pick_where(&wholes.collect::<SmallVec<[Id; MAX_MEMBERS]>>(), |id| {
        id != value
            && p.type_of(id) == p.type_of(value)
            && p.facts.synonymous(&id.into(), &value.into()) == Some(Trust::Trusted)
            && p.available_before(id, site)
            && p.can_be_synonym(id)
    })
}

#[cfg(test)]
mod tests {
    use super::super::subjects::whole_link;
    use super::*;
    use crate::transform::fixture::{Fixture, Parts, pairs};

    fn selection(before: &str) -> Parts {
        Fixture::with_main(&format!(
            "{before}
             OpSelectionMerge %22 None
             OpBranchConditional %8 %21 %22
             %21 = OpLabel
             %31 = OpCopyObject %5 %11
             OpBranch %22
             %22 = OpLabel
             OpReturn"
        ))
    }

    fn phi(entries: &[(u32, u32)]) -> wire::AddOpphiSynonym {
        wire::AddOpphiSynonym {
            block_id: 22,
            pred_to_id: pairs(entries),
            fresh_id: 100,
        }
    }

    fn phi_of(value: u32) -> wire::AddOpphiSynonym {
        phi(&[(20, value), (21, value)])
    }

    #[test]
    fn the_phi_is_trusted_as_far_as_its_values_are() {
        for trust in [Trust::Trusted, Trust::Untrusted] {
            let mut it = selection("").build();
            it.refuses(phi(&[(21, 31), (20, 11)]), "not all synonyms");
            it.cx.add_synonym(Id(31), Id(11), trust);
            it.refuses(phi(&[(20, 31), (21, 11)]), "not available");
            it.changes(
                phi(&[(21, 31), (20, 11)]),
                "+ %100 = OpPhi %5 %31 %21 %11 %20",
            );
            assert_eq!(whole_link(&it, 100, 31), Some(trust));
        }
    }

    #[test]
    fn entries_and_predecessors_match_exactly() {
        selection("")
            .build()
            .refuses(phi(&[(20, 11), (21, 11), (22, 11)]), "one for each")
            .refuses(phi(&[(20, 11), (20, 11)]), "has no value")
            .refuses(phi(&[]), "no values");
    }

    #[test]
    fn a_decorated_or_undefined_value_leaves_the_fact_untrusted() {
        let relaxed =
            selection("%30 = OpNot %5 %11").annotations("OpDecorate %30 RelaxedPrecision");
        for parts in [relaxed, selection("%30 = OpUndef %5")] {
            let mut it = parts.build();
            it.applies(phi_of(30));
            assert_eq!(whole_link(&it, 100, 30), Some(Trust::Untrusted));
        }
    }

    #[test]
    fn a_pointer_stays_clear_of_matrices_and_null() {
        let chains = "%32 = OpAccessChain %64 %66 %10 %10 %10 %33 = OpAccessChain %64 %66 %11";
        selection(chains)
            .preamble("OpCapability VariablePointers")
            .globals(
                "%60 = OpTypeVector %7 2 %61 = OpTypeMatrix %60 2 %62 = OpTypeStruct %61 %7
                 %63 = OpTypePointer Workgroup %62 %64 = OpTypePointer Workgroup %7
                 %65 = OpConstantNull %64 %66 = OpVariable %63 Workgroup",
            )
            .build()
            .refuses(phi_of(66), "chosen at run time")
            .refuses(phi_of(32), "chosen at run time")
            .refuses(phi_of(65), "chosen at run time")
            .refuses(phi_of(1), "not a value")
            .applies(phi_of(33));
    }

    #[test]
    fn a_value_that_may_only_be_stored_passes_through_no_phi() {
        selection("%32 = OpAccessChain %63 %64 %10 %33 = OpLoad %60 %32")
            .preamble("OpCapability StorageBuffer16BitAccess")
            .annotations(
                "OpDecorate %61 Block OpMemberDecorate %61 0 Offset 0
                 OpDecorate %64 DescriptorSet 0 OpDecorate %64 Binding 0",
            )
            .globals(
                "%60 = OpTypeInt 16 1 %61 = OpTypeStruct %60 %62 = OpTypePointer StorageBuffer %61
                 %63 = OpTypePointer StorageBuffer %60 %64 = OpVariable %62 StorageBuffer",
            )
            .build()
            .refuses(phi_of(33), "cannot have the type");
    }
}
