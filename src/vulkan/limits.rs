//! Whether a device has room for a pipeline and its inputs.

use ash::vk;

use super::terms::descriptor_type;
use crate::interpret::device::{Descriptor, Dispatch, Graphics, Pipeline, Role, Stage};

/// A limit's name, how much is used, and how much there is.
type Use = (&'static str, u64, u32);

fn first_exceeded(uses: impl IntoIterator<Item = Use>) -> Option<String> {
    let (name, used, limit) = uses.into_iter().find(|it| it.1 > it.2.into())?;
    Some(format!(
        "the device's {name} is {limit}, and the shader needs {used}"
    ))
}

/// The first limit of the device that a pipeline goes beyond.
pub fn exceeded_by_pipeline(
    pipeline: &Pipeline,
    limits: &vk::PhysicalDeviceLimits,
) -> Option<String> {
    use vk::DescriptorType as Type;
    let count = |types: &[Type]| -> u64 {
        let bindings = pipeline.bindings.values();
        let of_types = bindings.filter(|it| types.contains(&descriptor_type(it.descriptor)));
        of_types.map(|it| u64::from(it.count)).sum()
    };
    let (uniform, storage) = (
        count(&[Type::UNIFORM_BUFFER]),
        count(&[Type::STORAGE_BUFFER]),
    );
    let samplers = count(&[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]);
    let sampled = count(&[
        Type::SAMPLED_IMAGE,
        Type::COMBINED_IMAGE_SAMPLER,
        Type::UNIFORM_TEXEL_BUFFER,
    ]);
    let images = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
    let attachments = pipeline
        .bindings
        .values()
        .filter_map(|it| match it.descriptor {
            Descriptor::Image(form) => match form.role {
                Role::Attachment(first) => Some(u64::from(first) + u64::from(it.count)),
                _ => None,
            },
            _ => None,
        });
    let attachments = attachments.max().unwrap_or(0);
    let sets = pipeline
        .bindings
        .keys()
        .last()
        .map_or(0, |it| u64::from(it.set) + 1);
    let targets = match &pipeline.stage {
        Stage::Graphics(graphics) => graphics.target_count().into(),
        Stage::Compute { .. } => 0,
    };
    let resources = uniform + storage + sampled + images + attachments + targets;
    let mut uses = vec![
        (
            "maxBoundDescriptorSets",
            sets,
            limits.max_bound_descriptor_sets,
        ),
        (
            "maxPushConstantsSize",
            pipeline.push_constant_bytes.into(),
            limits.max_push_constants_size,
        ),
        (
            "maxPerStageResources",
            resources,
            limits.max_per_stage_resources,
        ),
    ];
    // One stage has them all, so the lesser of the two limits holds.
    let it = limits;
    for (name, used, per_stage, per_layout) in [
        (
            "limit on uniform buffers",
            uniform,
            it.max_per_stage_descriptor_uniform_buffers,
            it.max_descriptor_set_uniform_buffers,
        ),
        (
            "limit on storage buffers",
            storage,
            it.max_per_stage_descriptor_storage_buffers,
            it.max_descriptor_set_storage_buffers,
        ),
        (
            "limit on samplers",
            samplers,
            it.max_per_stage_descriptor_samplers,
            it.max_descriptor_set_samplers,
        ),
        (
            "limit on sampled images",
            sampled,
            it.max_per_stage_descriptor_sampled_images,
            it.max_descriptor_set_sampled_images,
        ),
        (
            "limit on storage images",
            images,
            it.max_per_stage_descriptor_storage_images,
            it.max_descriptor_set_storage_images,
        ),
        (
            "limit on input attachments",
            attachments,
            it.max_per_stage_descriptor_input_attachments,
            it.max_descriptor_set_input_attachments,
        ),
    ] {
        uses.push((name, used, per_stage.min(per_layout)));
    }
    uses.extend(match pipeline.stage {
        Stage::Compute {
            workgroup_size,
            workgroup_bytes,
        } => of_workgroup(workgroup_size, workgroup_bytes, limits),
        Stage::Graphics(ref graphics) => of_graphics(graphics, storage + images, limits),
    });
    first_exceeded(uses)
}

fn of_workgroup(size: [u32; 3], bytes: u64, limits: &vk::PhysicalDeviceLimits) -> Vec<Use> {
    let size = size.map(u64::from);
    let invocations = size.into_iter().fold(1, u64::saturating_mul);
    let mut uses = vec![
        (
            "maxComputeSharedMemorySize",
            bytes,
            limits.max_compute_shared_memory_size,
        ),
        (
            "maxComputeWorkGroupInvocations",
            invocations,
            limits.max_compute_work_group_invocations,
        ),
    ];
    let axes = size.into_iter().zip(limits.max_compute_work_group_size);
    uses.extend(axes.map(|(used, limit)| ("maxComputeWorkGroupSize", used, limit)));
    uses
}

fn of_graphics(graphics: &Graphics, writable: u64, limits: &vk::PhysicalDeviceLimits) -> Vec<Use> {
    /// The position, the size of a point and eight distances may count among the components.
    const BUILT_IN_COMPONENTS: u64 = 16;
    let attributes = graphics
        .attributes
        .last()
        .map_or(0, |it| u64::from(it.location) + 1);
    let components = 4 * u64::from(graphics.locations) + BUILT_IN_COMPONENTS;
    let targets = graphics.target_count().into();
    let mut uses = vec![
        (
            "maxVertexInputAttributes",
            attributes,
            limits.max_vertex_input_attributes,
        ),
        (
            "maxVertexOutputComponents",
            components,
            limits.max_vertex_output_components,
        ),
    ];
    if graphics.fragment.is_some() {
        uses.extend([
            (
                "maxFragmentInputComponents",
                components,
                limits.max_fragment_input_components,
            ),
            ("maxColorAttachments", targets, limits.max_color_attachments),
            (
                "maxFragmentOutputAttachments",
                targets,
                limits.max_fragment_output_attachments,
            ),
            (
                "maxFragmentCombinedOutputResources",
                targets + writable,
                limits.max_fragment_combined_output_resources,
            ),
        ]);
    }
    uses
}

/// The same for its inputs. Images are smaller than any device's limits.
pub fn exceeded_by_dispatch(
    pipeline: &Pipeline,
    dispatch: &Dispatch,
    limits: &vk::PhysicalDeviceLimits,
) -> Option<String> {
    first_exceeded(dispatch.contents.iter().filter_map(|(key, contents)| {
        let range = contents.iter().map(|it| it.bytes.len() as u64).max()?;
        match pipeline.bindings.get(key)?.descriptor {
            Descriptor::UniformBuffer => Some((
                "maxUniformBufferRange",
                range,
                limits.max_uniform_buffer_range,
            )),
            Descriptor::StorageBuffer => Some((
                "maxStorageBufferRange",
                range,
                limits.max_storage_buffer_range,
            )),
            Descriptor::Sampler { .. } | Descriptor::Image(_) => None,
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workgroup_beyond_a_limit_names_it() {
        let mut limits = vk::PhysicalDeviceLimits::default()
            .max_compute_work_group_invocations(260)
            .max_compute_work_group_size([128, 128, 64]);
        let exceeded = |limits: &_| first_exceeded(of_workgroup([4, 1, 65], 0, limits));
        assert_eq!(
            exceeded(&limits).unwrap(),
            "the device's maxComputeWorkGroupSize is 64, and the shader needs 65"
        );
        limits.max_compute_work_group_size[2] = 65;
        assert_eq!(exceeded(&limits), None);
    }
}
