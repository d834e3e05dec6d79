use smallvec::SmallVec;

use super::signature::{Parameter, Signature, at_signature};
use crate::ir::Operand;
use crate::transform::prelude::*;

pub struct Site {
    signature: Signature,
    members: SmallVec<[Parameter; 4]>,
    struct_type: Id,
    /// One for each call.
    composites: SmallVec<[Id; 4]>,
}

/// Packs parameters of plain data into a last parameter, of the first struct type with their
/// types as members. Each call builds the struct, and the function takes it apart on entry.
impl Transformation for wire::ReplaceParamsWithStruct {
    type Site = Site;

    const SUMMARY: &str = "Passes several arguments as one struct.";
    const FOLLOW_UPS: &[Kind] = &[Kind::ReplaceParameterWithGlobal, Kind::InlineFunction];

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        let composites = self.caller_id_to_fresh_composite_id.iter();
        [self.fresh_function_type_id, self.fresh_parameter_id]
            .into_iter()
            .chain(composites.map(|pair| pair.second))
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Site, Inapplicable> {
        let given = IdPairs::new(&self.caller_id_to_fresh_composite_id);
        fresh.claim_all([self.fresh_function_type_id, self.fresh_parameter_id])?;
        fresh.claim_all(given.iter().map(|(_, composite)| composite))?;
        let first = self.parameter_id.first().ok_or("no parameter is named")?;
        let signature = Signature::holding(cx, Id(*first))?;
        let mut members = SmallVec::<[Parameter; 4]>::new();
        for &id in &self.parameter_id {
            ensure!(
                members.iter().all(|member| member.id != Id(id)),
                "a parameter is named twice"
            );
            members.push(signature.removable(cx, Id(id))?);
        }
        let struct_type = cx
            .find_struct_type(&types_of(&members))
            .ok_or("the struct type is missing")?;
        cx.vulkan_requires(
            !cx.traits(struct_type).built_in,
            "the type has built-in members",
        )?;
        let calls = signature.calls.iter();
        let composites: Option<_> = calls.map(|&call| given.get(cx.result(call)?)).collect();
        Ok(Site {
            composites: composites.ok_or("a call has no id for its struct")?,
            signature,
            members,
            struct_type,
        })
    }

    fn risk(&self, site: &Site, cx: &Context) -> Option<Risk> {
        let decorations = cx.decorations(site.struct_type);
        let mut decorations = decorations.iter().map(|it| it.decoration);
        decorations
            .any(|it| it == Some(Decoration::RelaxedPrecision))
            .then_some("the struct holds a member with less precision")
    }

    fn apply(&self, site: Site, cx: &mut Context) {
        let (signature, members) = (site.signature, site.members);
        let packed = Id(self.fresh_parameter_id);
        signature.append_parameter(cx, site.struct_type, packed);
        for (&call, composite) in signature.calls.iter().zip(site.composites) {
            let construct = Instruction::value(Op::CompositeConstruct, site.struct_type, composite)
                .ids(members.iter().map(|member| member.argument_in(cx, call)));
            cx.insert_before(call, construct);
            cx.modify(call, |call| {
                let mut is_packed = (0..).map(|at| members.iter().any(|it| it.index + 1 == at));
                call.operands.retain(|_| is_packed.next() == Some(false));
                call.operands.push(Operand::Id(composite));
            });
        }
        for (index, member) in (0..).zip(members) {
            let extract = Instruction::value(Op::CompositeExtract, member.ty, member.id);
            signature.redefine(cx, member, extract.id(packed).literal(index));
        }
        signature.retype(cx, Id(self.fresh_function_type_id));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        const MOST_MEMBERS: u32 = 5;
        at_signature(p, Kind::AddParameter, |p, signature| {
            let members: SmallVec<[Parameter; 4]> = p
                .probe(signature.parameters.len())
                .filter_map(|index| p.result(signature.parameters[index]))
                .filter_map(|id| signature.removable(p, id).ok())
                .filter(|parameter| p.is_plain(parameter.ty))
                .take(p.between(1, MOST_MEMBERS) as usize)
                .collect();
            members.first()?;
            p.struct_type(&types_of(&members))?;
            let calls = signature.calls.iter().filter_map(|&call| p.result(call));
            p.apply(Self {
                parameter_id: members.iter().map(|member| member.id.0).collect(),
                fresh_function_type_id: p.fresh(),
                fresh_parameter_id: p.fresh(),
                caller_id_to_fresh_composite_id: calls
                    .map(|call| id_pair(call, p.fresh_id()))
                    .collect(),
            })
        })
    }
}

fn types_of(parameters: &[Parameter]) -> SmallVec<[Id; 8]> {
    parameters.iter().map(|parameter| parameter.ty).collect()
}

#[cfg(test)]
mod tests {
    use super::super::signature::caller_and_callee;
    use super::*;
    use crate::transform::fixture::{Parts, pairs};

    fn pack(parameters: &[u32], call: u32) -> wire::ReplaceParamsWithStruct {
        wire::ReplaceParamsWithStruct {
            parameter_id: parameters.to_vec(),
            fresh_function_type_id: 100,
            fresh_parameter_id: 101,
            caller_id_to_fresh_composite_id: pairs(&[(call, 102)]),
        }
    }

    fn parts() -> Parts {
        caller_and_callee().globals("%31 = OpTypeStruct %7 %5")
    }

    #[test]
    fn packs_in_the_order_given() {
        let mut fixture = parts().build();
        fixture.applies(pack(&[52, 51], 41));
        fixture.holds("%102 = OpCompositeConstruct %31 %15 %11 %41 = OpFunctionCall %5 %50 %102");
        fixture.holds(
            "%101 = OpFunctionParameter %31
             %53 = OpLabel
             %54 = OpVariable %16 Function
             %51 = OpCompositeExtract %5 %101 1
             %52 = OpCompositeExtract %7 %101 0",
        );
    }

    #[test]
    fn needs_distinct_parameters_a_type_and_an_id_for_each_call() {
        let mut fixture = parts().build();
        fixture.refuses(pack(&[], 41), "no parameter");
        fixture.refuses(pack(&[52, 52], 41), "twice");
        fixture.refuses(pack(&[52, 10], 41), "not a parameter");
        fixture.refuses(pack(&[51, 52], 41), "struct type");
        fixture.refuses(pack(&[52, 51], 40), "no id");
    }

    #[test]
    fn a_relaxed_member_is_risky() {
        let parts = parts().annotations("OpMemberDecorate %31 0 RelaxedPrecision");
        parts.build().risks(pack(&[52, 51], 41), "precision");
    }
}
