use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::Folder;

fn folder_with_variant() -> Folder {
    let folder = Folder::new();
    folder.succeeds("generate in.spv -o v.spv --seed 4 --steps 60");
    folder.write_growth_test(40);
    folder
}

#[test]
fn the_result_is_interesting_replays_and_is_a_fixed_point() {
    let folder = folder_with_variant();
    let ran = folder.succeeds("shrink in.spv v.transformations -o s.spv -- sh grown.sh");
    assert!(
        ran.err.starts_with("60 steps after 1 test\n"),
        "{}",
        ran.err
    );
    assert!((1..8).contains(&folder.sequence("s.transformations").len()));
    assert!(folder.read("s.spv").len() >= folder.read("in.spv").len() + 40);
    folder.succeeds("replay in.spv s.transformations -o r.spv");
    folder.succeeds("shrink in.spv s.transformations -o again.spv -- sh grown.sh {} ignored");
    assert!(folder.read("r.spv") == folder.read("s.spv"));
    assert!(folder.read("again.spv") == folder.read("s.spv"));
}

#[test]
fn a_test_that_cannot_start_the_search_is_explained() {
    let folder = folder_with_variant();
    let shrink = "shrink in.spv v.transformations -o s.spv";
    folder.write("no.sh", "echo not today; exit 7");
    folder.fails(
        2,
        &format!("{shrink} -- sh no.sh"),
        "which means interesting; its last line was: not today",
    );
    folder.fails(
        2,
        &format!("{shrink} -- ./missing"),
        "./missing: cannot run it",
    );
    folder.write("hang.sh", "sleep 600");
    folder.fails(
        2,
        &format!("{shrink} --timeout 0.1 -- sh hang.sh"),
        "ran out of time",
    );
    folder.fails(
        2,
        "shrink in.spv v.transformations -o v.spv -- true",
        "overwrite an input",
    );
    assert!(!folder.path("s.spv").exists());
}

#[test]
fn a_limit_leaves_a_result_that_is_not_minimal() {
    let folder = folder_with_variant();
    let ran = folder.run("shrink in.spv v.transformations -o s.spv --max-tests 1 -- sh grown.sh");
    assert!(
        ran.status == Some(3) && ran.out.contains("not minimal"),
        "{}",
        ran.out
    );
    assert!(folder.path("s.transformations").exists());
}

#[test]
fn an_interruption_keeps_the_best_result() {
    let folder = folder_with_variant();
    folder.write(
        "twice.sh",
        "test -e b && exec sleep 600; test -e a && touch b; touch a",
    );
    let mut command = folder.command("shrink in.spv v.transformations -o s.spv -- sh twice.sh");
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(progress.nth(1).unwrap().unwrap(), "30 steps after 2 tests");
    assert_eq!(folder.sequence("s.transformations").len(), 30);
    Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    folder.succeeds("replay in.spv s.transformations -o r.spv");
    assert!(folder.read("r.spv") == folder.read("s.spv"));
}

#[test]
fn expect_needs_no_script_and_is_not_fooled_by_a_warning() {
    let folder = folder_with_variant();
    let compiler = "echo 'warning: too big'; sh grown.sh $1 && echo 'error: too big' || echo 'error: other'; exit 1";
    folder.write("compiler.sh", compiler);
    let shrink = "shrink in.spv v.transformations";
    folder.succeeds(&format!("{shrink} -o s.spv -- sh grown.sh"));
    folder.succeeds(&format!(
        "{shrink} -o e.spv --expect too.big --jobs 3 -- sh compiler.sh"
    ));
    assert!(folder.read("e.spv") == folder.read("s.spv"));
    folder.fails(
        2,
        &format!("{shrink} -o e.spv --expect absent -- sh compiler.sh"),
        "nor its signature, rejection: too big",
    );
}
