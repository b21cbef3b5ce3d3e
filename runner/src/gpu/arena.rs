//! An arena: device memory for a set of contexts, and the jobs that have been queued for them.
//!
//! A *context* holds one running job, and its *window* is the memory that the job can use. All
//! windows of an arena have one size. A job's *ticket* is its position in the arena's queue.

use super::device::{Buffer, GpuDevice, Result, Staging};
use super::kernel::Kernel;
use super::parallel::Parallel;
use super::reports::Report;
use super::window::{Bounds, GpuTask, Part, Window};
use crate::abi;
use crate::job::Region;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How many jobs an arena's queue on the device can hold.
pub(super) const QUEUE_CAPACITY: usize = 1 << 18;

/// Inputs are uploaded in chunks of about this size. A chunk stays until its last job ends.
const CHUNK_BYTES: usize = 1 << 20;
const CHUNK_JOBS: usize = 1 << 11;
const CHUNKS_AT_ONCE: usize = 24;

/// The start of an arena's memory holds the head of its queue.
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
    /// The queue's head, the contexts, their memory and their logs.
    slab: Option<Buffer>,
    queue: Buffer,
    staging: Box<dyn Staging>,
    /// The chunks that still have a job, by their first tickets.
    chunks: BTreeMap<u64, Chunk>,
    /// The jobs that have been queued and that have started since the arena was shaped.
    pub queued: u64,
    pub started: u64,
    /// The jobs that have not been reported, and the size of their inputs.
    pub held: usize,
    pub held_bytes: usize,
}

struct Chunk {
    jobs: Vec<Option<GpuTask>>,
    remaining: usize,
    inputs: Option<Buffer>,
}

/// The allocations of an arena, which outlast a batch. Nothing relies on what they hold.
pub(super) struct ArenaMemory {
    pub slab: Option<Buffer>,
    queue: Buffer,
    staging: Box<dyn Staging>,
}

impl ArenaMemory {
    pub(super) fn new(device: &dyn GpuDevice) -> Result<Self> {
        Ok(Self {
            slab: None,
            queue: device.reserve(QUEUE_CAPACITY * size_of::<abi::hal_queued_job>())?,
            staging: device.staging(),
        })
    }
}

impl Arena {
    /// An arena without contexts.
    pub(super) fn new(kernel: Kernel, memory: ArenaMemory) -> Self {
        let ArenaMemory {
            slab,
            queue,
            staging,
        } = memory;
        Self {
            kernel,
            window: Window::default(),
            context_count: 0,
            is_fresh: true,
            window_size: 0,
            slab,
            queue,
            staging,
            chunks: BTreeMap::new(),
            queued: 0,
            started: 0,
            held: 0,
            held_bytes: 0,
        }
    }

    /// Gives up the arena's allocations, for a later batch to use.
    pub(super) fn into_memory(self) -> ArenaMemory {
        let Self {
            slab,
            queue,
            staging,
            ..
        } = self;
        ArenaMemory {
            slab,
            queue,
            staging,
        }
    }

    /// Gives the arena as many free contexts as the kernel holds, but at most `room`. Its memory has
    /// space for `room`, so that another kernel can take over. It must hold no job and have no launch
    /// pending.
    pub(super) fn shape(
        &mut self,
        device: &dyn GpuDevice,
        kernel: &Kernel,
        bounds: &Bounds,
        window: Window,
        room: usize,
    ) -> Result<()> {
        (self.context_count, self.queued, self.started) = (0, 0, 0);
        self.window_size = bounds.cost(window) - window[Part::Log] - CONTEXT_SIZE;
        let size = HEAD_SIZE + room * bounds.cost(window);
        self.slab.take_if(|slab| slab.size < size);
        let slab = match &mut self.slab {
            Some(slab) => slab,
            none => none.insert(device.reserve(size)?),
        };
        let count = room.min(kernel.capacity.max(WARP));
        device.zero(
            slab,
            0..HEAD_SIZE + count * (CONTEXT_SIZE + self.window_size),
        )?;
        (self.kernel, self.window, self.context_count) = (*kernel, window, count);
        self.is_fresh = true;
        Ok(())
    }

