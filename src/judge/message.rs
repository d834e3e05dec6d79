//! Reading what a tool printed: where it crashed, or the gist of its error.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($text).expect("the pattern is tested"));
        &*PATTERN
    }};
}

const MOST_GIST_CHARACTERS: usize = 240;

/// Words that a message may quote, and that are no names.
const KEYWORDS: &[&str] = &[
    "break",
    "case",
    "continue",
    "continuing",
    "default",
    "discard",
    "else",
    "if",
    "loop",
    "return",
    "switch",
];

/// Without colours, and without the folder in which Cargo keeps a crate's source.
pub fn tidied(text: &str) -> String {
    let noise = pattern!(r"\x1b\[[0-9;]*[A-Za-z]|[^\s'`(]*/registry/src/[^/\s]+/");
    let text = noise.replace_all(text, "").replace("\r\n", "\n");
    text.trim_matches('\n').trim_end().to_owned()
}

fn crash(text: &str) -> Option<Captures<'_>> {
    let forms = [
        // Rust before 1.73, then since.
        pattern!(r"(?s)panicked at '(?<said>.*?)', (?<file>[^\n]+?):(?<line>\d+):\d+"),
        pattern!(r"panicked at (?<file>[^\n]+?):(?<line>\d+):\d+:?\n?(?<said>.*)"),
        // The assertions of glibc, musl, macOS and Windows.
        pattern!(r"(?<file>[^\s:]+):(?<line>\d+): (?:.*: )?Assertion (?<said>.*)failed"),
        pattern!(r"Assertion failed: (?<said>.*) \((?<file>[^\s:]+): .*: (?<line>\d+)\)"),
        pattern!(r"Assertion failed: (?<said>.*), file (?<file>.+), line (?<line>\d+)"),
        pattern!(r"(?<said>UNREACHABLE) executed at (?<file>\S+?):(?<line>\d+)"),
        pattern!(r"SUMMARY: \w+Sanitizer: (?<said>\S+) (?<file>[^\s:]+):(?<line>\d+)"),
        pattern!(r"SUMMARY: \w+Sanitizer: (?<said>\S+) .* in (?<file>[^\n(]+)"),
        pattern!(r"(?<file>[^\s:]+):(?<line>\d+):\d+: runtime error: (?<said>.*)"),
        pattern!(r#"(?s)Traceback \(most .*File "(?<file>[^"]+)", line (?<line>\d+)(?<said>.*)"#),
    ];
    forms.iter().find_map(|form| form.captures(text))
}

/// Whether a line opens or sums up the report of a sanitizer, which may let its program go on.
pub fn is_sanitizer_report(line: &str) -> bool {
    if line.contains('\x1b') {
        return is_sanitizer_report(&tidied(line).replace('\x1b', ""));
    }
    // Most lines are turned down without a pattern, as a log can be long.
    (line.contains("Sanitizer: ") || line.contains(": runtime error: "))
        && pattern!(
            r"(?:ERROR|WARNING|SUMMARY): \w+Sanitizer: |(?::\d+|<unknown>): runtime error: "
        )
        .is_match(line)
}

/// A source file's path, without what differs between two checkouts.
fn within_project(path: &str) -> String {
    let parts = Vec::from_iter(path.split(['/', '\\']));
    let root = parts.iter().rposition(|it| ["src", "source"].contains(it));
    parts[root.unwrap_or(parts.len() - 1)..].join("/")
}

/// Whether a message starts with a signal and the function in which it came.
pub fn is_located(text: &str) -> bool {
    pattern!(r"\ASIG[A-Z]+ in \S").is_match(text)
}

/// The file and line of a panic, a failed assertion or a sanitizer's report, or a signal's function.
pub fn crash_site(text: &str) -> Option<String> {
    if is_located(text) {
        return text.lines().next().map(str::to_owned);
    }
    let found = crash(text)?;
    let file = within_project(&found["file"]);
    Some(match found.name("line") {
        Some(line) => format!("{file}:{}", line.as_str()),
        None => format!("{} in {file}", &found["said"]),
    })
}

/// A crash's file and words, which outlast its line number.
pub fn crash_gist(text: &str) -> Option<(String, String)> {
    crash(text).map(|it| (within_project(&it["file"]), anonymous(&it["said"])))
}

fn error_word() -> &'static Regex {
    pattern!(r"(?i)\b(?:error|fatal)\b")
}

