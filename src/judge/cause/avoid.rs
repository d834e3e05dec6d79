//! Rewriting a module so that it has none of some triggers.

use serde::{Deserialize, Serialize};

use super::draft::{Change, Draft};
use super::mark::Force;
use super::scene::Scene;
use super::spill::with_stranded_values_stored;
use super::trigger::Trigger;

/// Two triggers may want one line, and one's equivalent may be another's trigger.
const ROUNDS: usize = 3;
/// How many parts of the changes are tried, if they are not valid together.
const MOST_VALIDATIONS: usize = 24;

/// A way round some known faults.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detour {
    pub triggers: Vec<Trigger>,
    pub force: Force,
}

pub type Validity<'a> = &'a mut dyn FnMut(&[u32]) -> bool;

impl Detour {
    pub fn round(triggers: impl IntoIterator<Item = Trigger>) -> Self {
        Self {
            triggers: triggers.into_iter().collect(),
            force: Force::Gentle,
        }
    }

    /// The rewritten module, which is valid. None if there is nothing that can be rewritten.
    pub fn apply(&self, module: &[u32], is_valid: Validity) -> Option<Vec<u32>> {
        let mut rewritten: Option<Vec<u32>> = None;
        for _ in 0..if self.triggers.is_empty() { 0 } else { ROUNDS } {
            let Some(scene) = Scene::new(rewritten.as_deref().unwrap_or(module)) else {
                break;
            };
            let mut draft = Draft::new(&scene);
            let present = self.triggers.iter().filter(|it| it.is_in(&scene));
            let changes = present.flat_map(|it| it.lead.rewrite(&mut draft, self.force));
            let changes = Vec::from_iter(changes);
            match valid_part(&mut draft, &changes, is_valid) {
                Some(next) => rewritten = Some(next),
                None => break,
            }
        }
        rewritten
    }
}

/// The module with as many of the changes as it can take.
pub(super) fn valid_part(
    draft: &mut Draft,
    changes: &[Change],
    is_valid: Validity,
) -> Option<Vec<u32>> {
    let (mut taken, mut best, mut runs) = (Vec::new(), None, vec![changes]);
    for _ in 0..MOST_VALIDATIONS {
        let Some(run) = runs.pop().filter(|it| !it.is_empty()) else {
            break;
        };
        let module = draft.module_with(taken.iter().copied().chain(run));
        let valid = match is_valid(&module) {
            true => Some(module),
            false => with_stranded_values_stored(&module).filter(|it| is_valid(it)),
        };
        if valid.is_some() {
            taken.extend(run);
            best = valid;
        } else if run.len() > 1 {
            let (first, second) = run.split_at(run.len() / 2);
            runs.extend([second, first]);
        }
    }
    best
}
