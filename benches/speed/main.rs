//! Times the replay of recorded spirv-fuzz cases.
//!
//! `cargo bench --bench speed -- ROOT FOLDER...`, where each folder holds `NAME.transformations`
//! files. Beside each, `NAME.expected` starts with the lines `module PATH` and `facts PATH` (or
//! `facts -`), relative to `ROOT`.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use spirv_morph::{Environment, Facts, Replayer, Sequence, Shader};

type Fallible<T> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = 41;

/// The contents of a case's files.
struct Case {
    module: Vec<u8>,
    facts: Option<Vec<u8>>,
    sequence: Vec<u8>,
}

impl Case {
    fn read(root: &Path, sequence: &Path) -> Fallible<Self> {
        let expected = fs::read_to_string(sequence.with_extension("expected"))?;
        let named = |key| expected.lines().find_map(|line| line.strip_prefix(key));
        let facts = named("facts ").filter(|&path| path != "-");
        Ok(Self {
            module: fs::read(root.join(named("module ").ok_or("no module is named")?))?,
            facts: facts.map(|path| fs::read(root.join(path))).transpose()?,
            sequence: fs::read(sequence)?,
        })
    }

    /// Loads all three files, decides and applies every step, and saves. Gives the count of steps.
    fn replay(&self) -> Fallible<usize> {
        let shader = Shader::from_bytes(&self.module)?;
        let environment = Environment::universal_for(shader.version().max((1, 3)));
        let facts = self.facts.as_deref().map(Facts::from_json).transpose()?;
        let shader = shader
            .with_environment(environment)
            .with_facts(facts.unwrap_or_default());
        let sequence = Sequence::from_bytes(&self.sequence)?;
        black_box(
            Replayer::new()
                .replay(&shader, &sequence)
                .variant
                .to_bytes(),
        );
        Ok(sequence.len())
    }
}

fn median_round(cases: &[Case]) -> Fallible<(Duration, usize)> {
    let round = |_| {
        let start = Instant::now();
        let steps = cases.iter().map(Case::replay).sum::<Fallible<usize>>()?;
        Ok((start.elapsed(), steps))
    };
    let mut rounds = (0..ROUNDS).map(round).collect::<Fallible<Vec<_>>>()?;
    rounds.sort();
    Ok(rounds[ROUNDS / 2])
}

fn main() -> Fallible<()> {
    let arguments: Vec<String> = env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let Some((root, folders)) = arguments.split_first() else {
        println!("usage: cargo bench --bench speed -- ROOT FOLDER...");
        return Ok(());
    };
    let (root, mut cases) = (Path::new(root), Vec::new());
    for folder in folders {
        for entry in root.join(folder).read_dir()? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == "transformations") {
                cases.push(Case::read(root, &path)?);
            }
        }
    }
    let (time, steps) = median_round(&cases)?;
    let each = time.checked_div(steps as u32).unwrap_or_default();
    println!(
        "{} cases, {steps} steps: {time:.2?}, {each:.2?} a step (median of {ROUNDS} rounds)",
        cases.len()
    );
    Ok(())
}
