use super::*;
use crate::transform::fixture::{Fixture, pairs};

fn merge(function_id: u32, fillers: &[(u32, u32)]) -> wire::MergeFunctionReturns {
    wire::MergeFunctionReturns {
        function_id,
        outer_header_id: 100,
        outer_return_id: 101,
        return_val_id: 102,
        any_returnable_val_id: 0,
        return_merging_info: vec![wire::ReturnMergingInfo {
            merge_block_id: 56,
            is_returning_id: 104,
            maybe_return_val_id: 105,
            opphi_to_suitable_id: pairs(fillers),
        }],
        unreachable_continue_id: 103,
    }
}

/// A loop that `%54` returns from, and that `%55` leaves for its merge block `%56`.
const LOOP: &str = "
    OpBranch %52
    %52 = OpLabel OpLoopMerge %56 %55 None OpBranch %53
    %53 = OpLabel OpBranchConditional %9 %54 %55
    %54 = OpLabel OpReturnValue %11
    %55 = OpLabel %60 = OpIAdd %5 %10 %11 OpBranchConditional %9 %52 %56
    %56 = OpLabel %61 = OpPhi %5 %60 %55 OpBranch %57
    %57 = OpLabel";

fn function(body: &str) -> Fixture {
    let text = format!("%50 = OpFunction %5 None %30 %51 = OpLabel {body} OpFunctionEnd");
    let parts = Fixture::empty().globals("%30 = OpTypeFunction %5");
    parts.functions(&text).build()
}

fn after_loop(rest: &str) -> Fixture {
    function(&format!("{LOOP} {rest}"))
}

#[test]
fn a_return_is_relayed_through_the_merge_block() {
    let mut fixture = after_loop("OpReturnValue %61");
    fixture.applies(merge(50, &[(61, 11)]));
    fixture.holds("OpBranch %100 %100 = OpLabel OpLoopMerge %101 %103 None OpBranch %52");
    fixture.holds("%54 = OpLabel OpBranch %56");
    fixture.holds(
        "%56 = OpLabel
         %104 = OpPhi %4 %8 %54 %9 %55
         %105 = OpPhi %5 %11 %54 %10 %55
         %61 = OpPhi %5 %60 %55 %11 %54
         OpBranchConditional %104 %101 %57
         %57 = OpLabel OpBranch %101
         %101 = OpLabel
         %102 = OpPhi %5 %105 %56 %61 %57
         OpReturnValue %102
         %103 = OpLabel OpBranch %100",
    );
}

#[test]
fn a_merge_block_without_an_entry_gets_overflow_ids_and_defaults() {
    let mut message = merge(50, &[]);
    message.withhold_ids(&mut || true);
    let mut fixture = after_loop("OpReturnValue %61");
    fixture.applies(message);
    fixture.holds("%105 = OpPhi %5 %11 %54 %10 %55 %61 = OpPhi %5 %60 %55 %10 %54");
}

#[test]
fn a_filler_is_a_value_on_each_new_edge() {
    let mut fixture = after_loop("OpReturnValue %61");
    fixture.refuses(merge(50, &[(61, 60)]), "new edge");
    fixture.refuses(merge(50, &[(61, 50)]), "not a value");
    fixture.applies(merge(50, &[(61, 999)]));
    fixture.holds("%61 = OpPhi %5 %60 %55 %10 %54");
}

#[test]
fn a_use_after_the_loop_would_lose_its_definition() {
    after_loop("OpReturnValue %60").refuses(merge(50, &[]), "no longer dominate");
    after_loop(
        "OpLoopMerge %59 %58 None OpBranch %58
         %58 = OpLabel %62 = OpCopyObject %5 %60 OpBranchConditional %9 %57 %59
         %59 = OpLabel OpReturnValue %10",
    )
    .refuses(merge(50, &[]), "no longer dominate");
}

