//! Reducing modules and findings.

use std::collections::BTreeSet;
use std::sync::Mutex;

use spirv_morph::campaign::{Campaign, Fate, Finding, Hunt, Recheck, Reduce, Reduced};
use spirv_morph::consumer::Consumer;
use spirv_morph::{
    Corpus, Fault, FaultClass, Inputs, Oracle, Policy, Profile, Shader, Synthesizer, Validator,
};

use crate::Folder;
use crate::compiler::compute;

const ADD: u32 = 128;
const SUBTRACT: u32 = 130;

/// Takes each addition of integers for a subtraction.
fn miscompile(words: &[u32]) -> Result<Vec<u32>, Fault> {
    let (mut words, mut at) = (words.to_vec(), 5);
    while at < words.len() {
        if words[at] & 0xFFFF == ADD {
            words[at] += SUBTRACT - ADD;
        }
        at += words[at] as usize >> 16;
    }
    Ok(words)
}

fn tangled() -> Vec<u8> {
    compute(
        "%odd = OpBitwiseXor %uint %old %one %is_odd = OpULessThan %bool %odd %old
        OpSelectionMerge %merge None OpBranchConditional %is_odd %then %merge
        %then = OpLabel %square = OpIMul %uint %old %old OpBranch %merge
        %merge = OpLabel %either = OpPhi %uint %square %then %odd %entry
        %sum = OpIAdd %uint %either %old %new = OpNot %uint %sum",
    )
}

#[test]
fn a_wrong_result_is_reduced_to_a_valid_module_that_shows_it_and_no_further() {
    let corpus = Corpus::built_in();
    let shaders = corpus.iter().map(|it| it.1);
    let wrong = Vec::from_iter(shaders.filter(|it| is_miscompiled(it)).take(2));
    assert_eq!(wrong.len(), 2);
    for shader in wrong {
        let mut saved = Vec::new();
        let note = |it: &Reduced| {
            saved = it.module.clone();
            Ok(())
        };
        let reduced = Reduce::default().run(shader, &miscompile, note).unwrap();
        assert!(
            reduced.is_minimal && reduced.instructions() <= 30,
            "{reduced}"
        );
        assert!(reduced.runs <= 300 && saved == reduced.module);
        let validity = Validator::built_in().validate(&reduced.module, shader.environment());
        assert!(validity.is_ok());
        let small = Shader::from_words(&reduced.module).unwrap();
        let oracle = Oracle::with_inputs(&small, &reduced.fault.inputs);
        assert!(oracle.compare(&reduced.module).is_ok());
        let fault = oracle.compare(&miscompile(&reduced.module).unwrap());
        assert_eq!(fault.unwrap_err().class, FaultClass::WrongResult);
    }
    let reduce = |shader| Reduce::default().run(&shader, &miscompile, |_| Ok(()));
    let once = reduce(Shader::from_bytes(&tangled()).unwrap()).unwrap();
    let twice = reduce(Shader::from_words(&once.module).unwrap()).unwrap();
    assert_eq!(once.module, twice.module);
    assert_eq!(once.fault.inputs, twice.fault.inputs);
}

#[test]
fn members_go_though_the_failure_goes_with_any_gap_that_they_leave() {
    let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block BufferBlock OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset 16
        OpMemberDecorate %block 2 Offset 32
        %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0
        %four = OpTypeVector %uint 4 %block = OpTypeStruct %four %four %uint
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %two = OpConstant %uint 2
        %to_block = OpTypePointer Uniform %block %to_uint = OpTypePointer Uniform %uint
        %buffer = OpVariable %to_block Uniform %main = OpFunction %void None %fn %entry = OpLabel
        %last = OpAccessChain %to_uint %buffer %two %held = OpAtomicLoad %uint %last %one %zero
        OpReturn OpFunctionEnd"#;
    let packed = Profile::from_toml("features.except = ['padded_layouts']").unwrap();
    let plain = Profile::from_toml("opcodes.except = ['AtomicLoad']").unwrap();
    let scalar = Profile::from_toml("opcodes.except = ['TypeVector']").unwrap();
    let admits =
        |it: &Profile, words: &[u32]| it.admits(&Shader::from_words(words).unwrap()).is_ok();
    let compile = |words: &[u32]| match admits(&packed, words) && !admits(&plain, words) {
        true => Err(Fault::new(FaultClass::Rejection, "no atomics")),
        false => Ok(()),
    };
    let reduced = reduced(&Shader::from_bytes(text.as_bytes()).unwrap(), &compile);
    assert!(admits(&scalar, &reduced.module), "{reduced}");
}

fn reduced(shader: &Shader, consumer: &dyn Consumer) -> Reduced {
    Reduce::default().run(shader, consumer, |_| Ok(())).unwrap()
}

