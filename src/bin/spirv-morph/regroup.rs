//! `spirv-morph regroup`

use std::path::PathBuf;

use crate::error::{Error, Status};
use crate::stored::StoredFlags;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// A campaign's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    stored: StoredFlags,
}

pub fn run(Arguments { folder, stored }: &Arguments) -> Result<Status, Error> {
    let outcome = stored.with_recheck(|it| it.regroup(folder))?;
    print(&outcome)?;
    Ok(Status::from(&outcome.conclusion))
}
