//! `spirv-morph keep`

use std::path::PathBuf;

use crate::error::{Error, Status};
use crate::stored::StoredFlags;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding's folder
    #[arg(value_name = "FINDING")]
    finding: PathBuf,
    /// The folder to make. If it is there, a number is added to its name
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    stored: StoredFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let Arguments {
        finding,
        out,
        stored,
    } = arguments;
    let kept = stored.with_recheck(|it| it.keep(finding, out))?;
    print(format_args!("{}\n", kept.display()))?;
    Ok(Status::Success)
}
