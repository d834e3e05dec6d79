//! What a second job gains `hunt`, by the wall clock. It takes two idle cores.

use std::env;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Fallible;
use crate::clock::cpu_time;
use crate::material::Material;
use crate::programs::{SPIRV_MORPH, succeed};
use crate::table::{Line, Table, time};

pub const CHILD: &str = "--busy-compiler";
const VARIANTS: usize = 200;
const COMPILE_TIME: Duration = Duration::from_millis(20);
const ROUNDS: usize = 2;
const LEAST_GAIN: f64 = 1.8;

pub fn measure(_: &Material, table: &mut Table) -> Fallible<()> {
    let (mut one, mut two) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        (one, two) = (one.min(hunt(1)?), two.min(hunt(2)?));
    }
    table.line(Line {
        work: format!("`hunt --jobs 2` against `--jobs 1`: {VARIANTS} variants"),
        measured: format!("{} against {}", time(two), time(one)),
        ratio: Some(one / two),
        goal: format!("{LEAST_GAIN} times faster"),
        is_met: one / two >= LEAST_GAIN,
        ..Line::default()
    });
    Ok(())
}

fn hunt(jobs: usize) -> Fallible<f64> {
    let scratch = tempfile::tempdir()?;
    let mut command = Command::new(SPIRV_MORPH);
    command.args(["hunt", "--seed", "1", "--out"]);
    command.arg(scratch.path().join("findings"));
    command.args(["--variants", &VARIANTS.to_string()]);
    command.args(["--jobs", &jobs.to_string(), "--"]);
    command.arg(env::current_exe()?).arg(CHILD);
    let start = Instant::now();
    succeed(&mut command)?;
    Ok(start.elapsed().as_secs_f64())
}

/// Stands in for a compiler: keeps a core busy, and accepts every module.
pub fn child() -> Fallible<()> {
    while cpu_time() < COMPILE_TIME {
        (0..10_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
    Ok(())
}
