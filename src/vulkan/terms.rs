//! A pipeline's description in Vulkan's terms.

use ash::vk;

use crate::interpret::device::{
    Descriptor, Format, ImageForm, Numbers, Resource, Role, Stage, View,
};

/// That of the module under test.
pub fn stage_flags(stage: &Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Compute { .. } => vk::ShaderStageFlags::COMPUTE,
        Stage::Graphics(it) if it.fragment.is_some() => vk::ShaderStageFlags::FRAGMENT,
        Stage::Graphics(_) => vk::ShaderStageFlags::VERTEX,
    }
}

pub fn descriptor_type(descriptor: Descriptor) -> vk::DescriptorType {
    use vk::DescriptorType as Type;
    match descriptor {
        Descriptor::UniformBuffer => Type::UNIFORM_BUFFER,
        Descriptor::StorageBuffer => Type::STORAGE_BUFFER,
        Descriptor::Sampler { .. } => Type::SAMPLER,
        Descriptor::Image(form) => match (form.role, form.view) {
            (Role::Storage, View::Buffer) => Type::STORAGE_TEXEL_BUFFER,
            (_, View::Buffer) => Type::UNIFORM_TEXEL_BUFFER,
            (Role::Sampled, _) => Type::SAMPLED_IMAGE,
            (Role::Combined, _) => Type::COMBINED_IMAGE_SAMPLER,
            (Role::Storage, _) => Type::STORAGE_IMAGE,
            (Role::Attachment(_), _) => Type::INPUT_ATTACHMENT,
        },
    }
}

/// Vulkan numbers the formats of one width by their channels, and those by their kind of number.
pub fn format(format: Format) -> vk::Format {
    use Numbers::*;
    use vk::Format as F;
    let narrow = [
        Some(Unorm),
        Some(Snorm),
        None,
        None,
        Some(Uint),
        Some(Sint),
        Some(Sfloat),
    ];
    let wide = &narrow[4..];
    let (kinds, firsts) = match (format.numbers, format.width) {
        (Depth, _) => return F::D32_SFLOAT,
        (Ufloat, _) => return F::B10G11R11_UFLOAT_PACK32,
        (_, 8) => (&narrow[..], [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM]),
        (_, 10) => (&narrow[..], [F::A2B10G10R10_UNORM_PACK32; 3]),
        (_, 16) => (
            &narrow[..],
            [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        ),
        (_, 32) => (wide, [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT]),
        _ => (wide, [F::R64_UINT, F::R64G64_UINT, F::R64G64B64A64_UINT]),
    };
    let first = firsts[(format.channels as usize / 2).min(2)];
    let kind = kinds.iter().position(|&it| it == Some(format.numbers));
    kind.map_or(F::UNDEFINED, |it| F::from_raw(first.as_raw() + it as i32))
}

pub fn aspect(format: Format) -> vk::ImageAspectFlags {
    match format.numbers {
        Numbers::Depth => vk::ImageAspectFlags::DEPTH,
        _ => vk::ImageAspectFlags::COLOR,
    }
}

/// How an image and its one view are made.
#[derive(Clone, Copy)]
pub struct ImagePlan {
    pub info: vk::ImageCreateInfo<'static>,
    pub view: vk::ImageViewType,
    pub format: Format,
}

impl ImagePlan {
    /// A colour or depth attachment.
    pub fn of_target(format: Format, side: u32) -> Self {
        let usage = match format.numbers {
            Numbers::Depth => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
            _ => vk::ImageUsageFlags::COLOR_ATTACHMENT,
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(self::format(format))
            .extent(vk::Extent3D {
                width: side,
                height: side,
                depth: 1,
            })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC);
        Self {
            info,
            view: vk::ImageViewType::TYPE_2D,
            format,
        }
    }

    /// For any view but a buffer. An input attachment has the framebuffer's `side`.
    pub fn of_resource(form: ImageForm, resource: &Resource, side: u32) -> Self {
        use vk::{ImageType as Type, ImageUsageFlags as Usage, ImageViewType as ViewType};
        let mut plan = Self::of_target(form.format, side);
        let usage = match form.role {
            Role::Sampled | Role::Combined => Usage::SAMPLED,
            Role::Storage => Usage::STORAGE | Usage::TRANSFER_SRC,
            Role::Attachment(_) => {
                plan.info.usage = Usage::INPUT_ATTACHMENT | Usage::TRANSFER_DST;
                return plan;
            }
        };
        let (ty, single, arrayed) = match form.view {
            View::Line | View::Buffer => {
                (Type::TYPE_1D, ViewType::TYPE_1D, ViewType::TYPE_1D_ARRAY)
            }
            View::Plane => (Type::TYPE_2D, ViewType::TYPE_2D, ViewType::TYPE_2D_ARRAY),
            View::Volume => (Type::TYPE_3D, ViewType::TYPE_3D, ViewType::TYPE_3D),
            View::Cube => (Type::TYPE_2D, ViewType::CUBE, ViewType::CUBE_ARRAY),
        };
        if form.view == View::Cube {
            plan.info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let [width, height, depth] = resource.size;
        plan.view = if form.is_arrayed { arrayed } else { single };
        plan.info = (plan.info.image_type(ty))
            .extent(vk::Extent3D {
                width,
                height,
                depth,
            })
            .mip_levels(resource.levels)
            .array_layers(resource.layers)
            .samples(vk::SampleCountFlags::from_raw(form.samples()))
            .usage(usage | Usage::TRANSFER_DST);
        plan
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_the_one_that_has_its_name() {
        use Numbers::*;
        let plain = [
            (8, &[Unorm, Snorm, Uint, Sint][..]),
            (16, &[Unorm, Snorm, Uint, Sint, Sfloat]),
            (32, &[Uint, Sint, Sfloat]),
        ];
        let mut formats = vec![
            (Ufloat, 11, 3),
            (Unorm, 10, 4),
            (Uint, 10, 4),
            (Depth, 32, 1),
        ];
        for (width, kinds) in plain {
            formats.extend(
                kinds
                    .iter()
                    .flat_map(|&it| [1, 2, 4].map(|channels| (it, width, channels))),
            );
        }
        for (numbers, width, channels) in formats {
            let ours = Format {
                numbers,
                width,
                channels,
            };
            assert_eq!(format!("{:?}", format(ours)), ours.to_string());
        }
    }
}
