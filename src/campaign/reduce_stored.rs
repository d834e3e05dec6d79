//! Reducing the findings in a folder, after the campaign that left them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::blame::blame;
use super::finding::Finding;
use super::ledger::{Folder, Predecessor};
use super::recheck::Recheck;
use super::reduce::{Reduced, obstacle, reduce_saving};
use crate::consumer::error::{Error, InFile};
use crate::consumer::subject::Subject;
use crate::system::jobs::{self, locked};
use crate::system::wording::one_line;

/// Each finding's folder, with how far it was reduced or why it was not. It displays as the command
/// prints it.
#[derive(Clone, Debug)]
pub struct Reductions(pub Vec<(PathBuf, Result<Reduced, String>)>);

impl Recheck<'_> {
    /// Reduces a finding, or each one in or below a folder, with the programs that [`Self::run`]
    /// would run. `max_runs` is for each; by default it is a campaign's allowance.
    ///
    /// A finding is written anew with each improvement. Its earlier files move to `earlier/` within it.
    pub fn reduce(&self, folder: &Path, max_runs: Option<usize>) -> Result<Reductions, Error> {
        let folders = Finding::list(folder)?;
        if folders.is_empty() {
            return Err("there is no finding in it").in_file(folder);
        }
        let writing = Mutex::new(());
        let reduce = |folder: &Path, mut finding: Finding, subject: Subject| {
            let state = |it: &Finding| {
                let inputs = it.record.reduced_fault.as_ref().map(|it| it.inputs.clone());
                (it.reduced.clone(), inputs)
            };
            let (before, mut predecessor) = (state(&finding), Predecessor::Keep);
            let path = folder.canonicalize().in_file(folder)?;
            let mut save = |finding: &Finding| {
                let _writing = locked(&writing);
                let campaign = Folder::open(path.parent().unwrap_or(&path))?;
                let predecessor = std::mem::replace(&mut predecessor, Predecessor::Delete);
                campaign.replace(finding, &path, predecessor)
            };
            let gone = || Error::Usage("its module does not fail as it did".into());
            let reduced = reduce_saving(&mut finding, subject, max_runs, &[], &mut save)?;
            let reduced = reduced.ok_or_else(gone)?;
            if state(&finding) != before {
                match blame(&mut finding, subject) {
                    Ok(()) | Err(Error::Cancelled) => save(&finding)?,
                    Err(error) => return Err(error),
                }
            }
            Ok(reduced)
        };
        let outcome = |folder: &PathBuf| {
            let finding = Finding::read(folder)?;
            obstacle(&finding).map_or(Ok(()), |why| Err(Error::Usage(why.into())))?;
            self.with_subject(folder, &finding, |it| reduce(folder, finding.clone(), it))
        };
        // Once cancelled, each that is left says so at once, and those that are done are told of.
        let outcomes = jobs::map(&folders, self.jobs, &Default::default(), |folder| {
            Ok::<_, Error>(outcome(folder).map_err(one_line))
        })?;
        Ok(Reductions(folders.into_iter().zip(outcomes).collect()))
    }
}

impl Reductions {
    /// Whether each finding was reduced to the end.
    pub fn are_minimal(&self) -> bool {
        let mut outcomes = self.0.iter();
        outcomes.all(|it| it.1.as_ref().is_ok_and(|it| it.is_minimal))
    }
}

impl fmt::Display for Reductions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(folder, outcome)| {
            let (word, detail) = match outcome {
                Ok(reduced) if reduced.is_minimal => ("reduced", reduced.to_string()),
                Ok(reduced) => ("stopped early", reduced.to_string()),
                Err(why) => ("not reduced", why.clone()),
            };
            writeln!(f, "{word:15}{}\n{:15}{detail}", folder.display(), "")
        })
    }
}
