//! The installed Vulkan device, behind a loader that changes one thing about it.

#![cfg(target_os = "linux")]

use std::process::Command;
use std::time::Duration;

use spirv_morph::consumer::{Conditions, Device};
use spirv_morph::{Agreement, FaultClass, Run, Shader, Validator, Verdict, vulkan};

use crate::compare::{folder, source, write_shader};
use crate::{Folder, Ran};

/// `changes` are among the macros of `vulkan_shim.c`.
fn install(changes: &[&str], folder: &Folder) {
    let compile = |arguments: &[&str]| {
        let mut compiler = Command::new("cc");
        let output = compiler
            .args(arguments)
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let loader = compile(&["-print-file-name=libvulkan.so.1"]);
    folder.write("shim.c", include_str!("vulkan_shim.c"));
    let loader = format!("LOADER={:?}", loader.trim());
    let macros = changes
        .iter()
        .copied()
        .chain([&*loader])
        .flat_map(|it| ["-D", it])
        .collect::<Vec<_>>();
    compile(
        &[
            &macros[..],
            &["-shared", "-fPIC", "shim.c", "-o", "libvulkan.so.1"],
        ]
        .concat(),
    );
}

fn run_where(change: &str, folder: &Folder, names: &[&str]) -> Vec<vulkan::DeviceRun> {
    install(&[change], folder);
    let runs = names.iter().map(|name| {
        let shader = Shader::load(&folder.path(name), &Validator::built_in()).unwrap();
        Run::new(&shader, 0, Agreement::Refinement)
    });
    let mut worker = folder.command("vulkan-worker");
    worker.env("LD_LIBRARY_PATH", folder.path(""));
    vulkan::run(&Vec::from_iter(runs), worker, |it| it.status().map(Some)).unwrap()
}

fn classes(results: &[vulkan::DeviceRun]) -> Vec<Option<FaultClass>> {
    let is_same = |it: &vulkan::DeviceRun| *it.verdict() == Verdict::Same;
    assert!(!results.iter().any(is_same));
    Vec::from_iter(results.iter().map(|it| Some(it.fault()?.class)))
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_lost_vulkan_device_has_crashed_once() {
    let results = run_where("LOSES_DEVICE", &folder(), &["ten.spv", "ten.spv"]);
    assert_eq!(classes(&results), [Some(FaultClass::Crash), None]);
    assert_eq!(
        results[0].verdict().to_string(),
        "different: the device was lost while running the shader: \
             vkQueueWaitIdle gave VK_ERROR_DEVICE_LOST"
    );
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_vulkan_device_is_not_blamed_for_what_may_be_undefined_on_it() {
    let folder = folder();
    let divisor_is_rounded = "%f = OpFDiv %float %three_f %three_f
            %n = OpConvertFToU %uint %f\n%new = OpUDiv %uint %five %n";
    write_shader(&folder, "doubtful.spv", &source(divisor_is_rounded));
    for change in ["ABORTS", "LOSES_DEVICE"] {
        let results = run_where(change, &folder, &["doubtful.spv"]);
        assert_eq!(classes(&results), [None]);
        assert!(
            results[0]
                .verdict()
                .to_string()
                .contains("may be undefined there")
        );
        // The doubtful run hides no crash of another.
        let results = run_where(change, &folder, &["doubtful.spv", "ten.spv"]);
        assert_eq!(classes(&results), [None, Some(FaultClass::Crash)]);
    }
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_portable_vulkan_device_is_opened_as_one() {
    let results = run_where("IS_PORTABLE", &folder(), &["ten.spv"]);
    assert_eq!(*results[0].verdict(), Verdict::Same);
}

/// Runs a line of shell, in which `spirv-morph` is the command and gets the changed device.
fn shell(folder: &Folder, line: &str) -> Ran {
    let line = format!("export LD_LIBRARY_PATH=$PWD PATH=${{0%/*}}:$PATH; {line}");
    folder.shell(&line)
}

/// The processes that compiled something, in order.
fn processes(folder: &Folder) -> Vec<String> {
    let mut ids = Vec::from_iter(
        String::from_utf8(folder.read("compiled"))
            .unwrap()
            .lines()
            .map(String::from),
    );
    ids.dedup();
    ids
}

#[test]
#[ignore = "needs a Vulkan device"]
fn one_process_keeps_a_vulkan_device_until_it_crashes_or_hangs() {
    for (how, class, seconds) in [
        ("abort()", FaultClass::Crash, 600),
        ("pause()", FaultClass::Hang, 8),
    ] {
        let folder = folder();
        install(&[&format!("STUMBLES={how}")], &folder);
        let script = r#"cd "$1" && LD_LIBRARY_PATH=$PWD exec "$0" vulkan-worker "$2""#;
        let words = [
            "-c".into(),
            script.into(),
            env!("CARGO_BIN_EXE_spirv-morph").into(),
            folder.path(""),
        ];
        let (device, mut conditions) = (Device::new("sh", words), Conditions::default());
        let results = ["ten", "copy", "square", "ten", "copy"].map(|name| {
            conditions.timeout = Duration::from_secs(if name == "square" { seconds } else { 600 });
            let shader =
                Shader::load(&folder.path(&format!("{name}.spv")), &Validator::built_in()).unwrap();
            let runs = [0, 1].map(|seed| Run::new(&shader, seed, Agreement::Refinement));
            device.run(&runs, &conditions).unwrap().remove(0)
        });
        let same = results.each_ref().map(|it| *it.verdict() == Verdict::Same);
        assert_eq!(same, [true, true, false, true, true]);
        let fault = results[2].fault().unwrap();
        assert!(
            fault.class == class && fault.message.contains("while compiling the shader"),
            "{fault}"
        );
        assert_eq!(processes(&folder).len(), 2);
        // Both runs of a module go through one pipeline.
        assert_eq!(
            folder.read("compiled").split(|&it| it == b'\n').count() - 1,
            5
        );
    }
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_vulkan_device_without_memory_only_compiles() {
    let folder = folder();
    install(&["HAS_NO_MEMORY", "STUMBLES=abort()"], &folder);
    shell(&folder, "spirv-morph devices").prints(0, "; only compiles\n");
    shell(&folder, "spirv-morph run ten.spv --device 0").prints(3, "the driver compiled it");
    shell(&folder, "spirv-morph run square.spv --device 0").prints(1, "crashed while compiling");
    // What is never run need not be defined.
    let body = "%product = OpIMul %uint %old %old\n%new = OpUDiv %uint %product %zero";
    write_shader(&folder, "undefined.spv", &source(body));
    shell(&folder, "spirv-morph run undefined.spv --device 0").prints(1, "crashed while compiling");
    let hunt = "spirv-morph hunt --out o --device 0 --corpus ten.spv --variants 2 --steps 1";
    shell(&folder, hunt).prints(0, "Meaning was not checked");
}

#[test]
#[ignore = "needs a Vulkan device"]
fn what_a_vulkan_device_gets_wrong_is_reduced_named_reproduced_and_rechecked() {
    let folder = folder();
    let body = "%sum = OpIAdd %uint %old %five\n%new = OpIMul %uint %sum %old";
    write_shader(&folder, "product.spv", &source(body));
    // The opcode that is four lower is OpIAdd.
    install(&["STUMBLES=*word-=4"], &folder);
    let hunt = "spirv-morph hunt --out o --device 0 --corpus product.spv --variants 1 --steps 1";
    shell(&folder, hunt).prints(1, "IMul");
    let reproduce = "test -f o/*/reduced.spv -a -f o/*/reduced.amber && sh o/*/reproduce.sh";
    shell(&folder, reproduce).prints(1, "on the device");
    shell(&folder, "spirv-morph recheck o").prints(1, "still");
    std::fs::remove_file(folder.path("libvulkan.so.1")).unwrap();
    shell(&folder, reproduce).prints(0, "same\n");
    shell(&folder, "spirv-morph recheck o").prints(0, "fixed");
}
