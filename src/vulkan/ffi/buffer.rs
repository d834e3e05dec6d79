//! A buffer that both the host and the device can reach.

use std::{ptr, slice};

use ash::vk;

use super::call_error::{CallError, failed};
use super::device::{Device, Owned};

pub struct Buffer<'d> {
    buffer: Owned<'d, vk::Buffer>,
    /// Freeing it unmaps it.
    _memory: Owned<'d, vk::DeviceMemory>,
    mapped: *mut u8,
    length: usize,
}

impl Device<'_> {
    /// A driver that only pretends to have a GPU has none.
    pub fn has_memory(&self) -> bool {
        Buffer::new(self, 4, vk::BufferUsageFlags::STORAGE_BUFFER).is_ok()
    }
}

impl<'d> Buffer<'d> {
    /// It starts with zeros. `SHADER_DEVICE_ADDRESS` needs its feature.
    pub fn new(
        device: &'d Device<'_>,
        length: usize,
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, CallError> {
        let calls = &device.calls;
        let info = vk::BufferCreateInfo::default()
            .size(length.max(1) as u64)
            .usage(usage);
        // SAFETY: `info` is complete, and its size is not 0.
        let buffer = unsafe { calls.create_buffer(&info, None) };
        let buffer = device.own("vkCreateBuffer", buffer, ash::Device::destroy_buffer)?;
        // SAFETY: the buffer is of this device.
        let required = unsafe { calls.get_buffer_memory_requirements(buffer.handle) };
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let flags = match usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
            true => vk::MemoryAllocateFlags::DEVICE_ADDRESS,
            false => vk::MemoryAllocateFlags::empty(),
        };
        let memory = device.allocate(required, visible, flags)?;
        // SAFETY: the memory is fresh, visible to the host, and at least `length` long.
        let mapped = unsafe {
            calls
                .bind_buffer_memory(buffer.handle, memory.handle, 0)
                .map_err(failed("vkBindBufferMemory"))?;
            let mapped = calls.map_memory(memory.handle, 0, vk::WHOLE_SIZE, Default::default());
            let mapped: *mut u8 = mapped.map_err(failed("vkMapMemory"))?.cast();
            ptr::write_bytes(mapped, 0, length);
            mapped
        };
        Ok(Self {
            buffer,
            _memory: memory,
            mapped,
            length,
        })
    }

    pub fn holding(
        device: &'d Device<'_>,
        bytes: &[u8],
        usage: vk::BufferUsageFlags,
    ) -> Result<Self, CallError> {
        let mut buffer = Self::new(device, bytes.len(), usage)?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Ok(buffer)
    }

    pub fn handle(&self) -> vk::Buffer {
        self.buffer.handle
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: these bytes were initialised and are still mapped, and `submit` leaves no work
        // pending that could write them.
        unsafe { slice::from_raw_parts(self.mapped, self.length) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and nothing else borrows them.
        unsafe { slice::from_raw_parts_mut(self.mapped, self.length) }
    }
}
