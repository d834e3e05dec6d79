//! `spirv-morph regroup`

use crate::error::{Error, Status};
use crate::stored::StoredFlags;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    stored: StoredFlags,
}

pub fn run(Arguments { stored }: &Arguments) -> Result<Status, Error> {
    let outcome = stored.with_recheck(|it| it.regroup(&stored.folder))?;
    print(&outcome)?;
    Ok(Status::from(&outcome.conclusion))
}
