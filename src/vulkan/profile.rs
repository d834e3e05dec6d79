//! The profile that a device's features make.

use ash::vk;

use super::capabilities::of_capability;
use super::feature::{Enabled, Need};
use super::ffi::Adapter;
use crate::ir::Capability;
use crate::ir::spirv::ExecutionMode;

/// Its text. Subgroup operations count if compute shaders have them.
pub fn of(adapter: &Adapter) -> String {
    let meets = |needs| {
        let enabled = Enabled::default().with(needs, adapter, vk::ShaderStageFlags::COMPUTE);
        enabled.is_ok()
    };
    let has = |capability| of_capability(capability).is_some_and(meets);
    // A profile cannot tell the widths apart.
    let controls_each_width = |mode| {
        let floats = [
            (16, Capability::Float16),
            (32, Capability::Shader),
            (64, Capability::Float64),
        ];
        let widths = floats.into_iter().filter(|it| has(it.1));
        meets(widths.map(|it| Need::FloatControl(mode, it.0)).collect())
    };
    let supported = super::needs::all_capabilities().filter(|&it| match it {
        Capability::SignedZeroInfNanPreserve => {
            controls_each_width(ExecutionMode::SignedZeroInfNanPreserve)
        }
        Capability::DenormPreserve => controls_each_width(ExecutionMode::DenormPreserve),
        _ => has(it),
    });
    let names = String::from_iter(supported.map(|it| format!("  \"{it:?}\",\n")));
    let minor = match adapter.minor_version {
        ..2 => 3,
        2 => 5,
        _ => 6,
    };
    format!("newest_spirv = \"1.{minor}\"\n\n[capabilities]\nonly = [\n{names}]\n")
}
