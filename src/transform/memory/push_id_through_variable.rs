use super::new_variable::NewVariable;
use crate::transform::prelude::*;

/// Stores an available value in a new Function or Private variable and loads it back, in a
/// reachable block. The result is a synonym of the value, if the value can have one.
impl Transformation for wire::PushIdThroughVariable {
    type Site = (Inst, NewVariable);

    const SUMMARY: &str = "Makes a synonym by storing a value in a new variable and loading it.";
    const FOLLOW_UPS: &[Kind] = &[Kind::ReplaceIdWithSynonym];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.value_synonym_id, self.variable_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.value_synonym_id)?;
        let id = fresh.claim(self.variable_id)?;
        let site = cx.insertion_point(&self.instruction_descriptor)?;
        ensure!(
            cx.is_reachable(cx.block_at(site)?),
            "the block is unreachable"
        );
        let ty = cx.value_before(self.value_id, site)?;
        let (storage, initializer) = (self.variable_storage_class, self.initializer_id);
        Ok((
            site,
            NewVariable::check(cx, id, ty, storage, initializer, site)?,
        ))
    }

    fn apply(&self, (site, variable): Self::Site, cx: &mut Context) {
        let (value, synonym) = (Id(self.value_id), Id(self.value_synonym_id));
        variable.add_round_trip(cx, site, value, synonym);
        if cx.can_be_synonym(value) {
            let trust = Trust::when(!variable.may_be_overwritten(cx, site));
            cx.add_synonym(synonym, value, trust);
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_insertion_point(|p, site| {
            let takes_any = p.is_in_dead_block(site) || p.one_in(8);
            let suits = |id| {
                p.type_of(id).is_some_and(|ty| p.is_plain(ty))
                    && p.opcode_of(id) != Some(Op::Undef)
                    && (takes_any || p.can_be_synonym(id))
            };
            let value = p.value(site, ValueClass::Any, suits).or_else(|| {
                let ty = p.plain_type()?;
                p.zero(ty, Relevance::Relevant)
            })?;
            push(p, value, site).map(drop)
        })
    }
}

/// Pushes a value of a plain type through a variable before `site`, and gives the new store.
pub fn push(p: &mut Proposer, value: Id, site: Inst) -> Option<Inst> {
    let (storage, initializer) = NewVariable::prepare(p, p.type_of(value)?, site)?;
    p.apply(wire::PushIdThroughVariable {
        value_id: value.0,
        value_synonym_id: p.fresh(),
        variable_id: p.fresh(),
        initializer_id: initializer.0,
        variable_storage_class: storage as u32,
        instruction_descriptor: p.describe(site),
    })?;
    p.previous(p.previous(site)?)
}

#[cfg(test)]
mod tests {
    use super::super::storage_fixture::storage;
    use super::*;
    use crate::transform::fixture::{Fixture, at};

    fn push(value_id: u32, storage: StorageClass, label: u32) -> wire::PushIdThroughVariable {
        let end = if label == 21 { Op::Branch } else { Op::Return };
        wire::PushIdThroughVariable {
            value_id,
            value_synonym_id: 100,
            variable_id: 101,
            initializer_id: 10,
            variable_storage_class: storage as u32,
            instruction_descriptor: at(label, end),
        }
    }

    fn trust(fixture: &Fixture, value: u32) -> Option<Trust> {
        (fixture.cx.facts).synonymous(&Id(100).into(), &Id(value).into())
    }

    #[test]
    fn the_loaded_value_is_a_synonym() {
        let mut fixture = storage("").build();
        fixture.changes(
            push(43, StorageClass::Function, 22),
            "+ %101 = OpVariable %16 Function %10
             + OpStore %101 %43
             + %100 = OpLoad %5 %101",
        );
        assert_eq!(trust(&fixture, 43), Some(Trust::Trusted));
    }

    #[test]
    fn there_is_no_synonym_in_a_dead_block_or_of_a_decorated_value() {
        let mut dead = storage("").with_dead_block();
        assert_eq!(
            trust(dead.applies(push(43, StorageClass::Function, 21)), 43),
            None
        );
        let mut relaxed = storage("")
            .annotations("OpDecorate %43 RelaxedPrecision")
            .build();
        assert_eq!(
            trust(relaxed.applies(push(43, StorageClass::Function, 22)), 43),
            None
        );
    }

    #[test]
    fn a_global_of_a_livesafe_function_is_not_trusted_to_keep_its_value() {
        let mut fixture = storage("").with_callee().build();
        fixture.cx.mark_livesafe(Id(60), Trust::Trusted);
        fixture.applies(push(11, StorageClass::Private, 64));
        assert_eq!(trust(&fixture, 11), Some(Trust::Untrusted));
    }

    #[test]
    fn a_private_variable_joins_the_interface() {
        (Fixture::empty()
            .version(1, 4)
            .globals("%30 = OpTypePointer Private %5")
            .build())
        .applies(push(11, StorageClass::Private, 20))
        .holds("\"main\" %101");
    }

    #[test]
    fn refuses_equal_ids_and_what_is_not_plain_data() {
        let step = |value| push(value, StorageClass::Function, 22);
        let same = wire::PushIdThroughVariable {
            variable_id: 100,
            ..step(43)
        };
        storage("")
            .globals("%80 = OpSpecConstant %6 2 %81 = OpTypeArray %5 %80 %82 = OpConstantNull %81")
            .build()
            .refuses(same, "not distinct")
            .refuses(step(40), "plain data")
            .refuses(step(82), "known size")
            .refuses(step(1), "not a value");
    }

    #[test]
    fn no_variable_gets_a_type_with_an_explicit_layout() {
        let step = wire::PushIdThroughVariable {
            initializer_id: 81,
            ..push(81, StorageClass::Private, 20)
        };
        let parts = Fixture::empty().version(1, 5).globals(
            "%80 = OpTypeArray %5 %13 %81 = OpConstantNull %80 %82 = OpTypePointer Private %80",
        );
        parts.build().applies(step);
        (parts.annotations("OpDecorate %80 ArrayStride 4").build()).refuses(step, "layout");
    }
}
