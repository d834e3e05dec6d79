//! Making and trying variants. A variant and its inputs depend only on the seed and its position.

use std::time::Instant;

use super::positions::Positions;
use crate::campaign::ledger::{Dossier, Ledger, Supply, Tried};
use crate::campaign::tally::Entry;
use crate::consumer::Error;
use crate::consumer::subject::Response;
use crate::consumer::trial::{Sets, Specimen};
use crate::system::wording::one_line;

pub struct Variants<'a> {
    pub ledger: &'a Ledger<'a>,
    pub positions: Positions,
}

impl Variants<'_> {
    /// Settles `waiting` too, on the same threads.
    pub fn run(
        &self,
        waiting: Vec<Dossier>,
        most: Option<u64>,
        deadline: Option<Instant>,
    ) -> Result<(), Error> {
        let first = self.ledger.state().position;
        let most = most.map(|it| self.positions.shard.share_of(it, first));
        let supply = Supply {
            positions: first..most.map_or(u64::MAX, |most| first.saturating_add(most)),
            deadline,
            try_at: &|round| self.try_at(round),
        };
        let supply = (!self.positions.is_empty()).then_some(supply);
        self.ledger.work_through(waiting, supply)
    }

    /// The ledger counts only this shard's variants, and so goes by rounds.
    fn try_at(&self, round: u64) -> Result<Tried, Error> {
        let (subject, position) = (self.ledger.subject, self.positions.shard.position_in(round));
        let (case, words, inputs) = self.positions.variant_at(position);
        let specimen = Specimen {
            case: &case,
            module: &words,
            is_whole: true,
            artifact: &[],
            sets: Sets::Drawn(inputs),
        };
        if let Some(checks) = self.ledger.steering.try_round(round, specimen, subject)? {
            return Ok(Tried::Ended(Entry::from(&checks)));
        }
        Ok(Tried::Ended(match subject.try_on(specimen)? {
            Response::Accepted(checks) => Entry::from(&checks),
            Response::Unsupported(_) => Entry::Unsupported,
            Response::Failed(fault) => match subject.objection_to(specimen)? {
                None => return Ok(Tried::Failed(self.ledger.finding(specimen, fault).into())),
                Some(error) => {
                    self.ledger.campaign.warn(format_args!(
                        "variant {position} of seed {}, from {}, is not valid, which is a bug in spirv-morph: {}",
                        self.positions.seed,
                        case.name,
                        one_line(error)
                    ));
                    Entry::NotJudged("the variant is not valid".into())
                }
            },
        }))
    }
}
