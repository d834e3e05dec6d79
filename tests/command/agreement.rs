//! The interpreter against the installed device, on whole modules. `--nocapture` prints the figures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use spirv_morph::consumer::{Conditions, Device};
use spirv_morph::vulkan::DeviceRun;
use spirv_morph::{Agreement, Corpus, Run, Shader, Validator, Verdict};

const COMMAND: &str = env!("CARGO_BIN_EXE_spirv-morph");

/// The first few, unless `SPIRV_MORPH_SEEDS` gives a range.
fn seeds(usual: u64) -> Range<u64> {
    std::env::var("SPIRV_MORPH_SEEDS").map_or(0..usual, |range| {
        let (first, end) = range.split_once("..").expect("a range such as 0..16");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

/// That of its first entry point that a device can take.
fn stage_of(shader: &Shader) -> Option<&'static str> {
    const ENTRY_POINT: u32 = 15;
    let words = shader.to_words();
    let starts = std::iter::successors(Some(5), |&at| Some(at + (words.get(at)? >> 16) as usize));
    let heads = starts.filter_map(|at| words.get(at..at + 2));
    let mut models = heads.filter(|it| it[0] & 0xFFFF == ENTRY_POINT);
    models.find_map(|it| match it[1] {
        0 => Some("vertex"),
        4 => Some("fragment"),
        5 => Some("compute"),
        _ => None,
    })
}

/// Those that `docs/devices.md` explains. A reference module is known by its checksum.
fn is_known_fault(name: &str, shader: &Shader, result: &DeviceRun) -> bool {
    const SPARSE_RESIDENCY: [u32; 2] = [2 << 16 | 17, 41];
    const WALKS_A_LIST: u32 = 0xCCE4_092A;
    const HAS_DEBUG_INFO: u32 = 0x97BE_97AB;
    let (verdict, device) = (result.verdict().to_string(), result.device().unwrap());
    let is_file = |sum| std::fs::read(name).is_ok_and(|it| crc32fast::hash(&it) == sum);
    if device.contains("llvmpipe") && device.contains("Mesa 22.3.") {
        matches!(name, "particles" | "particles.ssa") && verdict.contains("][0] (byte")
            || verdict.contains("vkCreateComputePipelines") && is_file(0x21B5_4D30)
    } else if device.contains("llvmpipe") && device.contains("Mesa 26.2.") {
        let is_sparse = shader
            .to_words()
            .windows(2)
            .any(|it| it == SPARSE_RESIDENCY);
        verdict.contains("crashed while running") && (is_sparse || is_file(WALKS_A_LIST))
    } else {
        device.contains("SwiftShader")
            && verdict.contains("crashed while compiling")
            && (is_file(WALKS_A_LIST) || is_file(HAS_DEBUG_INFO))
    }
}

#[derive(Debug, Default)]
struct Counts {
    /// All but those that are undefined on every seed, or known not to be valid for Vulkan.
    modules: usize,
    /// Those that the driver compiled or failed on.
    modules_sent: usize,
    modules_run: usize,
    runs: usize,
    same: usize,
    known_faults: usize,
}

struct Tally {
    device: Device,
    by_stage: BTreeMap<&'static str, Counts>,
    differences: Vec<String>,
}

impl Tally {
    fn new() -> Self {
        Self::on(Device::new(COMMAND, ["vulkan-worker"]))
    }

    fn on(device: Device) -> Self {
        let (by_stage, differences) = Default::default();
        Self {
            device,
            by_stage,
            differences,
        }
    }

    fn add(&mut self, name: &str, shader: &Shader, seeds: Range<u64>, agreement: Agreement) {
        let Some(stage) = stage_of(shader) else {
            return;
        };
        let runs = Vec::from_iter(seeds.clone().map(|seed| Run::new(shader, seed, agreement)));
        let mut conditions = Conditions::default();
        conditions.timeout = Duration::from_secs(600);
        let results = self.device.run(&runs, &conditions).unwrap();
        let ran = results
            .iter()
            .filter(|it| !it.to_string().is_empty())
            .count();
        let is_undefined =
            |it: &DeviceRun| it.verdict().to_string().contains("has undefined behaviour");
        let is_owed = shader.environment().is_vulkan() && !results.iter().all(is_undefined);
        let (counts, mut doubts) = (self.by_stage.entry(stage).or_default(), Vec::new());
        counts.modules += usize::from(is_owed);
        counts.modules_sent +=
            usize::from(ran > 0 || results.iter().any(|it| it.fault().is_some()));
        counts.modules_run += usize::from(ran > 0);
        counts.runs += ran;
        for (seed, result) in seeds.zip(&results) {
            match result.verdict() {
                Verdict::Same => counts.same += 1,
                Verdict::Inconclusive(reason) => doubts.push(reason),
                _ if is_known_fault(name, shader, result) => counts.known_faults += 1,
                verdict => self
                    .differences
                    .push(format!("{name}, seed {seed}: {verdict}")),
            }
        }
        match (doubts.first(), ran) {
            (None, _) => {}
            (Some(reason), 0) => println!("not run: {stage} {name}: {reason}"),
            (Some(reason), _) => println!("{name}: {} inconclusive, as in: {reason}", doubts.len()),
        }
    }

    fn add_corpus(&mut self) {
        for (name, shader) in Corpus::built_in().iter() {
            self.add(name, shader, seeds(8), Agreement::Refinement);
        }
    }

    fn add_files(&mut self, folder: &Path) {
        for path in BTreeSet::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path())) {
            if path.is_dir() {
                self.add_files(&path);
            } else if path.extension().is_some_and(|it| it == "spv") {
                let name = path.display().to_string();
                match Shader::load(&path, &Validator::built_in()) {
                    Ok(shader) => self.add(&name, &shader, seeds(2), Agreement::Refinement),
                    // It is too new for this validator.
                    Err(error) => {
                        println!("not run: {error}");
                        let shader = Shader::from_bytes(&std::fs::read(&path).unwrap()).unwrap();
                        if let Some(stage) = stage_of(&shader) {
                            self.by_stage.entry(stage).or_default().modules += 1;
                        }
                    }
                }
            }
        }
    }

    /// Nothing differs, and in each stage these percentages of the modules ran and of the runs agree.
    #[track_caller]
    fn assert_agrees(&self, least_run: usize, least_same: usize) {
        println!("{:#?}", self.by_stage);
        assert!(self.differences.is_empty(), "{:#?}", self.differences);
        assert!(!self.by_stage.is_empty());
        for (stage, counts) in &self.by_stage {
            assert!(
                counts.runs > 0 && counts.modules_run * 100 >= counts.modules * least_run,
                "{stage}"
            );
            assert!(counts.same * 100 >= counts.runs * least_same, "{stage}");
        }
    }
}

