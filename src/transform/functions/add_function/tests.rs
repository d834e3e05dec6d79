use std::sync::Arc;

use super::*;
use crate::engine::Corpus;
use crate::ir::spirv::AddressingModel;
use crate::module::validate::disassemble;
use crate::module::wire::Step;
use crate::module::{Environment, Shader, Validator};
use crate::testing::reference;
use crate::transform::fixture::{Fixture, Parts, pairs};
use crate::transform::{Choices, Donor, Donors, OverflowIds, RiskPolicy};

fn recipient() -> Parts {
    Fixture::empty().globals(
        "%17 = OpTypeFunction %5 %5  %18 = OpTypePointer Function %6  %19 = OpConstant %6 2
         %21 = OpTypeArray %5 %19  %22 = OpTypePointer Function %21  %23 = OpConstantNull %21
         %24 = OpTypePointer Private %5  %25 = OpVariable %24 Private %10",
    )
}

/// Function 40, from an integer to an integer. `code` follows its first label.
fn dead(code: &str) -> wire::AddFunction {
    dead_in(recipient(), code)
}

fn dead_in(recipient: Parts, code: &str) -> wire::AddFunction {
    let function = format!(
        "%40 = OpFunction %5 None %17  %41 = OpFunctionParameter %5  %42 = OpLabel {code} OpFunctionEnd"
    );
    let cx = recipient.functions(&function).build().cx;
    let function = cx.function(40).unwrap();
    let blocks = cx.blocks(function).map(|block| body::BodyBlock {
        label: cx.label(block),
        code: cx.body(block).map(|it| cx.instruction(it)).collect(),
    });
    let body = Body {
        definition: cx.instruction(cx.definition(function)),
        parameters: cx
            .parameters(function)
            .map(|it| cx.instruction(it))
            .collect(),
        blocks: blocks.collect(),
    };
    wire::AddFunction {
        instruction: body.encode(),
        ..Default::default()
    }
}

/// With ids for a loop at 50 and an access chain 60.
fn livesafe(code: &str) -> wire::AddFunction {
    wire::AddFunction {
        is_livesafe: true,
        loop_limiter_variable_id: 100,
        loop_limit_constant_id: 19,
        loop_limiter_info: vec![wire::LoopLimiterInfo {
            loop_header_id: 50,
            load_id: 101,
            increment_id: 102,
            compare_id: 103,
            logical_op_id: 104,
            phi_id: vec![10],
        }],
        kill_unreachable_return_value_id: 11,
        access_chain_clamping_info: vec![wire::AccessChainClampingInfo {
            access_chain_id: 60,
            compare_and_select_ids: pairs(&[(105, 106)]),
        }],
        ..dead(code)
    }
}

fn trust(code: &str, irrelevant: Option<u32>) -> Trust {
    let mut fixture = recipient().build();
    if let Some(id) = irrelevant {
        fixture.cx.mark_irrelevant(Id(id), Trust::Trusted);
    }
    fixture
        .applies(livesafe(code))
        .cx
        .facts
        .livesafe(Id(40))
        .unwrap()
}

const LOOP: &str = "OpBranch %50
    %50 = OpLabel  OpLoopMerge %52 %51 None  OpBranchConditional %8 %51 %52
    %51 = OpLabel  OpBranch %50
    %52 = OpLabel  %53 = OpPhi %5 %41 %50  OpReturnValue %53";
const CHAIN: &str = "%43 = OpVariable %22 Function %23  %44 = OpCopyObject %5 %41
    %60 = OpAccessChain %16 %43 %44  OpKill";

#[test]
fn the_blocks_of_a_dead_function_are_dead() {
    let mut fixture = recipient().build();
    let facts = &fixture
        .applies(dead(CHAIN))
        .holds("%43 %44 OpKill OpFunctionEnd")
        .cx
        .facts;
    assert!(facts.is_dead(Id(42)) && facts.livesafe(Id(40)).is_none());
    assert_eq!(facts.irrelevant_pointee(Id(43)), Some(Trust::Trusted));
}

