//! A resumed hunt notices what changed, and loses nothing.

use crate::Folder;
use crate::compiler::HUNT;

const CRASH: &str = "kill -SEGV $$";
const SIGNATURE: &str = "crash: killed by SIGSEGV";

#[test]
fn another_compiler_or_corpus_is_noticed_and_a_fixed_finding_fails_no_run() {
    let folder = Folder::with_compiler(CRASH);
    let finding = folder.finds("-- sh cc.sh", SIGNATURE);
    let hunt = || folder.run(&format!("{HUNT} --out out -- sh cc.sh"));
    assert!(!hunt().prints(1, "8 tried").err.contains("changed"));

    folder.write_compiler("true");
    hunt()
        .ends(0, "the compiler changed")
        .prints(0, "4 tried: 4 passed")
        .prints(0, &format!("fixed: {finding}"));
    folder.write("in.spv", Folder::with_adder().read("in.spv"));
    folder.write("in.facts", "{}");
    hunt().ends(0, "the corpus changed");

    // The test that the script calls is out of sight, so only the recheck tells.
    folder.write_compiler(CRASH);
    hunt().prints(1, SIGNATURE);
    folder.write("grown.sh", "false");
    assert!(!hunt().prints(0, "fixed").err.contains("changed"));
}

#[test]
fn a_pending_finding_is_not_known_by_its_own_folder() {
    let folder = Folder::with_compiler(CRASH);
    let finding = folder.finds("-- sh cc.sh", SIGNATURE);
    folder
        .shell(&format!(
            "echo mine >{finding}/notes.md; mv {finding} out/pending-0"
        ))
        .ends(0, "");
    assert_eq!(folder.finds("--known out -- sh cc.sh", SIGNATURE), finding);
    assert_eq!(folder.text(&format!("{finding}/notes.md")), "mine\n");
}

/// Hunts on the larger original or the smaller, each time as if nothing had been counted.
fn hunt_on(folder: &Folder, corpus: &str) -> String {
    let _ = std::fs::remove_file(folder.path("out/campaign.json"));
    let _ = std::fs::remove_file(folder.path("out/index.html"));
    let words = format!(
        "hunt --no-reduce --corpus {corpus} --seed 1 --steps 9 --variants 2 --out out -- sh cc.sh"
    );
    folder.run(&words).prints(1, SIGNATURE);
    let [finding] = &folder.findings("out")[..] else {
        panic!("not one finding")
    };
    finding.clone()
}

#[test]
fn the_smaller_reproducer_and_the_user_s_files_survive() {
    let folder = Folder::new();
    folder.write("small.spv", Folder::with_adder().read("in.spv"));
    folder.write(
        "cc.sh",
        format!("cmp -s in.spv \"$1\" || cmp -s small.spv \"$1\" || {CRASH}"),
    );
    let finding = hunt_on(&folder, "in.spv");
    let variant = |place: &str| folder.read(&format!("{finding}/{place}/variant.spv"));
    let large = variant(".");
    let mine = format!("echo mine >{finding}/notes.md; echo edited >>{finding}/report.md");
    folder
        .shell(&format!(
            "{mine}; mkdir out/.staging-site {finding}/logs; touch out/.staging-site/data"
        ))
        .ends(0, "");

    hunt_on(&folder, "small.spv");
    let small = variant(".");
    assert!(small.len() < large.len() && variant("earlier") == large);
    hunt_on(&folder, "in.spv");
    assert!(variant(".") == small);
    assert_eq!(folder.text(&format!("{finding}/notes.md")), "mine\n");
    assert!(
        folder
            .text(&format!("{finding}/earlier/report.md"))
            .ends_with("edited\n")
    );
    assert!(
        folder.path(&format!("{finding}/logs")).is_dir()
            && folder.path("out/.staging-site/data").exists()
    );
}

#[test]
fn a_kill_in_the_middle_of_a_replacement_loses_nothing() {
    let folder = Folder::with_compiler(CRASH);
    let finding = folder.finds("-- sh cc.sh", SIGNATURE);
    let aside = finding.replace("out/", "out/.spirv-morph-replaced-");
    for (note, half_done) in [("a", "mv"), ("b", "cp -r")] {
        folder
            .shell(&format!(
                "{half_done} {finding} {aside}; touch {aside}/{note}"
            ))
            .ends(0, "");
        assert_eq!(folder.finds("-- sh cc.sh", SIGNATURE), finding);
        assert!(folder.path(&finding).join(note).exists() && !folder.path(&aside).exists());
    }
}