/// The few words of a log that tell most of why its program ended: the line of a crash, or the start
/// of the first error, or else the last line. A compiler may follow an error with all its code.
pub fn chief_complaint(log: &str) -> Option<String> {
    let lines = Vec::from_iter(without_warnings(log).filter(|it| !it.trim().is_empty()));
    let first = |test: fn(&str) -> bool| lines.iter().position(|it| test(it));
    let start = first(|it| crash(it).is_some())
        .or_else(|| first(|it| error_word().is_match(it)))
        .or(lines.len().checked_sub(1))?;
    let rest = lines[start + 1..].iter().take(2);
    let indented = rest.take_while(|it| it.starts_with(char::is_whitespace));
    let kept = lines[start..=start].iter().chain(indented);
    Some(Vec::from_iter(kept.map(|it| it.trim())).join(" "))
}

/// The lines that belong to no warning, note or log entry.
pub fn without_warnings(text: &str) -> impl Iterator<Item = &str> {
    let aside = pattern!(
        r"(?i)^[^a-z]*(?:note|help|hint|info)\b|\b(?:warning|warn|debug)\s*[:\]]|^\[[^\]]*\b(?:warn|info|debug)\b"
    );
    let mut is_aside = false;
    text.lines().filter(move |line| {
        // What is indented belongs to the line above.
        if !line.starts_with(char::is_whitespace) || aside.is_match(line) {
            let warns = aside.find(line).map(|it| it.start());
            let errs = error_word().find(line).map_or(usize::MAX, |it| it.start());
            is_aside = warns.is_some_and(|warns| warns < errs);
        }
        !is_aside
    })
}

/// An error message on one line, without warnings, quoted source, names and numbers.
pub fn gist(text: &str) -> String {
    let error = error_word();
    let source =
        pattern!(r"^\s*(?:$|\d*\s*[│|·]|┌─|-->|[\^~]+\s*$|%\S+ = Op|\sOp[A-Z]\w*(?: %|$))");
    let mut lines = Vec::from_iter(without_warnings(text).filter(|line| !source.is_match(line)));
    // A log's entries come before the message that they lead to.
    let is_logged = |line: &&str| pattern!(r"^\[[^\]]*\bERROR [\w:]+\]").is_match(line);
    if !lines.iter().all(is_logged) {
        lines.retain(|line| !is_logged(line));
    }
    // Before the first error stand banners and progress, and later ones follow from it.
    if let Some(first) = lines.iter().position(|line| error.is_match(line)) {
        lines.drain(..first);
        let starts_error = pattern!(r"(?i)^(?:\S+ )?error\b");
        let next = lines
            .iter()
            .skip(1)
            .position(|it| starts_error.is_match(it));
        lines.truncate(next.map_or(usize::MAX, |next| next + 1));
    }
    // A chain of causes is indented under its error, and what follows it only sums up.
    let is_indented = |line: &&str| line.starts_with(char::is_whitespace);
    if lines.get(1).is_some_and(is_indented) {
        lines.truncate(1 + lines[1..].iter().copied().take_while(is_indented).count());
    }
    let mut lines = Vec::from_iter(lines.into_iter().map(anonymous));
    lines.dedup();
    let gist = lines.join(" ");
    let gist = pattern!(r"(?i)^(?:(?:_|error|line _)\s*:\s*)+").replace(&gist, "");
    let gist: String = gist.chars().take(MOST_GIST_CHARACTERS).collect();
    gist.trim_end().to_owned()
}

