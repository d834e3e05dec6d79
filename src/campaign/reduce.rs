//! Reducing a module on which a consumer fails: a user's own, or that of a finding.

use std::fmt;

use super::finding::Finding;
use super::finding::record::Repeatability;
use crate::consumer::description::StoredConsumer;
use crate::consumer::subject::{Response, Subject};
use crate::consumer::trial::{Sets, Specimen, stand_in};
use crate::consumer::{Conditions, Consumer, Error};
use crate::interpret::ROUND;
use crate::judge::cause::Trigger;
use crate::judge::reduce::{Answer, Meaning, Reducer, Test, instruction_count, sets_for};
use crate::judge::{Case, Fault, FaultClass, Inputs, Symptom};
use crate::module::{Sequence, Shader};
use crate::system::wording::{counted, one_line};

/// Each candidate that is still slow takes a whole limit.
const SLOW_RUNS: usize = 40;
/// One that passes mostly costs little, but may only just keep within the limit.
const RUNS_NEAR_A_LIMIT: usize = 200;
/// A wrong result is looked for on as many sets of inputs as the command `compare` tries.
const FIRST_ROUNDS: u64 = 4;
/// What a campaign spends on one finding at most.
const CAMPAIGN_RUNS: usize = 2500;

/// Makes a module small while a consumer fails on it in the same way.
///
/// The consumer is given only valid modules, and for a wrong result only those that are free of
/// undefined behaviour on the inputs that they are judged on.
///
/// ```
/// use spirv_morph::campaign::Reduce;
/// use spirv_morph::{Corpus, Fault, FaultClass};
///
/// let corpus = Corpus::built_in();
/// let (_, shader) = corpus.iter().next().unwrap();
/// let compile = |_: &[u32]| Err::<(), _>(Fault::new(FaultClass::Rejection, "no"));
/// let reduced = Reduce::default().run(shader, &compile, |_| Ok(()))?;
/// assert!(reduced.is_minimal && reduced.instructions() < 20);
/// # Ok::<(), spirv_morph::campaign::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reduce {
    /// How the consumer is run and judged. Cancelling gives the best module so far.
    pub conditions: Conditions,
    /// What shows a wrong result, if the inputs that are drawn for the module do not.
    pub inputs: Option<Inputs>,
    /// How many candidates the consumer is given at most. By default any number, but for a hang, a
    /// flood or a lack of memory 200, of which 40 may pass a limit.
    pub max_runs: Option<usize>,
}

/// The smallest module that was found to fail. It displays as a line that tells how far it came.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    /// It need not mean what the first module does, and has no facts.
    pub module: Vec<u32>,
    /// What the consumer does wrong with this one.
    pub fault: Fault,
    /// Whether the reduction ran to its end. Reducing the result, on its fault's inputs, then
    /// changes nothing.
    pub is_minimal: bool,
    /// How often the consumer was run.
    pub runs: usize,
    instructions_before: usize,
}

impl Reduced {
    fn starting_from(module: &[u32], fault: Fault) -> Self {
        Self {
            module: module.to_vec(),
            fault,
            is_minimal: false,
            runs: 1,
            instructions_before: instruction_count(module),
        }
    }

    /// How many the module has.
    pub fn instructions(&self) -> usize {
        instruction_count(&self.module)
    }
}

impl fmt::Display for Reduced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = counted(self.instructions_before, "instruction");
        let (after, runs) = (self.instructions(), counted(self.runs, "run"));
        write!(f, "{before} to {after} in {runs}")
    }
}

type Improved<'a> = &'a mut dyn FnMut(&Reduced) -> Result<(), Error>;

/// Asks a subject whether candidates show the wanted fault.
struct Search<'a> {
    subject: Subject<'a>,
    /// Its case has no facts.
    like: Specimen<'a>,
    wanted: &'a Fault,
    /// A candidate that has one of these might fail by another cause.
    shunned: &'a [Trigger],
    /// How many more candidates may pass a limit.
    slow_runs: usize,
    best: Reduced,
    improved: Improved<'a>,
    error: Option<Error>,
}

fn reducer<'a>(subject: Subject<'a>, case: &Case, fault: &Fault, runs: usize) -> Reducer<'a> {
    Reducer {
        validator: &subject.conditions.validator,
        environment: case.original.environment(),
        profile: &subject.conditions.policy.profile,
        meaning: Meaning::of(fault),
        max_tests: runs,
        cancel: &subject.conditions.cancel,
    }
}

