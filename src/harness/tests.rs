use std::fs;
use std::path::Path;

use arbitrary::{Arbitrary, Unstructured};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::setup::{CORPUS, EXPORT, IMPORT, KNOWN, ORIGINALS, PROFILE};
use super::*;
use crate::engine::generate::Plan;
use crate::engine::{Corpus, Generator, Profile, Replayer};
use crate::ir::Op;
use crate::judge::exchange::Handover;
use crate::judge::{Case, Fault, FaultClass, Known, Oracle};
use crate::module::{Kind, Sequence, Shader, Variant};

fn setup(harness: Harness, variables: &[(&str, &Path)]) -> Result<Setup, String> {
    harness.with_variables(|name| Some(variables.iter().find(|it| it.0 == name)?.1.into()))
}

fn bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

fn variant(setup: &Setup, bytes: &[u8]) -> Variant {
    setup.variant(&Plan::read(&mut Unstructured::new(bytes)).unwrap())
}

#[test]
fn any_input_gives_a_variant_that_replays_and_shows_its_steps() {
    assert_eq!(Variant::size_hint(0).0, 0);
    for count in [0, 1, 9, 200] {
        let variant = Variant::arbitrary_take_rest(Unstructured::new(&bytes(1, count))).unwrap();
        assert_eq!(variant.sequence().is_empty(), count < 10);
        let again = Replayer::new().replay(variant.original(), variant.sequence());
        assert_eq!(again.variant, variant);
        let shown = format!("{variant:#?}");
        assert!(shown.starts_with("module: "), "{shown}");
        assert!(shown.contains(variant.sequence().to_string().trim_end()));
    }
}

#[test]
fn variables_override_what_is_installed() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    let original = variant(Setup::global(), &[]);
    fs::write(file("mine.spv"), original.to_bytes()).unwrap();
    fs::write(file("profile"), "kinds.only = ['split_block']").unwrap();
    fs::write(file("known"), "hang: in b").unwrap();
    let installed = Harness::new()
        .corpus(Corpus::default())
        .profile(Profile::naga());
    let (profile, known) = (file("profile"), file("known"));
    let variables = [
        (CORPUS, folder.path()),
        (PROFILE, &profile),
        (KNOWN, &known),
    ];
    let setup = setup(installed.known(Known::from_text("hang: in a")), &variables).unwrap();
    assert_eq!(
        setup.policy.known,
        Known::from_text("hang: in a\nhang: in b")
    );
    let variant = variant(&setup, &bytes(2, 4000));
    assert!(format!("{variant:?}").starts_with("module: mine\n"));
    let steps = variant.sequence().steps();
    assert!(!steps.is_empty() && steps.iter().all(|it| it.kind() == Kind::SplitBlock));
}

#[test]
fn originals_come_from_both_sources_unless_one_is_chosen_or_a_corpus_is_given() {
    let synthesised = |harness, variables: &[_]| {
        let setup = setup(harness, variables).unwrap();
        let shown = (0..12).map(|seed| {
            let mut bytes = bytes(seed, 50);
            bytes[2..4].copy_from_slice(&[0, [0, 0xA5][seed as usize % 2]]);
            format!("{:?}", variant(&setup, &bytes))
        });
        shown
            .filter(|it| it.starts_with("module: synthesised\n"))
            .count()
    };
    assert_eq!(synthesised(Harness::new(), &[]), 6);
    assert_eq!(
        synthesised(Harness::new(), &[(ORIGINALS, Path::new("corpus"))]),
        0
    );
    let own = Harness::new().corpus(Profile::default().admitted(&Corpus::built_in()));
    assert_eq!(synthesised(own.clone(), &[]), 0);
    assert_eq!(
        synthesised(own.originals(crate::Originals::Synthesised), &[]),
        12
    );
}

#[test]
fn an_input_without_the_mark_means_the_same_with_and_without_synthesis() {
    let both = setup(Harness::new(), &[]).unwrap();
    let corpus = setup(Harness::new().originals(crate::Originals::Corpus), &[]).unwrap();
    for high in (0..=u8::MAX).filter(|&it| it != 0xA5) {
        let mut bytes = bytes(high.into(), 18);
        bytes[3] = high;
        bytes[10..12].copy_from_slice(&(Kind::AddFunction.number() as u16).to_le_bytes());
        assert_eq!(variant(&both, &bytes), variant(&corpus, &bytes));
    }
}

