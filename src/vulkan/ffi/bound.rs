//! The memory of one dispatch or draw, and the descriptors that lead to it.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags as Usage};

use super::buffer::Buffer;
use super::call_error::CallError;
use super::device::{Device, Owned};
use super::image::{Image, LAYOUT, sampler};
use crate::interpret::device::{
    Binding, Descriptor, Dispatch, Format, Key, Pipeline, Resource, Results, Role, View,
};
use crate::vulkan::terms::{self, ImagePlan, descriptor_type};

/// More than any access through a pointer claims.
const BLOCK_ALIGNMENT: usize = 256;

/// What one descriptor stands for.
enum Held<'d> {
    Buffer(Buffer<'d>),
    Texels(Owned<'d, vk::BufferView>, Buffer<'d>),
    Image(Image<'d>),
}

/// Physical memory.
struct Block<'d> {
    buffer: Buffer<'d>,
    /// Where it starts in the buffer, and its address there.
    offset: usize,
    address: u64,
}

pub struct Bound<'d> {
    plan: &'d Pipeline,
    held: BTreeMap<Key, Vec<Held<'d>>>,
    samplers: BTreeMap<Key, Owned<'d, vk::Sampler>>,
    blocks: BTreeMap<u64, Block<'d>>,
    pub push_constants: Vec<u8>,
}

impl<'d> Block<'d> {
    /// The device has Vulkan 1.2 and `bufferDeviceAddress`.
    fn new(device: &'d Device<'_>, bytes: &[u8]) -> Result<Self, CallError> {
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let mut buffer = Buffer::new(device, bytes.len() + BLOCK_ALIGNMENT, usage)?;
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle());
        // SAFETY: the buffer was made and bound for this.
        let start = unsafe { device.calls.get_buffer_device_address(&info) };
        let address = start.next_multiple_of(BLOCK_ALIGNMENT as u64);
        let offset = (address - start) as usize;
        buffer.bytes_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(Self {
            buffer,
            offset,
            address,
        })
    }
}

impl<'d> Held<'d> {
    fn new(
        device: &'d Device<'_>,
        descriptor: Descriptor,
        resource: &Resource,
        side: u32,
    ) -> Result<Self, CallError> {
        let buffer = |usage| Buffer::holding(device, &resource.bytes, usage);
        Ok(match descriptor {
            Descriptor::Image(form) if form.view == View::Buffer => {
                let buffer = buffer(match form.role {
                    Role::Storage => Usage::STORAGE_TEXEL_BUFFER,
                    _ => Usage::UNIFORM_TEXEL_BUFFER,
                })?;
                let info = vk::BufferViewCreateInfo::default()
                    .buffer(buffer.handle())
                    .format(terms::format(form.format))
                    .range(vk::WHOLE_SIZE);
                // SAFETY: the device has this format for such a buffer.
                let view = unsafe { device.calls.create_buffer_view(&info, None) };
                Self::Texels(
                    device.own("vkCreateBufferView", view, ash::Device::destroy_buffer_view)?,
                    buffer,
                )
            }
            Descriptor::Image(form) => Self::Image(Image::new(
                device,
                ImagePlan::of_resource(form, resource, side),
                &resource.bytes,
            )?),
            _ => Self::Buffer(buffer(Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER)?),
        })
    }

    fn image(&self) -> Option<&Image<'d>> {
        match self {
            Self::Image(image) => Some(image),
            Self::Buffer(_) | Self::Texels(..) => None,
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Buffer(buffer) | Self::Texels(_, buffer) => buffer.bytes(),
            Self::Image(image) => image.staging.bytes(),
        }
    }
}

