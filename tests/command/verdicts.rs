//! Green means checked, and red means the compiler's fault.

use spirv_morph::{Oracle, Shader, words_from_bytes};

use crate::Folder;
use crate::compiler::{HUNT, compute};

/// It takes from the word a third of 3, cut to an integer, which rounding may make 1 or 0.
pub fn undecidable() -> Vec<u8> {
    compute(
        "%two = OpIAdd %uint %one %one %three = OpIAdd %uint %two %one
         %a = OpConvertUToF %float %one %b = OpConvertUToF %float %three
         %third = OpFDiv %float %a %b %nearly = OpFMul %float %third %b
         %cut = OpConvertFToU %uint %nearly %new = OpISub %uint %old %cut",
    )
}

fn state(folder: &Folder, out: &str) -> serde_json::Value {
    serde_json::from_str(&folder.text(&format!("{out}/campaign.json"))).unwrap()
}

#[test]
fn an_output_that_cannot_be_judged_is_counted_everywhere_and_is_no_all_clear() {
    let folder = Folder::with_adder();
    folder.write("undecidable.spv", undecidable());
    folder.write_compiler("cp undecidable.spv \"$2\"; exit");
    let ran = folder.run(
        "hunt --corpus in.spv --seed 1 --steps 10 --variants 1 --out out -- sh cc.sh {} {out}",
    );
    let counts = "0 passed, 0 findings, 0 known, 0 unsupported, 1 not judged";
    let ran = ran.ends(3, counts).prints(3, counts);
    for text in [ran.out, folder.text("out/index.html")] {
        assert!(
            text.contains(counts)
                && text.contains("1 not judged: a difference may come from rounding"),
            "{text}"
        );
    }
    let state = state(&folder, "out");
    assert_eq!(
        (&state["passed"], &state["not_judged"]),
        (&0.into(), &1.into())
    );
    assert_eq!(state["reasons"]["a difference may come from rounding"], 1);
}

#[test]
fn a_hunt_that_tried_no_variant_is_inconclusive() {
    let ran = Folder::new().run("hunt --corpus in.spv --variants 0 --out out -- cp {} {out}");
    ran.prints(3, "this run judged no variant");
}

#[test]
fn it_is_said_when_meaning_is_not_checked() {
    let folder = Folder::new();
    let said = "Meaning was not checked";
    folder
        .run(&format!("{HUNT} --out a -- true"))
        .ends(0, "meaning not checked")
        .prints(0, said);
    assert!(folder.text("a/index.html").contains(said));
    assert_eq!(state(&folder, "a")["checks_meaning"], false);
    let ran = folder
        .run(&format!("{HUNT} --out b -- cp {{}} {{out}}"))
        .prints(0, "4 tried: 4 passed");
    assert!(!ran.out.contains(said));
    assert_eq!(state(&folder, "b")["compared"], 4);
}

#[test]
fn an_original_that_fails_is_a_finding_and_is_counted_once() {
    let folder = Folder::with_adder();
    folder.write("cc.sh", "cp wrong.spv \"$2\"");
    for _ in 0..2 {
        let ran = folder.run(&format!("{HUNT} --out out -- sh cc.sh {{}} {{out}}"));
        let ran = ran.prints(1, "1 original: 0 passed, 1 finding");
        ran.prints(
            1,
            "wrong result: the original in\n  seen 1 time, 27 instructions: out/",
        );
    }
    assert_eq!(folder.findings("out").len(), 1);
}

#[test]
fn a_mistaken_command_is_no_finding() {
    let folder = Folder::new();
    folder.fails(
        2,
        &format!("{HUNT} --out a -- cp {{}} {{output}}"),
        "{output} is no placeholder",
    );
    folder.write("pipe.sh", "mkfifo \"$2\"");
    for (out, words) in [("b", "cp --no-such-flag"), ("c", "sh pipe.sh")] {
        let ran = folder.run(&format!("{HUNT} --out {out} -- {words} {{}} {{out}}"));
        ran.ends(2, "refuses every module alike");
        assert!(folder.findings(out).is_empty());
    }
    // One that takes an empty shader does work, and is wrong to refuse this original.
    folder.write(
        "cc.sh",
        "cmp -s in.spv \"$1\" && echo error: no && exit 1; true",
    );
    folder.finds("-- sh cc.sh", "rejection: no");
}

#[test]
fn a_sanitizer_s_report_is_a_crash_at_any_status_and_anywhere_in_a_log() {
    let report = "echo '/x/src/a.c:7:3: runtime error: signed integer overflow' >&2";
    let chatter = "yes chatter | head -n 9000 >&2";
    let folder = Folder::new();
    folder.write("cc.sh", format!("{chatter}; {report}; {chatter}"));
    folder.finds("-- sh cc.sh", "crash: src/a.c:7");
    // A shrink's own test says by its status what is interesting.
    folder.succeeds("generate in.spv -o v.spv --seed 1 --steps 2");
    folder.succeeds("shrink in.spv v.transformations -o s.spv -- sh cc.sh");
}

