use crate::Folder;

#[test]
fn the_printed_seed_gives_the_same_files_in_another_process() {
    let folder = Folder::new();
    let out = folder.succeeds("generate in.spv -o a.spv --steps 300").out;
    let seed = out.lines().next().unwrap().strip_prefix("seed ").unwrap();
    folder.succeeds(&format!(
        "generate in.spv -o b.spv --steps 300 --seed {seed}"
    ));
    assert!(folder.read("a.spv") == folder.read("b.spv"), "seed {seed}");
    assert_eq!(
        folder.sequence("a.transformations"),
        folder.sequence("b.transformations")
    );
    assert_eq!(
        folder.sequence("a.transformations").len(),
        300,
        "seed {seed}"
    );
}

#[test]
fn only_and_except_take_kinds_and_families() {
    let folder = Folder::new();
    folder.succeeds(
        "generate in.spv -o v.spv --seed 1 --only split_block,hints --except declarations",
    );
    let steps = folder.succeeds("show v.transformations").out;
    assert!(
        steps.contains("split_block") && steps.contains("set_"),
        "{steps}"
    );
    assert!(
        !steps.contains("add_type") && !steps.contains("outline_function"),
        "{steps}"
    );
    let unknown = folder.run("generate in.spv -o v.spv --only split");
    assert!(unknown.status == Some(2) && unknown.err.contains("spirv-morph kinds"));
}

#[test]
fn donors_are_a_module_a_folder_or_a_list() {
    let folder = Folder::new();
    folder.write("list.txt", "in.spv\r\n\r\nmissing.spv\r\n");
    for donors in ["in.spv", ".", "list.txt"] {
        let ran = folder.succeeds(&format!(
            "generate in.spv -o v.out --seed 1 --only add_function --donors {donors}"
        ));
        assert_eq!(
            ran.err.contains("missing.spv"),
            donors == "list.txt",
            "{}",
            ran.err
        );
        assert!(
            folder
                .succeeds("show v.transformations")
                .out
                .contains("add_function")
        );
    }
}

#[test]
fn a_bad_file_gets_one_line_that_names_it() {
    let folder = Folder::new();
    let module = folder.read("in.spv");
    folder.write("text.spv", "hello");
    folder.write("short.spv", &module[..module.len() - 6]);
    // Without its first instruction, which is a capability.
    folder.write("invalid.spv", [&module[..20], &module[28..]].concat());
    folder.write("bad.facts", "{\"fact\": [");
    for (words, message) in [
        ("missing.spv", "missing.spv: No such file"),
        ("text.spv", "text.spv: not a SPIR-V binary"),
        ("short.spv", "short.spv: the module is truncated"),
        ("invalid.spv", "invalid.spv: invalid for"),
        ("in.spv --facts bad.facts", "bad.facts: "),
        ("in.spv --validator ./no-such-program", "no-such-program"),
    ] {
        folder.fails(2, &format!("generate {words} -o v.spv"), message);
    }
    folder.fails(
        2,
        "generate in.spv -o nowhere/v.spv",
        "nowhere/v.spv: No such file",
    );
    folder.fails(2, "generate in.spv -o ./in.spv", "overwrite an input");
    assert!(!folder.path("v.spv").exists() && folder.read("in.spv") == module);
}

#[test]
fn a_fact_that_does_not_fit_is_reported() {
    let folder = Folder::new();
    folder.write(
        "in.facts",
        r#"{"fact": [{"blockIsDeadFact": {"blockId": 9999}}]}"#,
    );
    assert!(
        folder
            .succeeds("generate in.spv -o v.spv")
            .err
            .contains("in.facts: fact 1 is refused")
    );
}
