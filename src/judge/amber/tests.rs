use super::data::hexadecimal;
use crate::judge::{Agreement, Inputs, Run};
use crate::module::Shader;
use crate::module::validate::{assemble, disassemble};

/// Stores `values`, a float and an integer, in a buffer.
fn shader(version: (u8, u8), declarations: &str, name: &str, values: &str) -> Shader {
    let text = format!(
        r#"OpCapability Shader {declarations} OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpName %main "{name}"
        OpDecorate %pair Block OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 2
        OpMemberDecorate %pair 0 Offset 0 OpMemberDecorate %pair 1 Offset 4
        %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        %pair = OpTypeStruct %float %uint %pointer = OpTypePointer StorageBuffer %pair
        %buffer = OpVariable %pointer StorageBuffer %undefined = OpUndef %float
        %seven = OpConstant %uint 7 %zero = OpConstant %float 0 %minus_zero = OpConstant %float -0.0
        %two = OpConstant %float 2
        %main = OpFunction %void None %fn %entry = OpLabel
        %value = OpCompositeConstruct %pair {values} OpStore %buffer %value
        OpReturn OpFunctionEnd"#
    );
    Shader::from_words(&assemble(&text, version).unwrap()).unwrap()
}

fn storing(values: &str) -> Shader {
    shader((1, 3), "", "main", values)
}

fn script(right: &Shader, tested: &Shader) -> String {
    let run = Run::new(right, 0, Agreement::Refinement);
    run.to_amber(tested).unwrap()
}

#[test]
fn a_script_binds_the_inputs_and_expects_only_what_is_defined() {
    let shader = storing("%undefined %seven");
    let script = script(&shader, &shader);
    assert!(script.contains("SHADER compute shader SPIRV-ASM TARGET_ENV spv1.3\nOpCapability"));
    let tail = "  BIND BUFFER run0_set0_binding2_0 AS storage DESCRIPTOR_SET 0 BINDING 2\nEND\n\n\
                RUN run0 1 1 1\n\nEXPECT run0_set0_binding2_0 IDX 4 EQ 7\n";
    assert!(script.ends_with(tail), "{script}");
    let inputs = Run::new(&shader, 0, Agreement::Refinement)
        .inputs()
        .to_string();
    assert!(inputs.contains("set 0 binding 2 has 8 bytes"));
}

#[test]
fn a_script_specialises_only_what_is_not_at_its_default() {
    let text = disassemble(&storing("%two %seven").to_words()).unwrap();
    let constant = text
        .lines()
        .find(|it| it.contains("= OpConstant") && it.ends_with(" 7"))
        .unwrap();
    let id = constant.split_whitespace().next().unwrap();
    let text = text.replace(constant, &constant.replace("OpConstant", "OpSpecConstant"));
    let text = text.replacen(
        "OpDecorate",
        &format!("OpDecorate {id} SpecId 3\nOpDecorate"),
        1,
    );
    let shader = Shader::from_words(&assemble(&text, (1, 3)).unwrap()).unwrap();
    let script = |value: u32| {
        let inputs = Inputs::from_bytes(format!("spec id 3 = {value}").as_bytes()).unwrap();
        let run = Run::with_inputs(&shader, &inputs, Agreement::Refinement);
        run.to_amber(&shader).unwrap()
    };
    assert!(!script(7).contains("SPECIALIZE"));
    assert!(script(9).contains(" SPECIALIZE 3 AS uint32 9\n") && script(9).ends_with(" 9\n"));
}

#[test]
fn a_name_cannot_end_the_shader() {
    for name in ["END", "RENDER_SCALE", r#"\\END\"ENDEND"#, "a\nEND\n"] {
        let shader = shader((1, 3), "", name, "%two %seven");
        let script = script(&shader, &shader);
        let (_, rest) = script.split_once("TARGET_ENV spv1.3\n").unwrap();
        let (text, _) = rest.split_once("END").unwrap();
        assert_eq!(assemble(text, (1, 3)).unwrap(), shader.to_words(), "{name}");
    }
}

#[test]
fn hexadecimal_text_ends_with_its_last_byte() {
    let text = hexadecimal(&[0x0723_0203, 0, 0, 0, 0xFF00_0038]);
    assert!(text.starts_with(" 0x03 0x02 0x23 0x07 0x00"), "{text}");
    assert!(text.ends_with(" 0x00\n 0x38 0x00 0x00 0xff"), "{text}");
}

