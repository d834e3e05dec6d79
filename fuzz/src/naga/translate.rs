//! naga's front and back ends, with the options and the error messages of its command.

use std::borrow::Cow;
use std::error::Error;
use std::fmt::Write;

use naga::back::{glsl, hlsl, msl, pipeline_constants, spv, wgsl};
use naga::valid::{self, Capabilities, ModuleInfo};
use naga::{Module, ShaderStage};

/// What the command prints when it gives up.
pub type Refusal = String;

pub const METAL_VERSION: (u8, u8) = (3, 0);
pub const SHADER_MODEL: (hlsl::ShaderModel, &str) = (hlsl::ShaderModel::V6_2, "62");
pub const GLSL_VERSION: u16 = 450;

const WGSL_FILE: &str = "variant.wgsl";

/// A module that a front end has read.
pub struct Parsed {
    module: Module,
    wgsl: Option<String>,
}

fn chain(error: impl Error) -> Refusal {
    let mut text = error.to_string();
    let mut source = error.source();
    if source.is_some() {
        text += ": ";
    }
    while let Some(cause) = source {
        let _ = write!(text, "\n\t{cause}");
        source = cause.source();
    }
    text
}

impl Parsed {
    pub fn from_spirv(words: &[u32]) -> Result<Self, Refusal> {
        let options = naga::front::spv::Options {
            adjust_coordinate_space: false,
            strict_capabilities: false,
            block_ctx_dump_prefix: None,
        };
        let frontend = naga::front::spv::Frontend::new(words.iter().copied(), &options);
        let module = frontend.parse().map_err(chain)?;
        Ok(Self { module, wgsl: None })
    }

    pub fn from_wgsl(text: String) -> Result<Self, Refusal> {
        let module = naga::front::wgsl::parse_str(&text).map_err(|error| {
            let error = error.emit_to_string_with_path(&text, WGSL_FILE);
            format!("Could not parse WGSL:\n{error}")
        })?;
        let wgsl = Some(text);
        Ok(Self { module, wgsl })
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (ShaderStage, &str)> {
        let entry_points = self.module.entry_points.iter();
        entry_points.map(|it| (it.stage, it.name.as_str()))
    }

    fn validate(&self, language: &str, allowed: Capabilities) -> Result<ModuleInfo, Refusal> {
        let verdict = valid::Validator::new(valid::ValidationFlags::all(), allowed)
            .subgroup_stages(valid::ShaderStages::all())
            .subgroup_operations(valid::SubgroupOperationSet::all())
            .validate(&self.module);
        verdict.map_err(|error| {
            let error = match &self.wgsl {
                Some(text) => error.emit_to_string_with_path(text, WGSL_FILE),
                None => chain(error),
            };
            format!(
                "{error}\nGenerating {language} output requires validation to succeed, \
                 and it failed in a previous step"
            )
        })
    }

    /// Whether a back end would be handed the module.
    pub fn validate_for_spirv(&self) -> Result<(), Refusal> {
        let allowed = spv::supported_capabilities();
        self.validate("SPIR-V", allowed).map(drop)
    }

    /// Runs a back end that needs each override replaced by its default.
    fn specialised<T, E: Error>(
        &self,
        language: &str,
        allowed: Capabilities,
        write: impl FnOnce(&Module, &ModuleInfo) -> Result<T, E>,
    ) -> Result<T, Refusal> {
        let info = self.validate(language, allowed)?;
        let (module, info): (Cow<_>, Cow<_>) =
            pipeline_constants::process_overrides(&self.module, &info, None, &Default::default())
                .map_err(chain)?;
        write(&module, &info).map_err(chain)
    }

    pub fn to_spirv(&self, version: (u8, u8)) -> Result<Vec<u32>, Refusal> {
        let mut options = spv::Options {
            lang_version: version,
            ..Default::default()
        };
        // Debug names are on by default only where debug assertions are.
        options.flags -= spv::WriterFlags::ADJUST_COORDINATE_SPACE | spv::WriterFlags::DEBUG;
        self.specialised("SPIR-V", spv::supported_capabilities(), |module, info| {
            spv::write_vec(module, info, &options, None)
        })
    }

    pub fn to_wgsl(&self) -> Result<String, Refusal> {
        let info = self.validate("wgsl", wgsl::supported_capabilities())?;
        wgsl::write_string(&self.module, &info, wgsl::WriterFlags::empty()).map_err(chain)
    }

    pub fn to_msl(&self) -> Result<String, Refusal> {
        let options = msl::Options {
            lang_version: METAL_VERSION,
            ..Default::default()
        };
        self.specialised("metal", msl::supported_capabilities(), |module, info| {
            msl::write_string(module, info, &options, &Default::default()).map(|(text, _)| text)
        })
    }

    pub fn to_hlsl(&self) -> Result<String, Refusal> {
        let options = hlsl::Options {
            shader_model: SHADER_MODEL.0,
            // The back end demands a place for push constants, though the command gives it none.
            immediates_target: Some(Default::default()),
            ..Default::default()
        };
        self.specialised("hlsl", hlsl::supported_capabilities(), |module, info| {
            let (mut text, pipeline) = (String::new(), Default::default());
            hlsl::Writer::new(&mut text, &options, &pipeline).write(module, info, None)?;
            Ok::<_, hlsl::Error>(text)
        })
    }

    pub fn to_glsl(&self, stage: ShaderStage, entry_point: &str) -> Result<String, Refusal> {
        let mut options = glsl::Options {
            version: glsl::Version::Desktop(GLSL_VERSION),
            ..Default::default()
        };
        options.writer_flags -= glsl::WriterFlags::ADJUST_COORDINATE_SPACE;
        let pipeline = glsl::PipelineOptions {
            shader_stage: stage,
            entry_point: entry_point.to_owned(),
            multiview: None,
        };
        self.specialised("glsl", glsl::supported_capabilities(), |module, info| {
            let (mut text, policies) = (String::new(), Default::default());
            glsl::Writer::new(&mut text, module, info, &options, &pipeline, policies)?.write()?;
            Ok::<_, glsl::Error>(text)
        })
    }
}
