//! Measures speed beside spirv-fuzz's recorded figures, and prints one table.
//!
//! `cargo bench --bench speed -- FOLDER [ROW...]`, where the folder holds the reference material.
//! Without a row's name, all are measured.

mod clock;
mod commands;
mod compare;
mod endurance;
mod faults;
mod fuzz;
mod generate;
mod growth;
mod hunt;
mod interpret;
mod material;
mod memory;
mod programs;
mod replay;
mod share;
mod shrink;
mod synthesize;
mod table;
mod watched;
mod yardstick;

use std::env;
use std::error::Error;
use std::process::ExitCode;

use material::Material;
use table::Table;

type Fallible<T> = Result<T, Box<dyn Error>>;
type Measure = fn(&Material, &mut Table) -> Fallible<()>;

const ROWS: &[(&str, Measure)] = &[
    ("replay", replay::whole),
    ("generate", generate::measure),
    ("synthesize", synthesize::measure),
    ("large", replay::large),
    ("shrink", shrink::measure),
    ("growth", growth::measure),
    ("memory", memory::measure),
    ("compare", compare::measure),
    ("fuzz", fuzz::measure),
    ("hunt", hunt::measure),
    ("replay-command", commands::replay),
    ("generate-command", commands::generate),
    ("interpret", interpret::measure),
    ("spirv-opt", share::of_spirv_opt),
    ("device", share::of_device),
    ("faults", faults::measure),
    ("endurance", endurance::measure),
];

fn usage() -> String {
    let names = Vec::from_iter(ROWS.iter().map(|&(name, _)| name)).join(" ");
    format!("usage: cargo bench --bench speed -- FOLDER [ROW...]\nrows: {names}")
}

fn print_table(folder: &str, chosen: &[&str]) -> Fallible<()> {
    let is_row = |word: &str| ROWS.iter().any(|&(name, _)| name == word);
    if let Some(word) = chosen.iter().find(|word| !is_row(word)) {
        return Err(format!("no row is called `{word}`\n{}", usage()).into());
    }
    let material = Material::at(folder);
    let mut table = Table::begin(yardstick::measure(&material)?);
    let mut failures = Vec::new();
    for (name, measure) in ROWS {
        if (chosen.is_empty() || chosen.contains(name))
            && let Err(error) = measure(&material, &mut table)
        {
            failures.push(format!("{name}: {error}"));
        }
    }
    table.end();
    match failures.is_empty() {
        true => Ok(()),
        false => Err(failures.join("\n").into()),
    }
}

fn main() -> ExitCode {
    let words = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    let outcome = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [] => {
            println!("{}", usage());
            Ok(())
        }
        [hunt::CHILD, ..] => hunt::child(),
        [memory::CHILD, folder] => memory::child(&Material::at(folder)),
        [folder, ref chosen @ ..] => print_table(folder, chosen),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
