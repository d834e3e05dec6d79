//! One run of a compute shader that is all loops, as glslang writes it and as `spirv-opt -O` does.

use std::path::Path;
use std::process::Command;

use spirv_morph::{Agreement, Corpus, Run, Shader, Validator, Verdict};

use crate::Fallible;
use crate::clock::best_of;
use crate::material::Material;
use crate::programs::succeed;
use crate::table::{Line, Table, time};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/loops.comp");
const ROUNDS: usize = 50;

pub fn measure(_: &Material, table: &mut Table) -> Fallible<()> {
    let (corpus, _) = Corpus::search(Path::new(SOURCE), &Validator::built_in())?;
    let (_, plain) = corpus.iter().next().ok_or("it compiled to nothing")?;
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("loops.spv");
    std::fs::write(&file, spirv_morph::bytes_from_words(&plain.to_words()))?;
    succeed(
        Command::new("spirv-opt")
            .arg("-O")
            .arg(&file)
            .arg("-o")
            .arg(&file),
    )?;
    let optimised = Shader::from_bytes(&std::fs::read(file)?)?;

    for (form, shader, most) in [("variables", plain, 3.2e-3), ("phis", &optimised, 2.47e-3)] {
        let (run, most) = (
            Run::new(shader, 0, Agreement::Refinement),
            table.scale(most),
        );
        let (seconds, verdict) = best_of(ROUNDS, || Ok(run.compare(shader)))?;
        if verdict != Verdict::Same {
            return Err(format!("with {form}, against itself: {verdict}").into());
        }
        table.line(Line {
            work: format!("Interpret 64 invocations of `loops.comp`, with {form}"),
            measured: time(seconds),
            goal: format!("at most {}, scaled", time(most)),
            is_met: seconds <= most,
            ..Line::default()
        });
    }
    Ok(())
}
