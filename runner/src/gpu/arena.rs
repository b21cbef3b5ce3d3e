//! An arena: device memory for a set of contexts, and the jobs that have been queued for them.
//!
//! A *context* holds one running job, and its *window* is the memory that the job can use. All
//! windows of an arena have one size. A job's *ticket* is its position in the arena's queue.

use super::device::{Buffer, GpuDevice, LaunchPart, Result, Staging};
use super::kernel::Kernel;
use super::ledger::Ledger;
use super::parallel::Parallel;
use super::start::Start;
use super::window::{Bounds, GpuTasks, Part, Window};
use crate::{Processor, abi};
use std::ops::Range;

/// How many jobs an arena's queue on the device can hold.
pub(super) const QUEUE_CAPACITY: usize = 1 << 19;

/// The start of an arena's first slab holds the head of its queue. The others leave as much free.
const HEAD_SIZE: usize = 256;
const CONTEXT_SIZE: usize = abi::HAL_CONTEXT_SIZE as usize;
const WARP: usize = abi::HAL_WARP_SIZE as usize;

pub(super) struct Arena {
    pub kernel: Kernel,
    pub window: Window,
    pub context_count: usize,
    /// Whether it has had no launch since it was shaped.
    pub is_fresh: bool,
    /// The bytes of a context's memory.
    window_size: usize,
    /// A *slab* holds some contexts, then their memory, and then their logs. There is only one, unless
    /// the device limits the size of a buffer.
    slabs: Vec<Buffer>,
    contexts_per_slab: usize,
    queue: Buffer,
    staging: Box<dyn Staging>,
    /// The jobs that have been queued, and how many have started, since the arena was shaped.
    pub ledger: Ledger,
    pub started: u64,
}

/// The allocations of an arena, which outlast a batch. Nothing relies on what they hold.
pub(super) struct ArenaMemory {
    pub slabs: Vec<Buffer>,
    queue: Buffer,
    staging: Box<dyn Staging>,
}

impl ArenaMemory {
    pub(super) fn new(device: &dyn GpuDevice) -> Result<Self> {
        Ok(Self {
            slabs: Vec::new(),
            queue: device.reserve(QUEUE_CAPACITY * size_of::<abi::hal_queued_job>())?,
            staging: device.staging(),
        })
    }
}

impl Arena {
    /// An arena without contexts.
    pub(super) fn new(kernel: Kernel, memory: ArenaMemory) -> Self {
        let ArenaMemory {
            slabs,
            queue,
            staging,
        } = memory;
        Self {
            kernel,
            window: Window::default(),
            context_count: 0,
            is_fresh: true,
            window_size: 0,
            contexts_per_slab: WARP,
            slabs,
            queue,
            staging,
            ledger: Ledger::default(),
            started: 0,
        }
    }

    /// Gives up the arena's allocations, for a later batch to use.
    pub(super) fn into_memory(self) -> ArenaMemory {
        let Self {
            slabs,
            queue,
            staging,
            ..
        } = self;
        ArenaMemory {
            slabs,
            queue,
            staging,
        }
    }

    /// Gives the arena as many free contexts as the kernel holds, but at most `room`. Its memory has
    /// space for `room`, so that another kernel can take over. It must hold no job and have no launch
    /// pending, and a slab must have room for a warp.
    pub(super) fn shape(
        &mut self,
        device: &dyn GpuDevice,
        kernel: &Kernel,
        (bounds, start): (&Bounds, &Start),
        window: Window,
        room: usize,
    ) -> Result<()> {
        (self.context_count, self.started) = (0, 0);
        self.ledger = Ledger::new(start.within(window));
        self.window_size = bounds.cost(window) - window[Part::Log] - CONTEXT_SIZE;
        let (cost, count) = (bounds.cost(window), room.min(kernel.capacity.max(WARP)));
        self.contexts_per_slab = room.min(slab_room(device) / cost / WARP * WARP);
        let size = |index| HEAD_SIZE + share_of(room, self.contexts_per_slab, index) * cost;
        let sizes: Vec<_> = (0..room.div_ceil(self.contexts_per_slab))
            .map(size)
            .collect();
        let kept = (self.slabs.iter().zip(&sizes)).take_while(|&(slab, &size)| slab.size >= size);
        self.slabs.truncate(kept.count());
        for &size in &sizes[self.slabs.len()..] {
            self.slabs.push(device.reserve(size)?);
        }
        for (index, slab) in self.slabs.iter_mut().enumerate() {
            let contexts = share_of(count, self.contexts_per_slab, index);
            device.zero(
                slab,
                0..HEAD_SIZE + contexts * (CONTEXT_SIZE + self.window_size),
            )?;
        }
        (self.kernel, self.window, self.context_count) = (*kernel, window, count);
        self.is_fresh = true;
        Ok(())
    }

    /// How many jobs wait in the device's queue, as far as the host knows.
    pub(super) fn waiting(&self) -> usize {
        (self.ledger.queued - self.started) as usize
    }

