//! How much of a run's time goes to the compiler, and running only to measure.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use spirv_morph::harness::{self, catch};
use spirv_morph::{Fault, Variant};

/// Set to drop every fault, so that a run shows only speed and coverage.
const MEASURE: &str = "SPIRV_MORPH_MEASURE";
const VARIANTS_PER_LINE: u64 = 256;

static NANOSECONDS_COMPILING: AtomicU64 = AtomicU64::new(0);

/// [`harness::check`], unless the run only measures.
pub fn check(variant: &Variant, mut consumer: impl FnMut(&[u32]) -> Result<(), Fault>) {
    static ONLY_MEASURES: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os(MEASURE).is_some_and(|it| !it.is_empty()));
    match *ONLY_MEASURES {
        true => drop(catch(|| consumer(variant.words()))),
        false => harness::check(variant, consumer),
    }
}

/// Does work that is the compiler's.
pub fn compiling<T>(work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    count_as_compiling(start.elapsed());
    result
}

pub fn count_as_compiling(time: Duration) {
    NANOSECONDS_COMPILING.fetch_add(time.as_nanos() as u64, Relaxed);
}

/// Now and then it prints the compiler's share, and then gives the number of variants so far.
pub fn count_variant() -> Option<u64> {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static VARIANTS: AtomicU64 = AtomicU64::new(0);
    let (all, variants) = (START.elapsed(), VARIANTS.fetch_add(1, Relaxed) + 1);
    variants.is_multiple_of(VARIANTS_PER_LINE).then(|| {
        let share = 100.0 * NANOSECONDS_COMPILING.load(Relaxed) as f64 / all.as_nanos() as f64;
        eprintln!("compiler: {share:.1}% of the time");
        variants
    })
}
