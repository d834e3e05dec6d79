//! An image with its view, and the copies to and from it. It is always in the general layout.

use ash::vk;

use super::buffer::Buffer;
use super::call_error::{CallError, failed};
use super::device::{Device, Owned};
use crate::vulkan::terms::{ImagePlan, aspect};

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Image<'d> {
    calls: &'d ash::Device,
    pub view: Owned<'d, vk::ImageView>,
    image: Owned<'d, vk::Image>,
    _memory: Owned<'d, vk::DeviceMemory>,
    /// What goes to it, or comes from it.
    pub staging: Buffer<'d>,
    plan: ImagePlan,
}

fn whole(plan: &ImagePlan) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect(plan.format))
        .level_count(plan.info.mip_levels)
        .layer_count(plan.info.array_layers)
}

impl<'d> Image<'d> {
    /// The device supports such an image. `bytes` are all its texels, or one.
    pub fn new(device: &'d Device<'_>, plan: ImagePlan, bytes: &[u8]) -> Result<Self, CallError> {
        let calls = &device.calls;
        // SAFETY: the plan is complete, and within the least limits of any device.
        let image = unsafe { calls.create_image(&plan.info, None) };
        let image = device.own("vkCreateImage", image, ash::Device::destroy_image)?;
        // SAFETY: the image is of this device.
        let required = unsafe { calls.get_image_memory_requirements(image.handle) };
        let memory = device.allocate(required, Default::default(), Default::default())?;
        // SAFETY: the memory is fresh, and as the image requires.
        unsafe { calls.bind_image_memory(image.handle, memory.handle, 0) }
            .map_err(failed("vkBindImageMemory"))?;
        let info = vk::ImageViewCreateInfo::default()
            .image(image.handle)
            .view_type(plan.view)
            .format(plan.info.format)
            .subresource_range(whole(&plan));
        // SAFETY: the view has the image's own format and range.
        let view = unsafe { calls.create_image_view(&info, None) };
        let view = device.own("vkCreateImageView", view, ash::Device::destroy_image_view)?;
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let staging = Buffer::holding(device, bytes, usage)?;
        Ok(Self {
            calls,
            view,
            image,
            _memory: memory,
            staging,
            plan,
        })
    }

    /// Brings it into its layout.
    pub fn first_barrier(&self) -> vk::ImageMemoryBarrier<'static> {
        vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .new_layout(LAYOUT)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(self.image.handle)
            .subresource_range(whole(&self.plan))
    }

    /// One for each level, as the staging buffer holds them.
    fn regions(&self) -> Vec<vk::BufferImageCopy> {
        let (info, mut offset) = (&self.plan.info, 0);
        let region = |level: u32| {
            let vk::Extent3D {
                width,
                height,
                depth,
            } = info.extent;
            let [width, height, depth] = [width, height, depth].map(|it: u32| (it >> level).max(1));
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(aspect(self.plan.format))
                .mip_level(level)
                .layer_count(info.array_layers);
            let region = vk::BufferImageCopy::default()
                .buffer_offset(offset)
                .image_subresource(layers)
                .image_extent(vk::Extent3D {
                    width,
                    height,
                    depth,
                });
            offset += u64::from(width * height * depth * info.array_layers)
                * self.plan.format.bytes() as u64;
            region
        };
        (0..info.mip_levels).map(region).collect()
    }

    /// # Safety
    ///
    /// `commands` is recording outside a render pass, and has brought the image into its layout.
    pub unsafe fn upload(&self, commands: vk::CommandBuffer) {
        let (image, info) = (self.image.handle, &self.plan.info);
        let is_one_texel = info.samples != vk::SampleCountFlags::TYPE_1
            || info.usage.contains(vk::ImageUsageFlags::INPUT_ATTACHMENT);
        // SAFETY: as the caller promises, and the buffer holds every region.
        unsafe {
            if is_one_texel {
                let colour = vk::ClearColorValue {
                    uint32: self.plan.format.unpacked(self.staging.bytes()),
                };
                self.calls.cmd_clear_color_image(
                    commands,
                    image,
                    LAYOUT,
                    &colour,
                    &[whole(&self.plan)],
                );
            } else {
                self.calls.cmd_copy_buffer_to_image(
                    commands,
                    self.staging.handle(),
                    image,
                    LAYOUT,
                    &self.regions(),
                );
            }
        }
    }

    /// Copies one pixel to the staging buffer, or else every texel.
    ///
    /// # Safety
    ///
    /// As for [`Self::upload`], and the pixel lies within the image.
    pub unsafe fn download(&self, commands: vk::CommandBuffer, pixel: Option<[u32; 2]>) {
        let mut regions = self.regions();
        if let (Some([x, y]), [region]) = (pixel, &mut regions[..]) {
            region.image_offset = vk::Offset3D {
                x: x as i32,
                y: y as i32,
                z: 0,
            };
            region.image_extent = vk::Extent3D {
                width: 1,
                height: 1,
                depth: 1,
            };
        }
        // SAFETY: as the caller promises, and the buffer has room for every region.
        unsafe {
            self.calls.cmd_copy_image_to_buffer(
                commands,
                self.image.handle,
                LAYOUT,
                self.staging.handle(),
                &regions,
            )
        }
    }
}

/// The one sampler that the interpreter models for a device.
pub fn sampler<'d>(
    device: &'d Device<'_>,
    compares: bool,
) -> Result<Owned<'d, vk::Sampler>, CallError> {
    let mirrored = vk::SamplerAddressMode::MIRRORED_REPEAT;
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::NEAREST)
        .min_filter(vk::Filter::NEAREST)
        .mipmap_mode(vk::SamplerMipmapMode::NEAREST)
        .address_mode_u(mirrored)
        .address_mode_v(mirrored)
        .address_mode_w(mirrored)
        .compare_enable(compares)
        .compare_op(vk::CompareOp::LESS)
        .max_lod(vk::LOD_CLAMP_NONE);
    // SAFETY: `info` is complete, and needs no feature.
    let sampler = unsafe { device.calls.create_sampler(&info, None) };
    device.own("vkCreateSampler", sampler, ash::Device::destroy_sampler)
}
