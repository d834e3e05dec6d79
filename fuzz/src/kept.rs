//! The findings under `fuzz/findings`, which a run goes on past.

use spirv_morph::Known;

/// Set to find them again.
const REDISCOVER: &str = "SPIRV_MORPH_REDISCOVER";

/// `signatures` is what the build gathered for one consumer.
pub fn known(signatures: &str) -> Known {
    match std::env::var_os(REDISCOVER) {
        Some(value) if !value.is_empty() => Known::default(),
        _ => Known::from_text(signatures),
    }
}
