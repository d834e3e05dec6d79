use crate::Folder;

fn folder_with_variant() -> Folder {
    let folder = Folder::new();
    folder.write("donors.txt", "in.spv\n");
    folder.succeeds("in.spv -o v.spv --donors=donors.txt --seed=1 --seed=5 --enable-all-passes --relax-block-layout");
    folder
}

#[test]
fn generates_three_files_that_replay() {
    let folder = folder_with_variant();
    let sequence = folder.sequence("v.transformations");
    assert_eq!(folder.sequence("v.transformations_json"), sequence);
    folder.succeeds("--replay=v.transformations --replay-validation -o r.spv in.spv");
    assert!(folder.read("r.spv") == folder.read("v.spv"));
    for (range, length) in [
        (7, 7),
        (-7, sequence.len() - 7),
        (-9999, 0),
        (9999, sequence.len()),
    ] {
        folder.succeeds(&format!(
            "in.spv -o r.spv --replay=v.transformations --replay-range={range}"
        ));
        assert_eq!(folder.sequence("r.transformations").len(), length);
    }
}

#[test]
fn shrinks_through_numbered_files_that_stay() {
    let folder = folder_with_variant();
    folder.write_growth_test(40);
    let shrink = "in.spv -o s.spv --shrink=v.transformations --shrinker-temp-file-prefix=t_";
    let limited = folder.succeeds(&format!("{shrink} --shrinker-step-limit=2 -- sh grown.sh"));
    assert!(limited.out.contains("step limit"));
    assert!(folder.path("t_0001.spv").exists() && !folder.path("t_0002.spv").exists());
    folder.succeeds(&format!("{shrink} -- sh grown.sh"));
    assert!((1..8).contains(&folder.sequence("s.transformations_json").len()));
}

#[test]
fn failures_end_with_1_and_write_nothing() {
    let folder = folder_with_variant();
    for (flags, message) in [
        ("", "needs --donors"),
        (
            "--donors=donors.txt --repeated-pass-strategy=best",
            "unknown flag",
        ),
        (
            "--donors=donors.txt --replay=v.transformations",
            "exclude each other",
        ),
        ("--donors=donors.txt --replay-validation", "needs --replay"),
        ("--force-render-red --replay=v.transformations", "excludes"),
        (
            "--shrink=v.transformations",
            "needs an interestingness test",
        ),
        ("--shrink=v.transformations -- false", "interesting"),
        ("--replay=missing", "missing: No such file"),
    ] {
        folder.fails(1, &format!("in.spv -o out.spv {flags}"), message);
    }
    assert!(!folder.path("out.spv").exists() && !folder.path("out.transformations").exists());
}

#[test]
fn force_render_red_writes_only_the_module() {
    let folder = Folder::with_shader(|shader| shader.force_render_red().is_ok());
    folder.succeeds("in.spv -o red.spv --force-render-red");
    assert!(folder.read("red.spv").len() > folder.read("in.spv").len());
    assert!(!folder.path("red.transformations").exists());
    let folder = Folder::with_shader(|shader| shader.force_render_red().is_err());
    folder.fails(1, "in.spv -o red.spv --force-render-red", "in.spv: ");
}
