//! A copy of a finding that is small enough for a repository.

use std::path::{Path, PathBuf};

use super::allowed::Programs;
use super::finding::Finding;
use super::investigate::find_cause;
use super::ledger::Folder;
use super::recheck::Recheck;
use super::refine::refine;
use crate::consumer::error::{Error, InFile};
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Sets, Specimen, stand_in};
use crate::judge::cause::Detour;
use crate::judge::{Case, FaultClass};
use crate::module::Sequence;

impl Recheck<'_> {
    /// Writes a finding anew, with its smallest module as the original and no steps. It is run,
    /// reduced and named again, and keeps the signatures that its cause has gone by.
    ///
    /// Gives the new folder: `out`, or if that is taken, `out` with a number after it.
    pub fn keep(&self, folder: &Path, out: &Path) -> Result<PathBuf, Error> {
        let found = Finding::read(folder)?;
        let mut kept = self.with_subject(folder, &found, |subject| {
            let versions = subject.consumer.identify(subject.conditions).versions;
            let anew = |it: &Finding| {
                let finding = from_smallest(it, subject, &versions)?;
                finding
                    .ok_or("its module does not fail as it did")
                    .in_file(folder)
            };
            let kept = anew(&found)?;
            match kept.reduced {
                Some(_) => anew(&kept),
                None => Ok(kept),
            }
        })?;
        kept.case.name = format!(
            "reduced from {}",
            found.case.name.trim_start_matches("reduced from ")
        );
        let record = &found.record;
        let earlier = found.names_its_cause().then_some(&record.signature);
        for signature in earlier.into_iter().chain(&record.aliases) {
            if signature != kept.signature() && !kept.record.aliases.contains(signature) {
                kept.record.aliases.push(signature.clone());
            }
        }
        let out = std::path::absolute(out).in_file(out)?;
        let parent = Folder::open(out.parent().unwrap_or(&out))?;
        // Without this it is only asked about before it is run.
        drop(Programs::vouch_for(&kept));
        parent.add(&kept, out)
    }
}

/// None if the smallest module shows no fault like the finding's.
fn from_smallest(
    found: &Finding,
    subject: Subject,
    versions: &[String],
) -> Result<Option<Finding>, Error> {
    let (module, wanted) = match &found.reduced {
        Some(reduced) => (reduced, found.record.reduced_fault.as_ref()),
        None => (&found.variant, None),
    };
    let wanted = wanted.unwrap_or(found.fault());
    let original = stand_in(&found.case.without_facts().original, module)?;
    let case = &Case {
        settings: found.case.settings.clone(),
        ..Case::new(&found.case.name, original, Sequence::default())
    };
    let sets = match found.reduced_sets() {
        // The inputs of a crash were those of a larger module.
        Sets::Stored(_) if wanted.class != FaultClass::WrongResult && found.reduced.is_some() => {
            Sets::Drawn(0)
        }
        sets => sets,
    };
    let specimen = Specimen {
        case,
        module,
        is_whole: true,
        artifact: &found.artifact,
        sets,
    };
    let Response::Failed(fault) = subject.try_for(specimen, Some(wanted))? else {
        return Ok(None);
    };
    // Another consumer has other names for its stages.
    let are_wrong = [fault.class, wanted.class] == [FaultClass::WrongResult; 2];
    let is_renamed = fault.class == FaultClass::Crash && wanted.class == fault.class;
    if !are_wrong && !is_renamed && !wanted.recurs_as(&fault) {
        return Ok(None);
    }
    let mut finding = Finding::new(subject, specimen, fault, versions);
    refine(&mut finding, &Detour::round([]), subject, versions)?;
    find_cause(&mut finding, subject, true)?;
    Ok(Some(finding))
}
