//! A device on an OpenCL driver. `runtime-cu/opencl/kernel.cl` is the other side of its launches.

use super::memory::{self, INPUTS, Memory, Shared, offset_of};
use super::{OpenclDevice, Warps, program};
use crate::bundle::{Engine, Interpreted};
use crate::gpu::candidate::Selection;
use crate::gpu::device::{Buffer, Failure, GpuDevice, Launch, LaunchPart, Result, Staging};
use crate::gpu::kernel::Kernel;
use crate::gpu::tick_rate::TickRate;
use crate::{Scheduler, abi};
use opencl3::context::Context;
use opencl3::device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
use opencl3::event::Event;
use opencl3::kernel::Kernel as Function;
use opencl3::memory::ClMem;
use std::mem::offset_of;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const WARP: u32 = abi::HAL_WARP_SIZE;
/// A device that is the host's own processor gains nothing from more.
const HOST_MEMORY_LIMIT: u64 = 1 << 30;
/// The words that one work-group zeroes.
const ZEROED_SHARE: u64 = 1 << 13;

pub(super) struct Opencl {
    /// The kernel of each engine that it has loaded. Their work-groups have one size.
    engines: Vec<Loaded>,
    zeroing: Function,
    lanes: u32,
    interpreted: Option<Interpreted>,
    takes_series: bool,
    memory: Shared,
    usable_memory: usize,
}

struct Loaded {
    function: Function,
    /// Otherwise its `hal_launch` ends before that field.
    takes_snapshot: bool,
    kernel: Kernel,
    /// There is none if the device has a clock.
    tick_rate: Option<Arc<Mutex<TickRate>>>,
}

struct Parts {
    events: Vec<Event>,
    /// The ticks that each part was allowed.
    allowed: u64,
    tick_rate: Option<Arc<Mutex<TickRate>>>,
}

impl Opencl {
    pub(super) fn open(
        found: &OpenclDevice,
        selection: &Selection,
        cache: Option<&Path>,
    ) -> Result<Self> {
        let device = &found.device;
        let setting = |name| std::env::var(name).unwrap_or_default();
        // A processor's lanes are faster one at a time, each in memory of its own.
        let warps = match &*setting("HALIOTIS_OPENCL_WARPS") {
            "on" => found.warps,
            "off" => Warps::Absent,
            _ if found.is_gpu => found.warps,
            _ => Warps::Absent,
        };
        let is_wide = found.is_gpu || warps != Warps::Absent;
        let threads = if is_wide { WARP } else { 1 };
        let division = match device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT {
            0 => "-DHAL_LOOSE_DIVISION",
            _ => "-cl-fp32-correctly-rounded-divide-sqrt",
        };
        let (context, interpreted) = (Context::from_device(device)?, selection.interpreted()?);
        let processors = device.max_compute_units()? as usize;
        let (mut engines, mut zeroing) = (Vec::new(), None);
        for piece in selection.pieces(interpreted.as_ref()) {
            let (scheduler, interleaving) = match piece.engine {
                Engine::Interpreter => (Scheduler::Interpreter, 1),
                _ => (Scheduler::Lockstep, threads),
            };
            let (choice, blocks) = match warps {
                Warps::Absent => ("CL1.2".to_owned(), 8),
                Warps::SubGroups { language } => (format!("{language} -DHAL_SUB_GROUPS"), 8),
                // As many warps share a multiprocessor as under CUDA.
                Warps::Ptx(capability) => {
                    let registers = piece.engine.registers();
                    (
                        format!("CL1.2 -DHAL_PTX={capability} -cl-nv-maxrregcount={registers}"),
                        24,
                    )
                }
            };
            let options = format!(
                "-w {division} -cl-std={choice} -DHAL_THREADS={threads} -DHAL_INTERLEAVING={interleaving} {}",
                setting("HALIOTIS_OPENCL_OPTIONS")
            );
            let program = program::build(
                &context,
                &String::from_utf8_lossy(piece.kernel),
                &options,
                cache,
            )?;
            zeroing = Some(Function::create(&program, "hal_zero")?);
            let shape = abi::hal_shape {
                interleaving: interleaving as i32,
                threads,
                contexts: threads,
                ..Default::default()
            };
            let capacity = (processors * blocks * threads as usize).next_multiple_of(WARP as usize);
            engines.push(Loaded {
                function: Function::create(&program, "hal_lockstep")?,
                kernel: Kernel {
                    scheduler,
                    syncs_block: false,
                    shape,
                    processors,
                    capacity,
                },
                takes_snapshot: piece.interface > 1,
                tick_rate: (!matches!(warps, Warps::Ptx(_))).then(Arc::default),
            });
        }
        let lanes = match warps {
            Warps::Absent => 1,
            _ => (engines[0]
                .function
                .get_work_group_size_multiple(device.id())? as u32)
                .clamp(1, WARP),
        };

        // The largest buffer takes 60% of the usable memory.
        let limit = match found.is_gpu {
            true => device.max_mem_alloc_size()? / 6 * 10,
            false => HOST_MEMORY_LIMIT,
        };
        let opened = Self {
            engines,
            zeroing: zeroing.expect("a selection has an engine"),
            lanes,
            interpreted,
            takes_series: selection.takes_series(),
            memory: Shared::new(context)?,
            usable_memory: (device.global_mem_size()? / 10 * 9).min(limit) as usize,
        };
        // Some drivers finish compiling at the first launch.
        for Loaded { kernel, .. } in &opened.engines {
            let empty = abi::hal_launch {
                shape: kernel.shape,
                ..Default::default()
            };
            // SAFETY: Without contexts, the kernel touches no buffer.
            unsafe { opened.launch(kernel, &[vec![empty]]) }?.wait()?;
        }
        Ok(opened)
    }

