//! Which pass, stage or function a finding names.

use std::fs;

use spirv_morph::campaign::{Campaign, Hunt};
use spirv_morph::consumer::{Consumer, Stop, Trial};
use spirv_morph::{Corpus, Fault, FaultClass, Shader};

use crate::Folder;
use crate::compiler::{HUNT, compute};

impl Folder {
    /// Hunts with one original that fails, and gives the finding's folder and record.
    #[track_caller]
    fn blames(&self, words: &str) -> (String, serde_json::Value) {
        let _ = fs::remove_dir_all(self.path("out"));
        let ran = self.run(&format!("{HUNT} --out out {words}"));
        assert_eq!(ran.status, Some(1), "{}{}", ran.out, ran.err);
        let finding = self.findings("out").remove(0);
        let record = serde_json::from_slice(&self.read(&format!("{finding}/finding.json")));
        (finding, record.unwrap())
    }

    /// With `cc.sh IN OUT PASS...`, whose passes do as they are named.
    fn with_passes() -> Self {
        let folder = Self::with_adder();
        folder.write("swapped.spv", compute("%new = OpIAdd %uint %one %old"));
        folder.write("invalid.spv", compute("%new = OpFAdd %uint %one %old"));
        folder.write("cc.sh", PASSES);
        folder
    }
}

const PASSES: &str = r#"cp "$1" "$2"; out=$2; shift 2
    for pass; do case $pass in
        --swap) cp swapped.spv "$out";;
        --miscompile=*) cp wrong.spv "$out";;
        --break) cp invalid.spv "$out";;
        --choke) if cmp -s invalid.spv "$out"; then kill -SEGV $$; fi;;
        --remember) remembers=yes;;
        --stumble) if [ "$remembers" ]; then kill -SEGV $$; fi;;
    esac; done"#;

#[test]
fn the_first_pass_that_goes_wrong_is_named_with_the_modules_around_it() {
    let folder = Folder::with_passes();
    let blames = |passes: &str| {
        folder.blames(&format!(
            "--passes {passes} -- sh cc.sh {{}} {{out}} {{passes}}"
        ))
    };
    let (finding, record) = blames("--a,--swap,--miscompile=2,--b,--c");
    assert_eq!(record["pass"], "miscompile");
    let kept = |name: &str| folder.read(&format!("{finding}/{name}"));
    assert_eq!(kept("before-pass.spv"), folder.read("swapped.spv"));
    assert_eq!(kept("after-pass.spv"), folder.read("wrong.spv"));
    assert_eq!(
        record["trail"]["pass_command"]["passes"][0],
        "--miscompile=2"
    );
    folder.run("recheck out").prints(1, "1 still failing");

    let (_, record) = blames("--a,--break,--b,--choke,--c");
    assert_eq!(record["fault"]["class"], "crash");
    assert_eq!(record["pass"], "break");
    assert_eq!(record["trail"]["pass_fault"]["class"], "invalid-output");

    // A module that means something else is no excuse, and this pass needs another to fail.
    let (_, record) = blames("--miscompile=1,--remember,--stumble,--c");
    assert_eq!(record["pass"], "stumble");
    assert!(record["trail"]["pass_command"].is_null());
}

#[test]
fn a_known_fault_of_a_pass_that_does_not_run_explains_nothing() {
    let folder = Folder::with_passes();
    let script =
        r#"if [ "$3" ] && cmp -s "$1" in.spv; then cp wrong.spv "$2"; else cp "$1" "$2"; fi"#;
    folder.write("cc.sh", script);
    folder.write("known", "wrong result in fold: IAdd(Load, constant)");
    for (pass, counts) in [
        ("fold", "0 findings, 1 known"),
        ("inline", "1 finding, 0 known"),
    ] {
        let ran = folder.run(&format!(
            "{HUNT} --out {pass} --known known --passes {pass} -- sh cc.sh {{}} {{out}} {{passes}}"
        ));
        let counts = format!("1 original: 0 passed, {counts}");
        assert!(ran.out.contains(&counts), "{}{}", ran.out, ran.err);
    }
}

