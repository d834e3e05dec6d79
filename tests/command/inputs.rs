//! Files of inputs: saved, edited, given back, and kept with findings.

use std::path::Path;

use spirv_morph::campaign::Finding;
use spirv_morph::{Agreement, FaultClass, Oracle, Run, Shader};

use crate::Folder;
use crate::compare::printed;
use crate::compiler::{HUNT, compute};

/// With `rare.spv`, which differs from `in.spv` only where the word is the greatest that there is.
fn folder() -> Folder {
    let folder = Folder::with_adder();
    let body = "%sum = OpIAdd %uint %old %one %wraps = OpIEqual %bool %sum %zero
        %new = OpSelect %uint %wraps %old %sum";
    folder.write("rare.spv", compute(body));
    folder
}

#[test]
fn saved_inputs_can_be_edited_and_run() {
    let folder = folder();
    let drawn = printed(&folder, 0, "run in.spv --seed 9 --save-inputs saved.txt");
    let again = printed(&folder, 0, "run in.spv --inputs saved.txt");
    assert_eq!(drawn.replace("seed: 9", "inputs: saved.txt"), again);

    let saved = folder.text("saved.txt");
    let (kept, _) = saved.split_once("u32 ").unwrap();
    let edited = format!("\u{FEFF}{kept}u32 41\n").replace('\n', "\r\n");
    folder.write(
        "edited.txt",
        Vec::from_iter(edited.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert!(printed(&folder, 0, "run in.spv --inputs edited.txt").ends_with(" = 42\n"));
}

#[test]
fn compare_saves_the_inputs_that_tell_two_modules_apart() {
    let folder = folder();
    printed(
        &folder,
        1,
        "compare in.spv rare.spv --save-inputs saved.txt",
    );
    assert!(folder.text("saved.txt").contains("byte 0 = u32 4294967295"));
    printed(&folder, 1, "compare in.spv rare.spv --inputs saved.txt");
    folder.write("other.txt", "set 0 binding 0 byte 0 = u32 7");
    assert_eq!(
        printed(&folder, 0, "compare in.spv rare.spv --inputs other.txt"),
        "inputs: other.txt\nsame\n"
    );
}

#[test]
fn a_bad_file_of_inputs_is_named_with_the_cause() {
    let folder = folder();
    folder.write("bad.txt", "seed = 1\nset 0 binding 0 byte 0 = 7\n");
    folder.fails(
        2,
        "run in.spv --inputs bad.txt",
        "bad.txt: line 2: a value in memory needs its type",
    );
    folder.fails(
        2,
        "run in.spv --inputs rare.spv",
        "rare.spv: line 1: it is not text",
    );
    folder.fails(
        2,
        "compare in.spv in.spv --inputs missing.txt",
        "missing.txt: ",
    );
    folder.fails(
        2,
        "run in.spv --save-inputs in.spv",
        "would overwrite an input",
    );
    folder.write("odd.txt", "set 0 binding 5 byte 0 = u32 7");
    let warning = "warning: odd.txt: set 0 binding 5 byte 0: the shader has no such input";
    folder.run("run in.spv --inputs odd.txt").ends(0, warning);
}

#[test]
fn a_finding_is_rechecked_on_its_file_and_not_on_its_seed() {
    let folder = folder();
    folder.write("cc.sh", "cp rare.spv \"$2\"");
    folder
        .run(&format!("{HUNT} --out out -- sh cc.sh {{}} {{out}}"))
        .prints(1, "wrong result");
    let finding = &folder.findings("out")[0];
    let (record, inputs) = (
        format!("{finding}/finding.json"),
        format!("{finding}/inputs.txt"),
    );
    let mut json: serde_json::Value = serde_json::from_str(&folder.text(&record)).unwrap();
    json["fault"]["seed"] = 0.into();
    folder.write(&record, json.to_string());
    folder.run("recheck out").prints(1, "1 still failing");

    folder.write(&inputs, folder.text(&inputs).replace("4294967295", "7"));
    folder
        .run("recheck out")
        .prints(3, "no longer show that the stored output is wrong");
    std::fs::remove_file(folder.path(&inputs)).unwrap();
    folder
        .run("recheck out")
        .prints(3, "inputs.txt: it is missing");
}

#[test]
fn each_kept_wrong_result_is_still_wrong_on_its_inputs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = ["fuzz/findings", "tests/stored"].map(|it| Finding::list(&root.join(it)).unwrap());
    let mut count = 0;
    for path in paths.iter().flatten() {
        let finding = Finding::read(path).unwrap();
        let fault = finding.fault();
        assert!(fault.seed.is_none() || fault.inputs.is_some());
        // A driver's crash has inputs too.
        let (Some(inputs), FaultClass::WrongResult) = (&fault.inputs, fault.class) else {
            continue;
        };
        let variant = Shader::from_words(finding.variant()).unwrap();
        let variant = variant.with_facts(finding.case().original.facts().clone());
        if fault.output.is_empty() {
            let run = Run::with_inputs(&variant, inputs, Agreement::Refinement);
            let expected = std::fs::read_to_string(path.join("expected.txt")).unwrap();
            assert_eq!(run.to_string(), expected, "{path:?}");
        } else {
            let now = Oracle::with_inputs(&variant, [inputs]).compare(&fault.output);
            assert!(now.is_err(), "{path:?}");
        }
        count += 1;
    }
    assert!(count >= 12, "{count}");
}
