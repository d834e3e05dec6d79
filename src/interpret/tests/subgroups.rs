//! Subgroup operations, and who takes part in them.

use super::launches::{assert_judged, launched};
use super::shaders::{Source, values};
use super::*;
use crate::interpret::compare::compare_observed;
use crate::interpret::program::Program;

/// Invocations 0 to 3 have `%v` = 5, 3, 1, 7, `%odd` and `%low`, and each stores `%x`.
fn storing(body: &str) -> Source {
    Source::compute(&format!(
        "%six = OpIMul %uint %id 6u; %sum = OpIAdd %uint %six 5u; %v = OpBitwiseAnd %uint %sum 7u
        %bit = OpBitwiseAnd %uint %id 1u; %odd = OpIEqual %bool %bit 1u; %low = OpULessThan %bool %id 2u
        {body}; OpStore %mine %x"
    ))
    .with("", "%uvec4 = OpTypeVector %uint 4")
}

fn in_subgroups_of(size: u32, source: &Source) -> String {
    values(&launched(source, |it| it.subgroup_size == size))
}

fn with_mode(source: Source, mode: &str) -> Source {
    let head = source
        .head
        .replace("OpName", &format!("OpExecutionMode %main {mode}; OpName"));
    Source { head, ..source }
}

#[test]
fn each_operation_gives_what_the_specification_says() {
    let cases = [
        ("IAdd %uint 3u Reduce %v", 4, "16 16 16 16"),
        ("IAdd %uint 3u Reduce %v", 2, "8 8 8 8"),
        ("IAdd %uint 3u Reduce %v", 1, "5 3 1 7"),
        ("IAdd %uint 3u InclusiveScan %v", 8, "5 8 9 16"),
        ("IMul %uint 3u ExclusiveScan %v", 4, "1 5 15 15"),
        ("UMin %uint 3u ClusteredReduce %v 2u", 4, "3 3 1 1"),
        ("UMax %uint 3u ExclusiveScan %v", 2, "0 5 0 1"),
        ("SMin %uint 3u ExclusiveScan %v", 4, "2147483647 5 3 1"),
        ("SMax %uint 3u ExclusiveScan %v", 4, "2147483648 5 5 5"),
        (
            "BitwiseAnd %uint 3u ExclusiveScan %v",
            4,
            "4294967295 5 1 1",
        ),
        ("BitwiseOr %uint 3u InclusiveScan %v", 4, "5 7 7 7"),
        ("BitwiseXor %uint 3u InclusiveScan %v", 4, "5 6 7 0"),
        ("BroadcastFirst %uint 3u %v", 2, "5 5 1 1"),
        ("Broadcast %uint 3u %v 3u", 4, "7 7 7 7"),
        (
            "Broadcast %uint 3u %v %bit",
            4,
            "undefined undefined undefined undefined",
        ),
        ("Shuffle %uint 3u %v %v", 8, "undefined 7 3 undefined"),
        ("ShuffleXor %uint 3u %v 3u", 4, "7 1 3 5"),
        ("ShuffleUp %uint 3u %v 1u", 4, "undefined 5 3 1"),
        ("ShuffleDown %uint 3u %v 1u", 2, "3 undefined 7 undefined"),
        ("RotateKHR %uint 3u %v 1u", 4, "3 1 7 5"),
        ("RotateKHR %uint 3u %v 1u 2u", 4, "3 5 7 1"),
    ];
    for (operation, size, expected) in cases {
        let source = storing(&format!("%x = OpGroupNonUniform{operation}"));
        assert_eq!(in_subgroups_of(size, &source), expected, "{operation}");
    }
    let of_quads = [
        ("QuadBroadcast", "2u", "1 1 1 1"),
        ("QuadSwap", "0u", "3 5 7 1"),
        ("QuadSwap", "1u", "1 7 5 3"),
    ];
    for (operation, operand, expected) in of_quads {
        let source = storing(&format!(
            "%x = OpGroupNonUniform{operation} %uint 3u %v {operand}"
        ));
        assert_eq!(source.values(), expected, "{operation}");
    }
}

