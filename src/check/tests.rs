use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::case::Case;
use super::*;
use crate::engine::Replayer;
use crate::engine::generate::Plan;
use crate::module::wire::Step;
use crate::module::{Sequence, wire};

/// For a longer run, `SPIRV_MORPH_SEEDS` gives a range such as `0..5000`.
fn holds_for_random_bytes<I: for<'a> Arbitrary<'a> + Debug>(
    check: fn(&I) -> Result<(), Failure>,
    longest: u64,
) {
    holds_for_seeds(check, longest, 0..60);
}

fn holds_for_seeds<I: for<'a> Arbitrary<'a> + Debug>(
    check: fn(&I) -> Result<(), Failure>,
    longest: u64,
    seeds: std::ops::Range<u64>,
) {
    for seed in crate::testing::reference::seeds(seeds) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut bytes = vec![0; (rng.next_u64() % longest) as usize];
        rng.fill_bytes(&mut bytes);
        let input = I::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap();
        check(&input).unwrap_or_else(|failure| panic!("seed {seed}:\n{failure}"));
    }
}

#[test]
fn replay_holds() {
    holds_for_random_bytes(replay::check, 600);
}

#[test]
fn shrink_idempotence_holds() {
    holds_for_random_bytes(shrink_idempotence::check, 120);
}

#[test]
fn reduction_holds() {
    holds_for_seeds(reduction::check, 120, 0..8);
}

#[test]
fn availability_holds() {
    holds_for_random_bytes(availability::check, 300);
}

#[test]
fn messages_holds() {
    holds_for_random_bytes(messages::check, 600);
}

#[test]
fn load_holds() {
    holds_for_random_bytes(load::check, 16);
}

#[test]
fn load_holds_for_made_up_facts() {
    for seed in crate::testing::reference::seeds(0..60) {
        let mut bytes = [6; 500];
        ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes[1..]);
        let input = load::Input::arbitrary(&mut Unstructured::new(&bytes)).unwrap();
        assert!(format!("{input:?}").contains("MadeUpFacts"));
        load::check(&input).unwrap_or_else(|failure| panic!("seed {seed}:\n{failure}"));
    }
}

#[test]
fn an_input_shows_its_module_and_steps() {
    let split_block = [0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0];
    let shown = format!(
        "{:?}",
        replay::Input::arbitrary(&mut Unstructured::new(&split_block)).unwrap()
    );
    assert!(shown.starts_with("module: "), "{shown}");
    assert!(
        shown.contains("1  split_block instruction_to_split_before="),
        "{shown}"
    );
}

#[test]
fn a_failure_names_the_module_the_steps_and_the_first_to_blame() {
    let plan = Plan::new(0, Vec::new());
    let case = Case::of(&plan);
    let steps: Vec<Step> = (9000..9003)
        .map(|fresh_id| {
            wire::AddTypeStruct {
                fresh_id,
                member_type_id: Vec::new(),
            }
            .into()
        })
        .collect();
    let after_two = Replayer::new()
        .first_steps(2)
        .replay(case.shader, &Sequence::new(steps.clone()));
    let too_long =
        |words: &[u32]| (words.len() >= after_two.variant.words().len()).then(|| "too long".into());
    let report = case.first_fault(&steps, too_long).unwrap().to_string();
    assert!(
        report.starts_with("module: ") && report.contains("%9002"),
        "{report}"
    );
    assert!(
        report.contains("first broken by step 2: add_type_struct fresh_id=%9001"),
        "{report}"
    );
    assert!(report.ends_with("problem: too long"), "{report}");
}

#[test]
fn synthesis_holds() {
    holds_for_seeds(synthesis::check, 400, 0..20);
}

#[test]
fn semantics_holds() {
    holds_for_random_bytes(semantics::check, 1200);
}

#[test]
fn a_failure_keeps_its_signature_as_its_details_change() {
    let plan = Plan::new(0, Vec::new());
    let signature = |problem| {
        let failure = Case::of(&plan)
            .failure(&[], problem)
            .known_as("it is stale");
        failure.fault().signature(&Sequence::default()).to_string()
    };
    assert_eq!(
        signature("lists [a, b]\nand more"),
        "invalid output: it is stale"
    );
}

#[test]
fn thinning_treats_a_step_alike_in_every_subsequence() {
    let corpus = crate::engine::Corpus::built_in();
    let variant = crate::engine::Generator::new().generate(corpus.iter().next().unwrap().1, 1);
    let thinning = thinning::Thinning::arbitrary(&mut Unstructured::new(&[200; 4])).unwrap();
    let (steps, thin) = (variant.sequence().steps(), |it| thinning.thin(it));
    assert!((80..160).contains(&thin(steps).len()));
    assert_eq!(thin(steps), [thin(&steps[..7]), thin(&steps[7..])].concat());
}
