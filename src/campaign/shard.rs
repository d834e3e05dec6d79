//! One of several hunts that share the variants of a seed.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part I of N of a hunt, written `I/N` and counted from 1. No two parts try the same variant.
///
/// ```
/// use spirv_morph::campaign::Shard;
///
/// assert_eq!("2/4".parse::<Shard>()?.to_string(), "2/4");
/// assert!("0/4".parse::<Shard>().is_err());
/// # Ok::<(), spirv_morph::campaign::ShardError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: u16,
    count: u16,
}

/// Why a text is no [`Shard`].
#[derive(Debug, thiserror::Error)]
#[error("expected I/N with I from 1 to N, such as 1/4")]
#[non_exhaustive]
pub struct ShardError;

impl Shard {
    /// The hunt that is not split.
    pub const WHOLE: Self = Self {
        number: 1,
        count: 1,
    };

    pub(super) fn is_whole(&self) -> bool {
        *self == Self::WHOLE
    }

    /// This one too.
    pub(super) fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.count).map(move |number| Self { number, ..self })
    }

    /// In each round, each shard takes one of N positions.
    pub(super) fn position_in(self, round: u64) -> u64 {
        let first = round.wrapping_mul(self.count.into());
        first.wrapping_add(self.offset_in(round))
    }

    /// How many rounds, from `first` on, this shard has in so many variants of the whole hunt.
    pub(super) fn share_of(self, variants: u64, first: u64) -> u64 {
        let count = u64::from(self.count);
        let (full, rest) = (variants / count, variants % count);
        full + u64::from(self.offset_in(first.wrapping_add(full)) < rest)
    }

    /// Sources and lengths take turns by position, so a fixed offset could give a shard only one.
    fn offset_in(self, round: u64) -> u64 {
        let shift = round.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        (shift + u64::from(self.number)) % u64::from(self.count)
    }
}

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Self, ShardError> {
        let (number, count) = text.split_once('/').ok_or(ShardError)?;
        match [number, count].map(|it| it.trim().parse()) {
            [Ok(number), Ok(count)] if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(ShardError),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = ShardError;

    fn try_from(text: String) -> Result<Self, ShardError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn positions(shard: Shard, variants: u64) -> impl Iterator<Item = u64> {
        (0..shard.share_of(variants, 0)).map(move |it| shard.position_in(it))
    }

    #[test]
    fn shards_part_the_positions_of_one_run_and_each_gets_every_sort() {
        for (count, variants) in [(1, 9), (4, 0), (4, 3), (4, 400), (7, 400)] {
            let shards = Shard { number: 1, count }.siblings();
            let mut all = Vec::from_iter(shards.flat_map(|it| positions(it, variants)));
            all.sort();
            assert_eq!(all, Vec::from_iter(0..variants));
        }
        for shard in "1/4".parse::<Shard>().unwrap().siblings() {
            let sorts = BTreeSet::from_iter(positions(shard, 400).map(|it| it % 4));
            assert_eq!(sorts.len(), 4, "{shard}");
        }
    }
}
