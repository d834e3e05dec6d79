//! A fuzz target's closure, as causes are explained and named with it.

use crate::engine::profile::Bounds;
use crate::judge::cause::{Bench, Outcome, Remainder, Scene, Trigger, name};
use crate::judge::reduce::{Answer, Meaning, Reducer, Test};
use crate::judge::{Fault, FaultClass, Inputs, Oracle, Policy, Signature, Symptom};
use crate::module::{Facts, Shader, Validator};

/// Keeps a reduction within a fuzzer's time limit.
const MOST_REDUCTION_RUNS: usize = 1000;

pub struct ClosureBench<'a> {
    /// Its environment and its facts are those of each module.
    original: Shader,
    policy: &'a Policy,
    run: &'a mut dyn FnMut(&[u32]) -> Option<Fault>,
    validator: Option<Validator>,
    bounds: Bounds<'a>,
}

struct Reduction<'a, 'b> {
    bench: &'a mut ClosureBench<'b>,
    /// The smallest module so far that fails as the first did.
    best: Remainder,
    /// A candidate that has one of these might fail by a known cause.
    shunned: Vec<Trigger>,
    runs: usize,
}

impl<'a> ClosureBench<'a> {
    pub fn new(
        original: &Shader,
        policy: &'a Policy,
        run: &'a mut dyn FnMut(&[u32]) -> Option<Fault>,
    ) -> Self {
        #[cfg(any(test, feature = "validator"))]
        let validator = Some(Validator::built_in());
        #[cfg(not(any(test, feature = "validator")))]
        let validator = None;
        Self {
            original: original.clone(),
            policy,
            run,
            validator,
            bounds: Bounds::new(&policy.profile, &original.to_words()),
        }
    }

    /// The smallest module that shows a failure, if that says more than its own signature does.
    pub fn reduce(&mut self, failure: &Remainder) -> Option<Remainder> {
        use FaultClass::{InvalidOutput, Rejection};
        let fault = &failure.fault;
        let is_due = fault.is_nameless() || matches!(fault.class, InvalidOutput | Rejection);
        let validator = &(self.validator.clone()).filter(|_| is_due && fault.is_reducible())?;
        self.original = self.original.clone().with_facts(Facts::default());
        let (environment, profile) = (self.original.environment(), &self.policy.profile);
        let scene = Scene::new(&failure.module)?;
        let mut avoided = failure.detour.triggers.clone();
        avoided.retain(|it| !it.is_in(&scene));
        let mut reduction = Reduction {
            bench: self,
            best: Remainder::whole(&failure.module, fault),
            shunned: avoided,
            runs: 0,
        };
        // As in a campaign, the rewrites may only be undone at the end.
        loop {
            let reducer = Reducer {
                validator,
                environment,
                profile,
                meaning: Meaning::of(fault),
                max_tests: MOST_REDUCTION_RUNS - reduction.runs,
                cancel: &Default::default(),
            };
            let Remainder { module, fault, .. } = reduction.best.clone();
            (reducer.reduce(&module, fault.inputs.as_ref(), &mut reduction)).ok()?;
            if std::mem::take(&mut reduction.shunned).is_empty() {
                return Some(reduction.best);
            }
        }
    }

    /// The oracle is made only if the consumer gets as far as asking it.
    fn run_with(
        &mut self,
        module: &[u32],
        oracle: impl FnOnce(&Shader) -> Oracle + 'static,
    ) -> Outcome {
        let Ok(shader) = self.original.stand_in(module) else {
            return Outcome::Unknown;
        };
        let fault = match Oracle::standing_in(move || oracle(&shader), || (self.run)(module)) {
            (None, true) => return Outcome::Unjudged,
            (None, false) => return Outcome::Passes,
            (Some(fault), _) => fault,
        };
        let is_in_doubt = match fault.class {
            // A check of the closure's own knows only the original.
            FaultClass::WrongResult => fault.output.is_empty(),
            // Without a validator, the rewritten module may be what is at fault.
            _ => self.validator.is_none() || self.policy.is_unsupported(&fault),
        };
        match is_in_doubt {
            true => Outcome::Unknown,
            false => Outcome::Fails(fault),
        }
    }

    /// The signatures of the cause that a reduced module shows.
    pub fn name(&mut self, reduced: &Remainder) -> (Signature, Vec<Signature>) {
        let Remainder { module, fault, .. } = reduced;
        let by_message = self.signature_by_message(fault);
        name(module, fault, self).signatures(fault, by_message, None)
    }
}

impl Test for Reduction<'_, '_> {
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer {
        if Trigger::is_any_in(&self.shunned, module) {
            return Answer::Passes;
        }
        self.runs += 1;
        let (wanted, sets) = (&self.best.fault, sets.to_vec());
        let is_endless = self.is_endless();
        let oracle = move |shader: &Shader| match Oracle::with_inputs(shader, &sets) {
            oracle if is_endless => oracle.hasty(),
            oracle => oracle,
        };
        match self.bench.run_with(module, oracle) {
            Outcome::Fails(fault)
                if fault.resembles(wanted) && wanted.symptom.may_become(fault.symptom) =>
            {
                self.best = Remainder::whole(module, &fault);
                Answer::Fails(fault.inputs.clone())
            }
            _ => Answer::Passes,
        }
    }

    fn is_endless(&self) -> bool {
        self.best.fault.symptom == Symptom::Endless
    }
}

impl Bench for ClosureBench<'_> {
    fn is_valid(&mut self, module: &[u32]) -> bool {
        let environment = self.original.environment();
        (self.validator.iter()).all(|it| it.validate(module, environment).is_ok())
            && self.bounds.hold(module)
    }

    /// In one process, no set need be written down to be used.
    fn run_after(&mut self, module: &[u32], fault: &Fault) -> Outcome {
        let first = fault.inputs.clone();
        self.run_with(module, move |it| {
            Oracle::with_round_after(it, first.as_ref())
        })
    }

    fn signature_by_message(&self, fault: &Fault) -> Option<Signature> {
        self.policy.signature_by_message(fault)
    }
}
