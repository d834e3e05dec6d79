//! What stored findings are tried on.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use spirv_morph::campaign::Recheck;
use spirv_morph::consumer::{Consumer, FuzzTarget};

use crate::device::{device_name, vulkan};
use crate::error::Error;
use crate::flags::seconds;
use crate::recipes::RecipeFlags;
use crate::supervisor::wind_down_on_signal;
use crate::terminal::observe;

#[derive(clap::Args)]
pub struct StoredFlags {
    /// A fuzz binary to try them on
    #[arg(long, value_name = "FUZZ_BINARY", conflicts_with_all = ["command", "recipe", "device"])]
    target: Option<PathBuf>,
    /// Try them on this Vulkan device, named as for hunt [default: each finding's own]
    #[arg(long, value_name = "DEVICE", value_parser = device_name, conflicts_with = "command")]
    device: Option<String>,
    /// Run the programs that the findings name, though no run of yours wrote them there. Without
    /// it they are only shown
    #[arg(long, conflicts_with_all = ["command", "recipe", "device", "target"])]
    allow_stored_programs: bool,
    /// An installed spirv-val, to judge outputs with
    #[arg(long, value_name = "PROGRAM")]
    validator: Option<PathBuf>,
    /// How long one run may take [default: as when each was found]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    recipe: RecipeFlags,
    /// The program to try them on, as for hunt [default: the command that each finding holds]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl StoredFlags {
    pub fn with_recheck<T>(
        &self,
        work: impl FnOnce(&Recheck) -> Result<T, spirv_morph::campaign::Error>,
    ) -> Result<T, Error> {
        let (device, target) = (
            vulkan(self.device.as_deref())?,
            self.target.as_ref().map(FuzzTarget::new),
        );
        let (command, profile) = self.recipe.command_even_if_missing(&self.command)?;
        let named: [Option<&dyn Consumer>; 3] = [
            target.as_ref().map(|it| it as _),
            command.as_ref().map(|it| it as _),
            self.device.as_ref().map(|_| &device as _),
        ];
        let mut recheck = Recheck::default();
        recheck.consumer = named.into_iter().flatten().next();
        recheck.device = Some(&device);
        recheck.profile = profile;
        (recheck.validator, recheck.timeout) = (self.validator.clone(), self.timeout);
        recheck.allows_stored_programs = self.allow_stored_programs;
        recheck.jobs = self.jobs.unwrap_or(recheck.jobs);
        (recheck.cancel, recheck.observer) = (wind_down_on_signal(), &observe);
        Ok(work(&recheck)?)
    }
}
