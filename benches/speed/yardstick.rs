//! Compares this machine with the one that spirv-fuzz was timed on, by decompressing the same files.

use std::process::Command;

use crate::Fallible;
use crate::material::Material;

const SECONDS_BESIDE_SPIRV_FUZZ: f64 = 0.38;
const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
pub struct Yardstick {
    pub seconds: f64,
}

impl Yardstick {
    /// What a time of spirv-fuzz's would be on this machine.
    pub fn scale(self, seconds: f64) -> f64 {
        seconds * self.seconds / SECONDS_BESIDE_SPIRV_FUZZ
    }
}

pub fn measure(material: &Material) -> Fallible<Yardstick> {
    let mut command = Command::new("sh");
    command.args(["-c", r#"xz -dc "$@" >/dev/null && times"#, "sh"]);
    command.args(material.files("vectors/whole", ".modules.xz")?);
    let mut seconds = f64::INFINITY;
    for _ in 0..ROUNDS {
        let output = command.env("LC_ALL", "C").output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        let round = children_seconds(&String::from_utf8_lossy(&output.stdout));
        seconds = seconds.min(round.ok_or(format!("cannot time xz: {said}"))?);
    }
    Ok(Yardstick { seconds })
}

/// The second line of `times` holds the children's user and system time, each like `0m0.52s`.
fn children_seconds(times: &str) -> Option<f64> {
    let parse = |time: &str| {
        let (minutes, seconds) = time.strip_suffix('s')?.split_once('m')?;
        Some(60.0 * minutes.parse::<f64>().ok()? + seconds.parse::<f64>().ok()?)
    };
    times.lines().nth(1)?.split_whitespace().map(parse).sum()
}
