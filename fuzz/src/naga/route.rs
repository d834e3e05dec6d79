//! The ways through naga, each of which is one use of its command.

use std::sync::LazyLock;

use naga::ShaderStage;
use spirv_morph::harness::{catch, unseen};
use spirv_morph::{Fault, FaultClass, Profile, Shader};

use super::translate::{GLSL_VERSION, METAL_VERSION, Parsed, Refusal, SHADER_MODEL};
use crate::judge::judge;
use crate::measure::compiling;

pub const TOOL: &str = concat!("naga ", env!("NAGA_VERSION"));

/// The first version with subgroups. Later ones have a rule on layout that naga breaks for every
/// local array, which would hide whatever else is wrong with its output.
const USUAL_VERSION: (u8, u8) = (1, 3);

/// WGSL cannot say these, so the recipe `naga-wgsl` leaves them out too.
static WGSL: LazyLock<Profile> = LazyLock::new(|| {
    let text = "features.except = ['component_decorations', 'padded_layouts']";
    Profile::from_toml(text).expect("the route is tested")
});

/// Where a module goes once naga has read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// No further than naga's validator.
    Validation,
    /// Back to SPIR-V, which must be valid and mean the same.
    Spirv,
    /// The same in the input's own version, if that is later.
    LaterSpirv,
    /// To WGSL, and from there as [`Self::Spirv`].
    Wgsl,
    /// To Metal's language.
    Msl,
    /// To HLSL.
    Hlsl,
    /// To GLSL, once for each entry point. With the feature `glslang`, that of a module with only
    /// one is compiled, and must mean the same.
    Glsl,
}

/// A command's words, to which each of its stages is added as it is reached.
#[derive(Default)]
struct CommandLine(Vec<String>);

impl CommandLine {
    fn command(&mut self, flags: &[&str], output: &str) {
        if !self.0.is_empty() {
            self.0.push("--then".to_owned());
        }
        let words = [&["naga", "--keep-coordinate-space"], flags, &["{}", output]].concat();
        self.0.extend(words.into_iter().map(str::to_owned));
    }

    fn spirv_command(&mut self, (major, minor): (u8, u8)) {
        self.command(&["--spirv-version", &format!("{major}.{minor}")], "{out}");
    }

    fn blame(&self, stage: &str, mut fault: Fault) -> Fault {
        fault.stage = Some(stage.to_owned());
        fault.command = self.0.clone();
        fault.tools = vec![TOOL.to_owned()];
        fault
    }

    fn run<T>(&self, stage: &str, work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Fault> {
        let rejection = |message| Fault::new(FaultClass::Rejection, message);
        let outcome = compiling(|| catch(work)).and_then(|it| it.map_err(rejection));
        outcome.map_err(|fault| self.blame(stage, fault))
    }

    fn judge(&self, stage: &str, original: &Shader, output: &[u32]) -> Result<(), Fault> {
        judge(original, output).map_err(|fault| self.blame(stage, fault))
    }
}

impl Route {
    /// The routes for a module that passes [`Self::Validation`].
    pub const BACK_ENDS: [Self; 6] = [
        Self::Spirv,
        Self::LaterSpirv,
        Self::Wgsl,
        Self::Msl,
        Self::Hlsl,
        Self::Glsl,
    ];

    /// How a case's settings name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Validation => "validation",
            Self::Spirv => "spv",
            Self::LaterSpirv => "later-spv",
            Self::Wgsl => "wgsl",
            Self::Msl => "msl",
            Self::Hlsl => "hlsl",
            Self::Glsl => "glsl",
        }
    }

    /// Takes `words`, a variant of `original`, along the route. Every refusal is a rejection here,
    /// whether or not naga claims support.
    pub fn follow(self, original: &Shader, words: &[u32]) -> Result<(), Fault> {
        let version = match self {
            Self::LaterSpirv if original.version() <= USUAL_VERSION => return Ok(()),
            Self::LaterSpirv => original.version(),
            _ => original.version().min(USUAL_VERSION),
        };
        let mut line = CommandLine::default();
        line.spirv_command(version);
        let parsed = line.run("spv-in", || Parsed::from_spirv(words))?;
        match self {
            Self::Validation => line.run("validation", || parsed.validate_for_spirv()),
            Self::Spirv | Self::LaterSpirv => {
                let output = line.run("spv-out", || parsed.to_spirv(version))?;
                line.judge("spv-out", original, &output)
            }
            Self::Wgsl => through_wgsl(&parsed, original, words, version),
            Self::Msl => {
                let version = format!("{}.{}", METAL_VERSION.0, METAL_VERSION.1);
                let line = only(&["--metal-version", &version], "{out.metal}");
                line.run("msl-out", || parsed.to_msl()).map(drop)
            }
            Self::Hlsl => {
                let line = only(&["--shader-model", SHADER_MODEL.1], "{out.hlsl}");
                line.run("hlsl-out", || parsed.to_hlsl()).map(drop)
            }
            Self::Glsl => {
                for (stage, name) in parsed.entry_points() {
                    let _text = to_glsl(&parsed, stage, name)?;
                    #[cfg(feature = "glslang")]
                    if let (Some(text), 1) = (_text, parsed.entry_points().count()) {
                        super::glsl::judge(original, words, &text, (stage, name))?;
                    }
                }
                Ok(())
            }
        }
    }
}

fn only(flags: &[&str], output: &str) -> CommandLine {
    let mut line = CommandLine::default();
    line.command(flags, output);
    line
}

fn through_wgsl(
    parsed: &Parsed,
    original: &Shader,
    words: &[u32],
    version: (u8, u8),
) -> Result<(), Fault> {
    let is_sayable = |words| Shader::from_words(words).is_ok_and(|it| WGSL.admits(&it).is_ok());
    if !unseen(|| is_sayable(words)) {
        return Ok(());
    }
    let mut line = only(&[], "{out.wgsl}");
    let text = line.run("wgsl-out", || parsed.to_wgsl())?;
    line.spirv_command(version);
    let parsed = line.run("wgsl-in", || Parsed::from_wgsl(text))?;
    let output = line.run("wgsl to spv", || parsed.to_spirv(version))?;
    line.judge("wgsl to spv", original, &output)
}

fn to_glsl(parsed: &Parsed, stage: ShaderStage, name: &str) -> Result<Option<String>, Fault> {
    let output = match stage {
        ShaderStage::Vertex => "{out.vert}",
        ShaderStage::Fragment => "{out.frag}",
        ShaderStage::Compute => "{out.comp}",
        // The back end takes no other stage.
        _ => return Ok(None),
    };
    let profile = format!("core{GLSL_VERSION}");
    let line = only(&["--profile", &profile, "--entry-point", name], output);
    line.run("glsl-out", || parsed.to_glsl(stage, name))
        .map(Some)
}
