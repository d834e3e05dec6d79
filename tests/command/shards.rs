//! The shards of a hunt, merged, are that hunt.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use rspirv::spirv::Op;
use spirv_morph::campaign::{Campaign, Hunt, Merge, Summary};
use spirv_morph::consumer::Consumer;
use spirv_morph::{Profile, Shader};

use crate::Folder;
use crate::causes::confusing;
use crate::compiler::{HUNT, compute};

const CRASH: &str = "kill -SEGV $$";

fn hunt(bodies: &[&str], shard: &str, consumer: &dyn Consumer, out: PathBuf) -> Summary {
    let original = |it: &&str| (it.to_string(), Shader::from_bytes(&compute(it)).unwrap());
    let mut hunt = Hunt::default();
    hunt.corpus = bodies.iter().map(original).collect();
    hunt.profile = Profile::from_toml("[kinds]\nonly = ['split_block', 'add_dead_block']").unwrap();
    (hunt.seed, hunt.steps, hunt.variants) = (Some(1), Some(3), Some(10));
    hunt.shard = shard.parse().unwrap();
    hunt.run(consumer, &Campaign::new(out)).unwrap()
}

fn merged(folder: &Folder, parts: &[&str], consumer: &dyn Consumer) -> Summary {
    let (mut merge, parts) = (Merge::default(), parts.iter().map(|it| folder.path(it)));
    merge.recheck.consumer = Some(consumer);
    merge
        .run(&Vec::from_iter(parts), &folder.path("merged"))
        .unwrap()
}

fn causes(summary: &Summary) -> BTreeMap<String, (u64, u64)> {
    let findings = summary.findings.iter();
    findings
        .map(|it| (it.signature.to_string(), (it.seen, it.instructions)))
        .collect()
}

#[test]
fn four_shards_try_the_variants_of_one_run_and_give_its_causes_and_counts() {
    let bodies = [
        "%new = OpBitCount %uint %old",
        "%new = OpIMul %uint %old %old",
        "%new = OpNot %uint %old",
    ];
    let (folder, faults) = (
        Folder::new(),
        [(Op::BitCount, Op::BitReverse), (Op::IMul, Op::IAdd)],
    );
    let one = hunt(&bodies, "1/1", &confusing(&faults), folder.path("one"));
    for shard in 1..=4 {
        hunt(
            &bodies,
            &format!("{shard}/4"),
            &confusing(&faults),
            folder.path(&shard.to_string()),
        );
    }
    let all = merged(&folder, &["1", "2", "3", "4"], &confusing(&faults));
    assert_eq!((causes(&all), causes(&one).len()), (causes(&one), 2));
    assert_eq!((all.tally, all.originals), (one.tally, one.originals));

    let modules_of = |shards: &[&str]| {
        let (folder, seen) = (Folder::new(), Mutex::new(Vec::new()));
        let note = |words: &[u32]| {
            seen.lock().unwrap().push(words.to_vec());
            Ok(())
        };
        for shard in shards {
            hunt(&bodies[..1], shard, &note, folder.path(shard));
        }
        std::collections::BTreeSet::from_iter(seen.into_inner().unwrap())
    };
    assert_eq!(modules_of(&["1/3", "2/3", "3/3"]), modules_of(&["1/1"]));
}

#[test]
fn a_cause_that_two_parts_name_differently_is_one_finding() {
    let (folder, compiler) = (Folder::new(), confusing(&[(Op::BitCount, Op::BitReverse)]));
    for part in ["a", "b"] {
        hunt(
            &["%new = OpBitCount %uint %old"],
            "1/1",
            &compiler,
            folder.path(part),
        );
    }
    let rename =
        "sed -i 's/BitCount -> BitReverse/BitCount(Load)/' b/campaign.json b/*/finding.json";
    folder.shell(rename).ends(0, "");
    folder
        .run("merge a b --out apart --no-reduce")
        .prints(1, "2 distinct");
    let [finding] = &merged(&folder, &["a", "b"], &compiler).findings[..] else {
        panic!("not one finding")
    };
    assert_eq!(finding.seen, 21);
    assert!(finding.folder.join("earlier/variant.spv").exists());
}

#[test]
fn the_smaller_reproducer_is_kept_and_a_machine_that_does_not_show_it_fixes_nothing() {
    let folder = Folder::new();
    folder.write("small.spv", Folder::with_adder().read("in.spv"));
    folder.write(
        "cc.sh",
        format!("cmp -s in.spv \"$1\" || cmp -s small.spv \"$1\" || {CRASH}"),
    );
    for part in ["in", "small"] {
        let words = format!(
            "hunt --no-reduce --corpus {part}.spv --seed 1 --steps 9 --variants 2 --out {part} -- sh cc.sh"
        );
        folder.run(&words).prints(1, "seen 2 times");
    }
    let ran = folder.run("merge in small --out both -- true");
    ran.prints(1, "seen 4 times").prints(1, "2 originals");
    let variant = |out| folder.read(&format!("{}/variant.spv", folder.findings(out)[0]));
    assert!(variant("both") == variant("small") && variant("small") != variant("in"));
}

#[test]
fn a_stranger_s_program_is_neither_run_nor_vouched_for() {
    let stranger = Folder::with_compiler(&format!("touch ran; {CRASH}"));
    let finding = stranger.finds("-- sh cc.sh", "crash: killed by SIGSEGV");
    let line = format!(
        "rm ran; mv {finding} out/pending-1; echo 'crash: killed by SIGSEGV' >known; export XDG_STATE_HOME=$PWD/mine"
    );
    let ran = stranger.shell(&format!("{line}; morph merge out --out a"));
    ran.ends(1, "grouping by signatures alone: it names")
        .prints(1, "not yet shrunk");

    stranger.write("own.sh", CRASH);
    let ran = stranger.shell("export XDG_STATE_HOME=$PWD/mine; morph merge out --out b --known known -- sh own.sh; morph recheck out");
    ran.prints(3, "which no run of yours wrote there");
    assert!(!stranger.path("ran").exists());
}

#[test]
fn what_the_shards_knew_stays_known_and_a_missing_one_is_no_success() {
    let folder = Folder::with_compiler(CRASH);
    folder.write("known", "crash: killed by SIGSEGV");
    for shard in 1..=2 {
        folder.succeeds(&format!(
            "{HUNT} --shard {shard}/2 --out {shard} --known known -- sh cc.sh"
        ));
    }
    folder
        .run("merge 1 2 --out both")
        .prints(0, "4 known")
        .prints(0, "seen 4 times");
    folder
        .run("merge 2 --out half")
        .prints(3, "shard 1/2 of seed 1 is missing");

    folder.succeeds(&format!("{HUNT} --out other -- true"));
    for (words, message) in [
        ("1 other --out new", "against `true`, not `sh cc.sh`"),
        ("1 ./1 --out new", "named twice"),
        ("1 . --out new", "holds no campaign.json"),
        ("1 2 --out both", "not empty"),
    ] {
        folder.fails(2, &format!("merge {words}"), message);
    }
    assert!(!folder.path("new").exists());
}
