//! The target `naga`: it must take what it supports, never panic, and keep the meaning.

#[cfg(feature = "glslang")]
mod glsl;
mod route;
#[cfg(test)]
mod tests;
mod translate;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub use route::Route;
use spirv_morph::harness::{self, Harness};
use spirv_morph::{Profile, Variant};

use crate::{kept, measure};

/// For the target's `init:`.
pub fn install() {
    let kept = include_str!(concat!(env!("OUT_DIR"), "/naga.known"));
    let harness = Harness::new().profile(Profile::naga());
    harness.known(kept::known(kept)).install();
}

/// Aborts at a fault that is not known. Each route is judged apart, so that none hides another.
pub fn check(variant: &Variant) {
    let mut is_refused = false;
    check_route(variant, Route::Validation, || is_refused = true);
    count(!is_refused);
    if !is_refused {
        for route in Route::BACK_ENDS {
            check_route(variant, route, || {});
        }
    }
}

/// A case keeps the route that failed, and takes only that one when it is run again.
fn check_route(variant: &Variant, route: Route, mut on_fault: impl FnMut()) {
    let chosen = harness::settings(vec![route.name().to_owned()]);
    if chosen.is_empty() || chosen.iter().any(|name| name == route.name()) {
        let follow = |words: &[u32]| route.follow(variant.original(), words);
        measure::check(variant, |words| follow(words).inspect_err(|_| on_fault()));
    }
}

fn count(reaches_back_ends: bool) {
    static REACHED: AtomicU64 = AtomicU64::new(0);
    REACHED.fetch_add(reaches_back_ends.into(), Relaxed);
    if let Some(all) = measure::count_variant() {
        let share = 100.0 * REACHED.load(Relaxed) as f64 / all as f64;
        eprintln!("naga: {share:.1}% of {all} variants reached the back ends");
    }
}
