use naga::ShaderStage;
use regex_lite::Regex;
use spirv_morph::{Corpus, FaultClass, Profile, Sequence, Shader, Validator};

use super::route::Route;
use super::translate::{Parsed, Refusal};
use crate::judge::shader;

fn stated_limits() -> Regex {
    let patterns = Profile::naga().unsupported_messages().join(")|(?:");
    Regex::new(&format!("(?m)(?:{patterns})")).unwrap()
}

/// Anything else is a new fault of naga's, a gap in the profile, or a false alarm.
#[test]
fn the_originals_show_only_faults_that_are_naga_s() {
    let profile = Profile::naga();
    let unsupported = stated_limits();
    let mut faults = Vec::new();
    for (name, shader) in Corpus::built_in().iter() {
        if profile.admits(shader).is_err() {
            continue;
        }
        let follow = |route: Route| Some((route, route.follow(shader, &shader.to_words()).err()?));
        let found = match follow(Route::Validation) {
            Some(refusal) => vec![refusal],
            None => Route::BACK_ENDS.into_iter().filter_map(follow).collect(),
        };
        for (route, fault) in found {
            let is_unsupported = unsupported.is_match(&fault.message);
            // naga gives every array a stride, which only buffers may have.
            let is_stray_layout = fault.message.contains("Invalid explicit layout");
            assert!(
                route != Route::Validation || !is_unsupported,
                "{name}: {fault}"
            );
            // Only a build with glslang sees these, and has a test of its own.
            let is_of_glsl = fault.stage.as_deref() == Some("glsl to spv");
            if !is_unsupported && !is_stray_layout && !is_of_glsl {
                faults.push(format!("{name}: {} in {}", fault.class, route.name()));
            }
        }
    }
    let expected = [
        // A subgroup operation on a boolean.
        "ballots.ssa: rejection in validation",
        // It indexes past the end of a coordinate.
        "depth_images.ssa: rejection in validation",
        // An element of an array of descriptors is taken for a bad global.
        "descriptors: rejection in validation",
        // A float array layer is truncated, where Vulkan rounds it.
        "lookups: wrong result in spv",
        "lookups: wrong result in wgsl",
        // It loses track of an integer's signedness.
        "packing.ssa: rejection in validation",
        // A row-major matrix that is not square.
        "skinning: rejection in validation",
        "skinning.ssa: rejection in validation",
        // A case with two labels that falls through gets a back edge.
        "stack_machine: invalid output in spv",
        "stack_machine: invalid output in later-spv",
        "stack_machine.ssa: invalid output in spv",
        "stack_machine.ssa: invalid output in later-spv",
        // A bitcast that its own validator refuses.
        "storage_images: rejection in validation",
        // A loop of one block.
        "tight_loops: rejection in validation",
        // A phi takes the value of its unreachable predecessor.
        "unreachable: wrong result in spv",
        "unreachable: wrong result in wgsl",
    ];
    assert_eq!(faults, expected);
}

#[test]
fn another_meaning_is_caught_on_the_way_through_wgsl_and_comes_with_its_command() {
    let other = shader("bubble_sort").to_words();
    let fault = Route::Wgsl.follow(&shader("collatz"), &other).unwrap_err();
    assert_eq!(fault.class, FaultClass::WrongResult);
    assert_eq!(
        fault.command.join(" "),
        "naga --keep-coordinate-space {} {out.wgsl} \
         --then naga --keep-coordinate-space --spirv-version 1.0 {} {out}"
    );
    assert!(fault.tools[0].starts_with("naga 3"));
}

#[test]
fn a_refusal_is_worded_as_the_command_words_it() {
    let shader = shader("tight_loops");
    let fault = Route::Validation
        .follow(&shader, &shader.to_words())
        .unwrap_err();
    assert_eq!(
        fault.signature(&Sequence::default()),
        spirv_morph::Fault::new(
            FaultClass::Rejection,
            "Function [1] '' is invalid: \n\
             \tThe `break` is used outside of a `loop` or `switch` context\n\
             Generating SPIR-V output requires validation to succeed, and it failed in a previous step"
        )
        .signature(&Sequence::default())
    );
}

#[test]
fn the_profile_s_features_tell_the_modules_that_have_them() {
    let refusal = |name| {
        Profile::naga()
            .admits(&shader(name))
            .err()
            .map(|it| it.to_string())
    };
    assert!(
        refusal("tiles")
            .unwrap()
            .contains("lines_outside_functions")
    );
    assert!(
        refusal("narrow")
            .unwrap()
            .contains("narrow_integer_constants")
    );
    assert_eq!(refusal("debug_info"), None);
}

