use std::collections::BTreeSet;

use crate::Folder;

#[test]
fn the_printed_seed_gives_the_same_shader_which_runs() {
    let folder = Folder::new();
    let out = folder
        .succeeds("synthesize -o a.spv --stage Compute --size 6")
        .out;
    let seed = out
        .strip_prefix("seed ")
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    folder.succeeds(&format!(
        "synthesize -o b.spv --stage comp --size 6 --seed {seed}"
    ));
    assert!(folder.read("a.spv") == folder.read("b.spv"), "seed {seed}");
    folder.run("run a.spv").prints(0, "GLCompute");
}

#[test]
fn a_profile_that_leaves_too_little_is_named_and_a_plain_hunt_goes_on_without() {
    let folder = Folder::new();
    folder.write("few.toml", "opcodes.except = ['Select']");
    let message = "few.toml: the profile excludes OpSelect, which every synthesised shader needs";
    folder.fails(2, "synthesize -o a.spv --profile few.toml", message);
    assert!(!folder.path("a.spv").exists());
    let hunt = "hunt --corpus in.spv --profile few.toml --variants 1";
    (folder.run(&format!("{hunt} --out a --originals both -- true"))).ends(2, "excludes OpSelect");
    assert_ne!(
        folder.run(&format!("{hunt} --out b -- true")).status,
        Some(2)
    );
}

#[test]
fn a_hunt_takes_the_originals_that_are_asked_for_and_a_finding_keeps_its_own() {
    let folder = Folder::new();
    // It crashes on any module that is not the corpus's one.
    folder.write("cc.sh", "cmp -s in.spv \"$1\" || kill -SEGV $$");
    let hunt = "hunt --no-reduce --corpus in.spv --seed 1 --steps 0 --variants 2";
    folder.succeeds(&format!("{hunt} --out own -- sh cc.sh"));
    (folder.run(&format!("{hunt} --out both --originals both -- sh cc.sh"))).prints(1, "1 passed");
    let finding = &folder.findings("both")[0];
    let case = spirv_morph::Case::read(&folder.path(finding)).unwrap();
    let seed = case.name.strip_prefix("synthesised-").unwrap();
    folder.succeeds(&format!("synthesize -o again.spv --seed {seed}"));
    assert!(folder.read("again.spv") == folder.read(&format!("{finding}/original.spv")));
    assert!(case.sequence.is_empty());
}

#[test]
fn a_plain_hunt_takes_both_sources_and_keeps_to_its_environment() {
    let folder = Folder::new();
    folder.write(
        "cc.sh",
        "echo $(od -An -j5 -N1 -tu1 \"$2\") $(cksum < \"$2\") >> $1.log",
    );
    let modules = |name: &str, flags: &str| {
        let hunt = "hunt --seed 1 --steps 0 --variants 8 --jobs 1";
        folder.succeeds(&format!(
            "{hunt} --out {name} {flags} -- sh cc.sh {name} {{}}"
        ));
        let log = String::from_utf8(folder.read(&format!("{name}.log"))).unwrap();
        BTreeSet::from_iter(log.lines().map(String::from))
    };
    let corpus = modules("corpus", "--originals corpus");
    assert_eq!(modules("plain", "").difference(&corpus).count(), 6);
    let old = modules("old", "--target-env vulkan1.0");
    let versions = Vec::from_iter(old.difference(&corpus).map(|it| &it[..1]));
    assert_eq!(versions, ["0"; 6]);
}

#[test]
#[ignore = "needs a Vulkan device"]
fn a_device_s_features_make_a_profile_within_which_it_lacks_nothing() {
    let folder = Folder::new();
    let profile = folder.succeeds("devices --profile-of vulkan").out;
    assert!(
        profile.contains("\"Shader\"") && !profile.contains("\"Kernel\""),
        "{profile}"
    );
    folder.write("device.toml", profile);
    for seed in 0..12 {
        folder.succeeds(&format!(
            "synthesize -o a.spv --stage compute --size 2 --profile device.toml --seed {seed}"
        ));
        let out = folder.run("run a.spv --device vulkan").out;
        assert!(
            out.contains("device: ") && !out.contains("lacks"),
            "seed {seed}: {out}"
        );
    }
    folder.fails(2, "devices --profile-of 99", "there is no device 99");
}
