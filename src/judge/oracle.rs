//! Judging the module that a consumer wrote.

use std::cell::{Cell, LazyCell, RefCell};

use super::Symptom;
use super::exchange::Basis;
use super::fault::{Fault, FaultClass};
use super::inputs::Inputs;
use super::run::{Agreement, Doubt, Reason, Run, Verdict};
use crate::interpret::ROUND;
use crate::module::{Environment, Shader, ValidationError, Validator};
use crate::system::edges::{Unseen, unseen};

type LazyOracle = LazyCell<Oracle, Box<dyn FnOnce() -> Oracle>>;

thread_local! {
    static WAS_CONCLUSIVE: Cell<Option<Basis>> = const { Cell::new(None) };
    /// With whether any of its verdicts was inconclusive.
    static STAND_IN: RefCell<Option<(LazyOracle, bool)>> = const { RefCell::new(None) };
}

/// Whether [`Oracle::compare`] last found its output the same on this thread, and did not just
/// let it pass. A fuzz binary's closure cannot say which.
pub(crate) fn take_was_conclusive() -> Option<Basis> {
    WAS_CONCLUSIVE.take()
}

/// Holds what a compiler makes of a shader's variants to the meaning of that shader.
///
/// ```
/// use spirv_morph::{Corpus, FaultClass, Generator, Oracle};
///
/// let corpus = Corpus::built_in();
/// let shaders = Vec::from_iter(corpus.iter().map(|(_, shader)| shader));
/// let oracle = Oracle::new(shaders[0]);
/// assert!(oracle.compare(Generator::new().generate(shaders[0], 1).words()).is_ok());
/// let fault = oracle.compare(&shaders[9].to_words()).unwrap_err();
/// assert_eq!(fault.class, FaultClass::WrongResult);
/// ```
#[derive(Clone, Debug)]
pub struct Oracle {
    environment: Environment,
    version: (u8, u8),
    /// Each with its seed, if it was drawn.
    runs: Unseen<Vec<(Option<u64>, Run)>>,
    basis: Basis,
}

impl Oracle {
    /// A module that never ends is slow to give up on, whatever its inputs.
    const MOST_SLOW: usize = 3;

    /// Runs the original on 16 sets of inputs. In a fuzz target, the original of each variant has
    /// sets of its own, and that of an imported finding has the one that shows it.
    pub fn new(original: &Shader) -> Self {
        unseen(|| match original.trials.stored.clone() {
            Some(set) => Self {
                basis: Basis::Stored,
                ..Self::with_inputs(original, [&Inputs(set)])
            },
            None => Self::remembered(original)
                .unwrap_or_else(|| Self::with_seeds_from(original, original.trials.first_seed)),
        })
    }

    /// A fuzz target may judge several outputs of one variant.
    fn remembered(original: &Shader) -> Option<Self> {
        let wanted = original.trials.first_seed;
        let (first, baselines) = original.trials.runs.as_ref()?.get_or_init(|| {
            let oracle = Self::with_seeds_from(original, wanted);
            let baselines = oracle.runs.iter().map(|it| it.1.baseline.clone());
            (wanted, baselines.collect())
        });
        let runs = (0..).zip(baselines).map(|(place, baseline)| {
            let (shader, baseline) = (original.clone(), baseline.clone());
            (Some(first.wrapping_add(place)), Run { shader, baseline })
        });
        (*first == wanted).then(|| Self::of_runs(original, runs.collect()))
    }

    /// Runs the original on the inputs of each seed. It gives up if the first few never end.
    pub fn with_seeds(original: &Shader, seeds: impl IntoIterator<Item = u64>) -> Self {
        unseen(|| {
            let (mut draw, mut runs) = (Run::drawing(original, Agreement::Refinement), Vec::new());
            for seed in seeds {
                runs.push((Some(seed), draw(seed)));
                if runs.len() == Self::MOST_SLOW && runs.iter().all(|it| it.1.is_slow()) {
                    break;
                }
            }
            Self::of_runs(original, runs)
        })
    }

