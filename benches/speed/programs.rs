//! The other programs that rows run.

use std::path::{Path, PathBuf};
use std::process::Command;

use spirv_morph::consumer;

use crate::Fallible;
use crate::material::Material;

pub const SPIRV_MORPH: &str = env!("CARGO_BIN_EXE_spirv-morph");

pub fn succeed(command: &mut Command) -> Fallible<()> {
    let name = Path::new(command.get_program()).display().to_string();
    let output = command.output().map_err(|it| format!("{name}: {it}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(()),
        false => Err(format!("{name} ended with {}: {}", output.status, said.trim()).into()),
    }
}

/// The reference material's optimiser, whose wrong rules are switched on by name.
pub struct Faulty {
    program: PathBuf,
    pub rules: Vec<String>,
}

impl Faulty {
    pub fn build(material: &Material, folder: &Path) -> Fallible<Self> {
        let (program, mut rustc) = (folder.join("faulty"), Command::new("rustc"));
        rustc.args(["-O", "--edition=2021", "-o"]).arg(&program);
        succeed(rustc.arg(material.root.join("faulty/main.rs")))?;
        let table = String::from_utf8(material.read("faulty/faults.tsv")?)?;
        let names = table.lines().skip(1).flat_map(|it| it.split('\t').next());
        let rules = names.map(str::to_owned).collect();
        Ok(Self { program, rules })
    }

    pub fn with(&self, rules: &str) -> Fallible<consumer::Command> {
        let arguments = [rules, "{}", "{out}"].map(AsRef::as_ref);
        let words = [self.program.as_os_str()].into_iter().chain(arguments);
        Ok(consumer::Command::new(words)?)
    }
}
