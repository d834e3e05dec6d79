//! Synthesising shaders with default settings, against validating the same ones.

use spirv_morph::{Synthesizer, Validator};

use crate::Fallible;
use crate::clock::best_of;
use crate::material::Material;
use crate::table::{Line, Table, time};

const ROUNDS: usize = 3;
const SHADERS: u64 = 300;

pub fn measure(_: &Material, table: &mut Table) -> Fallible<()> {
    let (making, modules) = best_of(ROUNDS, || {
        let make = |seed| {
            let shader = Synthesizer::new().synthesize(seed)?;
            Ok((shader.to_words(), shader.environment()))
        };
        (0..SHADERS).map(make).collect::<Fallible<Vec<_>>>()
    })?;
    let (validating, ()) = best_of(ROUNDS, || {
        for (words, environment) in &modules {
            Validator::built_in().validate(words, *environment)?;
        }
        Ok(())
    })?;
    let [making, validating] = [making, validating].map(|it| it / SHADERS as f64);
    table.line(Line {
        work: format!("Synthesise a shader, against validating it: {SHADERS} shaders"),
        measured: format!("{} against {}", time(making), time(validating)),
        ratio: Some(validating / making),
        goal: "faster".into(),
        is_met: making < validating,
        ..Line::default()
    });
    Ok(())
}
