//! Inputs as text.

use super::inputs::of_inputs;
use super::shaders::{Source, values};
use super::*;
use crate::engine::Corpus;
use crate::interpret::device::{NotDispatchable, Rig};

fn take(source: &Source, text: &str) -> (String, Vec<String>) {
    let (program, set) = (
        Program::of_copy(&source.module()),
        InputSet::parse(text).unwrap(),
    );
    let baseline = Chooser::new(program.clone(), Vec::new(), Mode::Refinement).take(&set);
    let runs = baseline.entry_runs();
    (values(&runs[0]), set.misfits(runs, &program))
}

fn copier() -> Source {
    Source::compute("%x = OpLoad %uint %mine; OpStore %mine %x")
}

#[test]
fn what_a_run_was_given_reads_back_and_gives_the_same_run() {
    for (number, (name, shader)) in (0..).zip(Corpus::built_in().iter()) {
        let mut chooser = shader.chooser(Mode::Exact);
        for seed in [number, 3 * number + 7] {
            let drawn = chooser.draw(seed);
            let set = drawn.inputs(None);
            assert_eq!(
                InputSet::parse(&set.to_string()).as_ref(),
                Ok(&set),
                "{name}"
            );
            let again = chooser.take(&set);
            assert_eq!(again.inputs(None), set, "{name}, seed {seed}");
            assert_eq!(
                set.misfits(again.entry_runs(), shader.program()),
                [""; 0],
                "{name}"
            );
            for (drawn, again) in drawn.entry_runs().iter().zip(again.entry_runs()) {
                assert_eq!(drawn.to_string(), again.to_string(), "{name}, seed {seed}");
                let sent = |run| {
                    let rig = Rig::new(shader.program(), run)?;
                    Ok::<_, NotDispatchable>((rig.load(run)?, rig.pipeline))
                };
                // The usual images are far too large for a device.
                if drawn.declared.contract.images.is_empty() || drawn.draw.launch.is_on_device {
                    assert_eq!(sent(drawn), sent(again), "{name}, seed {seed}");
                }
            }
        }
    }
}

#[test]
fn what_a_file_leaves_out_never_changes() {
    assert_eq!(take(&copier(), "seed = 7").0, "3246028789 4 4243316714 0");
    assert_eq!(
        take(&copier(), "seed = 7\nother integers = 1 to 3").0,
        "2 1 3 2"
    );
}

#[test]
fn a_file_may_be_typed_loosely() {
    let text = "# mine\r\nFormat=1\r\n\r\n\tSet 0  Binding 1 BYTE 0=INT \u{2212}2 # two below\r\
        glcompute entry point \u{201C}main\u{201D}\n\
        set 0 binding 1 byte 0x4 = 0XFF\nset 0 binding 1 byte 8 = f32 1\n\
        set 0 binding 1 byte 12 = u16 +1_000\nset 0 binding 1 byte 14 = i16 0  \n";
    assert_eq!(
        take(&copier(), text),
        ("4294967294 255 1065353216 1000".into(), Vec::new())
    );
}

#[test]
fn a_stage_input_takes_a_number_in_its_own_type() {
    let source = of_inputs("%float", "%r = OpBitcast %uint %a");
    for (value, expected) in [
        ("2", 2f32),
        ("f64 0.1", 0.1),
        ("0x3fc00000", 1.5),
        ("-1e3", -1e3),
    ] {
        let text = format!("location 0 = {value}");
        assert_eq!(
            take(&source, &text),
            (expected.to_bits().to_string(), Vec::new())
        );
    }
}

#[test]
fn the_sizes_and_texels_of_an_image_are_saved_and_can_be_given() {
    let source = Source::fragment(
        "%vec2",
        "%it = OpLoad %Image %image; %size = OpImageQuerySizeLod %uvec2 %it 1u
        %height = OpCompositeExtract %uint %size 1; %real = OpConvertUToF %float %height
        %at = OpCompositeConstruct %uvec2 1u 2u; %texel = OpImageFetch %vec4 %it %at Lod 1u
        %green = OpCompositeExtract %float %texel 1; %r = OpCompositeConstruct %vec2 %real %green
        OpStore %out %r",
    )
    .with(
        "OpDecorate %image DescriptorSet 1; OpDecorate %image Binding 2",
        "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown; %bound = OpTypePointer UniformConstant %Image
        %image = OpVariable %bound UniformConstant",
    );
    let names = ["height", "texel 1 2 0 layer 0 level 1 channel 1"];
    let [height, green] = names.map(|it| format!("set 1 binding 2 image 0 {it} = "));
    let saved = Baseline::new(&source.module(), &Inputs::default(), Mode::Exact)
        .inputs(None)
        .to_string();
    assert!(saved.contains(&height) && saved.contains(&green), "{saved}");
    assert_eq!(take(&source, &saved).0, source.values());
    assert_eq!(
        take(&source, &format!("{height}10\n{green}0.375")),
        ("5.0 0.375".into(), Vec::new())
    );
}

