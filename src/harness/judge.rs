//! Which faults end a run, and which it goes on past.

use super::abort::NewFault;
use super::bench::ClosureBench;
use super::setup::Setup;
use crate::engine::Shrinker;
use crate::judge::cause::{Explanation, explain};
use crate::judge::exchange::Handover;
use crate::judge::oracle::take_was_conclusive;
use crate::judge::panics::catch;
use crate::judge::{Fault, FaultClass, Ruling, Signature};
use crate::module::{Sequence, Variant};
use crate::system::edges::{set_unwanted, unseen};
use crate::system::jobs::locked;

/// Keeps shrinking within a fuzzer's time limit.
const MAX_SHRINK_TESTS: usize = 2000;

/// Runs a consumer on a variant, and aborts if it panics or returns a fault that is new.
///
/// A fault is counted and passed over if a known cause explains it, or if it is a rejection that the
/// profile's `unsupported_messages` match: see [`Policy`](crate::Policy). To tell, `consumer` also
/// runs on the variant with the known causes' triggers rewritten, and what is still wrong there is
/// new. With the `validator` feature, it then runs on smaller modules, which name the cause.
///
/// Those modules need not mean what the original does. An [`Oracle`](crate::Oracle) then holds each
/// output to the module that it came from.
pub fn check(variant: &Variant, mut consumer: impl FnMut(&[u32]) -> Result<(), Fault>) {
    let setup = Setup::global();
    if let Some(new) = setup.new_fault(variant, &mut consumer) {
        setup.abort_at(&new);
    }
}

type Run<'a> = &'a mut dyn FnMut(&[u32]) -> Option<Fault>;

impl Setup {
    pub(super) fn new_fault(
        &self,
        variant: &Variant,
        consumer: &mut dyn FnMut(&[u32]) -> Result<(), Fault>,
    ) -> Option<NewFault> {
        let mut run = |words: &[u32]| catch(|| consumer(words)).and_then(|it| it).err();
        take_was_conclusive();
        let Some(fault) = run(variant.words()) else {
            if let Some(basis) = take_was_conclusive() {
                self.exchange.export_compared(basis);
            }
            return None;
        };
        // The consumer's further runs are on other modules, and say nothing of this input.
        unseen(|| self.sort_out(variant, fault, &mut run))
    }

    fn sort_out(&self, variant: &Variant, fault: Fault, run: Run) -> Option<NewFault> {
        if self.exchange.imported().is_some() {
            self.tell_of_limits(variant, &fault);
        }
        // Triage does all else itself.
        if self.policy.is_unsupported(&fault) || self.exchange.imported().is_some() {
            let new = NewFault::plain(fault, variant.sequence());
            return (!self.passes_over(&new.fault, variant.sequence())).then_some(new);
        }
        match fault.is_reducible() {
            true => self.new_cause(variant, fault, run),
            false => self.new_kinds(variant, fault, run),
        }
    }

    /// Triage knows nothing of the profile, and would take what is passed over for a cure.
    fn tell_of_limits(&self, variant: &Variant, fault: &Fault) {
        if self.policy.is_unsupported(fault) {
            self.exchange.export_unsupported(&fault.without_warnings());
        } else if let Err(why) = self.profile.admits(variant.original()) {
            self.exchange.export_unsupported(&why.to_string());
        }
    }

    fn new_cause(&self, variant: &Variant, first: Fault, run: Run) -> Option<NewFault> {
        let mut bench = ClosureBench::new(variant.original(), &self.policy, run);
        let left = match explain(variant.words(), &first, &self.causes, &mut bench) {
            Explanation::Known(name) | Explanation::Alike(name, ..) => return self.known(name),
            Explanation::New(left) => left,
        };
        // The wrong result of one route mostly shows on the next, and a reduction would end there.
        let is_wrong = left.fault.class == FaultClass::WrongResult;
        if let Some(name) = locked(&self.reduced_to).clone().filter(|_| is_wrong) {
            return self.known(name);
        }
        let known = |name: Signature| {
            if is_wrong {
                *locked(&self.reduced_to) = Some(name.clone());
            }
            self.known(name)
        };
        // Triage has the fault even if naming it outlasts the time limit.
        self.exchange.export_fault(&first);
        let mut new = NewFault {
            first,
            ..NewFault::plain(left.fault.clone(), variant.sequence())
        };
        let mut aliases = Vec::new();
        if let Some(reduced) = bench.reduce(&left) {
            // Its mutants would mostly need a reduction too, and soon take all the time.
            set_unwanted(true);
            // In a large module, a rewrite may be invalid, or leave nothing that can be judged.
            if let Explanation::Known(name) =
                explain(&reduced.module, &reduced.fault, &self.causes, &mut bench)
            {
                return known(name);
            }
            (new.signature, aliases) = bench.name(&reduced);
            (new.is_named, new.handover) = (true, Some(Handover { left, reduced }));
        }
        match self.causes.identify(&new.signature, &aliases) {
            Some(name) => known(name.clone()),
            None => Some(new),
        }
    }

    fn known(&self, name: Signature) -> Option<NewFault> {
        self.count(Ruling::Known, name);
        None
    }

    /// For a wrong result that the consumer's own check found, which goes by its kinds.
    fn new_kinds(&self, variant: &Variant, fault: Fault, run: Run) -> Option<NewFault> {
        let mut sequence = variant.sequence().clone();
        let mut known = self.policy.known.iter();
        let is_named = known.any(|it| it.is_of(FaultClass::WrongResult));
        if is_named {
            let mut recurs = |words: &[u32]| run(words).is_some_and(|it| it.resembles(&fault));
            let shrinker = Shrinker::new().max_tests(MAX_SHRINK_TESTS);
            if let Ok(shrunk) = shrinker.shrink(variant.original(), &sequence, &mut recurs) {
                sequence = shrunk.variant.sequence().clone();
            }
        }
        (!self.passes_over(&fault, &sequence)).then(|| NewFault {
            is_named,
            ..NewFault::plain(fault, &sequence)
        })
    }

    /// Whether the run goes on, by the fault's own signature.
    pub fn passes_over(&self, fault: &Fault, sequence: &Sequence) -> bool {
        let why = self.policy.rule(fault, sequence);
        if why != Ruling::New {
            self.count(why, self.policy.signature_of(fault, sequence));
        }
        why != Ruling::New
    }

    /// Tells of it the first time, and each time that the count has doubled.
    fn count(&self, why: Ruling, signature: Signature) {
        let mut counts = locked(&self.passed_over);
        let count = counts.entry(signature.clone()).or_default();
        *count += 1;
        if count.is_power_of_two() {
            eprintln!("spirv-morph: {why}, {count} so far: {signature}");
        }
    }
}
