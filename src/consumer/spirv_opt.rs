//! The passes of spirv-opt. The program itself is asked what each flag runs, as that changes
//! between its versions.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::error::{Error, InFile};
use super::execution::{Execution, scratch_folder};
use super::placeholder::PASSES;
use crate::ir::bytes_from_words;
use crate::module::Shader;
use crate::system::os_text::unescape;

/// How `--print-all` heads the module that it prints before each pass.
const HEADING: &str = "; IR before pass ";

/// It may stand behind a launcher, such as `env` or `timeout`, and have a prefix or a suffix.
fn place_of_program(words: &[String]) -> Option<usize> {
    let is_program = |word: &String| {
        let name = Path::new(word).file_name().unwrap_or_default();
        let is_plain = !word.starts_with('-') && !name.to_string_lossy().contains(['=', ' ', '{']);
        is_plain && name.to_string_lossy().contains("spirv-opt")
    };
    words.iter().position(is_program)
}

pub fn is_in(words: &[String]) -> bool {
    place_of_program(words).is_some()
}

/// If `words` run spirv-opt, puts `{passes}` in the place of the flags that run passes, and gives
/// a flag for each pass. It is tried on `empty`, a shader that each pass takes.
pub fn take_passes(
    words: &mut Vec<String>,
    empty: &Shader,
    run: impl Fn(&[OsString], &Path) -> Result<Execution, Error>,
) -> Result<Vec<String>, Error> {
    let Some(place) = place_of_program(words) else {
        return Ok(Vec::new());
    };
    let scratch = scratch_folder()?;
    let (input, output) = (
        scratch.path().join("in.spv"),
        scratch.path().join("out.spv"),
    );
    fs::write(&input, bytes_from_words(&empty.to_words())).in_file(&input)?;
    let arguments = words.split_off(place + 1);
    let program = words.clone();
    let ask = |flags: &[String]| {
        let mut words = Vec::from_iter(program.iter().chain(flags).map(|it| unescape(it)));
        words.extend([input.clone().into(), "-o".into(), output.clone().into()]);
        run(&words, scratch.path())
    };
    let mut passes = Vec::new();
    for word in arguments {
        let may_run_passes =
            (word.starts_with("--") || word.starts_with("-O")) && !word.contains('{');
        let names = match may_run_passes {
            true => names_in(&ask(&[word.clone(), "--print-all".into()])?.printed()),
            false => Vec::new(),
        };
        if !names.is_empty() && passes.is_empty() {
            words.push(PASSES.into());
        }
        match names.len() {
            0 => words.push(word),
            1 if word.starts_with("--") => passes.push(word),
            _ => passes.extend(flags_for(&names, ask)?),
        }
    }
    Ok(passes)
}

fn names_in(printed: &str) -> Vec<String> {
    let names = printed.lines().filter_map(|it| it.strip_prefix(HEADING));
    names.map(|it| it.trim().to_owned()).collect()
}

/// A pass's flag is its name, at times without a last `-pass`. The few with no flag are left out.
fn flags_for(
    names: &[String],
    ask: impl Fn(&[String]) -> Result<Execution, Error>,
) -> Result<Vec<String>, Error> {
    let flag = |name: &String| format!("--{}", name.strip_suffix("-pass").unwrap_or(name));
    let mut flags = Vec::from_iter(names.iter().map(flag));
    loop {
        let (answer, count) = (ask(&flags)?, flags.len());
        if !answer.is_success() {
            let printed = answer.printed();
            flags.retain(|it| !printed.contains(&format!("'{it}'")));
        }
        if flags.len() == count {
            return Ok(flags);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_known_under_any_path_or_suffix() {
        let place =
            |line: &str| place_of_program(&Vec::from_iter(line.split(' ').map(String::from)));
        assert_eq!(place("/a/b/spirv-opt.exe -O"), Some(0));
        assert_eq!(
            place("env TOOL=spirv-opt timeout 9 ./x86-spirv-opt-2023"),
            Some(4)
        );
        assert_eq!(place("/src/spirv-opt/cc --like=spirv-opt"), None);
    }
}
