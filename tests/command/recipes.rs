//! Recipes, a project's tree as the corpus, and the manual's workflow.

use crate::Folder;
use crate::compiler::HUNT;

const GLSL: &str = "#version 450\nlayout(local_size_x = 1) in;\nbuffer B { uint word; };\nvoid main() { word += 1u; }\n";

#[test]
fn a_printed_recipe_can_be_changed_and_serves_each_subcommand() {
    let folder = Folder::with_adder();
    folder
        .run("recipes")
        .prints(0, "spirv-cross-hlsl  SPIRV-Cross");
    let printed = folder.succeeds("recipes spirv-opt").out;
    let stage = "spirv-opt --target-env={env} -O {} -o {out}";
    folder.write("gone.toml", printed.replace(stage, "./absent {}"));
    folder.fails(
        2,
        &format!("{HUNT} --out out --recipe gone.toml"),
        "./absent (Debian's spirv-tools",
    );
    folder.fails(
        2,
        &format!("{HUNT} --out out --recipe nagga"),
        "recipes are spirv-opt, naga,",
    );

    folder.write(
        "cc.sh",
        "#!/bin/sh\ntest \"$1\" = -V && echo release 7 || cp wrong.spv \"$2\"",
    );
    folder.shell("chmod +x cc.sh").ends(0, "");
    let changed = printed.replace(stage, "./cc.sh {} {out}") + "version = '-V'\n";
    folder.write(
        "my.toml",
        format!("\u{FEFF}{}", changed.replace('\n', "\r\n")),
    );
    let finding = folder.finds("--recipe my.toml", "wrong result: the original in");
    assert!(
        folder
            .text(&format!("{finding}/report.md"))
            .contains("cc.sh: release 7")
    );
    folder
        .run("recheck out --recipe my.toml")
        .prints(1, "1 still failing");
    folder
        .run("recheck --bisect out --recipe gone.toml")
        .ends(125, "./absent (Debian's");
}

#[test]
fn a_recheck_takes_the_limits_that_a_recipe_has_gained() {
    let folder = Folder::with_adder();
    folder.write(
        "cc.sh",
        "cmp -s in.spv \"$1\" || exit 0; echo error: no sums; exit 1",
    );
    let stage = "[[stage]]\ncommand = 'sh cc.sh {}'";
    folder.write("old.toml", stage);
    folder.write(
        "new.toml",
        format!("unsupported_messages = ['no sums']\n{stage}"),
    );
    folder.finds("--recipe old.toml", "rejection: no sums");
    let recheck = |recipe| folder.run(&format!("recheck out --recipe {recipe}"));
    recheck("old.toml").prints(1, "1 still failing");
    recheck("new.toml").prints(1, "now unsupported: error: no sums");
}

#[test]
fn corpora_are_searched_and_joined_and_a_missing_glslang_is_named_once() {
    let folder = Folder::with_adder();
    folder.write("a.comp", GLSL);
    let tree = "mkdir -p one/deep/er one/.git two; cp in.spv one/deep/er; cp in.spv one/.git; cp wrong.spv two/in.spv
        ln -s .. one/deep/up; echo notes >one/deep/README; cp a.comp one; cp a.comp one/deep/b.comp.glsl";
    folder.shell(tree).ends(0, "");
    let hunt =
        "morph hunt --corpus one --corpus two --seed 1 --variants 1 --out one/out -- /bin/true";
    for _ in 0..2 {
        let ran = folder
            .shell(&format!("PATH=; {hunt}"))
            .prints(0, "2 originals: 2 passed");
        let [warning] = Vec::from_iter(ran.err.lines().filter(|it| it.contains("warning")))[..]
        else {
            panic!("{}", ran.err)
        };
        assert!(warning.contains("needs glslang") && warning.contains("2 in all"));
    }
}

#[test]
fn a_fault_that_every_original_shares_is_pointed_out_once() {
    let folder = Folder::with_adder();
    folder.shell("mkdir all; for it in a b c; do cp in.spv all/$it.spv; done; echo 'kill -SEGV $$' >cc.sh").ends(0, "");
    let ran = folder.run("hunt --no-reduce --corpus all --variants 1 --out out -- sh cc.sh");
    assert_eq!(
        ran.err
            .matches("all 3 originals fail alike, so the command looks wrong")
            .count(),
        1
    );
    assert_eq!((ran.status, folder.findings("out").len()), (Some(1), 1));
}

