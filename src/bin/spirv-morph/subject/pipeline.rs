//! A command, or several that hand a file on from each to the next.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};
use spirv_morph::{
    Fault, FaultClass, Oracle, Shader, bytes_from_words, read_bounded, words_from_bytes,
};

use super::{Subject, Trial, execute};
use crate::error::{Error, InFile};
use crate::os_text::unescape;

const SEPARATOR: &str = "--then";
const MODULE_EXTENSION: &str = "spv";

/// The words as they were typed, [escaped](crate::os_text). No stage of them is empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Pipeline(Vec<String>);

/// One command, with the names of the files that it reads and writes.
pub struct Stage<'a> {
    words: &'a [String],
    pub name: String,
    pub input: String,
    pub output: Option<String>,
}

enum Piece<'a> {
    Text(&'a str),
    Input,
    Output { extension: &'a str },
}

/// `{out}.wgsl` reads as `{out.wgsl}` does. `${out}` belongs to a shell.
fn pieces(mut word: &str) -> Vec<Piece<'_>> {
    let is_extension =
        |it: &&str| !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric());
    let mut pieces = Vec::new();
    while let Some((before, after)) = word.split_once('{') {
        pieces.push(Piece::Text(before));
        let output = |extension| Piece::Output { extension };
        let (piece, rest) = match after.split_once('}').filter(|_| !before.ends_with('$')) {
            Some(("", rest)) => (Piece::Input, rest),
            Some(("out", rest)) => match rest.strip_prefix('.').filter(is_extension) {
                Some(extension) => (output(extension), ""),
                None => (output(MODULE_EXTENSION), rest),
            },
            found => found
                .and_then(|(name, rest)| {
                    Some((
                        output(name.strip_prefix("out.").filter(is_extension)?),
                        rest,
                    ))
                })
                .unwrap_or((Piece::Text("{"), after)),
        };
        pieces.push(piece);
        word = rest;
    }
    pieces.push(Piece::Text(word));
    pieces
}

impl TryFrom<Vec<String>> for Pipeline {
    type Error = Error;

    fn try_from(words: Vec<String>) -> Result<Self, Error> {
        match words.split(|it| it == SEPARATOR).any(<[_]>::is_empty) {
            true => Err(Error::Usage(format!(
                "a command is missing before or after {SEPARATOR}"
            ))),
            false => Ok(Self(words)),
        }
    }
}

impl From<Pipeline> for Vec<String> {
    fn from(pipeline: Pipeline) -> Self {
        pipeline.0
    }
}

impl Stage<'_> {
    /// The words to run, with its files in `folder`. Without `{}`, the input comes last.
    pub fn words(&self, folder: &Path) -> Vec<OsString> {
        let mut names_input = false;
        let mut words = Vec::from_iter(self.words.iter().map(|word| {
            let mut filled = OsString::new();
            for piece in pieces(word) {
                names_input |= matches!(piece, Piece::Input);
                match piece {
                    Piece::Text(text) => filled.push(unescape(text)),
                    Piece::Input => filled.push(folder.join(&self.input)),
                    Piece::Output { .. } => {
                        filled.push(folder.join(self.output.as_deref().unwrap_or("")))
                    }
                }
            }
            filled
        }));
        if !names_input {
            words.push(folder.join(&self.input).into());
        }
        words
    }

    /// The name of the SPIR-V module that it writes.
    pub fn module(&self) -> Option<&str> {
        let is_module = |it: &&str| {
            Path::new(it)
                .extension()
                .is_some_and(|it| it == MODULE_EXTENSION)
        };
        self.output.as_deref().filter(is_module)
    }
}

