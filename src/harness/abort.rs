//! Ending a run at a fault.

use super::setup::Setup;
use crate::judge::exchange::Handover;
use crate::judge::panics::take_backtrace;
use crate::judge::{Fault, FaultClass, Signature};
use crate::module::Sequence;

impl Setup {
    pub fn abort(&self, fault: &Fault, sequence: &Sequence) -> ! {
        self.abort_at(&NewFault::plain(fault.clone(), sequence))
    }

    pub(super) fn abort_at(&self, new: &NewFault) -> ! {
        eprintln!("\nspirv-morph: {}", new.fault);
        if let Some(backtrace) = take_backtrace().filter(|_| new.fault.class == FaultClass::Crash) {
            eprintln!("{backtrace}");
        }
        if new.fault != new.first {
            eprintln!("spirv-morph: this shows once the triggers of known causes are rewritten");
        }
        let when = if new.is_named {
            ""
        } else {
            " before shrinking"
        };
        eprintln!("spirv-morph: signature{when}: {}", new.signature);
        eprintln!("{}", line_for_clusterfuzz(&new.signature));
        self.exchange.export_fault(&new.first);
        if let Some(handover) = &new.handover {
            self.exchange.export_handover(handover);
        }
        std::process::abort()
    }
}

/// A fault that ends the run.
pub(super) struct NewFault {
    pub fault: Fault,
    /// What the variant itself shows, which a known cause may explain.
    pub first: Fault,
    pub signature: Signature,
    /// False if triage will give it another signature.
    pub is_named: bool,
    pub handover: Option<Handover>,
}

impl NewFault {
    pub fn plain(fault: Fault, sequence: &Sequence) -> Self {
        Self {
            signature: fault.signature(sequence),
            is_named: fault.class != FaultClass::WrongResult,
            first: fault.clone(),
            handover: None,
            fault,
        }
    }
}

/// Makes each signature a crash of its own to ClusterFuzz, which would otherwise go by the top of
/// the stack, and that is the same for every fault.
///
/// It takes the last such line for the first of a crash's state, cuts that to 80 characters and
/// blanks out long numbers: hence letters, and in front. It also merges states that are merely
/// alike, unless they hold `FuzzerHash=`.
fn line_for_clusterfuzz(signature: &Signature) -> String {
    let text = signature.to_string();
    // FNV-1a, which no upgrade of a dependency can change.
    let hash = text.bytes().fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
    });
    let letters = (0..10).map(|place| char::from(b'a' + (hash / 26_u64.pow(place) % 26) as u8));
    let letters = String::from_iter(letters);
    format!("ASSERTION FAILED: FuzzerHash={letters} {text}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn signatures_that_differ_only_at_their_ends_differ_in_what_clusterfuzz_keeps() {
        let kept = |number| {
            let detail = format!("{} {number}", "very long ".repeat(20));
            let line = line_for_clusterfuzz(&Signature::new(FaultClass::Rejection, &detail));
            let state = line.strip_prefix("ASSERTION FAILED: ").unwrap()[..80].to_owned();
            assert!(state.starts_with("FuzzerHash=") && state.contains(" rejection: very long"));
            assert!(!state.contains(|it: char| it.is_ascii_digit()), "{state}");
            state
        };
        assert_eq!(BTreeSet::from_iter((0..1000).map(kept)).len(), 1000);
    }
}
