//! All that a hunt needs to know of one compiler, as a small file.

use std::path::Path;

use serde::Deserialize;

use super::command::Command;
use super::error::{Error, InFile};
use super::pipeline::SEPARATOR;
use crate::engine::Profile;
use crate::system::read::read_file;
use crate::system::text;

const BUILT_IN: &[(&str, &str)] = &[
    ("spirv-opt", include_str!("spirv-opt.toml")),
    ("naga", include_str!("naga.toml")),
    ("naga-wgsl", include_str!("naga-wgsl.toml")),
    ("naga-glsl", include_str!("naga-glsl.toml")),
    ("spirv-cross-glsl", include_str!("spirv-cross-glsl.toml")),
    ("spirv-cross-hlsl", include_str!("spirv-cross-hlsl.toml")),
];

/// The keys of [`File`]. All others are a profile's.
const KEYS: &[&str] = &["about", "passes", "profile", "stage"];

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    about: String,
    #[serde(default)]
    passes: Vec<String>,
    profile: Option<String>,
    #[serde(default)]
    stage: Vec<Stage>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stage {
    /// As a shell would split it, though none is involved.
    command: String,
    /// The arguments by which its program tells its version.
    version: Option<String>,
    /// Where to get its program.
    install: Option<String>,
}

/// A compiler's stages, passes and profile, read from TOML.
///
/// ```
/// use spirv_morph::consumer::Recipe;
///
/// let recipe = Recipe::from_toml("opcodes.except = ['OpPhi']\n[[stage]]\ncommand = 'true {}'")?;
/// let (command, profile) = (recipe.command(), recipe.profile());
/// assert!(Recipe::built_in().any(|(name, _)| name == "spirv-opt"));
/// # Ok::<(), spirv_morph::consumer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recipe {
    text: String,
    about: String,
    words: Vec<String>,
    command: Command,
    profile: Profile,
    /// Each program, with where to get it.
    programs: Vec<(String, Option<String>)>,
}

impl Recipe {
    /// Each with its name.
    pub fn built_in() -> impl Iterator<Item = (&'static str, Self)> {
        let read = |text| Self::from_toml(text).expect("the built-in recipes are tested");
        BUILT_IN.iter().map(move |&(name, text)| (name, read(text)))
    }

    /// The built-in recipe of this name, or else a file. `./naga` is always a file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        if let Some((_, text)) = BUILT_IN.iter().find(|it| path.as_os_str() == it.0) {
            return Self::from_toml(text);
        }
        if !path.exists() {
            let names = Vec::from_iter(BUILT_IN.iter().map(|it| it.0)).join(", ");
            return Err(format!(
                "there is no such file, and the built-in recipes are {names}"
            ))
            .in_file(path);
        }
        let bytes = read_file(path).in_file(path)?;
        Self::read(
            &text::decode(&bytes),
            path.parent().unwrap_or(Path::new("")),
        )
        .in_file(path)
    }

    /// Reads the text of a recipe. The path of its `profile` counts from the working folder.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        Self::read(text, Path::new("")).map_err(Error::Usage)
    }

    fn read(text: &str, folder: &Path) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        let file: File = toml::from_str(&text).map_err(|error| {
            let line = text::line_at(&text, error.span().unwrap_or_default().start);
            format!("line {line}: {}", error.message())
        })?;
        let base = match file.profile.as_deref() {
            None => Ok(Profile::default()),
            Some("naga") => Ok(Profile::naga()),
            Some(path) => Profile::load(&folder.join(path)),
        };
        let profile = base
            .and_then(|it| it.narrowed_by(&text, KEYS))
            .map_err(|it| it.to_string())?;
        let (mut commands, mut programs, mut questions) = (Vec::new(), Vec::new(), Vec::new());
        for stage in file.stage {
            let words = words_of(&stage.command)?;
            let program = words.first().ok_or("a stage's command is empty")?;
            if let Some(version) = &stage.version {
                questions.push((program.clone(), words_of(version)?));
            }
            programs.push((program.clone(), stage.install));
            commands.push(words);
        }
        if commands.is_empty() {
            return Err("it has no [[stage]] with a command".into());
        }
        let words = commands.join(&SEPARATOR.to_owned());
        let command = Command::with_passes(&words, &file.passes);
        Ok(Self {
            command: command
                .map_err(|it| it.to_string())?
                .asking_versions_by(questions),
            words,
            text,
            about: file.about,
            profile,
            programs,
        })
    }

    /// The file, to copy and change.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// One line on what it tests.
    pub fn about(&self) -> &str {
        &self.about
    }

    /// Its stages.
    pub fn command(&self) -> Command {
        self.command.clone()
    }

    /// The same, as they would be typed after `--`.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The error names each program that is missing, and where to get it.
    pub fn find_programs(&self) -> Result<(), Error> {
        let mut missing: Vec<(&str, Option<&String>)> = Vec::new();
        for (program, install) in &self.programs {
            if which::which(program).is_err() && missing.iter().all(|it| it.0 != program) {
                missing.push((program, install.as_ref()));
            }
        }
        let lines = missing.iter().map(|(program, install)| {
            let install = install.map_or(String::new(), |it| format!(" ({it})"));
            format!("cannot find the program {program}{install}")
        });
        match missing.is_empty() {
            true => Ok(()),
            false => Err(Error::Usage(Vec::from_iter(lines).join("; "))),
        }
    }

    /// What the compiler supports, and how it says that it does not.
    pub fn profile(&self) -> Profile {
        self.profile.clone()
    }
}