    fn address(&self, offset: usize) -> u64 {
        self.slab.as_ref().map_or(0, |slab| slab.address) + offset as u64
    }

    /// Where the memory of a warp's first context starts in the slab.
    fn window_offset(&self, context: usize) -> usize {
        HEAD_SIZE + self.context_count * CONTEXT_SIZE + context * self.window_size
    }

    /// How many jobs wait in the device's queue, as far as the host knows.
    pub(super) fn waiting(&self) -> usize {
        (self.queued - self.started) as usize
    }

    /// The device memory that its inputs take, with those of finished jobs whose chunks remain.
    pub(super) fn uploaded_bytes(&self) -> usize {
        let buffers = self.chunks.values().flat_map(|chunk| &chunk.inputs);
        buffers.map(|buffer| buffer.size).sum()
    }

    /// The share of the contexts that jobs have taken and that the host has not seen released.
    pub(super) fn occupancy(&self) -> f64 {
        let running = self.held.saturating_sub(self.waiting());
        (running as f64 / self.context_count.max(1) as f64).min(1.0)
    }

    /// Queues jobs on the device. Even if that fails the arena holds them, so none is lost.
    pub(super) fn enqueue(
        &mut self,
        device: &dyn GpuDevice,
        parallel: &Parallel,
        jobs: impl IntoIterator<Item = GpuTask>,
    ) -> Result<()> {
        let first_ticket = self.queued;
        let mut jobs = jobs.into_iter().peekable();
        while jobs.peek().is_some() {
            let first_size = jobs.peek().map_or(1, |job| job.task.input.size);
            let expected = jobs.size_hint().0.min(CHUNK_BYTES / first_size + 1);
            let (mut chunk, mut bytes) = (Vec::with_capacity(expected.min(CHUNK_JOBS)), 0);
            while let Some(job) = jobs.next_if(|_| bytes < CHUNK_BYTES && chunk.len() < CHUNK_JOBS)
            {
                bytes += job.task.input.size;
                chunk.push(Some(job));
            }
            let count = chunk.len();
            self.chunks.insert(
                self.queued,
                Chunk {
                    jobs: chunk,
                    remaining: count,
                    inputs: None,
                },
            );
            self.queued += count as u64;
            self.held += count;
            self.held_bytes += bytes;
        }
        let mut chunks: Vec<_> = self.chunks.range_mut(first_ticket..).collect();
        for some in chunks.chunks_mut(CHUNKS_AT_ONCE) {
            let sizes: Vec<_> = some.iter().map(|(_, chunk)| chunk.word_count()).collect();
            let mut room = self.staging.words(sizes.iter().sum())?;
            let rooms = sizes.iter().flat_map(|&size| room.split_off_mut(..size));
            let parts: Vec<_> = some.iter().zip(rooms).collect();
            let packed = parts.into_par_iter();
            let packed: Vec<_> =
                parallel.run(|| packed.map(|((_, chunk), room)| chunk.pack(room)).collect());
            let mut records = Vec::new();
            for ((_, chunk), buffer) in some.iter_mut().zip(device.upload_inputs(&packed)?) {
                let mut input = chunk.inputs.insert(buffer).address;
                for region in chunk.regions() {
                    let input_size = region.size as u64;
                    records.extend(bytemuck::bytes_of(&abi::hal_queued_job {
                        input,
                        input_size,
                    }));
                    input += 8 * region.words.len() as u64;
                }
            }
            write_to_queue(device, &mut self.queue, *some[0].0, &records)?;
        }
        Ok(())
    }

