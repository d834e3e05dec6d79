//! What the validator lets through, and yet no candidate may gain, as a compiler would be blamed
//! for what it rightly does.

use std::collections::BTreeSet;

use super::indexed::Indexed;
use crate::ir::Decoration::{Aliased, Binding, DescriptorSet, SpecId};
use crate::ir::{Id, Instruction, Op};

pub fn flaws(module: &Indexed) -> usize {
    clashes(module) + unfrozen_parts(module) + unmarked_aliases(module)
}

/// Counts the parameters that are not `Aliased`, and are passed memory that their function also
/// reaches through another parameter or by a global's name.
fn unmarked_aliases(module: &Indexed) -> usize {
    let base = |pointer: Id| module.pointee(pointer).and(module.base_of(pointer));
    let in_call = |call: &Instruction| {
        let start = module.position(call.id_at(0)).unwrap_or(usize::MAX);
        let lines = module.listing.lines.iter().skip(start).skip(1);
        let callee = lines.take_while(|it| it.opcode != Op::FunctionEnd);
        let bases = Vec::from_iter(call.id_operands().skip(1).map(|it| base(it.1)));
        let is_shared = |base: Id| {
            bases.iter().filter(|it| **it == Some(base)).count() > 1
                || (callee.clone()).any(|it| it.id_operands().any(|it| it.1 == base))
        };
        let is_marked = |it: &Instruction| it.result.and_then(|it| module.decoration(it, Aliased));
        let parameters = callee
            .clone()
            .filter(|it| it.opcode == Op::FunctionParameter);
        (parameters.zip(&bases))
            .filter(|(it, base)| base.is_some_and(is_shared) && is_marked(it).is_none())
            .count()
    };
    let calls = module.lines().filter(|it| it.1.opcode == Op::FunctionCall);
    calls.map(|it| in_call(it.1)).sum()
}

/// A constant that cannot be specialised must have no part that can.
fn unfrozen_parts(module: &Indexed) -> usize {
    use Op::*;
    let composites = module
        .globals()
        .filter(|it| it.1.opcode == ConstantComposite);
    let parts = composites.flat_map(|it| it.1.id_operands());
    let is_open = |opcode: &Op| {
        matches!(
            opcode,
            SpecConstant
                | SpecConstantTrue
                | SpecConstantFalse
                | SpecConstantComposite
                | SpecConstantOp
        )
    };
    parts
        .map(|it| module.opcode_of(it.1))
        .filter(is_open)
        .count()
}

/// Counts the variables that have an earlier one's binding, each that shares one and does not say
/// so, and the specialisation constants that have an earlier one's number.
fn clashes(module: &Indexed) -> usize {
    let ids = || module.globals().filter_map(|it| it.1.result);
    let slot = |id| {
        Some((
            module.decoration(id, DescriptorSet).unwrap_or(0),
            module.decoration(id, Binding)?,
        ))
    };
    let (mut slots, mut numbers) = (BTreeSet::new(), BTreeSet::new());
    let shared = Vec::from_iter(ids().filter_map(slot).filter(|&it| !slots.insert(it)));
    let unmarked = ids().filter(|&id| {
        slot(id).is_some_and(|it| shared.contains(&it)) && module.decoration(id, Aliased).is_none()
    });
    let repeated = ids().filter_map(|it| module.decoration(it, SpecId));
    shared.len() + unmarked.count() + repeated.filter(|&it| !numbers.insert(it)).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::reduce::Listing;
    use crate::module::validate::assemble;

    #[test]
    fn a_parameter_that_shares_memory_must_say_so() {
        let flaws_of = |decorations: &str, arguments: &str, body: &str| {
            let text = format!(
                "OpCapability Shader OpMemoryModel Logical GLSL450 {decorations}
                %void = OpTypeVoid %int = OpTypeInt 32 1 %to_int = OpTypePointer Private %int
                %a = OpVariable %to_int Private %b = OpVariable %to_int Private
                %plain = OpTypeFunction %void %takes_two = OpTypeFunction %void %to_int %to_int
                %main = OpFunction %void None %plain %entry = OpLabel
                %call = OpFunctionCall %void %f {arguments} OpReturn OpFunctionEnd
                %f = OpFunction %void None %takes_two
                %p = OpFunctionParameter %to_int %q = OpFunctionParameter %to_int
                %start = OpLabel {body} OpReturn OpFunctionEnd"
            );
            let listing = Listing::read(&assemble(&text, (1, 0)).unwrap()).unwrap();
            flaws(&Indexed::new(listing))
        };
        assert_eq!(flaws_of("", "%a %b", ""), 0);
        assert_eq!(flaws_of("", "%a %a", ""), 2);
        assert_eq!(flaws_of("OpDecorate %p Aliased", "%a %a", ""), 1);
        assert_eq!(flaws_of("", "%a %b", "%x = OpLoad %int %b"), 1);
    }
}
