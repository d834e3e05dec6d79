//! The words of a command line: its stages, and the files that its placeholders stand for.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::placeholder::{
    ENTRY, ENVIRONMENT, PASSES, Piece, STAGE, as_text, filled, holds, pieces, unknown_placeholder,
};
use super::spirv_opt;
pub use super::stage::Stage;
use super::stage::{lay_on, suspects};
use crate::ir::Module;
use crate::judge::Fault;
use crate::module::Environment;
use crate::module::stage_names::stage_extension;
use crate::system::os_text::{escape, unescape};

pub(super) const SEPARATOR: &str = "--then";

/// A command line. Its words are [escaped](crate::system::os_text), and no stage of them is empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Pipeline {
    typed: Vec<String>,
    /// What `{passes}` stands for.
    passes: Vec<String>,
    /// As typed, but with the passes in their place.
    words: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Words(Vec<String>),
    WithPasses {
        words: Vec<String>,
        passes: Vec<String>,
    },
}

/// One word for a POSIX shell, whatever it holds.
pub fn quoted(word: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
    quoted.unwrap_or_default().into_owned()
}

pub fn shell_line(words: &[impl AsRef<OsStr>]) -> String {
    Vec::from_iter(words.iter().map(|it| quoted(&escape(it)))).join(" ")
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.words.iter().map(|it| quoted(it))).join(" "))
    }
}

impl TryFrom<Vec<String>> for Pipeline {
    type Error = String;

    fn try_from(words: Vec<String>) -> Result<Self, String> {
        Self::new(words, Vec::new())
    }
}

impl TryFrom<Stored> for Pipeline {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        match stored {
            Stored::Words(words) => Self::try_from(words),
            Stored::WithPasses { words, passes } => Self::new(words, passes),
        }
    }
}

impl From<Pipeline> for Stored {
    fn from(Pipeline { typed, passes, .. }: Pipeline) -> Self {
        match passes.is_empty() {
            true => Self::Words(typed),
            false => Self::WithPasses {
                words: typed,
                passes,
            },
        }
    }
}

impl Pipeline {
    /// `{passes}` alone gives a word for each pass, and within a word a list with commas.
    pub(super) fn new(typed: Vec<String>, passes: Vec<String>) -> Result<Self, String> {
        let words = Vec::from_iter(typed.iter().flat_map(|word| match word == PASSES {
            true => passes.clone(),
            false => vec![filled(word, PASSES, &passes.join(","))],
        }));
        if words.split(|it| it == SEPARATOR).any(<[_]>::is_empty) {
            return Err(format!("a command is missing before or after {SEPARATOR}"));
        }
        Ok(Self {
            typed,
            passes,
            words,
        })
    }

    /// Stricter than a stored one is read: a mistaken placeholder would leave an output unjudged.
    pub fn typed(
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
        passes: &[String],
    ) -> Result<Self, String> {
        let words = Vec::from_iter(words.into_iter().map(escape));
        if let Some(unknown) = words.iter().find_map(|it| unknown_placeholder(it)) {
            return Err(format!(
                "{unknown} is no placeholder; there are {{}}, {{out}}, {{out.EXT}}, {STAGE}, {ENTRY}, {ENVIRONMENT} and {PASSES}"
            ));
        }
        let commands = words.split(|it| it == SEPARATOR);
        let with_passes = commands.filter(|it| it.iter().any(|it| holds(it, PASSES)));
        match (with_passes.count(), passes.is_empty()) {
            (0, true) | (1, false) => {}
            (0, false) => return Err(format!("the command has no {PASSES} for its passes")),
            (1, true) => return Err(format!("no pass is given for {PASSES}; see --passes")),
            _ => return Err(format!("only one stage can have {PASSES}")),
        }
        let is_mistaken = |it: &&String| it.is_empty() || *it == SEPARATOR;
        if let Some(pass) = passes.iter().find(is_mistaken) {
            return Err(format!("`{pass}` cannot be a pass"));
        }
        let pipeline = Self::new(words, passes.iter().map(escape).collect())?;
        for stage in pipeline.stages("") {
            let is_other = |it: Piece| matches!(it, Piece::Output { extension } if Some(extension) != stage.extension());
            if stage.typed.iter().flat_map(|it| pieces(it)).any(is_other) {
                return Err(format!(
                    "{} names two outputs, and a stage can have only one",
                    stage.name
                ));
            }
        }
        Ok(pipeline)
    }

    pub fn writes_a_module(&self) -> bool {
        self.stages("").iter().any(|it| it.module().is_some())
    }

    /// Whether it may have more to show than its last output: files in between, or passes.
    pub fn has_parts(&self) -> bool {
        self.commands().count() > 1 || !self.passes.is_empty() || spirv_opt::is_in(&self.words)
    }

    pub fn runs_only_spirv_opt(&self) -> bool {
        self.commands().count() == 1 && spirv_opt::is_in(&self.words[..1])
    }

    pub fn passes(&self) -> &[String] {
        &self.passes
    }

    /// The same command, with other passes for `{passes}`.
    pub fn with_passes(&self, passes: &[String]) -> Result<Self, String> {
        Self::new(self.typed.clone(), passes.to_vec())
    }

    /// The words of each stage, with `{passes}` as it was typed.
    pub(super) fn commands(&self) -> impl Iterator<Item = &[String]> {
        self.typed.split(|it| it == SEPARATOR)
    }