#[test]
fn originals_and_variants_keep_to_the_profile() {
    let profile = Profile::from_toml("opcodes.except = ['LoopMerge', 'Phi']").unwrap();
    let setup = setup(Harness::new().profile(profile.clone()), &[]).unwrap();
    for seed in 0..20 {
        let shader = Shader::from_words(variant(&setup, &bytes(seed, 400)).words()).unwrap();
        assert_eq!(profile.admits(&shader), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_bad_variable_is_named_and_so_is_a_profile_that_leaves_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let nowhere = file.path().join("below");
    for name in [CORPUS, ORIGINALS, PROFILE, KNOWN, EXPORT, IMPORT] {
        let problem = setup(Harness::new(), &[(name, &nowhere)]).err().unwrap();
        assert!(
            problem.starts_with(name) && problem.contains("below"),
            "{problem}"
        );
    }
    let profile = Profile::from_toml("opcodes.except = ['Label']").unwrap();
    let problem = setup(Harness::new().profile(profile), &[]).err().unwrap();
    assert!(
        problem.ends_with("the profile excludes OpLabel"),
        "{problem}"
    );
}

#[test]
fn each_variant_has_inputs_of_its_own_which_its_case_keeps() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, seeds) = (folder.path(), |it: &Variant| {
        Vec::from_iter(
            crate::Oracle::new(it.original())
                .runs()
                .iter()
                .map(|run| run.0),
        )
    });
    let exporting = setup(Harness::new(), &[(EXPORT, folder)]).unwrap();
    let shorter = seeds(&variant(&exporting, &bytes(3, 400)[..200]));
    let exported = seeds(&variant(&exporting, &bytes(3, 400)));
    assert!(exported.len() == 16 && !shorter.contains(&exported[0]));

    Case::read(folder)
        .unwrap()
        .without_steps(1..1000)
        .write(folder)
        .unwrap();
    let import = || variant(&setup(Harness::new(), &[(IMPORT, folder)]).unwrap(), &[]);
    assert_eq!(seeds(&import()), exported);
    fs::write(folder.join("inputs.txt"), "seed = 5").unwrap();
    assert_eq!(seeds(&import()), [None]);
}

