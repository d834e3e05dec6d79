//! Naming the first pass that goes wrong, and keeping what each stage wrote.
//!
//! The passes are never run one by one, as a fault may rest on what an earlier pass left in the
//! compiler's memory. A search by halves runs the first so many of them together.

use std::collections::BTreeMap;

use super::finding::Finding;
use super::finding::record::Repeatability;
use super::finding::trail::{AFTER_PASS, BEFORE_PASS, Trail};
use crate::consumer::pipeline::Pipeline;
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Sets, Specimen, Traces};
use crate::consumer::{Command, Error};
use crate::ir::{bytes_from_words, words_from_bytes};
use crate::judge::{Fault, FaultClass};

/// Works on the finding's smallest module, and sets its record's `pass` and `trail`. Both stay
/// empty where nothing can be shown. Only programs that `subject` names are run.
pub fn blame(finding: &mut Finding, subject: Subject) -> Result<(), Error> {
    (finding.record.pass, finding.record.trail) = (None, Trail::default());
    let description = subject.consumer.describe();
    let has_parts = match description.pipeline() {
        Some(pipeline) => pipeline.has_parts(),
        None => !subject.consumer.passes().is_empty() || told_command(finding.fault()).is_some(),
    };
    if !has_parts {
        return Ok(());
    }
    let without_facts = finding.case.without_facts();
    let mut specimen = finding.specimen();
    if let Some(module) = &finding.reduced {
        (specimen.case, specimen.module) = (&without_facts, module);
        (specimen.is_whole, specimen.sets) = (false, finding.reduced_sets());
    }
    // A pass that changes the meaning does not excuse another for any other fault.
    if finding.fault().class != FaultClass::WrongResult && description.pipeline().is_some() {
        specimen.sets = Sets::Stored(&[]);
    }
    let (response, traces) = subject.trace(specimen, finding.fault(), None)?;
    let policy = &subject.conditions.policy;
    let fault = match response {
        Response::Failed(fault) if policy.are_alike(finding.fault(), &fault) => fault,
        _ => return Ok(()),
    };
    let mut trail = Trail::default();
    if description
        .pipeline()
        .is_some_and(|it| it.stages("").len() > 1)
    {
        for (stage, extension, bytes) in &traces.files {
            trail.keep(&Trail::name_of_output(*stage, extension), bytes.clone());
        }
    }
    // One lucky run would lead the search astray.
    let culprit = match finding.record.repeatability {
        Repeatability::Confirmed => culprit(subject, specimen, &fault, &traces)?,
        _ => None,
    };
    if let Some(mut culprit) = culprit {
        trail.keep(BEFORE_PASS, bytes_from_words(&culprit.before));
        if let Some(after) = &culprit.after {
            trail.keep(AFTER_PASS, bytes_from_words(after));
        }
        (culprit.fault.output, culprit.fault.inputs) = (Vec::new(), None);
        (culprit.fault.actual, culprit.fault.seed) = (None, None);
        (trail.pass_fault, trail.pass_command) = (Some(culprit.fault), culprit.command);
        finding.record.pass = Some(name_of(&culprit.pass));
    }
    finding.record.trail = trail;
    Ok(())
}

/// Each pass that a consumer runs, as a signature names it. Empty if they cannot be told.
pub fn passes_of(subject: Subject) -> Result<Vec<String>, Error> {
    let passes = match own_command(subject) {
        Some(command) => command.all_passes(subject.conditions)?,
        None => subject.consumer.passes(),
    };
    Ok(Vec::from_iter(passes.iter().map(|it| name_of(it))))
}

/// None if the consumer is no command.
fn own_command(subject: Subject) -> Option<Command> {
    let description = subject.consumer.describe();
    let directory = description.directory.clone().map(|it| it.0);
    Some(Command::stored(description.pipeline()?.clone(), directory))
}

/// The command that a fuzz target or a function says does the same, if it has passes to search.
fn told_command(fault: &Fault) -> Option<Pipeline> {
    let told = Pipeline::try_from(fault.command.clone()).ok();
    told.filter(Pipeline::runs_only_spirv_opt)
}

/// `--scalar-replacement=100` is the same pass whatever its limit, but `--pass=fold` names one.
fn name_of(pass: &str) -> String {
    let name = match pass.rsplit_once('=') {
        Some((name, limit)) if limit.parse::<u64>().is_ok() => name,
        _ => pass,
    };
    name.trim_start_matches('-').to_owned()
}

struct Culprit {
    pass: String,
    fault: Fault,
    before: Vec<u32>,
    after: Option<Vec<u32>>,
    /// With that pass alone, if it shows the fault.
    command: Option<Pipeline>,
}

/// `fault` and `traces` are those of a run of `subject` just now.
fn culprit(
    subject: Subject,
    specimen: Specimen,
    fault: &Fault,
    traces: &Traces,
) -> Result<Option<Culprit>, Error> {
    if let Some(command) = own_command(subject) {
        return culprit_in_command(&command, subject, specimen, fault, traces);
    }
    match told_command(fault).filter(|_| subject.consumer.passes().is_empty()) {
        Some(told) => {
            let command = Command::stored(told, None);
            // The program that stands in for it need not be installed.
            match culprit_in_command(&command, subject, specimen, fault, traces) {
                Err(Error::File { .. }) => Ok(None),
                culprit => culprit,
            }
        }
        None => Search::new(subject, specimen, fault).run(),
    }
}

