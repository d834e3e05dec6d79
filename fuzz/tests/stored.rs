//! Runs the targets' own binaries on what is stored for them: seeds, and past failures.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use spirv_morph::{Case, Kind};

const ENGINE_TARGETS: [(&str, &str); 8] = [
    ("availability", env!("CARGO_BIN_EXE_availability")),
    ("load", env!("CARGO_BIN_EXE_load")),
    ("messages", env!("CARGO_BIN_EXE_messages")),
    ("reduction", env!("CARGO_BIN_EXE_reduction")),
    ("replay", env!("CARGO_BIN_EXE_replay")),
    ("semantics", env!("CARGO_BIN_EXE_semantics")),
    (
        "shrink_idempotence",
        env!("CARGO_BIN_EXE_shrink_idempotence"),
    ),
    ("synthesis", env!("CARGO_BIN_EXE_synthesis")),
];

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = folder.read_dir();
    let entries = entries.unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths = Vec::from_iter(entries.map(|it| it.unwrap().path()));
    paths.sort();
    paths
}

fn binary(target: &str) -> Command {
    let found = ENGINE_TARGETS.iter().find(|it| it.0 == target);
    let mut command = Command::new(found.unwrap_or_else(|| panic!("no target {target}")).1);
    command.env_remove("SPIRV_MORPH_CORPUS");
    command.env_remove("SPIRV_MORPH_ORIGINALS");
    command.env_remove("SPIRV_MORPH_PROFILE");
    command.env_remove("SPIRV_MORPH_KNOWN");
    command
}

fn passes(command: &mut Command) {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{printed}");
}

#[test]
fn past_failures_stay_mended() {
    let scratch = tempfile::tempdir().unwrap();
    let empty = scratch.path().join("empty");
    fs::write(&empty, []).unwrap();
    for folder in entries("regressions") {
        let target = folder.file_name().unwrap().to_str().unwrap();
        for case in entries(&folder) {
            let export = tempfile::tempdir().unwrap();
            let variables = [
                ("SPIRV_MORPH_IMPORT", case.as_path()),
                ("SPIRV_MORPH_EXPORT", export.path()),
            ];
            passes(binary(target).arg(&empty).envs(variables));
            let sequence = |folder| Case::read(folder).unwrap().sequence;
            assert_eq!(sequence(export.path()), sequence(&case), "it was not run");
        }
    }
}

#[test]
fn every_target_has_seeds_and_those_of_the_engine_pass() {
    for source in entries("fuzz_targets") {
        let target = source.file_stem().unwrap();
        assert!(!entries(Path::new("seeds").join(target)).is_empty());
    }
    for (target, _) in ENGINE_TARGETS {
        passes(binary(target).args(entries(Path::new("seeds").join(target))));
    }
}

/// The kinds in the listings of a target's seeds.
fn kinds_reached<I: for<'a> arbitrary::Arbitrary<'a> + std::fmt::Debug>(
    target: &str,
) -> BTreeSet<Kind> {
    let mut kinds = BTreeSet::new();
    for seed in entries(Path::new("seeds").join(target)) {
        let bytes = fs::read(seed).unwrap();
        let input = I::arbitrary_take_rest(arbitrary::Unstructured::new(&bytes)).unwrap();
        for line in format!("{input:?}").lines() {
            if let [number, name, ..] = Vec::from_iter(line.split_whitespace())[..]
                && number.parse::<usize>().is_ok()
            {
                kinds.extend(name.parse::<Kind>());
            }
        }
    }
    kinds
}

#[test]
fn the_seeds_reach_every_kind() {
    use spirv_morph::check::*;
    let lacking = |reached: BTreeSet<Kind>| {
        Vec::from_iter(Kind::ALL.iter().copied().filter(|it| !reached.contains(it)))
    };
    let approximate = Vec::from_iter(Kind::ALL.iter().copied().filter(|it| it.is_approximate()));
    let lacking_of_each = [
        kinds_reached::<availability::Input>("availability"),
        kinds_reached::<messages::Input>("messages"),
        kinds_reached::<reduction::Input>("reduction"),
        kinds_reached::<replay::Input>("replay"),
        kinds_reached::<shrink_idempotence::Input>("shrink_idempotence"),
        kinds_reached::<spirv_morph_fuzz::spirv_opt::Input>("spirv_opt"),
        kinds_reached::<semantics::Input>("semantics"),
    ];
    assert_eq!(
        lacking_of_each.map(lacking),
        [vec![], vec![], vec![], vec![], vec![], vec![], approximate],
        "run scripts/build-seeds"
    );
}
