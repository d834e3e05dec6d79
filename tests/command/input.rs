//! Input in the forms that people have it in.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use spirv_morph::words_from_bytes;
use spirv_tools::assembler::{self, Assembler, DisassembleOptions};

use crate::{Folder, Ran};

const GENERATE: &str = "generate --seed 1 --steps 30";
const MISFIT: &str = r#"{"fact": [{"blockIsDeadFact": {"blockId": 4294967295}}]}"#;

/// With `v.spv` and `v.transformations`.
fn folder_with_variant() -> Folder {
    let folder = Folder::new();
    folder.succeeds(&format!("{GENERATE} in.spv -o v.spv"));
    folder
}

fn assembly(folder: &Folder) -> String {
    let words = words_from_bytes(&folder.read("in.spv")).unwrap();
    let options = DisassembleOptions {
        color: false,
        indent: false,
        no_header: true,
        use_friendly_names: false,
        comment: false,
        ..Default::default()
    };
    let body = assembler::create(None)
        .disassemble(&words, options)
        .unwrap()
        .unwrap();
    let (minor, bound) = (words[1] >> 8 & 0xFF, words[3]);
    format!("; SPIR-V\n; Version: 1.{minor}\n; Bound: {bound}\n{body}")
}

/// A text as it is, and as editors and shells may leave it.
fn spellings(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    vec![
        text.into(),
        format!("\n \n  {}\n\n", text.replace('\n', " \t\n\n  ")).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows.into(),
    ]
}

#[track_caller]
fn assert_same_variant(folder: &Folder) {
    // The header names the tool that made the original.
    let (made, wanted) = (folder.read("w.spv"), folder.read("v.spv"));
    assert!(made[..8] == wanted[..8] && made[12..] == wanted[12..]);
    fs::remove_file(folder.path("w.spv")).unwrap();
}

#[test]
fn assembly_and_either_byte_order_give_the_same_variant() {
    let folder = folder_with_variant();
    let words = words_from_bytes(&folder.read("in.spv")).unwrap();
    let big_endian = Vec::from_iter(words.iter().flat_map(|it| it.to_be_bytes()));
    for form in spellings(&assembly(&folder))
        .into_iter()
        .chain([big_endian])
    {
        folder.write("in.spvasm", form);
        folder.succeeds(&format!("{GENERATE} in.spvasm -o w.spv"));
        assert_same_variant(&folder);
    }
    folder.write("in.spvasm", assembly(&folder));
    for words in [
        "replay in.spvasm v.transformations -o w.spv",
        "in.spvasm -o w.spv --replay=v.transformations",
    ] {
        folder.succeeds(words);
        assert_same_variant(&folder);
    }
    folder.succeeds("compare in.spv in.spvasm --exact");
    folder.succeeds("shrink in.spvasm v.transformations -o s.spv -- true");
    folder.succeeds("hunt --out h --corpus in.spvasm --variants 1 -- true");
    assert_eq!(
        folder.succeeds("run in.spvasm").out,
        folder.succeeds("run in.spv").out
    );
}

#[test]
fn other_text_is_explained() {
    let folder = Folder::new();
    for (text, message) in [
        (
            "OpCapability Shader\n\nOpNope",
            "x: line 3: Invalid Opcode name 'OpNope'",
        ),
        (
            "#version 450\nvoid main() {}",
            "x: it is GLSL source, not SPIR-V; compile it first: glslangValidator -V",
        ),
        (
            "@compute @workgroup_size(1) fn main() {}",
            "WGSL source, not SPIR-V; compile it first: naga",
        ),
        (
            "[numthreads(1, 1, 1)] void main() {}",
            "HLSL source, not SPIR-V; compile it first: dxc",
        ),
    ] {
        folder.write("x", text);
        for words in [
            "run x",
            "compare in.spv x",
            "generate in.spv -o v.spv --donors x",
            "hunt --out h --corpus x -- true",
        ] {
            folder.fails(2, words, message);
        }
    }
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = folder_with_variant();
    for line in [
        &format!("morph {GENERATE} - --facts in.facts -o - <in.spv >w.spv"),
        &format!("morph {GENERATE} in.spv --facts - -o w.spv <in.facts"),
        "morph show --json - <v.transformations | morph replay in.spv - -o w.spv",
        "morph replay in.spv v.transformations -o - --sequence-output s >w.spv",
    ] {
        folder.shell(line).ends(0, "");
        assert_same_variant(&folder);
    }
    assert!(folder.read("s") == folder.read("v.transformations"));
    assert!(!folder.path("-.transformations").exists());
    for line in [
        "morph compare in.spv - <v.spv",
        "morph run - <in.spv",
        "morph shrink - v.transformations -o - -- true <in.spv | cmp - in.spv",
        "morph hunt --out h --corpus - --variants 1 -- true <in.spv",
        "morph - -o r.spv --replay=v.transformations <in.spv",
    ] {
        folder.shell(line).ends(0, "");
    }
    folder
        .shell("morph compare - - <in.spv")
        .ends(2, "only one input");
    folder.fails(2, "run -", "standard input: it is empty");
    folder.fails(
        2,
        "generate in.spv -o - --sequence-output -",
        "cannot both go",
    );
}

