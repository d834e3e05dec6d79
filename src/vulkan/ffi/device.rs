//! A logical device with one queue, and the objects that belong to it.

use std::ptr;

use ash::vk;

use super::adapter::Adapter;
use super::call_error::{CallError, failed};
use super::feature_block::FeatureBlock;
use crate::vulkan::feature::Enabled;

pub struct Device<'a> {
    pub(super) adapter: &'a Adapter,
    pub(super) calls: ash::Device,
}

/// A function of `ash` that destroys a handle.
type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks<'_>>);

pub(super) fn handles<H: Copy>(owned: &[Owned<'_, H>]) -> Vec<H> {
    owned.iter().map(|it| it.handle).collect()
}

/// A handle that is destroyed when it is dropped.
pub(super) struct Owned<'d, H: Copy> {
    device: &'d ash::Device,
    pub handle: H,
    destroy: Destroy<H>,
}

impl<H: Copy> Drop for Owned<'_, H> {
    fn drop(&mut self) {
        // SAFETY: the handle is of this device and ours alone, and `submit` leaves no work pending.
        unsafe { (self.destroy)(self.device, self.handle, None) }
    }
}

impl<'a> Device<'a> {
    /// Robust buffer access stays off: it could hide a wrong address.
    pub fn open(adapter: &'a Adapter, enabled: &Enabled) -> Result<Self, CallError> {
        let mut blocks: Vec<FeatureBlock> = Vec::new();
        for feature in &enabled.features {
            if !blocks
                .iter()
                .any(|it| it.header.s_type == feature.structure)
            {
                blocks.push(FeatureBlock::new(feature.structure));
            }
            let block = blocks
                .iter_mut()
                .find(|it| it.header.s_type == feature.structure);
            if let Some(flag) = block.and_then(|it| it.flags.get_mut(feature.index)) {
                *flag = vk::TRUE;
            }
        }
        let chain = blocks.iter_mut().fold(ptr::null_mut(), |next, block| {
            block.header.p_next = next;
            ptr::from_mut(block).cast()
        });
        let extensions = Vec::from_iter(enabled.extensions.iter().map(|it| it.as_ptr()));
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        info.p_next = chain.cast_const().cast();
        // SAFETY: the adapter has all that a `Enabled` holds, and `blocks` outlives the call.
        let calls = unsafe {
            adapter
                .instance
                .calls
                .create_device(adapter.handle, &info, None)
        };
        Ok(Self {
            adapter,
            calls: calls.map_err(failed("vkCreateDevice"))?,
        })
    }

    /// Takes charge of what `call` has just made on this device.
    pub(super) fn own<H: Copy>(
        &self,
        call: &'static str,
        made: Result<H, vk::Result>,
        destroy: Destroy<H>,
    ) -> Result<Owned<'_, H>, CallError> {
        let handle = made.map_err(failed(call))?;
        Ok(Owned {
            device: &self.calls,
            handle,
            destroy,
        })
    }

    /// Memory of the first type that suits, and has these properties.
    pub(super) fn allocate(
        &self,
        required: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<Owned<'_, vk::DeviceMemory>, CallError> {
        let mut types = (0..).zip(self.adapter.memory.memory_types_as_slice());
        let suitable = types.find(|(index, it)| {
            required.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(properties)
        });
        let memory = suitable
            .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
            .and_then(|(index, _)| {
                let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
                let info = vk::MemoryAllocateInfo::default()
                    .allocation_size(required.size)
                    .memory_type_index(index)
                    .push_next(&mut flags);
                // SAFETY: the type is one of the device's, and a flag is only set if its feature is on.
                unsafe { self.calls.allocate_memory(&info, None) }
            });
        self.own("vkAllocateMemory", memory, ash::Device::free_memory)
    }

    /// Makes all later commands, and the host, wait for the earlier ones and see what they wrote.
    /// The images come out in the general layout, with no contents.
    ///
    /// # Safety
    ///
    /// `commands` is recording, and outside a render pass.
    pub(super) unsafe fn barrier(
        &self,
        commands: vk::CommandBuffer,
        images: &[vk::ImageMemoryBarrier],
    ) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(
                vk::AccessFlags::MEMORY_READ
                    | vk::AccessFlags::MEMORY_WRITE
                    | vk::AccessFlags::HOST_READ,
            )];
        let later = all | vk::PipelineStageFlags::HOST;
        // SAFETY: as the caller promises.
        unsafe {
            self.calls.cmd_pipeline_barrier(
                commands,
                all,
                later,
                Default::default(),
                &memory,
                &[],
                images,
            )
        }
    }

    /// Runs the work that `record` records, until the host can read what it wrote. The
    /// wait has no limit, as the parent process keeps the time.
    pub(super) fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<(), CallError> {
        let (calls, family) = (&self.calls, self.adapter.queue_family);
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the device was opened with this family.
        let pool = unsafe { calls.create_command_pool(&info, None) };
        let pool = self.own(
            "vkCreateCommandPool",
            pool,
            ash::Device::destroy_command_pool,
        )?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool.handle)
            .command_buffer_count(1);
        // SAFETY: the one command buffer is begun, recorded, ended and submitted in that order by
        // this thread alone, and its pool lives until the queue is idle.
        unsafe {
            let buffers = calls
                .allocate_command_buffers(&info)
                .map_err(failed("vkAllocateCommandBuffers"))?;
            if let [commands] = buffers[..] {
                calls
                    .begin_command_buffer(commands, &Default::default())
                    .map_err(failed("vkBeginCommandBuffer"))?;
                record(commands);
                self.barrier(commands, &[]);
                calls
                    .end_command_buffer(commands)
                    .map_err(failed("vkEndCommandBuffer"))?;
            }
            let queue = calls.get_device_queue(family, 0);
            let work = [vk::SubmitInfo::default().command_buffers(&buffers)];
            calls
                .queue_submit(queue, &work, vk::Fence::null())
                .map_err(failed("vkQueueSubmit"))?;
            calls
                .queue_wait_idle(queue)
                .map_err(failed("vkQueueWaitIdle"))
        }
    }
}

impl Drop for Device<'_> {
    fn drop(&mut self) {
        // SAFETY: every object of the device borrows it, so none is left.
        unsafe { self.calls.destroy_device(None) }
    }
}
