use std::collections::BTreeSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::rules::Selection;
use super::*;
use crate::engine::{Generator, Replayer};
use crate::module::Validator;
use crate::module::validate::assemble;

fn profile(text: &str) -> Profile {
    Profile::from_toml(text).unwrap()
}

/// All that a profile could exclude, read afresh from the words.
fn items(words: &[u32]) -> BTreeSet<Item> {
    let nothing = profile("opcodes.only = []\ncapabilities.only = []\nfeatures.only = []");
    let verdict = nothing.admits(&Shader::from_words(words).unwrap());
    verdict.unwrap_err().0
}

#[test]
fn a_variant_gains_nothing_that_is_excluded_and_is_valid_and_replays() {
    let corpus = Corpus::built_in();
    let mut steered = 0;
    for seed in crate::testing::reference::seeds(0..24) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let index = rng.next_u32() as usize % corpus.iter().len();
        let (name, shader) = corpus.iter().nth(index).unwrap();
        let before = items(&shader.to_words());
        // Excluding half of what this very seed would add makes sure that steps get refused.
        let free = Generator::new().steps(120).generate(shader, seed);
        let mut excluded = &items(free.words()) - &before;
        excluded.retain(|item| matches!(item, Item::Feature(_)) || rng.next_u32() % 2 == 0);
        steered += usize::from(!excluded.is_empty());
        let except = || Selection {
            only: None,
            except: excluded.iter().copied().collect(),
        };
        let profile = Profile(Arc::new(Rules {
            opcodes: except(),
            capabilities: except(),
            features: except(),
            ..Rules::default()
        }));
        let generator = Generator::new().steps(120).profile(profile);
        let variant = generator.generate(shader, seed);
        let gained = &items(variant.words()) & &excluded;
        assert!(gained.is_empty(), "{name}, seed {seed}: {gained:?}");
        assert_eq!(variant.sequence().len(), 120, "{name}, seed {seed}");
        let again = Replayer::new().replay(shader, variant.sequence());
        assert_eq!(again.variant, variant, "{name}, seed {seed}");
        let verdict = Validator::built_in().validate(variant.words(), shader.environment());
        assert!(verdict.is_ok(), "{name}, seed {seed}: {verdict:?}");
    }
    assert!(steered > 0);
}

#[test]
fn variants_for_naga_stay_within_its_profile() {
    let (naga, corpus) = (Profile::naga(), Corpus::built_in());
    let admitted = naga.admitted(&corpus);
    assert!((10..corpus.iter().len()).contains(&admitted.iter().len()));
    let generator = Generator::new().steps(100).profile(naga.clone());
    for (seed, (name, shader)) in (0..).zip(admitted.iter()) {
        let variant = generator.generate(shader, seed);
        let verdict = naga.admits(&Shader::from_words(variant.words()).unwrap());
        assert_eq!(verdict, Ok(()), "{name}");
    }
}

#[test]
fn an_excluded_kind_is_not_even_a_prerequisite() {
    let text = "[kinds]\nonly = ['control-flow', 'declarations']\nexcept = ['split_block']";
    let generator = Generator::new().steps(60).profile(profile(text));
    for (seed, (_, shader)) in (0..8).zip(Corpus::built_in().iter()) {
        let variant = generator.generate(shader, seed);
        assert!(!variant.sequence().is_empty());
        for kind in variant.sequence().steps().iter().map(|it| it.kind()) {
            assert!(["control_flow", "declarations"].contains(&kind.family()));
            assert_ne!(kind, Kind::SplitBlock);
        }
    }
}

/// `end` ends the first of two cases.
fn switch(end: &str) -> Shader {
    let text = format!(
        r#"OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %one = OpConstant %int 1
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %abs = OpExtInst %int %glsl SAbs %one
        OpSelectionMerge %merge None
        OpSwitch %abs %merge 0 %first 1 %first 2 %second
        %first = OpLabel
        {end}
        %second = OpLabel
        OpBranch %merge
        %merge = OpLabel
        OpReturn
        OpFunctionEnd"#
    );
    Shader::from_words(&assemble(&text, (1, 0)).unwrap()).unwrap()
}

fn refusal(text: &str, shader: &Shader) -> Option<String> {
    profile(text).admits(shader).err().map(|it| it.to_string())
}

