//! The target `spirv_cross`: glslang must take the GLSL that it writes, and that must mean the same.

use std::sync::LazyLock;

use glslang::ShaderStage;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::spirv::ExecutionModel;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, Module, SpirvCrossError};
use spirv_morph::consumer::Recipe;
use spirv_morph::harness::Harness;
use spirv_morph::{Fault, Shader, Variant};

use crate::child::{self, Library};
use crate::glslang::{TOOL, judge_glsl, recipe};
use crate::{kept, measure};

static RECIPE: LazyLock<Recipe> = LazyLock::new(|| recipe("spirv-cross-glsl"));

const LIBRARY: Library = Library {
    namespace: "11spirv_cross",
    place: |calls| {
        calls
            .iter()
            .find(|it| it.starts_with("Compiler"))
            .map(String::as_str)
    },
};

/// GLSL has one entry point, and the profile leaves out the other stages.
const STAGES: [(ExecutionModel, ShaderStage); 6] = [
    (ExecutionModel::Vertex, ShaderStage::Vertex),
    (
        ExecutionModel::TessellationControl,
        ShaderStage::TesselationControl,
    ),
    (
        ExecutionModel::TessellationEvaluation,
        ShaderStage::TesselationEvaluation,
    ),
    (ExecutionModel::Geometry, ShaderStage::Geometry),
    (ExecutionModel::Fragment, ShaderStage::Fragment),
    (ExecutionModel::GLCompute, ShaderStage::Compute),
];

/// For the target's `init:`.
pub fn install() {
    let kept = include_str!(concat!(env!("OUT_DIR"), "/spirv-cross.known"));
    let harness = Harness::new().profile(RECIPE.profile());
    harness.known(kept::known(kept)).install();
}

/// Aborts at a fault that is not known.
pub fn check(variant: &Variant) {
    measure::count_variant();
    measure::check(variant, |words| round_trip(variant.original(), words));
}

/// Takes `words`, a variant of `original`, to GLSL and back.
///
/// # Panics
///
/// If the system cannot start another process.
pub fn round_trip(original: &Shader, words: &[u32]) -> Result<(), Fault> {
    let blame = |stage: &str, mut fault: Fault| {
        (fault.stage, fault.command) = (Some(stage.to_owned()), RECIPE.words().to_vec());
        let own = concat!(
            "the crate spirv-cross-sys ",
            env!("SPIRV_CROSS_SYS_VERSION")
        );
        fault.tools = vec![own.to_owned(), TOOL.to_owned()];
        fault
    };
    let work = || {
        translate(words)
            .inspect_err(|it| child::say(&as_the_command_says(it)))
            .ok()
    };
    let ending = child::run(work).expect("the translator's process should start and answer");
    let answer = child::output_of(ending, &LIBRARY).map_err(|it| blame("spirv-cross", it))?;
    let answer = String::from_utf8_lossy(&answer);
    let [stage, entry_point, text] = Vec::from_iter(answer.splitn(3, '\0'))[..] else {
        unreachable!("the child sends three parts")
    };
    let stage = STAGES[stage.parse::<usize>().expect("the child sends an index")].1;
    judge_glsl(original, text, stage, entry_point).map_err(|it| blame("glsl to spv", it))
}

/// The index of the stage, the name of the entry point and the text, with a zero between them.
fn translate(words: &[u32]) -> Result<Vec<u8>, SpirvCrossError> {
    let unsupported = || SpirvCrossError::UnsupportedSpirv("unsupported stage, or several".into());
    let compiler = Compiler::<Glsl>::new(Module::from_words(words))?;
    let [entry_point] = &Vec::from_iter(compiler.entry_points()?)[..] else {
        return Err(unsupported());
    };
    let stage = STAGES
        .iter()
        .position(|it| it.0 == entry_point.execution_model);
    let head = format!("{}\0{}", stage.ok_or_else(unsupported)?, entry_point.name);
    let mut options = Glsl::options();
    (options.version, options.vulkan_semantics) = (GlslVersion::Glsl460, true);
    Ok(format!("{head}\0{}", compiler.compile(&options)?).into())
}

/// The crate calls every exception "unsupported", which would excuse it.
fn as_the_command_says(error: &SpirvCrossError) -> String {
    match error {
        SpirvCrossError::InvalidSpirv(text) | SpirvCrossError::UnsupportedSpirv(text) => {
            format!("SPIRV-Cross threw an exception: {text}")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use spirv_morph::FaultClass;

    use super::*;
    use crate::judge::shader;

    #[test]
    fn a_shader_comes_back_the_same_and_another_is_caught_with_its_command() {
        let (own, other) = (shader("collatz"), shader("bubble_sort"));
        assert_eq!(round_trip(&own, &own.to_words()), Ok(()));
        let fault = round_trip(&own, &other.to_words()).unwrap_err();
        assert_eq!(
            (fault.class, &*fault.command[0]),
            (FaultClass::WrongResult, "spirv-cross")
        );
    }

    #[test]
    fn an_exception_is_not_called_unsupported() {
        let mut words = shader("collatz").to_words();
        words.pop();
        let message = round_trip(&shader("collatz"), &words)
            .unwrap_err()
            .message
            .clone();
        assert_eq!(
            message,
            "SPIRV-Cross threw an exception: Function was not terminated."
        );
    }
}
