//! A buffer with memory of its own.

use super::connection::Connection;
use crate::gpu::device::{Failure, Result};
use ash::vk::{self, BufferUsageFlags as Usage};
use std::ptr::NonNull;
use std::sync::Arc;

pub(super) struct Allocation {
    connection: Arc<Connection>,
    memory: vk::DeviceMemory,
    pub buffer: vk::Buffer,
    pub address: u64,
    pub size: usize,
    /// Where the host finds it, if it does.
    pub mapping: Option<NonNull<u8>>,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Device,
    Host,
}

// SAFETY: The mapping is valid on every thread, and those who use it keep their accesses apart.
unsafe impl Send for Allocation {}
// SAFETY: As for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub(super) fn new(connection: &Arc<Connection>, size: usize, place: Place) -> Result<Self> {
        let (device, abilities) = (&connection.device, &connection.abilities);
        if size as u64 > abilities.largest_buffer {
            return Err(Failure::OutOfMemory);
        }
        let sharing = match abilities.families.len() {
            1 => vk::SharingMode::EXCLUSIVE,
            _ => vk::SharingMode::CONCURRENT,
        };
        let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let wanted = vk::BufferCreateInfo::default()
            .size(size.max(1) as u64)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST)
            .sharing_mode(sharing)
            .queue_family_indices(&abilities.families);
        // SAFETY: The memory meets the buffer's requirements. What has been made is freed on failure.
        unsafe {
            let mut made = Self {
                connection: connection.clone(),
                memory: vk::DeviceMemory::null(),
                buffer: device.create_buffer(&wanted, None)?,
                address: 0,
                size,
                mapping: None,
            };
            let needs = device.get_buffer_memory_requirements(made.buffer);
            let kind = match place {
                Place::Device => abilities.device_memory(needs.memory_type_bits),
                Place::Host => {
                    (abilities.staging_memory(needs.memory_type_bits)).map(|it| (it, true))
                }
            };
            let (kind, is_mapped) = kind.ok_or(Failure::OutOfMemory)?;
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let wanted = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut flags);
            made.memory = device.allocate_memory(&wanted, None)?;
            device.bind_buffer_memory(made.buffer, made.memory, 0)?;
            let which = vk::BufferDeviceAddressInfo::default().buffer(made.buffer);
            made.address = device.get_buffer_device_address(&which);
            if is_mapped {
                let start =
                    device.map_memory(made.memory, 0, vk::WHOLE_SIZE, Default::default())?;
                made.mapping = NonNull::new(start.cast());
            }
            Ok(made)
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: Its owner has waited for the commands that use it.
        unsafe {
            self.connection.device.destroy_buffer(self.buffer, None);
            self.connection.device.free_memory(self.memory, None);
        }
    }
}
