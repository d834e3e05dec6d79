//! `spirv-morph replay`

use std::path::PathBuf;

use spirv_morph::{Outcome, Replayer, StepNote};

use crate::Status;
use crate::error::Error;
use crate::input::{ModuleOptions, read_sequence};
use crate::output::{Output, counted};

#[derive(clap::Args)]
pub struct Arguments {
    /// The original module, as binary or assembly, or - for standard input
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// The steps, as binary protobuf or JSON
    sequence: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Skip steps that give a valid module but may change its behaviour
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    module: ModuleOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        input,
        output,
        module,
        ..
    } = arguments;
    output.check_spares(&[input, &arguments.sequence])?;
    output.check_sequence_spares(input)?;
    let (shader, sequence) = (module.load(input)?, read_sequence(&arguments.sequence)?);
    let replayer = Replayer::new().strict(arguments.strict);
    let replay = replayer
        .replay_validated(&shader, &sequence, &module.validator())
        .map_err(Error::of_variant)?;
    let applied = replay.variant.sequence().len();
    if applied < sequence.len() {
        output.check_sequence_spares(&arguments.sequence)?;
    }
    output.write(&replay.variant)?;
    for line in describe_notes(&replay.notes) {
        eprintln!("{line}");
    }
    let total = counted(sequence.len(), "step");
    output.say(format_args!(
        "applied {applied} of {total}; valid for {}",
        shader.environment()
    ))?;
    Ok(Status::Success)
}

/// A line for each reason, at the first step that it concerns.
pub fn describe_notes(notes: &[StepNote]) -> Vec<String> {
    let mut groups: Vec<(&StepNote, usize)> = Vec::new();
    for note in notes {
        let key = |it: &StepNote| (it.kind, it.outcome, it.reason);
        match groups.iter_mut().find(|(first, _)| key(first) == key(note)) {
            Some((_, further)) => *further += 1,
            None => groups.push((note, 0)),
        }
    }
    let describe = |(note, further): (&StepNote, usize)| {
        let further = if further > 0 {
            format!(", and {further} more like it")
        } else {
            String::new()
        };
        let (step, reason) = (
            format!("step {} ({}{further})", note.index + 1, note.kind),
            note.reason,
        );
        match note.outcome {
            Outcome::RiskTaken => format!("warning: {step} may change behaviour: {reason}"),
            Outcome::RiskSkipped => {
                format!("note: skipped {step}, which may change behaviour: {reason}")
            }
            Outcome::ForbiddenByVulkan => format!(
                "warning: skipped {step} by a rule of Vulkan: {reason}; a universal --target-env, such as spv1.6, lifts the rule"
            ),
            _ => format!("note: skipped {step}: {reason}"),
        }
    };
    groups.into_iter().map(describe).collect()
}
