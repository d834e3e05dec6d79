//! The loops that an invocation is in, and how often each has gone round.

use crate::interpret::value::Taint;

/// The round at which a loop is first watched for running away.
const FIRST_WATCH: u64 = 512;

pub struct Loop {
    pub header: u32,
    /// The number of calls that it is in.
    pub depth: usize,
    pub rounds: u64,
    /// That of the branches since it began.
    pub taint: Taint,
    /// For each round that was watched, the gap at each comparison.
    pub gaps: Vec<Vec<f64>>,
}

impl Loop {
    #[inline]
    pub fn is_watched_in(&self, round: u64) -> bool {
        round >= FIRST_WATCH && round.is_power_of_two() || !self.gaps.is_empty()
    }
}

/// The loops that an invocation is in, outermost first, and some that it has left.
#[derive(Default)]
pub struct Loops(pub Vec<Loop>);

impl Loops {
    pub fn steered_by(&mut self, taint: Taint) {
        self.0.iter_mut().for_each(|it| it.taint |= taint);
    }

    /// Counts a round and gives its number, if it is of the innermost loop and is not watched.
    #[inline]
    pub fn count_plain_round(&mut self, header: u32) -> Option<u64> {
        let innermost = self.0.last_mut();
        let it = innermost.filter(|it| it.header == header && !it.is_watched_in(it.rounds + 1))?;
        it.rounds += 1;
        Some(it.rounds)
    }

    /// To follow a return.
    #[inline]
    pub fn leave_below(&mut self, depth: usize) {
        while self.0.pop_if(|it| it.depth > depth).is_some() {}
    }
}