    /// Runs the original on each set of inputs.
    pub fn with_inputs<'a>(original: &Shader, sets: impl IntoIterator<Item = &'a Inputs>) -> Self {
        let run = |inputs| {
            (
                None,
                Run::with_inputs(original, inputs, Agreement::Refinement),
            )
        };
        unseen(|| Self::of_runs(original, sets.into_iter().map(run).collect()))
    }

    pub(crate) fn with_seeds_from(original: &Shader, first: u64) -> Self {
        Self::with_seeds(original, (0..ROUND).map(|it| first.wrapping_add(it)))
    }

    /// Runs the original on `first`, and then on a round of seeds. A rewrite may have left a loop
    /// without an end, so it gives up at the first run that has none.
    pub(crate) fn with_round_after(original: &Shader, first: Option<&Inputs>) -> Self {
        let mut oracle = Self::with_inputs(original, first);
        unseen(|| {
            let mut draw = Run::drawing(original, Agreement::Refinement);
            for seed in 0..ROUND {
                if oracle.runs.last().is_none_or(|it| !it.1.is_slow()) {
                    oracle.runs.push((Some(seed), draw(seed)));
                }
            }
        });
        oracle
    }

    /// Takes an output for endless far sooner. That does to guide a reduction, but proves nothing.
    pub(crate) fn hasty(mut self) -> Self {
        (self.runs.iter_mut()).for_each(|it| it.1.baseline.hasten());
        self
    }

    /// The start of a round of seeds, short enough to type.
    pub(crate) fn first_seed_from(random: u64) -> u64 {
        (random >> 32) / ROUND * ROUND
    }

    fn of_runs(original: &Shader, runs: Vec<(Option<u64>, Run)>) -> Self {
        Self {
            environment: original.environment(),
            version: original.version(),
            runs: Unseen::new(runs),
            basis: Basis::Chosen,
        }
    }

    /// The original's runs, each with its seed if it was drawn.
    pub(crate) fn runs(&self) -> &[(Option<u64>, Run)] {
        &self.runs
    }

    /// Validates an output, then compares it. The outer error is the validator's own failure.
    ///
    /// A compiler may write a later version of SPIR-V than it read. Such output is held to the
    /// environment for that version.
    pub fn judge(
        &self,
        output: &[u32],
        validator: &Validator,
    ) -> Result<Result<(), Fault>, ValidationError> {
        unseen(|| {
            let validity = self.validate(output, validator)?;
            Ok(validity.and_then(|()| self.compare(output)))
        })
    }

    pub(crate) fn validate(
        &self,
        output: &[u32],
        validator: &Validator,
    ) -> Result<Result<(), Fault>, ValidationError> {
        let version = crate::module::validate::version_of(output).unwrap_or((1, 0));
        let environment = match (version > self.version, self.environment.is_vulkan()) {
            (false, _) => self.environment,
            (true, true) => Environment::vulkan_for(version),
            (true, false) => Environment::universal_for(version),
        };
        match validator.validate(output, environment) {
            Err(ValidationError::Invalid {
                message,
                instruction,
                ..
            }) => {
                let line = instruction
                    .map(|it| format!("\n  {it}"))
                    .unwrap_or_default();
                let mut fault = Fault::new(FaultClass::InvalidOutput, message + &line);
                fault.output = output.to_vec();
                Ok(Err(fault))
            }
            verdict => verdict.map(Ok),
        }
    }

    /// Compares an output for meaning, without validating it. What the interpreter cannot judge
    /// passes; [`Self::verdict`] tells that apart.
    pub fn compare(&self, output: &[u32]) -> Result<(), Fault> {
        let is_same = self.verdict(output)? == Verdict::Same;
        WAS_CONCLUSIVE.set(is_same.then_some(self.basis));
        Ok(())
    }

    /// As [`Self::compare`], but says whether an output that passes is the same, or why that
    /// cannot be told. A difference is the error.
    pub fn verdict(&self, output: &[u32]) -> Result<Verdict, Fault> {
        STAND_IN.with_borrow_mut(|stand_in| {
            let oracle = stand_in.as_ref().map_or(self, |it| &*it.0);
            let verdict = unseen(|| oracle.verdict_on_each_set(output));
            if let (Some(stand_in), Ok(Verdict::Inconclusive(_))) = (stand_in, &verdict) {
                stand_in.1 = true;
            }
            verdict
        })
    }

    /// Has the oracle that `make` gives answer for every other that `work` asks on this thread, and
    /// tells whether a verdict was inconclusive. A consumer's closure knows only the original, and a
    /// rewritten module may mean something else. `work` must not unwind.
    pub(crate) fn standing_in<T>(
        make: impl FnOnce() -> Self + 'static,
        work: impl FnOnce() -> T,
    ) -> (T, bool) {
        let before = STAND_IN.replace(Some((LazyCell::new(Box::new(make)), false)));
        let result = work();
        (result, STAND_IN.replace(before).is_some_and(|it| it.1))
    }

    fn verdict_on_each_set(&self, output: &[u32]) -> Result<Verdict, Fault> {
        let shader =
            Shader::from_words(output).map_err(|it| Fault::new(FaultClass::InvalidOutput, it))?;
        let mut verdicts = Verdicts::default();
        for (seed, run) in self.runs() {
            let run = &*run.fitted(&shader);
            let verdict = run.compare(&shader);
            if let Verdict::Different(reason) = verdict {
                let message = format!("the input (first) and the output (second) differ: {reason}");
                let mut fault = Fault::new(FaultClass::WrongResult, message);
                (fault.seed, fault.inputs) = (*seed, Some(run.inputs_with(&shader)));
                fault.symptom = reason.symptom;
                fault.actual = Some(match reason.symptom {
                    // It would use up all its fuel again, and show no value.
                    Symptom::Endless => format!("{reason}\n"),
                    _ => run.repeat(&shader).to_string(),
                });
                fault.output = output.to_vec();
                return Err(fault);
            }
            verdicts.add(run, verdict);
        }
        Ok(verdicts.overall())
    }
}

/// The verdicts on several sets of inputs. Two kinds say nothing of the second module, and count only
/// if there are no others: those on which the first is undefined, and hard ones that leave its
/// values open. Plain ones that do so count, as then the module itself is hard to judge.
#[derive(Default)]
pub(crate) struct Verdicts(Option<(u8, Verdict)>);

impl Verdicts {
    /// Tells whether this one is the weightiest so far.
    pub fn add(&mut self, first: &Run, verdict: Verdict) -> bool {
        let weight = match &verdict {
            Verdict::Inconclusive(_) if !first.is_conclusive() => 0,
            Verdict::Inconclusive(why)
                if why.doubt == Doubt::OpenValue && first.baseline.is_hard() =>
            {
                1
            }
            Verdict::Same => 2,
            Verdict::Inconclusive(_) => 3,
            Verdict::Different(_) => 4,
        };
        let is_weightiest = self.0.as_ref().is_none_or(|it| it.0 < weight);
        if is_weightiest {
            self.0 = Some((weight, verdict));
        }
        is_weightiest
    }

    /// The first of the weightiest.
    pub fn overall(self) -> Verdict {
        let nothing = || Verdict::Inconclusive(Reason::new("there were no inputs"));
        self.0.map_or_else(nothing, |it| it.1)
    }
}