fn words_of(line: &str) -> Result<Vec<String>, String> {
    shlex::split(line).ok_or_else(|| format!("a quote is not closed in `{line}`"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::consumer::Consumer;
    use crate::engine::Corpus;

    const STAGE: &str = "[[stage]]\ncommand = \"sh 'my cc' {passes}\"\n";

    #[test]
    fn each_built_in_recipe_judges_a_module_and_admits_much_of_the_corpus() {
        for (name, recipe) in Recipe::built_in() {
            let description = recipe.command.describe();
            assert!(description.pipeline().unwrap().writes_a_module(), "{name}");
            let admitted = recipe.profile().admitted(&Corpus::built_in());
            assert!(
                admitted.iter().len() >= 30 && !recipe.about().is_empty(),
                "{name}"
            );
        }
    }

    #[test]
    fn a_recipe_narrows_the_profile_that_it_names() {
        let text = format!(
            "\u{FEFF}profile = 'naga'\r\npasses = ['-a']\nunsupported_messages = ['later']\nopcodes.except = ['OpPhi']\n{STAGE}"
        );
        let recipe = Recipe::from_toml(&text).unwrap();
        assert_eq!(recipe.command.describe().to_string(), "sh 'my cc' -a");
        let (narrow, wide) = (recipe.profile(), Profile::naga());
        assert_eq!(
            narrow.unsupported_messages().len(),
            wide.unsupported_messages().len() + 1
        );
        let corpus = Corpus::built_in();
        let admits = |it| (narrow.admits(it).is_ok(), wide.admits(it).is_ok());
        let admitted = Vec::from_iter(corpus.iter().map(|it| admits(it.1)));
        assert!(admitted.contains(&(false, true)) && !admitted.contains(&(true, false)));
    }

    #[test]
    fn a_mistake_is_named() {
        let mistakes = [
            (
                format!("\npases = ['-a']\n{STAGE}"),
                "line 2: unknown key `pases`; the nearest is `passes`",
            ),
            (
                format!("{STAGE}passes = ['-a']"),
                "line 3: unknown field `passes`",
            ),
            (STAGE.to_owned(), "no pass is given"),
            (
                "[[stage]]\ncommand = 'cc \"a'".to_owned(),
                "a quote is not closed",
            ),
            ("about = 'nothing'".to_owned(), "no [[stage]]"),
        ];
        for (text, message) in mistakes {
            let error = Recipe::from_toml(&text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        let absent = Recipe::from_toml("[[stage]]\ncommand = './absent'\ninstall = 'run make'");
        let error = absent.unwrap().find_programs().unwrap_err().to_string();
        assert_eq!(error, "cannot find the program ./absent (run make)");
    }
}
