use crate::transform::fixture::{Fixture, Parts, pairs};
use crate::transform::prelude::*;

/// The header is %100 and the merge block %101. Overflow ids give the rest, from %102.
fn duplicate(entry_block_id: u32, exit_block_id: u32) -> wire::DuplicateRegionWithSelection {
    wire::DuplicateRegionWithSelection {
        new_entry_fresh_id: 100,
        merge_label_fresh_id: 101,
        condition_id: 8,
        entry_block_id,
        exit_block_id,
        ..Default::default()
    }
}

/// The block %21, and then %22.
fn line(inside: &str, after: &str) -> Parts {
    Fixture::with_main(&format!(
        "%39 = OpVariable %16 Function  OpBranch %21
         %21 = OpLabel  {inside}  OpBranch %22
         %22 = OpLabel  {after}  OpReturn"
    ))
}

const SUM: &str = "%30 = OpIAdd %5 %10 %11";

#[test]
fn a_phi_takes_over_the_name_and_the_later_uses() {
    line(SUM, "%31 = OpPhi %5 %30 %21")
        .annotations("OpName %30 \"sum\"")
        .build()
        .applies(duplicate(21, 21))
        .holds("OpName %104 \"sum\"")
        .holds(
            "OpBranch %100
             %100 = OpLabel  OpSelectionMerge %101 None  OpBranchConditional %8 %21 %102
             %21 = OpLabel  %30 = OpIAdd %5 %10 %11  OpBranch %101
             %102 = OpLabel  %103 = OpIAdd %5 %10 %11  OpBranch %101
             %101 = OpLabel  %104 = OpPhi %5 %30 %21 %103 %102  OpBranch %22
             %22 = OpLabel  %31 = OpPhi %5 %104 %101",
        );
}

#[test]
fn surplus_entries_are_ignored() {
    let step = wire::DuplicateRegionWithSelection {
        original_id_to_duplicate_id: pairs(&[(30, 90), (10, 91), (5, 92)]),
        ..duplicate(21, 21)
    };
    let mut fixture = line(SUM, "").build();
    fixture.applies(step).holds("%90 = OpIAdd %5 %10 %11");
}

#[test]
fn the_condition_is_a_value_from_before_the_region() {
    let on = |condition_id| wire::DuplicateRegionWithSelection {
        condition_id,
        ..duplicate(21, 21)
    };
    line("%30 = OpLogicalNot %4 %8", "")
        .globals("%40 = OpUndef %4")
        .build()
        .refuses(on(30), "not available")
        .refuses(on(1), "not a value")
        .risks(on(40), "undefined");
}

#[test]
fn what_no_phi_can_carry_stays_inside() {
    let sampler = |after| {
        let parts = line("%30 = OpUndef %40", after);
        parts.globals("%40 = OpTypeSampler").build()
    };
    sampler("")
        .applies(duplicate(21, 21))
        .holds("%101 = OpLabel  OpBranch %22");
    sampler("%31 = OpCopyObject %40 %30").refuses(duplicate(21, 21), "no phi can carry");
    line("%30 = OpAccessChain %16 %39", "OpStore %30 %10")
        .preamble("OpCapability VariablePointers")
        .build()
        .refuses(duplicate(21, 21), "no phi can carry");
}

#[test]
fn an_acceleration_structure_gets_a_phi_only_outside_vulkan() {
    let parts = line("%30 = OpUndef %40", "")
        .preamble("OpCapability RayQueryKHR  OpExtension \"SPV_KHR_ray_query\"")
        .globals("%40 = OpTypeAccelerationStructureKHR");
    parts.build().refuses(duplicate(21, 21), "acceleration");
    let mut universal = parts.universal().build();
    universal.applies(duplicate(21, 21)).holds("OpPhi %40");
}

#[test]
fn a_region_holds_all_that_its_exit_post_dominates() {
    Fixture::with_main(
        "OpBranch %21
         %21 = OpLabel  OpLoopMerge %25 %24 None  OpBranch %22
         %22 = OpLabel  OpBranchConditional %9 %23 %25
         %23 = OpLabel  OpBranch %24
         %24 = OpLabel  OpBranch %21
         %25 = OpLabel  OpReturn",
    )
    .build()
    .refuses(duplicate(22, 22), "back to its exit")
    .applies(duplicate(23, 23));
}

#[test]
fn decorations_neither_misfit_nor_vanish_unnoticed() {
    line(SUM, "OpStore %39 %30")
        .version(1, 4)
        .annotations("OpDecorate %30 NoSignedWrap")
        .build()
        .refuses(duplicate(21, 21), "no phi can carry");
    line("%30 = OpFAdd %7 %14 %15", "")
        .annotations("OpDecorate %30 NoContraction")
        .build()
        .risks(duplicate(21, 21), "decoration");
}

#[test]
fn a_derivative_needs_a_relevant_condition() {
    let mut fixture = line("%30 = OpDPdx %7 %15", "").fragment().build();
    fixture.clone().applies(duplicate(21, 21));
    fixture.cx.mark_irrelevant(Id(8), Trust::Trusted);
    fixture.risks(duplicate(21, 21), "between invocations");
}

#[test]
fn unreachable_blocks_neither_enter_the_region_nor_see_its_phis_early() {
    let with_stray = |stray: &str| {
        Fixture::with_main(&format!(
            "OpBranch %21
             %21 = OpLabel  {SUM}  OpBranch %22
             %23 = OpLabel  {stray}
             %22 = OpLabel  OpReturn"
        ))
        .build()
    };
    with_stray("OpBranch %22").refuses(duplicate(21, 22), "second way in");
    with_stray("%31 = OpSNegate %5 %30  OpReturn").refuses(duplicate(21, 22), "before its phi");
}

#[test]
fn a_loop_is_wholly_in_or_out_and_the_exit_need_not_be_last() {
    Fixture::with_main(
        "OpBranch %21
         %21 = OpLabel  OpBranch %22
         %22 = OpLabel  OpLoopMerge %25 %24 None  OpBranchConditional %9 %23 %25
         %25 = OpLabel  OpReturn
         %23 = OpLabel  OpBranch %24
         %24 = OpLabel  OpBranch %22",
    )
    .build()
    .refuses(duplicate(22, 25), "one predecessor")
    .refuses(duplicate(21, 22), "cannot end there")
    .refuses(duplicate(23, 24), "crosses")
    .refuses(duplicate(25, 25), "crosses")
    .refuses(duplicate(21, 23), "can be left")
    .applies(duplicate(21, 25))
    .holds("%104 = OpLabel  OpBranch %101  %101 = OpLabel  OpReturn  %105 = OpLabel");
}
