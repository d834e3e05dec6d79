//! Meets a module's needs from what an adapter has.

use ash::vk;

use super::feature::{Enabled, Need};
use super::ffi::Adapter;
use super::needs;
use super::terms::stage_flags;
use crate::interpret::device::Pipeline;
use crate::ir::Module;
use crate::ir::spirv::ExecutionMode;

impl Enabled {
    /// All that the adapter has of what modules usually need.
    pub fn usual(adapter: &Adapter) -> Self {
        let single = needs::if_present().into_iter().map(|it| vec![it]);
        single
            .chain(needs::usual())
            .fold(Self::default(), |enabled, needs| {
                enabled
                    .with(needs, adapter, vk::ShaderStageFlags::COMPUTE)
                    .unwrap_or(enabled)
            })
    }

    /// With what a pipeline needs besides. The error names all that the device lacks.
    pub fn for_pipeline(
        &self,
        pipeline: &Pipeline,
        module: &Module,
        adapter: &Adapter,
    ) -> Result<Self, String> {
        let needs = [needs::of_module(module)?, needs::of_stage(pipeline)].concat();
        self.with(needs, adapter, stage_flags(&pipeline.stage))
    }

    pub fn with(
        &self,
        needs: Vec<Need>,
        adapter: &Adapter,
        stage: vk::ShaderStageFlags,
    ) -> Result<Self, String> {
        let (mut enabled, mut missing) = (self.clone(), Vec::new());
        for need in needs {
            let lacked = match need {
                Need::Subgroup(it) if !adapter.has_subgroups_in(stage, it) => {
                    Some(format!("{it:?} subgroup operations in this stage"))
                }
                _ => enabled.add(need, adapter).err(),
            };
            missing.extend(lacked.filter(|it| !missing.contains(it)));
        }
        match missing.is_empty() {
            true => Ok(enabled),
            false => Err(format!("the device lacks {}", missing.join(", "))),
        }
    }

    fn add(&mut self, need: Need, adapter: &Adapter) -> Result<(), String> {
        match need {
            Need::Provider(provider) => {
                let is_core = provider
                    .core_since
                    .is_some_and(|it| it <= adapter.minor_version);
                if is_core || self.extensions.contains(&provider.name) {
                    return Ok(());
                }
                if !adapter.has_extension(provider.name) {
                    return Err(provider.name.to_string_lossy().into());
                }
                self.extensions.push(provider.name);
            }
            // Each atomic asks anew.
            Need::Feature(feature) if self.features.iter().any(|it| it.path == feature.path) => {}
            Need::Feature(feature) => {
                self.add(Need::Provider(feature.provider), adapter)?;
                if !adapter.has_feature(feature) {
                    return Err(feature.name());
                }
                self.features.push(feature);
            }
            Need::Subgroup(_) => {}
            Need::FloatControl(mode, width) if preserves(adapter, mode, width) => {}
            Need::FloatControl(mode, width) => return Err(format!("{mode:?} for {width} bits")),
        }
        Ok(())
    }
}

fn preserves(adapter: &Adapter, mode: ExecutionMode, width: u32) -> bool {
    let it = &adapter.float_controls;
    let is_independent =
        it.denorm_behavior_independence == vk::ShaderFloatControlsIndependence::ALL;
    vk::TRUE
        == match (mode, width) {
            // Otherwise the mode of one width binds the others.
            (ExecutionMode::DenormPreserve, _) if !is_independent => vk::FALSE,
            (ExecutionMode::DenormPreserve, 16) => it.shader_denorm_preserve_float16,
            (ExecutionMode::DenormPreserve, 32) => it.shader_denorm_preserve_float32,
            (ExecutionMode::DenormPreserve, _) => it.shader_denorm_preserve_float64,
            (_, 16) => it.shader_signed_zero_inf_nan_preserve_float16,
            (_, 32) => it.shader_signed_zero_inf_nan_preserve_float32,
            _ => it.shader_signed_zero_inf_nan_preserve_float64,
        }
}
