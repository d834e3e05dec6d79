//! Compiles an entry point.

use std::ffi::CString;

use ash::vk;

use super::call_error::CallError;
use super::device::{Device, Owned};
use super::graphics;
use super::layout::Layout;
use super::pass::Pass;
use crate::interpret::device::{Pipeline, Stage};
use crate::vulkan::terms::stage_flags;

pub struct Compiled<'d> {
    pub plan: &'d Pipeline,
    pub(super) device: &'d Device<'d>,
    pub(super) pipeline: Owned<'d, vk::Pipeline>,
    pub(super) layout: Layout<'d>,
    /// Only for graphics.
    pub(super) pass: Option<Pass<'d>>,
}

fn shader_module<'d>(
    device: &'d Device<'_>,
    words: &[u32],
) -> Result<Owned<'d, vk::ShaderModule>, CallError> {
    let info = vk::ShaderModuleCreateInfo::default().code(words);
    // SAFETY: the module is valid for Vulkan, and what it needs is enabled.
    let module = unsafe { device.calls.create_shader_module(&info, None) };
    device.own(
        "vkCreateShaderModule",
        module,
        ash::Device::destroy_shader_module,
    )
}

impl<'d> Compiled<'d> {
    /// The plan is within the device's limits, and the device was opened for its module.
    pub fn new(device: &'d Device<'d>, plan: &'d Pipeline) -> Result<Self, CallError> {
        let (layout, module) = (
            Layout::new(device, plan)?,
            shader_module(device, &plan.words)?,
        );
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bytes) in &plan.specialisation {
            let entry = vk::SpecializationMapEntry::default().constant_id(*id);
            entries.push(entry.offset(data.len() as u32).size(bytes.len()));
            data.extend(bytes);
            data.resize(data.len().next_multiple_of(8), 0);
        }
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&data);
        // A SPIR-V string holds no NUL.
        let name = CString::new(plan.entry_point.as_str()).unwrap_or_default();
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage_flags(&plan.stage))
            .module(module.handle)
            .name(&name)
            .specialization_info(&constants);
        let (call, made, pass) = match &plan.stage {
            Stage::Compute { .. } => {
                let info = vk::ComputePipelineCreateInfo::default()
                    .flags(vk::PipelineCreateFlags::DISPATCH_BASE)
                    .stage(stage)
                    .layout(layout.whole.handle);
                // SAFETY: the module has this entry point, and the layout has every resource that it uses.
                let made = unsafe {
                    device
                        .calls
                        .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
                };
                ("vkCreateComputePipelines", made, None)
            }
            Stage::Graphics(state) => {
                let pass = Pass::new(device, plan, state)?;
                let feeder = state
                    .fragment
                    .as_ref()
                    .map(|it| shader_module(device, &it.feeder))
                    .transpose()?;
                let before = feeder.iter().map(|it| {
                    let stage = vk::PipelineShaderStageCreateInfo::default()
                        .stage(vk::ShaderStageFlags::VERTEX);
                    stage.module(it.handle).name(c"main")
                });
                let stages = Vec::from_iter(before.chain([stage]));
                let info = vk::GraphicsPipelineCreateInfo::default()
                    .stages(&stages)
                    .layout(layout.whole.handle)
                    .render_pass(pass.pass.handle);
                // SAFETY: as above, and all were made from one plan.
                let made = unsafe { graphics::create(device, state, info) };
                ("vkCreateGraphicsPipelines", made, Some(pass))
            }
        };
        let made = made
            .map_err(|it| it.1)
            .and_then(|mut it| it.pop().ok_or(vk::Result::ERROR_UNKNOWN));
        let pipeline = device.own(call, made, ash::Device::destroy_pipeline)?;
        Ok(Self {
            plan,
            device,
            pipeline,
            layout,
            pass,
        })
    }
}
