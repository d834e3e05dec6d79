//! Generates on whole sets of modules. For a longer or narrower run, set `SPIRV_MORPH_SEEDS`
//! (such as `0..20`), `SPIRV_MORPH_STEPS`, `SPIRV_MORPH_KINDS` (names of kinds or families) or
//! `SPIRV_MORPH_MODULES` (a part of their names).

use std::collections::BTreeMap;
use std::env;

use super::{Generator, PlanStep};
use crate::engine::replay::Playback;
use crate::engine::{Corpus, Replayer};
use crate::interpret::{Mode, Verdict, compare};
use crate::ir::{Module, bytes_from_words};
use crate::module::wire::Step;
use crate::module::{Kind, Sequence, Shader, Validator};
use crate::testing::reference;
use crate::transform::{Choices, Proposer, RiskPolicy};

fn chosen_kinds() -> Vec<Kind> {
    let names = env::var("SPIRV_MORPH_KINDS").ok();
    let is_named = |kind: &Kind, name| name == kind.name() || name == kind.family();
    let is_chosen = |kind: &Kind| {
        names
            .as_ref()
            .is_none_or(|it| it.split(',').any(|it| is_named(kind, it)))
    };
    Kind::ALL.iter().copied().filter(is_chosen).collect()
}

fn first_invalid_step(shader: &Shader, steps: &[Step], label: &str) -> Option<String> {
    let validate = |words: &[u32]| Validator::built_in().validate(words, shader.environment());
    let replayer = Replayer::new().strict(true);
    validate(
        replayer
            .replay(shader, &Sequence::new(steps.to_vec()))
            .variant
            .words(),
    )
    .err()?;
    let mut playback = Playback::new(shader, steps, RiskPolicy::Skip);
    steps.iter().find_map(|step| {
        playback.play(step).ok()?;
        let words = playback.cx.to_words();
        let error = validate(&words).err()?;
        let path = env::temp_dir().join(format!("spirv-morph-{label}.spv"));
        std::fs::write(&path, bytes_from_words(&words)).unwrap();
        let step: String = step.to_string().chars().take(300).collect();
        Some(format!(
            "{path:?} in {}: {step}\n  {error}",
            shader.environment()
        ))
    })
}

