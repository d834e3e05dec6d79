//! Generating on the small modules with default settings, their facts, and each other as donors.
//!
//! A run loads its module and facts, and saves the variant and its sequence. The donors are loaded
//! once for all runs, on the clock too.

use std::collections::BTreeMap;
use std::hint::black_box;

use spirv_morph::{Generator, Kind, Sequence};

use crate::Fallible;
use crate::clock::best_of;
use crate::material::{Material, Original};
use crate::table::Table;

const ROUNDS: usize = 5;
/// For each module, which gives about as many steps as spirv-fuzz was timed on.
const SEEDS: usize = 11;

pub fn measure(material: &Material, table: &mut Table) -> Fallible<()> {
    let paths = material.files("modules/small", ".spv")?;
    let read = |path| material.original(path, Some("modules/small/known.facts"));
    let originals = paths.iter().map(read).collect::<Fallible<Vec<_>>>()?;
    let (seconds, steps) = best_of(ROUNDS, || {
        let mut steps = 0;
        run_all(&originals, |sequence| steps += sequence.len())?;
        Ok(steps)
    })?;
    let runs = originals.len() * SEEDS;
    let work = format!("Generate a step: {runs} runs on small modules, {steps} steps");
    table.speed(work, seconds / steps as f64, 72e-6, 20.0);
    table.note(mix(&originals, steps)?);
    Ok(())
}

fn run_all(originals: &[Original], mut hear: impl FnMut(&Sequence)) -> Fallible<()> {
    let donor = |original: &Original| Ok((String::new(), original.load()?));
    let generator = Generator::new().donors(originals.iter().map(donor).collect::<Fallible<_>>()?);
    for (seed, original) in (0..).zip(originals.iter().cycle().take(originals.len() * SEEDS)) {
        let variant = generator.generate(&original.load()?, seed);
        black_box((variant.to_bytes(), variant.sequence().to_bytes()));
        hear(variant.sequence());
    }
    Ok(())
}

fn mix(originals: &[Original], steps: usize) -> Fallible<String> {
    let mut counts = BTreeMap::from_iter(Kind::ALL.iter().map(|&kind| (kind, 0)));
    run_all(originals, |sequence| {
        let listing = sequence.to_string();
        let kind_in = |line: &str| line.split_whitespace().find_map(|word| word.parse().ok());
        for kind in listing.lines().filter_map(kind_in) {
            *counts.entry(kind).or_default() += 1;
        }
    })?;
    if counts.values().sum::<usize>() != steps {
        return Err("a sequence does not list one step to a line".into());
    }
    let mut families = BTreeMap::new();
    for (kind, count) in &counts {
        *families.entry(kind.family()).or_default() += count;
    }
    let kinds = counts.iter().map(|(kind, &count)| (kind.name(), count));
    Ok(format!(
        "Generated steps by family: {}.\n\nBy kind: {}.",
        shares(Vec::from_iter(families), steps),
        shares(kinds.collect(), steps)
    ))
}

fn shares(mut counts: Vec<(&str, usize)>, total: usize) -> String {
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let share = |(name, count)| format!("{name} {:.2}%", 100.0 * count as f64 / total as f64);
    Vec::from_iter(counts.into_iter().map(share)).join(", ")
}
