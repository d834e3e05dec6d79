//! The interface to a device, with the test in the device's place.

use super::bench::{DATA, Sent};
use super::shaders::Source;
use super::*;
use crate::interpret::device::{Descriptor, Key, NotDispatchable, Resource, Results, Stage};

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

#[test]
fn a_device_is_judged_on_every_word_of_a_storage_buffer() {
    let body = "OpBranchConditional %is_first %a %b; %a = OpLabel; %x = OpLoad %uint %first
        %y = OpIAdd %uint %x 1u; OpStore %first %y; OpBranch %b; %b = OpLabel";
    let sent = Source::compute(body).sent();
    let binding = sent.rig.pipeline.bindings[&DATA];
    assert_eq!(
        (binding.descriptor, binding.count),
        (Descriptor::StorageBuffer, 1)
    );
    let mut bytes = sent.dispatch.contents[&DATA][0].bytes.clone();
    let before = words(&bytes);
    assert_eq!(before.len(), 4);

    let differs_at = |bytes: &[u8]| {
        let contents = [(DATA, vec![Resource::buffer(bytes.to_vec())])].into();
        match sent.verdict_on(Results {
            contents,
            ..Results::default()
        }) {
            Verdict::Different(Difference::Value { element, .. }) => element,
            verdict => verdict.to_string(),
        }
    };
    assert_eq!(differs_at(&bytes), "set 0 binding 1 data[0][0] (byte 0)");
    bytes[..4].copy_from_slice(&before[0].wrapping_add(1).to_le_bytes());
    assert_eq!(differs_at(&bytes), "same");
    bytes[13] ^= 1;
    assert_eq!(differs_at(&bytes), "set 0 binding 1 data[0][3] (byte 12)");
}

#[test]
fn a_dispatch_holds_all_that_a_variant_may_read() {
    let source = Source::compute("%n = OpArrayLength %uint %tail 1; OpStore %mine %n").with(
        "OpDecorate %U Block; OpMemberDecorate %U 0 Offset 4; OpDecorate %u Binding 0
        OpDecorate %Tail Block; OpMemberDecorate %Tail 0 Offset 0; OpMemberDecorate %Tail 1 Offset 16
        OpDecorate %rest ArrayStride 8; OpDecorate %tail Binding 2; OpDecorate %flag SpecId 9",
        "%U = OpTypeStruct %uint; %Two = OpTypeArray %U 2u; %P = OpTypePointer Uniform %Two
        %u = OpVariable %P Uniform; %Q = OpTypePointer PushConstant %U; %push = OpVariable %Q PushConstant
        %rest = OpTypeRuntimeArray %uint; %Tail = OpTypeStruct %uint %rest
        %R = OpTypePointer StorageBuffer %Tail; %tail = OpVariable %R StorageBuffer
        %flag = OpSpecConstantTrue %bool",
    );
    let known = vec![KnownUniform {
        set: 0,
        binding: 0,
        path: vec![1, 0],
        words: vec![77],
    }];
    let Sent { run, rig, dispatch } = source.sent_on(&Inputs { seed: 0, known }).unwrap();
    let [unused, tail] = [0, 2].map(|binding| Key { set: 0, binding });
    assert_eq!(
        rig.pipeline.bindings[&unused].descriptor,
        Descriptor::UniformBuffer
    );
    assert_eq!(words(&dispatch.contents[&unused][1].bytes), [0, 77]);
    let length = (dispatch.contents[&tail][0].bytes.len() - 16) / 8;
    assert_eq!(shaders::values(&run), vec![length.to_string(); 4].join(" "));
    assert_eq!(dispatch.push_constants.len(), 8);
    assert_eq!(rig.pipeline.specialisation, [(9, vec![1, 0, 0, 0])]);
}

