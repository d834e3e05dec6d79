//! `spirv-morph show`

use std::path::PathBuf;

use crate::Status;
use crate::error::Error;
use crate::input::read_sequence;
use crate::output::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The steps, as binary protobuf or JSON
    sequence: PathBuf,
    /// Print the JSON form, which can be edited and replayed
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let sequence = read_sequence(&arguments.sequence)?;
    let text = if arguments.json {
        sequence.to_json()
    } else {
        sequence.to_string()
    };
    if !text.is_empty() {
        print(format_args!("{}\n", text.trim_end()))?;
    }
    Ok(Status::Success)
}
