//! Trying each original as it is. One that fails is a failure like any other.

use super::remembered::{End, Remembered};
use crate::campaign::ledger::{Dossier, Ledger, Source};
use crate::campaign::tally::{Entry, Tally};
use crate::consumer::Error;
use crate::consumer::subject::{Response, empty_shader};
use crate::consumer::trial::{Sets, Specimen};
use crate::engine::{Corpus, Profile};
use crate::judge::{Case, Fault, FaultClass};
use crate::module::Sequence;
use crate::system::jobs;
use crate::system::wording::{counted, one_line};

const MOST_REASON_CHARACTERS: usize = 300;
const TOO_MANY_FOR_CHANCE: usize = 3;

struct Original {
    case: Case,
    words: Vec<u32>,
}

impl Original {
    fn new(name: &str, shader: &crate::module::Shader) -> Self {
        Self {
            case: Case::new(name, shader.clone(), Sequence::default()),
            words: shader.to_words(),
        }
    }

    fn specimen(&self) -> Specimen<'_> {
        Specimen {
            case: &self.case,
            module: &self.words,
            is_whole: true,
            artifact: &[],
            sets: Sets::Drawn(0),
        }
    }
}

enum Screened {
    Excluded(String),
    Ended(End),
    Failed(Fault),
}

impl From<Response> for Screened {
    fn from(response: Response) -> Self {
        match response {
            Response::Accepted(checks) => Self::Ended((Entry::from(&checks), None)),
            Response::Unsupported(reason) => Self::Ended(unsupported(&reason)),
            Response::Failed(fault) => Self::Failed(fault),
        }
    }
}

fn unsupported(reason: &str) -> End {
    (
        Entry::Unsupported,
        Some(shortened(&format!("unsupported: {reason}"))),
    )
}

/// Gives the originals that are fit for variants, and the failures that wait to be settled.
pub fn screen(
    corpus: &Corpus,
    profile: &Profile,
    ledger: &Ledger,
) -> Result<(Vec<Case>, Vec<Dossier>), Error> {
    let (campaign, subject) = (ledger.campaign, ledger.subject);
    let originals = Vec::from_iter(corpus.iter().map(|(name, it)| Original::new(name, it)));
    let mut remembered = Remembered::load(ledger);
    let responses = jobs::map(
        &originals,
        campaign.jobs,
        &campaign.conditions.cancel,
        |it| match (
            profile.admits(&it.case.original),
            remembered.end_of(&it.case.original),
        ) {
            (Err(reason), _) => Ok(Screened::Excluded(reason.to_string())),
            (Ok(()), Some(end)) => Ok(Screened::Ended(end)),
            (Ok(()), None) => subject.try_on(it.specimen()).map(Screened::from),
        },
    )?;
    check_command(&responses, ledger)?;

    let (mut kept, mut pending, mut dropped, mut tally) =
        (Vec::new(), Vec::new(), Vec::new(), Tally::default());
    ledger.state().original_counts.clear();
    // The first to show a signature is the one that is kept, so the smallest go first.
    let mut tried = Vec::from_iter(originals.iter().zip(responses).enumerate());
    tried.sort_by_key(|(_, (original, _))| original.words.len());
    for (place, (original, response)) in tried {
        let (entry, objection) = match response {
            Screened::Excluded(reason) => unsupported(&reason),
            Screened::Ended(end) => {
                remembered.note(&original.case.original, &end);
                end
            }
            Screened::Failed(fault) => match subject.objection_to(original.specimen())? {
                Some(error) => (
                    Entry::NotJudged("the original is not valid".into()),
                    Some(error.to_string()),
                ),
                None => {
                    let reason = format!("{}: {}", fault.class, fault.without_warnings());
                    // Its variants are tried without its trigger, which takes a reduction to learn.
                    let is_kept =
                        campaign.reduces && fault.is_reducible() && !fault.class.is_slow();
                    let (class, finding) =
                        (fault.class, ledger.finding(original.specimen(), fault));
                    let is_known = campaign
                        .conditions
                        .policy
                        .known
                        .contains(finding.signature());
                    pending.push(Dossier::new(finding, Source::Original { is_known }));
                    (
                        Entry::of_failure(class, is_known),
                        (!is_kept).then_some(reason),
                    )
                }
            },
        };
        tally.add(&entry);
        match objection {
            None => kept.push((place, original.case.clone())),
            Some(reason) => dropped.push((original.case.name.clone(), shortened(&reason))),
        }
    }
    remembered.save(ledger)?;
    kept.sort_by_key(|it| it.0);
    dropped.sort();
    campaign.note(format_args!(
        "{}: {tally}",
        counted(tally.tried, "original")
    ));
    let mut state = ledger.state();
    // A function may give nothing to compare.
    state.checks_meaning &= tally.passed == 0 || tally.compared + tally.not_judged > 0;
    (state.originals, state.dropped) = (tally, dropped);
    Ok((kept.into_iter().map(|it| it.1).collect(), pending))
}

fn shortened(text: &str) -> String {
    one_line(text)
        .chars()
        .take(MOST_REASON_CHARACTERS)
        .collect()
}

/// A command that refuses every original just as it refuses an empty shader has a wrong flag, and
/// that is no fault of the compiler's. Any other fault that all share may be either's.
fn check_command(responses: &[Screened], ledger: &Ledger) -> Result<(), Error> {
    let mut tried = responses.iter().filter(|it| {
        !matches!(
            it,
            Screened::Excluded(_) | Screened::Ended((Entry::Unsupported, _))
        )
    });
    let count = tried.clone().count();
    let Some(Screened::Failed(first)) = tried.next() else {
        return Ok(());
    };
    let is_alike = |it: &Screened| matches!(it, Screened::Failed(fault) if first.resembles(fault));
    if !tried.all(is_alike) {
        return Ok(());
    }
    let is_refusal = first.class == FaultClass::Rejection
        || first.class == FaultClass::InvalidOutput && first.output.is_empty();
    let (empty, words) = (
        Original::new("", &empty_shader()?),
        shortened(&first.without_warnings()),
    );
    if is_refusal && is_alike(&ledger.subject.try_on(empty.specimen())?.into()) {
        return Err(Error::Usage(format!(
            "the command refuses every module alike, even an empty shader, so check its words: {words}"
        )));
    }
    if count >= TOO_MANY_FOR_CHANCE {
        ledger.campaign.warn(format_args!(
            "all {count} originals fail alike, so the command looks wrong; {}: {words}",
            first.class
        ));
    }
    Ok(())
}
