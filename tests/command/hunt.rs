//! `hunt`, `recheck` and the findings that they deal in.

use std::process::{Command, Stdio};
use std::time::Duration;

use spirv_morph::{Kind, Profile, Shader};

use crate::Folder;
use crate::compiler::HUNT;

#[test]
fn a_crash_is_reported_once_shrunk_and_reproduces_by_itself() {
    let panic =
        "echo \"thread 'main' panicked at /x/src/a.rs:7:1:\" >&2; wc -c \"$1\" >&2; exit 101";
    let folder = Folder::with_compiler(panic);
    let finding = folder.finds("-- sh cc.sh", "crash: src/a.rs:7");
    assert_eq!(
        folder
            .sequence(&format!("{finding}/variant.transformations"))
            .len(),
        1
    );
    folder.succeeds(&format!(
        "replay {finding}/original.spv {finding}/variant.transformations -o r.spv"
    ));
    assert!(folder.read("r.spv") == folder.read(&format!("{finding}/variant.spv")));
    assert_eq!(
        folder.succeeds(&format!("show {finding}")).out,
        folder.text(&format!("{finding}/report.md"))
    );
    let script = Command::new("sh")
        .arg(folder.path(&finding).join("reproduce.sh"))
        .output();
    assert_eq!(script.unwrap().status.code(), Some(101));

    let known = folder.succeeds(&format!("{HUNT} --out again --known out -- sh cc.sh"));
    assert!(
        known.out.contains("4 tried: 0 passed, 0 findings, 4 known"),
        "{}",
        known.out
    );
    assert!(folder.findings("again").is_empty());

    let recheck = |compiler: &str, words: &str| {
        folder.write_compiler(compiler);
        let ran = folder.run(&format!("recheck out {words}"));
        (
            ran.status.unwrap(),
            ran.out.lines().last().unwrap().to_owned(),
        )
    };
    let moved = panic.replace(":7:", ":9:");
    assert_eq!(
        recheck(&moved, ""),
        (1, "0 fixed, 1 still failing, 0 changed".into())
    );
    assert_eq!(
        recheck("kill -SEGV $$", ""),
        (1, "0 fixed, 0 still failing, 1 changed".into())
    );
    assert_eq!(
        recheck(panic, "-- true"),
        (0, "1 fixed, 0 still failing, 0 changed".into())
    );
}

#[test]
fn each_way_to_fail_has_its_class() {
    let cases = [
        ("kill -SEGV $$", "", "crash: killed by SIGSEGV"),
        (
            "echo \"error: no id $$ in $1\"; exit 1",
            "",
            "rejection: no id _ in _",
        ),
        (
            "echo \"E42 at x$$y\"; exit 1",
            "--signature (E\\d+)",
            "rejection: E42",
        ),
        (
            "exit 0",
            "",
            "invalid output: it reported success, and wrote nothing",
        ),
        (
            "echo 'memory allocation of 9 bytes failed' >&2; exit 1",
            "",
            "out of memory: in sh",
        ),
    ];
    for (when_grown, flags, signature) in cases {
        Folder::with_compiler(when_grown)
            .finds(&format!("{flags} -- sh cc.sh {{}} {{out}}"), signature);
    }
}

#[test]
fn a_program_that_passes_a_limit_is_stopped() {
    let folder = Folder::with_compiler("true");
    let limited = |flags: &str, script: &str, class: &str| {
        folder.write("cc.sh", script);
        let ran = folder.run(&format!("{HUNT} --out {} {flags} -- sh cc.sh", &class[..3]));
        assert_eq!(ran.status, Some(1), "{}", ran.err);
        assert!(
            ran.out.contains(&format!("\n{class}: in sh\n")),
            "{}",
            ran.out
        );
    };
    limited("--timeout 0.1", "sleep 600", "hang");
    limited("", "truncate -s 300M /dev/stdout; sleep 600", "flood");
    if cfg!(target_os = "linux") {
        limited(
            "--memory 20",
            "head -c 200000000 /dev/zero | tail -n 1 | sleep 600",
            "out of memory",
        );
    }
}

#[test]
fn what_is_unsupported_is_no_finding_unless_only_a_warning_says_so() {
    let folder = Folder::with_compiler("echo 'error: unsupported type'; exit 1");
    let ran = folder.run(&format!(
        "{HUNT} --out none --unsupported unsupported -- sh cc.sh"
    ));
    assert_eq!(ran.status, Some(3));
    assert!(
        ran.out
            .starts_with("4 tried: 0 passed, 0 findings, 0 known, 4 unsupported"),
        "{}",
        ran.out
    );
    folder.write_compiler("echo 'warning: unsupported hint'; echo 'error: lost'; exit 1");
    folder.finds("--unsupported unsupported -- sh cc.sh", "rejection: lost");
}

#[test]
fn a_chain_names_the_stage_that_fails() {
    let folder = Folder::with_compiler("head -c 40 \"$1\" > \"$2\"; exit");
    let ran = folder.run(&format!(
        "{HUNT} --out out -- cp {{}} {{out.txt}} --then sh cc.sh {{}} {{out}}"
    ));
    let report = folder.text(&format!("{}/report.md", folder.findings("out")[0]));
    assert!(
        report.contains("`stages 1 and 2 (cp, sh)`"),
        "{report}{}",
        ran.err
    );
    assert!(
        report.contains("out1.txt\nsh cc.sh out1.txt out2.spv\nspirv-val --target-env"),
        "{report}"
    );
}

