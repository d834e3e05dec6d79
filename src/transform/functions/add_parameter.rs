use smallvec::SmallVec;

use super::signature::{MAX_PARAMETERS, Signature, at_signature, is_memory_object};
use crate::ir::Operand;
use crate::transform::prelude::*;

pub struct Site {
    signature: Signature,
    /// One for each call.
    arguments: SmallVec<[Id; 4]>,
}

/// Gives a function a last parameter that it does not use, and each call an argument that is
/// available there. The parameter is plain data, which is irrelevant, or a pointer to such data,
/// whose pointee is irrelevant as far as those of the arguments are.
impl Transformation for wire::AddParameter {
    type Site = Site;

    const SUMMARY: &str = "Gives a function a parameter that it does not use.";
    const FOLLOW_UPS: &[Kind] = &[
        Kind::ReplaceIrrelevantId,
        Kind::PermuteFunctionParameters,
        Kind::ReplaceParameterWithGlobal,
        Kind::ReplaceParamsWithStruct,
    ];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.parameter_fresh_id, self.function_type_fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Site, Inapplicable> {
        fresh.claim_all(self.fresh_ids())?;
        let signature = Signature::open(cx, self.function_id)?;
        ensure!(
            signature.parameters.len() < MAX_PARAMETERS,
            "the function has as many parameters as SPIR-V allows"
        );
        let ty = Id(self.parameter_type_id);
        check_type(cx, ty)?;
        let given = IdPairs::new(&self.call_parameter_ids);
        let argument_of = |&call: &Inst| {
            let argument = cx.result(call).and_then(|id| given.get(id));
            let argument = argument.ok_or("a call has no new argument")?;
            ensure!(
                cx.value_before(argument, call)? == ty,
                "an argument has the wrong type"
            );
            ensure!(
                !cx.is_pointer_type(ty) || is_memory_object(cx, argument),
                "a pointer argument must be a variable or a parameter"
            );
            Ok(argument)
        };
        let arguments = signature.calls.iter().map(argument_of);
        Ok(Site {
            arguments: arguments.collect::<Result<_, Inapplicable>>()?,
            signature,
        })
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let (id, ty) = (Id(self.parameter_fresh_id), Id(self.parameter_type_id));
        site.signature.append_parameter(cx, ty, id);
        let mut pointees_are_irrelevant = true;
        for (&call, argument) in site.signature.calls.iter().zip(site.arguments) {
            cx.push_operand(call, Operand::Id(argument));
            pointees_are_irrelevant &=
                has_irrelevant_pointee(cx, argument) || cx.is_in_dead_block(call);
        }
        site.signature.retype(cx, Id(self.function_type_fresh_id));
        match cx.is_pointer_type(ty) {
            true => cx.mark_irrelevant_pointee(id, Trust::when(pointees_are_irrelevant)),
            false => cx.mark_irrelevant(id, Trust::Trusted),
        }
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        const MOST_PARAMETERS: usize = 32;
        at_signature(p, Kind::OutlineFunction, |p, signature| {
            let count = signature.parameters.len();
            (count < MOST_PARAMETERS).then_some(())?;
            propose_for(p, &signature)?;
            // The other kinds of signature change have little to do with one parameter.
            if count == 0 {
                propose_for(p, &signature);
            }
            Some(())
        })
    }
}

fn check_type(cx: &Context, ty: Id) -> Result<(), Inapplicable> {
    use StorageClass::{Function, Private, Workgroup};
    let data = match cx.ty(ty) {
        Type::Pointer {
            storage: Function | Private | Workgroup,
            pointee,
        } => pointee,
        _ => ty,
    };
    ensure!(
        cx.is_constructible(data) && !cx.is_storage_only(data),
        "the type is neither plain data nor a pointer to some"
    );
    cx.vulkan_requires(!cx.traits(data).built_in, "the type has built-in members")?;
    match cx.ty(ty) {
        Type::Pointer { storage, .. } if cx.traits(data).laid_out => {
            cx.check_variable_type(data, storage)
        }
        _ => Ok(()),
    }
}

