//! The device memory that all waves share: the slots with their windows, and the host's orders.

use crate::abi;
use crate::bundle::Bundle;
use crate::gpu::device::{Buffer, Failure, GpuDevice, Result, WaveDevice, WaveKernel};
use crate::gpu::window::{Bounds, Part, Window};

const WARP: usize = abi::HAL_WARP_SIZE as usize;
const CONTEXT_SIZE: usize = abi::HAL_CALLS_CONTEXT_SIZE as usize;

/// A window's log is not widened beyond this, since every job of a wave needs room to report it.
const GENEROUS_LOG: usize = 4 << 10;
/// A thread's own stack holds this much for each byte of its control stack, and the driver allows no more than the limit.
const NATIVE_RATIO: usize = 2;
const NATIVE_LIMIT: usize = 500 << 10;

pub(in crate::gpu) struct Arena {
    pub(super) window: Window,
    /// What it was shaped for. The window may have room to spare.
    pub(super) needs: Window,
    /// There are none until the arena has been shaped for the batch.
    pub(super) slots: usize,
    pub(super) budget: Budget,
    pub(super) orders: Buffer,
    /// Since it was shaped: the jobs that were launched, that have a slot, and that the GPU gave back as stragglers.
    pub(super) launched: u64,
    started: u32,
    pub(super) stragglers: u32,
    fuel: u64,
    kernel: WaveKernel,
    image: Buffer,
    /// The counters and the ring of free slots.
    ring: Buffer,
    /// The contexts, their windows and their logs.
    slab: Option<Buffer>,
}

/// How the device's free memory is divided, in bytes.
pub(super) struct Budget {
    /// The windows, and the stacks that the driver gives every thread that the GPU could hold.
    contexts: usize,
    pub waves: usize,
    /// A job with a larger input runs on the CPU.
    pub largest_input: usize,
}

pub(super) struct Request {
    pub needs: Window,
    pub jobs: usize,
    /// A window that needs less than this many bytes gets room to spare.
    pub generous_size: usize,
    pub batch: abi::hal_batch,
    pub snapshot: abi::hal_snapshot,
}

impl Arena {
    pub(super) fn new(
        device: &dyn GpuDevice,
        launcher: &dyn WaveDevice,
        bundle: &Bundle,
    ) -> Result<Self> {
        let kernel = launcher.wave_kernel()?;
        let free = device.free_memory()?;
        Ok(Self {
            window: Window::default(),
            needs: Window::default(),
            slots: 0,
            budget: Budget {
                contexts: free / 8 * 7,
                waves: free / 12,
                largest_input: free / 48,
            },
            orders: device.reserve(size_of::<abi::hal_calls_orders>())?,
            launched: 0,
            started: 0,
            stragglers: 0,
            fuel: 0,
            image: device.upload(&bytemuck::pod_collect_to_vec(&bundle.image))?,
            ring: device.reserve(size_of::<abi::hal_calls_slots>() + 4 * kernel.warps)?,
            kernel,
            slab: None,
        })
    }

    pub(super) fn contexts(&self) -> usize {
        self.slots * WARP
    }

    /// How many launched jobs have no slot yet, as far as the host knows.
    pub(super) fn waiting(&self) -> usize {
        (self.launched as u32).wrapping_sub(self.started) as usize
    }

    /// Reads the GPU's counters, and returns the fuel that jobs have used since the last call.
    pub(super) fn read_counters(&mut self, device: &dyn GpuDevice) -> Result<u64> {
        if self.slots == 0 {
            return Ok(0);
        }
        let mut counters = abi::hal_calls_slots::default();
        device.read(&self.ring, 0, bytemuck::bytes_of_mut(&mut counters))?;
        (self.started, self.stragglers) = (counters.started, counters.stragglers);
        Ok(counters.fuel - std::mem::replace(&mut self.fuel, counters.fuel))
    }

    /// Makes as many slots as the jobs, the GPU and its memory allow. No wave may be running. Returns
    /// false, and changes nothing, if the budget does not hold one slot.
    pub(super) fn shape(
        &mut self,
        device: &dyn GpuDevice,
        launcher: &dyn WaveDevice,
        bounds: &Bounds,
        request: Request,
    ) -> Result<bool> {
        let Request { needs, .. } = request;
        let native_stack =
            (self.kernel.native_margin + NATIVE_RATIO * needs[Part::Control]).next_multiple_of(256);
        let Some(budget) = (self
            .budget
            .contexts
            .checked_sub(native_stack * self.kernel.threads))
        .filter(|&budget| native_stack <= NATIVE_LIMIT && budget >= WARP * bounds.cost(needs)) else {
            return Ok(false);
        };
        let slots = request.jobs.div_ceil(WARP).clamp(1, self.kernel.warps);
        let slots = slots.min(budget / WARP / bounds.cost(needs));
        let window = bounds.widened(
            needs,
            request
                .generous_size
                .max(2 * bounds.cost(needs))
                .min(budget / WARP / slots),
        );
        let window = window
            .with(
                Part::Log,
                window[Part::Log].min(GENEROUS_LOG).max(needs[Part::Log]),
            )
            .with(Part::Control, needs[Part::Control]);

        let (contexts, size) = (slots * WARP, slots * WARP * bounds.cost(window));
        self.slots = 0;
        self.slab
            .take_if(|slab| slab.size < size || slab.size > budget);
        let allocated =
            launcher
                .set_native_stack(native_stack)
                .and_then(|()| match self.slab.take() {
                    Some(slab) => Ok(slab),
                    None => device.reserve(size),
                });
        let slab = match allocated {
            Ok(slab) => self.slab.insert(slab),
            // Another program has taken the memory.
            Err(Failure::OutOfMemory) => {
                self.budget.contexts /= 2;
                return match self.shape(device, launcher, bounds, request)? {
                    true => Ok(true),
                    false => Err(Failure::OutOfMemory),
                };
            }
            Err(failure) => return Err(failure),
        };
        device.zero(slab, 0..contexts * CONTEXT_SIZE)?;
        let (slab, zeros) = (slab.address, vec![0; self.ring.size]);
        device.write(&mut self.ring, 0, &zeros)?;

        let window_size = bounds.cost(window) - window[Part::Log] - abi::HAL_CONTEXT_SIZE as usize;
        let stacks = window[Part::Control] + window[Part::Stack];
        let windows = slab + (contexts * CONTEXT_SIZE) as u64;
        launcher.describe_arena(abi::hal_calls_launch {
            cache_policy: 0,
            batch: request.batch,
            image: self.image.address,
            contexts: slab,
            first_top: windows + ((stacks + bounds.frame_reach) * WARP) as u64,
            window_size: window_size as u64,
            logs: windows + (contexts * window_size) as u64,
            orders: self.orders.address,
            free_slots: self.ring.address,
            slot_count: slots as u32,
            log_capacity: (window[Part::Log] / 8) as u32,
            native_stack_size: native_stack as u32,
            frame_reach: bounds.frame_reach as i32,
            control_floor: -(stacks as i32),
            control_top: -(window[Part::Stack] as i32) - 8,
            stack_floor: -(window[Part::Stack] as i32),
            data_size: (bounds.static_size + window[Part::Heap]) as i32,
            snapshot: request.snapshot,
        })?;
        (self.window, self.needs, self.slots) = (window, needs, slots);
        (self.launched, self.started, self.stragglers, self.fuel) = (0, 0, 0, 0);
        Ok(true)
    }
}