#[test]
fn facts_sequences_lists_and_profiles_read_the_same_however_they_were_saved() {
    let folder = folder_with_variant();
    let facts = String::from_utf8(folder.read("in.facts")).unwrap();
    let snake_case = |text: &str| {
        let text = text.replace("constantWord", "constant_word");
        text.replace("\"freshId\"", "\"fresh_id\"")
    };
    let sequence = folder.succeeds("show --json v.transformations").out;
    assert!(snake_case(&facts) != facts && snake_case(&sequence) != sequence);
    for (text, words) in [
        (
            snake_case(&facts),
            "generate --seed 1 --steps 99 in.spv --facts x",
        ),
        (snake_case(&sequence), "replay in.spv x"),
        (
            "v.spv\nin.spv\n".into(),
            "generate --seed 1 --steps 60 in.spv --only addFunction --donors x",
        ),
        (
            "[kinds]\nonly = ['split_block']\n".into(),
            "generate --seed 1 --steps 9 in.spv --profile x",
        ),
    ] {
        let results = Vec::from_iter(spellings(&text).into_iter().map(|spelling| {
            folder.write("x", spelling);
            let Ran { out, err, .. } = folder.succeeds(&format!("{words} -o w.spv"));
            assert!(!out.contains("applied 0"), "{words}");
            assert!(
                !err.contains("leaving out") && !err.contains("refused"),
                "{err}"
            );
            folder.read("w.spv")
        }));
        assert!(results.iter().all(|it| *it == results[0]), "{words}");
    }
}

#[test]
fn known_signatures_read_the_same_however_they_were_saved() {
    let folder = Folder::new();
    folder.write(
        "cc.sh",
        "cmp -s in.spv $1 || { echo 'error: no' >&2; exit 1; }",
    );
    for (number, spelling) in spellings("# ours\nrejection: no\n").into_iter().enumerate() {
        folder.write("known", spelling);
        let hunt = format!("hunt --out h{number} --corpus in.spv --variants 1 --known known");
        let out = folder.succeeds(&format!("{hunt} -- sh cc.sh")).out;
        assert!(out.contains("0 findings, 1 known"), "{out}");
    }
}

#[test]
fn a_list_may_quote_comment_and_name_its_neighbours() {
    let folder = Folder::new();
    fs::create_dir(folder.path("d")).unwrap();
    folder.write("d/a b.spv", folder.read("in.spv"));
    folder.write("d/list", "# mine\n\"a b.spv\"\nin.spv\n");
    let err = folder
        .succeeds("hunt --out h --corpus d/list --variants 1 -- true")
        .err;
    assert!(err.starts_with("2 originals"), "{err}");
}

