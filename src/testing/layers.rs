//! The order of the layers, and the families' independence, as the source shows them.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::module::Kind;

/// Each may use those before it. Those that share a line may not use each other.
const LAYERS: &[&[&str]] = &[
    &["system"],
    &["ir"],
    &["interpret", "synthesize"],
    &["module"],
    &["transform"],
    &["engine"],
    &["judge"],
    &["vulkan"],
    &["consumer", "harness"],
    &["campaign", "check"],
];

/// Each file below a folder of `src`, with its code up to its tests and without comments.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let mut files = Vec::new();
    let mut paths = vec![
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(folder),
    ];
    while let Some(path) = paths.pop() {
        let stem = path.file_stem().unwrap().to_string_lossy();
        if stem.ends_with("tests") || stem == "fixture" || stem == "recorded" {
            continue;
        } else if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|it| it.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|it| !it.ends_with("mod tests {"));
            let code = code.filter(|it| !it.trim_start().starts_with("//"));
            files.push((path, Vec::from_iter(code).join("\n")));
        }
    }
    assert!(!files.is_empty(), "{folder}");
    files
}

/// Each file below `folder` in which `pattern` captures a name that is not allowed.
fn trespasses(folder: &str, pattern: &str, is_allowed: impl Fn(&str) -> bool) -> Vec<String> {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), Vec::new());
    for (path, code) in sources(folder) {
        let names = pattern
            .captures_iter(&code)
            .filter(|it| !is_allowed(&it[1]));
        found.extend(names.map(|it| format!("{}: {}", path.display(), &it[0])));
    }
    found
}

#[test]
fn each_layer_uses_only_those_before_it_and_names_them_by_their_path() {
    let mut found = Vec::new();
    for (place, line) in LAYERS.iter().enumerate() {
        for layer in *line {
            let is_allowed =
                |name: &str| name == *layer || LAYERS[..place].concat().contains(&name);
            // A macro's `$crate` is read in the crate that uses it.
            found.extend(trespasses(layer, r"[^$]crate::(\w+|\{)", is_allowed));
        }
    }
    for layer in ["interpret", "synthesize"] {
        found.extend(trespasses(layer, r"crate::(\w+)", |it| {
            ["ir", layer].contains(&it)
        }));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_folder_of_the_library_is_a_layer() {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .read_dir()
        .unwrap();
    for name in entries.map(|it| it.unwrap().file_name().into_string().unwrap()) {
        assert!(
            LAYERS.concat().contains(&&*name) || ["bin", "lib.rs", "testing"].contains(&&*name),
            "{name}"
        );
    }
}

#[test]
fn no_family_of_transformations_is_used_from_outside_it() {
    let folder = |kind: &Kind| kind.family().replace("modern", "newer_features");
    let families = Vec::from_iter(Kind::ALL.iter().map(folder));
    let mut found = Vec::new();
    for (path, code) in sources("transform") {
        let others = (families.iter()).filter(|&it| !path.iter().any(|part| part == it.as_str()));
        let used = others.filter(|it| code.contains(&format!("transform::{it}::")));
        found.extend(used.map(|it| format!("{}: {it}", path.display())));
    }
    assert!(found.is_empty(), "{found:#?}");
}