#[test]
fn a_livesafe_function_gets_limits_clamps_and_returns() {
    recipient().build().applies(livesafe(LOOP)).holds(
        "%101 = OpLoad %6 %100  %102 = OpIAdd %6 %101 %13  OpStore %100 %102
         %103 = OpUGreaterThanEqual %4 %101 %19  OpBranchConditional %103 %52 %50
         %52 = OpLabel  %53 = OpPhi %5 %41 %50 %10 %51",
    );
    recipient().build().applies(livesafe(CHAIN)).holds(
        "%105 = OpULessThanEqual %4 %44 %11  %106 = OpSelect %5 %105 %44 %11
         %60 = OpAccessChain %16 %43 %106  OpReturnValue %11",
    );
}

#[test]
fn a_back_edge_without_an_exit_cannot_be_limited() {
    let endless = LOOP.replace(
        "OpLabel  OpBranch %50",
        "OpLabel  OpBranchConditional %8 %50 %50",
    );
    recipient()
        .build()
        .refuses(livesafe(&endless), "cannot be given an exit");
}

#[test]
fn limits_and_clamps_need_relevant_constants_and_steady_indices() {
    assert_eq!([trust(LOOP, None), trust(CHAIN, None)], [Trust::Trusted; 2]);
    for (code, irrelevant) in [(LOOP, 13), (LOOP, 19), (CHAIN, 11)] {
        assert_eq!(trust(code, Some(irrelevant)), Trust::Untrusted);
    }
    assert_eq!(
        trust(&CHAIN.replace("%43 %44", "%43 %41"), None),
        Trust::Untrusted
    );
}

#[test]
fn whatever_may_do_harm_makes_the_fact_untrusted() {
    let trust = |code| trust(&format!("{code} OpReturnValue %10"), None);
    for code in [
        "OpStore %25 %41",
        "OpControlBarrier %19 %19 %12",
        "%43 = OpVariable %16 Function",
        "%43 = OpUndef %5",
        "%43 = OpSDiv %5 %11 %41",
        "%43 = OpBitwiseOr %5 %41 %11  %44 = OpSDiv %5 %41 %43",
        "%43 = OpShiftLeftLogical %5 %11 %41",
        "%43 = OpConvertSToF %7 %41  %44 = OpConvertFToS %5 %43",
    ] {
        assert_eq!(trust(code), Trust::Untrusted, "{code}");
    }
    let masked = "%43 = OpBitwiseAnd %5 %41 %11  %44 = OpShiftLeftLogical %5 %41 %43";
    assert_eq!(trust(masked), Trust::Trusted);
}

#[test]
fn refuses_a_list_that_the_module_or_the_engine_cannot_take() {
    let refuses = |reason, change: &dyn Fn(&mut Vec<wire::Instruction>)| {
        let mut message = dead(LOOP);
        change(&mut message.instruction);
        recipient().build().refuses(message, reason);
    };
    let set = |index: usize, operand: usize, word: u32| {
        move |list: &mut Vec<wire::Instruction>| {
            list[index].input_operand[operand].operand_data = vec![word]
        }
    };
    refuses("not a function", &|list| drop(list.pop()));
    refuses("only terminator", &|list| drop(list.remove(3)));
    refuses("opcode is unknown", &|list| list[3].opcode = 0xFFF0);
    refuses("does not match its type", &set(0, 1, 3));
    refuses("not a block", &set(3, 0, 20));
    refuses("types do not fit", &set(6, 0, 10));
    refuses("not the predecessors", &set(10, 1, 51));
    refuses("does not dominate", &set(10, 0, 53));
    refuses("not defined", &set(11, 0, 99));
    refuses("not a value", &set(11, 0, 1));
}

#[track_caller]
fn assert_valid(cx: &Context, name: &str) {
    let words = cx.to_words();
    if let Err(error) = Validator::built_in().validate(&words, cx.environment) {
        panic!("{name}: {error}\n{}", disassemble(&words).unwrap());
    }
}

fn donated(cx: &Context, donors: Donors, seed: u32) -> Option<(Context, Vec<Step>)> {
    let mut proposer = Proposer::new(cx.clone(), donors, 1000, Vec::new());
    proposer
        .take_step(Kind::AddFunction, Choices::new(seed, seed))
        .then(|| proposer.finish())
}

