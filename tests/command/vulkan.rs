//! `run` and `compare` on Vulkan: with no driver, with a broken one, and with the installed one.

use std::process::Output;

use crate::Folder;
use crate::compare::{folder, printed, source, write_shader};

fn run_with(folder: &Folder, words: &str, variables: &[&str], file: &str) -> (Option<i32>, String) {
    let variables = variables.iter().map(|name| (name, folder.path(file)));
    let Output {
        status,
        stdout,
        stderr,
    } = folder.command(words).envs(variables).output().unwrap();
    (
        status.code(),
        String::from_utf8([stdout, stderr].concat()).unwrap(),
    )
}

fn without_driver(folder: &Folder, words: &str) -> (Option<i32>, String) {
    run_with(
        folder,
        words,
        &["VK_ICD_FILENAMES", "VK_DRIVER_FILES"],
        "missing.json",
    )
}

#[track_caller]
fn assert_says_what_to_install((status, said): (Option<i32>, String)) {
    let lines = said.lines().filter(|it| !it.starts_with("seed: "));
    assert_eq!((status, lines.count()), (Some(2), 1), "{said}");
    assert!(said.ends_with("libvulkan1 mesa-vulkan-drivers\n"), "{said}");
}

#[test]
fn with_no_driver_one_line_says_what_to_install() {
    let folder = folder();
    assert_says_what_to_install(without_driver(&folder, "devices"));
    assert_says_what_to_install(without_driver(&folder, "run ten.spv --device vulkan"));
    assert_says_what_to_install(without_driver(
        &folder,
        "compare ten.spv ten.spv --device vulkan",
    ));
}

#[test]
fn a_shader_that_is_undefined_or_not_for_vulkan_is_not_sent() {
    let folder = folder();
    for (words, reason) in [
        (
            "run undefined.spv",
            "not run on the device, as it has undefined behaviour",
        ),
        (
            "compare undefined.spv ten.spv",
            "the first has undefined behaviour",
        ),
        (
            "run ten.spv --target-env spv1.3",
            "only known to be valid for spv1.3",
        ),
    ] {
        let (status, said) = without_driver(&folder, &format!("{words} --device vulkan"));
        assert!(
            status == Some(3) && said.contains(reason),
            "{words}: {said}"
        );
    }
}

/// Stand-ins for the loader, which the dynamic linker finds first.
#[cfg(target_os = "linux")]
mod broken {
    use std::process::Command;

    use super::*;

    fn run(folder: &Folder, words: &str) -> (Option<i32>, String) {
        run_with(folder, words, &["LD_LIBRARY_PATH"], "")
    }

    fn with_loader_that(acts: &str) -> Folder {
        let folder = folder();
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";
        folder.write(
            "loader.c",
            format!("{headers}void vkGetInstanceProcAddr(void) {{ {acts} }}"),
        );
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "loader.c", "-o", "libvulkan.so.1"]);
        assert!(
            compiler
                .current_dir(folder.path(""))
                .status()
                .unwrap()
                .success()
        );
        folder
    }

    #[test]
    fn with_no_loader_one_line_says_what_to_install() {
        let folder = folder();
        folder.write("libvulkan.so.1", "");
        assert_says_what_to_install(run(&folder, "run ten.spv --device vulkan"));
    }

    #[test]
    fn a_crash_is_a_result() {
        let folder = with_loader_that(r#"fputs("assertion failed\n", stderr); abort();"#);
        for words in [
            "run ten.spv --device vulkan",
            "compare ten.spv ten.spv --device vulkan",
        ] {
            let (status, said) = run(&folder, words);
            assert_eq!(status, Some(1), "{said}");
            assert!(
                said.contains("different: the driver crashed while starting"),
                "{said}"
            );
            assert!(
                said.contains("SIGABRT") && said.ends_with("assertion failed\n"),
                "{said}"
            );
        }
    }

    #[test]
    fn a_driver_that_exits_quietly_has_crashed_too() {
        let (status, said) = run(&with_loader_that("exit(0);"), "run ten.spv --device vulkan");
        assert!(
            status == Some(1) && said.contains("the driver crashed"),
            "{said}"
        );
    }

    #[test]
    fn a_hang_is_a_result() {
        let folder = with_loader_that("for (;;) pause();");
        let (status, said) = run(&folder, "run ten.spv --device vulkan --timeout 3");
        assert!(
            status == Some(1) && said.contains("different: the driver hung"),
            "{said}"
        );
    }
}

#[test]
#[ignore = "needs a Vulkan device"]
fn run_prints_what_a_vulkan_device_wrote() {
    let said = printed(&folder(), 0, "run ten.spv --device vulkan");
    assert!(said.starts_with("seed: 0\ndevice: "), "{said}");
    assert!(
        said.ends_with("  set 1 binding 2 data[0] (byte 0) = 10\nsame\n"),
        "{said}"
    );
}

#[test]
#[ignore = "needs a Vulkan device"]
fn compare_judges_each_module_on_a_vulkan_device() {
    let folder = folder();
    folder.succeeds("generate copy.spv -o v.spv --seed 1 --steps 50");
    let said = printed(&folder, 0, "compare copy.spv v.spv --device vulkan");
    assert!(
        said.ends_with("copy.spv on the device: same\nv.spv on the device: same\nsame\n"),
        "{said}"
    );
    let said = printed(&folder, 1, "compare ten.spv square.spv --device vulkan");
    assert!(
        said.ends_with("is 10 in the first and 25 in the second\n"),
        "{said}"
    );
    let said = printed(&folder, 1, "compare ten.spv undefined.spv --device vulkan");
    assert!(
        said.contains("undefined.spv on the device: inconclusive: not run"),
        "{said}"
    );
}

#[test]
#[ignore = "needs a Vulkan device"]
fn what_a_vulkan_device_cannot_be_given_is_named() {
    let folder = folder();
    let plain = source("%new = OpIAdd %uint %five %five");
    write_shader(
        &folder,
        "far.spv",
        &plain.replace("DescriptorSet 1", "DescriptorSet 4000000000"),
    );
    assert!(printed(&folder, 3, "run far.spv --device vulkan").contains("maxBoundDescriptorSets"));
    write_shader(
        &folder,
        "clock.spv",
        &plain.replace(
            "OpMemoryModel",
            "OpCapability ShaderClockKHR OpExtension \"SPV_KHR_shader_clock\" OpMemoryModel",
        ),
    );
    assert!(printed(&folder, 3, "run clock.spv --device vulkan").contains("SPV_KHR_shader_clock"));
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_vulkan_device_is_listed_and_chosen_by_its_number_or_name() {
    let folder = folder();
    let listed = printed(&folder, 0, "devices");
    let (_, first) = listed.split_once(": ").unwrap();
    let (name, _) = first.split_once("; subgroups of ").unwrap();
    assert!(listed.starts_with("0  "), "{listed}");
    for choice in ["0", &name.to_uppercase()] {
        let mut command = folder.command("run ten.spv --device");
        crate::Ran::of(command.arg(choice)).prints(0, &format!("device: {name}\n"));
    }
    folder.fails(2, "run ten.spv --device 99", "there is no device 99");
    folder.fails(
        2,
        "hunt --out o --device abacus",
        "`spirv-morph devices` lists them",
    );
}
