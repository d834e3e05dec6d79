//! What earlier releases wrote still opens, whole. `tests/stored` has a folder for each format.

use std::path::Path;

use spirv_morph::campaign::Finding;
use spirv_morph::{FaultClass, Known, Profile, Replayer};

use crate::Folder;

/// The command that the stored campaign ran.
const COMMAND: &str =
    r#"sh -c 'test $(wc -c <"$1") -gt 400 && eval "$FAULT"; cp "$1" "$2"' sh {} {out}"#;

fn format(number: u32) -> Folder {
    let (folder, stored) = (
        Folder::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/format-{number}")),
    );
    let mut copy = folder.shell_command("cp -r \"$STORED\"/. .");
    assert!(copy.env("STORED", stored).status().unwrap().success());
    folder
}

#[test]
fn a_sequence_of_format_1_gives_its_variant() {
    let folder = format(1);
    for sequence in ["variant.transformations", "variant.json"] {
        let ran = folder.run(&format!("replay add.spv {sequence} -o again.spv"));
        ran.prints(0, "applied 40 of 40 steps");
        assert!(folder.read("again.spv") == folder.read("variant.spv"));
    }
}

#[test]
fn findings_a_known_list_and_a_profile_of_format_1_open() {
    let folder = format(1);
    let paths = Finding::list(&folder.path("campaign")).unwrap();
    let findings = Vec::from_iter(paths.iter().map(|it| Finding::read(it).unwrap()));
    let classes = Vec::from_iter(findings.iter().map(|it| it.fault().class));
    assert_eq!(
        classes,
        [
            FaultClass::Crash,
            FaultClass::Rejection,
            FaultClass::WrongResult
        ]
    );
    let known = Known::load(&folder.path("known.txt")).unwrap();
    assert_eq!(known, Known::load(&folder.path("campaign")).unwrap());
    let profile = Profile::load(&folder.path("profile.toml")).unwrap();
    assert_eq!(profile.unsupported_messages(), ["not yet"]);
    for finding in &findings {
        let case = finding.case();
        assert_eq!(
            Replayer::new()
                .replay(&case.original, &case.sequence)
                .variant
                .words(),
            finding.variant()
        );
        assert_eq!(
            known.contains(finding.signature()),
            finding.fault().class != FaultClass::Rejection
        );
        assert_eq!(profile.admits(&case.original), Ok(()));
    }
    assert!(
        findings[0].report().contains("`reduced.spv` has ")
            && !findings[2].fault().output.is_empty()
    );
    let ran = folder.shell("FAULT='kill -SEGV $$' morph recheck campaign --allow-stored-programs");
    ran.prints(1, "0 fixed, 1 still failing, 2 changed");
}

#[test]
fn a_campaign_of_format_1_resumes_with_its_counts() {
    let folder = format(1);
    let flags =
        "--out campaign --corpus add.spv --steps 8 --profile profile.toml --variants 1 --no-reduce";
    let ran = folder.shell(&format!(
        "FAULT='echo error: lost; exit 1' morph hunt {flags} -- {COMMAND}"
    ));
    ran.ends(1, "seed 1, resuming after 6 variants")
        .prints(
            1,
            "7 tried: 0 passed, 5 findings, 0 known, 0 unsupported, 2 not judged",
        )
        .prints(1, "crash: killed by SIGSEGV\n  seen 2 times")
        .prints(1, "rejection: lost\n  seen 2 times");
    assert_eq!(folder.findings("campaign").len(), 3);
}

#[test]
fn a_wrong_result_of_any_format_is_fixed_only_by_a_right_output() {
    for number in [1, 2] {
        let folder = format(number);
        let recheck = |output: &str| {
            folder.shell(&format!(
                r#"cd campaign/wrong-result-* && morph recheck . -- sh -c 'cp {output} "$2"' sh {{}} {{out}}"#
            ))
        };
        recheck("output.spv").prints(1, "1 still failing");
        recheck("variant.spv").prints(0, "1 fixed");
    }
}

#[test]
fn findings_of_format_3_keep_their_causes_passes_and_inputs() {
    let folder = format(3);
    let paths = Finding::list(&folder.path("campaign")).unwrap();
    let reports = Vec::from_iter(paths.iter().map(|it| Finding::read(it).unwrap().report()));
    for (report, pass) in reports.iter().zip(["`ccp`", "`eliminate-dead-inserts`"]) {
        assert!(report.contains(pass) && report.contains("<-- at fault"));
    }
    let listed = Known::from_text(
        "crash: SIGSEGV in spvtools::opt::FoldInsertWithConstants
        also crash in ccp: CompositeExtract
        wrong result in eliminate-dead-inserts: CompositeInsert(CompositeInsert, _)",
    );
    assert_eq!(Known::load(&folder.path("campaign")).unwrap(), listed);
    let ran = folder.shell("morph recheck campaign -- cp {} {out}");
    ran.prints(0, "2 fixed");
}
