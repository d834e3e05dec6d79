//! CPU time, which other work on the machine disturbs less than it does the wall clock.

use std::fs;
use std::hint::black_box;
use std::ops::Range;
use std::process::Command;
use std::time::Duration;

use crate::Fallible;
use crate::programs::succeed;

/// What this process has used so far.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn cpu_time() -> Duration {
    // SAFETY: a `timespec` is only integers, and the call writes nothing else.
    let now = unsafe {
        let mut now = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now);
        now
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// The wall clock stands in.
#[cfg(not(unix))]
pub fn cpu_time() -> Duration {
    use std::sync::LazyLock;
    use std::time::Instant;
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// The seconds of the quickest of several rounds, and what the last one gave.
pub fn best_of<T>(rounds: usize, mut work: impl FnMut() -> Fallible<T>) -> Fallible<(f64, T)> {
    let mut round = || {
        let start = cpu_time();
        let result = black_box(work());
        result.map(|result| ((cpu_time() - start).as_secs_f64(), result))
    };
    (1..rounds).try_fold(round()?, |(best, _), _| {
        round().map(|(seconds, result)| (seconds.min(best), result))
    })
}

/// What the processes that this one started have used, those that still run included.
pub fn children_time() -> Fallible<Duration> {
    // In ticks of 10 ms, from the fields after the name.
    let ticks = |process: &str, fields: Range<usize>| -> Fallible<u64> {
        let status = fs::read_to_string(format!("/proc/{process}/stat"))?;
        let after_name = status.rsplit(") ").next().unwrap_or_default();
        let times = after_name.split(' ').take(fields.end).skip(fields.start);
        Ok(times.map(str::parse::<u64>).sum::<Result<_, _>>()?)
    };
    let mut living = 0;
    for thread in fs::read_dir("/proc/self/task").map_err(|_| "this needs Linux")? {
        // A thread or a child may end meanwhile.
        let children = fs::read_to_string(thread?.path().join("children")).unwrap_or_default();
        let children = children.split_whitespace();
        living += children.flat_map(|it| ticks(it, 11..15)).sum::<u64>();
    }
    Ok(ended_children_time() + Duration::from_millis(10 * living))
}

#[cfg(unix)]
#[allow(unsafe_code)]
pub fn ended_children_time() -> Duration {
    // SAFETY: an `rusage` is only integers, and the call writes nothing else.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime].into_iter();
    (times.map(|it| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000))).sum()
}

/// The wall clock stands in.
#[cfg(not(unix))]
pub fn ended_children_time() -> Duration {
    cpu_time()
}

/// The seconds of the quickest of several runs of a program, which must succeed.
pub fn best_run_of(rounds: usize, command: &mut Command) -> Fallible<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..rounds {
        let start = ended_children_time();
        succeed(command)?;
        best = best.min((ended_children_time() - start).as_secs_f64());
    }
    Ok(best)
}