/// Each variant is valid, behaves the same and replays exactly. With a few steps dropped it is
/// still valid.
fn soak(corpus: &Corpus, default_steps: usize) {
    let steps = env::var("SPIRV_MORPH_STEPS").map_or(default_steps, |it| it.parse().unwrap());
    let wanted = env::var("SPIRV_MORPH_MODULES").unwrap_or_default();
    let generator = Generator::new().steps(steps).only(chosen_kinds());
    let mut faults = Vec::new();
    for ((name, shader), position) in corpus.iter().zip(0..).filter(|it| it.0.0.contains(&wanted)) {
        for seed in reference::seeds(0..1) {
            let label = format!("{name}-{seed}");
            let variant = generator.generate(shader, seed << 16 | position);
            let replay = Replayer::new()
                .strict(true)
                .replay(shader, variant.sequence());
            assert!(
                replay.variant == variant,
                "{label} replays differently: {:?}",
                replay.notes
            );
            let module = Module::from_words(variant.words()).unwrap();
            let verdict = compare(shader.module(), &module, &shader.inputs(seed), Mode::Exact);
            if let Verdict::Different(difference) = verdict {
                faults.push(format!("{label}: {difference}"));
            }
            let all = variant.sequence().steps();
            let kept = all
                .iter()
                .zip(position..)
                .filter(|(_, index)| index % 13 != 0);
            let mut thinned: Vec<Step> = kept.map(|(step, _)| step.clone()).collect();
            thinned
                .iter_mut()
                .step_by(2)
                .for_each(|step| step.withhold_ids(&mut || true));
            faults.extend(
                first_invalid_step(shader, all, &label)
                    .or_else(|| first_invalid_step(shader, &thinned, &format!("{label}-thinned"))),
            );
        }
        if faults.len() >= 12 {
            break;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_kind_copes_with_a_bare_main() {
    let text = "OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %1 \"main\"  OpExecutionMode %1 LocalSize 1 1 1
        %2 = OpTypeVoid  %3 = OpTypeFunction %2
        %1 = OpFunction %2 None %3  %4 = OpLabel  OpReturn  OpFunctionEnd";
    let words = crate::module::validate::assemble(text, (1, 0)).unwrap();
    let shader = Shader::from_bytes(&bytes_from_words(&words)).unwrap();
    for (&kind, seed) in Kind::ALL.iter().zip(0..) {
        let variant = Generator::new()
            .only([kind])
            .steps(20)
            .generate(&shader, seed);
        let fault = first_invalid_step(&shader, variant.sequence().steps(), kind.name());
        assert_eq!(fault, None);
    }
}

#[test]
fn variants_of_the_corpus_are_valid() {
    soak(&Corpus::built_in(), 200);
}

#[test]
#[ignore = "needs the reference material"]
fn variants_of_real_modules_are_valid() {
    let paths = reference::files("modules", "spv");
    let load = |path: &std::path::PathBuf| {
        let shader = Shader::load(path, &Validator::built_in()).ok()?;
        let facts = std::fs::read(path.with_file_name("known.facts")).ok();
        let facts = facts.map(|text| crate::module::Facts::from_json(&text).unwrap());
        let name = path.file_stem()?.to_str()?.to_owned();
        Some((name, shader.with_facts(facts.unwrap_or_default())))
    };
    let corpus: Corpus = paths.iter().filter_map(load).collect();
    let too_new_for_the_validator = 5;
    assert_eq!(corpus.iter().len() + too_new_for_the_validator, paths.len());
    soak(&corpus, 200);
}

/// With `--nocapture`, prints how often each kind finds a place.
#[test]
fn most_random_steps_apply() {
    let (corpus, kinds) = (Corpus::built_in(), chosen_kinds());
    let mut counts = BTreeMap::<Kind, (u32, u32)>::new();
    for (index, (_, shader)) in corpus.iter().chain(corpus.iter()).enumerate() {
        let mut swarm = super::Swarm::new(index as u64, kinds.clone());
        swarm.favour_all();
        let mut proposer = Proposer::new(shader.context(), corpus.donors(), usize::MAX, Vec::new());
        for step in std::iter::from_fn(|| swarm.next_step()).take(60) {
            let (applied, tried) = counts.entry(step.kind()).or_default();
            *applied += u32::from(PlanStep::take(step, &mut proposer));
            *tried += 1;
        }
    }
    for (kind, (applied, tried)) in &counts {
        println!("{:3}% {kind}", 100 * applied / tried);
    }
    let total = counts
        .values()
        .fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    println!("{} of {} in all", total.0, total.1);
    assert!(total.0 * 100 >= total.1 * 60);
}

#[test]
fn every_kind_finds_a_place_in_the_corpus() {
    let corpus = Corpus::built_in();
    let applies = |kind, shader: &Shader| {
        let mut proposer = Proposer::new(shader.context(), corpus.donors(), usize::MAX, Vec::new());
        proposer.take_step(kind, Choices::new(1, 1))
            && proposer.steps().iter().any(|it| it.kind() == kind)
    };
    for &kind in Kind::ALL {
        assert!(
            corpus.iter().any(|(_, shader)| applies(kind, shader)),
            "{kind}"
        );
    }
}

#[test]
fn only_allows_prerequisites_and_except_does_not() {
    let corpus = Corpus::built_in();
    let (_, shader) = corpus.iter().next().unwrap();
    let kinds = |generator: Generator| {
        let variant = generator.steps(40).generate(shader, 1);
        std::collections::BTreeSet::from_iter(variant.sequence().steps().iter().map(Step::kind))
    };
    let locals = Generator::new().only([Kind::AddLocalVariable]);
    assert!(kinds(locals.clone()).contains(&Kind::AddTypePointer));
    assert!(!kinds(locals.except([Kind::AddTypePointer])).contains(&Kind::AddTypePointer));
    assert!(kinds(Generator::new().only([])).is_empty());
}

#[test]
fn a_shader_is_held_to_vulkans_rules_in_a_universal_environment() {
    for (seed, (name, shader)) in (0..).zip(Corpus::built_in().iter().step_by(8)) {
        let vulkan = shader.environment();
        let fallen_back = shader
            .clone()
            .with_environment(crate::module::Environment::universal_for(shader.version()));
        let variant = Generator::new().generate(&fallen_back, seed);
        let replay = crate::engine::Replayer::new()
            .replay(&fallen_back.with_environment(vulkan), variant.sequence());
        assert_eq!(replay.notes, [], "{name}");
    }
}

#[test]
fn donors_that_are_read_late_give_what_the_built_in_corpus_does() {
    let (corpus, only) = (Corpus::built_in(), [Kind::AddFunction]);
    let lazy = Generator::new().only(only).steps(60);
    let loaded = lazy.clone().donors(corpus.clone());
    for (seed, (_, shader)) in (0..).zip(corpus.iter().take(8)) {
        let variant = lazy.generate(shader, seed);
        assert!(variant.sequence().to_string().contains("add_function"));
        assert_eq!(variant, loaded.generate(shader, seed));
    }
}