#[test]
fn an_exported_case_takes_the_place_of_any_input() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (first, second) = (first.path(), second.path());
    fs::write(first.join("fault.json"), "stale").unwrap();
    let exporting = setup(Harness::new(), &[(EXPORT, first)]).unwrap();
    let exported = variant(&exporting, &bytes(3, 100));
    let case = Case::read(first).unwrap();
    assert_eq!(
        (&case.sequence, case.settings.len()),
        (exported.sequence(), 0)
    );
    assert!(!first.join("fault.json").exists());
    assert_eq!(exporting.exchange.settings(vec!["-O".into()]), ["-O"]);

    let harness = Harness::new().known(Known::from_text("rejection: no"));
    let importing = setup(harness, &[(IMPORT, first), (EXPORT, second)]).unwrap();
    assert_eq!(variant(&importing, &[]), exported);
    assert_eq!(importing.exchange.settings(vec!["-Os".into()]), ["-O"]);
    assert_eq!(Case::read(second).unwrap().settings, ["-O"]);
    let mut reject = |_: &[u32]| Err(Fault::new(FaultClass::Rejection, "no"));
    let fault = importing.new_fault(&exported, &mut reject).unwrap().fault;
    importing.exchange.export_fault(&fault);
    let json = fs::read(second.join("fault.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Fault>(&json).unwrap(), fault);
}

#[test]
fn an_imported_case_that_fails_beyond_the_profile_is_told_to_be_there() {
    let (case, told) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let corpus = Corpus::built_in();
    let original = corpus.iter().find(|it| it.0 == "collatz").unwrap().1;
    let unchanged = Case::new("mine", original.clone(), Sequence::default());
    unchanged.write(case.path()).unwrap();
    let told_with = |profile| {
        let harness = Harness::new().profile(Profile::from_toml(profile).unwrap());
        let setup = setup(harness, &[(IMPORT, case.path()), (EXPORT, told.path())]).unwrap();
        let mut reject = |_: &[u32]| Err(Fault::new(FaultClass::Rejection, "not yet"));
        setup.new_fault(&variant(&setup, &[]), &mut reject);
        fs::read_to_string(told.path().join("unsupported.txt")).ok()
    };
    assert_eq!(
        told_with("unsupported_messages = ['yet']").unwrap(),
        "not yet"
    );
    assert_eq!(
        told_with("opcodes.except = ['IMul']").unwrap(),
        "the profile excludes OpIMul"
    );
    assert_eq!(told_with(""), None);
}

#[test]
fn the_known_causes_are_exported_with_all_their_signatures() {
    let (folder, known) = (
        tempfile::tempdir().unwrap(),
        Known::from_text("crash: a.rs:1\nalso crash: IMul\nhang: in x"),
    );
    let harness = Harness::new().known(known.clone());
    setup(harness, &[(EXPORT, folder.path())]).unwrap();
    assert_eq!(
        Known::load(&folder.path().join("known.txt")).unwrap(),
        known
    );
}

#[test]
fn an_imported_case_goes_on_with_what_the_engine_left_unfinished() {
    let folder = tempfile::tempdir().unwrap();
    let original = variant(Setup::global(), &[]).original().clone();
    let generator = Generator::new().only([Kind::SplitBlock]).steps(1);
    let step = generator.generate(&original, 1).sequence().steps()[0].clone();
    let stored = serde_json::to_string(&StoredStep(step)).unwrap();
    let propose = r#"{"propose": {"kind": 2, "site": 0, "operands": 0}}"#;
    for then in [&format!(r#"{{"apply": {stored}}}"#), propose] {
        let mut case = Case::new("mine", original.clone(), Sequence::default());
        case.settings = vec![format!("spirv-morph:then={then}")];
        case.write(folder.path()).unwrap();
        let setup = setup(Harness::new(), &[(IMPORT, folder.path())]).unwrap();
        assert_eq!(
            variant(&setup, &[]).sequence().steps()[0].kind(),
            Kind::SplitBlock
        );
        assert!(setup.exchange.settings(Vec::new()).is_empty());
    }
}

#[test]
fn a_panic_goes_by_its_site_and_only_a_known_or_unsupported_fault_is_passed_over() {
    let (line, mut crash) = (line!(), |words: &[u32]| panic!("{} words", words.len()));
    let variant = variant(Setup::global(), &[]);
    let new = Setup::global().new_fault(&variant, &mut crash).unwrap();
    let signature = format!("crash: src/harness/tests.rs:{line}");
    assert_eq!(new.signature.to_string(), signature);
    assert_eq!(Fault::crash_in(&new.fault.message), Some(new.fault));

    let profile = Profile::from_toml("unsupported_messages = ['not yet']").unwrap();
    let harness = Harness::new()
        .profile(profile)
        .known(Known::from_text(&signature));
    let setup = setup(harness, &[]).unwrap();
    assert!(setup.new_fault(&variant, &mut crash).is_none());
    let is_new = |class, text| {
        let fault = setup.new_fault(&variant, &mut |_| Err(Fault::new(class, text)));
        fault.is_some()
    };
    assert!(!is_new(FaultClass::Rejection, "not yet done"));
    assert!(is_new(FaultClass::Rejection, "bad id"));
    assert!(is_new(
        FaultClass::Rejection,
        "warning: not yet done\nerror: bad id"
    ));
    assert!(is_new(FaultClass::Crash, "not yet done"));
}

#[test]
fn a_wrong_result_of_an_own_check_is_shrunk_to_learn_whether_it_is_known() {
    let original = variant(Setup::global(), &[]).original().clone();
    let kinds = [Kind::SplitBlock, Kind::SetFunctionControl];
    let generator = Generator::new().only(kinds).swarm(false).steps(12);
    let (variant, size) = (generator.generate(&original, 1), original.to_words().len());
    let wrong = Fault::new(FaultClass::WrongResult, "1, not 2");
    let mut consumer = |words: &[u32]| match words.len() > size {
        true => Err(wrong.clone()),
        false => Ok(()),
    };
    let mut signature = |known| {
        let setup = setup(Harness::new().known(Known::from_text(known)), &[]).unwrap();
        Some(
            setup
                .new_fault(&variant, &mut consumer)?
                .signature
                .to_string(),
        )
    };
    let shrunk = "wrong result: split_block";
    assert_eq!(signature("").unwrap(), "wrong result: set_function_control");
    assert_eq!(signature("wrong result: load").unwrap(), shrunk);
    assert_eq!(signature(shrunk), None);
}

#[test]
fn a_wrong_result_is_reduced_and_named_though_a_sound_route_comes_first() {
    let corpus = Corpus::built_in();
    let original = corpus.iter().find(|it| it.0 == "collatz").unwrap().1;
    let variant = Generator::new().steps(0).generate(original, 1);
    let [product, sum] = [Op::IMul, Op::IAdd].map(|it| 5 << 16 | it as u32);
    let mut consumer = |words: &[u32]| {
        let oracle = Oracle::new(original);
        oracle.compare(words)?;
        let wrong = words.iter().map(|&it| if it == product { sum } else { it });
        oracle.compare(&Vec::from_iter(wrong))
    };
    let new = Setup::global().new_fault(&variant, &mut consumer).unwrap();
    assert_eq!(new.signature.to_string(), "wrong result: IMul -> IAdd");
    let json = serde_json::to_string(&new.handover).unwrap();
    let Handover { left, reduced } = serde_json::from_str(&json).unwrap();
    assert_eq!(left.module, variant.words());
    assert!(reduced.module.len() < left.module.len() / 2 && reduced.module.contains(&product));
}

#[test]
fn the_oracles_of_a_variant_share_their_runs_until_its_facts_change() {
    let variant = variant(&setup(Harness::new(), &[]).unwrap(), &bytes(3, 100));
    let original = variant.original();
    let described = |oracle: &Oracle| {
        let runs = oracle.runs().iter();
        Vec::from_iter(runs.map(|(seed, run)| (*seed, run.to_string())))
    };
    let first = Oracle::new(original);
    let fresh = Oracle::with_seeds_from(original, original.trials.first_seed);
    assert_eq!(described(&first), described(&fresh));
    let shares = |shader: &Shader| {
        let second = Oracle::new(shader);
        let [ours, theirs] =
            [&first, &second].map(|it| it.runs()[0].1.baseline.entry_runs().as_ptr());
        ours == theirs
    };
    assert!(shares(original));
    assert!(!shares(&original.clone().with_facts(Default::default())));
}
