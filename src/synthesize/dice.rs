//! Random choices that are the same on every machine.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn next(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// 0 if the limit is.
    pub fn below(&mut self, limit: u32) -> u32 {
        ((u64::from(self.0.next_u32()) * u64::from(limit)) >> 32) as u32
    }

    /// Both ends are included.
    pub fn between(&mut self, least: u32, most: u32) -> u32 {
        least + self.below(most - least + 1)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    /// From a list that is not empty.
    pub fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.below(from.len() as u32) as usize]
    }

    pub fn any<T>(&mut self, from: impl IntoIterator<Item = T>) -> Option<T> {
        self.weighted(from.into_iter().map(|it| (it, 1)))
    }

    /// None if nothing has weight.
    pub fn weighted<T>(&mut self, from: impl IntoIterator<Item = (T, u32)>) -> Option<T> {
        let options = Vec::from_iter(from);
        let mut left = self.below(options.iter().map(|it| it.1).sum());
        options.into_iter().find_map(|(option, weight)| {
            let is_chosen = left < weight;
            left = left.saturating_sub(weight);
            is_chosen.then_some(option)
        })
    }

    /// Chooses by random keys and not by place, so an option that comes or goes changes only the
    /// choices that fall on it.
    pub fn by_key<T>(&mut self, from: impl IntoIterator<Item = (u64, T)>) -> Option<T> {
        let factor = self.next() | 1;
        let best = from.into_iter().max_by_key(|it| it.0.wrapping_mul(factor));
        best.map(|it| it.1)
    }
}
