//! The peak memory of a long run on a large module, in a process that does nothing else.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::{env, fs};

use spirv_morph::Generator;

use crate::Fallible;
use crate::material::Material;
use crate::table::{Line, Table};

pub const CHILD: &str = "--peak-memory";
const STEPS: usize = 20_000;
const SEEDS: u64 = 3;
const MOST_MEGABYTES: f64 = 100.0;

pub fn measure(material: &Material, table: &mut Table) -> Fallible<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(CHILD).arg(&material.root);
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("the child process ended with {}", output.status).into());
    }
    let megabytes: f64 = String::from_utf8(output.stdout)?.trim().parse()?;
    table.line(Line {
        work: format!("Peak memory: `x10.spv`, {STEPS} steps, worst of {SEEDS} seeds"),
        measured: format!("{megabytes:.1} MB"),
        goal: format!("at most {MOST_MEGABYTES} MB"),
        is_met: megabytes <= MOST_MEGABYTES,
        ..Line::default()
    });
    Ok(())
}

/// Prints its own peak resident size in MB.
pub fn child(material: &Material) -> Fallible<()> {
    let shader = material.original("modules/large/x10.spv", None)?.load()?;
    for seed in 0..SEEDS {
        let variant = Generator::new().steps(STEPS).generate(&shader, seed);
        black_box((variant.to_bytes(), variant.sequence().to_bytes()));
    }
    println!("{}", own_megabytes("VmHWM")?);
    Ok(())
}

/// One of the sizes that Linux tells of this process.
pub fn own_megabytes(key: &str) -> Fallible<f64> {
    let status = fs::read_to_string("/proc/self/status").map_err(|_| "this needs Linux")?;
    let size = status
        .lines()
        .find_map(|it| it.strip_prefix(key)?.strip_prefix(':'));
    let size = size.and_then(|it| it.strip_suffix("kB"));
    Ok(size
        .ok_or("the system tells no size")?
        .trim()
        .parse::<f64>()?
        * 1024.0
        / 1e6)
}