fn has_irrelevant_pointee(cx: &Context, pointer: Id) -> bool {
    cx.facts.irrelevant_pointee(pointer) == Some(Trust::Trusted)
}

fn propose_for(p: &mut Proposer, signature: &Signature) -> Option<()> {
    let data = p.plain_type()?;
    let ty = match p.below(6) {
        0 => p.pointer_type(StorageClass::Function, data)?,
        1 if p.is_shader() => p.pointer_type(StorageClass::Private, data)?,
        _ => data,
    };
    let mut call_parameter_ids = Vec::new();
    for &call in &signature.calls {
        call_parameter_ids.push(id_pair(p.result(call)?, argument_for(p, call, ty)?));
    }
    p.apply(wire::AddParameter {
        function_id: p.function_id(signature.function).0,
        parameter_fresh_id: p.fresh(),
        parameter_type_id: ty.0,
        call_parameter_ids,
        function_type_fresh_id: p.fresh(),
    })
}

fn argument_for(p: &mut Proposer, call: Inst, ty: Id) -> Option<Id> {
    let class = ValueClass::OfType(ty);
    let Type::Pointer { pointee, .. } = p.ty(ty) else {
        let existing = p.flip().then(|| p.value(call, class, |_| true));
        return existing.flatten().or_else(|| p.filler(ty));
    };
    let is_scratch = |id| is_memory_object(p, id) && has_irrelevant_pointee(p, id);
    if let Some(existing) = p.value(call, class, is_scratch) {
        return Some(existing);
    }
    let zero = p.zero(pointee, Relevance::Relevant)?;
    p.scratch_variable(ty, zero, call)
}

#[cfg(test)]
mod tests {
    use super::super::signature::caller_and_callee;
    use super::*;
    use crate::transform::fixture::pairs;

    fn add(parameter_type_id: u32, argument: u32) -> wire::AddParameter {
        wire::AddParameter {
            function_id: 50,
            parameter_fresh_id: 100,
            parameter_type_id,
            call_parameter_ids: pairs(&[(41, argument), (999, 0)]),
            function_type_fresh_id: 101,
        }
    }

    #[test]
    fn the_new_parameter_is_irrelevant() {
        let mut fixture = caller_and_callee().build();
        fixture.changes(
            add(4, 8),
            "- %30 = OpTypeFunction %5 %5 %7
             + %30 = OpTypeFunction %5 %5 %7 %4
             - %41 = OpFunctionCall %5 %50 %11 %15
             + %41 = OpFunctionCall %5 %50 %11 %15 %8
             + %100 = OpFunctionParameter %4",
        );
        assert!(fixture.cx.is_irrelevant(Id(100)));
    }

    #[test]
    fn a_pointee_is_only_as_irrelevant_as_those_of_the_arguments() {
        for trust in [Trust::Untrusted, Trust::Trusted] {
            let mut fixture = caller_and_callee().build();
            if trust == Trust::Trusted {
                fixture.cx.mark_irrelevant_pointee(Id(40), trust);
            }
            fixture.applies(add(16, 40));
            assert_eq!(fixture.cx.facts.irrelevant_pointee(Id(100)), Some(trust));
        }
    }

    #[test]
    fn arguments_are_values_that_a_call_may_pass() {
        let parts = caller_and_callee().version(1, 4).globals(
            "%60 = OpTypePointer Private %5
             %61 = OpVariable %60 Private
             %62 = OpUndef %16",
        );
        let mut fixture = parts.build();
        fixture.refuses(add(5, 50), "function is not a value");
        fixture.refuses(add(5, 41), "not available");
        fixture.refuses(add(5, 12), "wrong type");
        fixture.refuses(add(16, 62), "variable or a parameter");
        fixture.refuses(add(60, 61), "interface");
    }

    #[test]
    fn refuses_nested_pointers_and_storage_only_types() {
        let parts = caller_and_callee()
            .universal()
            .preamble("OpCapability StorageBuffer16BitAccess")
            .globals("%60 = OpTypeStruct %16 %61 = OpTypeInt 16 0");
        let mut fixture = parts.build();
        for ty in [2, 10, 60, 61, 999] {
            fixture.refuses(add(ty, 10), "plain data");
        }
    }
}
