//! A subsequence chosen by the input, as a shrinker would make it.

use arbitrary::Arbitrary;

use crate::generate::mix;
use crate::wire::Step;

#[derive(Clone, Copy, Debug, Arbitrary)]
pub struct Thinning {
    seed: u16,
    /// Out of 512, so that at most half of the steps go: more would leave little that applies.
    drop_rate: u8,
    /// Out of 256.
    withhold_rate: u8,
}

impl Thinning {
    /// Drops some steps, and from others the fresh ids that overflow ids can stand in for.
    pub fn thin(self, steps: &[Step]) -> Vec<Step> {
        let mut state = u64::from(self.seed);
        let mut happens = |rate: u8, out_of: u64| {
            state = mix(state.wrapping_add(1));
            state % out_of < rate.into()
        };
        let mut kept = steps.to_vec();
        kept.retain(|_| !happens(self.drop_rate, 512));
        for step in &mut kept {
            step.withhold_ids(&mut || happens(self.withhold_rate, 256));
        }
        kept
    }
}
