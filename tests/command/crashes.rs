//! A crash with no message goes by the function in which it happened.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs;

use crate::Folder;

#[test]
fn a_silent_crash_goes_by_its_function_where_that_has_a_name() {
    let folder = Folder::with_adder();
    folder.write("cc.cpp", include_str!("crashes.cpp"));
    folder
        .shell("c++ -pthread cc.cpp -o cc && strip cc -o stripped")
        .ends(0, "");
    folder.write("cc.sh", "timeout 600 ./cc \"$@\"; exit");
    let ways = [
        ("./cc fold", "SIGSEGV in cc::fold"),
        ("sh cc.sh fold", "SIGSEGV in cc::fold"),
        ("./cc thread", "SIGSEGV in cc::fold"),
        ("./cc handler", "SIGSEGV in cc::fold"),
        ("./cc copy", "SIGSEGV in cc::copy"),
        ("./cc call", "SIGSEGV in cc::call"),
        ("./cc walk", "SIGSEGV in cc::visit"),
        ("./cc give_up", "SIGABRT in cc::give_up"),
        ("./cc look_up", "SIGABRT in cc::look_up"),
        ("./cc sent", "killed by SIGSEGV"),
        ("./stripped fold", "killed by SIGSEGV"),
    ];
    for (command, site) in ways {
        let ran = folder.run(&format!(
            "reduce in.spv -o out.spv --max-runs 1 -- {command}"
        ));
        assert!(
            ran.out.starts_with(&format!("crash: {site}\n")),
            "{command}: {}{}",
            ran.out,
            ran.err
        );
    }
    let recheck = |command: &str| folder.run(&format!("recheck out --timeout 1 -- {command}"));

    // As a release that could not tell the place stored it.
    folder
        .run("hunt --no-reduce --corpus in.spv --out out -- ./stripped fold")
        .prints(1, "killed by");
    recheck("./cc fold").prints(1, "1 still failing");

    fs::remove_dir_all(folder.path("out")).unwrap();
    folder
        .run("hunt --no-reduce --corpus in.spv --out out -- ./cc fold")
        .prints(1, "cc::fold");
    recheck("./cc thread").prints(1, "1 still failing");
    recheck("./cc copy").prints(1, "in cc::copy");
    recheck("./cc fine").prints(0, "1 fixed");
    // That run is traced, and is held to its limits all the same.
    folder.write("slow.sh", "setsid sleep 600 & echo $! > child; sleep 600");
    recheck("sh slow.sh").prints(1, "now hang");
    let child = format!("/proc/{}", folder.text("child").trim());
    assert!(!fs::exists(child).unwrap());
}
