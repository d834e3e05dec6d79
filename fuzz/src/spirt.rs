//! The target `spirt`: what SPIR-T writes must be valid and mean the same, also once it has made
//! the control flow anew.

use std::io;
use std::rc::Rc;

use spirt::passes::legalize::structurize_func_cfgs;
use spirt::{Context, Module};
use spirv_morph::harness::{Harness, catch};
use spirv_morph::{Fault, FaultClass, Profile, Shader, Variant, bytes_from_words};

use crate::judge::judge;
use crate::{kept, measure};

const PROFILE: &str = include_str!("spirt.toml");

/// For the target's `init:`.
pub fn install() {
    let kept = include_str!(concat!(env!("OUT_DIR"), "/spirt.known"));
    let profile = Profile::from_toml(PROFILE).expect("the profile is tested");
    Harness::new()
        .profile(profile)
        .known(kept::known(kept))
        .install();
}

/// Aborts at a fault that is not known.
pub fn check(variant: &Variant) {
    measure::count_variant();
    measure::check(variant, |words| round_trip(variant.original(), words));
}

/// Lowers `words`, a variant of `original`, structures it as rust-gpu does, and lifts it again.
pub fn round_trip(original: &Shader, words: &[u32]) -> Result<(), Fault> {
    let context = Rc::new(Context::new());
    let mut module = stage("lower", || {
        Module::lower_from_spv_bytes(context, bytes_from_words(words))
    })?;
    stage("structurize", || {
        structurize_func_cfgs(&mut module);
        Ok(())
    })?;
    let output = stage("lift", || module.lift_to_spv_module_emitter())?;
    judge(original, &output.words).map_err(|it| blame("lower, structurize or lift", it))
}

fn stage<T>(name: &str, work: impl FnOnce() -> io::Result<T>) -> Result<T, Fault> {
    let rejection = |error| Fault::new(FaultClass::Rejection, error);
    let outcome = measure::compiling(|| catch(work)).and_then(|it| it.map_err(rejection));
    outcome.map_err(|it| blame(name, it))
}

fn blame(stage: &str, mut fault: Fault) -> Fault {
    fault.stage = Some(stage.to_owned());
    fault.tools = vec![concat!("spirt ", env!("SPIRT_VERSION")).to_owned()];
    fault
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::shader;

    #[test]
    fn a_shader_comes_back_the_same_and_another_is_caught() {
        let (own, other) = (shader("collatz"), shader("bubble_sort"));
        assert_eq!(Profile::from_toml(PROFILE).unwrap().admits(&own), Ok(()));
        assert_eq!(round_trip(&own, &own.to_words()), Ok(()));
        let fault = round_trip(&own, &other.to_words()).unwrap_err();
        assert_eq!(fault.class, FaultClass::WrongResult);
    }
}
