//! Each rewrite takes its trigger away, and keeps the meaning where it can.

use super::*;

#[test]
fn an_odd_edge_keeps_its_meaning_when_it_is_led_through_a_merge_that_was_never_reached() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel OpLoopMerge %end %next None OpBranch %body
        %body = OpLabel OpSelectionMerge %never None OpSwitch %a %case
        %case = OpLabel OpBranch %end %never = OpLabel OpUnreachable
        %next = OpLabel OpBranch %loop %end = OpLabel OpStore %p %b",
    );
    assert_rewritten_away("break from a loop within a switch", &module);
}

#[test]
fn a_loop_that_is_only_left_from_a_switch_still_ends_without_that() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel %i = OpPhi %int %zero %entry %next %on
        OpLoopMerge %end %on None OpBranch %body %body = OpLabel %next = OpIAdd %int %i %one
        %is_less = OpSLessThan %bool %a %b OpSelectionMerge %after None
        OpSwitch %i %after 2 %perhaps 1 %usual 3 %skip 5 %leave
        %perhaps = OpLabel %early = OpIAdd %int %a %i OpBranchConditional %is_less %end %usual
        %usual = OpLabel %sum = OpIAdd %int %b %i OpBranch %after
        %skip = OpLabel OpBranch %on
        %leave = OpLabel OpBranch %end
        %after = OpLabel %got = OpPhi %int %a %body %sum %usual OpStore %q %got OpBranch %on
        %on = OpLabel %seen = OpPhi %int %one %skip %got %after OpStore %p %seen OpBranch %loop
        %end = OpLabel %last = OpPhi %int %early %perhaps %five %leave
        %held = OpLoad %int %p %both = OpIAdd %int %held %last OpStore %p %both",
    );
    assert_rewritten_away("break from a loop within a switch", &module);
    assert_rewritten_away("continue within a switch", &module);
}

#[test]
fn a_loop_is_left_through_the_end_of_each_switch_around_the_break() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel OpLoopMerge %end %on None OpBranch %body
        %body = OpLabel OpSelectionMerge %after None OpSwitch %a %outer 2 %after
        %outer = OpLabel OpSelectionMerge %within None OpSwitch %b %leave 2 %within
        %leave = OpLabel OpBranch %end
        %within = OpLabel OpStore %p %five OpBranch %after
        %after = OpLabel OpStore %q %one OpBranch %end
        %on = OpLabel OpBranch %loop %end = OpLabel",
    );
    assert_rewritten_away("break from a loop within a switch", &module);
}

#[test]
fn a_value_that_a_new_edge_leads_round_still_reaches_its_user() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel OpLoopMerge %end %on None OpBranch %body
        %body = OpLabel OpSelectionMerge %after None OpSwitch %a %usual 2 %leave
        %leave = OpLabel OpBranch %end
        %usual = OpLabel %sum = OpIAdd %int %a %b OpBranch %after
        %after = OpLabel OpStore %q %sum OpBranch %end
        %on = OpLabel OpBranch %loop %end = OpLabel",
    );
    assert_rewritten_away("break from a loop within a switch", &module);
}

#[test]
fn a_phi_that_leaves_its_loop_through_another_is_used_after_it() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel %i = OpPhi %int %zero %entry %next %on
        %is_equal = OpIEqual %bool %i %a OpLoopMerge %end %on None
        OpBranchConditional %is_equal %end %on
        %on = OpLabel %next = OpIAdd %int %i %one %again = OpSLessThan %bool %i %five
        OpBranchConditional %again %loop %end
        %end = OpLabel %last = OpPhi %int %b %loop %i %on OpStore %p %last",
    );
    assert_rewritten_away("value used after its loop", &module);
}

#[test]
fn values_on_a_back_edge_are_stored_once_and_keep_their_meaning() {
    let module = shader(
        "%early = OpLoad %int %q OpBranch %loop %loop = OpLabel
        %i = OpPhi %int %zero %entry %next %back %last = OpPhi %int %zero %entry %i %back
        %next = OpIAdd %int %i %one %again = OpSLessThan %bool %i %five OpStore %q %early
        OpLoopMerge %end %on None OpBranch %on %on = OpLabel OpBranch %back %back = OpLabel
        OpBranchConditional %again %loop %end
        %end = OpLabel OpStore %p %next OpStore %q %last",
    );
    for name in [
        "test on a back edge",
        "phi that feeds a phi",
        "value used after its loop",
        "load used in a later loop",
        "continue block in two",
        "value from a loop's body in its continue block",
    ] {
        assert_rewritten_away(name, &module);
    }
}

