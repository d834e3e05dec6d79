//! Graphics, images and addresses on a device, with the test in the device's place.

use super::bench::Sent;
use super::shaders::{Source, values};
use super::*;
use crate::interpret::device::{CLEARED, Key, NotDispatchable, Results, Work};

const AT_THE_ORIGIN: &str = "FragCoord[0] = 0.5\nFragCoord[1] = 0.5\n";

fn fragment(body: &str) -> Source {
    Source::fragment("%float", &format!("%in = OpLoad %float %input; {body}")).with(
        "OpDecorate %input Location 0",
        "%In = OpTypePointer Input %float; %input = OpVariable %In Input",
    )
}

fn with_position(body: &str) -> Source {
    let position = "%at = OpLoad %vec4 %position; %x = OpCompositeExtract %float %at 0";
    Source::fragment("%float", &format!("{position}; {body}")).with(
        "OpDecorate %position BuiltIn FragCoord",
        "%In = OpTypePointer Input %vec4; %position = OpVariable %In Input",
    )
}

fn verdict_on_pixel(sent: &Sent, word: u32) -> String {
    let targets = [(0, [word; 4])].into();
    let verdict = sent
        .verdict_on(Results {
            targets,
            ..sent.untouched()
        })
        .to_string();
    verdict.split(':').next().unwrap().to_owned()
}

#[track_caller]
fn assert_verdicts(sent: &Sent, expected: &[(f32, &str)]) {
    for &(value, verdict) in expected {
        assert_eq!(verdict_on_pixel(sent, value.to_bits()), verdict, "{value}");
    }
}

#[test]
fn only_an_interpolated_input_may_be_a_little_off() {
    let (copy, file) = (fragment("OpStore %out %in"), "location 0 component 0 = 3.0");
    assert_verdicts(
        &copy.sent_with(file),
        &[(3.0001, "same"), (3.01, "different")],
    );
    let flat = copy.with("OpDecorate %input Flat", "");
    assert_verdicts(
        &flat.sent_with(file),
        &[(3.0, "same"), (3.0001, "different")],
    );
    let floor = fragment("%y = OpExtInst %float %glsl Floor %in; OpStore %out %y");
    assert_verdicts(
        &floor.sent_with(file),
        &[(3.0, "same"), (2.0, "same"), (20.0, "different")],
    );
}

#[test]
fn a_discarded_fragment_leaves_its_pixel_as_it_was() {
    let sent = fragment("OpStore %out 1f; OpKill; %after = OpLabel").sent();
    assert_verdicts(
        &sent,
        &[(f32::from_bits(CLEARED), "same"), (1.0, "different")],
    );
    let kept = fragment("OpStore %out 1f").sent();
    assert_verdicts(
        &kept,
        &[(f32::from_bits(CLEARED), "different"), (1.0, "same")],
    );
}

#[test]
fn a_device_is_shown_to_discard_unless_it_changed_the_pixel() {
    let sent = fragment("OpStore %out 1f; OpKill; %after = OpLabel").sent();
    let shown = |word| {
        let outcome = sent.rig.outcome(Results {
            targets: [(0, [word; 4])].into(),
            ..sent.untouched()
        });
        sent.rig.describe(&sent.run, &sent.dispatch, &outcome)
    };
    assert!(shown(CLEARED).ends_with("\"\n  invocation 0's discard\n"));
    assert!(shown(1f32.to_bits()).ends_with("whose fragment is discarded, = 1.0\n"));
}

#[test]
fn a_quad_may_start_at_any_pixel() {
    let slope = "%square = OpFMul %float %x %x; %y = OpDPdxFine %float %square; OpStore %out %y";
    let sent = with_position(slope).sent_with("FragCoord[0] = 4.5");
    assert_verdicts(
        &sent,
        &[(10.0, "same"), (8.0, "inconclusive"), (9.0, "different")],
    );
}

#[test]
fn a_helper_that_is_undefined_excuses_the_device() {
    let dividing_by = |less: &str| {
        let body = format!(
            "%n = OpConvertFToS %int %x; %d = OpISub %int %n {less}; %q = OpSDiv %int 1i %d; OpStore %out 1f"
        );
        with_position(&body)
            .sent_with(AT_THE_ORIGIN)
            .dispatch
            .may_be_undefined
    };
    assert_eq!([dividing_by("1i"), dividing_by("5i")], [true, false]);
}

/// Samples a line of four texels at level 0, whose reds are 1/8, 2/8, 3/8 and 4/8.
fn sampled_at(coordinate: f32, operands: &str, levels: u32) -> Sent {
    let body = format!(
        "%both = OpLoad %Both %texture; %texel = OpImageSampleExplicitLod %vec4 %both {coordinate}f {operands}
        %red = OpCompositeExtract %float %texel 0; OpStore %out %red"
    );
    let source = Source::fragment("%float", &body).with(
        "OpDecorate %texture DescriptorSet 0; OpDecorate %texture Binding 0",
        "%Image = OpTypeImage %float 1D 0 0 0 1 Unknown; %Both = OpTypeSampledImage %Image
        %P = OpTypePointer UniformConstant %Both; %texture = OpVariable %P UniformConstant",
    );
    let image = "set 0 binding 0 image 0";
    let texel = |x, level, red: f32| {
        format!("{image} texel {x} 0 0 layer 0 level {level} channel 0 = {red:?}\n")
    };
    let texels = String::from_iter((0..4).map(|x| texel(x, 0, (x + 1) as f32 / 8.0)));
    source.sent_with(&format!(
        "{image} width = 4\n{image} levels = {levels}\n{texels}{}",
        texel(0, 1, 1.0)
    ))
}

