//! What a campaign tells of itself: its totals, its page and its closing list.

use std::path::PathBuf;

use spirv_morph::FaultClass;

use super::{Campaign, Kept, PENDING, locked};
use crate::Status;
use crate::error::Error;
use crate::finding::page::{self, Entry};
use crate::finding::{Finding, Standing};
use crate::output::{counted, print, write_files};

impl Campaign {
    /// How many failures there were, and how many signatures.
    pub fn totals(&self) -> (u64, usize) {
        let state = self.state();
        (
            state
                .tried
                .saturating_sub(state.accepted + state.unsupported),
            state.counts.len(),
        )
    }

    fn summary(&self) -> String {
        let (failures, distinct) = self.totals();
        let state = self.state();
        let known = state
            .counts
            .keys()
            .filter(|it| self.known.contains(it))
            .count();
        let known = (known > 0).then(|| format!(", {known} of them known"));
        format!(
            "{} tried: {} accepted, {} unsupported, {}, {distinct} distinct{}",
            state.tried,
            state.accepted,
            state.unsupported,
            counted(failures as usize, "finding"),
            known.unwrap_or_default()
        )
    }

    pub(super) fn write_page(&self) -> Result<(), Error> {
        let (summary, kept) = (self.summary(), locked(&self.kept));
        let state = self.state();
        let mut entries = Vec::from_iter(kept.iter().map(|(signature, it)| Entry {
            folder: &it.folder,
            finding: &it.finding,
            count: state.counts.get(signature).copied().unwrap_or(1),
            details: &it.details,
        }));
        // The gravest first.
        entries.sort_by_key(|it| {
            (
                it.finding.record.fault.class != FaultClass::WrongResult,
                it.finding.record.fault.class,
            )
        });
        let page = page::page(&state.title, &summary, &entries, &state.dropped);
        write_files([(self.folder.join("index.html"), page.into_bytes())])
    }

    /// Saves all, lists the findings, and tells whether any is not known.
    pub fn finish(&self) -> Result<Status, Error> {
        self.save()?;
        self.write_page()?;
        let all = Finding::list(&self.folder)?;
        let is_pending = |it: &&PathBuf| {
            it.file_name()
                .is_some_and(|it| it.to_string_lossy().starts_with(PENDING))
        };
        let pending = all.iter().filter(is_pending).count();
        let mut text = format!("{}\n", self.summary());
        let mut is_any_new = pending > 0;
        for (
            signature,
            Kept {
                folder, finding, ..
            },
        ) in locked(&self.kept).iter()
        {
            let count = self.state().counts.get(signature).copied().unwrap_or(1);
            let is_known = self.known.contains(signature);
            is_any_new |= !is_known;
            let marks = [
                (finding.record.standing == Standing::Flaky, ", flaky"),
                (is_known, ", known"),
            ];
            text += &format!(
                "\n{signature}\n  seen {}, {}{}: {}\n",
                counted(count as usize, "time"),
                counted(finding.case.sequence.len(), "step"),
                String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1)),
                self.folder.join(folder).display()
            );
        }
        if pending > 0 {
            text += &format!(
                "\n{} not yet shrunk; run this again to go on\n",
                counted(pending, "finding")
            );
        }
        print(format_args!(
            "{text}\nSee {}\n",
            self.folder.join("index.html").display()
        ))?;
        Ok(if is_any_new {
            Status::Different
        } else {
            Status::Success
        })
    }
}