#[test]
#[ignore = "needs a Vulkan device, and the validation layers"]
fn the_corpus_agrees_with_a_vulkan_device_under_the_validation_layers() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let script = r#"export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LOADER_DEBUG=layer
        "$0" vulkan-worker "$2" 2>&1 | tee -a "$1""#;
    let words = ["-c", script, COMMAND, log.path().to_str().unwrap()];
    let mut tally = Tally::on(Device::new("sh", words));
    tally.add_corpus();
    let said = String::from_utf8_lossy(&std::fs::read(log.path()).unwrap()).into_owned();
    let is_inserted = |line: &str| line.contains("Insert") && line.contains("KHRONOS_validation");
    assert!(
        said.lines().any(is_inserted),
        "the layers are not installed:\n{said}"
    );
    // The spirv-val within Debian 12's layers has a rule for this that was later dropped.
    let is_error = |it: &&str| it.contains("Validation Error") && !it.contains("DebugTypePointer");
    let errors = BTreeSet::from_iter(said.lines().filter(is_error));
    assert!(errors.is_empty(), "{errors:#?}");
    tally.assert_agrees(85, 80);
}

#[test]
#[ignore = "needs the reference material, and a Vulkan device"]
fn the_reference_modules_agree_with_a_device() {
    let folder = std::env::var_os("SPIRV_MORPH_REFERENCE").expect("SPIRV_MORPH_REFERENCE is set");
    let mut tally = Tally::new();
    tally.add_files(&Path::new(&folder).join("modules"));
    // Debian 12's lavapipe lacks what a fifth of the fragment shaders need.
    tally.assert_agrees(60, 80);
}

#[test]
#[ignore = "needs a Vulkan device"]
fn specialisation_constants_reach_a_vulkan_device() {
    let (corpus, mut tally) = (Corpus::built_in(), Tally::new());
    for (name, shader) in corpus.iter().filter(|it| it.0.contains("specialised")) {
        tally.add(name, shader, 0..8, Agreement::Exact);
    }
    tally.assert_agrees(100, 100);
}
