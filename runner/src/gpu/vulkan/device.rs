//! A device on a Vulkan driver. `runtime-cu/vulkan/kernel.c` is the other side of its launches.

use super::abilities::Abilities;
use super::allocation::{Allocation, Place};
use super::connection::Connection;
use super::copies::Copies;
use super::memory::Memory;
use super::pipeline::{Pipeline, SLOTS};
use super::queue::Commands;
use crate::bundle::Interpreted;
use crate::gpu::candidate::Selection;
use crate::gpu::device::{Buffer, Failure, GpuDevice, Launch, LaunchPart, Result, Staging};
use crate::gpu::kernel::Kernel;
use crate::gpu::tick_rate::TickRate;
use crate::threads::lock;
use crate::{Scheduler, abi};
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The most ticks of a dispatch, which a GPU needs tens of milliseconds for. So a wrong tick rate
/// cannot wake a desktop's watchdog.
const GPU_TICKS: u64 = 1 << 17;
/// Mesa's software device leaves every loop once a dispatch has repeated loops 65,535 times.
const SOFTWARE_TICKS: u64 = 1 << 13;
/// The most dispatches into which a part of a launch is divided.
const MOST_DISPATCHES: u64 = 16;
/// The parameters of so many fit into one command.
const MOST_SLABS: u64 = 128;

pub(super) struct Vulkan {
    shader: Arc<Shader>,
    copies: Copies,
    connection: Arc<Connection>,
    kernel: Kernel,
    interpreted: Interpreted,
    next_slot: Cell<u32>,
}

/// What the launches share with the device.
struct Shader {
    memory: Arc<Memory>,
    pipeline: Pipeline,
    /// The address of `complaint`, and then a `hal_launch` for each slab.
    parameters: Allocation,
    /// A word that is 0 until the shader finds that the device has not run it as written.
    complaint: Allocation,
    tick_rate: Mutex<TickRate>,
}

struct Dispatches {
    shader: Arc<Shader>,
    /// Their number in the queue, and the slot of their timestamps.
    number: u64,
    slot: u32,
    count: u32,
    /// The ticks that each was allowed.
    allowed: u64,
}

impl Vulkan {
    pub(super) fn open(abilities: Abilities, selection: &Selection) -> Result<Self> {
        let damaged = || Failure::Other(crate::bundle::Error::Damaged.to_string());
        let interpreted = selection.interpreted()?.ok_or_else(damaged)?;
        let kernel = Kernel {
            scheduler: Scheduler::Interpreter,
            syncs_block: false,
            shape: abi::hal_shape {
                interleaving: 1,
                threads: abilities.lanes,
                contexts: abilities.lanes,
                ..Default::default()
            },
            processors: abilities.processors,
            capacity: abilities.capacity,
        };
        let connection = Arc::new(Connection::new(abilities)?);
        let shader = Shader {
            memory: Memory::new(&connection)?,
            pipeline: Pipeline::new(&connection, &interpreted.kernel)?,
            parameters: Allocation::new(
                &connection,
                8 + MOST_SLABS as usize * size_of::<abi::hal_launch>(),
                Place::Device,
            )?,
            complaint: Allocation::new(&connection, 4, Place::Host)?,
            tick_rate: Mutex::default(),
        };
        // SAFETY: The word is mapped, and no launch has started.
        unsafe { shader.complaint_word()?.write(0) };
        let opened = Self {
            copies: Copies::new(&connection, &shader.memory)?,
            shader: Arc::new(shader),
            connection,
            kernel,
            interpreted,
            next_slot: Cell::new(0),
        };
        // This checks the subgroups, and some drivers finish compiling at the first launch.
        let empty = abi::hal_launch {
            shape: kernel.shape,
            ..Default::default()
        };
        // SAFETY: Without contexts, the kernel touches no buffer.
        unsafe { opened.launch(&kernel, &[vec![empty]]) }?.wait()?;
        Ok(opened)
    }

    /// Into how many dispatches a part is divided, and the ticks of each.
    fn divide(&self, nanoseconds: u64) -> (u64, u64) {
        let ticks = lock(&self.shader.tick_rate).ticks(nanoseconds);
        let most = match self.connection.abilities.is_software {
            true => SOFTWARE_TICKS,
            false => GPU_TICKS,
        };
        let count = ticks.div_ceil(most).clamp(1, MOST_DISPATCHES);
        (count, (ticks / count).min(most))
    }
}

impl GpuDevice for Vulkan {
    fn interpreted(&self) -> Option<&Interpreted> {
        Some(&self.interpreted)
    }

    fn has_scheduler(&self, scheduler: Scheduler) -> bool {
        scheduler == Scheduler::Interpreter
    }

    fn kernel(&self, _: Scheduler) -> Result<Kernel> {
        Ok(self.kernel)
    }

    fn lanes(&self) -> u32 {
        self.kernel.shape.threads
    }

