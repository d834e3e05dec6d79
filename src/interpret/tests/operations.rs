//! Instructions against values worked out from the specification. An undefined value shows as nothing.

use super::shaders::Source;

const COMPOSITES: &str =
    "%v12 = OpConstantComposite %vec2 1f 2f; %v34 = OpConstantComposite %vec2 3f 4f
    %v123 = OpConstantComposite %vec3 1f 2f 3f; %v456 = OpConstantComposite %vec3 4f 5f 6f
    %square = OpConstantComposite %mat2 %v12 %v34; %tall = OpConstantComposite %mat2x3 %v123 %v456
    %u12 = OpConstantComposite %uvec2 1u 2u; %bvec2 = OpTypeVector %bool 2
    %byte2 = OpTypeVector %byte 2; %b1 = OpConstantComposite %byte2 255b 2b
    %b2 = OpConstantComposite %byte2 254b 3b
    %mixed = OpConstantComposite %bvec2 %false %true; %nan = OpConstant %float 0x1.8p+128";

/// Each case is `OPCODE TYPE OPERANDS => VALUES`.
fn check(cases: &str) {
    for case in cases.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (instruction, expected) = case.split_once("=>").unwrap();
        let ty = instruction.split(' ').nth(1).unwrap();
        let mut source = Source::fragment(ty, &format!("%x = {instruction}; OpStore %out %x"));
        source.globals = format!(
            "%pair = OpTypeStruct %uint %uint; %parts = OpTypeStruct %float %float
            %scaled = OpTypeStruct %float %int; {COMPOSITES}; {}",
            source.globals
        );
        assert_eq!(source.values(), expected.trim(), "{instruction}");
    }
}

#[test]
fn integers() {
    check(
        "OpIAdd %byte 200b 100b => 44
        OpISub %uint 1u 2u => 4294967295
        OpIMul %long 4294967296L -3L => -12884901888
        OpSDiv %int -7i 2i => -3
        OpUDiv %uint -7i 2u => 2147483644
        OpSRem %int -7i 3i => -1
        OpSMod %int -7i 3i => 2
        OpSMod %int 7i -3i => -2
        OpShiftRightArithmetic %int -8i 1b => -4
        OpShiftRightLogical %int -8i 28u => 15
        OpShiftLeftLogical %uint 1u 32u =>
        OpBitFieldInsert %uint 255u 2u 4u 2u => 239
        OpBitFieldInsert %uint 255u 2u 32u 0u => 255
        OpBitFieldSExtract %int 56i 3u 3u => -1
        OpBitFieldSExtract %int 56i 3u 0u => 0
        OpBitFieldUExtract %uint 56u 0u 32u => 56
        OpBitFieldUExtract %uint 56u 1u 32u =>
        OpBitReverse %byte 3b => 192
        OpBitCount %uint -1i => 32
        OpSDot %int 767u 1022u PackedVectorFormat4x8Bit => 8
        OpUDot %uint 767u 1022u PackedVectorFormat4x8Bit => 64776
        OpSUDot %int 767u 1022u PackedVectorFormat4x8Bit => -248
        OpSDot %int %b1 %b2 => 8
        OpUDot %uint %b1 %b2 => 64776
        OpSUDot %long %b1 %b2 => -248
        OpUDot %byte %b1 %b2 => 8
        OpSDotAccSat %int 767u 1022u 2147483640i PackedVectorFormat4x8Bit => 2147483647
        OpUDotAccSat %uint 767u 1022u 4u PackedVectorFormat4x8Bit => 64780
        OpImageSparseTexelsResident %bool 0u => true
        OpSLessThan %bool 4294967295u 0u => true
        OpULessThan %bool -1i 0i => false
        OpSConvert %long 255b => -1
        OpUConvert %uint 255b => 255
        OpIAddCarry %pair 4294967295u 2u => 1 1
        OpIAddCarry %pair 4294967293u 2u => 4294967295 0
        OpISubBorrow %pair 1u 2u => 4294967295 1
        OpUMulExtended %pair 4294967295u 2u => 4294967294 1
        OpSMulExtended %pair 4294967295u 2u => 4294967294 4294967295
        OpExtInst %int %glsl FindSMsb -1i => -1
        OpExtInst %int %glsl FindSMsb -5i => 2
        OpExtInst %int %glsl FindILsb 12i => 2
        OpExtInst %int %glsl FindUMsb 0u => -1
        OpExtInst %int %glsl SClamp -9i -2i 5i => -2
        OpExtInst %uint %glsl UClamp 3u 5u 2u =>",
    );
}

