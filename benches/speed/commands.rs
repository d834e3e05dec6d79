//! Whole processes, which also start, validate and write.

use std::path::Path;
use std::process::Command;

use spirv_morph::Corpus;

use crate::Fallible;
use crate::clock::best_run_of;
use crate::material::Material;
use crate::programs::SPIRV_MORPH;
use crate::table::{Line, Table, median, time};

const ROUNDS: usize = 5;
const MOST_VALIDATIONS: f64 = 1.5;
/// What spirv-fuzz's command took for each.
const REPLAYS: [(&str, f64); 3] = [("x10-1", 0.29), ("x10-2", 6.32), ("x10-3", 0.28)];

pub fn generate(_: &Material, table: &mut Table) -> Fallible<()> {
    let scratch = tempfile::tempdir()?;
    let variant = scratch.path().join("variant.spv");
    let (mut generating, mut validating, mut one_step) = (Vec::new(), Vec::new(), Vec::new());
    for (name, shader) in Corpus::built_in().iter() {
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("corpus/{name}.spv"));
        let generate = |flags: &[&str]| {
            let mut command = Command::new(SPIRV_MORPH);
            command.args(["generate", "--seed=1"]).args(flags);
            best_run_of(ROUNDS, command.arg(&original).arg("-o").arg(&variant))
        };
        one_step.push(generate(&["--steps=1"])?);
        generating.push(generate(&[])?);
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", &shader.environment().to_string()]);
        validating.push(best_run_of(ROUNDS, command.arg(&variant))?);
    }
    let ratios = generating.iter().zip(&validating).map(|it| it.0 / it.1);
    let (count, ratio) = (generating.len(), median(ratios.collect()));
    let [generating, validating, one_step] =
        [generating, validating, one_step].map(|it| time(median(it)));
    table.line(Line {
        work: format!("`generate`, against spirv-val on its output: median of {count} modules"),
        measured: format!("{generating} against {validating}; one step takes {one_step}"),
        ratio: Some(ratio),
        goal: format!("at most {MOST_VALIDATIONS} times as long"),
        is_met: ratio <= MOST_VALIDATIONS,
        ..Line::default()
    });
    Ok(())
}

/// spirv-fuzz's command does not validate its output.
pub fn replay(material: &Material, table: &mut Table) -> Fallible<()> {
    let (scratch, mut ratios, mut each) = (tempfile::tempdir()?, Vec::new(), Vec::new());
    for (name, recorded) in REPLAYS {
        let mut command = Command::new(SPIRV_MORPH);
        command.arg(material.root.join("modules/large/x10.spv"));
        command.arg("-o").arg(scratch.path().join("variant.spv"));
        let sequence = material
            .root
            .join(format!("baseline/{name}.transformations"));
        let ours = best_run_of(
            ROUNDS,
            command.arg(format!("--replay={}", sequence.display())),
        )?;
        ratios.push(table.scale(recorded) / ours);
        each.push(format!(
            "{} against {}",
            time(ours),
            time(table.scale(recorded))
        ));
    }
    table.note(format!(
        "As commands, the replays on `x10.spv` take {}. At the median we are {:.2} times as fast.",
        each.join(", "),
        median(ratios)
    ));
    Ok(())
}