/// How many candidates are run, and how many of those may pass a limit.
fn allowance(fault: &Fault, max_runs: Option<usize>, usual: usize) -> (usize, usize) {
    match max_runs {
        None if fault.class.is_slow() => (RUNS_NEAR_A_LIMIT, SLOW_RUNS),
        _ => (max_runs.unwrap_or(usual), usize::MAX),
    }
}

fn candidate<'a>(like: Specimen<'a>, module: &'a [u32], sets: &'a [Inputs]) -> Specimen<'a> {
    Specimen {
        module,
        is_whole: false,
        sets: match sets {
            [] => like.sets,
            _ => Sets::Stored(sets),
        },
        ..like
    }
}

impl Search<'_> {
    fn run(mut self, reducer: &Reducer) -> Result<Reduced, Error> {
        let Reduced { module, fault, .. } = self.best.clone();
        // Only a device needs inputs to crash on. Many a candidate never ends, and comparing the
        // meaning of its output would take longer than all else.
        if let StoredConsumer::Command(_) | StoredConsumer::InProcess(_) =
            self.subject.consumer.describe().consumer
        {
            self.like.sets = Sets::Stored(&[]);
        }
        let reduction = reducer.reduce(&module, fault.inputs.as_ref(), &mut self);
        self.best.is_minimal = reduction.map_err(Error::Validator)?;
        match self.error {
            None | Some(Error::Cancelled) => Ok(self.best),
            Some(error) => Err(error),
        }
    }

    fn try_on(&mut self, module: &[u32], sets: &[Inputs]) -> Result<Answer, Error> {
        if Trigger::is_any_in(self.shunned, module) {
            return Ok(Answer::Passes);
        } else if self.slow_runs == 0 {
            return Ok(Answer::Stop);
        }
        let specimen = candidate(self.like, module, sets);
        let response = self.subject.try_for(specimen, Some(self.wanted))?;
        self.best.runs += 1;
        let Response::Failed(fault) = response else {
            return Ok(Answer::Passes);
        };
        self.slow_runs -= usize::from(fault.class.is_slow());
        let is_alike = (self.subject.conditions.policy).are_alike(self.wanted, &fault);
        if !is_alike || !self.best.fault.symptom.may_become(fault.symptom) {
            return Ok(Answer::Passes);
        }
        (self.best.module, self.best.fault) = (module.to_vec(), fault);
        (self.improved)(&self.best)?;
        Ok(Answer::Fails(self.best.fault.inputs.clone()))
    }
}

impl Test for Search<'_> {
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer {
        self.try_on(module, sets).unwrap_or_else(|error| {
            self.error = Some(error);
            Answer::Stop
        })
    }

    fn is_endless(&self) -> bool {
        self.best.fault.symptom == Symptom::Endless
    }
}

impl Reduce {
    /// Finds how the consumer fails on a valid shader, and reduces that. `improved` hears of the
    /// shader itself, and of each better module or set of inputs; an error of its own ends the work.
    pub fn run(
        &self,
        shader: &Shader,
        consumer: &dyn Consumer,
        mut improved: impl FnMut(&Reduced) -> Result<(), Error>,
    ) -> Result<Reduced, Error> {
        let conditions = &self.conditions;
        let subject = Subject {
            consumer,
            conditions,
        };
        let case = &Case::new("", shader.clone(), Sequence::default());
        let first = Specimen {
            case,
            module: &shader.to_words(),
            is_whole: true,
            artifact: &[],
            sets: match self.inputs.as_slice() {
                [] => Sets::Drawn(0),
                given => Sets::Stored(given),
            },
        };
        if let Some(error) = subject.objection_to(first)? {
            return Err(Error::Validator(error));
        }
        let nothing = |why| Error::Usage(format!("there is no failure to reduce: {why}"));
        let (mut response, mut rounds) = (subject.try_on(first)?, 1);
        while matches!(&response, Response::Accepted(it) if it.is_compared)
            && self.inputs.is_none()
            && rounds < FIRST_ROUNDS
        {
            let sets = Sets::Drawn(rounds * ROUND);
            (response, rounds) = (subject.try_on(Specimen { sets, ..first })?, rounds + 1);
        }
        let fault = match response {
            Response::Failed(fault) => fault,
            Response::Unsupported(why) => return Err(nothing(one_line(why))),
            Response::Accepted(checks) => {
                let doubt = checks.doubt.map(one_line);
                return Err(nothing(doubt.unwrap_or("the module passes".into())));
            }
        };
        let (runs, slow_runs) = allowance(&fault, self.max_runs, usize::MAX);
        let best = Reduced {
            runs: rounds as usize,
            ..Reduced::starting_from(first.module, fault.clone())
        };
        improved(&best)?;
        let search = Search {
            subject,
            like: Specimen {
                case: &case.without_facts(),
                ..first
            },
            wanted: &fault,
            shunned: &[],
            slow_runs,
            best,
            improved: &mut improved,
            error: None,
        };
        search.run(&reducer(subject, case, &fault, runs))
    }
}