impl Pipeline {
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// A stage reads what the last one to write anything wrote, and at first `input`.
    pub fn stages(&self, input: &str) -> Vec<Stage<'_>> {
        let commands = Vec::from_iter(self.0.split(|it| it == SEPARATOR));
        let mut next_input = input.to_owned();
        let stage = |(words, number): (&&'_ [String], usize)| {
            let program = Path::new(&words[0])
                .file_name()
                .unwrap_or_default()
                .display();
            let (name, stem) = match commands.len() {
                1 => (program.to_string(), "out".to_owned()),
                _ => (
                    format!("stage {number} ({program})"),
                    format!("out{number}"),
                ),
            };
            let output = words
                .iter()
                .flat_map(|it| pieces(it))
                .find_map(|piece| match piece {
                    Piece::Output { extension } => Some(format!("{stem}.{extension}")),
                    _ => None,
                });
            let input = next_input.clone();
            next_input = output.clone().unwrap_or(input.clone());
            (name, input, output)
        };
        let named = Vec::from_iter(commands.iter().zip(1..).map(stage));
        let stages = commands.into_iter().zip(named);
        Vec::from_iter(stages.map(|(words, (name, input, output))| Stage {
            words,
            name,
            input,
            output,
        }))
    }

    pub fn names_a_relative_path(&self) -> bool {
        let values = self
            .0
            .iter()
            .map(|word| word.rsplit('=').next().unwrap_or(word));
        values
            .map(unescape)
            .any(|path| Path::new(&path).is_relative() && Path::new(&path).exists())
    }

    pub fn try_shader(&self, subject: &Subject, shader: &Shader) -> Result<Trial, Error> {
        const INPUT: &str = "variant.spv";
        let scratch = crate::output::scratch_folder()?;
        let input = scratch.path().join(INPUT);
        fs::write(&input, bytes_from_words(&shader.to_words())).in_file(&input)?;
        let (mut printed, mut oracle) = (String::new(), None);
        for stage in self.stages(INPUT) {
            let words = stage.words(scratch.path());
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]);
            let execution = execute(subject, command, scratch.path())?;
            printed += &execution.printed();
            let fault = match (execution.fault(subject), &stage.output) {
                (None, Some(output)) => {
                    match File::open(scratch.path().join(output)).and_then(read_bounded) {
                        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                            Some(Fault::new(FaultClass::InvalidOutput, error))
                        }
                        Err(_) => Some(Fault::new(
                            FaultClass::InvalidOutput,
                            "it reported success, and wrote nothing",
                        )),
                        Ok(bytes) if stage.module().is_some() => judge(
                            subject,
                            oracle.get_or_insert_with(|| Oracle::new(shader)),
                            &bytes,
                        )?,
                        Ok(_) => None,
                    }
                }
                (fault, _) => fault,
            };
            if let Some(mut fault) = fault {
                fault.stage = Some(stage.name);
                return Ok(fault.into());
            }
        }
        Ok(Trial::Accepted(printed))
    }

    /// The first line of each program's answer to `--version`, if it holds a number.
    pub fn versions(&self, subject: &Subject) -> Vec<String> {
        let version = |stage: &Stage| {
            let scratch = crate::output::scratch_folder().ok()?;
            let mut command = Command::new(unescape(&stage.words[0]));
            command.arg("--version");
            let hasty = subject
                .clone()
                .with_timeout(subject.timeout().min(std::time::Duration::from_secs(5)));
            let answer = execute(&hasty, command, scratch.path()).ok()?;
            let printed = answer.printed();
            let line = printed
                .lines()
                .find(|it| it.contains(|it: char| it.is_ascii_digit()));
            let line = line.filter(|_| answer.fault(subject).is_none());
            let program = Path::new(&stage.words[0]).file_name()?.display();
            Some(format!(
                "{program}: {}",
                line.unwrap_or("version unknown").trim()
            ))
        };
        let mut stages = self.stages("");
        stages.sort_by_key(|stage| &stage.words[0]);
        stages.dedup_by_key(|stage| &stage.words[0]);
        stages.iter().filter_map(version).collect()
    }
}

fn judge(subject: &Subject, oracle: &Oracle, output: &[u8]) -> Result<Option<Fault>, Error> {
    let words = match words_from_bytes(output) {
        Ok(words) => words,
        Err(error) => return Ok(Some(Fault::new(FaultClass::InvalidOutput, error))),
    };
    match oracle.judge(&words, &subject.validator()) {
        Ok(verdict) => Ok(verdict.err()),
        // What the validator does not know may be right. The interpreter still has its say.
        Err(spirv_morph::ValidationError::TooNew { .. }) => Ok(oracle.compare(&words).err()),
        Err(error) => Err(Error::Validator(error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stage_reads_what_was_last_written() {
        let typed =
            "a -o={out.wgsl} --then bin/b {x} ${out} {} --then c {} {out} --then d {out}.metal";
        let pipeline = Pipeline::try_from(Vec::from_iter(typed.split(' ').map(String::from)));
        let lines = Vec::from_iter(pipeline.unwrap().stages("v.spv").iter().map(|stage| {
            let words = stage.words(Path::new("t")).join(" ".as_ref());
            format!("{}: {}", stage.name, words.display())
        }));
        let expected = [
            "stage 1 (a): a -o=t/out1.wgsl t/v.spv",
            "stage 2 (b): bin/b {x} ${out} t/out1.wgsl",
            "stage 3 (c): c t/out1.wgsl t/out3.spv",
            "stage 4 (d): d t/out4.metal t/out3.spv",
        ];
        assert_eq!(lines, expected);
        assert!(Pipeline::try_from(vec!["a".into(), SEPARATOR.into()]).is_err());
    }
}
