//! Trying each original as it is. One that fails is a failure like any other.

use crate::campaign::ledger::{Dossier, Ledger, Source};
use crate::campaign::tally::{Entry, Tally};
use crate::consumer::Error;
use crate::consumer::subject::{Response, Subject, empty_shader};
use crate::consumer::trial::{Sets, Specimen};
use crate::engine::{Corpus, Profile};
use crate::judge::{Case, Fault, FaultClass};
use crate::module::Sequence;
use crate::system::jobs;
use crate::system::wording::{counted, one_line};

const MOST_REASON_CHARACTERS: usize = 300;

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

/// Gives the originals that are fit for variants, and the failures that wait to be settled.
pub fn screen(
    corpus: &Corpus,
    profile: &Profile,
    ledger: &Ledger,
) -> Result<(Vec<Case>, Vec<Dossier>), Error> {
    let (campaign, subject) = (ledger.campaign, ledger.subject);
    let originals = Vec::from_iter(corpus.iter().map(|(name, it)| Original::new(name, it)));
    let responses = jobs::map(
        &originals,
        campaign.jobs,
        &campaign.conditions.cancel,
        |it| match profile.admits(&it.case.original) {
            Ok(()) => subject.try_on(it.specimen()),
            Err(reason) => Ok(Response::Unsupported(reason.to_string())),
        },
    )?;
    check_command(&responses, subject)?;

    let (mut kept, mut pending, mut dropped, mut tally) =
        (Vec::new(), Vec::new(), Vec::new(), Tally::default());
    ledger.state().original_counts.clear();
    // The first to show a signature is the one that is kept, so the smallest go first.
    let mut tried = Vec::from_iter(originals.iter().zip(responses).enumerate());
    tried.sort_by_key(|(_, (original, _))| original.words.len());
    for (place, (original, response)) in tried {
        let (entry, objection) = match response {
            Response::Accepted(checks) => (Entry::from(&checks), None),
            Response::Unsupported(reason) => {
                (Entry::Unsupported, Some(format!("unsupported: {reason}")))
            }
            Response::Failed(fault) => match subject.objection_to(original.specimen())? {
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
    kept.sort_by_key(|it| it.0);
    dropped.sort();
    campaign.note(format_args!(
        "{}: {tally}",
        counted(tally.tried, "original")
    ));
    if let (true, Some((name, reason))) = (kept.is_empty(), dropped.first()) {
        campaign.warn(format_args!(
            "no original is left to make variants of; {name}: {reason}"
        ));
    }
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
/// that is no fault of the compiler's.
fn check_command(responses: &[Response], subject: Subject) -> Result<(), Error> {
    let is_refusal = |it: &Fault| {
        it.class == FaultClass::Rejection
            || it.class == FaultClass::InvalidOutput && it.output.is_empty()
    };
    let mut tried = responses
        .iter()
        .filter(|it| !matches!(it, Response::Unsupported(_)));
    let Some(Response::Failed(first)) = tried.next() else {
        return Ok(());
    };
    let is_alike = |it: &Response| matches!(it, Response::Failed(fault) if first.resembles(fault));
    if !is_refusal(first) || !tried.all(is_alike) {
        return Ok(());
    }
    match is_alike(&subject.try_on(Original::new("", &empty_shader()?).specimen())?) {
        true => Err(Error::Usage(format!(
            "the command refuses every module alike, even an empty shader, so check its words: {}",
            shortened(&first.without_warnings())
        ))),
        false => Ok(()),
    }
}
