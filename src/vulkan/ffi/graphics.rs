//! The fixed functions of a graphics pipeline, each set to change as little as it can.

use ash::vk;

use super::device::Device;
use crate::interpret::device::{ATTRIBUTE_BYTES, Graphics};
use crate::vulkan::terms;

/// `info` has the stages, the layout and the render pass.
///
/// # Safety
///
/// Those are of this device, and fit each other and `graphics`.
pub unsafe fn create(
    device: &Device<'_>,
    graphics: &Graphics,
    info: vk::GraphicsPipelineCreateInfo,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let attributes = graphics
        .attributes
        .iter()
        .enumerate()
        .map(|(position, it)| {
            vk::VertexInputAttributeDescription::default()
                .location(it.location)
                .format(terms::format(it.format))
                .offset((position * ATTRIBUTE_BYTES) as u32)
        });
    let attributes = Vec::from_iter(attributes);
    let binding = vk::VertexInputBindingDescription::default()
        .stride((attributes.len() * ATTRIBUTE_BYTES) as u32);
    let bindings = Vec::from_iter((binding.stride > 0).then_some(binding));
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(match graphics.fragment {
            Some(_) => vk::PrimitiveTopology::TRIANGLE_LIST,
            None => vk::PrimitiveTopology::POINT_LIST,
        });
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewport_count(1)
        .scissor_count(1);
    let rasterisation = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(graphics.fragment.is_none())
        .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let has_depth = graphics.fragment.as_ref().is_some_and(|it| it.has_depth);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(has_depth)
        .depth_write_enable(has_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let unblended = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let targets = vec![unblended; graphics.target_count() as usize];
    let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let info = info
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterisation)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blending)
        .dynamic_state(&dynamic);
    // SAFETY: as the caller promises, and every state is given.
    unsafe {
        device
            .calls
            .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    }
}
