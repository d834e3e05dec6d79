//! What naming and explaining need of a consumer, whether in a campaign or in a fuzz binary.

use crate::judge::{Fault, FaultClass, Signature};

#[derive(Clone, Debug)]
pub enum Outcome {
    Passes,
    /// The consumer took it, but what the output means could not be told.
    Unjudged,
    Fails(Fault),
    /// It is unsupported, or the consumer could not be run.
    Unknown,
}

pub trait Bench {
    /// Whether a module is valid, and within what the consumer supports.
    fn is_valid(&mut self, module: &[u32]) -> bool;

    /// What a module gave when it was last run, if that is remembered.
    fn recall(&self, _module: &[u32]) -> Option<Outcome> {
        None
    }

    /// Runs a valid module that was made from one that showed `fault`, on the inputs that showed that
    /// and on a round of its own.
    fn run_after(&mut self, module: &[u32], fault: &Fault) -> Outcome;

    /// What the fault goes by, unless only a trigger can tell it from others.
    fn signature_by_message(&self, fault: &Fault) -> Option<Signature>;
}

/// Runs a valid module that was made from one that showed `fault`. It is never `Unjudged`.
pub(super) fn try_rewritten(bench: &mut dyn Bench, module: &[u32], fault: &Fault) -> Outcome {
    let recalled = bench.recall(module);
    match recalled.unwrap_or_else(|| bench.run_after(module, fault)) {
        Outcome::Unjudged if fault.class == FaultClass::WrongResult => Outcome::Unknown,
        Outcome::Unjudged => Outcome::Passes,
        outcome => outcome,
    }
}
