//! Results as JSON, JUnit XML and Markdown.

use serde_json::{Value, json};

use crate::compiler::HUNT;
use crate::{Folder, Ran};

/// Standard output must be that and nothing else.
#[track_caller]
fn json_of(ran: Ran, status: i32) -> Value {
    assert_eq!(ran.status, Some(status), "{}", ran.err);
    let results: Value = serde_json::from_str(&ran.out).unwrap();
    let outcome = ["clear", "found", "", "inconclusive"][status as usize];
    assert_eq!(
        (&results["format"], &results["outcome"]),
        (&json!(1), &json!(outcome))
    );
    results
}

fn fields<const N: usize>(results: &Value, names: [&str; N]) -> Value {
    let findings = results["findings"].as_array().unwrap().iter();
    findings
        .map(|it| json!(names.map(|name| &it[name]).to_vec()))
        .collect()
}

/// Each test case's name, with the element in it and that element's text.
fn cases(xml: &str) -> Vec<[String; 3]> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let named = |name| {
        document
            .descendants()
            .filter(move |it| it.has_tag_name(name))
    };
    let suite = named("testsuite").next().unwrap();
    for (count, name) in [
        ("tests", "testcase"),
        ("failures", "failure"),
        ("errors", "error"),
        ("skipped", "skipped"),
    ] {
        assert_eq!(
            suite.attribute(count).unwrap(),
            named(name).count().to_string()
        );
    }
    let case = |case: roxmltree::Node| {
        let inner = case.first_element_child().unwrap();
        [
            case.attribute("name"),
            Some(inner.tag_name().name()),
            inner.text(),
        ]
        .map(|it| it.unwrap_or_default().to_owned())
    };
    named("testcase").map(case).collect()
}

#[test]
fn a_finding_is_told_alike_by_every_subcommand_from_new_to_fixed() {
    let folder = Folder::with_compiler("echo \"panicked at src/a.rs:7:1:\" >&2; exit 101");
    let cause = "crash: src/a.rs:7";
    let hunt = |flags| folder.run(&format!("{HUNT} --json {flags} -- sh cc.sh"));
    let results = json_of(hunt("--out out"), 1);
    let name = &folder.findings("out")[0];
    assert_eq!(
        fields(
            &results,
            ["folder", "cause", "class", "new", "state", "seen"]
        ),
        json!([[name, cause, "crash", true, "new", 4]])
    );
    assert_eq!(results["campaign"]["variants"]["tried"], 4);
    let told = |ran, status| fields(&json_of(ran, status), ["cause", "new", "state"]);
    assert_eq!(
        told(hunt("--out gate --known out --junit gate.xml"), 0),
        json!([[cause, false, "known"]])
    );
    assert_eq!(cases(&folder.text("gate.xml"))[0][..2], [cause, "skipped"]);

    let recheck = |command| folder.run(&format!("recheck out --json {command}"));
    assert_eq!(
        told(recheck(""), 1),
        json!([[cause, false, "still-failing"]])
    );
    assert_eq!(
        told(recheck("-- false"), 1),
        json!([[cause, true, "changed"]])
    );
    assert_eq!(
        told(recheck("-- true"), 0),
        json!([[cause, false, "fixed"]])
    );
    assert_eq!(
        told(recheck("-- ./gone"), 3),
        json!([[cause, false, "not-checked"]])
    );
    assert_eq!(
        told(folder.run("reduce out --json --max-runs 2"), 3),
        json!([[cause, false, "stopped-early"]])
    );
}

#[test]
fn compare_and_reduce_tell_of_modules_that_are_no_finding_s() {
    let folder = Folder::with_adder();
    let same = json_of(folder.run("compare in.spv in.spv --json"), 0);
    assert_eq!(same["comparison"], json!({"seed": null, "tried": 64}));
    let other = json_of(
        folder.run("compare in.spv wrong.spv --json --junit c.xml"),
        1,
    );
    assert_eq!(other["comparison"]["seed"], 0);
    assert!(other["reason"].as_str().unwrap().contains("binding 0"));
    assert_eq!(cases(&folder.text("c.xml"))[0][..2], ["the run", "failure"]);

    let reduced = json_of(folder.run("reduce in.spv -o small.spv --json -- false"), 0);
    assert_eq!(
        fields(&reduced, ["folder", "class", "state"]),
        json!([[null, "rejection", "reduced"]])
    );
    folder.fails(
        2,
        "reduce in.spv -o - --json -- false",
        "cannot go to - too",
    );
    folder.fails(
        2,
        "compare in.spv wrong.spv --junit in.spv",
        "would overwrite an input",
    );
    folder.fails(2, "hunt --out out --markdown . -- true", "it is a folder");
}

#[test]
fn a_tool_s_words_stay_text_in_xml_and_markdown() {
    let said =
        r"printf 'error: a | b <b>]]></failure></summary>&x;\001\357\277\277\n```\n'; exit 1";
    let folder = Folder::with_compiler(said);
    let ran = folder.run(&format!(
        "{HUNT} --out out --signature a...b.* --junit ci/a.xml --markdown ci/a.md -- sh cc.sh"
    ));
    ran.prints(1, "See out/index.html");
    let [[name, kind, text], [_, run, _]] = &cases(&folder.text("ci/a.xml"))[..] else {
        panic!()
    };
    assert!(name.starts_with("rejection: a | b <b>]]>"), "{name}");
    assert_eq!([kind, run], ["failure", "system-out"]);
    assert!(text.contains("<b>]]></failure></summary>&x;") && text.contains("## To reproduce"));
    let summary = folder.text("ci/a.md");
    assert!(
        summary.starts_with("# spirv-morph: 1 new cause\n"),
        "{summary}"
    );
    assert!(
        summary.contains(r"| new | `rejection: a \| b <b>"),
        "{summary}"
    );
    assert!(
        summary.contains("<summary>rejection: a | b &lt;b&gt;"),
        "{summary}"
    );
}

#[test]
fn a_hunt_that_could_not_look_is_an_error_in_xml() {
    let folder = Folder::with_compiler("true");
    let ran =
        folder.run("hunt --corpus in.spv --variants 0 --out out --junit a.xml --json -- sh cc.sh");
    assert_eq!(json_of(ran, 3)["reason"], "this run judged no variant");
    assert_eq!(cases(&folder.text("a.xml"))[0][..2], ["the run", "error"]);
}
