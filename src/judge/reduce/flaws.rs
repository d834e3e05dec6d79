//! What the validator lets through, and yet no candidate may gain, as a compiler would be blamed
//! for what it rightly does.

use std::collections::BTreeSet;

use super::indexed::Indexed;
use crate::ir::Decoration::{Aliased, ArrayStride, Binding, BuiltIn, DescriptorSet, SpecId};
use crate::ir::{ExecutionModel, Id, Instruction, Op, Opcode, StorageClass, op};

pub fn flaws(module: &Indexed) -> usize {
    clashes(module)
        + unfrozen_parts(module)
        + unmarked_aliases(module)
        + unbound_resources(module)
        + loose_ports(module)
        + empty_handles(module)
        + indices_out_of_range(module)
        + misplaced_pointer_arithmetic(module)
}

/// Counts the pointers, images and samplers that stand for nothing.
fn empty_handles(module: &Indexed) -> usize {
    use Op::*;
    let lines = module.lines().map(|it| it.1);
    let empty = lines.filter(|it| matches!(it.opcode, Undef | ConstantNull));
    let types = empty.filter_map(|it| Some(module.opcode_of(it.result_type?)));
    let is_handle =
        |it: &Op| matches!(it, TypePointer | TypeImage | TypeSampler | TypeSampledImage);
    types.filter(is_handle).count()
}

/// The type that each index of an access chain selects from, and the index if it is a constant.
fn selections<'a>(
    module: &'a Indexed,
    chain: &'a Instruction,
) -> impl Iterator<Item = (&'a Instruction, Option<u64>)> {
    let mut ty = module.pointee(chain.id_at(0));
    chain.id_operands().skip(1).map_while(move |(_, index)| {
        let whole = module.definition(ty?)?;
        let index = module.literal(index).map(|it| it.bits);
        let member = index.filter(|_| whole.opcode == Op::TypeStruct);
        ty = Some(whole.id_at(member.unwrap_or(0) as usize));
        Some((whole, index))
    })
}

/// Counts the access chains in which a constant selects an element that is not there.
fn indices_out_of_range(module: &Indexed) -> usize {
    let is_beyond = |(whole, index): (&Instruction, Option<u64>)| {
        let length = match whole.opcode {
            Op::TypeArray => module.literal(whole.id_at(1)).map(|it| it.bits),
            Op::TypeVector | Op::TypeMatrix => Some(whole.word_at(1).into()),
            _ => None,
        };
        index.zip(length).is_some_and(|it| it.0 >= it.1)
    };
    let chains = module
        .lines()
        .map(|it| it.1)
        .filter(|it| it.opcode.is(op::CHAIN));
    (chains.filter(|it| selections(module, it).any(is_beyond))).count()
}

/// Counts the instructions that step or measure along an array from a pointer that is in none, or
/// in one of another stride, and each `OpPtrDiff` before SPIR-V 1.4.
fn misplaced_pointer_arithmetic(module: &Indexed) -> usize {
    let stride = |ty: Option<Id>| module.decoration(ty?, ArrayStride);
    let is_in_no_array = |pointer: Id| match module.definition(pointer) {
        Some(chain) if chain.opcode.is(op::CHAIN) => {
            selections(module, chain).last().is_some_and(|(whole, _)| {
                !matches!(whole.opcode, Op::TypeArray | Op::TypeRuntimeArray)
                    || stride(whole.result) != stride(chain.result_type)
            })
        }
        it => it.is_some_and(|it| it.opcode == Op::Variable),
    };
    let is_misplaced = |line: &&Instruction| match line.opcode {
        Op::PtrAccessChain => is_in_no_array(line.id_at(0)),
        Op::PtrDiff => {
            !module.listing.is_at_least(4) || line.id_operands().any(|it| is_in_no_array(it.1))
        }
        _ => false,
    };
    module.lines().map(|it| it.1).filter(is_misplaced).count()
}

/// Counts the sets and bindings that resources lack. Vulkan asks for them even of an unused one.
fn unbound_resources(module: &Indexed) -> usize {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let variables = module.globals().filter(|it| it.1.opcode == Op::Variable);
    let is_resource = |&id: &Id| {
        matches!(
            module.storage_class(id),
            Some(Uniform | StorageBuffer | UniformConstant)
        )
    };
    let resources = variables.filter_map(|it| it.1.result).filter(is_resource);
    let slots =
        resources.flat_map(|id| [DescriptorSet, Binding].map(|it| module.decoration(id, it)));
    slots.filter(Option::is_none).count()
}