fn is_miscompiled(shader: &Shader) -> bool {
    let output = miscompile(&shader.to_words()).unwrap();
    Oracle::new(shader).compare(&output).is_err()
}

#[test]
fn failures_of_one_cause_end_as_the_same_module_on_the_same_inputs() {
    let synthesizer = Synthesizer::new().size(3);
    let shaders = (0..).map(|seed| synthesizer.synthesize(seed).unwrap());
    let wrong = shaders.filter(is_miscompiled).take(4);
    let ends = Vec::from_iter(wrong.map(|it| reduced(&it, &miscompile)));
    for end in &ends {
        assert!(end.instructions() <= 26, "{end}");
        assert_eq!(end.module, ends[0].module);
        assert_eq!(end.fault.inputs, ends[0].fault.inputs);
    }
}

#[test]
fn a_reduction_gives_no_two_buffers_one_binding() {
    const DECORATE: u32 = 4 << 16 | 71;
    const BINDING: u32 = 33;
    let bindings = |words: &[u32]| {
        let lines = words.windows(4);
        Vec::from_iter(
            lines
                .filter(|it| (it[0], it[2]) == (DECORATE, BINDING))
                .map(|it| it[3]),
        )
    };
    let compile = |words: &[u32]| match bindings(words).len() {
        ..2 => Ok(()),
        _ => Err(Fault::new(FaultClass::Rejection, "too many")),
    };
    let corpus = Corpus::built_in();
    let mut shaders = corpus.iter().map(|it| it.1);
    let shader = shaders.find(|it| bindings(&it.to_words()) == [0, 1]);
    let left = bindings(&reduced(shader.unwrap(), &compile).module);
    assert!(left == [0, 1] || left == [1, 0], "{left:?}");
}

fn has(words: &[u32], opcode: u32) -> bool {
    let starts = std::iter::successors(Some(5), |at| Some(at + (*words.get(*at)? as usize >> 16)));
    starts
        .map_while(|at| words.get(at))
        .any(|it| it & 0xFFFF == opcode)
}

fn refusing(is_refused: impl Fn(&[u32]) -> bool + Sync) -> impl Consumer {
    move |words: &[u32]| match is_refused(words) {
        true => Err(Fault::new(FaultClass::Rejection, "no")),
        false => Ok(()),
    }
}

#[test]
fn a_reduction_adds_nothing_that_the_profile_excludes() {
    let shader = Shader::from_bytes(&compute("%new = OpISub %uint %old %one")).unwrap();
    // It spoils the result of any instruction with two operands, so the plainest will do.
    let compile = |words: &[u32]| -> Result<_, Fault> {
        const OR: u32 = 197;
        let is_binary = |it: &&u32| [ADD, SUBTRACT].map(|opcode| 5 << 16 | opcode).contains(it);
        Ok(Vec::from_iter(
            words
                .iter()
                .map(|it| if is_binary(&it) { 5 << 16 | OR } else { *it }),
        ))
    };
    assert!(has(&reduced(&shader, &compile).module, ADD));
    let (mut reduce, profile) = (Reduce::default(), "opcodes.except = ['IAdd']");
    reduce.conditions.policy =
        Policy::default().with_profile(&Profile::from_toml(profile).unwrap());
    let within = reduce.run(&shader, &compile, |_| Ok(())).unwrap();
    assert!(has(&within.module, SUBTRACT) && !has(&within.module, ADD));
}

#[test]
fn a_lookup_and_a_layout_end_as_plain_as_their_failure_allows() {
    const SAMPLE: u32 = 88;
    const PROJECT: u32 = 92;
    const STORE: u32 = 62;
    let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 64
        OpMemberDecorate %block 0 RowMajor OpMemberDecorate %block 0 MatrixStride 64
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        OpDecorate %texture DescriptorSet 0 OpDecorate %texture Binding 1
        %void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32 %int = OpTypeInt 32 1
        %vec4 = OpTypeVector %float 4 %ivec2 = OpTypeVector %int 2 %mat = OpTypeMatrix %vec4 2
        %block = OpTypeStruct %mat %to_block = OpTypePointer Uniform %block
        %buffer = OpVariable %to_block Uniform %to_mat = OpTypePointer Uniform %mat
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image
        %to_sampled = OpTypePointer UniformConstant %sampled
        %texture = OpVariable %to_sampled UniformConstant
        %zero = OpConstant %int 0 %level = OpConstant %float 0 %place = OpConstantNull %vec4
        %offset = OpConstantNull %ivec2 %nothing = OpConstantNull %mat
        %main = OpFunction %void None %fn %entry = OpLabel %loaded = OpLoad %sampled %texture
        %texel = OpImageSampleProjExplicitLod %vec4 %loaded %place Lod|ConstOffset %level %offset
        %p = OpAccessChain %to_mat %buffer %zero OpStore %p %nothing OpReturn OpFunctionEnd"#;
    let shader = Shader::from_bytes(text.as_bytes()).unwrap();
    let lookup = reduced(&shader, &refusing(|it| has(it, SAMPLE) || has(it, PROJECT))).module;
    // Its seven words leave room for one image operand.
    assert!(lookup.contains(&(7 << 16 | SAMPLE)), "{lookup:x?}");
    let strides = |words: &[u32]| {
        let lines = words
            .windows(5)
            .filter(|it| (it[0], it[3]) == (5 << 16 | 72, 7));
        Vec::from_iter(lines.map(|it| it[4]))
    };
    let layout = reduced(
        &shader,
        &refusing(|it| has(it, STORE) && !strides(it).is_empty()),
    )
    .module;
    let is_row_major = |it: &[u32]| (it[0], it[3]) == (4 << 16 | 72, 4);
    assert!(strides(&layout)[0] <= 16 && !layout.windows(4).any(is_row_major));
}