fn kernel() -> Context {
    let text = "OpCapability Addresses  OpCapability Kernel  OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %1 \"main\"  %2 = OpTypeVoid  %3 = OpTypeFunction %2
        %1 = OpFunction %2 None %3  %4 = OpLabel  OpReturn  OpFunctionEnd";
    Fixture::from_text(text, (1, 0), Environment::universal_for((1, 0))).cx
}

/// Each donor gives to each of a few unlike recipients.
fn donations_are_valid_and_trusted(donors: &Donors) {
    let glsl = || Fixture::empty().preamble("%30 = OpExtInstImport \"GLSL.std.450\"");
    let wide = "OpCapability Int8  OpCapability Int16  OpCapability Int64  OpCapability Float16  OpCapability Float64";
    let recipients = [
        glsl().version(1, 0).build().cx,
        glsl().fragment().version(1, 3).build().cx,
        Fixture::empty().preamble(wide).version(1, 6).build().cx,
        kernel(),
    ];
    let (mut tried, mut given, mut safe) = (0, 0, 0);
    for (index, donor) in donors.iter().enumerate() {
        for recipient in &recipients {
            tried += 1;
            let Some((cx, _)) = donated(recipient, [donor.clone()].into(), tried) else {
                continue;
            };
            assert_valid(&cx, &format!("donor {index}"));
            for &function in cx.facts.livesafe_functions() {
                assert_eq!(
                    cx.facts.livesafe(function),
                    Some(Trust::Trusted),
                    "donor {index}"
                );
            }
            let last = cx.function_id(cx.functions().last().unwrap());
            (given, safe) = (
                given + 1,
                safe + u32::from(cx.facts.livesafe(last).is_some()),
            );
        }
    }
    assert!(
        given * 100 >= tried * 95 && safe * 100 >= given * 40,
        "{tried} {given} {safe}"
    );
}

#[test]
fn the_corpus_donates_to_every_kind_of_recipient() {
    donations_are_valid_and_trusted(&Corpus::built_in().donors());
}

#[test]
#[ignore = "needs the reference material"]
fn real_modules_donate_to_every_kind_of_recipient() {
    let load = |path| Shader::from_bytes(&std::fs::read(path).unwrap()).unwrap();
    let shaders = reference::files("modules", "spv").into_iter().map(load);
    let donors = shaders.map(|it| Donor::Loaded(Arc::clone(it.module())));
    donations_are_valid_and_trusted(&donors.collect());
}

/// Validates every reduction along a path of them to a fixed point, for the first small
/// functions that the seeds give.
fn reductions_are_valid(functions: usize, longest: usize) {
    let recipient = Fixture::empty().fragment().build().cx;
    let run = |step: Step, cx: &mut Context| {
        step.run(cx, &mut { OverflowIds::NONE }, RiskPolicy::Skip)
            .unwrap();
    };
    let donations = (0..).filter_map(|seed| {
        let (_, mut steps) = donated(&recipient, Corpus::built_in().donors(), seed)?;
        let Step::AddFunction(message) = steps.pop()? else {
            return None;
        };
        (20..=longest)
            .contains(&message.instruction.len())
            .then_some((seed, steps, message))
    });
    for (seed, steps, mut message) in donations.take(functions) {
        let mut before = recipient.clone();
        steps.into_iter().for_each(|step| run(step, &mut before));
        let (id, is_livesafe) = (Id(message.instruction[0].result_id), message.is_livesafe);
        for round in seed as usize.. {
            let mut smaller = message.reductions(&before, 0, usize::MAX);
            for (_, candidate) in &smaller {
                let mut cx = before.clone();
                run(candidate.clone().into(), &mut cx);
                assert_valid(&cx, &format!("seed {seed}"));
                assert_eq!(cx.facts.livesafe(id), is_livesafe.then_some(Trust::Trusted));
            }
            // The first few are the boldest, and would end the walk at once.
            message = match smaller.len() {
                0 => break,
                1 => smaller.remove(0).1,
                count => smaller.remove(1 + round % (count - 1).min(6)).1,
            };
        }
        let parameters = message
            .instruction
            .iter()
            .filter(|it| it.opcode == Op::FunctionParameter as u32);
        assert!(
            message.instruction.len() - parameters.count() <= 8,
            "{}",
            Step::from(message)
        );
    }
}