#[test]
fn a_shader_that_no_device_should_get_says_why() {
    let reason = |source: Source| source.sent_on(&Inputs::default()).err().unwrap();
    let mut geometry = Source::fragment("%uint", "");
    geometry.head = geometry.head.replace("Fragment", "Geometry");
    assert_eq!(reason(geometry), NotDispatchable::OtherStage);
    let scene = "%S = OpTypeAccelerationStructureKHR; %P = OpTypePointer UniformConstant %S
        %s = OpVariable %P UniformConstant";
    assert!(matches!(
        reason(Source::compute("%x = OpLoad %S %s").with("", scene)),
        NotDispatchable::Uses(_)
    ));
}

#[test]
fn a_device_gets_the_size_of_the_workgroup_and_is_named_in_a_difference() {
    let source = Source::compute("%x = OpLoad %Three %shared; OpStore %mine 2u").with(
        "",
        "%Three = OpTypeArray %uint 3u; %P = OpTypePointer Workgroup %Three
        %shared = OpVariable %P Workgroup",
    );
    let sent = source.sent();
    let (workgroup_size, workgroup_bytes) = ([4, 1, 1], 16 + 12);
    assert_eq!(
        sent.rig.pipeline.stage,
        Stage::Compute {
            workgroup_size,
            workgroup_bytes
        }
    );
    let verdict = sent.verdict_on(sent.filled(9)).to_string();
    assert!(verdict.ends_with("is 2 in the interpreter and 9 on the device"));
    let outcome = sent.rig.outcome(sent.filled(9));
    assert!(
        sent.rig
            .describe(&sent.run, &sent.dispatch, &outcome)
            .ends_with("(byte 12) = 9\n")
    );
}

#[test]
fn what_a_device_wrote_and_the_run_did_not_is_shown() {
    let sent = Source::compute("OpStore %first 2u").sent();
    let mut results = sent.untouched();
    let bytes = &mut results.contents.get_mut(&DATA).unwrap()[0].bytes;
    bytes[..4].copy_from_slice(&2u32.to_le_bytes());
    bytes[8..12].copy_from_slice(&77u32.to_le_bytes());
    let text = (sent.rig).describe(&sent.run, &sent.dispatch, &sent.rig.outcome(results));
    assert_eq!(
        Vec::from_iter(text.lines().skip(1)),
        [
            "  set 0 binding 1 data[0][0] (byte 0) = 2",
            "  set 0 binding 1 data[0][2] (byte 8) = 77"
        ]
    );
}

#[test]
fn workgroup_memory_is_counted_with_its_padding() {
    // `%slots` takes 16 bytes besides.
    for (ty, bytes) in [
        ("OpTypeArray %vec3 10u", 160),
        ("OpTypeStruct %byte %vec2 %bool", 24),
        ("OpTypeStruct %vec3 %float", 16),
        ("OpTypeArray %mat2x3 2u", 64),
        ("OpTypeVector %uint 3", 16),
    ] {
        let source = Source::compute("%x = OpLoad %T %shared").with(
            "",
            &format!(
                "%T = {ty}; %P = OpTypePointer Workgroup %T; %shared = OpVariable %P Workgroup"
            ),
        );
        let (workgroup_size, workgroup_bytes) = ([4, 1, 1], 16 + bytes);
        assert_eq!(
            source.sent().rig.pipeline.stage,
            Stage::Compute {
                workgroup_size,
                workgroup_bytes
            },
            "{ty}"
        );
    }
}

#[test]
fn constants_that_share_an_id_are_specialised_only_to_one_value() {
    let specialised = |second: &str, seed| {
        let source = Source::compute("OpStore %mine %a").with(
            "OpDecorate %a SpecId 3; OpDecorate %b SpecId 3",
            &format!("%a = OpSpecConstant %uint 50; %b = OpSpecConstant {second}"),
        );
        let run = source.run_on(&Inputs {
            seed,
            known: Vec::new(),
        });
        let stored: u32 = shaders::values(&run)
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        (stored, source.sent_as(&run).rig.pipeline.specialisation)
    };
    assert_eq!(
        specialised("%uint 50", 0),
        (50, vec![(3, vec![50, 0, 0, 0])])
    );
    assert_eq!(specialised("%uint 60", 0), (50, vec![]));
    // An odd seed draws other values.
    let (drawn, entries) = specialised("%int 60", 1);
    assert_ne!(drawn, 50);
    assert_eq!(entries, [(3, drawn.to_le_bytes().to_vec())]);
    assert_eq!(specialised("%float 60", 1), (50, vec![]));
    assert_eq!(specialised("%long 50", 1), (50, vec![]));
}

