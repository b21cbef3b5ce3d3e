//! A device on the CUDA driver: one stream for launches, and one for the transfers beside them.

use super::Gpu;
use super::module::Module;
use crate::bundle::Interpreted;
use crate::gpu::candidate::Selection;
use crate::gpu::device::{
    Buffer, Failure, GpuDevice, Launch, LaunchPart, Result, Staging, WaveDevice,
};
use crate::gpu::kernel::{BLOCK_KERNEL, Kernel};
use crate::{Scheduler, abi};
use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUevent_flags, CUfunction_attribute,
};
use cudarc::driver::{CudaContext, CudaEvent, CudaStream, DevicePtr, result};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

const WARP: u32 = abi::HAL_WARP_SIZE;

pub(super) struct Cuda {
    pub context: Arc<CudaContext>,
    pub compute: Arc<CudaStream>,
    pub transfer: Arc<CudaStream>,
    /// There are none unless the code is of the engine `calls`.
    pub wave_streams: Vec<Arc<CudaStream>>,
    /// The code of each engine that it has loaded. Plain calls are never loaded beside another.
    pub modules: Vec<Module>,
    interpreted: Option<Interpreted>,
    takes_series: bool,
}

/// Host memory that the device reads and writes directly, several times as fast as other memory.
struct Pinned(Option<(NonNull<u64>, usize)>);

struct Events {
    started: CudaEvent,
    ended: CudaEvent,
}

impl Cuda {
    pub(super) fn open(gpu: &Gpu, selection: &Selection) -> Result<Self> {
        let context = CudaContext::new(gpu.ordinal)?;
        // SAFETY: The streams are ordered by hand: transfers are waited for at once, and a launch
        // is waited for before its reports are read or its buffers are freed.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context)?;
        }
        let (compute, interpreted) = (context.new_stream()?, selection.interpreted()?);
        let pieces = selection.pieces(interpreted.as_ref());
        let modules = pieces
            .iter()
            .map(|piece| Module::load(gpu, &compute, piece));
        let streams = usize::from(selection.is_calls()) * super::waves::STREAMS;
        let wave_streams = (0..streams).map(|_| context.new_stream());
        Ok(Self {
            modules: modules.collect::<Result<_>>()?,
            wave_streams: wave_streams.collect::<std::result::Result<_, _>>()?,
            compute,
            transfer: context.new_stream()?,
            context,
            interpreted,
            takes_series: selection.takes_series(),
        })
    }

    fn fitted_kernel(&self, scheduler: Scheduler, name: &str) -> Result<Kernel> {
        let attribute = |which| self.context.attribute(which);
        let module = self.module(scheduler)?;
        let shape: abi::hal_shape = module.variable(&format!("{name}_shape"))?;
        let room = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let shape = fitted(shape, room as u32);
        let function = module.function(name)?;
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        function.set_attribute(limit, shared_bytes(&shape) as i32)?;
        let blocks = function.occupancy_max_active_blocks_per_multiprocessor(
            shape.threads,
            shared_bytes(&shape) as usize,
            None,
        )?;
        let processors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
        Ok(Kernel {
            scheduler,
            syncs_block: name == BLOCK_KERNEL,
            shape,
            processors,
            capacity: (blocks * shape.contexts) as usize * processors,
        })
    }

    /// The code that a scheduler would be in.
    fn module(&self, scheduler: Scheduler) -> Result<&Module> {
        let found = self
            .modules
            .iter()
            .find(|module| Some(module.engine) == scheduler.engine());
        found.ok_or_else(|| Failure::Other(format!("the engine `{scheduler}` is not loaded")))
    }
}

impl GpuDevice for Cuda {
    fn bind_to_thread(&self) -> Result<()> {
        Ok(self.context.bind_to_thread()?)
    }

    fn waves(&self) -> Option<&dyn WaveDevice> {
        (!self.wave_streams.is_empty()).then_some(self)
    }

    fn interpreted(&self) -> Option<&Interpreted> {
        self.interpreted.as_ref()
    }

    fn has_scheduler(&self, scheduler: Scheduler) -> bool {
        let module = self.module(scheduler);
        module.is_ok_and(|module| module.has_variable(&format!("hal_{scheduler}_shape")))
    }

    fn kernel(&self, scheduler: Scheduler) -> Result<Kernel> {
        self.fitted_kernel(scheduler, &format!("hal_{scheduler}"))
    }

    fn block_kernel(&self) -> Result<Option<Kernel>> {
        let module = self.module(Scheduler::Lockstep);
        let exists =
            module.is_ok_and(|module| module.has_variable(&format!("{BLOCK_KERNEL}_shape")));
        exists
            .then(|| self.fitted_kernel(Scheduler::Lockstep, BLOCK_KERNEL))
            .transpose()
    }