#[test]
fn votes_and_ballots() {
    let ballot = "%mask = OpGroupNonUniformBallot %uvec4 3u %odd";
    let votes = [
        ("Elect %bool 3u", 2, "1 0 1 0"),
        ("All %bool 3u %low", 2, "1 1 0 0"),
        ("Any %bool 3u %low", 4, "1 1 1 1"),
        ("AllEqual %bool 3u %low", 2, "1 1 1 1"),
        ("AllEqual %bool 3u %low", 4, "0 0 0 0"),
        ("LogicalXor %bool 3u InclusiveScan %odd", 4, "0 1 1 0"),
        ("InverseBallot %bool 3u %mask", 4, "0 1 0 1"),
        ("BallotBitExtract %bool 3u %mask 3u", 4, "1 1 1 1"),
    ];
    for (operation, size, expected) in votes {
        let body =
            format!("{ballot}; %b = OpGroupNonUniform{operation}; %x = OpSelect %uint %b 1u 0u");
        assert_eq!(
            in_subgroups_of(size, &storing(&body)),
            expected,
            "{operation}"
        );
    }
    let counts = [
        ("CompositeExtract %uint %mask 0", "10 10 10 10"),
        (
            "GroupNonUniformBallotBitCount %uint 3u Reduce %mask",
            "2 2 2 2",
        ),
        (
            "GroupNonUniformBallotBitCount %uint 3u InclusiveScan %mask",
            "0 1 1 2",
        ),
        (
            "GroupNonUniformBallotBitCount %uint 3u ExclusiveScan %mask",
            "0 0 1 1",
        ),
        ("GroupNonUniformBallotFindLSB %uint 3u %mask", "1 1 1 1"),
        ("GroupNonUniformBallotFindMSB %uint 3u %mask", "3 3 3 3"),
    ];
    for (operation, expected) in counts {
        let source = storing(&format!("{ballot}; %x = Op{operation}"));
        assert_eq!(in_subgroups_of(128, &source), expected, "{operation}");
    }
}

#[test]
fn built_ins_describe_the_subgroups() {
    let cases = [
        ("SubgroupSize", "2 2 2 2"),
        ("SubgroupId", "0 0 1 1"),
        ("NumSubgroups", "2 2 2 2"),
        ("SubgroupLocalInvocationId", "0 1 0 1"),
        ("SubgroupEqMask", "1 2 1 2"),
        ("SubgroupGeMask", "3 2 3 2"),
        ("SubgroupLtMask", "0 1 0 1"),
    ];
    for (built_in, expected) in cases {
        let decoration = format!("OpDecorate %in BuiltIn {built_in}");
        let source =
            storing("%x = OpLoad %uint %in").with(&decoration, "%in = OpVariable %input Input");
        assert_eq!(in_subgroups_of(2, &source), expected, "{built_in}");
    }
}

#[test]
fn small_integers_stay_certain_at_relaxed_precision() {
    let halved = |value: &str| {
        storing(&format!(
            "%y = OpShiftRightLogical %uint {value} 1u; %x = OpBitcast %uint %y"
        ))
        .with(
            "OpDecorate %x RelaxedPrecision; OpDecorate %y RelaxedPrecision",
            "",
        )
    };
    assert_judged(
        &halved("%id"),
        &storing("%x = OpCopyObject %uint 9u"),
        "different",
    );
    assert_judged(
        &halved("65536u"),
        &storing("%x = OpCopyObject %uint 0u"),
        "inconclusive",
    );
}

const SUM: &str = "OpGroupNonUniformIAdd %uint 3u Reduce %v";

/// The odd invocations get `%then`, and the others 0.
fn if_odd(before: &str, then: &str) -> Source {
    storing(&format!(
        "{before}; OpSelectionMerge %end None; OpBranchConditional %odd %a %end; %a = OpLabel
        %then = {then}; OpBranch %end; %end = OpLabel; %x = OpPhi %uint %then %a 0u %entry"
    ))
}

#[test]
fn invocations_part_at_a_branch_and_meet_at_its_merge() {
    assert_eq!(in_subgroups_of(4, &if_odd("", SUM)), "0 10 0 10");
    let after = storing(&format!(
        "OpSelectionMerge %end None; OpBranchConditional %odd %a %end; %a = OpLabel; %y = {SUM}
        OpBranch %end; %end = OpLabel; %x = {SUM}"
    ));
    assert_eq!(in_subgroups_of(4, &after), "16 16 16 16");
    assert_judged(
        &after,
        &storing("%x = OpGroupNonUniformIAdd %uint 3u InclusiveScan %v"),
        "different",
    );
}

#[test]
fn each_iteration_of_a_loop_has_its_own_invocations() {
    let source = storing(&format!(
        "OpBranch %loop; %loop = OpLabel; %i = OpPhi %uint 0u %entry %j %next; OpLoopMerge %end %next None
        OpBranch %body; %body = OpLabel; %last = {SUM}; %done = OpIEqual %bool %i %id
        OpBranchConditional %done %end %next; %next = OpLabel; %j = OpIAdd %uint %i 1u; OpBranch %loop
        %end = OpLabel; %all = {SUM}; %high = OpIMul %uint %all 100u; %x = OpIAdd %uint %high %last"
    ));
    assert_eq!(in_subgroups_of(4, &source), "1616 1611 1608 1607");
}

