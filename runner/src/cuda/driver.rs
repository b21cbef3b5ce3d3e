//! The little that the runner needs of the CUDA driver: memory, two streams, and kernels.

use super::Gpu;
use super::kernel::shared_bytes;
use crate::abi;
use crate::bundle::Target;
use crate::wire::Wire;
use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUevent_flags, CUfunction_attribute,
};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaModule, CudaSlice, CudaStream, DevicePtr,
    DriverError, LaunchConfig, result,
};
use cudarc::nvrtc::Ptx;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

pub(super) type Result<T> = std::result::Result<T, DriverError>;

pub(super) type Function = CudaFunction;

pub(super) fn list() -> std::result::Result<Vec<Gpu>, String> {
    // SAFETY: This only tries to load the driver's library. Every other call panics without it.
    if !unsafe { sys::is_culib_present() } {
        return Err("the NVIDIA driver is not installed".to_owned());
    }
    let describe = |ordinal| {
        let device = result::device::get(ordinal)?;
        // SAFETY: The driver has just given out this device.
        let attribute = |which| unsafe { result::device::get_attribute(device, which) };
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let domain = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?;
        let bus = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?;
        let slot = attribute(Attribute::CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?;
        Ok(Gpu {
            address: format!("{domain:08x}:{bus:02x}:{slot:02x}.0"),
            ordinal: ordinal as usize,
            name: result::device::get_name(device)?,
            capability: (major as u32, minor as u32),
        })
    };
    let gpus: Result<_> =
        CudaContext::device_count().and_then(|count| (0..count).map(describe).collect());
    gpus.map_err(|error| error.to_string())
}

/// A GPU with a program loaded. One thread uses it.
pub(super) struct Card {
    context: Arc<CudaContext>,
    /// Runs the launches, in order.
    compute: Arc<CudaStream>,
    /// Moves inputs and reports while a launch runs.
    transfer: Arc<CudaStream>,
    module: Arc<CudaModule>,
    /// The address of the constant `hal_launch`.
    parameters: u64,
}

/// Device memory. It must outlive the launches that use it.
pub(super) struct Buffer {
    pub address: u64,
    memory: CudaSlice<u8>,
}

/// Host memory that the device reads and writes directly, several times as fast as other memory.
#[derive(Default)]
pub(super) struct Pinned(Option<(NonNull<u64>, usize)>);

/// A launch that may still be running.
pub(super) struct Launch {
    started: CudaEvent,
    ended: CudaEvent,
}

impl Card {
    pub(super) fn open(ordinal: usize, target: &Target, code: Vec<u8>) -> Result<Self> {
        let context = CudaContext::new(ordinal)?;
        // SAFETY: The streams are ordered by hand: transfers are waited for at once, and a launch
        // is waited for before its reports are read or its buffers are freed.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context)?;
        }
        let (compute, transfer) = (context.new_stream()?, context.new_stream()?);
        let code = match target {
            Target::Ptx => super::link::machine_code(&code)?,
            _ => code,
        };
        let module = context.load_module(Ptx::from_binary(code))?;
        let parameters = module
            .get_global("hal_launch", &compute)?
            .device_ptr(&compute)
            .0;
        Ok(Self {
            context,
            compute,
            transfer,
            module,
            parameters,
        })
    }

    /// Takes over a card that another thread has opened.
    pub(super) fn on_this_thread(self) -> Result<Self> {
        self.context.bind_to_thread()?;
        Ok(self)
    }

    /// The value of a variable in the program's code.
    pub(super) fn constant<Value: Wire>(&self, name: &str) -> Result<Value> {
        let variable = self.module.get_global(name, &self.transfer)?;
        let bytes = self.transfer.clone_dtoh(&variable)?;
        self.transfer.synchronize()?;
        Ok(Value::read(&bytes))
    }

    /// The policy that the program's accesses name. Only the device can make one.
    pub(super) fn cache_policy(&self) -> Result<u64> {
        let prepare = self.module.load_function("hal_prepare")?;
        let grid = LaunchConfig {
            grid_dim: (1, 1, 1),
            block_dim: (abi::HAL_WARP_SIZE, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: The kernel takes no arguments, and writes only a variable of its own module.
        unsafe { self.transfer.launch_builder(&prepare).launch(grid) }?;
        self.constant("hal_cache_policy")
    }

    /// A kernel, and how many of its blocks share a multiprocessor.
    pub(super) fn function(
        &self,
        name: &str,
        threads: u32,
        shared: u32,
    ) -> Result<(Function, usize)> {
        let function = self.module.load_function(name)?;
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        function.set_attribute(limit, shared as i32)?;
        let blocks = function.occupancy_max_active_blocks_per_multiprocessor(
            threads,
            shared as usize,
            None,
        )?;
        Ok((function, blocks as usize))
    }

    pub(super) fn processors(&self) -> Result<usize> {
        let count = Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        Ok(self.context.attribute(count)? as usize)
    }

    pub(super) fn shared_memory_per_block(&self) -> Result<u32> {
        let limit = Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        Ok(self.context.attribute(limit)? as u32)
    }

    pub(super) fn free_memory(&self) -> Result<usize> {
        Ok(self.context.mem_get_info()?.0)
    }

    /// Allocates memory that is kept for long, directly rather than from the streams' pool.
    pub(super) fn reserve(&self, size: usize) -> Result<Buffer> {
        // What was dropped is only free once the stream has come that far.
        self.compute.synchronize()?;
        // SAFETY: The slice takes over a fresh allocation of its size, whose bytes are never read
        // on the host before they are written.
        unsafe {
            let address = result::malloc_sync(size)?;
            Ok(Buffer {
                address,
                memory: self.compute.upgrade_device_ptr(address, size),
            })
        }
    }

    /// Copies words into memory of their own.
    pub(super) fn upload(&self, words: &[u64]) -> Result<Buffer> {
        let words = if words.is_empty() { &[0] } else { words };
        Ok(self.upload_all(&[words])?.remove(0))
    }

    /// Copies each piece into memory of its own. None may be empty.
    pub(super) fn upload_all(&self, pieces: &[&[u64]]) -> Result<Vec<Buffer>> {
        let copy = |words: &&[u64]| {
            // SAFETY: The copy fills the allocation, and is waited for while its source is borrowed.
            unsafe {
                let memory = self.transfer.alloc::<u8>(size_of_val(*words))?;
                let address = memory.device_ptr(&self.transfer).0;
                result::memcpy_htod_async(address, words, self.transfer.cu_stream())?;
                Ok(Buffer { address, memory })
            }
        };
        let buffers = pieces.iter().map(copy).collect();
        self.transfer.synchronize()?;
        buffers
    }

    pub(super) fn write(&self, buffer: &mut Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.transfer.memcpy_htod(
            bytes,
            &mut buffer.memory.slice_mut(offset..offset + bytes.len()),
        )?;
        self.transfer.synchronize()
    }

    pub(super) fn read(&self, buffer: &Buffer, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.transfer
            .memcpy_dtoh(&buffer.memory.slice(offset..offset + bytes.len()), bytes)?;
        self.transfer.synchronize()
    }

    /// Zeroes a part of a buffer, after the launches so far and before the next.
    pub(super) fn zero(&self, buffer: &mut Buffer, part: Range<usize>) -> Result<()> {
        self.compute
            .memset_zeros(&mut buffer.memory.slice_mut(part))
    }

    /// Queues a copy of the windows of so many warps into another layout.
    ///
    /// # Safety
    ///
    /// Both places must be that large, lie apart, and stay allocated until the copy has ended.
    pub(super) unsafe fn rearrange(&self, order: abi::hal_move, warps: usize) -> Result<()> {
        let function = self.module.load_function("hal_rearrange")?;
        let constant = self.module.get_global("hal_move", &self.compute)?;
        let grid = LaunchConfig {
            grid_dim: (warps as u32 * order.blocks_per_warp as u32, 1, 1),
            block_dim: (4 * abi::HAL_WARP_SIZE, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: As for a launch, below.
        unsafe {
            let address = constant.device_ptr(&self.compute).0;
            result::memcpy_htod_async(address, order.as_bytes(), self.compute.cu_stream())?;
            self.compute
                .launch_builder(&function)
                .launch(grid)
                .map(drop)
        }
    }

    /// Queues a time slice, in one or more shifts.
    ///
    /// # Safety
    ///
    /// The parameters must describe buffers as `haliotis/context.h` says, which stay allocated
    /// until the launch has ended.
    pub(super) unsafe fn launch(
        &self,
        kernel: &Function,
        shifts: &[abi::hal_launch],
    ) -> Result<Launch> {
        let mark = || {
            self.compute
                .record_event(Some(CUevent_flags::CU_EVENT_BLOCKING_SYNC))
        };
        let started = mark()?;
        for parameters in shifts {
            // SAFETY: The constant has this structure's size, and the driver has taken its copy of
            // pageable memory by the time that the call returns.
            unsafe {
                result::memcpy_htod_async(
                    self.parameters,
                    parameters.as_bytes(),
                    self.compute.cu_stream(),
                )
            }?;
            let shape = &parameters.shape;
            let grid = LaunchConfig {
                grid_dim: (parameters.context_count.div_ceil(shape.contexts), 1, 1),
                block_dim: (shape.threads, 1, 1),
                shared_mem_bytes: shared_bytes(shape),
            };
            // SAFETY: The kernel takes no arguments, and the caller vouches for its parameters.
            unsafe { self.compute.launch_builder(kernel).launch(grid) }?;
        }
        Ok(Launch {
            started,
            ended: mark()?,
        })
    }
}

impl Buffer {
    pub(super) fn size(&self) -> usize {
        self.memory.len()
    }
}

impl Pinned {
    /// Room for this many words, which hold anything. The card's context must be current.
    pub(super) fn words(&mut self, count: usize) -> Result<&mut [u64]> {
        let start = match self.0 {
            Some((start, capacity)) if capacity >= count => start,
            _ => {
                *self = Self(None);
                let capacity = count.max(1 << 17).next_power_of_two();
                // SAFETY: The memory is cleared before it is used, and freed on drop.
                let start = unsafe { result::malloc_host(8 * capacity, 0) }?;
                let start = NonNull::new(start.cast())
                    .ok_or(DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY))?;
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
        sys::cuMemPoolSetAttribute(pool, attribute, (&raw mut threshold).cast()).result()
    }
}

impl Launch {
    /// Whether [`Self::wait`] would return at once, with a result or a failure.
    pub(super) fn has_ended(&self) -> bool {
        // SAFETY: The event lives as long as the launch.
        let state = unsafe { sys::cuEventQuery(self.ended.cu_event()) };
        state != sys::CUresult::CUDA_ERROR_NOT_READY
    }

    /// Sleeps until the launch has ended, and returns how long it ran.
    pub(super) fn wait(&self) -> Result<Duration> {
        Ok(Duration::from_secs_f32(
            self.started.elapsed_ms(&self.ended)? / 1000.0,
        ))
    }
}
