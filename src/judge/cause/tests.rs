use super::features::{Evidence, FEATURES, SETTINGS};
use super::mark::Mark;
use super::term::Application;
use super::*;
use crate::engine::{Corpus, Generator};
use crate::ir::{Instruction, Op};
use crate::judge::reduce::{Listing, Parent, decoration_of};
use crate::judge::{Fault, FaultClass, Inputs, Known, Oracle, Policy, Signature, Verdict};
use crate::module::validate::assemble;
use crate::module::{Environment, Shader, Validator};

/// Spoils a line, or leaves it.
type Bug = fn(&Parent, &mut Instruction);

struct Compiler {
    bugs: Vec<Bug>,
    /// It refuses the first use of what this computes.
    mistypes: Option<Op>,
    runs: usize,
}

impl Compiler {
    fn with(bugs: &[Bug]) -> Self {
        let bugs = bugs.to_vec();
        Self {
            bugs,
            mistypes: None,
            runs: 0,
        }
    }

    fn compile(&self, module: &[u32]) -> Vec<u32> {
        let parent = Parent::new(Listing::read(module).unwrap(), None);
        let mut output = parent.listing.clone();
        for line in &mut output.lines {
            self.bugs.iter().for_each(|bug| bug(&parent, line));
        }
        output.to_words()
    }

    fn refusal(&self, module: &[u32]) -> Option<Fault> {
        let parent = Parent::new(Listing::read(module).unwrap(), None);
        let is_mistyped = |it: (usize, _)| Some(parent.opcode_of(it.1)) == self.mistypes;
        let (_, user) = parent
            .code()
            .find(|it| it.1.id_operands().any(is_mistyped))?;
        let message = format!("bad operand of {:?}", user.opcode);
        Some(Fault::new(FaultClass::Rejection, message))
    }

    fn fault_in(&self, module: &[u32]) -> Fault {
        let oracle = Oracle::new(&Shader::from_words(module).unwrap());
        let wrong_result = || oracle.compare(&self.compile(module)).unwrap_err();
        self.refusal(module).unwrap_or_else(wrong_result)
    }

    fn signature_for(&mut self, body: &str) -> String {
        let module = shader(body);
        let fault = self.fault_in(&module);
        let by_message = self.signature_by_message(&fault);
        let signatures = name(&module, &fault, self).signatures(&fault, by_message, None);
        signatures.0.to_string()
    }

    fn explain(&mut self, body: &str, known: &str) -> Explanation {
        let (module, causes) = (shader(body), Causes::new(&Known::from_text(known)));
        self.runs = 0;
        explain(&module, &self.fault_in(&module), &causes, self)
    }
}

fn is_valid(module: &[u32], environment: Environment) -> bool {
    Validator::built_in().validate(module, environment).is_ok()
}

impl Bench for Compiler {
    fn is_valid(&mut self, module: &[u32]) -> bool {
        is_valid(module, Environment::vulkan_for((1, 3)))
    }

    fn shader_of(&self, module: &[u32]) -> Option<Shader> {
        Shader::from_words(module).ok()
    }

    fn run(&mut self, module: &[u32], sets: &[Inputs]) -> Outcome {
        self.runs += 1;
        if let Some(refusal) = self.refusal(module) {
            return Outcome::Fails(refusal);
        }
        let oracle = Oracle::with_inputs(&self.shader_of(module).unwrap(), sets);
        let verdict = oracle.compare(&self.compile(module));
        verdict.map_or_else(Outcome::Fails, |()| Outcome::Passes)
    }

    fn signature_by_message(&self, fault: &Fault) -> Option<Signature> {
        Policy::default().signature_by_message(fault)
    }
}

