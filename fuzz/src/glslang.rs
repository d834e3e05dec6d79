//! From a translator's GLSL back to SPIR-V, as the last stage of its recipe does it.

use glslang::error::GlslangError::{LinkError, ParseError};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};
use spirv_morph::consumer::Recipe;
use spirv_morph::{Fault, FaultClass, Shader};

use crate::judge::judge;
use crate::measure::compiling;

pub const TOOL: &str = concat!("the crate glslang-sys ", env!("GLSLANG_SYS_VERSION"));

pub fn recipe(name: &str) -> Recipe {
    Recipe::load(name.as_ref()).expect("the recipe is built in")
}

/// What the text compiles to must be valid, and mean what `original` does.
pub fn judge_glsl(
    original: &Shader,
    text: &str,
    stage: ShaderStage,
    entry_point: &str,
) -> Result<(), Fault> {
    let output = compiling(|| compile(text, stage, entry_point)).map_err(|error| {
        let message = match error {
            ParseError(it) | LinkError(it) => it.log,
            other => other.to_string(),
        };
        Fault::new(FaultClass::Rejection, message)
    })?;
    judge(original, &output)
}

fn compile(
    text: &str,
    stage: ShaderStage,
    entry_point: &str,
) -> Result<Vec<u32>, glslang::error::GlslangError> {
    let compiler = Compiler::acquire().expect("glslang should start");
    let options = CompilerOptions {
        target: Target::Vulkan {
            version: VulkanVersion::Vulkan1_1,
            spirv_version: SpirvVersion::SPIRV1_3,
        },
        ..Default::default()
    };
    let source = ShaderSource::from(text);
    let input = ShaderInput::new(
        &source,
        stage,
        &options,
        None::<&[(&str, Option<&str>)]>,
        None,
    )?;
    let mut shader = glslang::Shader::new(compiler, input);
    shader.entry_point(entry_point);
    shader.source_entry_point("main");
    shader.parse()?.compile()
}
