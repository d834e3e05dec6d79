use crate::transform::prelude::*;

/// Declares an initialized variable, first in a function. Its contents may be recorded as
/// irrelevant.
impl Transformation for wire::AddLocalVariable {
    type Site = Function;

    const SUMMARY: &str = "Declares a variable in a function.";
    const FOLLOW_UPS: &[Kind] = &[Kind::AccessChain, Kind::Load, Kind::Store];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let Type::Pointer {
            storage: storage @ StorageClass::Function,
            pointee,
        } = cx.ty(self.type_id)
        else {
            return Err("the type is not a Function pointer".into());
        };
        cx.check_variable_type(pointee, storage)?;
        let initializer = Id(self.initializer_id);
        ensure!(
            cx.is_constant(initializer) && cx.type_of(initializer) == Some(pointee),
            "the initializer is not a constant of the pointee type"
        );
        let function = cx.function(self.function_id)?;
        let entry = cx.entry_block(function).ok_or("the function has no body")?;
        cx.check_global_at(initializer, cx.first_in(entry))?;
        Ok(function)
    }

    fn apply(&self, function: Self::Site, cx: &mut Context) {
        cx.add_local_variable(
            Id(self.fresh_id),
            Id(self.type_id),
            function,
            Id(self.initializer_id),
        );
        if self.value_is_irrelevant {
            cx.mark_irrelevant_pointee(Id(self.fresh_id), Trust::Trusted);
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        p.at_function(|p, function| {
            let pointee = p.plain_type()?;
            let type_id = p.pointer_type(StorageClass::Function, pointee)?.0;
            let initializer_id = p.zero(pointee, Relevance::Relevant)?.0;
            p.apply(Self {
                fresh_id: p.fresh(),
                type_id,
                function_id: p.function_id(function).0,
                initializer_id,
                value_is_irrelevant: true,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::declarations::fixtures::{awkward, kernel};

    #[test]
    fn needs_a_body_an_initializer_and_a_type_without_layout() {
        let step = |type_id, function_id, initializer_id| wire::AddLocalVariable {
            fresh_id: 100,
            type_id,
            function_id,
            initializer_id,
            value_is_irrelevant: false,
        };
        kernel().refuses(step(4, 5, 6), "no body");
        awkward()
            .globals("%40 = OpTypePointer Function %36 %41 = OpConstantNull %36")
            .globals("%42 = OpTypePointer Function %30")
            .build()
            .refuses(step(40, 1, 41), "explicit layout")
            .refuses(step(42, 1, 0), "only allowed in buffers")
            .refuses(step(16, 1, 0), "initializer")
            .applies(step(16, 1, 34))
            .holds("%20 = OpLabel %100 = OpVariable %16 Function %34");
    }
}
