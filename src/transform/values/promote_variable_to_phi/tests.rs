use super::*;
use crate::transform::fixture::{Fixture, Parts, pairs};

fn step(unwritten_value_id: u32, keeps_redundant_phis: bool) -> wire::PromoteVariableToPhi {
    wire::PromoteVariableToPhi {
        variable_id: 30,
        unwritten_value_id,
        label_to_fresh_phi_id: pairs(&[(21, 100)]),
        keeps_redundant_phis,
    }
}

/// A loop that loads %30 in its header, and has a selection in its body.
fn looping(before: &str, in_arm: &str) -> Parts {
    Fixture::with_main(&format!(
        "%30 = OpVariable %16 Function {before} OpBranch %21
         %21 = OpLabel %31 = OpLoad %5 %30 OpLoopMerge %26 %25 None OpBranchConditional %9 %22 %26
         %22 = OpLabel OpSelectionMerge %24 None OpBranchConditional %8 %23 %24
         %23 = OpLabel %32 = OpIAdd %5 %31 %11 {in_arm} OpBranch %24
         %24 = OpLabel OpBranch %25
         %25 = OpLabel OpBranch %21
         %26 = OpLabel OpReturn"
    ))
}

#[test]
fn values_meet_in_phis() {
    let parts = looping("OpStore %30 %10", "OpStore %30 %32");
    parts.annotations("OpName %30 \"i\"").build().changes(
        step(0, false),
        "- OpName %30 \"i\"
         - %30 = OpVariable %16 Function
         - OpStore %30 %10
         - %31 = OpLoad %5 %30
         + %100 = OpPhi %5 %10 %20 %101 %25
         + %31 = OpCopyObject %5 %100
         - OpStore %30 %32
         + %101 = OpPhi %5 %100 %22 %32 %23",
    );
}

#[test]
fn one_value_needs_no_phi() {
    let unchanged = || looping("%11", "").build();
    (unchanged().applies(step(0, false))).holds("%21 = OpLabel %31 = OpCopyObject %5 %11");
    (unchanged().applies(step(0, true))).holds("%100 = OpPhi %5 %11 %20 %101 %25");
}

#[test]
fn an_unwritten_variable_needs_a_stand_in() {
    looping("", "OpStore %30 %32")
        .globals("%40 = OpUndef %5")
        .build()
        .refuses(step(0, false), "unwritten")
        .refuses(step(12, false), "unwritten")
        .refuses(step(32, false), "unwritten")
        .applies(step(40, false))
        .holds("%100 = OpPhi %5 %40 %20");
}

#[test]
fn refuses_other_uses_and_volatile_accesses() {
    (looping("%10", "%33 = OpCopyObject %16 %30").build()).refuses(step(0, false), "whole");
    (looping("%10", "OpStore %30 %32 Volatile").build()).refuses(step(0, false), "memory operand");
}

#[test]
fn spreading_an_irrelevant_value_is_risky() {
    let mut fixture = looping("OpStore %30 %10", "").build();
    fixture.cx.mark_irrelevant(Id(10), Trust::Trusted);
    fixture.risks(step(0, false), "irrelevant");
}