#[test]
fn a_device_may_give_a_zero_either_sign_in_every_view() {
    let source = Source::with_float_view("%z = OpFMul %float -1f 0f; OpStore %my_float %z");
    let sent = source.sent();
    let verdict_on = |word| sent.verdict_on(sent.filled(word));
    assert_eq!(
        [verdict_on(0), verdict_on(1 << 31)],
        [Verdict::Same, Verdict::Same]
    );
    assert!(matches!(verdict_on(1 << 30), Verdict::Different(_)));
}

#[test]
fn a_run_that_is_steered_by_the_subgroup_s_size_may_be_undefined_on_a_device() {
    let is_at_risk = |body: &str| {
        let source = Source::compute(&format!("%n = OpLoad %uint %size; {body}")).with(
            "OpDecorate %size BuiltIn SubgroupSize",
            "%size = OpVariable %input Input",
        );
        source.sent().dispatch.may_be_undefined
    };
    assert!(!is_at_risk("OpStore %mine %n"));
    assert!(is_at_risk(
        "%p = OpAccessChain %word %data 0u %n; %x = OpLoad %uint %p"
    ));
    assert!(is_at_risk("%x = OpUDiv %uint 1u %n"));
}

#[test]
fn a_device_is_not_the_same_where_nothing_was_compared() {
    let sent = Source::compute("OpStore %mine %any").sent();
    let verdict = sent.verdict_on(sent.untouched());
    assert_eq!(
        verdict,
        Verdict::Inconclusive(Inconclusive::NothingToCompare)
    );
}

/// Whether a device is blamed that stores 12345 where the shader stores `%x`.
fn is_blamed(body: &str, declarations: &str) -> bool {
    let source = Source::compute(&format!("{body}; OpStore %mine %x")).with("", declarations);
    matches!(
        source.sent().verdict_with_census(12345, [8, 1, 0]),
        Verdict::Different(_)
    )
}

#[test]
fn a_device_is_not_blamed_for_the_least_of_only_nans() {
    let least = |bits: &str| {
        let fold = "%y = OpGroupNonUniformFMin %float 3u InclusiveScan %f; %z = OpBitcast %uint %y";
        let lone = "%many = OpINotEqual %bool %id 0u; %x = OpSelect %uint %many 12345u %z";
        is_blamed(&format!("%f = OpBitcast %float {bits}; {fold}; {lone}"), "")
    };
    assert_eq!([least("1065353216u"), least("2143289344u")], [true, false]);
}

#[test]
fn a_device_is_not_blamed_for_what_it_makes_of_an_invented_code_of_residency() {
    let of_code = |code: &str| {
        let body = format!(
            "%image = OpLoad %Image %texture; %both = OpImageSparseFetch %Both %image 0i
            %code = OpCompositeExtract %uint %both 0
            %b = OpImageSparseTexelsResident %bool {code}; %x = OpSelect %uint %b 1u 0u"
        );
        let image =
            "%Image = OpTypeImage %float 1D 0 0 0 1 Unknown; %Both = OpTypeStruct %uint %vec4
            %P = OpTypePointer UniformConstant %Image; %texture = OpVariable %P UniformConstant";
        is_blamed(&body, image)
    };
    assert_eq!([of_code("%code"), of_code("0u")], [true, false]);
}

#[test]
fn a_device_is_not_blamed_for_the_distance_of_pointers_beyond_an_array() {
    let between = |first: &str, second: &str| {
        let pointers = format!(
            "%a = OpAccessChain %word %data 0u {first}; %b = OpAccessChain %word %data 0u {second}"
        );
        is_blamed(&format!("{pointers}; %x = OpPtrDiff %uint %a %b"), "")
    };
    assert_eq!([between("2u", "1u"), between("6u", "5u")], [true, false]);
}
