//! The logical device, which everything that was made on it keeps alive.

use super::abilities::{Abilities, Features};
use crate::gpu::device::{Failure, Result};
use ash::vk;

pub(super) struct Connection {
    pub instance: &'static ash::Instance,
    pub device: ash::Device,
    pub abilities: Abilities,
}

impl Connection {
    pub(super) fn new(abilities: Abilities) -> Result<Self> {
        let instance = super::instance().map_err(Failure::Other)?;
        let one_queue = |&family: &u32| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[0.0])
        };
        let queues: Vec<_> = abilities.families.iter().map(one_queue).collect();
        let mut features = Features::needed();
        let mut features = features.chained();
        let wanted = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .push_next(&mut features);
        // SAFETY: A device that lacks a feature or a queue is never opened.
        let device = unsafe { instance.create_device(abilities.handle, &wanted, None) }?;
        Ok(Self {
            instance,
            device,
            abilities,
        })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: All its objects held on to it, so they are gone.
        unsafe { self.device.destroy_device(None) };
    }
}