#[test]
fn a_wrong_value_does_not_slip_to_an_output_that_never_ends() {
    let shader = Shader::from_bytes(&tangled()).unwrap();
    let endless = compute(
        "OpBranch %head %head = OpLabel OpLoopMerge %exit %head None OpBranch %head
        %exit = OpLabel %new = OpNot %uint %old",
    );
    let endless = spirv_morph::words_from_bytes(&endless).unwrap();
    assert!(Oracle::new(&shader).compare(&endless).is_err());
    let compile = |words: &[u32]| match miscompile(words)? {
        same if same == words => Ok::<_, Fault>(endless.clone()),
        wrong => Ok(wrong),
    };
    let end = reduced(&shader, &compile);
    assert_eq!(end.module, reduced(&shader, &miscompile).module);
}

#[test]
fn a_finding_is_saved_with_each_improvement() {
    let folder = with_crash();
    folder.run("hunt --no-reduce --corpus in.spv --variants 0 --out out -- sh cc.sh");
    let name = &folder.findings("out")[0];
    let (file, last_failing) = (folder.path(name).join("reduced.spv"), Mutex::new(None));
    let (wanted, seen) = (
        Finding::read(&folder.path(name)).unwrap(),
        Mutex::new(BTreeSet::new()),
    );
    let compile = |words: &[u32]| {
        let (mut last, saved) = (last_failing.lock().unwrap(), std::fs::read(&file).ok());
        assert!(saved == *last || saved.is_none() && *last == Some(tangled()));
        seen.lock().unwrap().extend(saved);
        if words.len() < 50 {
            return Ok(());
        }
        *last = Some(spirv_morph::bytes_from_words(words));
        Err(wanted.fault().clone())
    };
    let mut recheck = Recheck::default();
    recheck.consumer = Some(&compile);
    assert!(
        recheck
            .reduce(&folder.path("out"), None)
            .unwrap()
            .are_minimal()
    );
    assert!(seen.lock().unwrap().len() > 2);
}

#[test]
fn a_reduced_wrong_result_has_its_own_values_and_is_rechecked_on_its_own_inputs() {
    let folder = Folder::new();
    let mut hunt = Hunt::default();
    let shader = Shader::from_bytes(&tangled()).unwrap();
    hunt.corpus = Corpus::from_iter([("tangled".to_owned(), shader)]);
    (hunt.seed, hunt.variants) = (Some(1), Some(0));
    hunt.run(&miscompile, &Campaign::new(folder.path("out")))
        .unwrap();
    let name = &folder.findings("out")[0];
    let file = |it| folder.read(&format!("{name}/{it}"));
    assert!(file("reduced.spv").len() < file("variant.spv").len());
    let report = Finding::read(&folder.path(name)).unwrap().report();
    assert!(report.contains("`reduced.spv` has ") && report.contains("`reduced-output.spv`"));
    assert_eq!(report.as_bytes(), file("report.md"));
    let small = Shader::from_bytes(&file("reduced.spv")).unwrap();
    let inputs = Inputs::from_bytes(&file("reduced-inputs.txt")).unwrap();
    let output = spirv_morph::words_from_bytes(&file("reduced-output.spv")).unwrap();
    let fault = Oracle::with_inputs(&small, [&inputs])
        .compare(&output)
        .unwrap_err();
    assert_eq!(
        fault.actual.as_deref().unwrap().as_bytes(),
        file("reduced-actual.txt")
    );

    let fate_if_wrong_below = |words: usize| {
        let compile = |it: &[u32]| match it.len() < words {
            true => miscompile(it),
            false => Ok(it.to_vec()),
        };
        let mut recheck = Recheck::default();
        recheck.consumer = Some(&compile);
        recheck.run(&folder.path("out")).unwrap().0.remove(0).1
    };
    assert_eq!(fate_if_wrong_below(0), Fate::Fixed);
    assert_eq!(fate_if_wrong_below(output.len() + 1), Fate::StillFailing);
}