fn culprit_in_command(
    command: &Command,
    subject: Subject,
    specimen: Specimen,
    fault: &Fault,
    traces: &Traces,
) -> Result<Option<Culprit>, Error> {
    let Some((part, first)) = command.part_at_fault(fault, subject.conditions)? else {
        return Ok(None);
    };
    let handed_on = traces.files.iter().rfind(|it| it.0 < first);
    let handed_on = handed_on.and_then(|it| words_from_bytes(&it.2).ok());
    let specimen = Specimen {
        module: handed_on.as_deref().unwrap_or(specimen.module),
        ..specimen
    };
    let subject = Subject {
        consumer: &part,
        ..subject
    };
    let mut culprit = Search::new(subject, specimen, fault).run()?;
    if let Some(culprit) = &mut culprit {
        // The part numbers its stages anew.
        culprit.fault.stage = None;
    }
    Ok(culprit)
}

/// How a run of the first so many passes ended.
struct Prefix {
    fault: Option<Fault>,
    module: Option<Vec<u32>>,
}

struct Search<'a> {
    subject: Subject<'a>,
    specimen: Specimen<'a>,
    wanted: &'a Fault,
    passes: Vec<String>,
    /// By their number of passes.
    prefixes: BTreeMap<usize, Prefix>,
}

impl<'a> Search<'a> {
    fn new(subject: Subject<'a>, specimen: Specimen<'a>, wanted: &'a Fault) -> Self {
        Self {
            subject,
            specimen,
            wanted,
            passes: subject.consumer.passes(),
            prefixes: BTreeMap::new(),
        }
    }

    fn try_passes(&self, passes: &[String], specimen: Specimen) -> Result<Prefix, Error> {
        let (response, traces) = self.subject.trace(specimen, self.wanted, Some(passes))?;
        let counts = |it: &Fault| {
            it.class != FaultClass::WrongResult || self.wanted.class == FaultClass::WrongResult
        };
        let fault = match response {
            Response::Failed(fault) => Some(fault).filter(counts),
            Response::Accepted(_) | Response::Unsupported(_) => None,
        };
        let module = traces.module;
        Ok(Prefix { fault, module })
    }

    fn prefix(&mut self, count: usize) -> Result<&Prefix, Error> {
        if !self.prefixes.contains_key(&count) {
            let prefix = self.try_passes(&self.passes[..count], self.specimen)?;
            self.prefixes.insert(count, prefix);
        }
        Ok(&self.prefixes[&count])
    }

    /// A number of passes whose fault `counts`, while that of one fewer does not. That of `most` does.
    fn boundary(&mut self, most: usize, counts: impl Fn(&Fault) -> bool) -> Result<usize, Error> {
        let (mut least, mut most) = (0, most);
        while least < most {
            let middle = least.midpoint(most);
            match self.prefix(middle)?.fault.as_ref().is_some_and(&counts) {
                true => most = middle,
                false => least = middle + 1,
            }
        }
        Ok(most)
    }

    fn run(mut self) -> Result<Option<Culprit>, Error> {
        let (class, policy) = (self.wanted.class, &self.subject.conditions.policy);
        let all = self.prefix(self.passes.len())?.fault.clone();
        // A program that stands in for a fuzz target has other words for the same crash.
        let is_the_same = |it: &Fault| match class {
            FaultClass::Rejection | FaultClass::InvalidOutput => policy.are_alike(self.wanted, it),
            _ => it.class == class,
        };
        let Some(wanted) = all.filter(is_the_same) else {
            return Ok(None);
        };
        let mut count = self.boundary(self.passes.len(), |it| policy.are_alike(&wanted, it))?;
        // A pass is not to blame for what it makes of a module that is already broken.
        if count > 0 && self.prefix(count - 1)?.fault.is_some() {
            count = self.boundary(count - 1, |_| true)?;
        }
        let (
            Some(place),
            Some(Prefix {
                fault: Some(fault),
                module: after,
            }),
        ) = (count.checked_sub(1), self.prefixes.remove(&count))
        else {
            return Ok(None);
        };
        let before = self.prefix(place)?.module.clone();
        let before = before.unwrap_or_else(|| self.specimen.module.to_vec());
        let pass = &self.passes[place..count];
        let specimen = Specimen {
            module: &before,
            is_whole: false,
            ..self.specimen
        };
        let description = self.subject.consumer.describe();
        let mut command = description
            .pipeline()
            .and_then(|it| it.with_passes(pass).ok());
        if command.is_some() {
            let alone = self.try_passes(pass, specimen)?.fault;
            command = command.filter(|_| alone.is_some_and(|it| policy.are_alike(&fault, &it)));
        }
        Ok(Some(Culprit {
            pass: pass[0].clone(),
            fault,
            before,
            after,
            command,
        }))
    }
}