/// What naga says of a WGSL compute shader with this body, on the way to `language`.
fn refusal_of(language: &str, globals: &str, body: &str) -> Refusal {
    let text = format!("{globals}\n@compute @workgroup_size(1) fn main() {{\n{body}\n}}");
    let translated = Parsed::from_wgsl(text).and_then(|parsed| match language {
        "glsl" => parsed.to_glsl(ShaderStage::Compute, "main").map(drop),
        "hlsl" => parsed.to_hlsl().map(drop),
        "msl" => parsed.to_msl().map(drop),
        _ => parsed.to_spirv((1, 3)).map(drop),
    });
    translated.expect_err(body)
}

#[test]
fn wgsl_s_rules_on_constant_expressions_are_limits() {
    let limits = stated_limits();
    for expression in [
        "1i / 0i",
        "1u % 0u",
        "n / 0i",
        "(-2147483647i - 1i) / -1i",
        "1073741824i << 2u",
        "1u >> 32u",
        "n << 32u",
        "3e38f * 3e38f",
        "exp(1000f)",
        "sqrt(-1f)",
        "clamp(1i, 3i, 2i)",
        "extractBits(1u, 30u, 5u)",
        "list[2]",
        "list[-1]",
        "pair[0u - 1u]",
    ] {
        let body =
            format!("var n = 1i; var list: array<i32, 2>; var pair: vec2f; var x = {expression};");
        let refusal = refusal_of("spv", "", &body);
        assert!(limits.is_match(&refusal), "{expression}: {refusal}");
    }
}

#[test]
fn what_a_back_end_lacks_is_a_limit() {
    let volatile = "@group(0) @binding(0) @volatile var<storage, read_write> v: u32;";
    for (language, globals, body, words) in [
        ("msl", volatile, "v = 1u;", "`@volatile` requires"),
        (
            "glsl",
            "enable wgpu_ray_query; @group(0) @binding(0) var a: acceleration_structure;",
            "",
            "is required",
        ),
        (
            "hlsl",
            "",
            "subgroupBarrier();",
            "Shader requires capability",
        ),
    ] {
        let refusal = refusal_of(language, globals, body);
        assert!(refusal.contains(words), "{body}: {refusal}");
        assert!(stated_limits().is_match(&refusal), "{refusal}");
    }
}

#[test]
fn the_bit_casts_that_glsl_and_hlsl_lack_are_limits() {
    let folder = tempfile::tempdir().unwrap();
    for (route, from, to) in [
        (Route::Glsl, "%double", "%vec2"),
        (Route::Glsl, "%vec2", "%double"),
        (Route::Hlsl, "%ulong", "%vec2"),
        (Route::Hlsl, "%vec2", "%ulong"),
    ] {
        let text = format!(
            r#"OpCapability Shader OpCapability Int64 OpCapability Float64
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid %action = OpTypeFunction %void %ulong = OpTypeInt 64 0
            %double = OpTypeFloat 64 %float = OpTypeFloat 32 %vec2 = OpTypeVector %float 2
            %From = OpTypePointer Function {from} %To = OpTypePointer Function {to}
            %main = OpFunction %void None %action %entry = OpLabel
            %from = OpVariable %From Function %to = OpVariable %To Function
            %old = OpLoad {from} %from %new = OpBitcast {to} %old OpStore %to %new
            OpReturn OpFunctionEnd"#
        );
        let path = folder.path().join("cast.spvasm");
        std::fs::write(&path, format!("; Version: 1.0\n{text}")).unwrap();
        let shader = Shader::load(&path, &Validator::built_in()).unwrap();
        let refusal = route.follow(&shader, &shader.to_words()).expect_err(from);
        assert!(refusal.message.contains("bitcast from"), "{refusal}");
        assert!(stated_limits().is_match(&refusal.message), "{refusal}");
    }
}

#[test]
fn a_fault_of_naga_s_is_no_limit() {
    let limits = stated_limits();
    // What naga would say of its own WGSL, had it written that wrongly.
    for body in [
        "var x = 1i; var y = x + 1u;",
        "var x = vec3f(vec2f(1f), 1f, 1f);",
        "var x: i32 = 4294967295;",
        "var x = 1u; var y = bitcast<vec2u>(x);",
        "var x: f32 = 1i;",
        "break;",
    ] {
        let refusal = refusal_of("spv", "", body);
        assert!(!limits.is_match(&refusal), "{refusal}");
    }
    let mut kept = 0;
    for finding in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/findings/naga")).unwrap()
    {
        let variant = std::fs::read(finding.unwrap().path().join("variant.spv")).unwrap();
        let shader = Shader::from_bytes(&variant).unwrap();
        if let Err(fault) = Route::Validation.follow(&shader, &shader.to_words()) {
            assert!(!limits.is_match(&fault.message), "{fault}");
            kept += 1;
        }
    }
    assert!(kept >= 6, "{kept}");
}
