//! `triage`, with a shell script in the place of a fuzz binary, and the findings that are kept.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use spirv_morph::{Case, Corpus, Generator, Kind, Replayer, Validator};

use crate::Folder;

/// With `target`, for which an artifact names the folder of its case, and fails if `test` says so.
fn folder_with_target(test: &str) -> Folder {
    let (folder, corpus) = (Folder::new(), Corpus::built_in());
    let (name, shader) = corpus.iter().next().unwrap();
    fs::create_dir(folder.path("artifacts")).unwrap();
    for (artifact, steps) in [("a", 12), ("b", 16), ("c", 0)] {
        let variant = Generator::new()
            .only([Kind::SplitBlock])
            .steps(steps)
            .generate(shader, 1);
        fs::create_dir(folder.path(artifact)).unwrap();
        let case = Case::new(name, shader.clone(), variant.sequence().clone());
        case.write(&folder.path(artifact)).unwrap();
        folder.write(&format!("artifacts/{artifact}"), artifact);
    }
    let script = format!(
        r#"#!/bin/sh
        cp known.txt "$SPIRV_MORPH_EXPORT" 2>/dev/null
        case=${{SPIRV_MORPH_IMPORT:-$(cat "$2")}}
        test -n "$case" || exit 0
        cp "$case"/* "$SPIRV_MORPH_EXPORT"
        {test} || exit 0
        echo "INFO: Seed: $$" >&2
        echo "thread 'main' panicked at src/lib.rs:3:1:" >&2
        exit 77"#
    );
    folder.write("target", script);
    fs::set_permissions(folder.path("target"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn artifacts_become_one_shrunk_finding_and_are_counted_once() {
    // The target looks at the sequence, so no module alone shows the fault.
    let folder = folder_with_target(r#"test -s "$case/variant.transformations""#);
    for _ in 0..2 {
        let ran = folder.run("triage --target target artifacts --out out --no-reduce");
        assert_eq!(ran.status, Some(1), "{}", ran.err);
        assert!(
            ran.err.contains("artifacts/c: it does not fail"),
            "{}",
            ran.err
        );
        assert!(
            ran.out.contains("crash: src/lib.rs:3\n  seen 2 times, ") && folder.steps("out") == 1,
            "{}",
            ran.out
        );
    }
    assert!(folder.run("recheck out").out.starts_with("still failing"));
    folder.shell("echo '#!/bin/sh' >other; sed 's/test -s/! test -d/; s/variant.trans.*\" /\" /' target >fixed; chmod +x other fixed").ends(0, "");
    folder
        .run("recheck out --target other")
        .prints(3, "it did not take the case");
    folder.succeeds("recheck out --target fixed");
}

#[test]
fn a_target_that_reads_bytes_of_its_own_always_gets_some() {
    let folder = folder_with_target(r#"test -s "$2""#);
    folder.run("triage --target target artifacts/a --out out");
    let name = &folder.findings("out")[0];
    folder.succeeds(&format!("keep {name} -o kept/crash"));
    assert_eq!(folder.text("kept/crash/artifact"), "a");
    fs::remove_file(folder.path("kept/crash/artifact")).unwrap();
    folder.run("recheck kept").prints(1, "1 still failing");
}

#[test]
fn what_the_target_goes_on_past_is_known_to_its_triage() {
    let folder = folder_with_target("true");
    folder.write("known.txt", "crash: src/lib.rs:3\ncrash: elsewhere.rs:1\n");
    let ran = folder.run("triage --target target artifacts/a --out out --no-reduce");
    assert!(!ran.out.contains("elsewhere"), "{}", ran.out);
    ran.prints(0, "0 findings, 1 known");
}

#[test]
fn triage_goes_on_from_the_fault_that_the_target_stopped_on() {
    // The variant shows the known fault, and only a module that was made of it shows the other.
    let folder = folder_with_target(
        r#"test -s "$case/variant.transformations" || { echo "thread 'main' panicked at src/lib.rs:9:1:" >&2; exit 77; }"#,
    );
    folder.write("known.txt", "crash: src/lib.rs:3\n");
    let module = Case::read(&folder.path("a")).unwrap().original.to_words();
    let left = serde_json::json!({
        "module": module,
        "fault": {"class": "crash", "message": "thread 'main' panicked at src/lib.rs:9:1:"},
        "detour": {"triggers": ["IMul"], "force": "Gentle"},
    });
    let handover = serde_json::json!({"left": left, "reduced": left});
    folder.write("a/handover.json", handover.to_string());
    let ran = folder.run("triage --target target artifacts/a --out out --no-reduce");
    ran.prints(1, "crash: src/lib.rs:9\n");
}

#[test]
fn what_a_target_passes_over_as_unsupported_is_not_fixed() {
    let folder = folder_with_target("! cp unsupported.txt $SPIRV_MORPH_EXPORT 2>/dev/null");
    folder.run("triage --target target artifacts/a --out out --no-reduce");
    folder.write("unsupported.txt", "no loops yet");
    folder
        .run("recheck out")
        .prints(1, "now unsupported: no loops yet");
}

#[test]
fn an_artifact_that_gives_no_case_is_named() {
    let folder = folder_with_target(r#"rm "$SPIRV_MORPH_EXPORT/case.json""#);
    let ran = folder.run("triage --target target artifacts/a --out out");
    assert_eq!(ran.status, Some(3), "{}", ran.err);
    assert!(
        ran.err
            .contains("artifacts/a: it fails before the binary makes a variant")
    );
    folder.fails(2, "triage --target target gone --out out", "gone: ");
}

/// This is what holds the stored formats to their promise.
#[test]
fn every_kept_finding_opens_replays_and_is_listed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let table = fs::read_to_string(root.join("docs/findings.md")).unwrap();
    let list = |folder: &Path| {
        folder
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path())
            .collect::<Vec<_>>()
    };
    let mut consumers = list(&root.join("fuzz/findings"));
    consumers.retain(|it| it.is_dir());
    let findings = Vec::from_iter(consumers.iter().flat_map(|it| list(it)));
    assert!(findings.len() >= 10);
    for finding in findings {
        let name = finding.strip_prefix(root).unwrap().display();
        assert!(table.contains(&format!("(../{name}/report.md)")), "{name}");
        let case = Case::read(&finding).unwrap();
        let replay = Replayer::new()
            .strict(true)
            .replay(&case.original, &case.sequence);
        assert!(
            replay.variant.to_bytes() == fs::read(finding.join("variant.spv")).unwrap(),
            "{name}"
        );
        Validator::built_in()
            .validate(replay.variant.words(), case.original.environment())
            .unwrap();
        let shown = Folder::new()
            .command("show")
            .arg(&finding)
            .output()
            .unwrap();
        assert!(
            shown.status.success() && shown.stdout.starts_with(b"# `"),
            "{name}"
        );
    }
}
