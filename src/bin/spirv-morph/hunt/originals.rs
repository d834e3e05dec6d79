//! The originals of a hunt: those that the consumer handles well as they are.

use std::num::NonZeroUsize;
use std::path::Path;

use spirv_morph::{Case, Corpus, Profile, Sequence};

use crate::error::{Error, InFile, one_line};
use crate::finding::Campaign;
use crate::input::{ModuleOptions, is_dash, name_of};
use crate::output::counted;
use crate::subject::{Subject, Trial};
use crate::{donors, jobs};

const MOST_REASON_CHARACTERS: usize = 300;

pub fn load(path: Option<&Path>, options: &ModuleOptions) -> Result<Corpus, Error> {
    let is_one_module = |path: &&Path| {
        let is_named_so = path
            .extension()
            .is_some_and(|it| it == "spv" || it == "spvasm");
        is_dash(path) || !path.is_dir() && (is_named_so || options.facts.is_some())
    };
    if let Some(path) = path.filter(is_one_module) {
        let name = name_of(path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        return Ok([(name.into_owned(), options.load(path)?)]
            .into_iter()
            .collect());
    }
    if options.facts.is_some() {
        return Err(Error::Usage(
            "--facts needs a --corpus of one module".into(),
        ));
    }
    let validator = options.validator();
    let warn = |text: &str| eprintln!("warning: {text}");
    let corpus = match path {
        Some(path) => donors::load(path, &validator, &warn)?,
        None => Corpus::built_in(),
    };
    let kept = corpus.iter().filter_map(|(name, shader)| {
        let mut shader = shader.clone();
        if let Some(environment) = options.target_env {
            let verdict = validator.validate(&shader.to_words(), environment);
            verdict
                .in_file(name)
                .inspect_err(|error| warn(&format!("leaving out {}", one_line(error))))
                .ok()?;
            shader = shader.with_environment(environment);
        }
        Some((name.to_owned(), shader))
    });
    Ok(kept.collect())
}

enum Objection {
    Unsupported(String),
    Fails(String),
}

/// Runs each original, and reports and drops those that are unsupported or already fail.
pub fn screen(
    corpus: &Corpus,
    profile: &Profile,
    subject: &Subject,
    campaign: &Campaign,
    jobs: NonZeroUsize,
) -> Result<Vec<Case>, Error> {
    let cases = corpus
        .iter()
        .map(|(name, it)| Case::new(name, it.clone(), Sequence::default()));
    let cases = Vec::from_iter(cases);
    let objections = jobs::map(&cases, jobs, |case| {
        if let Err(reason) = profile.admits(&case.original) {
            return Ok(Some(Objection::Unsupported(reason.to_string())));
        }
        Ok(match subject.try_module(case, &case.original.to_words())? {
            Trial::Accepted(_) => None,
            Trial::Unsupported(reason) => Some(Objection::Unsupported(reason)),
            Trial::Failed(fault) => Some(Objection::Fails(format!(
                "{}: {}",
                fault.class,
                fault.without_warnings()
            ))),
        })
    })?;
    let (mut kept, mut dropped, mut unsupported) = (Vec::new(), Vec::new(), 0);
    let short =
        |text: &str| String::from_iter(one_line(&text).chars().take(MOST_REASON_CHARACTERS));
    for (case, objection) in cases.into_iter().zip(objections) {
        match objection {
            None => kept.push(case),
            Some(Objection::Unsupported(reason)) => {
                unsupported += 1;
                dropped.push((case.name, format!("unsupported: {}", short(&reason))));
            }
            Some(Objection::Fails(reason)) => {
                eprintln!(
                    "warning: leaving out {}, which already fails: {}",
                    case.name,
                    short(&reason)
                );
                dropped.push((case.name, short(&reason)));
            }
        }
    }
    let first = dropped
        .first()
        .map(|(name, reason)| format!("; {name}: {reason}"));
    if kept.is_empty() {
        return Err(Error::Usage(format!(
            "no original is accepted{}",
            first.unwrap_or_default()
        )));
    }
    let failing = dropped.len() - unsupported;
    eprintln!(
        "{}; left out: {failing} failing, {unsupported} unsupported",
        counted(kept.len(), "original")
    );
    campaign.state().dropped = dropped;
    Ok(kept)
}
