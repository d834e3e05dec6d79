//! The edge counters that guide libFuzzer, and keeping this crate's work out of them.
//!
//! A build instruments every crate alike. So the counters are copied before such work, and put
//! back after it.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use super::counters;

static IS_HIDING: AtomicBool = AtomicBool::new(false);
static IS_UNWANTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Room for the copy. None while it holds one.
    static SPARE: Cell<Option<Vec<u8>>> = const { Cell::new(Some(Vec::new())) };
}

/// Until this is called nothing is hidden, so a target for the engine itself keeps its edges.
pub fn start_hiding() {
    IS_HIDING.store(true, Ordering::Relaxed);
}

pub fn is_hiding() -> bool {
    IS_HIDING.load(Ordering::Relaxed)
}

/// Whether the present input is to show no edge at all, so that libFuzzer does not keep it.
pub fn set_unwanted(is_unwanted: bool) {
    IS_UNWANTED.store(is_unwanted, Ordering::Relaxed);
}

/// Does work whose edges should not guide the fuzzer, such as checking a compiler's output.
///
/// From the first [`Variant`](crate::Variant) that is made from a fuzzer's input, this crate does
/// so itself when it makes a variant, validates, or runs an [`Oracle`](crate::Oracle). It takes
/// Linux. Elsewhere, and without a fuzzer, it only does the work.
pub fn unseen<T>(work: impl FnOnce() -> T) -> T {
    let _copy = Saved::take();
    work()
}

/// The counters as they were. They are put back even after a panic.
struct Saved(Vec<u8>);

impl Saved {
    /// None if nothing is hidden, within other work that is unseen, and while the thread ends.
    fn take() -> Option<Self> {
        is_hiding().then_some(())?;
        let mut copy = SPARE.try_with(Cell::take).ok()??;
        counters::copy_to(&mut copy);
        Some(Self(copy))
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        counters::set_edge_counters(&self.0);
        let _ = SPARE.try_with(|it| it.set(Some(std::mem::take(&mut self.0))));
    }
}

/// A value that is dropped unseen. An execution ends with that, so each count of hits then becomes
/// one. In a compiler the counts mostly tell how large the module was, and they make libFuzzer keep
/// three times the inputs, which its default schedule then spends half of the time on.
#[derive(Clone)]
pub struct Unseen<T>(Option<T>);

impl<T> Unseen<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Deref for Unseen<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
            .as_ref()
            .expect("it is taken only when it is dropped")
    }
}

impl<T> DerefMut for Unseen<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
            .as_mut()
            .expect("it is taken only when it is dropped")
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Unseen<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        T::fmt(self, f)
    }
}

impl<T> Drop for Unseen<T> {
    fn drop(&mut self) {
        let mut saved = Saved::take();
        self.0 = None;
        if let Some(Saved(counts)) = &mut saved {
            let most = u8::from(!IS_UNWANTED.load(Ordering::Relaxed));
            counts.iter_mut().for_each(|it| *it = (*it).min(most));
        }
    }
}
