use crate::transform::fixture::{Fixture, Parts};
use crate::transform::prelude::*;

fn flatten(true_branch_first: bool) -> wire::FlattenConditionalBranch {
    wire::FlattenConditionalBranch {
        header_block_id: 20,
        true_branch_first,
        ..Default::default()
    }
}

/// %20 branches to the arm %21 or straight to %22. Overflow ids start at %50.
fn branching(targets: &str, arm: &str, join: &str) -> Parts {
    Fixture::with_main(&format!(
        "%49 = OpVariable %16 Function %10
         OpSelectionMerge %22 None  OpBranchConditional %8 {targets}
         %21 = OpLabel  {arm}  OpBranch %22
         %22 = OpLabel  {join}  OpReturn"
    ))
}

fn when_true(arm: &str, join: &str) -> Parts {
    branching("%21 %22", arm, join)
}

#[test]
fn a_select_follows_the_edges_and_not_the_order_of_pairs() {
    for phi in ["%10 %21 %11 %20", "%11 %20 %10 %21"] {
        for (targets, values) in [("%21 %22", "%10 %11"), ("%22 %21", "%11 %10")] {
            branching(targets, "", &format!("%30 = OpPhi %5 {phi}"))
                .build()
                .applies(flatten(true))
                .holds(&format!("%30 = OpSelect %5 %8 {values}"));
        }
    }
}

#[test]
fn effects_stay_on_their_own_side() {
    let mut fixture = Fixture::with_main(
        "%49 = OpVariable %16 Function %10
         OpSelectionMerge %23 None  OpBranchConditional %8 %21 %22
         %21 = OpLabel  %30 = OpPhi %5 %11 %20  OpStore %49 %30  OpBranch %23
         %22 = OpLabel  %31 = OpLoad %5 %49  OpBranch %23
         %23 = OpLabel  OpReturn",
    )
    .build();
    fixture.applies(flatten(false)).holds(
        "OpBranch %22
         %22 = OpLabel  OpSelectionMerge %52 None  OpBranchConditional %8 %55 %53
         %53 = OpLabel  %54 = OpLoad %5 %49  OpBranch %52
         %55 = OpLabel  %56 = OpCopyObject %5 %10  OpBranch %52
         %52 = OpLabel  %31 = OpPhi %5 %54 %53 %56 %55  OpBranch %21
         %21 = OpLabel  %30 = OpPhi %5 %11 %52
         OpSelectionMerge %50 None  OpBranchConditional %8 %51 %50
         %51 = OpLabel  OpStore %49 %30  OpBranch %50
         %50 = OpLabel  OpBranch %23",
    );
    assert!(fixture.cx.is_irrelevant(Id(56)));
}

#[test]
fn without_a_zero_the_placeholder_is_undefined() {
    when_true("%30 = OpLoad %40 %42", "")
        .globals(
            "%40 = OpTypeVector %5 2  %41 = OpTypePointer Private %40
             %42 = OpVariable %41 Private",
        )
        .build()
        .risks(flatten(true), "undefined placeholder")
        .holds("%54 = OpUndef %40");
}

#[test]
fn facts_that_would_stop_holding_prevent_it() {
    let with = |fact: fn(&mut Context), reason| {
        let mut fixture = when_true("%30 = OpCopyObject %5 %10", "").build();
        fact(&mut fixture.cx);
        fixture.refuses(flatten(true), reason);
    };
    with(|cx| cx.mark_irrelevant(Id(8), Trust::Trusted), "disagree");
    with(
        |cx| cx.add_synonym(Id(30), Id(10), Trust::Trusted),
        "synonym",
    );
    with(|cx| cx.mark_dead(Id(21)), "dead block");
}

#[test]
fn divisions_derivatives_and_decorations_are_risky() {
    let mut division = when_true("%30 = OpSDiv %5 %11 %10", "").build();
    division.risks(flatten(true), "guard");
    let mut derivative = when_true("%30 = OpDPdx %7 %15", "").fragment().build();
    derivative.risks(flatten(true), "run together");
    when_true("%30 = OpExtInst %7 %40 Fma %15 %15 %15", "")
        .preamble("%40 = OpExtInstImport \"GLSL.std.450\"")
        .annotations("OpDecorate %30 NoContraction")
        .build()
        .risks(flatten(true), "decoration");
}

#[test]
fn no_phi_carries_a_loaded_sampler() {
    when_true("%30 = OpLoad %40 %42", "")
        .universal()
        .globals(
            "%40 = OpTypeSampler  %41 = OpTypePointer UniformConstant %40
             %42 = OpVariable %41 UniformConstant",
        )
        .build()
        .refuses(flatten(true), "no phi can carry");
}

#[test]
fn a_third_way_into_the_join_prevents_it() {
    let join = "%30 = OpPhi %5 %10 %23 %10 %21 %11 %20  OpReturn
                %23 = OpLabel  OpBranch %22  %24 = OpLabel";
    let mut fixture = when_true("", join).build();
    fixture.refuses(flatten(true), "parent outside");
}

#[test]
fn the_merge_instruction_stays_while_a_break_needs_it() {
    Fixture::with_main(
        "OpSelectionMerge %23 None  OpBranchConditional %8 %21 %21
         %21 = OpLabel  OpBranchConditional %8 %22 %23
         %22 = OpLabel  OpBranch %23
         %23 = OpLabel  OpReturn",
    )
    .build()
    .refuses(flatten(true), "breaks out");
}

#[test]
fn entering_a_single_block_loop_is_no_continue() {
    Fixture::with_main(
        "OpSelectionMerge %23 None  OpBranchConditional %8 %21 %21
         %21 = OpLabel  OpBranchConditional %8 %22 %23
         %22 = OpLabel  OpLoopMerge %24 %22 None  OpBranchConditional %8 %24 %22
         %24 = OpLabel  OpBranch %23
         %23 = OpLabel  OpReturn",
    )
    .build()
    .refuses(flatten(true), "breaks out");
}

#[test]
fn selects_follow_the_version_of_the_module() {
    let of_type = |ty: &str| {
        when_true("", "%30 = OpPhi %40 %41 %21 %41 %20")
            .globals(&format!("%40 = {ty}  %41 = OpConstantNull %40"))
    };
    let with_selector = wire::FlattenConditionalBranch {
        fresh_id_for_bvec2_selector: 100,
        ..flatten(true)
    };
    let (vector, structure) = (of_type("OpTypeVector %5 2"), of_type("OpTypeStruct %5"));
    structure.build().refuses(flatten(true), "OpSelect cannot");
    structure.version(1, 4).build().applies(flatten(true));
    (vector.clone().version(1, 4).build())
        .refuses(with_selector.clone(), "type of a selector")
        .applies(flatten(true));
    (vector.globals("%42 = OpTypeVector %4 2").build())
        .refuses(flatten(true), "vector condition")
        .applies(with_selector)
        .holds("%100 = OpCompositeConstruct %42 %8 %8  %30 = OpSelect %40 %100 %41 %41");
}
