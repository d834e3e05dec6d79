use std::collections::{BTreeMap, BTreeSet};

use rspirv::grammar::INSTRUCTION_TABLE;

use super::dice::Dice;
use crate::engine::{Profile, Synthesizer};
use crate::interpret::Mode;
use crate::ir::spirv::GlslStd450Op as Glsl;
use crate::ir::{Capability, Op, op};
use crate::judge::{Agreement, Oracle, Run};
use crate::module::{Shader, Validator};
use crate::synthesize::{ESSENTIAL, Stage};
use crate::testing::reference::seeds;

fn shader(seed: u64) -> Shader {
    Synthesizer::new().synthesize(seed).unwrap()
}

fn assert_valid(shader: &Shader, seed: u64) {
    assert!(shader.environment().is_vulkan());
    let verdict = Validator::built_in().validate(&shader.to_words(), shader.environment());
    assert!(verdict.is_ok(), "seed {seed}: {verdict:?}");
}

/// The opcode of each instruction, and the function of each extended one.
fn instructions(shader: &Shader) -> Vec<(Op, Option<u32>)> {
    let (words, mut at, mut all) = (shader.to_words(), 5, Vec::new());
    while let Some(&first) = words.get(at) {
        let opcode = Op::from_u32(first & 0xFFFF).unwrap();
        all.push((opcode, (opcode == Op::ExtInst).then(|| words[at + 4])));
        at += (first >> 16) as usize;
    }
    all
}

#[test]
fn every_shader_is_valid_and_defined_on_its_inputs_as_they_are_drawn() {
    // The last two have a continue construct in which both arms would break, and a signed
    // conversion into an unsigned byte.
    for seed in seeds(0..100).chain([7054, 12225]) {
        let shader = shader(seed);
        assert_valid(&shader, seed);
        // The interpreter would look for tamer inputs if it met undefined behaviour.
        let halt = shader.chooser(Mode::Refinement).untamed_halt(seed);
        assert_eq!(halt, None, "seed {seed}");
        let run = Run::new(&shader, seed, Agreement::Refinement);
        assert!(!run.to_string().contains("undefined"), "seed {seed}: {run}");
    }
}

#[test]
#[ignore = "needs spirv-val"]
fn every_shader_is_valid_for_the_installed_validator() {
    for seed in seeds(0..100) {
        let shader = shader(seed);
        let verdict =
            Validator::program("spirv-val").validate(&shader.to_words(), shader.environment());
        assert!(verdict.is_ok(), "seed {seed}: {verdict:?}");
    }
}

#[test]
fn a_subgroup_operation_is_mostly_on_values_that_differ_between_invocations() {
    use Op::*;
    // Each pair agrees on a value that all invocations share.
    let opposites = [
        (GroupNonUniformAll, GroupNonUniformAny),
        (GroupNonUniformSMin, GroupNonUniformSMax),
        (GroupNonUniformUMin, GroupNonUniformUMax),
        (GroupNonUniformFMin, GroupNonUniformFMax),
        (GroupNonUniformBitwiseAnd, GroupNonUniformBitwiseOr),
        (GroupNonUniformLogicalAnd, GroupNonUniformLogicalOr),
    ];
    let (mut changed, mut seen) = (0, 0);
    for seed in 0..300 {
        let shader = Synthesizer::new()
            .stage(Stage::Compute)
            .size(12)
            .synthesize(seed)
            .unwrap();
        let (mut words, mut at) = (shader.to_words(), 5);
        for (opcode, _) in instructions(&shader) {
            let length = words[at] >> 16;
            let is_reduction = opcode == GroupNonUniformAll || words.get(at + 4) == Some(&0);
            if let Some(pair) = opposites.iter().find(|it| it.0 == opcode && is_reduction) {
                words[at] = length << 16 | pair.1 as u32;
            }
            at += length as usize;
        }
        if words != shader.to_words() {
            changed += 1;
            seen += usize::from(Oracle::new(&shader).compare(&words).is_err());
        }
    }
    assert!(changed > 4 && 2 * seen > changed, "{seen} of {changed}");
}