#[test]
fn reductions_stay_valid_down_to_a_fixed_point() {
    reductions_are_valid(6, 60);
}

#[test]
#[ignore = "takes a minute"]
fn reductions_of_many_functions_stay_valid() {
    reductions_are_valid(40, 160);
}

#[test]
fn the_boldest_reduction_is_a_bare_return() {
    let mut fixture = recipient().build();
    let mut all = livesafe(LOOP).reductions(&fixture.cx, 0, usize::MAX);
    assert_eq!(livesafe(LOOP).reductions(&fixture.cx, 0, 2), all[..2]);
    assert_eq!(
        livesafe(LOOP).reductions(&fixture.cx, all[1].0, 1),
        all[1..2]
    );
    let boldest = all.remove(0).1;
    assert!(boldest.is_livesafe && boldest.loop_limiter_info.is_empty());
    assert_eq!(boldest.reductions(&fixture.cx, 0, usize::MAX), []);
    fixture
        .applies(boldest)
        .holds("%42 = OpLabel OpReturnValue %10 OpFunctionEnd");
}

/// None if the function is refused.
fn trust_in(recipient: Parts, code: &str) -> Option<Trust> {
    let step = Step::from(wire::AddFunction {
        instruction: dead_in(recipient.clone(), code).instruction,
        ..livesafe("OpReturnValue %10")
    });
    let mut cx = recipient.build().cx;
    step.run(&mut cx, &mut { OverflowIds::NONE }, RiskPolicy::Apply)
        .ok()?;
    assert_valid(&cx, code);
    cx.facts.livesafe(Id(40))
}

#[test]
fn floats_are_not_harmless_where_they_are_assumed_finite() {
    let with_flags = |flags: u32| {
        recipient()
            .preamble("OpCapability FloatControls2 OpExtension \"SPV_KHR_float_controls2\"")
            .annotations("OpExecutionModeId %1 FPFastMathDefault %7 %26")
            .globals(&format!("%26 = OpConstant %6 {flags}"))
    };
    let floats = "%43 = OpBitcast %7 %41  %44 = OpFOrdLessThan %4 %43 %15  OpReturnValue %10";
    for (flags, trust) in [
        (0, Trust::Trusted),
        (1, Trust::Untrusted),
        (2, Trust::Untrusted),
        (4, Trust::Trusted),
    ] {
        assert_eq!(trust_in(with_flags(flags), floats), Some(trust), "{flags}");
    }
    assert_eq!(trust_in(with_flags(3), LOOP), Some(Trust::Trusted));
}

#[test]
fn no_other_way_to_end_or_to_index_is_harmless() {
    let parts = recipient()
        .fragment()
        .version(1, 6)
        .preamble("OpCapability DemoteToHelperInvocation  OpCapability Int64")
        .globals(
            "%26 = OpTypeVector %5 2  %27 = OpConstantNull %26  %28 = OpTypeInt 64 0
             %29 = OpConstant %28 2  %30 = OpTypeArray %5 %29
             %31 = OpTypePointer Function %30  %32 = OpConstantNull %30  %33 = OpConstant %5 -1",
        );
    for code in [
        "OpTerminateInvocation",
        "OpDemoteToHelperInvocation  OpReturnValue %10",
        "%43 = OpVectorExtractDynamic %5 %27 %41  OpReturnValue %10",
        "%43 = OpVectorInsertDynamic %26 %27 %10 %41  OpReturnValue %10",
    ] {
        assert_ne!(
            trust_in(parts.clone(), code),
            Some(Trust::Trusted),
            "{code}"
        );
    }
    let long_length = CHAIN.replace("%22 Function %23", "%31 Function %32");
    let step = wire::AddFunction {
        instruction: dead_in(parts.clone(), &long_length).instruction,
        ..livesafe(CHAIN)
    };
    parts.build().refuses(step, "no known bound");
}

