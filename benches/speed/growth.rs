//! Whether a generated step costs more in a larger module, or in a longer run.

use spirv_morph::Generator;

use crate::Fallible;
use crate::clock::best_of;
use crate::material::Material;
use crate::table::{Line, Table, time};

const SEEDS: u64 = 9;
const ROUNDS: usize = 2;
const SHORT: usize = 2_000;
const LONG: usize = 20_000;
const MOST_GROWTH: f64 = 2.0;

pub fn measure(material: &Material, table: &mut Table) -> Fallible<()> {
    let cost = |module, steps| median_step(material, module, steps);
    let (x1_short, x10_short) = (cost("x1", SHORT)?, cost("x10", SHORT)?);
    let (x1_long, x10_long) = (cost("x1", LONG)?, cost("x10", LONG)?);
    let modules = |steps| format!("`x10.spv` against `x1.spv`, {steps} steps");
    let lengths = |module| format!("{LONG} steps against {SHORT}, `{module}.spv`");
    for (work, larger, smaller) in [
        (modules(SHORT), x10_short, x1_short),
        (modules(LONG), x10_long, x1_long),
        (lengths("x1"), x1_long, x1_short),
        (lengths("x10"), x10_long, x10_short),
    ] {
        table.line(Line {
            work: format!("A generated step: {work}"),
            measured: format!("{} against {}", time(larger), time(smaller)),
            ratio: Some(larger / smaller),
            goal: format!("at most {MOST_GROWTH} times"),
            is_met: larger / smaller <= MOST_GROWTH,
            ..Line::default()
        });
    }
    Ok(())
}

/// The seconds for a step in the median run.
fn median_step(material: &Material, module: &str, steps: usize) -> Fallible<f64> {
    let path = format!("modules/large/{module}.spv");
    let shader = material.original(path, None)?.load()?;
    let generator = Generator::new().steps(steps);
    let mut costs = Vec::new();
    for seed in 0..SEEDS {
        let run = || Ok(generator.generate(&shader, seed).sequence().len());
        let (seconds, applied) = best_of(ROUNDS, run)?;
        costs.push(seconds / applied as f64);
    }
    costs.sort_by(f64::total_cmp);
    Ok(costs[costs.len() / 2])
}
