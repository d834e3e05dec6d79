//! The `spirv-morph` command.

mod bisect;
mod compare;
mod device;
mod devices;
mod error;
mod files;
mod flags;
mod generate;
mod hunt;
mod input;
mod inputs;
mod keep;
mod kinds;
mod merge;
mod output;
mod recheck;
mod recipes;
mod reduce;
mod regroup;
mod replay;
mod results;
mod run;
mod show;
mod shrink;
mod spirv_fuzz;
mod stored;
mod supervisor;
mod synthesize;
mod terminal;
mod triage;
#[path = "../../system/wording.rs"]
mod wording;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Status;

/// Makes valid variants of a SPIR-V shader that must behave the same, and shrinks the ones that
/// break a compiler.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Exit status: 0 success or same, 1 a finding or different, 2 bad usage or input, 3 inconclusive.
spirv-fuzz's command line works too, as in: spirv-morph in.spv -o out.spv --replay=FILE"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a program on variants, and reports its distinct faults
    Hunt(Box<hunt::Arguments>),
    /// Lists the compilers that --recipe knows, or prints the recipe of one
    Recipes(recipes::Arguments),
    /// Turns libFuzzer's artifacts into findings
    Triage(triage::Arguments),
    /// Tells which findings a newer compiler still has
    Recheck(recheck::Arguments),
    /// Groups the findings of a campaign by their causes, and finishes what is pending
    Regroup(regroup::Arguments),
    /// Writes a finding anew from its reduced module, small enough for a repository
    Keep(keep::Arguments),
    /// Makes one campaign of several, such as the shards of a hunt
    Merge(merge::Arguments),
    /// Makes a variant from a seed
    Generate(generate::Arguments),
    /// Writes a new shader from a seed
    Synthesize(synthesize::Arguments),
    /// Applies a recorded sequence
    Replay(replay::Arguments),
    /// Shrinks a sequence while a test still finds its variant interesting
    Shrink(shrink::Arguments),
    /// Makes a failing module, or those of findings, as small as will still fail
    Reduce(reduce::Arguments),
    /// Lists the steps of a sequence, or shows a finding
    Show(show::Arguments),
    /// Lists the kinds of transformation
    Kinds(kinds::Arguments),
    /// Runs a module on inputs drawn from a seed, and prints what it wrote
    Run(run::Arguments),
    /// Tells whether two modules do the same, on many sets of inputs
    Compare(compare::Arguments),
    /// Lists the Vulkan devices that --device can name
    Devices(devices::Arguments),
    /// Prints a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = device::WORKER, hide = true)]
    Worker(device::WorkerArguments),
}

fn completions(shell: clap_complete::Shell) -> Result<Status, error::Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "spirv-morph", &mut script);
    terminal::print(String::from_utf8_lossy(&script))?;
    Ok(Status::Success)
}

fn main() -> ExitCode {
    supervisor::supervise(run)
}

fn run() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if spirv_fuzz::is_meant(&words, Command::has_subcommand) {
        return spirv_fuzz::main(&words);
    }
    let bad_input = match bisect::is_asked_for(&words) {
        true => Status::AbortBisection,
        false => Status::BadInput,
    };
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(bad_input as u8);
        }
    };
    let outcome = match arguments.command {
        Command::Hunt(arguments) => hunt::run(&arguments),
        Command::Recipes(arguments) => recipes::run(&arguments),
        Command::Triage(arguments) => triage::run(&arguments),
        Command::Recheck(arguments) => recheck::run(&arguments),
        Command::Keep(arguments) => keep::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Regroup(arguments) => regroup::run(&arguments),
        Command::Generate(arguments) => generate::run(&arguments),
        Command::Synthesize(arguments) => synthesize::run(&arguments),
        Command::Replay(arguments) => replay::run(&arguments),
        Command::Shrink(arguments) => shrink::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments),
        Command::Show(arguments) => show::run(&arguments),
        Command::Kinds(arguments) => kinds::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Completions { shell } => completions(shell),
        Command::Worker(arguments) => device::serve(&arguments),
    };
    terminal::end_progress();
    let status = outcome.unwrap_or_else(|error| {
        supervisor::report(&error);
        bad_input
    });
    ExitCode::from(status as u8)
}