#[test]
fn a_name_is_not_a_use() {
    let text = format!("%50 = OpFunction %5 None %30 %51 = OpLabel {LOOP} OpReturnValue %61");
    Fixture::empty()
        .annotations("OpName %60 \"sum\" OpName %55 \"latch\"")
        .globals("%30 = OpTypeFunction %5")
        .functions(&format!("{text} OpFunctionEnd"))
        .build()
        .applies(merge(50, &[]));
}

#[test]
fn a_merge_block_is_reachable_and_bare() {
    let left_by = |branch| {
        function(&format!(
            "OpBranch %52
             %52 = OpLabel OpLoopMerge %56 %55 None {branch}
             %54 = OpLabel OpReturnValue %11
             %55 = OpLabel OpBranch %52
             %56 = OpLabel OpReturnValue %10"
        ))
    };
    left_by("OpBranch %54").refuses(merge(50, &[]), "only by returning");
    left_by("OpBranchConditional %8 %54 %56").refuses(merge(50, &[]), "more than phis");
}

#[test]
fn an_image_cannot_be_merged() {
    Fixture::empty()
        .globals("%30 = OpTypeSampler %31 = OpTypeFunction %30 %30")
        .functions(
            "%50 = OpFunction %30 None %31 %60 = OpFunctionParameter %30
             %51 = OpLabel OpBranch %52 %52 = OpLabel OpReturnValue %60 OpFunctionEnd",
        )
        .build()
        .refuses(merge(50, &[]), "return type");
}

#[test]
fn facts_about_the_merge_block_must_survive() {
    let mut dead = after_loop("OpReturnValue %61");
    dead.cx.mark_dead(Id(56));
    dead.risks(merge(50, &[]), "taken for dead");

    let mut known = after_loop("OpReturnValue %61");
    known.cx.add_synonym(Id(61), Id(11), Trust::Trusted);
    known
        .clone()
        .risks(merge(50, &[(61, 10)]), "known of a phi");
    known.applies(merge(50, &[(61, 11)]));
}

#[test]
fn a_barrier_after_an_early_end_is_risky() {
    let with = |operation| {
        let main = format!(
            "OpBranch %21
             %21 = OpLabel OpSelectionMerge %23 None OpBranchConditional %9 %22 %23
             %22 = OpLabel OpReturn
             %23 = OpLabel {operation} OpReturn"
        );
        Fixture::with_main(&main)
            .preamble("OpCapability GroupNonUniform")
            .globals("%30 = OpConstant %6 2 %31 = OpConstant %6 3")
            .build()
    };
    with("OpControlBarrier %30 %30 %12").risks(merge(1, &[]), "barrier");
    with("%40 = OpGroupNonUniformElect %4 %31").applies(merge(1, &[]));
}

#[test]
fn a_function_is_no_value_to_return() {
    let message = wire::MergeFunctionReturns {
        any_returnable_val_id: 50,
        ..merge(50, &[])
    };
    after_loop("OpReturnValue %61").refuses(message, "not a value");
}

/// The return in `%54` comes to bypass the inner loop, which defines `%60`.
#[test]
fn a_use_would_lose_its_definition_in_a_nested_loop() {
    let returning = |value: u32| {
        function(&format!(
            "OpBranch %52
             %52 = OpLabel OpLoopMerge %56 %55 None OpBranch %53
             %53 = OpLabel OpSelectionMerge %70 None OpBranchConditional %9 %54 %70
             %54 = OpLabel OpReturnValue %11
             %70 = OpLabel OpBranch %71
             %71 = OpLabel OpLoopMerge %74 %73 None OpBranch %72
             %72 = OpLabel %60 = OpIAdd %5 %10 %11 OpBranch %73
             %73 = OpLabel OpBranchConditional %9 %71 %74
             %74 = OpLabel OpBranch %55
             %55 = OpLabel OpBranchConditional %9 %52 %56
             %56 = OpLabel %61 = OpPhi %5 %60 %55 OpBranch %57
             %57 = OpLabel OpReturnValue %{value}"
        ))
    };
    returning(60).refuses(merge(50, &[]), "no longer dominate");
    returning(61).applies(merge(50, &[]));
}