    /// The command for one module, or why it has none. Only the placeholders of files are left.
    pub fn for_module(&self, module: &[u32], environment: Environment) -> Result<Self, String> {
        let mut values = vec![(ENVIRONMENT, environment.name().to_owned())];
        if (self.words.iter()).any(|it| holds(it, STAGE) || holds(it, ENTRY)) {
            let module = Module::from_words(module).map_err(|it| it.to_string())?;
            let [entry] = Vec::from_iter(module.entry_points())[..] else {
                return Err(format!("{STAGE} and {ENTRY} need exactly one entry point"));
            };
            match entry.model.and_then(stage_extension) {
                Some(stage) => values.push((STAGE, stage.to_owned())),
                None if self.words.iter().any(|it| holds(it, STAGE)) => {
                    return Err(format!("{STAGE} has no name for this execution model"));
                }
                None => {}
            }
            values.push((ENTRY, as_text(&module.string_at(entry.inst, 2))));
        }
        let fill = |word: &String| {
            let values = values.iter();
            values.fold(word.clone(), |word, (name, it)| filled(&word, name, it))
        };
        Self::try_from(Vec::from_iter(self.words.iter().map(fill)))
    }

    /// A stage reads what the last one to write anything wrote, and at first `input`.
    pub fn stages(&self, input: &str) -> Vec<Stage<'_>> {
        let commands = Vec::from_iter(self.words.split(|it| it == SEPARATOR));
        let mut input = input.to_owned();
        Vec::from_iter(commands.iter().zip(1..).map(|(words, number)| {
            let stage = Stage::new(words, number, commands.len(), &input);
            input = stage.output.clone().unwrap_or(stage.input.clone());
            stage
        }))
    }

    /// Those up to the last that a fault names, or all if it names none of them.
    pub fn stages_up_to(&self, name: Option<&str>, input: &str) -> Vec<Stage<'_>> {
        let mut stages = self.stages(input);
        let place = name.and_then(|name| stages.iter().position(|it| it.is_last_in(name)));
        stages.truncate(place.map_or(usize::MAX, |it| it + 1));
        stages
    }

    /// Earlier releases laid each fault on the stage in which it showed.
    pub fn restate(&self, fault: &mut Fault) {
        let ran = self.stages_up_to(fault.stage.as_deref(), "");
        if ran.last().map(|it| &it.name) == fault.stage.as_ref() {
            lay_on(&suspects(&ran, fault, |it| it.module().is_some()), fault);
        }
    }

    pub fn names_a_relative_path(&self) -> bool {
        let values = self
            .words
            .iter()
            .map(|word| word.rsplit('=').next().unwrap_or(word));
        values
            .map(unescape)
            .any(|path| Path::new(&path).is_relative() && Path::new(&path).exists())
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

    #[test]
    fn a_mistaken_placeholder_is_told_from_other_braces() {
        for word in [
            "{output}",
            "-o={OUT}",
            "{in}.spv",
            "{out.}",
            "{0}",
            "cp {} {output}",
            "{out.wgsl},{out}",
        ] {
            assert!(Pipeline::typed(["cc", word], &[]).is_err(), "{word}");
        }
        for word in [
            "{}",
            "-o={out.wgsl}",
            "${out}",
            "{out.{stage}}",
            "--entry={entry}@{env}",
            "a{2}",
            "{a,b}",
            "awk '{print}' {}",
            "{",
        ] {
            assert!(Pipeline::typed(["cc", word], &[]).is_ok(), "{word}");
        }
    }

    #[test]
    fn passes_become_words_or_a_list_and_are_stored() {
        let passes = ["-a", "-b"].map(String::from);
        let pipeline = Pipeline::typed(["cc", PASSES, "-p={passes}"], &passes).unwrap();
        assert_eq!(pipeline.words, ["cc", "-a", "-b", "-p=-a,-b"]);
        assert_eq!(pipeline.with_passes(&[]).unwrap().words, ["cc", "-p="]);
        let stored = serde_json::to_string(&pipeline).unwrap();
        assert_eq!(serde_json::from_str::<Pipeline>(&stored).unwrap(), pipeline);
        assert!(Pipeline::typed(["cc"], &passes).is_err());
        assert!(Pipeline::typed(["cc", PASSES], &[]).is_err());
        assert!(Pipeline::typed(["a", PASSES, SEPARATOR, "b", PASSES], &passes).is_err());
    }

    #[test]
    fn a_module_fills_in_its_stage_and_its_entry_point_as_text() {
        let words_for = |entry_points: &str| {
            let text = format!(
                "OpCapability Shader OpMemoryModel Logical GLSL450 {entry_points}
                %void = OpTypeVoid %fn = OpTypeFunction %void
                %f = OpFunction %void None %fn %b = OpLabel OpReturn OpFunctionEnd"
            );
            let shader = crate::module::Shader::from_bytes(text.as_bytes()).unwrap();
            let typed = ["cc", "-S{stage}", ENTRY, "{env}${env}", "{out.{stage}}"];
            let pipeline = Pipeline::typed(typed, &[]).unwrap();
            let pipeline = pipeline.for_module(&shader.to_words(), "vulkan1.1".parse().unwrap())?;
            let words = pipeline.stages("v.spv")[0].words(Path::new(""));
            Ok::<_, String>(words.join(" ".as_ref()).display().to_string())
        };
        for name in ["main", "{out}", SEPARATOR] {
            assert_eq!(
                words_for(&format!("OpEntryPoint Vertex %f \"{name}\"")).unwrap(),
                format!("cc -Svert {name} vulkan1.1${{env}} out.vert v.spv")
            );
        }
        assert!(words_for("OpEntryPoint Vertex %f \"a\" OpEntryPoint Vertex %f \"b\"").is_err());
    }

    #[test]
    fn a_shell_reads_each_word_as_text() {
        let words = ["a=b/c.spv", "", "$(x) y", "it's", "{a,b}"];
        assert_eq!(shlex::split(&shell_line(&words)).unwrap(), words);
        assert!(shell_line(&words).contains("'$(x) y'"));
    }
}
