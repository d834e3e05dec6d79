use crate::transform::prelude::*;

/// Declares a matrix of two to four float vectors that the module lacks.
impl Transformation for wire::AddTypeMatrix {
    type Site = ();

    const SUMMARY: &str = "Declares a matrix type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let (column, count) = (Id(self.column_type_id), self.column_count);
        ensure!(
            matches!(cx.lane_type(column), Type::Float { .. })
                && (2..=4).contains(&cx.lanes(column).1),
            "the column is not a vector of floats"
        );
        ensure!((2..=4).contains(&count), "a matrix has two to four columns");
        ensure!(
            cx.has_capability(Capability::Matrix),
            "the module lacks the Matrix capability"
        );
        ensure!(
            cx.find_type(Op::TypeMatrix, &[column.0, count]).is_none(),
            "the type exists"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let matrix = Instruction::untyped(Op::TypeMatrix, self.fresh_id);
        cx.add_global(matrix.id(self.column_type_id).literal(self.column_count));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.has_capability(Capability::Matrix).then_some(())?;
        let float = p.float_type(32)?;
        p.at_index(9, |p, shape| {
            let column_type_id = p.vector_type(float, 2 + shape as u32 / 3)?.0;
            p.apply(Self {
                fresh_id: p.fresh(),
                column_type_id,
                column_count: 2 + shape as u32 % 3,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::kernel;
    use crate::transform::fixture::Fixture;

    #[test]
    fn refuses_a_second_declaration_a_bad_count_and_a_kernel() {
        let step = |fresh_id, column_count| wire::AddTypeMatrix {
            fresh_id,
            column_type_id: 30,
            column_count,
        };
        Fixture::empty()
            .globals("%30 = OpTypeVector %7 2")
            .build()
            .changes(step(100, 3), "+ %100 = OpTypeMatrix %30 3")
            .refuses(step(101, 3), "exists")
            .refuses(step(101, 1), "two to four");
        kernel()
            .applies(wire::AddTypeFloat {
                fresh_id: 29,
                width: 32,
            })
            .applies(wire::AddTypeVector {
                fresh_id: 30,
                component_type_id: 29,
                component_count: 2,
            })
            .refuses(step(100, 2), "capability");
    }
}