/// Why a finding cannot be reduced, if it cannot.
pub fn obstacle(finding: &Finding) -> Option<&'static str> {
    let fault = &finding.record.fault;
    match finding.record.repeatability {
        Repeatability::Flaky => Some("it is flaky"),
        Repeatability::Unconfirmed => Some("it is not confirmed; resume its campaign"),
        _ if !fault.is_reducible() => {
            Some("the consumer's own check found it, not the interpreter")
        }
        _ => None,
    }
}

/// Goes on from the finding's reduced module, or else from its variant, and enters the result. None
/// if neither fails by itself. If it is cancelled, that is the best so far. No candidate has any of
/// `shunned`.
pub fn reduce(
    finding: &mut Finding,
    subject: Subject,
    max_runs: Option<usize>,
    shunned: &[Trigger],
) -> Result<Option<Reduced>, Error> {
    reduce_saving(finding, subject, max_runs, shunned, &mut |_| Ok(()))
}

/// The same, and `save` hears of the finding with each improvement.
pub fn reduce_saving(
    finding: &mut Finding,
    subject: Subject,
    max_runs: Option<usize>,
    shunned: &[Trigger],
    save: &mut dyn FnMut(&Finding) -> Result<(), Error>,
) -> Result<Option<Reduced>, Error> {
    let found = &finding.clone();
    let (wanted, case) = (&found.record.fault, &found.case.without_facts());
    let (runs, slow_runs) = allowance(wanted, max_runs, CAMPAIGN_RUNS);
    let reducer = reducer(subject, case, wanted, runs);
    let like = Specimen {
        case,
        ..found.specimen()
    };
    // A reduced module has inputs of its own.
    let own = found.record.reduced_fault.as_ref().unwrap_or(wanted);
    let starts = found.reduced.iter().map(|it| (it, own));
    let mut start = None;
    for (module, shown) in starts.chain([(&found.variant, wanted)]) {
        if start.is_none()
            && subject
                .objection_to(candidate(like, module, &[]))?
                .is_none()
        {
            let sets = match reducer.meaning {
                Meaning::Any => Vec::new(),
                Meaning::Defined => sets_for(&stand_in(&case.original, module)?, shown),
            };
            if sets.is_empty() && reducer.meaning == Meaning::Defined {
                continue;
            }
            let fault = subject.shows(candidate(like, module, &sets), wanted)?;
            start = fault.map(|it| Reduced::starting_from(module, it));
        }
    }
    let Some(best) = start else {
        return Ok(None);
    };
    let search = Search {
        subject,
        like,
        wanted,
        shunned,
        slow_runs,
        best,
        improved: &mut |best| {
            enter(finding, best);
            save(finding)
        },
        error: None,
    };
    let reduced = search.run(&reducer)?;
    enter(finding, &reduced);
    Ok(Some(reduced))
}

fn enter(finding: &mut Finding, reduced: &Reduced) {
    finding.record.is_irreducible = reduced.is_minimal && reduced.module == finding.variant;
    finding.enter_reduced(&reduced.module, &reduced.fault);
}

impl Finding {
    /// Takes a module that fails as its variant does for the smallest so far.
    pub(super) fn enter_reduced(&mut self, module: &[u32], fault: &Fault) {
        if module != self.variant {
            let is_wrong = fault.class == FaultClass::WrongResult;
            self.record.reduced_fault = is_wrong.then(|| fault.clone());
            if self.reduced.as_deref() != Some(module) {
                // It is an id of the earlier module.
                self.record.culprit = None;
            }
            self.reduced = Some(module.to_vec());
        }
    }
}
