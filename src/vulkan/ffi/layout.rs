//! The layout of a pipeline, and descriptor sets for it.

use ash::vk;

use super::call_error::{CallError, failed};
use super::device::{Device, Owned, handles};
use crate::interpret::device::Pipeline;
use crate::vulkan::terms::{descriptor_type, stage_flags};

pub struct Layout<'d> {
    pub whole: Owned<'d, vk::PipelineLayout>,
    /// From set 0, with empty ones in the gaps.
    sets: Vec<Owned<'d, vk::DescriptorSetLayout>>,
}

pub struct Sets<'d> {
    pub handles: Vec<vk::DescriptorSet>,
    _pool: Owned<'d, vk::DescriptorPool>,
}

fn set_layout<'d>(
    device: &'d Device<'_>,
    plan: &Pipeline,
    set: u32,
) -> Result<Owned<'d, vk::DescriptorSetLayout>, CallError> {
    let bindings = plan
        .bindings
        .iter()
        .filter(|it| it.0.set == set)
        .map(|(key, binding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(key.binding)
                .descriptor_type(descriptor_type(binding.descriptor))
                .descriptor_count(binding.count)
                .stage_flags(stage_flags(&plan.stage))
        });
    let bindings = Vec::from_iter(bindings);
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: a plan has each binding once.
    let layout = unsafe { device.calls.create_descriptor_set_layout(&info, None) };
    device.own(
        "vkCreateDescriptorSetLayout",
        layout,
        ash::Device::destroy_descriptor_set_layout,
    )
}

impl<'d> Layout<'d> {
    /// The plan is within the device's limits.
    pub fn new(device: &'d Device<'_>, plan: &Pipeline) -> Result<Self, CallError> {
        let last_set = plan.bindings.keys().last().map_or(0, |it| it.set);
        let sets = (0..=last_set).map(|set| set_layout(device, plan, set));
        let sets = sets.collect::<Result<Vec<_>, _>>()?;
        let range = vk::PushConstantRange::default()
            .stage_flags(stage_flags(&plan.stage))
            .size(plan.push_constant_bytes);
        let (ranges, set_handles) = (
            Vec::from_iter((range.size > 0).then_some(range)),
            handles(&sets),
        );
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_handles)
            .push_constant_ranges(&ranges);
        // SAFETY: the set layouts are of this device, and they and the range are within its limits.
        let whole = unsafe { device.calls.create_pipeline_layout(&info, None) };
        let whole = device.own(
            "vkCreatePipelineLayout",
            whole,
            ash::Device::destroy_pipeline_layout,
        )?;
        Ok(Self { whole, sets })
    }

    /// `plan` is the one that this was made from.
    pub fn allocate(&self, device: &'d Device<'_>, plan: &Pipeline) -> Result<Sets<'d>, CallError> {
        let needed = plan
            .bindings
            .values()
            .map(|it| (descriptor_type(it.descriptor), it.count.max(1)));
        // A pool must have room for something.
        let sizes = needed.chain([(vk::DescriptorType::UNIFORM_BUFFER, 1)]);
        let sizes = Vec::from_iter(sizes.map(|(ty, descriptor_count)| vk::DescriptorPoolSize {
            ty,
            descriptor_count,
        }));
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(self.sets.len() as u32)
            .pool_sizes(&sizes);
        // SAFETY: no count is 0.
        let pool = unsafe { device.calls.create_descriptor_pool(&info, None) };
        let pool = device.own(
            "vkCreateDescriptorPool",
            pool,
            ash::Device::destroy_descriptor_pool,
        )?;
        let layouts = handles(&self.sets);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.handle)
            .set_layouts(&layouts);
        // SAFETY: the pool and the layouts are of this device.
        let sets = unsafe { device.calls.allocate_descriptor_sets(&info) };
        Ok(Sets {
            handles: sets.map_err(failed("vkAllocateDescriptorSets"))?,
            _pool: pool,
        })
    }
}
