use crate::Folder;

#[test]
fn binary_and_json_sequences_give_the_generated_module() {
    let folder = Folder::new();
    folder.succeeds("generate in.spv -o v.spv --seed 2");
    folder.write(
        "v.json",
        folder.succeeds("show --json v.transformations").out,
    );
    for sequence in ["v.transformations", "v.json"] {
        let ran = folder.succeeds(&format!("replay in.spv {sequence} -o r.spv --strict"));
        assert!(ran.out.contains("applied 200 of 200 steps") && ran.err.is_empty());
        assert!(folder.read("r.spv") == folder.read("v.spv"));
        assert!(folder.read("r.transformations") == folder.read("v.transformations"));
    }
    folder.write("cut", &folder.read("v.transformations")[..101]);
    folder.fails(2, "replay in.spv cut -o r.spv", "cut: ");
}

/// Declares a workgroup array of 20,000 bytes, then a pointer that only kernels may have.
const RISKY_THEN_NOT_VULKAN: &str = r#"{"transformation": [
    {"addTypeStruct": {"freshId": 9000}},
    {"addConstantScalar": {"freshId": 9001, "typeId": INT, "word": [5000]}},
    {"addTypeArray": {"freshId": 9002, "elementTypeId": INT, "sizeId": 9001}},
    {"addTypePointer": {"freshId": 9003, "storageClass": 4, "baseTypeId": 9002}},
    {"addGlobalVariable": {"freshId": 9004, "typeId": 9003, "storageClass": 4}},
    {"addTypePointer": {"freshId": 9005, "storageClass": 5, "baseTypeId": 9000}}]}"#;

#[test]
fn risky_steps_warn_or_are_skipped_and_vulkan_rules_name_the_flag() {
    let folder = Folder::with_shader(|shader| shader.version() < (1, 4));
    let words = spirv_morph::words_from_bytes(&folder.read("in.spv")).unwrap();
    let int = words
        .windows(3)
        .find(|it| it[0] == 0x0004_0015 && it[2] == 32)
        .unwrap()[1];
    folder.write(
        "s.transformations",
        RISKY_THEN_NOT_VULKAN.replace("INT", &int.to_string()),
    );
    let replay =
        |flags| folder.succeeds(&format!("replay in.spv s.transformations -o r.spv {flags}"));
    let plain = replay("");
    assert!(plain.out.contains("applied 5 of 6"), "{}", plain.err);
    assert!(
        plain
            .err
            .contains("step 5 (add_global_variable) may change behaviour")
    );
    assert!(plain.err.contains("--target-env"));
    assert!(replay("--strict").out.contains("applied 4 of 6"));
    assert!(replay("--target-env spv1.3").out.contains("applied 6 of 6"));
    folder.fails(
        2,
        "replay in.spv s.transformations -o s.spv",
        "overwrite an input",
    );
}