    /// Takes back the jobs that the device has reported, and gives each to `take` on some core.
    /// The reports are in the order of their tickets, and so is what this returns.
    pub(super) fn release<'a, Taken: Default + Send>(
        &mut self,
        parallel: &Parallel,
        mut reports: &[Report<'a>],
        take: impl Fn(&mut Taken, GpuTask, Report<'a>) + Sync,
    ) -> Vec<Taken> {
        self.held -= reports.len();
        let shares = self.chunks.iter_mut().filter_map(|(&first, chunk)| {
            let end = first + chunk.jobs.len() as u64;
            let count = reports.partition_point(|report| report.header.ticket < end);
            let share = reports.split_off(..count).filter(|_| count > 0)?;
            Some((first, chunk, share))
        });
        let shares: Vec<_> = shares.collect();
        let release = |(first, chunk, share): (u64, &mut Chunk, &[Report<'a>])| {
            let (mut taken, mut bytes) = (Taken::default(), 0);
            for &report in share {
                let job = chunk.jobs[(report.header.ticket - first) as usize].take();
                let job = job.expect("a device reports each ticket once");
                bytes += job.task.input.size;
                take(&mut taken, job, report);
            }
            chunk.remaining -= share.len();
            if chunk.remaining == 0 {
                chunk.jobs = Vec::new();
            }
            (taken, bytes)
        };
        let (taken, bytes): (_, Vec<_>) =
            parallel.run(|| shares.into_par_iter().map(release).unzip());
        self.held_bytes -= bytes.iter().sum::<usize>();
        self.chunks.retain(|_, chunk| chunk.remaining > 0);
        taken
    }

    /// Takes back every job, started or not. The arena must be shaped before it is used again.
    pub(super) fn release_all(&mut self) -> Vec<GpuTask> {
        (self.held, self.held_bytes, self.context_count) = (0, 0, 0);
        let chunks = std::mem::take(&mut self.chunks).into_values();
        chunks.flat_map(|chunk| chunk.jobs).flatten().collect()
    }

    /// The parameters that concern the arena, for each of so many groups. Their blocks are as large
    /// as `resident` contexts allow.
    pub(super) fn parameters(
        &self,
        bounds: &Bounds,
        groups: usize,
        resident: usize,
    ) -> impl Iterator<Item = abi::hal_launch> {
        let (count, log_size) = (self.context_count, self.window[Part::Log]);
        let shape = self.kernel.shape_for(resident);
        let logs = self.window_offset(count);
        let stacks = self.window[Part::Control] + self.window[Part::Stack];
        let below_top = (stacks + bounds.frame_reach) * shape.interleaving as usize;
        let share = count
            .div_ceil(groups)
            .next_multiple_of(shape.contexts as usize);
        let group = move |first| abi::hal_launch {
            shape,
            queue_head: self.address(0),
            contexts: self.address(HEAD_SIZE + first * CONTEXT_SIZE),
            first_top: self.address(self.window_offset(first) + below_top),
            window_size: self.window_size as u64,
            logs: self.address(logs + first * log_size),
            queue: self.queue.address,
            queue_tail: self.queued,
            queue_capacity: QUEUE_CAPACITY as u32,
            context_count: share.min(count - first) as u32,
            log_capacity: (log_size / 8) as u32,
            frame_reach: bounds.frame_reach as i32,
            control_floor: -(stacks as i32),
            control_top: -(self.window[Part::Stack] as i32) - 8,
            stack_floor: -(self.window[Part::Stack] as i32),
            data_size: (bounds.static_size + self.window[Part::Heap]) as i32,
            ..Default::default()
        };
        (0..count).step_by(share).map(group)
    }
}

impl Chunk {
    fn regions(&self) -> impl Iterator<Item = &Region> {
        self.jobs.iter().flatten().map(|job| &job.task.input)
    }

    fn word_count(&self) -> usize {
        self.regions().map(|region| region.words.len()).sum()
    }

    /// Puts the inputs one after another.
    fn pack<'a>(&self, room: &'a mut [u64]) -> &'a [u64] {
        let mut start = 0;
        for Region { words, .. } in self.regions() {
            room[start..][..words.len()].copy_from_slice(words);
            start += words.len();
        }
        room
    }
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