#[test]
fn the_phi_of_a_finished_loop_goes_straight_into_rare_operations_too() {
    let mut users = Vec::new();
    for seed in 0..300 {
        let shader = Synthesizer::new().stage(Stage::Compute).synthesize(seed);
        // The loader refuses some valid modules.
        let Ok(module) = rspirv::dr::load_words(shader.unwrap().to_words()) else {
            continue;
        };
        let (mut phis, mut by_merge, mut finished) = (Vec::new(), BTreeMap::new(), Vec::new());
        for line in module.all_inst_iter() {
            let mut ids = line.operands.iter().filter_map(|it| it.id_ref_any());
            match line.class.opcode {
                Op::Label => {
                    phis.clear();
                    finished.extend(by_merge.remove(&line.result_id).into_iter().flatten());
                }
                Op::Phi => phis.extend(line.result_id),
                Op::LoopMerge => drop(by_merge.insert(ids.next(), phis.clone())),
                opcode => users.extend(ids.any(|it| finished.contains(&it)).then_some(opcode)),
            }
        }
    }
    let in_subgroups = users.iter().filter(|&&it| op::is_subgroup_operation(it));
    let in_subgroups = in_subgroups.count();
    assert!(in_subgroups >= 3, "{in_subgroups} of {}", users.len());
    assert!(users.contains(&Op::ExtInst));
}

#[test]
fn the_stage_and_the_size_are_as_asked_and_a_seed_gives_one_shader() {
    for (stage, model) in [
        (Stage::Vertex, 0),
        (Stage::Fragment, 4),
        (Stage::Compute, 5),
    ] {
        let of_size = |size| {
            Synthesizer::new()
                .stage(stage)
                .size(size)
                .synthesize(3)
                .unwrap()
        };
        let [empty, small, large] = [0, 5, 200].map(of_size);
        for shader in [&empty, &large] {
            assert_valid(shader, 3);
            let module = shader.module();
            let entry = module
                .section(crate::ir::Section::EntryPoints)
                .next()
                .unwrap();
            assert_eq!(module.word_at(entry, 0), model);
        }
        assert!(large.to_words().len() > 5 * small.to_words().len());
        assert_eq!(small.to_words(), of_size(5).to_words());
    }
}

/// All of the core that a shader for Vulkan may hold, up to SPIR-V 1.6.
fn core_shader_opcodes() -> BTreeSet<Op> {
    use Capability::*;
    let of_kernels = [
        Kernel,
        Addresses,
        DeviceEnqueue,
        Pipes,
        Groups,
        LiteralSampler,
        NamedBarrier,
        PipeStorage,
        SubgroupDispatch,
    ];
    let later = [
        Op::TerminateInvocation,
        Op::DemoteToHelperInvocation,
        Op::DecorateString,
        Op::MemberDecorateString,
    ];
    let reserved = Op::ImageSparseSampleProjImplicitLod..=Op::ImageSparseSampleProjDrefExplicitLod;
    let rows = INSTRUCTION_TABLE.iter().filter(|it| {
        let is_core = it.opcode <= Op::PtrDiff
            || later.contains(&it.opcode)
            || (Op::SDot..=Op::SUDotAccSat).contains(&it.opcode);
        let is_for_shaders =
            it.capabilities.is_empty() || it.capabilities.iter().any(|it| !of_kernels.contains(it));
        is_core && is_for_shaders && !reserved.contains(&it.opcode)
    });
    rows.map(|it| it.opcode).collect()
}

#[test]
fn a_thousand_shaders_hold_nearly_every_instruction() {
    let all = BTreeSet::from_iter((0..1000).flat_map(|seed| instructions(&shader(seed))));
    let core = core_shader_opcodes();
    let glsl = (1..=81)
        .filter_map(Glsl::from_u32)
        .filter(|&it| it != Glsl::IMix);
    let glsl = Vec::from_iter(glsl);
    let is_missing = |opcode, function| !all.contains(&(opcode, function));
    let missing_core = core
        .iter()
        .filter(|&&it| it != Op::ExtInst && is_missing(it, None));
    let missing_glsl = glsl
        .iter()
        .filter(|&&it| is_missing(Op::ExtInst, Some(it as u32)));
    let (missing_core, missing_glsl) = (Vec::from_iter(missing_core), Vec::from_iter(missing_glsl));
    println!("of {} core opcodes, missing: {missing_core:?}", core.len());
    println!(
        "of {} in GLSL.std.450, missing: {missing_glsl:?}",
        glsl.len()
    );
    assert!(missing_core.len() * 20 <= core.len() && missing_glsl.len() * 20 <= glsl.len());
}

