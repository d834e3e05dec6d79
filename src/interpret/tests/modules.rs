//! The figures on whole modules. `--nocapture` prints them.

use std::fs;
use std::process::Command;

use super::*;
use crate::engine::Corpus;
use crate::interpret::hash::key;
use crate::interpret::inputs::InputRange;
use crate::ir::{Inst, Op, bytes_from_words, words_from_bytes};
use crate::testing::reference;

#[test]
fn the_corpus_is_defined_on_the_widest_inputs() {
    for (name, shader) in Corpus::built_in().iter() {
        for seed in 0..8 {
            let baseline =
                Baseline::new(shader.module(), &inputs(seed, shader.facts()), Mode::Exact);
            for entry_run in baseline.entry_runs() {
                assert_eq!(entry_run.draw.range, InputRange::Any, "{name}, seed {seed}");
            }
            assert_eq!(
                baseline.compare(shader.module()),
                Verdict::Same,
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn the_two_forms_of_a_corpus_shader_agree() {
    let corpus = Corpus::built_in();
    let mut pairs = 0;
    for (name, plain) in corpus.iter() {
        let stem = |name: &str| name.split('.').next().map(str::to_owned);
        for (_, ssa) in corpus
            .iter()
            .filter(|it| it.0 != name && stem(it.0) == stem(name))
        {
            for seed in 0..4 {
                let verdict = compare(
                    plain.module(),
                    ssa.module(),
                    &inputs(seed, plain.facts()),
                    Mode::Exact,
                );
                assert_eq!(verdict, Verdict::Same, "{name}, seed {seed}");
            }
            pairs += 1;
        }
    }
    assert!(pairs >= 30, "{pairs}");
}

/// The modules of a folder that are conclusive on each of ten seeds, and all of them.
fn conclusive(folder: &str, facts: &Facts) -> (usize, usize) {
    let files = reference::files(folder, "spv");
    let conclusive = files.iter().filter(|path| {
        let module = Module::from_words(&reference::words(path)).unwrap();
        (0..10).all(|seed| {
            let baseline = Baseline::new(&module, &inputs(seed, facts), Mode::Exact);
            if let Some(reason) = baseline.inconclusive() {
                println!(
                    "{}, seed {seed}: {reason}",
                    path.file_name().unwrap().display()
                );
                return false;
            }
            assert_eq!(baseline.compare(&module), Verdict::Same, "{path:?}");
            true
        })
    });
    let count = conclusive.count();
    println!("{folder}: {count} of {} conclusive", files.len());
    (count, files.len())
}

#[test]
#[ignore = "needs the reference material"]
fn small_and_awkward_modules_are_conclusive() {
    let facts = fs::read(reference::folder().join("modules/small/known.facts")).unwrap();
    let (count, all) = conclusive("modules/small", &Facts::from_json(&facts).unwrap());
    assert_eq!(count, all);
    let (count, all) = conclusive("modules/awkward", &Facts::default());
    assert_eq!(count, all);
}

#[test]
#[ignore = "needs the reference material"]
fn most_public_modules_are_conclusive() {
    let (count, all) = conclusive("modules/public", &Facts::default());
    assert!(count * 100 >= all * 80);
}

/// None if spirv-opt refuses the module.
fn optimised(module: &Module) -> Option<Module> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes_from_words(&module.to_words())).unwrap();
    let output = Command::new("spirv-opt")
        .arg(file.path())
        .args(["-O", "-o", "-"])
        .output();
    let words = words_from_bytes(&output.expect("spirv-opt is on PATH").stdout).ok()?;
    Some(Module::from_words(&words).unwrap())
}

/// The comparisons with `spirv-opt -O` that give `Same`, and all of them.
fn same_when_optimised(name: &str, module: &Module, facts: &Facts, seeds: u64) -> (usize, usize) {
    let Some(optimised) = optimised(module) else {
        return (0, 0);
    };
    let same = (0..seeds).filter(|&seed| {
        let verdict = compare(module, &optimised, &inputs(seed, facts), Mode::Refinement);
        assert!(
            !matches!(verdict, Verdict::Different(_)),
            "{name}, seed {seed}: {verdict}"
        );
        verdict == Verdict::Same
    });
    (same.count(), seeds as usize)
}

#[test]
#[ignore = "needs spirv-opt on PATH"]
fn the_optimised_corpus_is_a_refinement() {
    let (mut same, mut all) = (0, 0);
    for (name, shader) in Corpus::built_in().iter() {
        let counts = same_when_optimised(name, shader.module(), shader.facts(), 20);
        assert_eq!(counts.1, 20, "{name}");
        (same, all) = (same + counts.0, all + counts.1);
    }
    println!("{same} of {all} comparisons are the same");
    assert!(same * 100 >= all * 95);
}

#[test]
#[ignore = "needs the reference material, and spirv-opt on PATH"]
fn optimised_reference_modules_are_refinements() {
    let (mut same, mut all) = (0, 0);
    for path in reference::files("modules", "spv") {
        let module = Module::from_words(&reference::words(&path)).unwrap();
        let counts = same_when_optimised(&path.to_string_lossy(), &module, &Facts::default(), 4);
        (same, all) = (same + counts.0, all + counts.1);
    }
    println!("{same} of {all} comparisons are the same");
    assert!(same * 100 >= all * 75);
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Constant,
    OperandOrder,
    BranchTargets,
}

fn is_arithmetic(opcode: Op) -> bool {
    (Op::SNegate as u32..=Op::BitCount as u32).contains(&(opcode as u32))
}

impl Edit {
    fn apply(self, module: &Module, inst: Inst) -> Option<Module> {
        use Op::*;
        let swapped = |a: usize, b: usize| {
            let (first, second) = (module.id_at(inst, a), module.id_at(inst, b));
            (first != second && module.type_of(first) == module.type_of(second)).then(|| {
                let mut edited = module.clone();
                edited.modify(inst, |it| it.operands.swap(a, b));
                edited
            })
        };
        match (self, module.opcode(inst)) {
            (Self::Constant, Constant) => {
                // The others are lengths, member numbers, scopes and debug information.
                let mut users = module
                    .uses(module.result(inst)?)
                    .map(|at| module.opcode(at.inst));
                let is_value =
                    |it| matches!(it, Store | Phi | ConstantComposite | CompositeConstruct);
                if !users.clone().any(|it| is_arithmetic(it) || is_value(it))
                    || users.any(|it| matches!(it, TypeArray | AccessChain | InBoundsAccessChain))
                {
                    return None;
                }
                let ty = module.result_type(inst)?;
                let bits = module.scalar_bits(module.result(inst)?)?;
                let bits = match module.ty(ty) {
                    crate::ir::Type::Float { width } => {
                        let scalar = value::Scalar::Float(width as u8);
                        scalar.encode(scalar.decode(bits) + 1.0)
                    }
                    _ => bits ^ 1,
                };
                let mut edited = module.clone();
                for (position, word) in module.literal_for(ty, bits)?.into_iter().enumerate() {
                    edited.set_literal(inst, position, word);
                }
                Some(edited)
            }
            (
                Self::OperandOrder,
                ISub | FSub | UDiv | SDiv | FDiv | UMod | SMod | SRem | FMod | FRem
                | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic | MatrixTimesMatrix,
            ) => swapped(0, 1),
            (Self::OperandOrder, opcode) if format!("{opcode:?}").contains("Than") => swapped(0, 1),
            (Self::OperandOrder, Select) | (Self::BranchTargets, BranchConditional) => {
                swapped(1, 2)
            }
            _ => None,
        }
    }
}

#[test]
fn most_single_edits_are_detected() {
    let corpus = Corpus::built_in();
    let baselines = corpus.iter().map(|(_, shader)| {
        let baseline =
            |seed| Baseline::new(shader.module(), &inputs(seed, shader.facts()), Mode::Exact);
        (shader.module(), [0, 1, 2, 3, 4].map(baseline))
    });
    let baselines = Vec::from_iter(baselines);
    for edit in [Edit::Constant, Edit::OperandOrder, Edit::BranchTargets] {
        let (mut detected, mut endless, mut all) = (0, 0, 0);
        for (module, baselines) in &baselines {
            for edited in module.arena().filter_map(|inst| edit.apply(module, inst)) {
                all += 1;
                match baselines
                    .iter()
                    .map(|it| it.compare(&edited))
                    .find(|it| *it != Verdict::Same)
                {
                    Some(Verdict::Different(_)) => detected += 1,
                    Some(_) => endless += 1,
                    None => {}
                }
            }
        }
        println!("{edit:?}: {detected} of {all} detected, {endless} inconclusive");
        assert!(all >= 100 && detected * 100 >= all * 85, "{edit:?}");
    }
}

/// Overwrites a word of each module with another of its words or a notable number, many times.
fn run_damaged(rounds: u64) {
    const NOTABLE: [u32; 6] = [0, 1, 64, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];
    let mut halted = 0;
    for (number, (_, shader)) in (0..).zip(Corpus::built_in().iter()) {
        let inputs = inputs(number, shader.facts());
        let baseline = Baseline::new(shader.module(), &inputs, Mode::Refinement);
        let original = shader.to_words();
        for round in 0..rounds {
            let mut words = original.clone();
            for change in 0..=round % 3 {
                let pick = |salt| key([number, round, change, salt]) as usize % original.len();
                let position = (pick(0)..original.len())
                    .find(|&at| original[at] >> 16 == 0)
                    .unwrap_or(0);
                words[position] = match pick(1) % 4 {
                    0 => NOTABLE[pick(2) % NOTABLE.len()],
                    _ => original[pick(2)] & 0xFFFF,
                };
            }
            let Ok(module) = Module::from_words(&words) else {
                continue;
            };
            for (entry, first) in module.entry_points().zip(baseline.entry_runs()) {
                let entry_run = machine::run_like(&Program::of_copy(&module), entry, first);
                assert!(entry_run.to_string().contains("entry point"));
                halted += usize::from(entry_run.halt().is_some());
                if let Ok(sent) = bench::Sent::new(&module, &entry_run) {
                    sent.verdict_on(sent.untouched());
                }
            }
        }
    }
    assert!(halted > 0);
}

#[test]
fn damaged_modules_cause_no_panic() {
    run_damaged(20);
}
