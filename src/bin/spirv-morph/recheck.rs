//! `spirv-morph recheck`

use std::path::PathBuf;

use crate::bisect::{self, Sought};
use crate::error::{Error, Status};
use crate::results::ResultsFlags;
use crate::stored::StoredFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A finding, or a folder of them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    stored: StoredFlags,
    /// Exit as `git bisect run` expects, in search of the commit that brought a fault in or took
    /// it away: 125 if this build does not tell, and 128 on an error
    #[arg(long, value_name = "COMMIT", num_args = 0..=1, require_equals = true, default_missing_value = "break")]
    bisect: Option<Sought>,
    #[command(flatten)]
    results: ResultsFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let stored = &arguments.stored;
    arguments.results.check()?;
    let rechecked = stored.with_recheck(|it| it.run(&arguments.folder))?;
    arguments.results.give(&rechecked, || (&rechecked).into())?;
    Ok(match arguments.bisect {
        Some(sought) => bisect::status(&rechecked, sought),
        None => Status::from(&rechecked.conclusion()),
    })
}
