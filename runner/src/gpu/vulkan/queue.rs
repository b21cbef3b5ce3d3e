//! A queue that runs lists of commands in order, and counts those that have ended.

use super::connection::Connection;
use crate::gpu::device::Result;
use crate::threads::lock;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

pub(super) struct Queue {
    connection: Arc<Connection>,
    /// Its value is the number of the last list that has ended.
    timeline: vk::Semaphore,
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    queue: vk::Queue,
    pool: vk::CommandPool,
    last_number: u64,
    /// The oldest is used again once it has ended.
    submitted: VecDeque<(u64, vk::CommandBuffer)>,
}

/// A list that is being recorded.
pub(super) struct Commands<'a> {
    pub device: &'a ash::Device,
    pub list: vk::CommandBuffer,
}

impl Queue {
    pub(super) fn new(connection: &Arc<Connection>, family: u32) -> Result<Self> {
        let mut made = Self {
            connection: connection.clone(),
            timeline: vk::Semaphore::null(),
            lists: Mutex::default(),
        };
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let timeline = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        let device = &connection.device;
        // SAFETY: The device has one queue of this family.
        unsafe {
            made.timeline = device.create_semaphore(&timeline, None)?;
            made.lists = Mutex::new(Lists {
                queue: device.get_device_queue(family, 0),
                pool: device.create_command_pool(&pool, None)?,
                ..Lists::default()
            });
        }
        Ok(made)
    }

    /// Queues the commands that `record` gives, and returns their list's number. They see what earlier
    /// lists have written, and the host sees what they write.
    ///
    /// # Safety
    ///
    /// All that the commands name must last until they have ended.
    pub(super) unsafe fn submit(&self, record: impl FnOnce(&Commands)) -> Result<u64> {
        let (device, mut lists) = (&self.connection.device, lock(&self.lists));
        let ended = self.ended()?;
        let spare = lists
            .submitted
            .front()
            .is_some_and(|&(number, _)| number <= ended);
        let one = vk::CommandBufferAllocateInfo::default()
            .command_pool(lists.pool)
            .command_buffer_count(1);
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let (number, timeline) = ([lists.last_number + 1], [self.timeline]);
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&number);
        // SAFETY: The lock guards the pool and the queue, and the caller vouches for the commands.
        unsafe {
            let list = match spare.then(|| lists.submitted.pop_front()).flatten() {
                Some((_, list)) => list,
                None => device.allocate_command_buffers(&one)?[0],
            };
            device.begin_command_buffer(list, &once)?;
            let commands = Commands { device, list };
            commands.barrier();
            record(&commands);
            commands.show_writes_to(Stage::HOST, Access::HOST_READ);
            device.end_command_buffer(list)?;
            let submission = vk::SubmitInfo::default()
                .command_buffers(std::slice::from_ref(&list))
                .signal_semaphores(&timeline)
                .push_next(&mut values);
            device.queue_submit(lists.queue, &[submission], vk::Fence::null())?;
            lists.submitted.push_back((number[0], list));
        }
        lists.last_number = number[0];
        Ok(number[0])
    }

    /// The number of the last list that has ended.
    pub(super) fn ended(&self) -> Result<u64> {
        // SAFETY: The semaphore lives as long as the queue.
        Ok(unsafe { (self.connection.device).get_semaphore_counter_value(self.timeline) }?)
    }

    pub(super) fn wait_for(&self, number: u64) -> Result<()> {
        let (timeline, number) = ([self.timeline], [number]);
        let wanted = vk::SemaphoreWaitInfo::default()
            .semaphores(&timeline)
            .values(&number);
        // SAFETY: As for `ended`.
        Ok(unsafe { self.connection.device.wait_semaphores(&wanted, u64::MAX) }?)
    }

    /// Waits for all lists. On a device that is lost, they count as ended.
    pub(super) fn finish(&self) {
        let lists = lock(&self.lists);
        // SAFETY: The lock guards the queue.
        let _ = unsafe { self.connection.device.queue_wait_idle(lists.queue) };
    }
}

impl Commands<'_> {
    /// Makes the commands that follow wait for those before, and see their writes.
    pub(super) fn barrier(&self) {
        self.show_writes_to(
            Stage::ALL_COMMANDS,
            Access::MEMORY_READ | Access::MEMORY_WRITE,
        );
    }

    fn show_writes_to(&self, stage: Stage, access: Access) {
        let order = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(access);
        let (before, flags) = (Stage::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: The list is being recorded.
        unsafe {
            (self.device).cmd_pipeline_barrier(self.list, before, stage, flags, &[order], &[], &[])
        };
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.finish();
        let device = &self.connection.device;
        // SAFETY: No list is running.
        unsafe {
            device.destroy_command_pool(lock(&self.lists).pool, None);
            device.destroy_semaphore(self.timeline, None);
        }
    }
}