#[test]
fn a_device_takes_the_nearest_texel_of_a_mirrored_image() {
    for (coordinate, red) in [
        (0.375, "0.25"),
        (-0.375, "0.25"),
        (1.125, "0.5"),
        (0.0, "0.125"),
    ] {
        let sent = sampled_at(coordinate, "Lod 0f", 1);
        assert_eq!(values(&sent.run), red);
        assert_verdicts(&sent, &[(0.375, "different")]);
    }
    assert_eq!(
        values(&sampled_at(0.125, "Lod|ConstOffset 0f 2i", 1).run),
        "0.375"
    );
    let sent = sampled_at(0.51, "Lod 0f", 1);
    assert_verdicts(&sent, &[(0.375, "same"), (0.25, "inconclusive")]);
    let texels = &sent.dispatch.contents[&Key { set: 0, binding: 0 }][0].bytes;
    assert_eq!(
        (texels.len(), &texels[32..36]),
        (64, &0.375f32.to_le_bytes()[..])
    );
}

#[test]
fn a_device_may_pick_any_level_that_vulkan_allows() {
    for (operands, on_level_0, on_level_1) in [
        ("Lod 0.25f", "same", "different"),
        ("Lod 0.5f", "same", "inconclusive"),
        ("Lod 0.75f", "different", "same"),
        ("Grad 0.125f 0f", "same", "different"),
        // One texel for each pixel, which a device may take for 1.41.
        ("Grad 0.25f 0f", "same", "inconclusive"),
        ("Grad 0f 1f", "different", "same"),
    ] {
        assert_verdicts(
            &sampled_at(0.125, operands, 2),
            &[(0.125, on_level_0), (1.0, on_level_1)],
        );
    }
}

#[test]
fn a_vertex_shader_that_writes_memory_may_be_run_twice() {
    let vertex = |body: &str| {
        let mut source = Source::compute(body);
        source.head = source
            .head
            .replace("GLCompute", "Vertex")
            .replace("LocalInvocationIndex", "VertexIndex");
        source.head = source
            .head
            .replace("OpExecutionMode %main LocalSize 4 1 1", "");
        source.sent_with("VertexIndex[0] = 2").dispatch
    };
    let reader = vertex("%x = OpLoad %uint %mine");
    assert!(
        !reader.may_be_undefined && matches!(reader.work, Work::Draw(it) if it.first_vertex == 2)
    );
    assert!(vertex("%x = OpAtomicIAdd %uint %mine 1u 0u 1u").may_be_undefined);
}

#[test]
fn a_runtime_array_of_descriptors_has_eight() {
    let at = |index: &str| {
        let source = Source::compute(&format!(
            "%p = OpAccessChain %word %all {index} 0u %id; OpStore %p %id"
        ));
        source.with(
            "OpDecorate %all Binding 2",
            "%All = OpTypeRuntimeArray %Data; %P = OpTypePointer StorageBuffer %All; %all = OpVariable %P StorageBuffer",
        ).sent()
    };
    let last = at("7u");
    assert_eq!(last.dispatch.contents[&Key { set: 0, binding: 2 }].len(), 8);
    assert!(
        last.verdict_on(last.untouched())
            .to_string()
            .contains("binding 2 element [7][0]")
    );
    assert_eq!(
        at("8u").run.halt().unwrap().stop,
        UndefinedBehaviour::OutOfBounds.into()
    );
}

#[test]
fn physical_memory_is_sent_only_where_a_pointer_among_the_inputs_leads() {
    let storing = |pointer: &str| {
        let source = Source::compute(&format!(
            "{pointer}; %x = OpLoad %uint %p Aligned 4; OpStore %mine %x"
        ));
        source
            .with(
                "OpDecorate %Push Block; OpMemberDecorate %Push 0 Offset 0",
                "%Far = OpTypePointer PhysicalStorageBuffer %uint; %Push = OpTypeStruct %Far
            %P = OpTypePointer PushConstant %Push; %push = OpVariable %P PushConstant",
            )
            .sent_on(&Inputs::default())
    };
    let sent = storing("%all = OpLoad %Push %push; %p = OpCompositeExtract %Far %all 0").unwrap();
    let (base, block) = sent.dispatch.blocks.first_key_value().unwrap();
    assert_eq!(sent.dispatch.push_constants, base.to_le_bytes());
    let word = u32::from_le_bytes(block[..4].try_into().unwrap());
    assert_eq!(sent.verdict_on(sent.filled(word)), Verdict::Same);
    assert!(matches!(
        storing("%p = OpConvertUToPtr %Far 4096L"),
        Err(NotDispatchable::Uses(_))
    ));
}
