//! What is allowed of floats, and of relaxed precision.

use super::shaders::Source;
use super::*;

const SPECIALS: &str = "%nan = OpConstant %float 0x1.8p+128; %inf = OpConstant %float 0x1p+128
    %tiny = OpConstant %float 0x1p-130; %double = OpTypeFloat 64
    %third = OpConstant %double 0.3333333333333333; %one = OpConstant %double 1";

/// A shader that writes an expression in prefix form, such as `FAdd 1f Sqrt 2f`. Every result has
/// the type `%ty`, unless the operation names another after a colon. A `~` relaxes it.
fn expression(ty: &str, text: &str, modes: &str) -> Source {
    fn emit<'t>(words: &mut impl Iterator<Item = &'t str>, ty: &str, to: &mut Source) -> String {
        let word = words.next().unwrap();
        let (name, result_type) = word.split_once(':').unwrap_or((word, ty));
        let (name, is_relaxed) = (name.trim_end_matches('~'), name.ends_with('~'));
        let count = match name {
            _ if !name.starts_with(char::is_uppercase) => return name.into(),
            "FMix" | "Fma" | "FClamp" | "Select" => 3,
            "FAdd" | "FSub" | "FMul" | "FDiv" | "FMod" | "FRem" | "Pow" | "FMax" | "NMax"
            | "FMin" | "IAdd" | "SMod" | "SRem" | "UMod" => 2,
            _ => 1 + usize::from(name.contains("Ord") || name.contains("Unord")),
        };
        let operands = Vec::from_iter((0..count).map(|_| emit(words, ty, to))).join(" ");
        let id = format!("%v{}", to.body.len());
        let is_core = "FAdd FSub FMul FDiv FMod FRem IAdd SMod SRem UMod Select Bitcast FConvert"
            .split(' ')
            .any(|it| it == name)
            || name.contains("rd")
            || name.starts_with("Convert");
        to.body += &match is_core {
            true => format!("{id} = Op{name} %{result_type} {operands};"),
            false => format!("{id} = OpExtInst %{result_type} %glsl {name} {operands};"),
        };
        if is_relaxed {
            to.head += &format!("; OpDecorate {id} RelaxedPrecision");
        }
        id
    }
    let mut source = Source::fragment(&format!("%{ty}"), "");
    source.head = source.head.replace(';', &format!(";{modes};"));
    source.globals.insert_str(0, &format!("{SPECIALS};"));
    let result = emit(&mut text.split_whitespace(), ty, &mut source);
    source.body += &format!("OpStore %out {result}");
    source
}

/// Each case is `FIRST | SECOND | VERDICT`.
fn check(ty: &str, modes: &str, cases: &str) {
    for case in cases.lines() {
        let [first, second, expected] = Vec::from_iter(case.split('|'))[..] else {
            panic!("{case}");
        };
        let [first, second] = [first, second].map(|it| expression(ty, it, modes));
        let verdict = first.against(&second, Mode::Refinement).to_string();
        assert!(verdict.starts_with(expected.trim()), "{case}: {verdict}");
    }
}

#[test]
fn what_is_equal_as_algebra_is_the_same() {
    check(
        "float",
        "",
        "FAdd FAdd 1e10f -1e10f 1f | FAdd 1e10f FAdd -1e10f 1f | same
        FAdd FAdd -1000f 1000f 0.001f | FAdd -1000f 1000.001f | same
        FMul FSub 1000.1f 1000f 7.7f | FSub FMul 1000.1f 7.7f FMul 1000f 7.7f | same
        FAdd FMul 0.1f 10f -1f | Fma 0.1f 10f -1f | same
        FDiv 7f 3f | FMul 7f 0.33333334f | same
        Pow 1.7f 9.3f | Exp2 FMul 9.3f Log2 1.7f | same
        FMix 1e6f 0.1f 1f | FAdd 1e6f FMul FSub 0.1f 1e6f 1f | same
        Floor FMul FDiv 1f 3f 3f | 0f | same
        FMod 6f 3f | 3f | same
        Sin 1f | 0.8417f | same
        Pow 0f 32f | 0f | same",
    );
}

#[test]
fn a_gross_error_is_different() {
    check(
        "float",
        "",
        "FDiv 3.75f 3f | FAdd 1e6f 3.75f | different
        FDiv 7f 3f | FMul 7f 0.3333f | different
        FMod -6.25f 4f | FRem -6.25f 4f | different
        Exp2 1.1f | Exp 1.1f | different
        Sin 1f | 0.85f | different
        Trunc FDiv -7f 3f | Floor FDiv -7f 3f | different
        Acos 0.3f | Asin 0.3f | different
        Tanh 0.5f | Sinh 0.5f | different
        Bitcast Bitcast:uint FDiv 1f 3f | 0.3f | different
        FMax FDiv -1f 3f 0f | 1e-9f | different",
    );
}

