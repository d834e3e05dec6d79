//! Working on several things at once, with results in their order.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::error::Error;
use crate::process;

pub fn one_per_core() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// An error interrupts the rest of the work.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: NonZeroUsize,
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = indices.map_while(|index| Some((index, items.get(index)?)));
        Vec::from_iter(taken.map(|(index, item)| match process::is_interrupted() {
            true => (index, Err(Error::Interrupted)),
            false => (index, work(item).inspect_err(|_| process::interrupt())),
        }))
    };
    let mut results = thread::scope(|scope| {
        let others = Vec::from_iter((1..jobs.get().min(items.len())).map(|_| scope.spawn(worker)));
        let mut results = worker();
        for other in others {
            results.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    // The error that caused an interruption says more than the interruption does.
    results.sort_by_key(|(index, result)| (matches!(result, Err(Error::Interrupted)), *index));
    results.into_iter().map(|(_, result)| result).collect()
}
