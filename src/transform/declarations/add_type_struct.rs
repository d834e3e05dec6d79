use crate::transform::prelude::*;

/// Declares an undecorated struct, whose members are neither blocks nor built-ins.
impl Transformation for wire::AddTypeStruct {
    type Site = ();

    const SUMMARY: &str = "Declares a struct type.";
    const FOLLOW_UPS: &[Kind] = &[Kind::CompositeConstruct, Kind::AddLocalVariable];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        ensure!(
            self.member_type_id.len() <= MAX_MEMBERS,
            "the struct has too many members"
        );
        for member in self.member_type_id.iter().copied().map(Id) {
            super::check_part(cx, member)?;
            let traits = cx.traits(member);
            let is_built_in = traits.built_in
                && cx
                    .decorations(member)
                    .iter()
                    .any(|it| it.decoration == Some(Decoration::BuiltIn));
            ensure!(
                !(traits.block && cx.is_block_type(member) || is_built_in),
                "a member is a block or a built-in"
            );
            cx.vulkan_requires(cx.is_constructible(member), "a member is not plain data")?;
        }
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let members = self.member_type_id.iter().copied();
        cx.add_global(Instruction::untyped(Op::TypeStruct, self.fresh_id).ids(members));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let members = (0..p.between(1, 4)).map(|_| p.plain_type().map(u32::from));
        let member_type_id = members.collect::<Option<_>>()?;
        p.apply(Self {
            fresh_id: p.fresh(),
            member_type_id,
        })
    }
}

const MAX_MEMBERS: usize = 16383;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::awkward;
    use crate::transform::fixture::Fixture;

    #[test]
    fn members_are_plain_data_under_vulkan() {
        let step = |member| wire::AddTypeStruct {
            fresh_id: 100,
            member_type_id: vec![5, member],
        };
        awkward()
            .build()
            .refuses(step(2), "not a type of data")
            .refuses(step(31), "plain data")
            .refuses(step(33), "plain data")
            .refuses(step(32), "block")
            .refuses(step(37), "built-in")
            .changes(step(38), "+ %100 = OpTypeStruct %5 %38");
        awkward()
            .universal()
            .build()
            .refuses(step(37), "built-in")
            .applies(step(33));
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let mut fixture = Fixture::empty().build();
        let step = |fresh_id, member| wire::AddTypeStruct {
            fresh_id,
            member_type_id: vec![member],
        };
        let deepest = (100..355).fold(5, |member, id| {
            step(id, member).apply((), &mut fixture.cx);
            id
        });
        fixture
            .applies(step(400, deepest - 1))
            .refuses(step(401, deepest), "too deeply");
    }
}
