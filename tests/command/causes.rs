//! A hunt gives one finding for each cause, and a known cause hides no other.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use rspirv::spirv::Op;
use spirv_morph::campaign::{Campaign, Conclusion, Hunt, Recheck, Summary};
use spirv_morph::consumer::Consumer;
use spirv_morph::{Corpus, Fault, FaultClass, Known, Profile, Shader};

use crate::Folder;
use crate::compiler::compute;

const COUNT: (Op, Op) = (Op::BitCount, Op::BitReverse);
const PRODUCT: (Op, Op) = (Op::IMul, Op::BitwiseOr);
const COUNT_SIGNATURE: &str = "wrong result: BitCount -> BitReverse";
const PRODUCT_SIGNATURE: &str = "wrong result: IMul -> BitwiseOr";

fn opcodes(words: &[u32]) -> impl Iterator<Item = (usize, u32)> {
    let next = |at: &usize| Some(at + (words[*at] >> 16) as usize).filter(|&it| it < words.len());
    std::iter::successors(Some(5), next).map(|at| (at, words[at] & 0xFFFF))
}

/// Writes the second of each pair for the first.
pub fn confusing(pairs: &[(Op, Op)]) -> impl Fn(&[u32]) -> Result<Vec<u32>, Fault> + Sync {
    move |words| {
        let mut output = words.to_vec();
        for (at, opcode) in opcodes(words) {
            if let Some(pair) = pairs.iter().find(|it| it.0 as u32 == opcode) {
                output[at] = output[at] & !0xFFFF | pair.1 as u32;
            }
        }
        Ok(output)
    }
}

/// Of one original, in which one fault feeds the other.
fn hunt(consumer: &dyn Consumer, seed: u64, campaign: &Campaign) -> Summary {
    let body = "%count = OpBitCount %uint %old %new = OpIMul %uint %count %old";
    let mut hunt = Hunt::default();
    hunt.corpus = Corpus::from_iter([(
        "both".to_owned(),
        Shader::from_bytes(&compute(body)).unwrap(),
    )]);
    hunt.profile = Profile::from_toml("[kinds]\nonly = ['split_block', 'add_dead_block']").unwrap();
    (hunt.seed, hunt.steps, hunt.variants) = (Some(seed), Some(3), Some(6));
    hunt.run(consumer, campaign).unwrap()
}

fn signatures(summary: &Summary) -> Vec<String> {
    let mut signatures = Vec::from_iter(summary.findings.iter().map(|it| it.signature.to_string()));
    signatures.sort();
    signatures
}

#[test]
fn two_faults_of_one_original_are_two_findings_for_any_number_of_jobs() {
    let (folder, compiler) = (Folder::new(), confusing(&[COUNT, PRODUCT]));
    for (out, jobs) in [("one", 1), ("three", 3)] {
        let mut campaign = Campaign::new(folder.path(out));
        campaign.jobs = jobs.try_into().unwrap();
        let summary = hunt(&compiler, 1, &campaign);
        assert_eq!(signatures(&summary), [COUNT_SIGNATURE, PRODUCT_SIGNATURE]);
        assert_eq!((summary.tally.findings, summary.pending), (6, 0));
    }
    assert_eq!(
        folder.text("one/index.html"),
        folder.text("three/index.html")
    );

    // Each finding is of one fault alone, though its original has both.
    let (mut recheck, compiler) = (Recheck::default(), confusing(&[COUNT]));
    recheck.consumer = Some(&compiler);
    let rechecked = recheck.run(&folder.path("one")).unwrap().to_string();
    assert_eq!(
        rechecked.matches("still failing  ").count(),
        1,
        "{rechecked}"
    );
}

#[test]
fn a_line_of_text_explains_its_cause_in_one_more_run_and_no_other_cause() {
    let (folder, runs) = (Folder::new(), AtomicUsize::new(0));
    let knowing = |out: &str| {
        let mut campaign = Campaign::new(folder.path(out));
        campaign.conditions.policy.known = Known::from_text(PRODUCT_SIGNATURE);
        campaign
    };
    let counting = |words: &[u32]| {
        runs.fetch_add(1, Ordering::Relaxed);
        confusing(&[PRODUCT])(words)
    };
    let summary = hunt(&counting, 2, &knowing("same"));
    assert_eq!(summary.conclusion, Conclusion::Clear, "{summary}");
    assert_eq!((summary.originals.known, summary.tally.known), (1, 6));
    assert_eq!(runs.into_inner(), 2 * 7);

    let summary = hunt(&confusing(&[COUNT, PRODUCT]), 2, &knowing("second"));
    assert_eq!(signatures(&summary), [COUNT_SIGNATURE]);
    let summary = hunt(
        &confusing(&[(Op::IMul, Op::BitwiseAnd)]),
        2,
        &knowing("other"),
    );
    assert_eq!(signatures(&summary), ["wrong result: IMul -> BitwiseAnd"]);
}