#[test]
fn a_wrong_result_keeps_its_values_and_goes_by_its_kinds() {
    let folder = Folder::with_adder();
    folder.write_compiler("cp wrong.spv \"$2\"; exit");
    folder.write("profile.toml", "[kinds]\nonly = [\"split_block\"]");

    let finding = folder.finds(
        "--profile profile.toml -- sh cc.sh {} {out}",
        "wrong result: split_block",
    );
    let file = |name: &str| folder.text(&format!("{finding}/{name}"));
    assert_ne!(file("expected.txt"), file("actual.txt"));
    assert!(file("inputs.txt").contains("set 0 binding 0 byte 0 = u32 "));
    assert!(file("test.amber").contains("\nEXPECT run0_set0_binding"));
    assert!(folder.read(&format!("{finding}/output.spv")) == folder.read("wrong.spv"));
    assert!(!folder.path(&finding).join("reduced.spv").exists());
}

#[test]
fn a_moved_block_shows_in_the_difference() {
    let moves = Profile::from_toml("[kinds]\nonly = [\"move_block_down\"]").unwrap();
    let generator = spirv_morph::Generator::new()
        .only([Kind::MoveBlockDown])
        .profile(moves);
    let folder =
        Folder::with_shader(|it: &Shader| !generator.generate(it, 0).sequence().is_empty());
    folder.write("profile.toml", "[kinds]\nonly = [\"move_block_down\"]");
    let ran = folder.run("hunt --no-reduce --corpus in.spv --steps 1 --variants 1 --out out --profile profile.toml -- cmp in.spv");
    assert_eq!(ran.status, Some(1), "{}", ran.err);
    let report = folder.text(&format!("{}/report.md", folder.findings("out")[0]));
    let has = |sign: &str| {
        report
            .lines()
            .any(|it| it.starts_with(sign) && it.ends_with("OpLabel"))
    };
    assert!(has("-%") && has("+%"), "{report}");
}

#[test]
fn a_failure_that_does_not_repeat_is_marked() {
    let folder = Folder::with_compiler("mkdir once 2>/dev/null && kill -ABRT $$");
    let finding = folder.finds("--jobs 1 -- sh cc.sh", "crash: killed by SIGABRT");
    assert!(
        folder
            .text(&format!("{finding}/report.md"))
            .contains("**Flaky:**")
    );
}

#[test]
fn a_tool_s_output_stays_text() {
    let folder = Folder::with_compiler("echo 'error: <script>$(touch x)'; echo '```'; exit 1");
    folder.run(&format!("{HUNT} --out out -- sh cc.sh {{}} ;touch$IFS'y'"));
    let finding = &folder.findings("out")[0];
    let page = folder.text("out/index.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(
        folder
            .text(&format!("{finding}/report.md"))
            .contains("````text\nerror: <script>")
    );
    Command::new("sh")
        .arg(folder.path(finding).join("reproduce.sh"))
        .output()
        .unwrap();
    assert!(!folder.path("x").exists() && !folder.path("y").exists());
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let folder =
        Folder::with_compiler("echo \"error: $(wc -c < \"$1\" | tr 0-9 a-j | tail -c 2)\"; exit 1");
    for (out, jobs) in [("one", 1), ("four", 4)] {
        folder.run(&format!("hunt --no-reduce --corpus in.spv --seed 2 --steps 3 --variants 12 --out {out} -j {jobs} -- sh cc.sh"));
    }
    assert!(folder.findings("one").len() > 1);
    assert_eq!(
        folder.text("one/index.html"),
        folder.text("four/index.html")
    );
}

#[test]
fn a_killed_hunt_has_kept_its_finding_and_resumes() {
    // The second run looks for the place of the crash, and the third is the first to confirm it.
    let folder = Folder::with_compiler(
        "mkdir 0 || mkdir 1 || { mkdir 2 && while test ! -e go; do sleep 0.05; done; }; kill -SEGV $$",
    );
    let mut command = folder.command(&format!("{HUNT} --out out --jobs 1 -- sh cc.sh"));
    let mut hunt = command
        .env("TMPDIR", folder.path(""))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.path("2").exists() {
        assert!(hunt.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    folder.fails(
        2,
        &format!("{HUNT} --out out -- sh cc.sh"),
        "another campaign is running",
    );
    hunt.kill().unwrap();
    hunt.wait().unwrap();
    assert_eq!(folder.findings("out"), ["out/pending-0"]);

    folder.write("go", "");
    folder.write_compiler("kill -SEGV $$");
    let ran = folder.run("hunt --no-reduce --corpus in.spv --out out --variants 0 -- sh cc.sh");
    assert!(
        ran.err.contains("seed 1, resuming after 1 variant"),
        "{}",
        ran.err
    );
    assert!(
        ran.out.contains("SIGSEGV\n  seen 1 time, ") && folder.steps("out") == 1,
        "{}",
        ran.out
    );
    assert_eq!(folder.findings("out").len(), 1);
    folder.fails(
        2,
        "hunt --out out -- true",
        "it holds a campaign against `sh cc.sh`",
    );
}

#[test]
fn the_module_of_a_crash_is_reduced() {
    let folder = Folder::with_compiler("true");
    folder.write("cc.sh", "cmp -s in.spv \"$1\" || kill -SEGV $$");
    folder.run("hunt --corpus in.spv --seed 1 --steps 5 --variants 1 --out out -- sh cc.sh");
    let finding = &folder.findings("out")[0];
    assert!(folder.read(&format!("{finding}/reduced.spv")).len() < folder.read("in.spv").len() / 2);
    folder.succeeds(&format!(
        "generate {finding}/reduced.spv -o valid.spv --steps 0"
    ));
}