/// It excludes about one in so many of the things that a shader can do without.
fn random_profile(seed: u64, one_in: u32) -> Profile {
    let mut dice = Dice::new(seed);
    let mut some =
        |names: Vec<String>| Vec::from_iter(names.into_iter().filter(|_| dice.below(one_in) == 0));
    let core = core_shader_opcodes()
        .into_iter()
        .filter(|it| !ESSENTIAL.contains(it));
    let glsl = (1..=81)
        .filter_map(Glsl::from_u32)
        .map(|it| format!("{it:?}"));
    let capabilities = (2..6100)
        .filter_map(Capability::from_u32)
        .map(|it| format!("{it:?}"));
    let features = "switch_fall_through unreachable_blocks combined_image_samplers pointer_phis \
        pointer_selects composite_selects empty_structs workgroup_pointer_parameters \
        lines_outside_functions narrow_integer_constants wide_switches unsigned_negations \
        component_decorations invariant_outputs workgroup_counts aliased_parameters padded_layouts";
    let text = format!(
        "opcodes.except = {:?}\ncapabilities.except = {:?}\nfeatures.except = {:?}",
        some(core.map(|it| format!("{it:?}")).chain(glsl).collect()),
        some(capabilities.collect()),
        some(features.split(' ').map(String::from).collect()),
    );
    Profile::from_toml(&text).unwrap()
}

#[test]
fn any_profile_is_obeyed() {
    for seed in seeds(0..60) {
        let profile = match seed % 5 {
            0 => Profile::naga(),
            turn => random_profile(seed, [1, 2, 4, 10][turn as usize - 1]),
        };
        let shader = Synthesizer::new()
            .profile(profile.clone())
            .synthesize(seed)
            .unwrap();
        assert_eq!(profile.admits(&shader), Ok(()), "seed {seed}");
        assert_valid(&shader, seed);
        assert_eq!(
            shader.chooser(Mode::Refinement).untamed_halt(seed),
            None,
            "seed {seed}"
        );
    }
}

#[test]
fn no_shader_is_newer_than_its_profile_allows() {
    for text in ["newest_spirv = '1.3'", "newest_spirv = 1.3"] {
        let profile = Profile::from_toml(text).unwrap();
        let versions =
            |it: Synthesizer| (0..40).map(move |seed| it.clone().size(1).synthesize(seed).unwrap());
        let obeying = versions(Synthesizer::new().profile(profile.clone()));
        assert_eq!(obeying.map(|it| it.version()).max(), Some((1, 3)));
        let newest = versions(Synthesizer::new()).max_by_key(Shader::version);
        let refusal = profile.admits(&newest.unwrap()).unwrap_err();
        assert_eq!(refusal.to_string(), "the profile excludes SPIR-V 1.6");
    }
}

#[test]
fn a_profile_that_leaves_too_little_says_what_it_lacks() {
    let profile = Profile::from_toml("opcodes.except = ['Store', 'Phi']").unwrap();
    let refusal = Synthesizer::new()
        .profile(profile)
        .synthesize(0)
        .unwrap_err();
    assert_eq!(refusal.to_string(), "the profile excludes OpStore");
}

#[test]
fn a_small_change_of_bytes_is_a_small_change_of_shader() {
    let mut shares = Vec::from_iter((0..21).map(|seed| {
        let mut dice = Dice::new(seed);
        let mut bytes = Vec::from_iter((0..2 + 8 * 24).map(|_| dice.next() as u8));
        let listing = |bytes: &[u8]| {
            let all = instructions(&Synthesizer::new().synthesize_from_bytes(bytes).unwrap());
            Vec::from_iter(all.into_iter().skip_while(|it| it.0 != Op::Function))
        };
        let before = listing(&bytes);
        bytes[2 + dice.below(8 * 24) as usize] ^= 1;
        let after = listing(&bytes);
        let edits = similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after);
        similar::get_diff_ratio(&edits, before.len(), after.len())
    }));
    shares.sort_by(f32::total_cmp);
    assert!((0.85..1.0).contains(&shares[10]), "{shares:?}");
}
