mod catalogue;
mod rewrites;

use super::features::{Evidence, FEATURES, SETTINGS};
use super::mark::Mark;
use super::term::Application;
use super::*;
use crate::engine::{Corpus, Generator};
use crate::ir::{Instruction, Op};
use crate::judge::reduce::{Listing, Parent, decoration_of};
use crate::judge::{Fault, FaultClass, Known, Oracle, Policy, Signature, Verdict};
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

    fn run_after(&mut self, module: &[u32], fault: &Fault) -> Outcome {
        self.runs += 1;
        if let Some(refusal) = self.refusal(module) {
            return Outcome::Fails(refusal);
        }
        let oracle =
            Oracle::with_round_after(&Shader::from_words(module).unwrap(), fault.inputs.as_ref());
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
        (
            "%rows",
            "%rows = OpTypeArray %pair %five %blank = OpConstantNull %rows",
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
