//! The order in which findings are listed: what a maintainer should read first comes first.
//!
//! Two findings may share a bug though their causes are named apart, and then their modules are
//! alike. So among those of one severity, the next is always the one that is least like any above.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::summary::Listed;
use crate::ir::Module;
use crate::judge::FaultClass;

/// The distance of two sets that share nothing.
const FARTHEST: usize = 1 << 20;

/// The opcodes of a module, each with its number if it is an extended instruction.
#[derive(Clone, Debug, Default)]
pub struct InstructionSet(BTreeSet<(u32, u32)>);

impl InstructionSet {
    pub fn of(words: &[u32]) -> Self {
        let Ok(module) = Module::from_words(words) else {
            return Self::default();
        };
        let key = |inst| {
            (
                module.opcode(inst) as u32,
                module.extended(inst).map_or(0, |it| it.1),
            )
        };
        Self(module.arena().map(key).collect())
    }

    /// Jaccard's: the share of their union that only one of them has.
    fn distance(&self, other: &Self) -> usize {
        let apart = self.0.symmetric_difference(&other.0).count();
        FARTHEST * apart / self.0.union(&other.0).count().max(1)
    }
}

/// From the gravest: what goes unnoticed comes before what a user is told of.
fn severity(class: FaultClass) -> u8 {
    match class {
        FaultClass::WrongResult => 0,
        FaultClass::Crash => 1,
        FaultClass::InvalidOutput => 2,
        FaultClass::Hang | FaultClass::OutOfMemory | FaultClass::Flood => 3,
        FaultClass::Rejection => 4,
    }
}

/// A module that is not reduced is unlike any other, which says nothing of its bug.
fn tier(it: &Listed) -> (bool, bool, u8, bool, bool) {
    let grade = severity(it.class);
    (it.is_fixed, it.is_known, grade, it.is_flaky, !it.is_reduced)
}

/// Two passes hardly share a bug, however alike the modules that they get wrong.
fn distance(a: &Listed, b: &Listed) -> usize {
    match a.pass.as_ref().zip(b.pass.as_ref()) {
        Some((a, b)) if a != b => FARTHEST,
        _ => a.instruction_set.distance(&b.instruction_set),
    }
}

pub fn ranked(findings: impl IntoIterator<Item = Listed>) -> Vec<Listed> {
    // Each with its distance from the nearest of those that are placed.
    let mut left = Vec::from_iter(findings.into_iter().map(|it| (FARTHEST, it)));
    let mut placed = Vec::new();
    while let Some(next) = (0..left.len()).min_by_key(|&at| {
        let (distance, it) = &left[at];
        (tier(it), Reverse(*distance), it.instructions, &it.signature)
    }) {
        let (_, next) = left.swap_remove(next);
        for (nearest, it) in left.iter_mut().filter(|it| tier(&it.1) == tier(&next)) {
            *nearest = distance(&next, it).min(*nearest);
        }
        placed.push(next);
    }
    placed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::Signature;

    fn listed(class: FaultClass, name: &str, opcodes: &[u32]) -> Listed {
        Listed {
            signature: Signature::new(class, name),
            folder: name.into(),
            class,
            stage: None,
            pass: None,
            seen: 1,
            steps: 1,
            instructions: opcodes.len() as u64,
            is_reduced: true,
            is_flaky: false,
            is_known: false,
            is_fixed: false,
            fate: None,
            instruction_set: InstructionSet(opcodes.iter().map(|&it| (it, 0)).collect()),
        }
    }

    #[test]
    fn the_gravest_come_first_and_a_lookalike_comes_after_what_is_new() {
        let wrong = |name, opcodes| listed(FaultClass::WrongResult, name, opcodes);
        let mut findings = vec![
            listed(FaultClass::Rejection, "refusal", &[9]),
            listed(FaultClass::Crash, "crash", &[1, 2]),
            wrong("lookalike", &[1, 2, 3]),
            wrong("other", &[1, 5, 6, 7]),
            wrong("smallest", &[1, 2]),
            Listed {
                is_known: true,
                ..wrong("known", &[8])
            },
            Listed {
                is_fixed: true,
                ..wrong("fixed", &[8])
            },
        ];
        let expected = [
            "smallest",
            "other",
            "lookalike",
            "crash",
            "refusal",
            "known",
            "fixed",
        ];
        for _ in 0..findings.len() {
            findings.rotate_left(1);
            let names = ranked(findings.clone()).into_iter().map(|it| it.folder);
            assert_eq!(
                Vec::from_iter(names),
                expected.map(std::path::PathBuf::from)
            );
        }
    }
}