#[test]
fn open_reconvergence_excuses_only_the_first_module() {
    let (inside, hoisted) = (
        if_odd("", SUM),
        if_odd(&format!("%y = {SUM}"), "OpCopyObject %uint %y"),
    );
    let open = launched(&inside, |it| it.subgroup_size == 4);
    let program = Program::of_copy(&hoisted.module());
    let entry = program.module().entry_points().next().unwrap();
    let other = machine::run_like(&program, entry, &open).observed;
    let verdict = compare_observed(&open.observed, &other, Mode::Refinement, &open.declared);
    assert!(
        matches!(verdict, Verdict::Inconclusive(Inconclusive::Scheduling(_))),
        "{verdict}"
    );
    assert_judged(&hoisted, &inside, "different");
    let maximal = |source: &Source| with_mode(source.clone(), "MaximallyReconvergesKHR");
    assert_judged(&maximal(&inside), &maximal(&hoisted), "different");
    assert_judged(
        &maximal(&inside),
        &inside,
        "different: only the first has the execution mode",
    );
    assert_judged(&maximal(&hoisted), &hoisted, "same");
}

#[test]
fn an_invocation_that_is_alone_in_a_branch_has_only_one_result() {
    let if_first = |mut source: Source| {
        source.body = source
            .body
            .replace("Conditional %odd", "Conditional %is_first");
        source
    };
    let hoisted = if_odd(&format!("%y = {SUM}"), "OpCopyObject %uint %y");
    assert_judged(&if_first(if_odd("", SUM)), &if_first(hoisted), "different");
}

#[test]
fn a_divergent_return_from_a_call_promises_nothing() {
    let after_call = |operation: &str| {
        let mut source = storing(&format!(
            "%r = OpFunctionCall %void %f %odd; %x = {operation}"
        ))
        .with("", "%test = OpTypeFunction %void %bool");
        source.functions =
            "%f = OpFunction %void None %test; %c = OpFunctionParameter %bool; %l = OpLabel
            OpSelectionMerge %m None; OpBranchConditional %c %t %m; %t = OpLabel; OpReturn
            %m = OpLabel; OpReturn; OpFunctionEnd"
                .into();
        source
    };
    assert_eq!(in_subgroups_of(4, &after_call(SUM)), "16 16 16 16");
    assert_judged(
        &after_call(SUM),
        &after_call("OpCopyObject %uint %v"),
        "inconclusive",
    );
}

#[test]
fn subgroups_excuse_no_device_that_forms_them_as_the_interpreter_does() {
    let is_blamed = |census| {
        let sent = storing(&format!("%x = {SUM}")).sent();
        matches!(
            sent.verdict_with_census(12345, census),
            Verdict::Different(_)
        )
    };
    assert!(is_blamed([8, 1, 0]));
    for census in [[4, 1, 0], [12, 1, 0], [8, 2, 0], [8, 1, 3], [0; 3]] {
        assert!(!is_blamed(census), "{census:?}");
    }
}

#[test]
fn a_device_may_form_other_subgroups() {
    let sent = storing(&format!("%x = {SUM}")).sent();
    assert_eq!(sent.run.draw.launch.subgroup_size, 8);
    let verdict = sent.verdict_on(sent.untouched());
    assert!(
        matches!(verdict, Verdict::Inconclusive(Inconclusive::Subgroups(_))),
        "{verdict}"
    );
}

fn with_buffers(index: &str, decoration: &str) -> Source {
    Source::compute(&format!("%p = OpAccessChain %word %all {index} 0u %id; OpStore %p %id")).with(
        &format!("OpDecorate %all Binding 2; {decoration}"),
        "%All = OpTypeArray %Data 4u; %P = OpTypePointer StorageBuffer %All; %all = OpVariable %P StorageBuffer",
    )
}

#[test]
fn a_divergent_descriptor_must_be_non_uniform() {
    let (plain, decorated) = (
        with_buffers("%id", ""),
        with_buffers("%id", "OpDecorate %p NonUniform"),
    );
    assert_eq!(
        plain.stop(),
        Some(UndefinedBehaviour::DivergentDescriptor.into())
    );
    assert_judged(&decorated, &decorated, "same");
    assert_judged(
        &decorated,
        &plain,
        "different: only the second has undefined behaviour",
    );
    let uniform = |decoration| {
        let mut source = with_buffers("%zero", decoration);
        source.body = source
            .body
            .replace("%p =", "%zero = OpUDiv %uint %id 4u; %p =");
        source
    };
    assert_judged(&uniform("OpDecorate %p NonUniform"), &uniform(""), "same");
}