#[test]
fn each_width_has_its_own_precision() {
    check(
        "half",
        "",
        "FDiv 1h 3h | 0.334h | same
        FDiv 1h 3h | 0.34h | different",
    );
    check(
        "double",
        "",
        "FAdd %third %one | FAdd FConvert 0.33333334f %one | different
        Sqrt %third | FConvert Sqrt:float 0.33333334f | same",
    );
    check(
        "float",
        "",
        "FDiv~ 1f 3f | 0.334f | same
        FDiv~ 1f 3f | 0.35f | different
        FAdd~ 1f 2f | 2f | different
        FMul~ 300f 300f | 65504f | inconclusive",
    );
    check(
        "int",
        "",
        "IAdd~ 1i 2i | 2i | different
        IAdd~ 32767i 2i | -32767i | inconclusive",
    );
}

#[test]
fn a_comparison_or_conversion_is_exact_if_the_radius_decides_it() {
    check(
        "int",
        "",
        "ConvertFToS Sqrt:float 10f | 2i | different
        ConvertFToS Sqrt:float 9f | 2i | inconclusive
        Select FOrdLessThan:bool Sqrt:float 10f 3f 1i 2i | 1i | different
        Select FOrdLessThan:bool Sqrt:float 9f 3f 1i 2i | 1i | inconclusive
        Select FOrdLessThan:bool FAdd:float 1f 2f 3f 1i 2i | 1i | different
        Select FOrdLessThan:bool FAdd:float -1000f 1000f 1e-10f 1i 2i | 2i | inconclusive",
    );
}

#[test]
fn what_leaves_the_range_is_excused() {
    check(
        "float",
        "",
        "FDiv FMul 1e30f 1e30f 1e30f | 1e30f | inconclusive
        FMul FMul 1e38f 1e-30f 1e-30f | FMul 1e38f 0f | inconclusive
        FMul %inf 0f | 0f | inconclusive
        FAdd FMul 3e38f 0f FMul 3e38f 0f | %nan | inconclusive
        FMul %tiny 1f | 0f | same
        FAdd -0f 0f | -0f | same
        Sin 100f | 0f | inconclusive",
    );
}

#[test]
fn an_execution_mode_makes_special_values_count() {
    let cases = "FMul %inf 0f | 0f | different
        FAdd -0f 0f | -0f | different
        NMax %nan 1f | %nan | different
        Select FUnordNotEqual:bool %nan 1f 1f 2f | Select FOrdNotEqual:bool %nan 1f 1f 2f | different
        FAdd %nan 1f | Bitcast 4290772994u | same
        FMax -0f 0f | 0f | same
        NMax %nan 1f | FMax %nan 1f | different
        FSub FAdd %inf 1f %inf | 1f | inconclusive";
    let preserve = "OpExecutionMode %main SignedZeroInfNanPreserve";
    check("float", &format!("{preserve} 32"), cases);
    check(
        "float",
        "OpExecutionModeId %main FPFastMathDefault %float 0u",
        cases,
    );
    let excused = "FMul %inf 0f | FMul 0f 0f | inconclusive";
    check("float", &format!("{preserve} 16"), excused);
    check(
        "float",
        "OpExecutionModeId %main FPFastMathDefault %float 2u",
        excused,
    );
    let decorated = format!("{preserve} 32; OpDecorate %v0 FPFastMathMode NotInf");
    check("float", &decorated, excused);
    let flushed = "FMul %tiny 1f | 0f | different";
    check("float", "OpExecutionMode %main DenormPreserve 32", flushed);
}

#[test]
fn only_the_first_may_leave_a_function_s_domain() {
    check(
        "float",
        "",
        "Sqrt -1f | 5f | same
        Pow -2f 3f | 5f | same
        Acos 2f | 5f | same
        FClamp 1f 7f 3f | 7f | same
        Sqrt FAbs -4f | Sqrt -4f | different
        Round 2.5f | RoundEven 2.5f | same
        RoundEven 2.5f | Round 2.5f | different
        FMul -3f -3f | Pow -3f 2f | different
        FMax FMin 1f 3f 7f | FClamp 1f 7f 3f | different",
    );
    check(
        "int",
        "",
        "SMod -7i 3i | SRem -7i 3i | same
        UMod -7i 5i | SRem -7i 5i | different",
    );
}

#[test]
fn a_device_is_judged_within_the_same_precision() {
    let sent = Source::with_float_view("%x = OpFDiv %float 1f 3f; OpStore %my_float %x").sent();
    let verdict_on = |value: f32| sent.verdict_on(sent.filled(value.to_bits()));
    assert_eq!(verdict_on(0.333_333_7), Verdict::Same);
    assert!(matches!(verdict_on(0.333_34), Verdict::Different(_)));
}