#[test]
fn floats() {
    check(
        "OpFAdd %float 16777216f 1f => 16777216.0
        OpFAdd %half 2048h 3h => 2052.0
        OpFMod %float -5f 3f => 1.0
        OpFRem %float -5f 3f => -2.0
        OpFNegate %float 0f => -0.0
        OpFOrdNotEqual %bool %nan 1f => false
        OpFUnordLessThan %bool %nan 1f => true
        OpFUnordGreaterThanEqual %bool 0.5f 1f => false
        OpIsNan %bool %nan => true
        OpConvertFToS %int -2.75f => -2
        OpConvertFToU %byte 255.5f => 255
        OpConvertUToF %float -1i => 4294967300.0
        OpQuantizeToF16 %float 0.00001f => 0.0
        OpBitcast %uint 1f => 1065353216
        OpBitcast %long %u12 => 8589934593
        OpBitcast %uvec2 8589934593L => 1 2
        OpExtInst %float %glsl RoundEven 2.5f => 2.0
        OpExtInst %float %glsl Fract -0.25f => 0.75
        OpExtInst %float %glsl FMix 2f 6f 0.25f => 3.0
        OpExtInst %float %glsl Step 2f 2f => 1.0
        OpExtInst %float %glsl SmoothStep 0f 4f 1f => 0.15625
        OpExtInst %float %glsl NMin %nan 3f => 3.0
        OpExtInst %float %glsl Pow 2f 5f => 32.0
        OpExtInst %float %glsl Ldexp 3f -1i => 1.5
        OpExtInst %parts %glsl ModfStruct -2.5f => -0.5 -2.0
        OpExtInst %scaled %glsl FrexpStruct 0.1875f => 0.75 -2",
    );
}

#[test]
fn vectors_and_matrices() {
    check(
        "OpDot %float %v123 %v456 => 32.0
        OpMatrixTimesVector %vec3 %tall %v12 => 9.0 12.0 15.0
        OpVectorTimesMatrix %vec2 %v123 %tall => 14.0 32.0
        OpMatrixTimesMatrix %mat2x3 %tall %square => 9.0 12.0 15.0 19.0 26.0 33.0
        OpOuterProduct %mat2x3 %v123 %v34 => 3.0 6.0 9.0 4.0 8.0 12.0
        OpTranspose %mat3x2 %tall => 1.0 4.0 2.0 5.0 3.0 6.0
        OpMatrixTimesScalar %mat2 %square 2f => 2.0 4.0 6.0 8.0
        OpVectorShuffle %vec3 %v12 %v456 4 0xFFFFFFFF 0 => 6.0 1.0
        OpCompositeInsert %mat2 9f %square 1 0 => 1.0 2.0 9.0 4.0
        OpCompositeConstructReplicateEXT %mat3x2 %v12 => 1.0 2.0 1.0 2.0 1.0 2.0
        OpVectorExtractDynamic %float %v456 2u => 6.0
        OpVectorInsertDynamic %vec3 %v456 9f 1u => 4.0 9.0 6.0
        OpSelect %vec2 %mixed %v12 %v34 => 3.0 2.0
        OpSelect %vec2 %true %v12 %v34 => 1.0 2.0
        OpAny %bool %mixed => true
        OpAll %bool %mixed => false
        OpExtInst %vec3 %glsl Cross %v123 %v456 => -3.0 6.0 -3.0
        OpExtInst %vec2 %glsl Normalize %v34 => 0.6 0.8
        OpExtInst %vec2 %glsl Reflect %v34 %v12 => -19.0 -40.0
        OpExtInst %float %glsl Determinant %square => -2.0
        OpExtInst %mat2 %glsl MatrixInverse %square => -2.0 1.0 1.5 -0.5
        OpExtInst %uint %glsl PackHalf2x16 %v12 => 1073757184
        OpExtInst %vec4 %glsl UnpackSnorm4x8 2139095040u => 0.0 0.0 -1.0 1.0",
    );
}

#[test]
fn undefined_values_spread_only_where_they_matter() {
    check(
        "OpIAdd %uint %any 1u =>
        OpUDiv %uint %any 2u =>
        OpSelect %uint %true 7u %any => 7
        OpSelect %uint %maybe 7u 8u =>
        OpCompositeConstruct %uvec2 %any 7u => 7
        OpLogicalAnd %bool %maybe %false => false
        OpLogicalAnd %bool %maybe %true =>
        OpLogicalOr %bool %true %maybe => true",
    );
}