    /// The share of the contexts that jobs have taken and that the host has not seen released.
    pub(super) fn occupancy(&self) -> f64 {
        let running = self.ledger.held.saturating_sub(self.waiting());
        (running as f64 / self.context_count.max(1) as f64).min(1.0)
    }

    /// Queues jobs on the device. Even if that fails the arena holds them, so none is lost.
    pub(super) fn enqueue(
        &mut self,
        device: &dyn GpuDevice,
        parallel: &Parallel,
        jobs: Vec<GpuTasks>,
        processor: Processor,
    ) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let first = self.ledger.queued;
        self.ledger.add(jobs, processor);
        let records = (self.ledger).upload(first, device, &mut *self.staging, parallel)?;
        write_to_queue(
            device,
            &mut self.queue,
            first,
            bytemuck::cast_slice(&records),
        )
    }

    /// The parameters that concern the arena, for each of so many groups. Their blocks are as large
    /// as `resident` contexts allow. The kernel must lay out memory as the arena's own does.
    pub(super) fn parameters(
        &self,
        kernel: &Kernel,
        bounds: &Bounds,
        groups: usize,
        resident: usize,
    ) -> impl Iterator<Item = LaunchPart> {
        let (count, shape) = (self.context_count, kernel.shape_for(resident));
        let share = count
            .div_ceil(groups)
            .next_multiple_of(shape.contexts as usize);
        let group = move |first: usize| {
            let pieces = split(first..count.min(first + share), self.contexts_per_slab);
            let describe = |(slab, contexts)| self.describe(shape, bounds, slab, contexts);
            pieces.map(describe).collect()
        };
        (0..count).step_by(share).map(group)
    }

    /// The parameters of some contexts, by their places in one slab.
    fn describe(
        &self,
        shape: abi::hal_shape,
        bounds: &Bounds,
        slab: usize,
        contexts: Range<usize>,
    ) -> abi::hal_launch {
        let count = share_of(self.context_count, self.contexts_per_slab, slab);
        let address = |offset| self.slabs[slab].address + (HEAD_SIZE + offset) as u64;
        let window_offset = |context| count * CONTEXT_SIZE + context * self.window_size;
        let (first, log_size) = (contexts.start, self.window[Part::Log]);
        let stacks = self.window[Part::Control] + self.window[Part::Stack];
        let below_top = (stacks + bounds.frame_reach) * shape.interleaving as usize;
        abi::hal_launch {
            shape,
            queue_head: self.slabs[0].address,
            contexts: address(first * CONTEXT_SIZE),
            first_top: address(window_offset(first) + below_top),
            window_size: self.window_size as u64,
            logs: address(window_offset(count) + first * log_size),
            queue: self.queue.address,
            queue_tail: self.ledger.queued,
            queue_capacity: QUEUE_CAPACITY as u32,
            context_count: contexts.len() as u32,
            log_capacity: (log_size / 8) as u32,
            frame_reach: bounds.frame_reach as i32,
            control_floor: -(stacks as i32),
            control_top: -(self.window[Part::Stack] as i32) - 8,
            stack_floor: -(self.window[Part::Stack] as i32),
            data_size: (bounds.static_size + self.window[Part::Heap]) as i32,
            ..Default::default()
        }
    }
}

/// How many of `count` contexts the slab of this index holds.
fn share_of(count: usize, per_slab: usize, index: usize) -> usize {
    count.saturating_sub(index * per_slab).min(per_slab)
}

/// The slabs that hold some of these contexts, with their places there.
fn split(contexts: Range<usize>, per_slab: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let slabs = contexts.start / per_slab..contexts.end.div_ceil(per_slab);
    slabs.map(move |slab| {
        let [start, end] = [contexts.start, contexts.end].map(|it| share_of(it, per_slab, slab));
        (slab, start..end)
    })
}

/// The most bytes of contexts in a slab.
pub(super) fn slab_room(device: &dyn GpuDevice) -> usize {
    device.largest_buffer() - HEAD_SIZE
}

/// Queues jobs from this ticket on.
fn write_to_queue(
    device: &dyn GpuDevice,
    queue: &mut Buffer,
    ticket: u64,
    records: &[u8],
) -> Result<()> {
    let start = ticket as usize % QUEUE_CAPACITY * size_of::<abi::hal_queued_job>();
    let (before_end, wrapped) = records.split_at(records.len().min(queue.size - start));
    device.write(queue, start, before_end)?;
    if !wrapped.is_empty() {
        device.write(queue, 0, wrapped)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_of_contexts_is_split_where_slabs_end() {
        let pieces = |contexts| Vec::from_iter(split(contexts, 64));
        assert_eq!(pieces(0..64), [(0, 0..64)]);
        assert_eq!(pieces(96..224), [(1, 32..64), (2, 0..64), (3, 0..32)]);
    }
}
