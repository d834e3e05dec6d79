use crate::campaign::{Campaign, Finding, Hunt};
use crate::engine::Corpus;
use crate::judge::Fault;
use crate::module::Shader;
use crate::module::validate::assemble;

/// A shader that writes `stored`, after `code`. Its ids are in order, as a reducer leaves them.
fn module(code: &str, stored: &str) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %9 "main" %6 OpExecutionMode %9 OriginUpperLeft
        OpDecorate %6 Location 0 %void = OpTypeVoid %fn = OpTypeFunction %void
        %int = OpTypeInt 32 1 %to_int = OpTypePointer Output %int %6 = OpVariable %to_int Output
        %low = OpConstant %int -1 %one = OpConstant %int 1 %9 = OpFunction %void None %fn
        %entry = OpLabel {code} OpStore %6 {stored} OpReturn OpFunctionEnd"#
    );
    assemble(&text, (1, 0)).unwrap()
}

/// Of a compiler that makes the shader write 1. The last value of `code` is the culprit.
fn finding(code: &str) -> Finding {
    let (folder, words) = (tempfile::tempdir().unwrap(), module(code, "%result"));
    let mut campaign = Campaign::new(folder.path());
    campaign.reduces = false;
    let hunt = Hunt {
        corpus: Corpus::from_iter([("a".to_owned(), Shader::from_words(&words).unwrap())]),
        variants: Some(0),
        ..Hunt::default()
    };
    let compile = |_: &[u32]| Ok::<_, Fault>(module("", "%one"));
    let summary = hunt.run(&compile, &campaign).unwrap();
    let mut finding = Finding::read(&summary.findings[0].folder).unwrap();
    finding.record.reduced_fault = Some(finding.record.fault.clone());
    finding.record.culprit = Some(words[3] - 1);
    finding.reduced = Some(words);
    finding
}

const UMAX: &str = "%result = OpExtInst %int %glsl UMax %low %one";

#[test]
fn a_wrong_result_shows_its_culprit_with_what_is_right_and_what_was_got() {
    let report = finding(UMAX).report();
    let mut rest = &report[..];
    for part in [
        "changes the meaning of a module that is valid",
        "  %umax = OpExtInst %int %glsl UMax %int_n1 %int_1  ; -1 (0xffffffff)  <-- at fault\n",
        "| `invocation 0's output, location 0 component 0` | `-1` | `1` |",
        "| `%int_n1` | `-1 (0xffffffff)` |\n| `%int_1` | `1` |",
        "| Right result | `-1 (0xffffffff)` |\n| Got | `1` |",
        "In its place the output has `%int_1 = OpConstant %int 1`.",
        "-  OpStore %out0 %umax\n+  OpStore %out0 %int_1\n",
        "## How it was found",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part}\n{report}"))
            .1;
    }
}

#[test]
fn what_a_culprit_gave_is_not_guessed_from_a_later_value() {
    let mut finding =
        finding("%first = OpExtInst %int %glsl UMax %low %one %result = OpIMul %int %first %one");
    finding.record.culprit = finding.record.culprit.map(|it| it - 1);
    let report = finding.report();
    assert!(
        report.contains("| Right result | `-1 (0xffffffff)` |\n\n"),
        "{report}"
    );
    assert!(!report.contains("In its place"), "{report}");
}

#[test]
fn a_module_whose_ids_could_not_be_renumbered_is_given_with_its_numbers() {
    let mut finding = finding(UMAX);
    assert!(finding.report().contains("spirv-as --target-env spv1.0"));
    finding.reduced.as_mut().unwrap()[3] += 5;
    let report = finding.report();
    assert!(report.contains("--preserve-numeric-ids") && report.contains("%1 = OpExtInstImport"));
}