/// `body` has `%a` and `%b` from the buffer, and may store to their places, `%p` and `%q`.
fn shader(body: &str) -> Vec<u32> {
    let pairs = [
        (
            "%pair",
            "%pair = OpTypeVector %int 2 %null = OpConstantNull %int",
        ),
        (
            "%with_null",
            "%with_null = OpConstantComposite %pair %one %null",
        ),
        ("%plain", "%plain = OpConstantComposite %pair %five %five"),
    ];
    let pairs = pairs.iter().filter(|it| body.contains(it.0));
    let pairs = Vec::from_iter(pairs.map(|it| it.1)).join(" ");
    assemble(&format!(
        r#"OpCapability Shader %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 4
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        %void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 1
        %zero = OpConstant %int 0 %one = OpConstant %int 1 %five = OpConstant %int 5
        %bool = OpTypeBool {pairs} %block = OpTypeStruct %int %int
        %to_block = OpTypePointer Uniform %block %to_int = OpTypePointer Uniform %int
        %to_local = OpTypePointer Function %int %buffer = OpVariable %to_block Uniform
        %main = OpFunction %void None %fn %entry = OpLabel %local = OpVariable %to_local Function
        %p = OpAccessChain %to_int %buffer %zero %q = OpAccessChain %to_int %buffer %one
        %a = OpLoad %int %p %b = OpLoad %int %q
        {body} OpReturn OpFunctionEnd"#
    ), (1, 3)).unwrap()
}

fn product_by_constant_is_sum(parent: &Parent, line: &mut Instruction) {
    let is_constant = |it: (usize, _)| parent.opcode_of(it.1) == Op::Constant;
    if line.opcode == Op::IMul && line.id_operands().any(is_constant) {
        line.opcode = Op::IAdd;
    }
}

fn product_is_difference(_: &Parent, line: &mut Instruction) {
    if line.opcode == Op::IMul {
        line.opcode = Op::ISub;
    }
}

fn square_is_operand(_: &Parent, line: &mut Instruction) {
    if line.opcode == Op::IMul && line.id_at(0) == line.id_at(1) {
        line.opcode = Op::CopyObject;
        line.operands.pop();
    }
}

fn count_is_reversal(_: &Parent, line: &mut Instruction) {
    if line.opcode == Op::BitCount {
        line.opcode = Op::BitReverse;
    }
}

fn shift_goes_by_type(parent: &Parent, line: &mut Instruction) {
    let ty = line.result_type.and_then(|it| parent.definition(it));
    if line.opcode == Op::ShiftRightLogical && ty.is_some_and(|it| it.word_at(1) == 1) {
        line.opcode = Op::ShiftRightArithmetic;
    }
}

fn negative_cases_are_lost(_: &Parent, line: &mut Instruction) {
    if line.opcode == Op::Switch && line.word_at(2) >> 31 == 1 {
        line.operands[2] = crate::ir::Operand::Literal(line.word_at(2) >> 1);
    }
}

const PRODUCT: &str = "wrong result: IMul(_, constant) -> IAdd";

#[test]
fn a_cause_is_named_by_what_its_fault_needs_and_nothing_else() {
    let cases: [(Bug, &str, &str); 7] = [
        (
            product_by_constant_is_sum,
            "%r = OpIMul %int %a %five",
            &PRODUCT[14..],
        ),
        (
            product_by_constant_is_sum,
            "%r = OpIMul %int %five %b",
            &PRODUCT[14..],
        ),
        (
            square_is_operand,
            "%r = OpIMul %int %five %five",
            "IMul(x, x)",
        ),
        (square_is_operand, "%r = OpIMul %int %a %a", "IMul(x, x)"),
        (
            count_is_reversal,
            "%r = OpBitCount %int %five",
            "BitCount -> BitReverse",
        ),
        (
            shift_goes_by_type,
            "%r = OpShiftRightLogical %int %a %one",
            "mixed signedness",
        ),
        (
            negative_cases_are_lost,
            "OpSelectionMerge %end None OpSwitch %a %end -1 %case %case = OpLabel OpBranch %end
            %end = OpLabel %r = OpPhi %int %zero %entry %one %case",
            "negative case",
        ),
    ];
    for (bug, body, trigger) in cases {
        let signature = Compiler::with(&[bug]).signature_for(&format!("{body} OpStore %p %r"));
        assert_eq!(signature, format!("wrong result: {trigger}"));
    }
}

