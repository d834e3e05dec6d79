//! Rechecking a folder of findings.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::allowed::Programs;
use super::fate::{Fate, fate_of};
use super::finding::Finding;
use super::options::{Event, Observer};
use super::summary::Conclusion;
use crate::consumer::description::StoredConsumer;
use crate::consumer::error::{Error, InFile};
use crate::consumer::subject::Subject;
use crate::consumer::{Cancel, Command, Consumer, FuzzTarget};
use crate::engine::Profile;
use crate::system::jobs;
use crate::system::wording::{counted, one_line};

/// Tells which findings a consumer still has.
#[derive(Clone)]
#[non_exhaustive]
pub struct Recheck<'a> {
    /// What to try them on. Then no program that they name is run. By default each is tried on its
    /// own consumer, if a run of this user's wrote that there.
    pub consumer: Option<&'a dyn Consumer>,
    /// The device for the findings of one, if `consumer` is not given.
    pub device: Option<&'a dyn Consumer>,
    /// What the consumer supports. A reduction adds nothing else to a module, and what this calls
    /// unsupported is so too, besides what was when each was found.
    pub profile: Profile,
    /// An installed spirv-val, in place of the one that each was found with.
    pub validator: Option<PathBuf>,
    /// In place of each one's time limit.
    pub timeout: Option<Duration>,
    /// Whether to run the programs that findings name, whoever wrote them there.
    pub allows_stored_programs: bool,
    /// How many are tried at once: by default one for each core.
    pub jobs: NonZeroUsize,
    /// What ends the work early.
    pub cancel: Cancel,
    /// By default nobody hears.
    pub observer: Observer<'a>,
}

/// The folder and the fate of each finding, by name. It displays as the command prints it.
#[derive(Clone, Debug)]
pub struct Rechecked(pub Vec<(PathBuf, Fate)>);

impl Default for Recheck<'_> {
    fn default() -> Self {
        Self {
            consumer: None,
            device: None,
            profile: Profile::default(),
            validator: None,
            timeout: None,
            allows_stored_programs: false,
            jobs: jobs::one_per_core(),
            cancel: Cancel::default(),
            observer: &|_| {},
        }
    }
}

impl Recheck<'_> {
    /// Rechecks a finding, or each one in or below a folder.
    pub fn run(&self, folder: &Path) -> Result<Rechecked, Error> {
        let folders = Finding::list(folder)?;
        if folders.is_empty() {
            return Err("there is no finding in it").in_file(folder);
        }
        // One that cannot be checked does not keep the others from it.
        let fates = jobs::map(
            &folders,
            self.jobs,
            &self.cancel.child(),
            |folder| match self.recheck(folder) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                fate => Ok(fate.unwrap_or_else(|error| Fate::NotChecked(one_line(error)))),
            },
        )?;
        Ok(Rechecked(folders.into_iter().zip(fates).collect()))
    }

    fn recheck(&self, folder: &Path) -> Result<Fate, Error> {
        let finding = Finding::read(folder)?;
        self.with_subject(folder, &finding, |subject| fate_of(&finding, subject))
    }

    /// Works with the consumer that a finding is to be tried on. It is an error if none may run.
    pub(super) fn with_subject<T>(
        &self,
        folder: &Path,
        finding: &Finding,
        work: impl FnOnce(Subject) -> Result<T, Error>,
    ) -> Result<T, Error> {
        for refused in finding.case.original.refused_facts() {
            let warning = format!("{}: {refused}", folder.join("original.facts").display());
            (self.observer)(Event::Warning(&warning));
        }
        if let Some(consumer) = self.consumer {
            return self.with_consumer(finding, consumer, None, work);
        }
        let programs = Programs::to_recheck(finding);
        let own_directory = programs.own_directory();
        if own_directory.is_none() && programs.are_any() {
            if !self.allows_stored_programs {
                return Err(Error::Usage(format!(
                    "it names {programs}, which no run of yours wrote there; name a command, or allow that with --allow-stored-programs"
                )));
            }
            (self.observer)(Event::Note(&format!(
                "{}: running {programs}",
                folder.display()
            )));
        }
        let directory = programs
            .description
            .directory
            .map(|it| it.0)
            .or(own_directory);
        let consumer: &dyn Consumer = match programs.description.consumer {
            StoredConsumer::Command(pipeline) => &Command::stored(pipeline, directory),
            StoredConsumer::Target { binary } => &FuzzTarget::stored(binary.0, directory),
            StoredConsumer::Vulkan => self
                .device
                .ok_or(Error::Usage("it needs a device".into()))?,
            StoredConsumer::InProcess(name) => {
                return Err(Error::Usage(format!(
                    "it was found in {name}; name a consumer"
                )));
            }
        };
        self.with_consumer(finding, consumer, programs.validator.as_deref(), work)
    }

    fn with_consumer<T>(
        &self,
        finding: &Finding,
        consumer: &dyn Consumer,
        stored_validator: Option<&Path>,
        work: impl FnOnce(Subject) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (setup, validator) = (
            &finding.record.setup,
            self.validator.as_deref().or(stored_validator),
        );
        let mut conditions = setup.conditions(validator);
        conditions.timeout = self.timeout.unwrap_or(conditions.timeout);
        conditions.cancel = self.cancel.clone();
        conditions.policy = conditions.policy.with_profile(&self.profile);
        work(Subject {
            consumer,
            conditions: &conditions,
        })
    }
}

impl Fate {
    /// Its heading in a list.
    fn word(&self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::StillFailing => "still failing",
            Self::Changed(_) | Self::Unsupported(_) => "changed",
            Self::NotChecked(_) => "not checked",
        }
    }
}

impl Rechecked {
    fn count(&self, word: &str) -> usize {
        self.0
            .iter()
            .filter(|(_, fate)| fate.word() == word)
            .count()
    }

    pub(super) fn counts(&self) -> String {
        let words = ["fixed", "still failing", "changed", "not checked"];
        let counts = words.into_iter().map(|it| (self.count(it), it));
        let counts = counts.filter(|&it| it != (0, "not checked"));
        Vec::from_iter(counts.map(|(count, word)| format!("{count} {word}"))).join(", ")
    }

    /// Clear only if every finding is fixed.
    pub fn conclusion(&self) -> Conclusion {
        let unchecked = self
            .0
            .iter()
            .filter(|it| matches!(it.1, Fate::NotChecked(_)))
            .count();
        let fixed = self.0.iter().filter(|it| it.1 == Fate::Fixed).count();
        match unchecked {
            _ if fixed + unchecked < self.0.len() => Conclusion::Found,
            0 => Conclusion::Clear,
            _ => Conclusion::Inconclusive(format!(
                "{} could not be checked",
                counted(unchecked, "finding")
            )),
        }
    }
}

impl fmt::Display for Rechecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (folder, fate) in &self.0 {
            writeln!(f, "{:15}{}", fate.word(), folder.display())?;
            match fate {
                Fate::Fixed | Fate::StillFailing => {}
                Fate::NotChecked(why) => writeln!(f, "{:15}{why}", "")?,
                _ => writeln!(f, "{:15}{fate}", "")?,
            }
        }
        writeln!(f, "{}", self.counts())
    }
}