#[test]
fn a_pending_finding_that_still_fails_takes_the_place_of_a_fixed_one() {
    let folder = Folder::with_compiler(CRASH);
    let finding = folder.finds("-- sh cc.sh", SIGNATURE);
    folder.write("known", SIGNATURE);
    folder.succeeds(&format!("{HUNT} --out other --known known -- sh cc.sh"));
    folder
        .shell("mv other/known-examples/* out/pending-1")
        .ends(0, "");
    folder.write_growth_test(
        folder.read("out/pending-1/variant.spv").len() - folder.read("in.spv").len(),
    );
    let ran =
        folder.run("hunt --no-reduce --corpus in.spv --steps 0 --variants 1 --out out -- sh cc.sh");
    ran.prints(1, &finding);
    folder
        .run("recheck out")
        .prints(1, "0 fixed, 1 still failing");
}

#[test]
fn a_resume_with_more_time_or_another_validator_fixes_nothing() {
    let hunt = "hunt --no-reduce --corpus in.spv --steps 0 --variants 1 --out out";
    let folder = Folder::new();
    folder.write("cc.sh", "test \"$1\" = --version || sleep 600");
    folder
        .run(&format!("{hunt} --timeout 0.1 -- sh cc.sh"))
        .prints(1, "hang");
    folder.write("cc.sh", "test \"$1\" = --version || sleep 1");
    folder.run(&format!("{hunt} -- sh cc.sh")).prints(1, "hang");

    let folder = Folder::with_adder();
    let strict =
        r#"printf '#!/bin/sh\ncmp -s in.spv "$3" || { echo "error: line 1: no"; exit 1; }' >val"#;
    folder.shell(&format!("{strict}; chmod +x val")).ends(0, "");
    folder.write(
        "same.spv",
        crate::compiler::compute("%new = OpIAdd %uint %one %old"),
    );
    folder.write("cc.sh", "cp same.spv \"$2\"");
    let command = "-- sh cc.sh {} {out}";
    folder
        .run(&format!("{hunt} --validator ./val {command}"))
        .prints(1, "invalid output: no");
    folder
        .run(&format!("{hunt} {command}"))
        .prints(1, "not checked: it was found with the validator");
}

#[test]
fn what_leaves_the_known_list_or_comes_back_after_a_fix_is_a_finding() {
    let folder = Folder::with_compiler(CRASH);
    folder.write("known", SIGNATURE);
    folder.succeeds(&format!("{HUNT} --out out --known known -- sh cc.sh"));
    let resume = || {
        folder.run("hunt --no-reduce --corpus in.spv --steps 0 --variants 1 --out out -- sh cc.sh")
    };
    resume().prints(1, "instructions: out/crash");
    assert_eq!(folder.steps("out"), 1);
    folder.write_compiler("true");
    resume().prints(0, "fixed");
    folder.write_compiler(CRASH);
    folder
        .run(&format!("{HUNT} --out gate --known out -- sh cc.sh"))
        .prints(1, SIGNATURE);
}

#[test]
fn a_file_that_only_has_the_name_of_a_campaign_s_is_left_alone() {
    let folder = Folder::new();
    for (out, name) in [("a", "campaign.json"), ("b", "index.html")] {
        folder
            .shell(&format!("mkdir {out}; echo '{{}}' >{out}/{name}"))
            .ends(0, "");
        folder.fails(
            2,
            &format!("{HUNT} --out {out} -- true"),
            "choose another --out",
        );
        assert_eq!(folder.text(&format!("{out}/{name}")), "{}\n");
    }
}

#[test]
fn an_original_that_passed_is_not_given_to_the_same_build_again() {
    let folder = Folder::with_adder();
    let script = "cmp -s in.spv \"$1\" && echo >>runs; true";
    folder.write("cc.sh", script);
    let runs_after = |flags: &str| {
        let ran = folder.run(&format!("{HUNT} {flags} --out out -- sh cc.sh"));
        ran.prints(0, "1 original: 1 passed");
        folder.read("runs").len()
    };
    assert_eq!([runs_after(""), runs_after("")], [1, 1]);
    folder.write("cc.sh", format!("{script} # rebuilt"));
    assert_eq!([runs_after(""), runs_after("")], [2, 2]);
    assert_eq!(runs_after("--timeout 19"), 3);
    folder.write("out/.spirv-morph-originals.json", "damaged");
    assert_eq!(runs_after("--timeout 19"), 4);
}
