use super::*;
use crate::ir::{Module, Op};
use crate::wire::Step;
use crate::{Corpus, Generator, Kind};

fn count(words: &[u32], opcode: Op) -> usize {
    let module = Module::from_words(words).unwrap();
    module
        .arena()
        .filter(|&inst| module.opcode(inst) == opcode)
        .count()
}

fn variant(generator: Generator) -> (Shader, Variant) {
    let shader = Corpus::built_in().iter().next().unwrap().1.clone();
    let variant = generator.steps(120).generate(&shader, 3);
    (shader, variant)
}

#[test]
fn keeps_just_the_steps_that_the_test_needs_and_repeats_no_module() {
    let (shader, variant) = variant(Generator::new().only([Kind::SplitBlock, Kind::AddTypeStruct]));
    let (blocks, mut seen) = (count(&shader.to_words(), Op::Label), Vec::new());
    let mut test = |words: &[u32]| {
        assert!(!seen.contains(&words.to_vec()));
        seen.push(words.to_vec());
        count(words, Op::Label) >= blocks + 2
    };
    let shrunk = Shrinker::new()
        .shrink(&shader, variant.sequence(), &mut test)
        .unwrap();
    let kinds = Vec::from_iter(shrunk.variant.sequence().steps().iter().map(Step::kind));
    assert_eq!(kinds, [Kind::SplitBlock; 2]);
    assert_eq!((shrunk.is_minimal, shrunk.tests), (true, seen.len()));
}

#[test]
fn an_added_function_loses_its_body() {
    let (shader, variant) = variant(Generator::new().only([Kind::AddFunction]));
    let original = shader.to_words();
    let mut test = |words: &[u32]| count(words, Op::Function) > count(&original, Op::Function);
    let shrinker = Shrinker::new().validator(Validator::built_in());
    let shrunk = shrinker
        .shrink(&shader, variant.sequence(), &mut test)
        .unwrap()
        .variant;
    assert_eq!(
        count(shrunk.words(), Op::Label),
        count(&original, Op::Label) + 1
    );
    assert_eq!(count(shrunk.words(), Op::Load), count(&original, Op::Load));
}

#[test]
fn a_run_cut_short_says_so() {
    let (shader, variant) = variant(Generator::new());
    let mut only_the_whole = |words: &[u32]| words == variant.words();
    let shrinker = Shrinker::new().max_tests(3);
    let shrunk = shrinker
        .shrink(&shader, variant.sequence(), &mut only_the_whole)
        .unwrap();
    assert_eq!((shrunk.is_minimal, shrunk.tests), (false, 4));
}

#[test]
fn an_uninteresting_start_is_an_error() {
    let (shader, variant) = variant(Generator::new());
    let outcome = Shrinker::new().shrink(&shader, variant.sequence(), &mut |_: &[u32]| false);
    assert!(matches!(outcome, Err(ShrinkError::NotInteresting)));
}