/// Each name, path and number becomes `_`, as does a list of them.
fn anonymous(line: &str) -> String {
    let quoted = pattern!(r#"(^|\W)(?:'([^']*)'|"([^"]*)"|`([^`']*)[`']|‘([^’]*)’)"#);
    let line = quoted.replace_all(line, |found: &Captures| {
        let inner = found
            .iter()
            .skip(2)
            .flatten()
            .next()
            .map_or("", |it| it.as_str());
        let is_kept = KEYWORDS.contains(&inner) || pattern!(r"^Op[A-Z]\w*$").is_match(inner);
        format!("{}{}", &found[1], if is_kept { inner } else { "_" })
    });
    let name = pattern!(
        r"\d+\[%[^\]]*\]|%[\w.]+|[^\s:(\[]*/[^\s:)\]]*|[\w.-]+\.(?:spv|wgsl)\b|\bout\d+\.\w+|-?\b\w*\d\w*(?:\.\d\w*)*"
    );
    let mut line = name.replace_all(&line, "_").into_owned();
    // The fields of a value that is printed whole, from the inside out.
    let fields = pattern!(r"\b[A-Z]\w* \{ \w+: [^{}]*\}");
    while fields.is_match(&line) {
        line = fields.replace_all(&line, "_").into_owned();
    }
    let line = pattern!(r"_(?:(?:[,:] ?| )_)+").replace_all(&line, "_");
    Vec::from_iter(line.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chief_complaint_is_not_the_code_that_follows_it() {
        for (log, expected) in [
            (
                "ERROR:\n  In a.cpp:8\n  no register\n  mov\nend\n",
                Some("ERROR: In a.cpp:8 no register"),
            ),
            (
                "error: x\nb.c:3: f: Assertion `y' failed.\n",
                Some("b.c:3: f: Assertion `y' failed."),
            ),
            ("starting\nstack smashed\n\n", Some("stack smashed")),
            ("WARNING: for testing only\n", None),
        ] {
            assert_eq!(chief_complaint(log).as_deref(), expected);
        }
    }

    #[test]
    fn a_crash_goes_by_its_site_wherever_it_was_built() {
        let sites = [
            (
                "thread 'main' (7) panicked at /a b/naga-31.0.1/src/back/spv.rs:12:5:\nno 3",
                "src/back/spv.rs:12",
            ),
            (
                "thread 'main' panicked at 'no: 3', src/lib.rs:4:1",
                "src/lib.rs:4",
            ),
            (
                "opt: ../source/opt/fold.cpp:81: bool a::f(int): Assertion `x && \"y\"' failed.",
                "source/opt/fold.cpp:81",
            ),
            ("Assertion failed: x > 0 (nir.c: lower: 9)", "nir.c:9"),
            (
                "Assertion failed: (x), function f, file /tmp/a.c, line 3.",
                "a.c:3",
            ),
            ("UNREACHABLE executed at /llvm/lib/X.cpp:77!", "X.cpp:77"),
            (
                "SUMMARY: AddressSanitizer: SEGV /x/src/a.cc:5:2 in f(int)",
                "src/a.cc:5",
            ),
            (
                "SUMMARY: AddressSanitizer: SEGV (/bin/x+0x12) in a::f(int)",
                "SEGV in a::f",
            ),
            (
                "/x/src/a.c:5:9: runtime error: signed integer overflow",
                "src/a.c:5",
            ),
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 1\n  File \"b.py\", line 8\nKeyError",
                "b.py:8",
            ),
        ];
        for (text, site) in sites {
            assert_eq!(crash_site(text).as_deref(), Some(site), "{text}");
        }
        assert_eq!(crash_site("error: line 4: no such id"), None);
    }

    #[test]
    fn a_report_of_any_sanitizer_is_told_from_a_mention_of_one() {
        for line in [
            "==7==ERROR: LeakSanitizer: detected memory leaks",
            "WARNING: ThreadSanitizer: data race (pid=9)",
            "SUMMARY: AddressSanitizer: 24 byte(s) leaked in 1 allocation(s).",
            "\x1b[1ma.c:5:9:\x1b[1m\x1b[31m runtime error: \x1b[0mshift exponent",
            "a.c:5:9: runtime error: shift exponent 40 is too large",
        ] {
            assert!(is_sanitizer_report(line), "{line}");
        }
        for line in [
            "built with AddressSanitizer: yes",
            "note: runtime error: none",
        ] {
            assert!(!is_sanitizer_report(line), "{line}");
        }
    }

    #[test]
    fn a_gist_leaves_out_what_differs_between_two_modules() {
        let gists = [
            (
                "error: line 40: Back-edges ('7[%7]' -> '9[%a]') can't be formed\n  %9 = OpLabel",
                "Back-edges (_ -> _) can't be formed",
            ),
            (
                "tool 1.2\nwarning: unused 'x'\n  declared here\n/tmp/a/v.spv:3:1: error: bad id 12, 13",
                "bad id _",
            ),
            (
                "[2026-01-01T00:00:00Z WARN  naga] odd\nFunction [1] 'f' is invalid:\n\tThe `break` is outside",
                "Function [_] _ is invalid: The break is outside",
            ),
            (
                "error: no `_e12` here\n  ┌─ a.wgsl:1:2\n  │\n3 │ let x = _e12;\n  │   ^^^\nerror: more",
                "no _ here",
            ),
            (
                "error: 'OpPhi' was treated as a warning: 0x1f",
                "OpPhi was treated as a warning: _",
            ),
            (
                "Bad call:\n\tof type Vector { size: Tri, of: Scalar { kind: Float } }\nNo output was written",
                "Bad call: of type _",
            ),
            ("[ERROR a::b] component 1\nBad vector", "Bad vector"),
            (
                "out1.frag\nERROR: out1.frag:7: 'x' : undeclared",
                "undeclared",
            ),
            ("warning: only this", ""),
        ];
        for (text, expected) in gists {
            assert_eq!(gist(text), expected, "{text}");
        }
    }

    #[test]
    fn tidying_drops_colours_and_the_crate_cache() {
        let text =
            "\n\x1b[1;31mat\x1b[0m /home/a/.cargo/registry/src/index-1/naga-1.0/src/a.rs\r\n";
        assert_eq!(tidied(text), "at naga-1.0/src/a.rs");
    }
}
