//! The share of an execution of the `replay` fuzz target that is spent inside the validator.
//!
//! The inputs are seeded random bytes, and the build has no coverage instrumentation.

use std::sync::atomic::{AtomicU64, Ordering};

use arbitrary::{Arbitrary, Unstructured};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spirv_morph::check::replay;

use crate::Fallible;
use crate::clock::best_of;
use crate::table::{Line, Table, time};

const INPUTS: u64 = 400;
const MOST_BYTES: u64 = 512;
const LEAST_SHARE: f64 = 0.5;

static NANOSECONDS_VALIDATING: AtomicU64 = AtomicU64::new(0);

pub fn measure(_: &crate::Material, table: &mut Table) -> Fallible<()> {
    let inputs = Vec::from_iter((0..INPUTS).map(input));
    // Loading the corpus is no part of an execution.
    execute(&inputs[0])?;
    NANOSECONDS_VALIDATING.store(0, Ordering::Relaxed);
    let (seconds, ()) = best_of(1, || inputs.iter().try_for_each(|bytes| execute(bytes)))?;
    let share = match NANOSECONDS_VALIDATING.load(Ordering::Relaxed) {
        0 => return Err("no call of the validator was seen; this needs Linux".into()),
        nanoseconds => nanoseconds as f64 / 1e9 / seconds,
    };
    let each = time(seconds / INPUTS as f64);
    table.line(Line {
        work: format!("The validator's share of a `replay` execution, up to {MOST_BYTES} bytes"),
        measured: format!("{:.0}% of {each}", 100.0 * share),
        goal: format!("at least {}%", 100.0 * LEAST_SHARE),
        is_met: share >= LEAST_SHARE,
        ..Line::default()
    });
    Ok(())
}

fn input(seed: u64) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut bytes = vec![0; 1 + (rng.next_u64() % MOST_BYTES) as usize];
    rng.fill_bytes(&mut bytes);
    bytes
}

fn execute(bytes: &[u8]) -> Fallible<()> {
    let input = replay::Input::arbitrary_take_rest(Unstructured::new(bytes))?;
    Ok(replay::check(&input).map_err(|failure| failure.to_string())?)
}

/// The build script has the linker send a benchmark's calls of the validator through here.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod stopwatch {
    use std::ffi::{c_int, c_void};

    use super::{NANOSECONDS_VALIDATING, Ordering};
    use crate::clock::cpu_time;

    type Pointer = *mut c_void;

    unsafe extern "C" {
        #[link_name = "__real_spvValidateWithOptions"]
        fn validate(context: Pointer, options: Pointer, binary: Pointer, said: Pointer) -> c_int;
    }

    #[unsafe(export_name = "__wrap_spvValidateWithOptions")]
    unsafe extern "C" fn timed(
        context: Pointer,
        options: Pointer,
        binary: Pointer,
        said: Pointer,
    ) -> c_int {
        let start = cpu_time();
        // SAFETY: the caller meant these arguments for this very function.
        let result = unsafe { validate(context, options, binary, said) };
        let spent = (cpu_time() - start).as_nanos() as u64;
        NANOSECONDS_VALIDATING.fetch_add(spent, Ordering::Relaxed);
        result
    }
}