#[test]
fn a_zero_may_have_either_sign_but_not_the_wrong_value() {
    let expected = |right, tested| {
        let script = script(&storing(right), &storing(tested));
        let lines = script.lines();
        Vec::from_iter(lines.filter_map(|it| it.strip_prefix("EXPECT run0_set0_binding2_0 ")))
            .join("; ")
    };
    assert_eq!(
        expected("%two %seven", "%zero %seven"),
        "IDX 0 EQ 1073741824 7"
    );
    assert_eq!(expected("%minus_zero %seven", "%zero %seven"), "IDX 4 EQ 7");
    assert_eq!(expected("%zero %seven", "%minus_zero %seven"), "IDX 4 EQ 7");
    assert_eq!(
        expected("%zero %seven", "%two %seven"),
        "IDX 4 EQ 7; IDX 0 NE 1073741824"
    );
}

#[test]
fn a_script_names_the_version_extensions_and_features_that_it_needs() {
    let head = |version, declarations| {
        let shader = shader(version, declarations, "main", "%two %seven");
        let script = script(&shader, &shader);
        let flags = Run::amber_flags(&shader).join(" ");
        let start = format!("#!amber\n# Run it with: amber {flags} test.amber\n");
        let (head, _) = script
            .strip_prefix(&start)
            .unwrap()
            .split_once("\nSHADER")
            .unwrap();
        format!("{flags}\n{head}")
    };
    assert_eq!(head((1, 3), ""), "-v 1.1\n");
    assert_eq!(head((1, 4), ""), "-v 1.2\n");
    assert_eq!(
        head((1, 6), "OpCapability Int64"),
        "-v 1.3\nDEVICE_FEATURE shaderInt64\n"
    );
    assert_eq!(
        head(
            (1, 3),
            r#"OpCapability Int8 OpCapability Int64Atomics OpExtension "SPV_GOOGLE_user_type""#
        ),
        "-v 1.2\n# Nothing is requested of the device for: Int64Atomics\n\
         INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2\n\
         DEVICE_EXTENSION VK_GOOGLE_user_type\nDEVICE_FEATURE Float16Int8Features.shaderInt8\n"
    );
}

/// Passes an input on to the first component of an output, and gives the third the value 2.
fn graphics(stage: &str) -> Shader {
    let (mode, flat) = match stage {
        "Fragment" => (
            "OpExecutionMode %main OriginUpperLeft",
            "OpDecorate %in Flat",
        ),
        _ => ("", ""),
    };
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main "main" %in %out {mode}
        OpDecorate %in Location 3 OpDecorate %out Location 1 {flat}
        %void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4 %In = OpTypePointer Input %float %Out = OpTypePointer Output %vec4
        %in = OpVariable %In Input %out = OpVariable %Out Output
        %undefined = OpUndef %float %two = OpConstant %float 2
        %main = OpFunction %void None %fn %entry = OpLabel %x = OpLoad %float %in
        %value = OpCompositeConstruct %vec4 %x %undefined %two %undefined OpStore %out %value
        OpReturn OpFunctionEnd"#
    );
    Shader::from_words(&assemble(&text, (1, 0)).unwrap()).unwrap()
}

fn drawn(stage: &str, more: &str) -> String {
    let file = format!("location 3 component 0 = 0.5\n{more}");
    let (shader, inputs) = (
        graphics(stage),
        Inputs::from_bytes(file.as_bytes()).unwrap(),
    );
    let run = Run::with_inputs(&shader, &inputs, Agreement::Refinement);
    run.to_amber(&shader).unwrap()
}

#[test]
fn a_fragment_is_expected_from_the_start_of_its_pixel() {
    let script = drawn("Fragment", "FragCoord[0] = 1.5\nFragCoord[1] = 2.5");
    let tail = "RUN run0 DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3\n\n\
                EXPECT run0_colour1 IDX 144 GE 0.5 -1.0e39 2.0\n\
                EXPECT run0_colour1 IDX 144 LE 0.5 1.0e39 2.0\n";
    assert!(script.ends_with(tail), "{script}");
    assert!(
        script.contains("FRAMEBUFFER_SIZE 4 4\n") && script.contains("SHADER vertex run0_other")
    );
}

#[test]
fn a_vertex_is_expected_in_the_buffer_that_records_it() {
    let script = drawn("Vertex", "");
    let [half, two] = [0.5, 2.0].map(f32::to_bits);
    let buffer = "EXPECT run0_set0_binding0_0";
    let tail = format!("{buffer} IDX 0 EQ {half}\n{buffer} IDX 8 EQ {two}\n");
    assert!(script.ends_with(&tail), "{script}");
    assert!(script.contains("LOCATION 3 FORMAT R32G32B32A32_SFLOAT OFFSET 0 STRIDE 16\n"));
    assert!(script.contains("DEVICE_FEATURE vertexPipelineStoresAndAtomics\n"));
}
