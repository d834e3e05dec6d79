//! Runs the command as a user would. The interestingness tests are shell one-liners.

#![cfg(unix)]

mod agreement;
mod altered_device;
mod bisect;
mod blame;
mod causes;
mod compare;
mod compiler;
mod crashes;
mod failures;
mod generate;
mod hunt;
mod input;
mod inputs;
mod library;
mod listing;
mod operations;
mod recheck;
mod recipes;
mod reduce;
mod replay;
mod results;
mod resume;
mod shards;
mod shrink;
mod spirv_fuzz;
mod stored;
mod synthesize;
mod triage;
mod verdicts;
mod vulkan;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use spirv_morph::{Corpus, Sequence, bytes_from_words};
use tempfile::TempDir;

/// A folder that holds `in.spv` and `in.facts`, in which the command runs.
/// The second is the user's own, which notes the programs that their runs stored.
struct Folder(TempDir, TempDir);

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    /// Ends with that status, having printed `text` as its result.
    #[track_caller]
    fn prints(self, status: i32, text: &str) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.err, self.out);
        assert!(self.out.contains(text), "{}{}", self.err, self.out);
        self
    }

    #[track_caller]
    fn ends(self, status: i32, message: &str) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.err);
        assert!(self.err.contains(message), "{}", self.err);
        self
    }
}

impl Folder {
    fn new() -> Self {
        Self::with_shader(|_| true)
    }

    fn with_shader(accept: impl Fn(&spirv_morph::Shader) -> bool) -> Self {
        let folder = Self(TempDir::new().unwrap(), TempDir::new().unwrap());
        let corpus = Corpus::built_in();
        let (_, shader) = corpus
            .iter()
            .find(|(_, it)| !it.facts().is_empty() && accept(it))
            .unwrap();
        folder.write("in.spv", bytes_from_words(&shader.to_words()));
        folder.write("in.facts", shader.facts().to_json());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn sequence(&self, name: &str) -> Sequence {
        Sequence::from_bytes(&self.read(name)).unwrap()
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-morph"));
        command
            .current_dir(self.0.path())
            .env("XDG_STATE_HOME", self.1.path())
            .args(words.split_whitespace());
        command
    }

    fn run(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(words))
    }

    /// Runs a line of shell, in which `morph` is the command.
    fn shell(&self, line: &str) -> Ran {
        Ran::of(&mut self.shell_command(line))
    }

    fn shell_command(&self, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("morph() {{ \"$0\" \"$@\"; }}; {line}")])
            .arg(env!("CARGO_BIN_EXE_spirv-morph"));
        shell
            .current_dir(self.0.path())
            .env("XDG_STATE_HOME", self.1.path());
        shell
    }

    #[track_caller]
    fn succeeds(&self, words: &str) -> Ran {
        let ran = self.run(words);
        assert_eq!(ran.status, Some(0), "{words}: {}", ran.err);
        ran
    }

    /// Ends with that status and one line, which holds `message`.
    #[track_caller]
    fn fails(&self, status: i32, words: &str, message: &str) {
        let Ran {
            status: actual,
            err,
            ..
        } = self.run(words);
        assert_eq!(
            (actual, err.lines().count()),
            (Some(status), 1),
            "{words}: {err}"
        );
        assert!(err.contains(message), "{words}: {err}");
    }

    /// Writes `grown.sh`, which accepts a module that is longer than the original by so many bytes.
    fn write_growth_test(&self, bytes: usize) {
        let least = self.read("in.spv").len() + bytes;
        self.write("grown.sh", format!("test $(wc -c < \"$1\") -ge {least}"));
    }
}
