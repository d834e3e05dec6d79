use crate::transform::prelude::*;

/// Declares a function type that the module lacks.
impl Transformation for wire::AddTypeFunction {
    type Site = ();

    const SUMMARY: &str = "Declares a function type.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Self::Site, Inapplicable> {
        fresh.claim(self.fresh_id)?;
        let returns = Id(self.return_type_id);
        if cx.ty(returns) != Type::Void {
            super::check_part(cx, returns)?;
        }
        ensure!(
            self.argument_type_id.len() <= MAX_PARAMETERS,
            "there are too many parameters"
        );
        let parameters: Vec<Id> = self.argument_type_id.iter().copied().map(Id).collect();
        parameters
            .iter()
            .try_for_each(|&parameter| super::check_part(cx, parameter))?;
        ensure!(
            cx.find_function_type(returns, &parameters).is_none(),
            "the type exists"
        );
        Ok(())
    }

    fn apply(&self, (): Self::Site, cx: &mut Context) {
        let function =
            Instruction::untyped(Op::TypeFunction, self.fresh_id).id(self.return_type_id);
        cx.add_global(function.ids(self.argument_type_id.iter().copied()));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        let return_type_id = p.plain_type()?.0;
        let parameters = (0..p.between(0, 4)).map(|_| p.plain_type().map(u32::from));
        let argument_type_id = parameters.collect::<Option<_>>()?;
        p.apply(Self {
            fresh_id: p.fresh(),
            return_type_id,
            argument_type_id,
        })
    }
}

const MAX_PARAMETERS: usize = 255;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::fixture::Fixture;

    #[test]
    fn refuses_void_parameters_too_many_and_a_second_declaration() {
        let step = |argument_type_id| wire::AddTypeFunction {
            fresh_id: 100,
            return_type_id: 2,
            argument_type_id,
        };
        Fixture::empty()
            .build()
            .refuses(step(vec![]), "exists")
            .refuses(step(vec![2]), "not a type of data")
            .refuses(step(vec![5; 256]), "too many")
            .changes(step(vec![5, 16]), "+ %100 = OpTypeFunction %2 %5 %16");
    }
}
