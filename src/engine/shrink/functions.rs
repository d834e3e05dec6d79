//! Shrinks the bodies of added functions.

use super::search::{Halt, Search};
use super::trail::Trail;
use crate::module::wire::{AddFunction, Step};

/// A large function has thousands of reductions, and each improvement makes the rest useless.
const AT_ONCE: usize = 16;

/// Tells whether any got smaller.
pub fn run(search: &mut Search) -> Result<bool, Halt> {
    let before = search.improvements();
    for index in (0..search.best.entries().len()).rev() {
        let mut first = 0;
        loop {
            let smaller = reductions(&search.best, index, first);
            let Some(&(last, _)) = smaller.last() else {
                break;
            };
            let mut rest = smaller.into_iter();
            let outcome = search.advance(|best| {
                let (number, function) = rest.next()?;
                let mut entries = best.entries().to_vec();
                entries[index] = entries[index].with_step(function.into());
                Some((entries, number))
            })?;
            first = outcome.unwrap_or(last + 1);
        }
    }
    Ok(search.improvements() > before)
}

/// Empty unless the step adds a function.
fn reductions(best: &Trail, index: usize, first: usize) -> Vec<(usize, AddFunction)> {
    match best.entries().get(index).map(|entry| &*entry.step) {
        Some(Step::AddFunction(function)) => {
            function.reductions(&best.after(index).cx, first, AT_ONCE)
        }
        _ => Vec::new(),
    }
}