#[test]
#[ignore = "needs glslang"]
fn glsl_sources_are_originals_with_real_compilers() {
    let folder = Folder::new();
    folder.shell("mkdir -p tree/deep").ends(0, "");
    let marked = format!("\u{FEFF}{}", GLSL.replace('\n', "\r\n"));
    folder.write(
        "tree/wide.comp",
        Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    folder.write("tree/deep/marked.comp", marked);
    folder.write("tree/deep/body.h", "void main() {}\n");
    let including =
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"body.h\"\n";
    folder.write("tree/deep/including.vert", including);
    folder.write("tree/broken.frag", "#version 450\nvoid main() { nothing; }");
    let ran = folder.run("hunt --corpus tree --seed 1 --variants 1 --out out -- cp {} {out}");
    let ran = ran.prints(0, "3 originals: 3 passed");
    ran.ends(
        0,
        "broken.frag: glslang cannot compile it: line 2: 'nothing'",
    );
}

#[test]
#[ignore = "needs spirv-opt, spirv-cross and glslang"]
fn recipes_keep_the_meaning_of_each_stage_with_real_compilers() {
    let folder = Folder::new();
    let corpus = ["collatz", "tariff", "cipher"]
        .map(|it| format!("--corpus {}/corpus/{it}.spv", env!("CARGO_MANIFEST_DIR")));
    for recipe in ["spirv-opt", "spirv-cross-glsl", "spirv-cross-hlsl"] {
        let words = format!(
            "hunt --recipe {recipe} {} --steps 0 --variants 1 --out {recipe}",
            corpus.join(" ")
        );
        folder.run(&words).prints(0, "3 originals: 3 passed");
    }
}

#[test]
#[ignore = "needs spirv-cross and glslang"]
fn an_index_out_of_range_that_never_runs_is_no_fault_with_real_compilers() {
    let folder = Folder::new();
    folder.write(
        "dead.spvasm",
        r#"; Version: 1.0
        OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
        %no = OpConstantFalse %bool %two = OpConstant %uint 2 %list = OpTypeArray %uint %two
        %List = OpTypePointer Function %list %Word = OpTypePointer Function %uint
        %main = OpFunction %void None %action %entry = OpLabel %all = OpVariable %List Function
        OpSelectionMerge %end None OpBranchConditional %no %dead %end
        %dead = OpLabel %four = OpIAdd %uint %two %two %one = OpAccessChain %Word %all %four
        OpStore %one %two OpBranch %end
        %end = OpLabel OpReturn OpFunctionEnd"#,
    );
    let words = "hunt --recipe spirv-cross-hlsl --corpus dead.spvasm --variants 1 --out out";
    folder.run(words).prints(3, "0 known, 1 unsupported");
}

/// Each line of the manual's workflow that runs the command, with a stand-in for the compiler.
#[test]
fn the_manual_s_workflow_fails_on_a_new_cause_and_passes_once_that_is_known() {
    let manual = include_str!("../../docs/ci.md");
    let command = |start: &str| {
        let line = manual.lines().find_map(|it| Some(&it[it.find(start)?..]));
        line.unwrap().replace("spirv-morph", "morph")
    };
    let (hunt, merge, accept) = (
        command("spirv-morph hunt --recipe"),
        command("spirv-morph merge shard-"),
        command("cat findings/"),
    );
    let folder = Folder::with_adder();
    folder
        .shell("mkdir ci shaders; cp in.spv shaders; touch ci/known")
        .ends(0, "");
    folder.write(
        "cc.sh",
        "cmp -s in.spv \"$1\" || { echo error: no; exit 1; }",
    );
    let recipe = "kinds.only = ['split_block']\n[[stage]]\ncommand = 'sh cc.sh {}'";
    folder.write("ci/recipe.toml", recipe);
    let workflow = format!(
        "rm -rf shard-* findings; SEED=7 VARIANTS=8 GITHUB_STEP_SUMMARY=summary.md
        for SHARD in 1 2 3 4; do {hunt} >/dev/null || exit 9; done; {merge}"
    );
    folder
        .shell(&workflow)
        .prints(1, "8 tried: 0 passed, 8 findings")
        .prints(1, "1 distinct");
    assert!(folder.text("summary.md").contains("1 new cause"));
    folder.shell(&accept).ends(0, "");
    folder.shell(&workflow).prints(0, "8 known");
    assert!(folder.text("junit.xml").contains("<skipped"));
}