    fn free_memory(&self) -> Result<usize> {
        let connection = &self.connection;
        let free = connection.abilities.usable_memory(connection.instance);
        // A slab is at least half full, and an input may take a fortieth.
        Ok(free.min((self.largest_buffer() as u64).saturating_mul(MOST_SLABS / 4)) as usize)
    }

    fn largest_buffer(&self) -> usize {
        self.connection.abilities.largest_buffer as usize
    }

    /// NVIDIA's driver takes 40 ms to allocate and free a gigabyte, and an integrated GPU takes it from
    /// the host.
    fn widest_window(&self, needed: usize) -> usize {
        2 * needed
    }

    fn reserve(&self, size: usize) -> Result<Buffer> {
        self.shader.memory.reserve(size)
    }

    fn takes_series(&self) -> bool {
        true
    }

    fn upload_inputs(&self, pieces: &[(&[u64], usize)]) -> Result<Vec<Buffer>> {
        let (memory, mut buffers, mut writes) = (&self.shader.memory, Vec::new(), Vec::new());
        for &(words, spare) in pieces {
            let buffer = memory.reserve_input(size_of_val(words) + spare)?;
            writes.push((buffer.address, bytemuck::cast_slice(words)));
            buffers.push(buffer);
        }
        self.copies.write(&writes)?;
        Ok(buffers)
    }

    fn staging(&self) -> Box<dyn Staging> {
        self.copies.staging()
    }

    fn write(&self, buffer: &mut Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.copies
            .write(&[(buffer.part(offset, bytes.len()), bytes)])
    }

    fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.copies.read(buffer.part(offset, bytes.len()), bytes)
    }

    fn zero(&self, buffer: &mut Buffer, part: Range<usize>) -> Result<()> {
        (self.shader.memory).zero(buffer.part(part.start, part.len()), part.len())
    }

    unsafe fn launch(&self, _: &Kernel, parts: &[LaunchPart]) -> Result<Box<dyn Launch>> {
        let (shader, slot) = (&self.shader, self.next_slot.get());
        self.next_slot.set((slot + 1) % SLOTS);
        let (count, allowed) = self.divide(parts[0][0].slice_ticks);
        let record = |commands: &Commands| {
            for part in parts {
                let in_ticks = |&slab| abi::hal_launch {
                    slice_ticks: allowed,
                    ..slab
                };
                // SAFETY: The caller vouches for the parameters.
                unsafe { shader.dispatch(commands, part.iter().map(in_ticks).collect(), count) };
            }
        };
        let timed = |commands: &Commands| shader.pipeline.time(commands, slot, || record(commands));
        // SAFETY: The shader waits for the queue before it is dropped.
        let number = unsafe { shader.memory.computing.submit(timed) }?;
        Ok(Box::new(Dispatches {
            shader: shader.clone(),
            number,
            slot,
            count: count as u32 * parts.len() as u32,
            allowed,
        }))
    }
}

impl Shader {
    /// # Safety
    ///
    /// As for [`GpuDevice::launch`].
    unsafe fn dispatch(&self, commands: &Commands, part: LaunchPart, times: u64) {
        let bytes = [
            &self.complaint.address.to_le_bytes(),
            bytemuck::cast_slice(&part),
        ]
        .concat();
        let widths = (part.iter()).map(|slab| slab.context_count.div_ceil(slab.shape.contexts));
        let workgroups = [widths.fold(1, u32::max), part.len() as u32];
        // SAFETY: The bytes fit, and the caller vouches for them.
        unsafe {
            (commands.device).cmd_update_buffer(commands.list, self.parameters.buffer, 0, &bytes);
            commands.barrier();
            for _ in 0..times {
                (self.pipeline).dispatch(commands, self.parameters.address, workgroups);
            }
        }
    }

    fn complaint_word(&self) -> Result<*mut u32> {
        Ok(self
            .complaint
            .mapping
            .ok_or(Failure::OutOfMemory)?
            .as_ptr()
            .cast())
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        self.memory.computing.finish();
    }
}

impl Launch for Dispatches {
    fn has_ended(&self) -> bool {
        !(self.shader.memory.computing.ended()).is_ok_and(|ended| ended < self.number)
    }

    fn wait(&self) -> Result<Duration> {
        self.shader.memory.computing.wait_for(self.number)?;
        // SAFETY: The word is mapped. A later launch may be writing it.
        match unsafe { self.shader.complaint_word()?.read_volatile() } {
            0 => self.shader.pipeline.duration(self.slot),
            1 => Err(Failure::Other(
                "its driver cut a loop of the shader short".to_owned(),
            )),
            _ => Err(Failure::Other(
                "its driver spread a workgroup over several subgroups".to_owned(),
            )),
        }
    }

    fn note_ticks(&self, ticks: u32, duration: Duration) {
        lock(&self.shader.tick_rate).note(self.allowed, ticks.into(), duration / self.count);
    }
}