#[test]
fn a_known_report_that_a_program_goes_on_after_hides_no_other_fault() {
    let report = |line| format!("echo 'src/a.c:{line}:3: runtime error: overflow' >&2");
    for (then, signature) in [
        (report(9), "crash: src/a.c:9"),
        ("kill -SEGV $$".into(), "crash: killed by SIGSEGV"),
        (
            "exit 0".into(),
            "invalid output: it reported success, and wrote nothing",
        ),
    ] {
        let folder = Folder::with_compiler(&format!("{}; {then}", report(7)));
        folder.write("known", "crash: src/a.c:7");
        folder.finds("--known known -- sh cc.sh {} {out}", signature);
        folder.run("recheck out").prints(1, "1 still failing");
        folder.write_compiler(&report(7));
        folder
            .run(&format!(
                "{HUNT} --out alone --known known -- sh cc.sh {{}} {{out}}"
            ))
            .prints(0, "4 known");
    }
}

#[test]
fn each_variant_has_inputs_of_its_own_and_compare_tries_many() {
    let folder = Folder::with_adder();
    // It differs from the adder only where the word leaves `rest` when divided by 29.
    let wrong_for = |rest: u32| {
        let count = |it| format!("%n{} = OpIAdd %uint %n{it} %one ", it + 1);
        compute(&format!(
            "%n0 = OpCopyObject %uint %zero {}
             %rest = OpUMod %uint %old %n29 %is = OpIEqual %bool %rest %n{rest}
             %sum = OpIAdd %uint %old %one %new = OpSelect %uint %is %old %sum",
            String::from_iter((0..29).map(count))
        ))
    };
    let first_sixteen = Oracle::new(&Shader::from_bytes(&folder.read("in.spv")).unwrap());
    let is_seen_only_later = |rest| {
        folder.write("rare.spv", wrong_for(rest));
        let words = words_from_bytes(&wrong_for(rest)).unwrap();
        first_sixteen.compare(&words).is_ok()
            && folder.run("compare in.spv rare.spv").status == Some(1)
    };
    assert!((0..29).any(is_seen_only_later));
    folder.write("cc.sh", "cp rare.spv \"$2\"");
    let ran = folder.run(
        "hunt --corpus in.spv --seed 1 --steps 0 --variants 30 --out out -- sh cc.sh {} {out}",
    );
    ran.prints(1, "1 original: 1 passed");
    folder.run("recheck out").prints(1, "1 still failing");
}

#[test]
fn known_keeps_an_example_of_each_entry_and_names_those_that_never_matched() {
    let folder = Folder::with_compiler("kill -SEGV $$");
    folder.write("known", "crash: killed by SIGSEGV\ncrash: src/gone.rs:1\n");
    let ran = folder.run(&format!("{HUNT} --out out --known known -- sh cc.sh"));
    let ran = ran.prints(0, "Known, and never matched:\n  crash: src/gone.rs:1\n\n");
    ran.prints(0, "Known:\ncrash: killed by SIGSEGV\n  seen 4 times, ")
        .prints(0, "instructions, known: out/known-examples/crash-killed");
    assert_eq!(folder.steps("out/known-examples"), 30);
    assert_eq!(
        (
            folder.findings("out").len(),
            folder.findings("out/known-examples").len()
        ),
        (0, 1)
    );
    folder
        .run("recheck out/known-examples")
        .prints(1, "1 still failing");
    // An example makes nothing known.
    folder
        .run(&format!("{HUNT} --out next --known out -- sh cc.sh"))
        .prints(1, "4 findings");
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let folder = Folder::with_compiler(r"printf 'error: \033]0;title\007' >&2; exit 1");
    let hunted = folder
        .run(&format!("{HUNT} --out out -- sh cc.sh"))
        .prints(1, "title");
    let shown = folder.succeeds(&format!("show {}", folder.findings("out")[0]));
    let signature = folder.text(&format!("{}/signature.txt", folder.findings("out")[0]));
    for text in [hunted.out, hunted.err, shown.out, signature] {
        assert!(
            text.contains("title") && !text.contains(['\x1b', '\x07']),
            "{text:?}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_forks_share_counts_once() {
    let folder = Folder::new();
    // The shell holds some 40 MB at its peak, and each subshell shares what it keeps of that.
    let forks = "for i in 1 2 3 4 5 6 7 8 9 10 11 12; do (sleep 0.3; true) & done; wait";
    folder.write(
        "cc.sh",
        format!("x=$(head -c 12000000 /dev/zero | tr '\\0' x); {forks}"),
    );
    let ran = folder
        .run("hunt --corpus in.spv --steps 1 --variants 1 --memory 100 --out out -- sh cc.sh");
    ran.prints(0, "1 tried: 1 passed");
}