#[test]
fn a_value_that_is_refused_by_each_use_is_one_cause_whatever_the_message() {
    const CAUSE: &str = "rejection: BitReverse, whatever uses it";
    let mut compiler = Compiler::with(&[]);
    compiler.mistypes = Some(Op::BitReverse);
    for user in [
        "OpStore %p %v",
        "%r = OpIAdd %int %v %a",
        "%r = OpNot %int %v",
    ] {
        let body = format!("%v = OpBitReverse %int %b {user}");
        assert_eq!(compiler.signature_for(&body), CAUSE);
        let explanation = compiler.explain(&body, CAUSE);
        assert!(matches!(explanation, Explanation::Known(it) if it.to_string() == CAUSE));
    }
    compiler.mistypes = Some(Op::BitCount);
    let body = "%v = OpBitReverse %int %b %c = OpBitCount %int %v OpStore %p %c";
    assert!(matches!(compiler.explain(body, CAUSE), Explanation::New(_)));
}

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
fn a_form_of_constant_names_its_cause_under_any_instruction() {
    let null_part_is_one: Bug = |parent, line| {
        let is_null = |it| parent.opcode_of(it) == Op::ConstantNull;
        if line.opcode == Op::ConstantComposite && is_null(line.id_at(1)) {
            line.operands[1] = line.operands[0];
        }
    };
    for operation in ["OpIAdd", "OpBitwiseXor"] {
        let body = format!(
            "%v = {operation} %pair %with_null %plain %r = OpCompositeExtract %int %v 1 OpStore %p %r"
        );
        let signature = Compiler::with(&[null_part_is_one]).signature_for(&body);
        assert_eq!(signature, "wrong result: null within a constant");
    }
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
fn a_known_refusal_of_the_rewritten_module_explains_no_wrong_result() {
    // The veil that avoids the known trigger is what this compiler refuses.
    let mut compiler = Compiler::with(&[count_is_reversal]);
    compiler.mistypes = Some(Op::Select);
    let body = "%c = OpBitCount %int %a %r = OpIMul %int %c %five OpStore %p %r";
    let known = "wrong result: IMul(_, constant)\nrejection: bad operand of IMul";
    let explanation = compiler.explain(body, known);
    assert!(matches!(explanation, Explanation::New(it) if it.module == shader(body)));
}

#[test]
fn a_known_cause_explains_its_own_failure_in_one_run() {
    let mut compiler = Compiler::with(&[product_by_constant_is_sum]);
    let known = format!("wrong result: BitCount\n{PRODUCT}");
    let explanation = compiler.explain("%r = OpIMul %int %five %a OpStore %p %r", &known);
    assert!(matches!(explanation, Explanation::Known(it) if it.to_string() == PRODUCT));
    assert_eq!(compiler.runs, 1);

    // Both triggers are there, and only one is a fault of this compiler.
    let body = "%c = OpBitCount %int %b OpStore %q %c %r = OpIMul %int %a %five OpStore %p %r";
    let explanation = compiler.explain(body, &known);
    assert!(matches!(explanation, Explanation::Known(it) if it.to_string() == PRODUCT));
    assert_eq!(compiler.runs, 2);
}

#[test]
fn a_known_cause_hides_no_other_before_it_after_it_or_on_its_own_instruction() {
    let both: [Bug; 2] = [product_by_constant_is_sum, count_is_reversal];
    for body in [
        "%c = OpBitCount %int %a %r = OpIMul %int %c %five OpStore %p %r",
        "%c = OpIMul %int %a %five %r = OpBitCount %int %c OpStore %p %r",
    ] {
        let Explanation::New(left) = Compiler::with(&both).explain(body, PRODUCT) else {
            panic!("{body}")
        };
        assert_eq!(
            Compiler::with(&both[..1]).compile(&left.module),
            left.module
        );
        assert_ne!(left.module, shader(body));
    }
    let body = "%r = OpIMul %int %a %five OpStore %p %r";
    let explanation =
        Compiler::with(&[product_is_difference]).explain(body, "wrong result: IMul -> IAdd");
    assert!(matches!(explanation, Explanation::New(_)));
}

#[test]
fn a_trigger_is_found_through_variables_and_folding() {
    let trigger = Trigger::read("IMul(ISub(_, constant), constant)").unwrap();
    let is_in = |body: &str| trigger.is_in(&Scene::new(&shader(body)).unwrap());
    assert!(is_in(
        "%d = OpISub %int %a %one OpStore %local %d %e = OpLoad %int %local
        %six = OpIAdd %int %one %five %r = OpIMul %int %six %e"
    ));
    assert!(!is_in("%d = OpISub %int %one %a %r = OpIMul %int %d %five"));
    assert!(!is_in("%d = OpISub %int %a %one %r = OpIMul %int %d %b"));
}

#[test]
fn a_trigger_reads_back_and_a_message_is_none() {
    let names = FEATURES
        .iter()
        .map(|it| it.name)
        .chain(SETTINGS.iter().map(|it| it.name));
    let others = [
        "UMin|SMin(UMax|SMax(_, constant), constant), mixed signedness",
        "Phi(Phi)",
        "FDiv(x, x) -> FMul|Floor",
        "decoration RowMajor",
        "OuterProduct, whatever uses it",
        "built-in FragCoord, mode DepthReplacing",
    ];
    for text in names.chain(others) {
        assert_eq!(Trigger::read(text).unwrap().to_string(), text);
    }
    let deep = "Not(".repeat(10_000) + &")".repeat(10_000);
    for text in [
        "",
        "load",
        "add_dead_break, store",
        "no id _ in _",
        "Not(",
        "Not -> ",
        &deep,
    ] {
        assert_eq!(Trigger::read(text), None, "{text}");
    }
}

#[test]
fn relatives_are_one_cause_unless_their_passes_differ() {
    let known = "wrong result in fold: SMin(SMax(_, constant), constant)\n\
        rejection: lost\nalso rejection: Not(constant)\nwrong result: FDiv(constant, _)\n\
        rejection: no max\nalso rejection: mixed signedness\n\
        invalid output: overlap\nalso invalid output: decoration RowMajor\n\
        rejection: no dot\nalso rejection: decoration RowMajor\n\
        invalid output: Vote requires SPIR-V version _";
    let causes = Causes::new(&Known::from_text(known));
    let is_known = |name: &str, alias: &str| {
        let aliases = Vec::from_iter((!alias.is_empty()).then(|| alias.to_owned().into()));
        causes.identify(&name.to_owned().into(), &aliases).is_some()
    };
    assert!(is_known(
        "wrong result: FMin(FMax(_, constant), constant)",
        ""
    ));
    assert!(is_known("wrong result in ccp: FDiv(constant, _)", ""));
    assert!(!is_known(
        "wrong result in ccp: SMin(SMax(_, constant), constant)",
        ""
    ));
    assert!(!is_known("wrong result: SDiv(constant, _)", ""));
    assert!(!is_known("rejection: gone", "rejection: Not(constant)"));
    assert!(is_known("rejection: no min", "rejection: mixed signedness"));
    assert!(!is_known("crash: a.rs:1", "crash: mixed signedness"));
    assert!(is_known(
        "invalid output: stride",
        "invalid output: decoration RowMajor"
    ));
    assert!(!is_known(
        "invalid output: type",
        "invalid output: mixed signedness"
    ));
    assert!(is_known(
        "rejection: no less",
        "rejection: decoration RowMajor"
    ));
    assert!(is_known(
        "rejection: decoration RowMajor, whatever uses it",
        ""
    ));
    assert!(is_known(
        "invalid output: Ballot requires SPIR-V version _",
        ""
    ));
}

#[test]
fn the_victims_of_one_bad_pass_and_two_spellings_of_one_function_are_one_cause() {
    let known = "crash: SIGSEGV in Fold\nalso crash in unroll: IAdd(Phi, constant), phi of one edge\n\
        rejection: no body\nalso rejection: debug name\n\
        wrong result: Frexp\nwrong result: decoration Sample\n\
        wrong result: UMax(_, constant), mixed signedness";
    let causes = Causes::new(&Known::from_text(known));
    let is_known = |lines: &[&str]| {
        let all = Vec::from_iter(lines.iter().map(|it| Signature::from(it.to_string())));
        causes.identify(&all[0], &all[1..]).is_some()
    };
    let crash = |alias| is_known(&["crash: SIGSEGV in Number", alias]);
    assert!(crash(
        "crash in unroll: ISub(Phi, constant), phi of one edge"
    ));
    assert!(is_known(&["invalid output in unroll: phi of one edge"]));
    assert!(!crash("crash in unroll: IAdd(Phi, constant), loop hint"));
    assert!(!crash("crash in inline: phi of one edge"));
    assert!(!is_known(&["wrong result in unroll: phi of one edge"]));
    assert!(is_known(&["wrong result: FrexpStruct"]));
    assert!(!is_known(&["wrong result: ModfStruct"]));
    assert!(is_known(&[
        "rejection: two bodies",
        "rejection: debug name"
    ]));
    assert!(is_known(&["wrong result: decoration Centroid"]));
    assert!(is_known(&[
        "wrong result: SClamp(_, _, constant), mixed signedness"
    ]));
    assert!(!is_known(&["wrong result: SClamp(_, _, constant)"]));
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
