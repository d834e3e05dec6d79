//! A module with each `OpSpecConstantOp` written out as code. The validator checks the operands of
//! only a few of those, and of every instruction in a function.

use super::listing::Listing;
use crate::ir::{Id, Instruction, Op};

/// None if it has no such constant.
pub fn unfolded(listing: &Listing) -> Option<Vec<u32>> {
    let as_code = |line: &Instruction| {
        let opcode = Op::from_u32(line.word_at(0)).filter(|_| line.opcode == Op::SpecConstantOp)?;
        let operands = line.operands.iter().skip(1).copied().collect();
        Some(Instruction {
            opcode,
            operands,
            ..line.clone()
        })
    };
    let mut code = Vec::from_iter(listing.lines.iter().filter_map(as_code));
    let end = (listing.lines.iter()).position(|it| it.opcode == Op::Label)?;
    let is_opening = |it: &&Instruction| matches!(it.opcode, Op::Variable | Op::Line | Op::NoLine);
    let end = end
        + 1
        + listing.lines[end + 1..]
            .iter()
            .take_while(is_opening)
            .count();
    if code.is_empty() {
        return None;
    }
    let mut listing = listing.clone();
    listing.raise_bound();
    for (line, id) in code.iter_mut().zip(listing.bound()..) {
        line.result = Some(Id(id));
    }
    listing.lines.splice(end..end, code);
    listing.raise_bound();
    Some(listing.to_words())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::validate::assemble;
    use crate::module::{Environment, Validator};

    #[test]
    fn a_select_of_composites_needs_its_version() {
        let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool
            %pair = OpTypeStruct %bool %bool %null = OpConstantNull %pair %no = OpConstantFalse %bool
            %chosen = OpSpecConstantOp %pair Select %no %null %null
            %local = OpTypePointer Function %bool %main = OpFunction %void None %fn %entry = OpLabel
            %flag = OpVariable %local Function OpReturn OpFunctionEnd"#;
        let is_valid = |version| {
            let listing = Listing::read(&assemble(text, version).unwrap()).unwrap();
            let (words, environment) = (
                unfolded(&listing).unwrap(),
                Environment::vulkan_for(version),
            );
            Validator::built_in().validate(&words, environment).is_ok()
        };
        assert_eq!([(1, 3), (1, 4)].map(is_valid), [false, true]);
    }
}
