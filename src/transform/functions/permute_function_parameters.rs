use smallvec::SmallVec;

use super::signature::{Signature, at_signature};
use crate::transform::prelude::*;

/// Reorders the parameters of a function, and the arguments of each call to match. The new
/// position `i` gets what stood at `permutation[i]`.
impl Transformation for wire::PermuteFunctionParameters {
    type Site = Signature;

    const SUMMARY: &str = "Reorders the parameters of a function.";

    fn fresh_ids(&self) -> impl IntoIterator<Item = u32> {
        [self.function_type_fresh_id]
    }

    fn check(&self, cx: &Context, fresh: &mut FreshIds) -> Result<Signature, Inapplicable> {
        fresh.claim(self.function_type_fresh_id)?;
        let signature = Signature::open(cx, self.function_id)?;
        let mut sorted = SmallVec::<[u32; 8]>::from_slice(&self.permutation);
        sorted.sort_unstable();
        ensure!(
            sorted.into_iter().eq(0..signature.parameters.len() as u32),
            "the list is not a permutation of the parameters"
        );
        Ok(signature)
    }

    fn apply(&self, signature: Signature, cx: &mut Context) {
        let sources = || self.permutation.iter().map(|&old| old as usize);
        let parameters: SmallVec<[Instruction; 4]> = sources()
            .map(|old| cx.instruction(signature.parameters[old]))
            .collect();
        for (&place, parameter) in signature.parameters.iter().zip(parameters) {
            cx.rewrite(place, parameter);
        }
        for &call in &signature.calls {
            let arguments: SmallVec<[Id; 8]> =
                sources().map(|old| cx.id_at(call, old + 1)).collect();
            for (position, argument) in (1..).zip(arguments) {
                cx.set_id(call, position, argument);
            }
        }
        signature.retype(cx, Id(self.function_type_fresh_id));
    }

    fn propose(p: &mut Proposer) -> Option<()> {
        at_signature(p, Kind::AddParameter, |p, signature| {
            let mut permutation = p.permutation(signature.parameters.len());
            (permutation.len() > 1).then_some(())?;
            if permutation.is_sorted() {
                permutation.rotate_left(1);
            }
            p.apply(Self {
                function_id: p.function_id(signature.function).0,
                function_type_fresh_id: p.fresh(),
                permutation,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::signature::caller_and_callee;
    use super::*;

    fn permute(permutation: &[u32]) -> wire::PermuteFunctionParameters {
        wire::PermuteFunctionParameters {
            function_id: 50,
            function_type_fresh_id: 100,
            permutation: permutation.to_vec(),
        }
    }

    #[test]
    fn arguments_follow_their_parameters() {
        let mut fixture = caller_and_callee().build();
        fixture.changes(permute(&[0, 1]), "");
        fixture.applies(permute(&[1, 0]));
        fixture.holds("%41 = OpFunctionCall %5 %50 %15 %11");
        fixture.holds("%52 = OpFunctionParameter %7 %51 = OpFunctionParameter %5");
        assert_eq!(fixture.cx.type_of(Id(51)), Some(Id(5)));
    }

    #[test]
    fn each_position_occurs_once() {
        let mut fixture = caller_and_callee().build();
        for list in [&[0][..], &[0, 0], &[1, 2], &[0, 1, 2], &[0, u32::MAX]] {
            fixture.refuses(permute(list), "not a permutation");
        }
    }
}