#[test]
fn a_phi_counts_in_a_continue_block_unless_it_is_only_stepped_there() {
    let with = |operand| {
        shader(&format!(
            "OpBranch %loop %loop = OpLabel
            %i = OpPhi %int %zero %entry %next %on %sum = OpPhi %int %a %entry %more %on
            %again = OpSLessThan %bool %i %five OpLoopMerge %end %on None
            OpBranchConditional %again %on %end
            %on = OpLabel %next = OpIAdd %int %i %one %more = OpIAdd %int %sum {operand}
            OpBranch %loop %end = OpLabel OpStore %p %sum"
        ))
    };
    let name = "value from a loop's body in its continue block";
    assert_rewritten_away(name, &with("%i"));
    let trigger = Trigger::read(name).unwrap();
    assert!(!trigger.is_in(&Scene::new(&with("%five")).unwrap()));
}

#[test]
fn the_test_of_a_loop_of_one_block_is_stored_too() {
    let module = shader(
        "OpBranch %loop %loop = OpLabel %i = OpPhi %int %zero %entry %next %loop
        %next = OpIAdd %int %i %one %again = OpSLessThan %bool %i %five
        OpLoopMerge %end %loop None OpBranchConditional %again %loop %end
        %end = OpLabel OpStore %p %next",
    );
    assert_rewritten_away("test on a back edge", &module);
}

/// The meaning must stay.
fn assert_rewritten_away(name: &str, module: &[u32]) {
    let (trigger, mut compiler) = (Trigger::read(name).unwrap(), Compiler::with(&[]));
    let detour = Detour::round([trigger.clone()]);
    let rewritten = detour
        .apply(module, &mut |it| compiler.is_valid(it))
        .unwrap();
    assert!(!trigger.is_in(&Scene::new(&rewritten).unwrap()), "{name}");
    let verdict = Oracle::new(&Shader::from_words(module).unwrap()).verdict(&rewritten);
    assert!(matches!(verdict, Ok(Verdict::Same)), "{name}: {verdict:?}");
}

#[test]
fn a_uniform_buffer_is_told_from_a_storage_buffer_of_its_shape() {
    let module = assemble(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %stored BufferBlock OpMemberDecorate %stored 0 Offset 0
        OpDecorate %given Block OpMemberDecorate %given 0 Offset 0
        OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 0
        OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 1
        %void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 1 %zero = OpConstant %int 0
        %stored = OpTypeStruct %int %given = OpTypeStruct %int %to_int = OpTypePointer Uniform %int
        %to_stored = OpTypePointer Uniform %stored %to_given = OpTypePointer Uniform %given
        %out = OpVariable %to_stored Uniform %in = OpVariable %to_given Uniform
        %main = OpFunction %void None %fn %entry = OpLabel
        %p = OpAccessChain %to_int %in %zero %q = OpAccessChain %to_int %out %zero
        %a = OpLoad %int %p OpStore %q %a OpReturn OpFunctionEnd"#,
        (1, 0),
    ).unwrap();
    assert_rewritten_away("uniform and storage buffer of one shape", &module);
}

#[test]
fn a_layout_is_packed_only_where_it_has_room_to_spare() {
    let with = |[vector, array, stride, matrix, columns]: [u32; 5]| {
        let text = format!(
            r#"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
            OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset {vector}
            OpMemberDecorate %block 2 Offset {array} OpDecorate %array ArrayStride {stride}
            OpMemberDecorate %block 3 Offset {matrix} OpMemberDecorate %block 3 RowMajor
            OpMemberDecorate %block 3 MatrixStride {columns}
            %float = OpTypeFloat 32 %uint = OpTypeInt 32 0 %two = OpConstant %uint 2
            %vec3 = OpTypeVector %float 3 %array = OpTypeArray %float %two
            %matrix = OpTypeMatrix %vec3 2 %block = OpTypeStruct %float %vec3 %array %matrix"#
        );
        assemble(&text, (1, 3)).unwrap()
    };
    let triggers = [
        "gap before a member",
        "wide array stride",
        "wide matrix stride",
    ];
    let detour = Detour::round(triggers.map(|it| Trigger::read(it).unwrap()));
    let (tight, loose) = (with([16, 28, 4, 40, 8]), with([32, 64, 16, 128, 16]));
    assert_eq!(detour.apply(&tight, &mut |_| true), None);
    let numbers = |module: &[u32]| {
        let lines = Listing::read(module).unwrap().lines.into_iter();
        let lines = lines.filter(|it| decoration_of(it).is_some());
        Vec::from_iter(lines.filter_map(|it| Some(it.operands.last()?.word())))
    };
    let packed = detour.apply(&loose, &mut |_| true).unwrap();
    assert_eq!(numbers(&packed), numbers(&tight));
}

#[test]
fn a_null_that_folding_would_put_within_a_constant_counts_as_there() {
    for made in [
        "OpCompositeConstruct %pair %a %null",
        "OpCompositeInsert %pair %null %plain 1",
    ] {
        let body = format!("%v = {made} %r = OpCompositeExtract %int %v 1 OpStore %p %r");
        assert_rewritten_away("null within a constant", &shader(&body));
    }
}

