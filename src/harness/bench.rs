//! A fuzz target's closure, as causes are explained and named with it.

use crate::engine::profile::Bounds;
use crate::judge::cause::{Bench, Outcome, Remainder, name};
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

/// The smallest module so far that fails as the first did.
struct Reduction<'a, 'b> {
    bench: &'a mut ClosureBench<'b>,
    module: Vec<u32>,
    fault: Fault,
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

    /// The signatures of a failure's cause, if its own signature will not do and it can be reduced.
    pub fn name(&mut self, failure: &Remainder) -> Option<(Signature, Vec<Signature>)> {
        let fault = &failure.fault;
        let is_due = fault.is_nameless()
            || matches!(
                fault.class,
                FaultClass::InvalidOutput | FaultClass::Rejection
            );
        let validator = &self
            .validator
            .clone()
            .filter(|_| is_due && fault.is_reducible())?;
        let reducer = Reducer {
            validator,
            environment: self.original.environment(),
            profile: &self.policy.profile,
            meaning: Meaning::of(fault),
            max_tests: MOST_REDUCTION_RUNS,
            cancel: &Default::default(),
        };
        self.original = self.original.clone().with_facts(Facts::default());
        let mut reduction = Reduction {
            bench: self,
            module: failure.module.clone(),
            fault: fault.clone(),
        };
        (reducer.reduce(&failure.module, fault.inputs.as_ref(), &mut reduction)).ok()?;
        let Reduction { module, fault, .. } = reduction;
        let by_message = self.signature_by_message(&fault);
        Some(name(&module, &fault, self).signatures(&fault, by_message, None))
    }
}

impl Test for Reduction<'_, '_> {
    fn judge(&mut self, module: &[u32], sets: &[Inputs]) -> Answer {
        match self.bench.run(module, sets) {
            Outcome::Fails(fault)
                if fault.resembles(&self.fault) && self.fault.symptom.may_become(fault.symptom) =>
            {
                (self.module, self.fault) = (module.to_vec(), fault);
                Answer::Fails(self.fault.inputs.clone())
            }
            _ => Answer::Passes,
        }
    }

    fn is_endless(&self) -> bool {
        self.fault.symptom == Symptom::Endless
    }
}

impl Bench for ClosureBench<'_> {
    fn is_valid(&mut self, module: &[u32]) -> bool {
        let environment = self.original.environment();
        (self.validator.iter()).all(|it| it.validate(module, environment).is_ok())
            && self.bounds.hold(module)
    }

    fn shader_of(&self, module: &[u32]) -> Option<Shader> {
        self.original.stand_in(module).ok()
    }

    fn run(&mut self, module: &[u32], sets: &[Inputs]) -> Outcome {
        let Some(shader) = self.shader_of(module) else {
            return Outcome::Unknown;
        };
        let oracle = Oracle::with_inputs(&shader, sets);
        let fault = match oracle.standing_in(|| (self.run)(module)) {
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

    fn signature_by_message(&self, fault: &Fault) -> Option<Signature> {
        self.policy.signature_by_message(fault)
    }
}
