//! Nowhere to write, and programs that misbehave: a clear error, and nothing left behind.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::Folder;

const SHRINK: &str = "shrink in.spv v.transformations -o s.spv";

fn folder_with_variant() -> Folder {
    let folder = Folder::new();
    folder.succeeds("generate in.spv -o v.spv --seed 1 --steps 20");
    folder
}

fn contents(folder: &Folder) -> Vec<(String, Vec<u8>)> {
    let entries = folder.0.path().read_dir().unwrap().map(Result::unwrap);
    let read = |it: fs::DirEntry| {
        let name = it.file_name().into_string().unwrap();
        (name, fs::read(it.path()).unwrap_or_default())
    };
    let mut files = Vec::from_iter(entries.map(read));
    files.sort();
    files
}

#[test]
fn a_failed_write_changes_neither_the_module_nor_its_sequence() {
    let folder = folder_with_variant();
    fs::create_dir(folder.path("d.transformations")).unwrap();
    let before = contents(&folder);
    let generate = "morph generate in.spv --seed 2";
    for (line, message) in [
        (
            format!("ulimit -f 1; {generate} -o v.spv"),
            "v.spv: File too large",
        ),
        (
            format!("{generate} -o /dev/full --sequence-output v.transformations"),
            "No space left",
        ),
        (
            format!("{generate} -o v.spv --sequence-output /dev/full"),
            "No space left",
        ),
        (
            format!("{generate} -o - >/dev/full"),
            "standard output: No space left",
        ),
        (format!("{generate} -o in.facts/v.spv"), "Not a directory"),
        (
            format!("{generate} -o d.spv"),
            "d.transformations: Is a directory",
        ),
        // The name is only found wanting once the module is in place.
        (
            format!("{generate} -o v.spv --sequence-output {}", "x".repeat(300)),
            "too long",
        ),
        (
            format!("{generate} -o w.spv --sequence-output {}", "x".repeat(300)),
            "too long",
        ),
        (
            format!("TMPDIR=in.facts morph {SHRINK} -- true"),
            "in.facts: Not a directory",
        ),
        (
            "morph hunt --out in.facts/h -- true".into(),
            "in.facts/h: Not a directory",
        ),
    ] {
        folder.shell(&line).ends(2, message);
        assert!(contents(&folder) == before, "{line}");
    }
}

#[test]
fn a_compiler_without_room_is_not_blamed() {
    let folder = Folder::new();
    folder.write("cc.sh", "cmp -s in.spv $1 || LC_ALL=C cp $1 /dev/full");
    let hunt = folder.run("hunt --out h --corpus in.spv --variants 3 -- sh cc.sh");
    hunt.ends(2, "No space left");
    let mut entries = folder.path("h").read_dir().unwrap();
    assert!(entries.all(|it| it.unwrap().path().is_file()));
}

#[test]
fn a_closed_pipe_is_an_error_only_for_a_module() {
    let folder = folder_with_variant();
    let status = |words, closes_errors| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let errors = match closes_errors {
            true => writer.try_clone().unwrap().into(),
            false => Stdio::null(),
        };
        let mut command = folder.command(words);
        command
            .stdout(writer)
            .stderr(errors)
            .status()
            .unwrap()
            .code()
    };
    assert_eq!(status("show v.transformations", false), Some(0));
    assert_eq!(status("generate in.spv -o -", false), Some(2));
    assert_eq!(status(&format!("{SHRINK} -- true"), true), Some(0));
}

/// Leaves a child, one in a session of its own, and one whose parent has gone. Then runs `ending`.
fn write_litterer(folder: &Folder, ending: &str) {
    let script = r#"#!/bin/sh
        sleep 600 & echo $! >>pids
        setsid sleep 600 & echo $! >>pids
        (setsid sleep 600 & echo $! >>pids)
        echo $$ >>pids; touch ready
    "#;
    folder.write("litter.txt", format!("{script}{ending}"));
    // Made by a child, lest another test's fork hold it open for writing.
    folder
        .shell("cp litter.txt litter; chmod +x litter; mkdir -p tmp")
        .ends(0, "");
}

#[track_caller]
fn assert_nothing_is_left(folder: &Folder, words: &str) {
    let pids = String::from_utf8(folder.read("pids")).unwrap();
    assert!(pids.lines().count() >= 4);
    for pid in pids.lines() {
        assert!(!Path::new("/proc").join(pid).exists(), "{words}: {pid}");
    }
    fs::remove_file(folder.path("pids")).unwrap();
    fs::remove_file(folder.path("ready")).unwrap();
}

#[test]
fn no_child_of_a_test_outlives_the_command() {
    let folder = folder_with_variant();
    write_litterer(&folder, "true");
    for words in [
        &format!("{SHRINK} -- ./litter"),
        "in.spv -o s.spv --shrink=v.transformations -- ./litter",
        "hunt --out h --corpus in.spv --variants 2 -- ./litter",
        "run in.spv --validator ./litter",
    ] {
        folder.succeeds(words);
        assert_nothing_is_left(&folder, words);
    }
}

#[test]
fn a_test_or_validator_that_hangs_is_ended_with_its_children() {
    let folder = folder_with_variant();
    write_litterer(&folder, "wait");
    for (words, message) in [
        (
            &*format!("{SHRINK} --timeout 2 -- ./litter"),
            "ran out of time",
        ),
        (
            "run in.spv --validator ./litter --validator-timeout 2",
            "./litter gave no verdict within 2 s",
        ),
    ] {
        folder.fails(2, words, message);
        assert_nothing_is_left(&folder, words);
    }
}

#[test]
fn a_signal_leaves_no_process_and_no_scratch_file() {
    let folder = folder_with_variant();
    write_litterer(&folder, "wait");
    for (signal, words, status) in [
        ("INT", &*format!("{SHRINK} -- ./litter"), Some(2)),
        ("TERM", "hunt --out h --corpus in.spv -- ./litter", Some(3)),
        (
            "INT",
            "in.spv -o s.spv --shrink=v.transformations -- ./litter",
            None,
        ),
        (
            "TERM",
            "generate in.spv -o g.spv --validator ./litter",
            None,
        ),
    ] {
        let mut command = folder.command(words);
        command.env("TMPDIR", folder.path("tmp"));
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while !folder.path("ready").exists() {
            assert!(child.try_wait().unwrap().is_none(), "{words}");
            std::thread::sleep(Duration::from_millis(10));
        }
        folder
            .shell(&format!("kill -{signal} {}", child.id()))
            .ends(0, "");
        assert_eq!(child.wait().unwrap().code(), status, "{words}");
        assert_nothing_is_left(&folder, words);
        if status.is_some() {
            assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0, "{words}");
        }
    }
}