    fn engine(&self, scheduler: Scheduler) -> Result<&Loaded> {
        let found = self
            .engines
            .iter()
            .find(|each| each.kernel.scheduler == scheduler);
        found.ok_or_else(|| Failure::Other(format!("the engine `{scheduler}` is not loaded")))
    }

    /// Queues so many work-items of a kernel.
    ///
    /// # Safety
    ///
    /// Its arguments must be set, and keep it within its buffers.
    unsafe fn enqueue(&self, memory: &Memory, function: &Function, items: usize) -> Result<Event> {
        let (queue, threads) = (
            &memory.compute,
            self.engines[0].kernel.shape.threads as usize,
        );
        let (function, origin) = (function.get(), std::ptr::null());
        let all = items.max(threads);
        // SAFETY: The caller vouches for it.
        Ok(unsafe { queue.enqueue_nd_range_kernel(function, 1, origin, &all, &threads, &[]) }?)
    }
}

impl GpuDevice for Opencl {
    fn interpreted(&self) -> Option<&Interpreted> {
        self.interpreted.as_ref()
    }

    fn has_scheduler(&self, scheduler: Scheduler) -> bool {
        self.engine(scheduler).is_ok()
    }

    fn kernel(&self, scheduler: Scheduler) -> Result<Kernel> {
        Ok(self.engine(scheduler)?.kernel)
    }

    fn lanes(&self) -> u32 {
        self.lanes
    }

    /// OpenCL cannot tell what others have taken. An allocation that fails is tried smaller.
    fn free_memory(&self) -> Result<usize> {
        Ok(self.usable_memory)
    }

    fn reserve(&self, size: usize) -> Result<Buffer> {
        self.memory.reserve(size)
    }

    fn takes_series(&self) -> bool {
        self.takes_series
    }

    fn upload_inputs(&self, pieces: &[(&[u64], usize)]) -> Result<Vec<Buffer>> {
        let copy = |&(words, spare): &(&[u64], usize)| {
            let mut buffer = self.memory.reserve_input(size_of_val(words) + spare)?;
            self.write(&mut buffer, 0, bytemuck::cast_slice(words))?;
            Ok(buffer)
        };
        pieces.iter().map(copy).collect()
    }

