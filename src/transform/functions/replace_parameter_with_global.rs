use super::signature::{Parameter, Signature, at_signature};
use crate::ir::spirv::FunctionControl;
use crate::transform::prelude::*;

pub struct Site {
    signature: Signature,
    parameter: Parameter,
    pointer_type: Id,
    zero: Id,
}

/// Passes an argument of plain data through a new Private variable, which is stored just before
/// each call and loaded on entry. Its pointer type and a zero to initialise it must exist.
impl Transformation for wire::ReplaceParameterWithGlobal {
    type Site = Site;

    const SUMMARY: &str = "Passes an argument through a global variable.";
    const FOLLOW_UPS: &[Kind] = &[Kind::InlineFunction];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.function_type_fresh_id, self.global_variable_fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Site, Inapplicable> {
        fresh.claim_all(self.fresh_ids())?;
        let signature = Signature::holding(cx, Id(self.parameter_id))?;
        let parameter = signature.removable(cx, Id(self.parameter_id))?;
        cx.check_variable_type(parameter.ty, StorageClass::Private)?;
        cx.check_room_for_global()?;
        Ok(Site {
            pointer_type: cx
                .find_pointer_type(StorageClass::Private, parameter.ty)
                .ok_or("the pointer type is missing")?,
            zero: cx
                .find_zero(parameter.ty, Relevance::Relevant)
                .ok_or("the type has no zero")?,
            signature,
            parameter,
        })
    }

    fn risk(&self, site: &Site, cx: &Context) -> Option<Risk> {
        let function = site.signature.function;
        if cx.word_at(cx.definition(function), 0) & FunctionControl::CONST.bits() != 0 {
            return Some("the function promises to read no global memory");
        }
        overwriting_risk(cx, function, site.parameter.id)
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let (signature, parameter) = (site.signature, site.parameter);
        let variable = Id(self.global_variable_fresh_id);
        let storage = StorageClass::Private;
        cx.add_global_variable(variable, site.pointer_type, storage, Some(site.zero));
        let load = Instruction::value(Op::Load, parameter.ty, parameter.id).id(variable);
        signature.redefine(cx, parameter, load);
        for &call in &signature.calls {
            let argument = parameter.argument_in(cx, call);
            cx.insert_before(call, Instruction::new(Op::Store).ids([variable, argument]));
            cx.modify(call, |call| {
                let mut positions = 0..;
                call.operands
                    .retain(|_| positions.next() != Some(parameter.index + 1));
            });
        }
        signature.retype(cx, Id(self.function_type_fresh_id));
        if let Some(trust) = cx.facts.irrelevant(cx, parameter.id) {
            cx.mark_irrelevant_pointee(variable, trust);
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        // Private storage is for shaders.
        p.is_shader().then_some(())?;
        at_signature(p, Kind::AddParameter, |p, signature| {
            let parameter = p.probe(signature.parameters.len()).find_map(|index| {
                let id = p.result(signature.parameters[index])?;
                let parameter = signature.removable(p, id).ok()?;
                let is_safe = || overwriting_risk(p, signature.function, id).is_none();
                (p.is_plain(parameter.ty) && is_safe()).then_some(parameter)
            })?;
            p.pointer_type(StorageClass::Private, parameter.ty)?;
            p.zero(parameter.ty, Relevance::Relevant)?;
            p.apply(Self {
                function_type_fresh_id: p.fresh(),
                parameter_id: parameter.id.0,
                global_variable_fresh_id: p.fresh(),
            })
        })
    }
}

/// A livesafe function may get called anywhere, so also between another caller's store and call.
fn overwriting_risk(cx: &Context, function: Function, parameter: Id) -> Option<Risk> {
    let is_livesafe = |it| cx.facts.livesafe(cx.function_id(it)) == Some(Trust::Trusted);
    let matters = cx.facts.irrelevant(cx, parameter) != Some(Trust::Trusted);
    let mut callers = cx.with_callers(function).into_iter().skip(1);
    (matters && callers.any(is_livesafe))
        .then_some("a livesafe function would write to a variable that matters")
}

#[cfg(test)]
mod tests {
    use super::super::signature::caller_and_callee;
    use super::*;
    use crate::transform::fixture::{Fixture, Parts};

    fn replace(parameter_id: u32) -> wire::ReplaceParameterWithGlobal {
        wire::ReplaceParameterWithGlobal {
            function_type_fresh_id: 100,
            parameter_id,
            global_variable_fresh_id: 101,
        }
    }

    fn parts() -> Parts {
        caller_and_callee().globals("%31 = OpTypePointer Private %5")
    }

    #[test]
    fn stores_before_the_call_and_loads_after_the_variables() {
        let mut fixture = parts().version(1, 4).build();
        fixture.refuses(replace(52), "pointer type");
        fixture.applies(replace(51));
        fixture.holds("\"main\" %101");
        fixture.holds("%101 = OpVariable %31 Private %10 %30 = OpTypeFunction %5 %7");
        fixture.holds("OpStore %101 %11 %41 = OpFunctionCall %5 %50 %15");
        fixture.holds("%54 = OpVariable %16 Function %51 = OpLoad %5 %101");
        assert_eq!(fixture.cx.facts.irrelevant_pointee(Id(101)), None);
    }

    #[test]
    fn a_const_function_keeps_its_promise() {
        let mut fixture = parts().build();
        let definition = fixture.cx.def(50).unwrap();
        fixture
            .cx
            .set_literal(definition, 0, FunctionControl::CONST.bits());
        fixture.risks(replace(51), "no global memory");
    }

    #[test]
    fn the_variable_is_as_irrelevant_as_the_parameter() {
        for trust in [Trust::Untrusted, Trust::Trusted] {
            let mut fixture = parts().build();
            fixture.cx.mark_irrelevant(Id(51), trust);
            fixture.applies(replace(51));
            assert_eq!(fixture.cx.facts.irrelevant_pointee(Id(101)), Some(trust));
        }
    }

    #[test]
    fn a_store_in_a_livesafe_function_is_risky() {
        let caller = "%60 = OpFunction %2 None %3 %61 = OpLabel
            %62 = OpFunctionCall %5 %50 %10 %14 OpReturn OpFunctionEnd";
        let mut fixture = parts().functions(caller).build();
        fixture.cx.mark_livesafe(Id(60), Trust::Trusted);
        fixture.risks(replace(51), "livesafe");
    }

    #[test]
    fn refuses_explicit_layouts_and_specialized_lengths() {
        let parts = Fixture::empty()
            .version(1, 5)
            .annotations("OpDecorate %31 ArrayStride 4")
            .globals(
                "%30 = OpSpecConstant %6 2
                 %31 = OpTypeArray %5 %13
                 %32 = OpTypeArray %5 %30
                 %33 = OpTypePointer Private %32
                 %34 = OpTypeFunction %2 %31 %32",
            )
            .functions(
                "%50 = OpFunction %2 None %34
                 %51 = OpFunctionParameter %31
                 %52 = OpFunctionParameter %32
                 %53 = OpLabel OpReturn OpFunctionEnd",
            );
        let mut fixture = parts.build();
        fixture.refuses(replace(51), "explicit layout");
        fixture.refuses(replace(52), "no zero");
    }
}