#[test]
fn a_donated_constant_keeps_its_high_word() {
    let wide = || Fixture::empty().preamble("OpCapability Int64");
    let donor = Fixture::with_main("%32 = OpIAdd %30 %31 %31  OpReturn")
        .preamble("OpCapability Int64")
        .globals("%30 = OpTypeInt 64 0  %31 = OpConstant %30 4294967301")
        .build();
    let donor = Arc::new(crate::ir::Module::from_words(&donor.cx.to_words()).unwrap());
    let (cx, _) = donated(&wide().build().cx, [Donor::Loaded(donor)].into(), 0).unwrap();
    Fixture { cx }.holds("4294967301");
}

#[test]
fn pointer_arithmetic_is_not_harmless() {
    let parts = recipient().universal().preamble("OpCapability Addresses");
    let parts = parts.addressing(AddressingModel::Physical32);
    for (pointer, trust) in [
        ("OpCopyObject %16 %43", Trust::Trusted),
        ("OpPtrAccessChain %16 %43 %11", Trust::Untrusted),
    ] {
        let code = format!(
            "%43 = OpVariable %16 Function %10  %44 = {pointer}
             %45 = OpLoad %5 %44  OpReturnValue %45"
        );
        assert_eq!(trust_in(parts.clone(), &code), Some(trust), "{pointer}");
    }
}

#[test]
fn emitting_a_vertex_is_not_harmless() {
    let trust = |code| trust_in(recipient().geometry(), &format!("{code} OpReturnValue %10"));
    assert_eq!(trust(""), Some(Trust::Trusted));
    assert_eq!(trust("OpEmitVertex"), Some(Trust::Untrusted));
}

/// The donor's one function is given both dead and livesafe, with its `OpIMul` but without `lost`.
fn donates_without(donor: Parts, lost: Op) {
    let donor = Arc::new(crate::ir::Module::from_words(&donor.build().cx.to_words()).unwrap());
    let recipient = Fixture::empty().build().cx;
    let facts = Vec::from_iter((0..16).map(|seed| {
        let (cx, _) = donated(&recipient, [Donor::Loaded(donor.clone())].into(), seed).unwrap();
        assert_valid(&cx, &format!("seed {seed}"));
        let has = |opcode| cx.arena().any(|it| cx.opcode(it) == opcode);
        assert!(has(Op::IMul) && !has(lost), "seed {seed}");
        cx.facts
            .livesafe(cx.function_id(cx.functions().last().unwrap()))
    }));
    assert!(facts.contains(&None) && facts.contains(&Some(Trust::Trusted)));
    assert!(!facts.contains(&Some(Trust::Untrusted)));
}

#[test]
fn a_chain_into_an_array_of_images_is_left_out_of_a_donation() {
    let donor = Fixture::with_main(
        "%40 = OpAccessChain %34 %33 %10  %41 = OpLoad %30 %40
         %42 = OpImageQueryLevels %6 %41  %43 = OpIMul %6 %42 %42  OpReturn",
    )
    .preamble("OpCapability ImageQuery")
    .annotations("OpDecorate %33 DescriptorSet 0  OpDecorate %33 Binding 0")
    .globals(
        "%30 = OpTypeImage %7 2D 0 0 0 1 Unknown  %31 = OpTypeArray %30 %13
         %32 = OpTypePointer UniformConstant %31  %33 = OpVariable %32 UniformConstant
         %34 = OpTypePointer UniformConstant %30",
    );
    donates_without(donor, Op::AccessChain);
}

#[test]
fn the_length_of_a_runtime_array_is_left_out_of_a_donation() {
    for buffer in [33, 40] {
        let donor = Fixture::with_main(&format!(
            "%40 = OpCopyObject %32 %33  %41 = OpArrayLength %6 %{buffer} 0
             %42 = OpIMul %6 %41 %41  OpReturn"
        ))
        .annotations(
            "OpDecorate %30 ArrayStride 4  OpDecorate %31 Block  OpMemberDecorate %31 0 Offset 0
             OpDecorate %33 DescriptorSet 0  OpDecorate %33 Binding 0",
        )
        .globals(
            "%30 = OpTypeRuntimeArray %5  %31 = OpTypeStruct %30
             %32 = OpTypePointer StorageBuffer %31  %33 = OpVariable %32 StorageBuffer",
        );
        donates_without(donor, Op::ArrayLength);
    }
}