impl<'d> Bound<'d> {
    /// `side` is that of the framebuffer, if there is one.
    pub fn new(
        device: &'d Device<'_>,
        plan: &'d Pipeline,
        dispatch: &Dispatch,
        side: u32,
    ) -> Result<Self, CallError> {
        let (mut held, mut samplers) = (BTreeMap::new(), BTreeMap::new());
        for (&key, &Binding { descriptor, .. }) in &plan.bindings {
            let resources = dispatch.contents.get(&key).into_iter().flatten();
            let made = resources.map(|it| Held::new(device, descriptor, it, side));
            held.insert(key, made.collect::<Result<_, _>>()?);
            let compares = match descriptor {
                Descriptor::Sampler { compares } => compares,
                Descriptor::Image(form) if form.role == Role::Combined => {
                    form.format == Format::DEPTH
                }
                _ => continue,
            };
            samplers.insert(key, sampler(device, compares)?);
        }
        let blocks = dispatch
            .blocks
            .iter()
            .map(|(&base, bytes)| Ok((base, Block::new(device, bytes)?)));
        let blocks = blocks.collect::<Result<_, CallError>>()?;
        let push_constants = dispatch.push_constants.clone();
        let mut bound = Self {
            plan,
            held,
            samplers,
            blocks,
            push_constants,
        };
        if !bound.blocks.is_empty() {
            bound.relocate();
        }
        Ok(bound)
    }

    /// Puts the address of each block wherever the interpreter's stands.
    fn relocate(&mut self) {
        let addresses =
            BTreeMap::from_iter(self.blocks.iter().map(|(&base, it)| (base, it.address)));
        let buffers = self.held.values_mut().flatten().filter_map(|it| match it {
            Held::Buffer(buffer) => Some(buffer.bytes_mut()),
            Held::Texels(..) | Held::Image(_) => None,
        });
        let blocks = self
            .blocks
            .values_mut()
            .map(|it| &mut it.buffer.bytes_mut()[it.offset..]);
        let all = buffers.chain(blocks).chain([&mut self.push_constants[..]]);
        for word in all.flat_map(|bytes| bytes.as_chunks_mut().0) {
            if let Some(address) = addresses.get(&u64::from_le_bytes(*word)) {
                *word = address.to_le_bytes();
            }
        }
    }

    /// Those of the bindings that `is_wanted` picks, in order.
    pub fn images(&self, is_wanted: impl Fn(Role) -> bool) -> impl Iterator<Item = &Image<'d>> {
        let bindings = self.plan.bindings.values().zip(self.held.values());
        let wanted = bindings.filter(
            move |it| matches!(it.0.descriptor, Descriptor::Image(form) if is_wanted(form.role)),
        );
        wanted.flat_map(|it| it.1).filter_map(Held::image)
    }

    /// `sets` have the plan's layout.
    pub fn describe_in(&self, device: &Device<'_>, sets: &[vk::DescriptorSet]) {
        for ((key, binding), held) in self.plan.bindings.iter().zip(self.held.values()) {
            let sampler = self
                .samplers
                .get(key)
                .map(|it| it.handle)
                .unwrap_or_default();
            for index in 0..binding.count {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[key.set as usize])
                    .dst_binding(key.binding)
                    .dst_array_element(index)
                    .descriptor_type(descriptor_type(binding.descriptor));
                // SAFETY: the set's layout was made from this binding.
                let update = |write| unsafe { device.calls.update_descriptor_sets(&[write], &[]) };
                let (buffers, views, images);
                update(match held.get(index as usize) {
                    Some(Held::Buffer(it)) => {
                        buffers = [vk::DescriptorBufferInfo::default()
                            .buffer(it.handle())
                            .range(vk::WHOLE_SIZE)];
                        write.buffer_info(&buffers)
                    }
                    Some(Held::Texels(view, _)) => {
                        views = [view.handle];
                        write.texel_buffer_view(&views)
                    }
                    other => {
                        let image_view = other
                            .and_then(Held::image)
                            .map(|it| it.view.handle)
                            .unwrap_or_default();
                        images = [vk::DescriptorImageInfo {
                            sampler,
                            image_view,
                            image_layout: LAYOUT,
                        }];
                        write.image_info(&images)
                    }
                });
            }
        }
    }

    /// Once the work is done, and the storage images have been downloaded.
    pub fn results(&self) -> Results {
        let mut results = Results::default();
        for ((&key, binding), held) in self.plan.bindings.iter().zip(self.held.values()) {
            if binding.descriptor.is_writable() {
                let contents = held.iter().map(|it| Resource::buffer(it.bytes().to_vec()));
                results.contents.insert(key, contents.collect());
            }
        }
        for (&base, it) in &self.blocks {
            let bytes = it.buffer.bytes()[it.offset..].to_vec();
            results.blocks.insert(base, (it.address, bytes.into()));
        }
        results
    }
}
