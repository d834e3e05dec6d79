//! `spirv-morph replay`

use std::path::PathBuf;

use spirv_morph::{Outcome, Replayer, Sequence, Shader, StepNote};

use crate::Status;
use crate::error::Error;
use crate::input::{ModuleOptions, read_sequence};
use crate::output::{Output, counted};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    /// Skip steps that give a valid module but may change its behaviour
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    module: ModuleOptions,
}

// What a command reads to replay a sequence, and where its variant goes.
#[derive(clap::Args)]
pub struct Files {
    /// The original module, as binary or assembly, or - for standard input
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// The steps, as binary protobuf or JSON
    pub sequence: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

impl Files {
    /// Reads the inputs, unless the output would destroy one.
    pub fn read(&self, module: &ModuleOptions) -> Result<(Shader, Sequence), Error> {
        self.output.check_spares(&[&self.input, &self.sequence])?;
        self.output.check_sequence_spares(&self.input)?;
        Ok((module.load(&self.input)?, read_sequence(&self.sequence)?))
    }
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments { files, module, .. } = arguments;
    let output = &files.output;
    let (shader, sequence) = files.read(module)?;
    let replayer = Replayer::new().strict(arguments.strict);
    let replay = replayer
        .replay_validated(&shader, &sequence, &module.validator())
        .map_err(Error::of_variant)?;
    let applied = replay.variant.sequence().len();
    if applied < sequence.len() {
        output.check_sequence_spares(&files.sequence)?;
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