#[test]
fn a_constant_that_a_phi_takes_counts_only_if_it_is_computed() {
    let with = |operand| {
        shader(&format!(
            "%least = OpExtInst %int %glsl SMin %five {operand} %is_less = OpSLessThan %bool %a %b
            OpSelectionMerge %end None OpBranchConditional %is_less %then %end
            %then = OpLabel OpBranch %end
            %end = OpLabel %either = OpPhi %int %least %then %zero %entry OpStore %p %either"
        ))
    };
    let name = "phi of a computed constant";
    assert_rewritten_away(name, &with("%one"));
    let trigger = Trigger::read(name).unwrap();
    assert!(!trigger.is_in(&Scene::new(&with("%a")).unwrap()));
}

#[test]
fn an_insert_counts_only_where_it_writes_into_what_another_inserted() {
    let with = |row| {
        shader(&format!(
            "%both = OpCompositeConstruct %pair %a %b %first = OpCompositeInsert %rows %both %blank 1
            %other = OpCompositeInsert %rows %a %first 3 1
            %last = OpCompositeInsert %rows %five %other {row} 0
            %x = OpCompositeExtract %int %last 1 0 %y = OpCompositeExtract %int %last 1 1
            OpStore %p %y OpStore %q %x"
        ))
    };
    let name = "insert into an inserted part";
    assert_rewritten_away(name, &with(1));
    let trigger = Trigger::read(name).unwrap();
    assert!(!trigger.is_in(&Scene::new(&with(2)).unwrap()));
}

#[test]
fn a_form_that_spans_instructions_can_be_taken_out_of_synthesised_shaders() {
    let names = [
        "sparse lookup",
        "subgroup result on one side of a choice",
        "debug name",
        "whole array set to a constant",
        "null within a constant",
        "logic on vectors",
        "pointer or image from another block",
        "array layer",
        "atomic of the other signedness",
        "geometry of scalars",
        "integer output without Flat",
    ];
    let mut left = Vec::from(names.map(|it| Trigger::read(it).unwrap()));
    for seed in 0..300 {
        let shader = crate::Synthesizer::new().synthesize(seed).unwrap();
        let scene = Scene::new(&shader.to_words()).unwrap();
        for trigger in left.extract_if(.., |it| it.is_in(&scene)) {
            let is_valid = &mut |it: &[u32]| is_valid(it, shader.environment());
            let without = Detour::round([trigger.clone()]).apply(&shader.to_words(), is_valid);
            let without = without.unwrap_or_else(|| panic!("{trigger}, seed {seed}"));
            assert!(!trigger.is_in(&Scene::new(&without).unwrap()), "{trigger}");
            if trigger.lead.evidence() == Evidence::Strong {
                assert_eq!(Oracle::with_seeds(&shader, 0..2).compare(&without), Ok(()));
            }
        }
        if left.is_empty() {
            break;
        }
    }
    assert_eq!(left, []);
}

/// Only then does a cure show that the compiler minds the form, and a second fault stay in sight.
#[test]
fn each_rewrite_that_counts_as_strong_evidence_keeps_the_meaning() {
    let mut rewritten = std::collections::BTreeSet::new();
    for (seed, (name, original)) in Corpus::built_in().iter().enumerate() {
        let variant = Generator::new().steps(25).generate(original, seed as u64);
        let scene = Scene::new(variant.words()).unwrap();
        let has_equivalent =
            |at| equivalents::equivalent(&mut draft::Draft::new(&scene), at).is_some();
        let lines = scene.work().filter(|it| has_equivalent(it.0));
        let bare = lines.map(|it| Application::new(vec![scene.operation(it.1)], Vec::new()));
        let veiled = [
            "IAdd(_, constant)",
            "Phi(constant)",
            "CompositeExtract(Load)",
        ]
        .map(Application::read);
        let features = Mark::all_in(&scene)
            .into_iter()
            .filter(|it| it.evidence() == Evidence::Strong && !matches!(it, Mark::Decoration(_)));
        let patterns = bare
            .chain(veiled.into_iter().flatten())
            .map(Mark::Expression);
        let marks = features.chain(patterns).filter(|it| it.is_in(&scene));
        let new = Vec::from_iter(marks.filter(|it| rewritten.insert(it.to_string())));
        for mark in new {
            let is_valid = &mut |it: &[u32]| is_valid(it, original.environment());
            let module =
                Detour::round(Trigger::of([mark.clone()])).apply(variant.words(), is_valid);
            let module = module.unwrap_or_else(|| panic!("{name}: {mark}"));
            let before = original.stand_in(variant.words()).unwrap();
            let verdict = Oracle::with_seeds(&before, 0..2).verdict(&module);
            assert!(
                matches!(verdict, Ok(Verdict::Same | Verdict::Inconclusive(_))),
                "{name}: {mark}: {verdict:?}"
            );
        }
    }
    assert!(rewritten.len() > 40, "{rewritten:?}");
}