#[test]
fn a_refusal_does_not_hide_the_wrong_result_behind_it() {
    let refusing = |words: &[u32]| match opcodes(words).any(|it| it.1 == Op::IMul as u32) {
        true => Err(Fault::new(FaultClass::Rejection, "no products")),
        false => confusing(&[COUNT])(words),
    };
    let folder = Folder::new();
    let summary = hunt(&refusing, 1, &Campaign::new(folder.path("out")));
    assert_eq!(
        signatures(&summary),
        ["rejection: no products", COUNT_SIGNATURE]
    );
    let known = folder.shell("cat out/rejection-*/signature.txt");
    known.prints(0, "rejection: no products\nalso rejection: IMul\n");
}

/// Loses each store of a module in which one target of a switch or a selection leads to another.
fn minding_fall_through(words: &[u32]) -> Result<Vec<u32>, Fault> {
    let lines = || opcodes(words).map(|(at, op)| (op, &words[at..][..(words[at] >> 16) as usize]));
    let of = |wanted: Op| {
        lines()
            .filter(move |it| it.0 == wanted as u32)
            .map(|it| it.1)
    };
    let cases = of(Op::Switch).flat_map(|it| it[2..].iter().step_by(2));
    let branches = of(Op::BranchConditional).flat_map(|it| &it[2..4]);
    let mut targets = Vec::from_iter(cases.chain(branches));
    targets.retain(|&&target| of(Op::SelectionMerge).all(|it| it[1] != target));
    let falls = of(Op::Branch).any(|it| targets.contains(&&it[1]));
    let kept = lines().filter(|it| !falls || it.0 != Op::Store as u32);
    Ok(words[..5]
        .iter()
        .chain(kept.flat_map(|it| it.1))
        .copied()
        .collect())
}

#[test]
fn a_reduction_does_not_end_at_a_turn_of_flow_that_the_failure_never_had() {
    let body = "OpSelectionMerge %end None OpSwitch %old %default 1 %case
        %default = OpLabel OpBranch %case %case = OpLabel OpBranch %end
        %end = OpLabel %new = OpNot %uint %old";
    let (mut hunt, folder) = (Hunt::default(), Folder::new());
    let shader = Shader::from_bytes(&compute(body)).unwrap();
    (hunt.corpus, hunt.variants) = (Corpus::from_iter([("falls".to_owned(), shader)]), Some(0));
    let summary = hunt.run(&minding_fall_through, &Campaign::new(folder.path("out")));
    assert_eq!(
        signatures(&summary.unwrap()),
        ["wrong result: default falls through"]
    );
}

#[test]
fn regrouping_leaves_one_finding_for_a_cause_with_its_counts_and_the_user_s_notes() {
    let (folder, compiler) = (Folder::new(), confusing(&[COUNT]));
    let mut campaign = Campaign::new(folder.path("out"));
    campaign.reduces = false;
    let before = hunt(&compiler, 1, &campaign);
    assert_eq!(signatures(&before), ["wrong result: the original both"]);
    folder
        .shell("cd out/wrong*; echo mine >notes.md; cp -r . ../pending-7")
        .ends(0, "");

    let mut recheck = Recheck::default();
    let mistyped =
        |_: &[u32]| Err::<Vec<u32>, _>(Fault::new(FaultClass::Rejection, "no such flag"));
    fs::rename(folder.path("out/pending-7"), folder.path("aside")).unwrap();
    recheck.consumer = Some(&mistyped);
    assert_eq!(
        signatures(&recheck.regroup(&folder.path("out")).unwrap()),
        signatures(&before)
    );
    fs::rename(folder.path("aside"), folder.path("out/pending-7")).unwrap();

    recheck.consumer = Some(&compiler);
    for _ in 0..2 {
        let after = recheck.regroup(&folder.path("out")).unwrap();
        assert_eq!(signatures(&after), [COUNT_SIGNATURE]);
        assert_eq!((after.findings[0].seen, after.pending), (1, 0));
    }
    let [finding] = &folder.findings("out")[..] else {
        panic!("not one finding")
    };
    assert_eq!(folder.text(&format!("{finding}/notes.md")), "mine\n");
    assert!(
        folder
            .path(&format!("{finding}/earlier/variant.spv"))
            .exists()
    );
}

#[test]
fn regrouping_knows_what_the_hunt_knew_and_never_met() {
    let (folder, compiler) = (Folder::new(), confusing(&[COUNT]));
    let mut unreduced = Campaign::new(folder.path("aside"));
    unreduced.reduces = false;
    hunt(&compiler, 1, &unreduced);
    let mut knowing = Campaign::new(folder.path("out"));
    knowing.conditions.policy.known = Known::from_text(COUNT_SIGNATURE);
    hunt(&confusing(&[]), 1, &knowing);
    folder.shell("mv aside/wrong* out/pending-7").ends(0, "");

    let mut recheck = Recheck::default();
    recheck.consumer = Some(&compiler);
    let after = recheck.regroup(&folder.path("out")).unwrap();
    assert_eq!((signatures(&after), after.pending), (Vec::new(), 0));
    assert!(folder.path("out/known-examples").exists());
}
