//! Compiling a GLSL source into an original.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use crate::module::{LoadError, Shader, Validator};
use crate::system::cancel::Cancel;
use crate::system::process::{self, Captured, Ending, Limits};
use crate::system::read::read_file;
use crate::system::text;

/// Every release has the first name, and later ones the second too.
const PROGRAMS: [&str; 2] = ["glslangValidator", "glslang"];
/// The first that compiles is taken, as more consumers read it.
const ENVIRONMENTS: [&str; 3] = ["vulkan1.0", "vulkan1.1", "vulkan1.2"];
/// A shader for OpenGL may leave its bindings and locations to the driver.
const FLAGS: [&str; 3] = ["-V", "--auto-map-bindings", "--auto-map-locations"];
const TIME: Duration = Duration::from_secs(60);

pub struct Glslang(&'static str);

fn run(command: &mut Command) -> io::Result<Captured> {
    process::capture(command, Limits::new(TIME, &Cancel::default()))
}

impl Glslang {
    pub fn find() -> Option<Self> {
        let starts = |it: &&str| run(Command::new(it).arg("--version")).is_ok();
        PROGRAMS.into_iter().find(starts).map(Self)
    }

    /// One error for all of a corpus's sources.
    pub fn is_missing(first: &Path, sources: usize) -> LoadError {
        let others = match sources {
            1 => String::new(),
            _ => format!(", as do the other sources, {sources} in all"),
        };
        let problem = format!(
            "it is GLSL, and needs glslang (Debian's glslang-tools, or the Vulkan SDK){others}"
        );
        LoadError::new(first, io::Error::other(problem).into())
    }

    pub fn compile(&self, source: &Path, validator: &Validator) -> Result<Shader, LoadError> {
        let [earlier @ .., last] = ENVIRONMENTS;
        let compile = |environment| {
            let module = self.module_of(source, environment);
            let module = module.map_err(|it| LoadError::new(source, it.into()))?;
            Shader::of_file(source, &module, Some(validator))
        };
        let shader = earlier.into_iter().find_map(|it| compile(it).ok());
        shader.map_or_else(|| compile(last), Ok)
    }

    fn module_of(&self, source: &Path, environment: &str) -> io::Result<Vec<u8>> {
        // It reads no UTF-16, and older releases no byte-order mark.
        let (scratch, source) = (tempfile::tempdir()?, std::path::absolute(source)?);
        let copy = scratch.path().join(source.file_name().unwrap_or_default());
        fs::write(&copy, text::decode(&read_file(&source)?).as_bytes())?;
        let (output, mut includes) = (scratch.path().join("out.spv"), OsString::from("-I"));
        includes.push(source.with_file_name(""));
        let mut command = Command::new(self.0);
        command
            .args(FLAGS)
            .arg(includes)
            .args(["--target-env", environment, "-o"]);
        let ran = run(command.args([&output, &copy]))?;
        if matches!(ran.ending, Ending::Exited(status) if status.success()) {
            return read_file(&output);
        }
        let printed = ran.out.text(None)? + &ran.err.text(None)?;
        let error = printed.lines().find_map(|it| it.strip_prefix("ERROR: "));
        let error = error
            .unwrap_or("it gave no reason")
            .replace(&format!("{}:", copy.display()), "line ");
        Err(io::Error::other(format!(
            "glslang cannot compile it: {}",
            error.trim()
        )))
    }
}
