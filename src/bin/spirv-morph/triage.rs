//! `spirv-morph triage`

use std::path::PathBuf;

use spirv_morph::Validator;
use spirv_morph::campaign::triage;
use spirv_morph::consumer::FuzzTarget;

use crate::error::{Error, Status};
use crate::flags::CampaignFlags;
use crate::results::ResultsFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// The fuzz binary that left the artifacts, from the same build
    #[arg(long, value_name = "FUZZ_BINARY")]
    target: PathBuf,
    /// libFuzzer's artifacts, or folders of them
    #[arg(required = true, value_name = "ARTIFACT")]
    artifacts: Vec<PathBuf>,
    #[command(flatten)]
    campaign: CampaignFlags,
    #[command(flatten)]
    results: ResultsFlags,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let campaign = arguments.campaign.campaign(Validator::built_in())?;
    arguments.results.check()?;
    let summary = triage(
        &FuzzTarget::new(&arguments.target),
        &arguments.artifacts,
        &campaign,
    )?;
    arguments.results.give(&summary, || (&summary).into())?;
    Ok(Status::from(&summary.conclusion))
}
