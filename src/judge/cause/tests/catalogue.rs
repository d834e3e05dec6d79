//! Which signatures are taken for one cause.

use crate::judge::cause::Causes;
use crate::judge::{Known, Signature};

/// `lines` are a failure's signature and then its aliases.
fn is_among(known: &str, lines: &[&str]) -> bool {
    let all = Vec::from_iter(lines.iter().map(|it| Signature::from(it.to_string())));
    let causes = Causes::new(&Known::from_text(known));
    causes.identify(&all[0], &all[1..]).is_some()
}

#[test]
fn relatives_are_one_cause_unless_their_passes_differ() {
    let known = "wrong result in fold: SMin(SMax(_, constant), constant)\n\
        rejection: lost\nalso rejection: Not(constant)\nwrong result: FDiv(constant, _)\n\
        rejection: no max\nalso rejection: mixed signedness\n\
        invalid output: overlap\nalso invalid output: decoration RowMajor\n\
        rejection: no dot\nalso rejection: decoration RowMajor\n\
        invalid output: Vote requires SPIR-V version _";
    let is_known = |name, alias: &str| match alias {
        "" => is_among(known, &[name]),
        _ => is_among(known, &[name, alias]),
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
    let is_known = |lines: &[&str]| is_among(known, lines);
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
fn two_routes_share_the_faults_of_a_stage_that_both_have() {
    let known = "wrong result in stages 1 and 2 (cross, glslang): branch with equal targets";
    let is_known_in = |place| {
        let signature = format!("wrong result in {place}: branch with equal targets");
        is_among(known, &[&signature])
    };
    assert!(is_known_in("stages 1, 2 and 3 (cross, sed, glslang)"));
    assert!(is_known_in("stage 2 (glslang)"));
    assert!(!is_known_in("stages 1, 2 and 3 (naga, sed, glslang)"));
    assert!(!is_known_in("stage 3 (cross)"));
    assert!(!is_known_in("ccp"));
}

#[test]
fn the_invalid_outputs_of_one_pass_on_one_rare_form_are_one_cause() {
    let known = "invalid output in lower: no block\nalso invalid output in lower: debug name";
    let is_known = |alias| is_among(known, &["invalid output in lower: no type", alias]);
    assert!(is_known("invalid output in lower: debug name"));
    assert!(!is_known("invalid output in lower: unreachable block"));
    assert!(!is_known("invalid output in fold: debug name"));
}

#[test]
fn a_refusal_of_mixed_types_covers_one_of_some_instruction_with_them() {
    let [wide, narrow, other] = [
        "rejection: mixed signedness, whatever uses it",
        "rejection: PackUnorm2x16(constant), mixed signedness",
        "rejection: BitCount(constant), mixed signedness",
    ];
    let known = format!("rejection: cannot convert\nalso {narrow}");
    assert!(is_among(&known, &[wide]));
    assert!(is_among(wide, &["rejection: cannot convert", narrow]));
    assert!(!is_among(&known, &["rejection: no overload", other]));
}

#[test]
fn a_crash_with_no_name_is_a_named_one_with_its_trigger() {
    let known = "crash: SIGSEGV in Fold\nalso crash in ccp: null within a constant";
    assert!(is_among(
        known,
        &["crash: SIGILL on null within a constant"]
    ));
    assert!(!is_among(known, &["crash: SIGILL on debug name"]));
    assert!(!is_among(
        known,
        &["crash in inline: SIGILL on null within a constant"]
    ));
}

#[test]
fn a_fault_of_a_pass_that_does_not_run_has_no_trigger() {
    let triggers = |place: &str, passes: &[&str]| {
        let name = format!("wrong result{place}: IAdd(Load, constant)");
        let mut causes = Causes::new(&Known::from_text(&name));
        causes.confine_to(&Vec::from_iter(passes.iter().map(|it| it.to_string())));
        causes.triggers_of(&name.into()).count()
    };
    assert_eq!(triggers(" in fission", &["ccp", "unroll"]), 0);
    assert_eq!(triggers(" in fission", &["ccp", "fission"]), 1);
    assert_eq!(triggers(" in fission", &[]), 1);
    assert_eq!(triggers(" in stage 1 (cc)", &["ccp"]), 1);
    assert_eq!(triggers("", &["ccp"]), 1);
}