#[test]
fn a_folder_names_its_strays_and_misfits_and_goes_on() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("c/inner")).unwrap();
    folder.write("c/good.spv", folder.read("in.spv"));
    folder.write("c/good.facts", MISFIT);
    folder.write("c/good.comp", "#version 450");
    folder.write("c/text.spvasm", assembly(&folder));
    folder.write("c/cut.spv", &folder.read("in.spv")[..99]);
    folder.write("c/lone.facts", "{}");
    folder.write("c/notes.txt", "hello");
    folder.shell("mkfifo c/pipe.spv").ends(0, "");
    let hunt = folder.succeeds("hunt --out h --corpus c --variants 1 -- true");
    assert!(hunt.err.contains("2 originals"), "{}", hunt.err);
    // A corpus takes these, and donors do not.
    folder.write("c/raw.frag", "#version 450");
    let donors = folder.succeeds(&format!("{GENERATE} in.spv -o v.spv --donors c"));
    for line in ["c/inner: it is a folder", "c/raw.frag: it is GLSL"] {
        assert!(donors.err.contains(line), "{line}: {}", donors.err);
    }
    for Ran { err, .. } in [hunt, donors] {
        for line in [
            "good.facts: fact 1 is refused",
            "c/cut.spv: the module is truncated",
            "c/lone.facts: no module has its name",
            "c/notes.txt: its name does not end in .spv",
            "c/pipe.spv: it is not an ordinary file",
        ] {
            assert!(err.contains(line), "{line}: {err}");
        }
        assert!(!err.contains("good.comp"), "{err}");
    }
}

#[test]
fn every_subcommand_reports_a_fact_that_does_not_fit() {
    let folder = folder_with_variant();
    folder.write("in.facts", MISFIT);
    folder.write("cc.sh", "cmp -s in.spv $1");
    for words in [
        "replay in.spv v.transformations -o r.spv",
        "shrink in.spv v.transformations -o s.spv -- true",
        "run in.spv",
        "compare in.spv v.spv",
        "hunt --out h --corpus in.spv --variants 1 --no-reduce -- sh cc.sh",
        "recheck h",
        "in.spv -o r.spv --replay=v.transformations",
        "in.spv -o r.spv --force-render-red",
    ] {
        let Ran { out, err, .. } = folder.run(words);
        assert!(
            (out + &err).contains(".facts: fact 1 is refused"),
            "{words}: {err}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn paths_may_hold_spaces_any_script_and_any_bytes() {
    let folder = Folder::new();
    let name = ["my 着色器 ё ".as_bytes(), b"caf\xE9"].concat();
    let script = r#"
        set -e; mkdir "$N"; cp in.spv "$N/$N.spv"; cp in.facts "$N/$N.facts"; cd "$N"
        export TMPDIR="$PWD"
        printf '%s\r\n' "$N.spv" >"$N.list"
        printf '#!/bin/sh\ncmp -s "$N.spv" "$1"' >"$N.sh"; printf '#!/bin/sh' >"$N.val"
        chmod +x "$N.sh" "$N.val"
        morph generate "$N.spv" -o "$N v.spv" --steps 20 --donors "$N.list"
        morph "$N.spv" -o "$N r.spv" "--replay=$N v.transformations"
        cmp "$N v.transformations" "$N r.transformations"
        morph shrink "$N.spv" "$N v.transformations" -o "$N s.spv" --expect . -- "./$N.sh"
        morph hunt --out "$N h" --corpus "$N.list" --variants 1 --no-reduce \
            --validator "./$N.val" -- "./$N.sh" || test $? = 1
        cd /; morph recheck "$TMPDIR/$N h" | grep '1 still failing'
        sh "$TMPDIR/$N h"/*/reproduce.sh || test $? = 1"#;
    let mut shell = folder.shell_command(script);
    let ran = Ran::of(shell.env("N", OsStr::from_bytes(&name))).ends(0, "new: rejection");
    assert!(!ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn input_past_a_limit_is_refused_within_a_cap_on_memory() {
    let folder = folder_with_variant();
    let mut module = folder.read("in.spv");
    module[12..16].fill(0xFF);
    folder.write("bound.spv", module);
    let capped = |words| folder.shell(&format!("ulimit -v 1000000; morph {words}"));
    capped("run bound.spv").ends(2, "bound.spv: the module is too large: its id bound");
    capped("generate in.spv -o w.spv --steps 1000001").ends(2, "1000000");
    for words in [
        "run /dev/zero",
        "show - </dev/zero",
        "run in.spv --facts /dev/zero",
        "generate in.spv -o w.spv --donors /dev/zero",
        "generate in.spv -o w.spv --profile /dev/zero",
        "hunt --out h --known /dev/zero -- true",
    ] {
        capped(words).ends(2, "longer than the limit");
    }
}