#[test]
fn no_pass_is_named_for_what_goes_wrong_without_it_or_in_another_stage() {
    let folder = Folder::with_passes();
    let (_, record) = folder.blames("--passes --a,--b -- sh cc.sh {} {out} --break {passes}");
    assert!(record["pass"].is_null());
    folder.write("picky.sh", "if cmp -s \"$1\" swapped.spv; then exit 1; fi");
    let (_, record) =
        folder.blames("--passes --swap -- sh cc.sh {} {out} {passes} --then sh picky.sh");
    assert_eq!(record["fault"]["stage"], "stage 2 (sh)");
    assert!(record["pass"].is_null());
    let (_, record) = folder.blames(
        "--passes --a,--break -- sh cc.sh {} {out} --swap --then sh cc.sh {} {out} {passes}",
    );
    assert_eq!(record["pass"], "break");
}

#[test]
fn a_consumer_can_name_its_passes() {
    struct Compiler;
    impl Consumer for Compiler {
        fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
            self.consume_with_passes(&self.passes(), trial)
        }

        fn passes(&self) -> Vec<String> {
            ["inline", "fold", "schedule"].map(String::from).into()
        }

        fn consume_with_passes(&self, passes: &[String], trial: &mut Trial) -> Result<(), Stop> {
            match passes.iter().any(|it| it == "fold") {
                true => Err(Fault::new(FaultClass::Crash, "no").into()),
                false => trial.judge(trial.module()),
            }
        }
    }
    let folder = Folder::with_adder();
    let mut hunt = Hunt::default();
    let shader = Shader::from_bytes(&folder.read("in.spv")).unwrap();
    (hunt.corpus, hunt.variants) = (Corpus::from_iter([("in".to_owned(), shader)]), Some(1));
    let mut campaign = Campaign::new(folder.path("out"));
    campaign.reduces = false;
    hunt.run(&Compiler, &campaign).unwrap();
    let record = folder.text(&format!("{}/finding.json", folder.findings("out")[0]));
    assert!(record.contains(r#""pass": "fold""#), "{record}");
}

#[test]
fn text_keeps_its_writer_under_suspicion_and_each_stage_s_file_is_kept() {
    let folder = Folder::with_passes();
    let (finding, record) = folder
        .blames("-- cp {} {out} --then sh cc.sh {} {out.txt} --miscompile=1 --then cp {} {out}");
    assert_eq!(record["fault"]["stage"], "stages 2 and 3 (sh, cp)");
    let kept = |name: &str| folder.read(&format!("{finding}/stage-{name}"));
    assert_eq!(kept("1-output.spv"), folder.read("in.spv"));
    assert_eq!(kept("2-output.txt"), folder.read("wrong.spv"));
    folder.run("recheck out").prints(1, "1 still failing");
    let shorter = "recheck out -- cp {} {out} --then cp {} {out.txt}";
    folder.run(shorter).prints(3, "it failed in stage 3 (cp)");

    // As an earlier release wrote it.
    let mut record = record;
    record["fault"]["stage"] = "stage 3 (cp)".into();
    folder.write(&format!("{finding}/finding.json"), record.to_string());
    folder.run("recheck out").prints(1, "1 still failing");
    let ran = folder.run("reduce out --max-runs 1");
    assert!(!ran.out.contains("not reduced"), "{}", ran.out);
}

#[test]
#[ignore = "needs spirv-opt"]
fn spirv_opt_s_passes_are_found_within_its_recipes() {
    let folder = Folder::with_adder();
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/findings/spirv-opt");
    let variant = fs::read(format!("{kept}/unroll-segfault/variant.spv")).unwrap();
    folder.write("in.spv", variant);
    for flags in ["-O", "--preserve-bindings --legalize-hlsl -O"] {
        let (_, record) = folder.blames(&format!("-- env spirv-opt {flags} {{}} -o {{out}}"));
        assert_eq!(record["pass"], "loop-unroll", "{flags}");
        assert_eq!(
            record["trail"]["pass_command"]["passes"][0],
            "--loop-unroll"
        );
    }
}
