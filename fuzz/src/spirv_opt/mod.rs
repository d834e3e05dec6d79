//! The target `spirv_opt`: what the optimiser writes must be valid, and mean the same.

mod ffi;
mod passes;
#[cfg(test)]
mod tests;

use std::env;

use arbitrary::Arbitrary;
pub use passes::Passes;
use spirv_morph::harness::{self, Harness};
use spirv_morph::{
    Environment, Fault, FaultClass, Shader, Variant, bytes_from_words, words_from_bytes,
};

use crate::child::{self, Library, Resident};
use crate::judge::judge;
use crate::{kept, measure};

/// A crash goes by its pass, as the frames within it change with the compiler's inlining.
pub(crate) const LIBRARY: Library = Library {
    namespace: "8spvtools3opt",
    place: |calls| {
        let in_pass = calls.iter().take_while(|it| *it != "Pass::Run").last();
        in_pass?.split("::").next()
    },
};

static RESIDENT: Resident = Resident::new(serve);

/// The passes, then the variant that they run on.
#[derive(Arbitrary, Debug)]
pub struct Input {
    passes: Passes,
    variant: Variant,
}

/// For the target's `init:`.
pub fn install() {
    let kept = include_str!(concat!(env!("OUT_DIR"), "/spirv-opt.known"));
    Harness::new().known(kept::known(kept)).install();
}

/// Aborts at a fault that is not known.
pub fn check(Input { passes, variant }: &Input) {
    let original = variant.original();
    let mut flags = passes.flags();
    // Worth its time only when the input is on its way to become a finding.
    let is_set = |name| env::var_os(name).is_some_and(|it| !it.is_empty());
    if is_set("SPIRV_MORPH_EXPORT") && !is_set("SPIRV_MORPH_IMPORT") {
        flags = narrow(original, variant.words(), flags);
    }
    let mut flags = harness::settings(flags);
    // A finding that a command left has no settings, and would pass for want of passes.
    if flags.is_empty() {
        flags.push("-O".to_owned());
    }
    measure::count_variant();
    measure::check(variant, |words| optimise(original, words, &flags));
}

/// Runs the passes of `flags` on `words`, a variant of `original`.
///
/// # Panics
///
/// If the system cannot start another process.
pub fn optimise(original: &Shader, words: &[u32], flags: &[String]) -> Result<(), Fault> {
    let environment = original.environment();
    let judged = |bytes: Vec<u8>| {
        let output = words_from_bytes(&bytes);
        let output = output.map_err(|it| Fault::new(FaultClass::InvalidOutput, it))?;
        judge(original, &output)
    };
    let request = request(words, environment, flags);
    let quick = RESIDENT.ask(&request).map(|it| (judged(it.clone()), it));
    if let Some((Ok(()), _)) = quick {
        return Ok(());
    }
    let ending = child::run(|| serve(&request));
    let ending = ending.expect("the optimiser's process should start and answer");
    let verdict = child::output_of(ending, &LIBRARY).and_then(|bytes| match quick {
        Some((verdict, same)) if same == bytes => verdict,
        _ => judged(bytes),
    });
    verdict.map_err(|mut fault| {
        let before = [
            "spirv-opt".to_owned(),
            format!("--target-env={environment}"),
        ];
        let after = ["{}", "-o", "{out}"].map(str::to_owned);
        fault.command = [&before, flags, &after].concat();
        fault.stage = Some("spirv-opt".to_owned());
        fault.tools = vec![ffi::version()];
        fault
    })
}

/// The environment, the flags on a line each, and the module, with zeros between the three.
fn request(words: &[u32], environment: Environment, flags: &[String]) -> Vec<u8> {
    let settings = format!("{environment}\0{}\0", flags.join("\n"));
    [settings.into_bytes(), bytes_from_words(words)].concat()
}

fn serve(request: &[u8]) -> Option<Vec<u8>> {
    let mut parts = request.splitn(3, |&it| it == 0);
    let [environment, flags] = [(); 2].map(|()| str::from_utf8(parts.next()?).ok());
    let (words, flags) = (
        words_from_bytes(parts.next()?).ok()?,
        Vec::from_iter(flags?.lines()),
    );
    ffi::optimise(&words, environment?, &flags).map(|it| bytes_from_words(&it))
}

/// As few of the passes as still show the fault, if there is one that comes quickly.
pub fn narrow(original: &Shader, words: &[u32], flags: Vec<String>) -> Vec<String> {
    let fault_with = |flags: &[String]| optimise(original, words, flags).err();
    match fault_with(&flags) {
        Some(fault) if !matches!(fault.class, FaultClass::Hang | FaultClass::OutOfMemory) => {
            passes::narrowed(&flags, |fewer| {
                fault_with(fewer).is_some_and(|it| it.resembles(&fault))
            })
        }
        _ => flags,
    }
}
