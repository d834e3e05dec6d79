//! The ways of making a sequence smaller.

use super::search::{Halt, Search};
use crate::replay::Playback;
use crate::transform::RiskPolicy;
use crate::wire::{AddFunction, Step};

/// Runs every reducer once, and tells whether any of them got somewhere.
pub fn round(search: &mut Search) -> Result<bool, Halt> {
    let before = search.improvements();
    drop_chunks(search)?;
    // A function's body takes many tests, which are wasted if the whole step can still go.
    if search.improvements() == before {
        reduce_functions(search)?;
    }
    Ok(search.improvements() > before)
}

/// Drops runs of steps, halving their length down to one. Goes from the back, where fewer steps
/// depend on what is dropped.
fn drop_chunks(search: &mut Search) -> Result<(), Halt> {
    let mut length = search.steps().len();
    while length > 0 {
        length = length.min(search.steps().len()).div_ceil(2);
        let mut end = search.steps().len();
        while end > 0 {
            let (steps, start) = (search.steps(), end.saturating_sub(length));
            search.offer([&steps[..start], &steps[end..]].concat())?;
            end = start.min(search.steps().len());
        }
        if length == 1 {
            break;
        }
    }
    Ok(())
}

fn reduce_functions(search: &mut Search) -> Result<(), Halt> {
    for index in (0..search.steps().len()).rev() {
        let mut candidates = reductions(search, index);
        let mut next = 0;
        while let Some(candidate) = candidates.get(next) {
            let mut steps = search.steps().to_vec();
            let length = steps.len();
            steps[index] = candidate.clone().into();
            if !search.offer(steps)? {
                next += 1;
            } else if search.steps().len() < length {
                return Ok(());
            } else {
                candidates = reductions(search, index);
            }
        }
    }
    Ok(())
}

/// Empty unless the step adds a function.
fn reductions(search: &Search, index: usize) -> Vec<AddFunction> {
    let (earlier, rest) = search.steps().split_at(index);
    let Some(Step::AddFunction(function)) = rest.first() else {
        return Vec::new();
    };
    let mut playback = Playback::new(search.shader(), earlier, RiskPolicy::Apply);
    for step in earlier {
        // The best sequence holds only steps that apply.
        let _ = playback.play(step);
    }
    function.reductions(&playback.cx)
}