#[test]
fn a_refusal_names_what_is_excluded() {
    let shader = switch("OpBranch %second");
    let text = "opcodes.except = ['Switch', 'OpSAbs', 'OpPhi']
        capabilities.only = ['Kernel']
        features.except = ['switch-fall-through']";
    assert_eq!(
        refusal(text, &shader).unwrap(),
        "the profile excludes capability Shader, OpSwitch, GLSL.std.450 SAbs, switch_fall_through"
    );
    assert!(refusal("opcodes.except = ['ExtInst']", &shader).is_some());
    assert_eq!(refusal("opcodes.except = ['FAbs']", &shader), None);
    assert_eq!(refusal("capabilities.only = ['Shader']", &shader), None);
    assert_eq!(refusal("", &shader), None);
}

#[test]
fn shared_labels_and_a_case_that_loops_do_not_fall_through() {
    let no_features = |end| refusal("features.only = []", &switch(end));
    assert_eq!(no_features("OpBranch %merge"), None);
    let looping = "OpLoopMerge %out %back None\nOpBranch %out
        %back = OpLabel\nOpBranch %first\n%out = OpLabel\nOpBranch %merge";
    assert_eq!(no_features(looping), None);
    let stray = no_features("OpReturn\n%stray = OpLabel\nOpReturn");
    assert_eq!(stray.unwrap(), "the profile excludes unreachable_blocks");
}

#[test]
fn a_mistake_is_named_with_its_file_its_line_and_a_near_match() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.toml");
    let mistakes = [
        ("[opcode]", "unknown key `opcode`; the nearest is `opcodes`"),
        ("kinds.exept = []", "`exept`; the nearest is `except`"),
        ("kinds.only = ['hint']", "`hint`; the nearest is `hints`"),
        ("opcodes.only = ['OpIadd']", "the nearest is `IAdd`"),
        ("capabilities.only = ['int64']", "the nearest is `Int64`"),
        ("features.only = ['pointer_phi']", "is `pointer_phis`"),
        ("features.only = 'x'", "expected a list of strings"),
        ("kinds = []", "expected a table with `only` or `except`"),
        ("newest_spirv = 'vulkan1.1'", "expected a version of SPIR-V"),
        ("unsupported_messages = ['(']", "bad pattern `(`"),
        ("kinds.unsupported_messages = []", "above the first table"),
        ("kinds = = 1", ""),
    ];
    for (text, expected) in mistakes {
        for (start, end) in [("", "\n"), ("\u{FEFF}", "\r\n")] {
            std::fs::write(&path, format!("{start}# mine{end}{end}{text}{end}")).unwrap();
            let error = Profile::load(&path).unwrap_err().to_string();
            assert!(error.contains("my.toml: line 3: "), "{error}");
            assert!(error.contains(expected), "{error}");
        }
    }
    let missing = Profile::load(&folder.path().join("naga")).unwrap_err();
    assert!(missing.to_string().contains("naga: "));
    let built_in = Profile::load(Path::new("naga")).unwrap();
    assert!(!built_in.unsupported_messages().is_empty());
}

#[test]
fn names_may_have_any_usual_spelling() {
    let read = |text| {
        let profile = Profile::from_toml(text).unwrap();
        let excluded = Vec::from_iter(profile.excluded_kinds());
        (excluded, profile.unsupported_messages().to_vec())
    };
    let clean = read("unsupported_messages = ['a']\nkinds.except = ['split_block']");
    assert_eq!(clean, (vec![Kind::SplitBlock], vec!["a".to_owned()]));
    for text in [
        "unsupportedMessages = ['a']\nkinds.except = [' splitBlock ']",
        "unsupported-messages = ['a']\nKinds.Except = ['split-block']",
    ] {
        assert_eq!(read(text), clean);
    }
}

#[test]
fn a_layout_is_padded_if_glsl_would_not_give_it() {
    let is_padded = |block: &str, stride: u32, offset: u32| {
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450
            OpDecorate %block {block} OpDecorate %array ArrayStride {stride}
            OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset {offset}
            %uint = OpTypeInt 32 0 %two = OpConstant %uint 2 %array = OpTypeArray %uint %two
            %three = OpTypeVector %uint 3 %block = OpTypeStruct %array %three
            %pointer = OpTypePointer Uniform %block %buffer = OpVariable %pointer Uniform"
        );
        refusal(
            "features.except = ['padded_layouts']",
            &Shader::from_bytes(text.as_bytes()).unwrap(),
        )
        .is_some()
    };
    assert!(!is_padded("BufferBlock", 4, 16) && !is_padded("Block", 16, 32));
    assert!(is_padded("BufferBlock", 16, 32) && is_padded("BufferBlock", 4, 32));
    assert!(is_padded("Block", 16, 48));
}