#[test]
fn the_workgroups_of_a_file_all_run() {
    let source = Source::compute("%x = OpAtomicIAdd %uint %first 1u 0u 1u");
    let text = "workgroups = 2 1 3\nset 0 binding 1 byte 0 = u32 100";
    assert_eq!(take(&source, text), ("124".into(), Vec::new()));
}

#[test]
fn every_kind_of_name_and_value_reads_back() {
    let lines = [
        "spec id 3 = true",
        "vertex or primitive 2 location 1 component 3 = f16 -0.0",
        "location 1 index 1 component 0 = f64 1e-310",
        "FragCoord[1] = f32 NaN",
        "built-in 9999[0] = f32 0x7fc00001",
        "IncomingRayPayloadKHR scalar 2 = f32 -inf",
        "operand 1 scalar 0 = u64 18446744073709551615",
        "set 1 binding 2 descriptor 3 byte 4 = i8 -128",
        "push constants byte 0 = 0x0000002a",
        "workgroups = 2 3 1",
        "quad slope = gentle",
        "set 1 binding 2 image 3 height = u32 9",
        "set 1 binding 2 image 0 texel 4 -1 0 layer 2 level 1 channel 3 = f32 0.5",
        "shader record has 16 bytes",
        "physical memory byte 0x700000010 = i64 -9223372036854775808",
    ];
    for line in lines {
        let text = InputSet::parse(line).unwrap().to_string();
        assert_eq!(text.lines().last(), Some(line));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, message) in [
        ("format = 2", "line 1: a later release"),
        ("\nseed: 4", "line 2: `seed: 4` is not of the form"),
        ("subgroup size = 3", "`3` is not a power of two"),
        ("workgroups = 2 0 1", "whose product is 1 to 32"),
        ("set 0 binding 0 image 0 width = 0", "from 1 to 65536"),
        ("seed = -4", "`-4` is not a whole number"),
        ("set 0 byte 4 = u32 1", "`set 0 byte 4` names no input"),
        (
            "set 0 binding 1 byte 4 = 1",
            "needs its type, as in `i32 1`",
        ),
        ("location 0 = 1,5", "has a comma"),
        ("location 0 = 1 2", "`1 2` is not one value"),
        ("location 0 = u8 256", "`256` does not fit u8"),
        ("location 0 = i32 0.5", "`0.5` does not fit i32"),
        ("location 0 = f16 1e9", "`1e9` does not fit f16"),
        ("location 0 = vec4 1", "`vec4` is not a type"),
        (
            "spec id 1 = 1\nspec id 1 = 2",
            "line 2: line 1 gives that already",
        ),
        (
            "push constants byte 0 = u64 1\npush constants byte 4 = u8 1",
            "overlaps the value on line 1",
        ),
        ("\u{3}\u{2}#\u{7}\0", "it is not text"),
    ] {
        let error = InputSet::parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn a_line_that_does_not_do_what_it_says_is_reported() {
    for (text, message) in [
        (
            "set 0 binding 2 byte 0 = u32 1",
            "set 0 binding 2 byte 0: the shader has no such input",
        ),
        (
            "set 0 binding 1 byte 16 = u32 1",
            "outside the buffer's 16 bytes",
        ),
        ("set 0 binding 1 has 8 bytes", "it gets 16 bytes, not 8"),
        ("LocalInvocationIndex = 3", "it follows from the invocation"),
        ("quad corner = 2", "runs with 0, not 2"),
        ("spec id 1 = 1", "no such input"),
        (
            "Vertex entry point \"main\"",
            "the shader has no Vertex entry point \"main\"",
        ),
    ] {
        let (values, misfits) = take(&copier(), text);
        assert_eq!(values, take(&copier(), "").0);
        assert!(
            matches!(&misfits[..], [it] if it.contains(message)),
            "{misfits:?}"
        );
    }
    let (_, misfits) = take(
        &of_inputs("%uint", "%r = OpCopyObject %uint %a"),
        "location 0 = 1.5",
    );
    assert!(misfits[0].ends_with("does not fit u32, and becomes u32 1"));
}
