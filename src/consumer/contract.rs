//! The trait that all consumers share, and its implementation for closures.

use super::description::{Description, Identity};
use super::trial::{Conditions, Stop, Trial};
use crate::engine::Profile;
use crate::judge::Fault;
use crate::judge::panics::catch;

/// Something that reads SPIR-V and may get it wrong.
///
/// Any `Fn(&[u32]) -> Result<Vec<u32>, Fault>` is one, as is one that gives `()` because it writes
/// no SPIR-V. A panic in it is a crash. It runs in this process, so no limit of time or memory can
/// stop it, and a signal ends the campaign.
pub trait Consumer: Sync {
    /// Works on [`Trial::module`], and passes each module that comes of it to [`Trial::judge`].
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop>;

    /// What findings call it. A campaign is only resumed with a consumer of the same description.
    fn describe(&self) -> Description {
        Description::named("a function")
    }

    /// What tells this build of it from another. It is asked once in a run.
    fn identify(&self, _conditions: &Conditions) -> Identity {
        Identity::default()
    }

    /// What it knows by itself that it supports, as a device does by its features. A hunt
    /// synthesises nothing beyond that. By default all.
    fn profile(&self, _conditions: &Conditions) -> Profile {
        Profile::default()
    }

    /// The passes that [`Self::consume`] runs, in order. A finding then names the first that goes
    /// wrong. By default none are told.
    fn passes(&self) -> Vec<String> {
        Vec::new()
    }

    /// As [`Self::consume`], with only these of [`Self::passes`]: the first few, one, or none.
    /// Implement both or neither.
    fn consume_with_passes(&self, _passes: &[String], trial: &mut Trial) -> Result<(), Stop> {
        self.consume(trial)
    }
}

/// What a function made of a module: SPIR-V, from a `Vec<u32>`, or nothing to judge, from `()`.
#[derive(Clone, Debug)]
pub struct Output(Option<Vec<u32>>);

impl From<Vec<u32>> for Output {
    fn from(words: Vec<u32>) -> Self {
        Self(Some(words))
    }
}

impl From<()> for Output {
    fn from((): ()) -> Self {
        Self(None)
    }
}

impl<F, O> Consumer for F
where
    F: Fn(&[u32]) -> Result<O, Fault> + Sync,
    O: Into<Output>,
{
    fn consume(&self, trial: &mut Trial) -> Result<(), Stop> {
        match catch(|| self(trial.module()))??.into() {
            Output(Some(words)) => trial.judge(&words),
            Output(None) => Ok(()),
        }
    }
}