/// Counts the outputs of a compute shader, and its inputs that are no built-in.
fn loose_ports(module: &Indexed) -> usize {
    let variables = module.globals().filter(|it| it.1.opcode == Op::Variable);
    let is_loose = |&id: &Id| match module.storage_class(id) {
        Some(StorageClass::Input) => module.decoration(id, BuiltIn).is_none(),
        class => class == Some(StorageClass::Output),
    };
    match module.model() {
        Some(ExecutionModel::GLCompute) => {
            (variables.filter_map(|it| it.1.result).filter(is_loose)).count()
        }
        _ => 0,
    }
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

    fn flaws_in(text: &str) -> usize {
        let listing = Listing::read(&assemble(text, (1, 0)).unwrap()).unwrap();
        flaws(&Indexed::new(listing))
    }

    #[test]
    fn a_compute_shader_has_no_port_but_its_built_ins() {
        let flaws_with = |decorations: &str, globals: &str| {
            flaws_in(&format!(
                r#"OpCapability Shader OpMemoryModel Logical GLSL450
                OpEntryPoint GLCompute %main "main" %index {decorations}
                %void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 0
                %to_int = OpTypePointer Input %int %index = OpVariable %to_int Input {globals}
                %main = OpFunction %void None %fn %entry = OpLabel OpReturn OpFunctionEnd"#
            ))
        };
        let flaws_of = |decorations: &str| flaws_with(decorations, "");
        let group = "%group = OpDecorationGroup OpGroupDecorate %group %index";
        let built_in = "BuiltIn LocalInvocationIndex";
        assert_eq!(flaws_of(&format!("OpDecorate %index {built_in}")), 0);
        assert_eq!(
            flaws_of(&format!("OpDecorate %group {built_in} {group}")),
            0
        );
        assert_eq!([flaws_of(""), flaws_of(group)], [1, 1]);
        let output = "%to_out = OpTypePointer Output %int %out = OpVariable %to_out Output";
        assert_eq!(flaws_with("", output), 2);
    }

    #[test]
    fn an_unused_resource_keeps_its_set_and_binding() {
        let flaws_of = |decorations: &str| {
            flaws_in(&format!(
                "OpCapability Shader OpMemoryModel Logical GLSL450 {decorations}
                %sampler = OpTypeSampler %to_sampler = OpTypePointer UniformConstant %sampler
                %unused = OpVariable %to_sampler UniformConstant"
            ))
        };
        let set = "OpDecorate %unused DescriptorSet 0";
        assert_eq!(flaws_of(&format!("{set} OpDecorate %unused Binding 0")), 0);
        assert_eq!([flaws_of(set), flaws_of("")], [1, 2]);
    }

    #[test]
    fn a_pointer_must_lead_somewhere() {
        let flaws_of = |body: &str| {
            flaws_in(&format!(
                "OpCapability Shader OpMemoryModel Logical GLSL450 OpDecorate %far ArrayStride 8
                %void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 0
                %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2
                %pair = OpTypeArray %int %two %far = OpTypePointer Private %int
                %both = OpTypeStruct %int %pair %to_both = OpTypePointer Private %both
                %to_int = OpTypePointer Private %int %all = OpVariable %to_both Private
                %main = OpFunction %void None %fn %entry = OpLabel {body} OpReturn OpFunctionEnd"
            ))
        };
        assert_eq!(flaws_of("%p = OpAccessChain %to_int %all %one %one"), 0);
        assert_eq!(flaws_of("%p = OpAccessChain %to_int %all %one %two"), 1);
        assert_eq!(flaws_of("%p = OpUndef %to_int %x = OpUndef %int"), 1);
        let after = |indices: &str, arithmetic: &str| {
            flaws_of(&format!(
                "%p = OpAccessChain %to_int %all {indices} %q = {arithmetic}"
            ))
        };
        assert_eq!(after("%one %zero", "OpPtrAccessChain %to_int %p %one"), 0);
        assert_eq!(after("%zero", "OpPtrAccessChain %to_int %p %one"), 1);
        let strided = "%p = OpAccessChain %far %all %one %zero %q = OpPtrAccessChain %far %p %one";
        assert_eq!(flaws_of(strided), 1);
        // The module is of SPIR-V 1.0.
        assert_eq!(after("%one %zero", "OpPtrDiff %int %p %p"), 1);
    }

    #[test]
    fn a_parameter_that_shares_memory_must_say_so() {
        let flaws_of = |decorations: &str, arguments: &str, body: &str| {
            flaws_in(&format!(
                "OpCapability Shader OpMemoryModel Logical GLSL450 {decorations}
                %void = OpTypeVoid %int = OpTypeInt 32 1 %to_int = OpTypePointer Private %int
                %a = OpVariable %to_int Private %b = OpVariable %to_int Private
                %plain = OpTypeFunction %void %takes_two = OpTypeFunction %void %to_int %to_int
                %main = OpFunction %void None %plain %entry = OpLabel
                %call = OpFunctionCall %void %f {arguments} OpReturn OpFunctionEnd
                %f = OpFunction %void None %takes_two
                %p = OpFunctionParameter %to_int %q = OpFunctionParameter %to_int
                %start = OpLabel {body} OpReturn OpFunctionEnd"
            ))
        };
        assert_eq!(flaws_of("", "%a %b", ""), 0);
        assert_eq!(flaws_of("", "%a %a", ""), 2);
        assert_eq!(flaws_of("OpDecorate %p Aliased", "%a %a", ""), 1);
        assert_eq!(flaws_of("", "%a %b", "%x = OpLoad %int %b"), 1);
    }
}
