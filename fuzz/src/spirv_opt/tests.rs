use spirv_morph::{Corpus, FaultClass, Sequence, Shader};

use super::passes::PASSES;
use super::{narrow, optimise};
use crate::judge::shader;

fn flags(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn the_recipes_keep_the_meaning_of_the_originals() {
    let recipes = ["-O", "-Os", "--legalize-hlsl"].into_iter().cycle();
    for ((name, shader), recipe) in Corpus::built_in().iter().zip(recipes) {
        let verdict = optimise(shader, &shader.to_words(), &flags(recipe));
        assert_eq!(verdict, Ok(()), "{name} {recipe}");
    }
}

#[test]
fn the_optimiser_knows_every_pass() {
    let shader = shader("flat_shade");
    let run = |pass| optimise(&shader, &shader.to_words(), &flags(pass));
    for pass in PASSES {
        assert_eq!(run(pass), Ok(()), "{pass}");
    }
    assert_eq!(
        run("--no-such-pass").unwrap_err().class,
        FaultClass::Rejection
    );
}

#[test]
fn another_meaning_is_caught_and_comes_with_its_command() {
    let other = shader("collatz.ssa").to_words();
    let fault = optimise(&shader("bubble_sort"), &other, &flags("--ccp")).unwrap_err();
    assert_eq!(fault.class, FaultClass::WrongResult);
    assert_eq!(
        fault.command.join(" "),
        "spirv-opt --target-env=vulkan1.1 --ccp {} -o {out}"
    );
    assert!(fault.tools[0].starts_with("SPIRV-Tools v20"));
}

#[test]
fn a_failed_assertion_is_outlived_and_traced_to_its_pass() {
    let shader = shader("two_stages");
    let words = shader.to_words();
    let left = narrow(
        &shader,
        &words,
        flags("--remove-dont-inline --loop-peeling --fix-storage-class"),
    );
    assert_eq!(left, ["--loop-peeling"]);
    let signature = optimise(&shader, &words, &left)
        .unwrap_err()
        .signature(&Sequence::default());
    assert!(
        signature
            .to_string()
            .starts_with("crash: source/opt/optimizer.cpp:")
    );
}

#[test]
fn a_signal_without_a_message_goes_by_the_pass() {
    let variant = include_bytes!("../../findings/spirv-opt/unroll-segfault/variant.spv");
    let shader = Shader::from_bytes(variant).unwrap();
    let fault = optimise(&shader, &shader.to_words(), &flags("-O")).unwrap_err();
    assert_eq!(
        fault.signature(&Sequence::default()).to_string(),
        "crash: killed by SIGSEGV in LoopUnroller"
    );
}