    fn staging(&self) -> Box<dyn Staging> {
        Box::new(Vec::new())
    }

    fn write(&self, buffer: &mut Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        let address = buffer.part(offset, bytes.len());
        self.memory.lock().write(address, bytes)
    }

    fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let address = buffer.part(offset, bytes.len());
        self.memory.lock().read(address, bytes)
    }

    fn zero(&self, buffer: &mut Buffer, part: Range<usize>) -> Result<()> {
        let address = buffer.part(part.start, part.len());
        let (memory, words) = (self.memory.lock(), part.len() as u64 / 8);
        let start = offset_of(address) / 8;
        let items = words.div_ceil(ZEROED_SHARE) * u64::from(self.engines[0].kernel.shape.threads);
        // SAFETY: The arguments are those of the kernel, and the part lies within the buffer.
        unsafe {
            self.zeroing.set_arg(0, &memory.block(address).get())?;
            for (index, value) in (1..).zip([start, start + words, ZEROED_SHARE]) {
                self.zeroing.set_arg(index, &value)?;
            }
            self.enqueue(&memory, &self.zeroing, items as usize)?;
        }
        Ok(())
    }

    unsafe fn launch(&self, kernel: &Kernel, parts: &[LaunchPart]) -> Result<Box<dyn Launch>> {
        let (memory, engine) = (self.memory.lock(), self.engine(kernel.scheduler)?);
        let tick_rate = engine
            .tick_rate
            .as_ref()
            .and_then(|tick_rate| Some(*tick_rate.lock().ok()?));
        let (mut events, mut allowed) = (Vec::new(), 0);
        for part in parts.iter().flatten() {
            allowed = tick_rate.map_or(part.slice_ticks, |tick_rate| {
                tick_rate.ticks(part.slice_ticks)
            });
            let buffers = [
                part.contexts,
                part.queue,
                part.counters,
                part.image,
                part.batch.shared,
                INPUTS,
            ];
            let launch = within_buffers(*part, allowed);
            let shortened: [u8; offset_of!(abi::hal_launch, snapshot)] =
                std::array::from_fn(|index| bytemuck::bytes_of(&launch)[index]);
            // SAFETY: The arguments are those of the kernel, and the caller vouches for the rest.
            unsafe {
                match engine.takes_snapshot {
                    true => engine.function.set_arg(0, &launch)?,
                    false => engine.function.set_arg(0, &shortened)?,
                }
                for (index, address) in (1..).zip(buffers) {
                    engine
                        .function
                        .set_arg(index, &memory.block(address).get())?;
                }
                events.push(self.enqueue(
                    &memory,
                    &engine.function,
                    part.context_count as usize,
                )?);
            }
        }
        memory.compute.flush()?;
        Ok(Box::new(Parts {
            events,
            allowed,
            tick_rate: engine.tick_rate.clone(),
        }))
    }
}

fn within_buffers(mut part: abi::hal_launch, slice_ticks: u64) -> abi::hal_launch {
    for address in [
        &mut part.queue_head,
        &mut part.contexts,
        &mut part.first_top,
        &mut part.logs,
        &mut part.queue,
        &mut part.counters,
        &mut part.reports,
        &mut part.image,
        &mut part.batch.shared,
    ] {
        *address = offset_of(*address);
    }
    abi::hal_launch {
        slice_ticks,
        ..part
    }
}

impl Launch for Parts {
    fn has_ended(&self) -> bool {
        self.events.last().is_none_or(memory::has_ended)
    }

    fn wait(&self) -> Result<Duration> {
        let mut nanoseconds = 0;
        for event in &self.events {
            event.wait()?;
            nanoseconds +=
                (event.profiling_command_end()?).saturating_sub(event.profiling_command_start()?);
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    fn note_ticks(&self, ticks: u32, duration: Duration) {
        if let Some(Ok(mut tick_rate)) = self.tick_rate.as_ref().map(|tick_rate| tick_rate.lock()) {
            tick_rate.note(
                self.allowed,
                ticks.into(),
                duration / self.events.len() as u32,
            );
        }
    }
}
