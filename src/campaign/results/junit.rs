//! Results as JUnit XML: a test case for each finding, and one for the run itself.

use maud::{PreEscaped, html};

use super::{Entry, Outcome, Results};
use crate::campaign::document::markdown;
use crate::system::wording::printable;

struct Case {
    /// With `name`, what a CI system knows it by from one run to the next.
    class: String,
    name: String,
    /// None if it is skipped.
    outcome: Option<Outcome>,
    message: String,
    text: String,
}

impl Case {
    /// Two findings may have one cause, outside a campaign, and then only their folders differ.
    fn of(entry: &Entry, is_of_campaign: bool) -> Self {
        let state = [entry.state.words()]
            .into_iter()
            .chain(entry.detail.as_deref());
        let folder = entry.folder_name();
        let account = entry.account().map(|it| markdown(&it));
        Self {
            class: (folder.clone().filter(|_| !is_of_campaign)).unwrap_or("findings".into()),
            name: entry.name(),
            outcome: entry.state.outcome(),
            message: Vec::from_iter(state).join(": "),
            text: Vec::from_iter(folder.into_iter().chain(account)).join("\n\n"),
        }
    }
}

impl Results {
    /// A finding that fails the run is a failure, with its report, and a known one is skipped.
    /// What could not be told is an error.
    pub fn to_junit(&self) -> String {
        let entries = self.findings.iter();
        let mut cases = Vec::from_iter(entries.map(|it| Case::of(it, self.campaign.is_some())));
        // The file must fail whenever the run does, though no finding may say why.
        let is_told = cases.iter().any(|it| it.outcome == Some(self.outcome));
        cases.push(Case {
            class: "spirv-morph".into(),
            name: "the run".into(),
            outcome: Some(if is_told {
                Outcome::Clear
            } else {
                self.outcome
            }),
            message: self.reason.as_ref().unwrap_or(&self.headline).clone(),
            text: self.remarks.join("\n"),
        });
        let count = |outcome| cases.iter().filter(|it| it.outcome == outcome).count();
        let xml = html! {
            (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
            testsuites {
                testsuite name="spirv-morph" tests=(cases.len())
                    failures=(count(Some(Outcome::Found)))
                    errors=(count(Some(Outcome::Inconclusive)))
                    skipped=(count(None)) {
                    "\n"
                    @for case in &cases {
                        testcase classname=(case.class) name=(case.name) {
                            @match case.outcome {
                                Some(Outcome::Found) => failure message=(case.message) { (case.text) },
                                Some(Outcome::Inconclusive) => error message=(case.message) { (case.text) },
                                Some(Outcome::Clear) => system-out { (case.text) },
                                None => skipped message=(case.message) {},
                            }
                        }
                        "\n"
                    }
                }
            }
            "\n"
        };
        // XML has no way to write these, or most control characters.
        printable(&xml.0).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
    }
}