fn with_crash() -> Folder {
    let folder = Folder::with_adder();
    folder.write("in.spv", tangled());
    folder.write("cc.sh", "test $(wc -c < \"$1\") -lt 200 || kill -SEGV $$");
    folder
}

#[test]
fn a_module_is_saved_as_it_shrinks_and_never_over_an_input() {
    let folder = with_crash();
    let early = folder.run("reduce in.spv -o early.spv --max-runs 3 -- sh cc.sh");
    early.prints(3, "stopped early");
    let whole = folder.run("reduce in.spv -o out.spv -- sh cc.sh");
    whole.prints(0, "crash: killed by SIGSEGV");
    let sizes = ["out.spv", "early.spv", "in.spv"].map(|it| folder.read(it).len());
    assert!(
        200 <= sizes[0] && sizes[0] < sizes[1] && sizes[1] < sizes[2],
        "{sizes:?}"
    );
    folder.succeeds("reduce out.spv -o again.spv -- sh cc.sh");
    assert_eq!(folder.read("again.spv"), folder.read("out.spv"));
    folder.fails(
        2,
        "reduce in.spv -o in.spv -- sh cc.sh",
        "overwrite an input",
    );
    folder.fails(
        2,
        "reduce in.spv -o cc.sh -- sh cc.sh",
        "overwrite an input",
    );
    folder.fails(
        2,
        "reduce in.spv -o none.spv -- true",
        "no failure to reduce",
    );
    folder.fails(2, "reduce in.spv -o none.spv", "name the command");
    assert!(!folder.path("none.spv").exists());
}

#[test]
fn findings_are_reduced_later_by_their_own_programs_and_lose_nothing() {
    let folder = with_crash();
    folder.run("hunt --no-reduce --corpus in.spv --variants 0 --out out -- sh cc.sh");
    let name = &folder.findings("out")[0];
    let file = |it| format!("{name}/{it}");
    folder.write(&file("notes.txt"), "mine");
    folder.write(&file("report.md"), "edited");

    let stranger = folder.shell("XDG_STATE_HOME=$PWD/elsewhere morph reduce out");
    stranger.prints(3, "--allow-stored-programs");
    assert!(!folder.path(&file("reduced.spv")).exists());
    for _ in 0..2 {
        folder.run("reduce out").prints(0, "reduced  ");
    }
    assert!(folder.read(&file("reduced.spv")).len() < folder.read("in.spv").len());
    assert_eq!(folder.text(&file("notes.txt")), "mine");
    assert_eq!(folder.text(&file("earlier/report.md")), "edited");
    assert!(!folder.path(&file("earlier-2")).exists());
    folder.run("recheck out").prints(1, "1 still failing");
}

#[test]
fn a_kept_finding_holds_only_its_reduced_module_and_still_fails() {
    let folder = with_crash();
    folder.run("hunt --corpus in.spv --variants 0 --out out -- sh cc.sh");
    let name = &folder.findings("out")[0];
    for kept in ["kept/crash", "kept/crash-2"] {
        folder
            .run(&format!("keep {name} -o kept/crash"))
            .prints(0, kept);
        let read = |folder_name: &str, file| folder.read(&format!("{folder_name}/{file}"));
        assert_eq!(read(kept, "original.spv"), read(name, "reduced.spv"));
        assert!(
            !folder
                .text(&format!("{kept}/report.md"))
                .contains("not been reduced")
        );
        assert_eq!(read(kept, "signature.txt"), read(name, "signature.txt"));
    }
    folder.run("recheck kept").prints(1, "2 still failing");
    let mended = folder.run(&format!("keep {name} -o kept/gone -- true"));
    mended.ends(2, "does not fail as it did");
    assert!(!folder.path("kept/gone").exists());
}

#[test]
fn only_the_runs_that_pass_a_limit_use_up_the_allowance_of_a_hang() {
    let shader = Synthesizer::new().size(4).synthesize(1).unwrap();
    let runs_if_candidates_give = |outcome: Result<(), Fault>| {
        let compile = |words: &[u32]| match words == shader.to_words() {
            true => Err(Fault::new(FaultClass::Hang, "")),
            false => outcome.clone(),
        };
        let reduced = Reduce::default().run(&shader, &compile, |_| Ok(()));
        reduced.unwrap().runs
    };
    let slow = Fault::new(FaultClass::OutOfMemory, "");
    assert_eq!(runs_if_candidates_give(Err(slow)), 1 + 40);
    assert!((1 + 41..=1 + 200).contains(&runs_if_candidates_give(Ok(()))));
}