    fn lanes(&self) -> u32 {
        WARP
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.context.mem_get_info()?.0)
    }

    /// This allocates directly, rather than from the driver's stream-ordered allocator.
    fn reserve(&self, size: usize) -> Result<Buffer> {
        // What was dropped is only free once the stream has come that far.
        self.compute.synchronize()?;
        // SAFETY: The slice takes over a fresh allocation of its size, whose bytes are never read
        // on the host before they are written.
        unsafe {
            let address = result::malloc_sync(size)?;
            let memory = self.compute.upgrade_device_ptr::<u8>(address, size);
            Ok(Buffer::new(address, size, memory))
        }
    }

    fn takes_series(&self) -> bool {
        self.takes_series
    }

    fn upload_inputs(&self, pieces: &[(&[u64], usize)]) -> Result<Vec<Buffer>> {
        let copy = |&(words, spare): &(&[u64], usize)| {
            // SAFETY: The copy fits the allocation, and is waited for while its source is borrowed.
            unsafe {
                let memory = self.transfer.alloc::<u8>(size_of_val(words) + spare)?;
                let address = memory.device_ptr(&self.transfer).0;
                result::memcpy_htod_async(address, words, self.transfer.cu_stream())?;
                Ok(Buffer::new(address, memory.len(), memory))
            }
        };
        let buffers = pieces.iter().map(copy).collect();
        self.transfer.synchronize()?;
        buffers
    }

    fn staging(&self) -> Box<dyn Staging> {
        Box::new(Pinned(None))
    }

    fn write(&self, buffer: &mut Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        let address = buffer.part(offset, bytes.len());
        // SAFETY: The part is in the buffer, and the copy is waited for.
        unsafe { result::memcpy_htod_async(address, bytes, self.transfer.cu_stream()) }?;
        Ok(self.transfer.synchronize()?)
    }

    fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let address = buffer.part(offset, bytes.len());
        // SAFETY: As for `write`.
        unsafe { result::memcpy_dtoh_async(bytes, address, self.transfer.cu_stream()) }?;
        Ok(self.transfer.synchronize()?)
    }

    fn zero(&self, buffer: &mut Buffer, part: Range<usize>) -> Result<()> {
        let address = buffer.part(part.start, part.len());
        // SAFETY: The part is in the buffer, which is freed behind the same stream.
        Ok(unsafe { result::memset_d8_async(address, 0, part.len(), self.compute.cu_stream()) }?)
    }

    unsafe fn launch(&self, kernel: &Kernel, parts: &[LaunchPart]) -> Result<Box<dyn Launch>> {
        let mark = || {
            self.compute
                .record_event(Some(CUevent_flags::CU_EVENT_BLOCKING_SYNC))
        };
        let (started, name) = (mark()?, kernel.name());
        let module = self.module(kernel.scheduler)?;
        for &part in parts.iter().flatten() {
            let (shape, cache_policy) = (part.shape, module.cache_policy);
            module.set(
                "hal_launch",
                &abi::hal_launch {
                    cache_policy,
                    ..part
                },
            )?;
            let blocks = part.context_count.div_ceil(shape.contexts);
            // SAFETY: The caller vouches for the parameters.
            unsafe { module.start(&name, blocks, shape.threads, shared_bytes(&shape)) }?;
        }
        let ended = mark()?;
        Ok(Box::new(Events { started, ended }))
    }
}

/// A block with as many of its contexts as fit into `room` bytes of shared memory, in whole warps.
/// It keeps its threads, as long as each has a context.
fn fitted(shape: abi::hal_shape, room: u32) -> abi::hal_shape {
    let affordable = room.saturating_sub(shape.block_bytes) / shape.context_bytes.max(1);
    let contexts = shape.contexts.min((affordable / WARP * WARP).max(WARP));
    abi::hal_shape {
        threads: shape.threads.min(contexts),
        contexts,
        ..shape
    }
}

fn shared_bytes(shape: &abi::hal_shape) -> u32 {
    shape.block_bytes + shape.contexts * shape.context_bytes
}

// SAFETY: It owns its allocation, which the driver lets any thread use and free.
unsafe impl Send for Pinned {}

impl Staging for Pinned {
    fn words(&mut self, count: usize) -> Result<&mut [u64]> {
        let start = match self.0 {
            Some((start, capacity)) if capacity >= count => start,
            _ => {
                *self = Self(None);
                let capacity = count.max(1 << 17).next_power_of_two();
                // SAFETY: The memory is cleared before it is used, and freed on drop.
                let start = unsafe { result::malloc_host(8 * capacity, 0) }?;
                let start = NonNull::new(start.cast()).ok_or(Failure::OutOfMemory)?;
                // SAFETY: The allocation has this size.
                unsafe { start.write_bytes(0, capacity) };
                self.0.insert((start, capacity)).0
            }
        };
        // SAFETY: The allocation is initialised, large enough, and borrowed with `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), count) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if let Some((start, _)) = self.0 {
            // SAFETY: Every transfer is waited for at once, so nothing uses the memory.
            let _ = unsafe { result::free_host(start.as_ptr().cast()) };
        }
    }
}

/// Otherwise the driver unmaps the memory of finished inputs, only to map it again for the next.
fn keep_freed_memory(context: &CudaContext) -> Result<()> {
    let (mut pool, mut threshold) = (std::ptr::null_mut(), u64::MAX);
    let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: The device has a pool, and this attribute takes 64 bits.
    unsafe {
        sys::cuDeviceGetDefaultMemPool(&raw mut pool, context.cu_device()).result()?;
        Ok(sys::cuMemPoolSetAttribute(pool, attribute, (&raw mut threshold).cast()).result()?)
    }
}

impl Launch for Events {
    fn has_ended(&self) -> bool {
        // SAFETY: The event lives as long as the launch.
        let state = unsafe { sys::cuEventQuery(self.ended.cu_event()) };
        state != sys::CUresult::CUDA_ERROR_NOT_READY
    }

    fn wait(&self) -> Result<Duration> {
        let milliseconds = self.started.elapsed_ms(&self.ended)?;
        Ok(Duration::from_secs_f32(milliseconds / 1000.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn little_shared_memory_costs_contexts_but_not_threads() {
        let pool = abi::hal_shape {
            threads: 256,
            contexts: 1024,
            block_bytes: 34_832,
            context_bytes: 120,
            ..Default::default()
        };
        let blocks = [227, 99, 65].map(|kilobytes| fitted(pool, kilobytes << 10));
        let sizes = blocks.map(|block| (block.threads, block.contexts));
        assert_eq!(sizes, [(256, 1024), (256, 544), (256, 256)]);
    }
}
