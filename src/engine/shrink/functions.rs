//! Shrinks the bodies of added functions.

use super::search::{Halt, Search};
use super::trail::Trail;
use crate::module::wire::{AddFunction, Step};

const FEWEST_AT_ONCE: usize = 16;

/// Tells whether any got smaller.
pub fn run(search: &mut Search) -> Result<bool, Halt> {
    let before = search.improvements();
    for index in (0..search.best.entries().len()).rev() {
        // A large function has thousands, and each improvement makes the rest useless.
        let (mut tried, mut count) = (0, FEWEST_AT_ONCE);
        loop {
            let end = tried + count;
            let smaller = reductions(&search.best, index, end);
            let has_more = smaller.len() == end;
            let mut rest = smaller.into_iter().enumerate().skip(tried);
            let outcome = search.advance(|best| {
                let (number, function) = rest.next()?;
                let mut entries = best.entries().to_vec();
                entries[index] = entries[index].with_step(function.into());
                Some((entries, number))
            })?;
            (tried, count) = match outcome {
                Some(number) => (number, FEWEST_AT_ONCE),
                None if has_more => (end, 4 * count),
                None => break,
            };
        }
    }
    Ok(search.improvements() > before)
}

/// Empty unless the step adds a function.
fn reductions(best: &Trail, index: usize, most: usize) -> Vec<AddFunction> {
    match best.entries().get(index).map(|entry| &*entry.step) {
        Some(Step::AddFunction(function)) => function.reductions(&best.after(index).cx, most),
        _ => Vec::new(),
    }
}
