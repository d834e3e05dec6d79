//! `spirv-morph merge`

use std::path::PathBuf;

use spirv_morph::campaign::Merge;

use crate::error::{Error, Status};
use crate::flags::load_known;
use crate::results::ResultsFlags;
use crate::stored::StoredFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// Campaigns against one command, such as the shards of a hunt. They stay as they are
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where their sum goes: a folder that is new or empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Signatures to go on past, as for hunt. May be repeated
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Run no program, and group by signatures alone
    #[arg(long, conflicts_with_all = ["command", "recipe", "device", "target"])]
    no_reduce: bool,
    #[command(flatten)]
    stored: StoredFlags,
    #[command(flatten)]
    results: ResultsFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let known = load_known(&arguments.known)?;
    arguments.results.check()?;
    let summary = arguments.stored.with_recheck(|recheck| {
        let mut merge = Merge::default();
        (merge.recheck, merge.known) = (recheck.clone(), known);
        merge.goes_by_signatures = arguments.no_reduce;
        merge.run(&arguments.folders, &arguments.out)
    })?;
    arguments.results.give(&summary, || (&summary).into())?;
    Ok(Status::from(&summary.conclusion))
}
