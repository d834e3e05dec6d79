use spirv_morph::Kind;

use crate::Folder;

#[test]
fn kinds_lists_every_kind() {
    let listing = Folder::new().succeeds("kinds").out;
    let mut names = Vec::from_iter(
        listing
            .lines()
            .map(|line| line.split(' ').next().unwrap().parse::<Kind>().unwrap()),
    );
    names.sort();
    assert_eq!(names, Kind::ALL);
}

#[test]
fn the_table_in_the_docs_is_current() {
    let rows = Folder::new().succeeds("kinds --markdown").out;
    let docs = include_str!("../../docs/kinds.md");
    assert!(
        docs.ends_with(&format!("|---|\n{rows}")),
        "replace its rows with `spirv-morph kinds --markdown`"
    );
}

#[test]
fn completions_know_the_flags() {
    assert!(
        Folder::new()
            .succeeds("completions bash")
            .out
            .contains("--unsupported")
    );
}
