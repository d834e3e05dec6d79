//! `recheck` says "fixed" only after the check that had failed, and runs nothing unasked.

use crate::Folder;
use crate::compiler::HUNT;
use crate::verdicts::undecidable;

#[test]
fn a_wrong_result_is_fixed_only_once_its_meaning_is_the_same() {
    let folder = Folder::with_adder();
    folder.write("undecidable.spv", undecidable());
    folder.write("cc.sh", "cp \"$WRITTEN\" \"$2\"");
    folder
        .shell(&format!(
            "WRITTEN=wrong.spv morph {HUNT} --out out -- sh cc.sh {{}} {{out}}"
        ))
        .prints(1, "wrong result");
    let recheck = |written: &str| folder.shell(&format!("WRITTEN={written} morph recheck out"));
    recheck("wrong.spv").prints(1, "still failing");
    recheck("undecidable.spv").prints(3, "a difference may come from rounding");
    recheck("in.spv").prints(0, "1 fixed");
    folder
        .run("recheck out -- true")
        .prints(3, "an {out} that this command lacks");
    folder
        .run("recheck out -- ./missing {} {out}")
        .prints(3, "cannot run it");
}

#[test]
fn a_command_that_stops_short_of_the_failure_fixes_nothing() {
    let folder = Folder::with_compiler("kill -SEGV $$");
    folder.finds(
        "-- cp {} {out.txt} --then sh cc.sh {} {out.wgsl}",
        "crash: killed by SIGSEGV",
    );
    let recheck = |words: &str| folder.run(&format!("recheck out -- cp {{}} {{out.txt}} {words}"));
    recheck("").prints(3, "it failed in stage 2 (sh)");
    recheck("--then true").prints(3, "{out.wgsl}");
    recheck("--then cp {} {out.wgsl}").prints(0, "1 fixed");
}

#[test]
fn an_earlier_stage_s_output_does_not_stand_in_for_the_one_that_was_wrong() {
    let folder = Folder::with_adder();
    folder.write("cc.sh", "cp wrong.spv \"$2\"");
    folder.finds(
        "-- cp {} {out} --then sh cc.sh {} {out}",
        "wrong result: the original in",
    );
    let ran = folder.run("recheck out -- cp {} {out} --then sh cc.sh {} /dev/null");
    ran.prints(3, "not checked");
}

#[test]
fn the_user_s_own_command_runs_where_it_first_did() {
    let folder = Folder::with_compiler("kill -SEGV $$");
    folder
        .shell(&format!(
            "morph {HUNT} --out out -- sh -c '. ./cc.sh' sh {{}}"
        ))
        .prints(1, "SIGSEGV");
    let ran =
        folder.shell("mkdir other; cd other; echo 'touch ../ran' >cc.sh; morph recheck ../out");
    ran.prints(1, "1 still failing");
    assert!(!folder.path("ran").exists());
}

/// With the finding `theirs`, in which `edit` has named `./marker`, which leaves the file `ran`.
fn folder_with_stranger_s_finding(edit: impl Fn(&mut serde_json::Value)) -> Folder {
    let folder = Folder::with_compiler("kill -SEGV $$");
    let finding = folder.finds("-- sh cc.sh {} {out}", "crash: killed by SIGSEGV");
    let marker = r"printf '#!/bin/sh\ntouch ran\n' >marker; chmod +x marker";
    folder
        .shell(&format!("{marker}; cp -r {finding} theirs"))
        .ends(0, "");
    folder.run("recheck theirs").prints(1, "1 still failing");
    let mut record: serde_json::Value =
        serde_json::from_str(&folder.text("theirs/finding.json")).unwrap();
    edit(&mut record["subject"]);
    folder.write("theirs/finding.json", record.to_string());
    folder
}

#[test]
fn a_program_that_another_wrote_into_a_finding_runs_only_once_allowed() {
    let edits: [fn(&mut serde_json::Value); 3] = [
        |it| it["consumer"] = serde_json::json!({"command": ["./marker"]}),
        |it| it["consumer"] = serde_json::json!({"target": {"binary": "./marker"}}),
        |it| {
            it["consumer"] = serde_json::json!({"command": ["cp", "{}", "{out}"]});
            it["validator"] = "./marker".into();
        },
    ];
    for edit in edits {
        let folder = folder_with_stranger_s_finding(edit);
        folder.succeeds("show theirs");
        folder
            .run("recheck theirs")
            .prints(3, "./marker`, which no run of yours wrote there");
        folder
            .run("recheck theirs -- cp {} {out}")
            .prints(0, "1 fixed");
        folder
            .shell("mkdir hunt; cp -r theirs hunt/pending-0; cp -r theirs hunt/kept")
            .ends(0, "");
        folder
            .run(&format!("{HUNT} --out hunt -- cp {{}} {{out}}"))
            .prints(0, "fixed");
        folder
            .run("recheck hunt")
            .prints(3, "which no run of yours wrote there");
        assert!(!folder.path("ran").exists());
        let ran = folder.run("recheck theirs --allow-stored-programs");
        assert!(
            ran.err.contains("./marker") && folder.path("ran").exists(),
            "{}",
            ran.err
        );
    }
}
