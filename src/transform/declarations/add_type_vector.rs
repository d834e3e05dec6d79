use crate::transform::prelude::*;

/// Declares a vector of two to four scalars that the module lacks.
impl Transformation for wire::AddTypeVector {
    type Site = ();

    const SUMMARY: &str = "Declares a vector type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let (component, count) = (Id(self.component_type_id), self.component_count);
        ensure!(is_scalar(cx, component), "the component is not a scalar");
        ensure!(
            (2..=4).contains(&count),
            "a vector has two to four components"
        );
        ensure!(
            cx.find_vector_type(component, count).is_none(),
            "the type exists"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let vector = Instruction::untyped(Op::TypeVector, self.fresh_id);
        cx.add_global(
            vector
                .id(self.component_type_id)
                .literal(self.component_count),
        );
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_instruction(&[Op::TypeBool, Op::TypeInt, Op::TypeFloat], |p, scalar| {
            let component_type_id = p.result(scalar)?.0;
            p.probe(3).find_map(|index| {
                p.apply(Self {
                    fresh_id: p.fresh(),
                    component_type_id,
                    component_count: 2 + index as u32,
                })
            })
        })
    }
}

fn is_scalar(cx: &Context, ty: Id) -> bool {
    matches!(
        cx.ty(ty),
        Type::Bool | Type::Int { .. } | Type::Float { .. }
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    #[test]
    fn refuses_a_second_declaration_and_a_bad_count() {
        let step = |fresh_id, component_count| wire::AddTypeVector {
            fresh_id,
            component_type_id: 7,
            component_count,
        };
        Fixture::empty()
            .build()
            .changes(step(100, 3), "+ %100 = OpTypeVector %7 3")
            .refuses(step(101, 3), "exists")
            .refuses(step(101, 5), "two to four");
    }
}
