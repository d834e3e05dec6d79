//! Results as a summary for a CI system's page, or for a comment on a change.

use super::{Entry, Results};
use crate::campaign::document::{Language, Part, Text, markdown};
use crate::system::wording::counted;

/// GitHub drops a step's summary of more than 1 MiB.
const MAX_REPORT_BYTES: usize = 512 << 10;

fn row(entry: &Entry) -> Vec<Text> {
    let quoted = |it: Option<&String>| it.map(Text::quoted).unwrap_or_default();
    let number = |it: Option<u64>| it.map(Text::plain).unwrap_or_default();
    let state = Text::plain(entry.state.words()).words(if entry.flaky { ", flaky" } else { "" });
    let state = entry
        .detail
        .iter()
        .fold(state, |text, it| text.words(": ").code(it));
    vec![
        state,
        entry.cause.as_ref().map(Text::quoted).unwrap_or_default(),
        quoted(entry.pass.as_ref().or(entry.stage.as_ref())),
        number(entry.seen),
        number(entry.instructions),
        quoted(entry.folder_name().as_ref()),
    ]
}

impl Results {
    /// A table of the findings, and the report of each that fails the run, folded.
    pub fn to_markdown(&self) -> String {
        let mut parts = vec![Part::Title(
            Text::plain("spirv-morph: ").words(&self.headline),
        )];
        if !self.findings.is_empty() {
            let head = ["State", "Cause", "Where", "Seen", "Instructions", "Folder"];
            let head = [Vec::from(head.map(Text::plain))].into_iter();
            parts.push(Part::Table(
                head.chain(self.findings.iter().map(row)).collect(),
            ));
        }
        if !self.remarks.is_empty() {
            parts.push(Part::Listing(Language::Plain, self.remarks.join("\n")));
        }
        let (mut text, mut left_out) = (markdown(&parts), 0);
        for entry in &self.findings {
            let Some(account) = entry.account() else {
                continue;
            };
            match markdown(&[Part::Folded(entry.name(), account)]) {
                report if text.len() + report.len() > MAX_REPORT_BYTES => left_out += 1,
                report => text += &format!("\n{report}"),
            }
        }
        if left_out > 0 {
            text += &format!(
                "\nThere is no room here for {}.\n",
                counted(left_out, "report")
            );
        }
        text
    }
}
