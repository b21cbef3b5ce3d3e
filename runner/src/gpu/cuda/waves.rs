//! Launches the waves of the engine `calls`, each on a stream of its own so that they overlap.

use super::device::Cuda;
use crate::abi;
use crate::gpu::device::{Buffer, Result, WaveDevice, WaveKernel};
use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUlimit};
use cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg, result};

const KERNEL: &str = "hal_calls";
const WARP: u32 = abi::HAL_WARP_SIZE;

/// A wave keeps its stream until its slowest job has ended.
pub(super) const STREAMS: usize = 48;

impl WaveDevice for Cuda {
    fn wave_kernel(&self) -> Result<WaveKernel> {
        let attribute = |which| self.context.attribute(which).map(|value| value as usize);
        let function = self.modules[0].function(KERNEL)?;
        let shared = abi::HAL_CALLS_SHARED_SIZE as usize;
        let blocks = function.occupancy_max_active_blocks_per_multiprocessor(WARP, shared, None)?;
        let processors = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let threads = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(WaveKernel {
            warps: blocks as usize * processors,
            threads: threads * processors,
            native_margin: self.modules[0].variable::<u32>("hal_calls_native_margin")? as usize,
        })
    }

    fn streams(&self) -> usize {
        self.wave_streams.len()
    }

    fn set_native_stack(&self, size: usize) -> Result<()> {
        if self.context.get_limit(CUlimit::CU_LIMIT_STACK_SIZE)? != size {
            // What was dropped is only free once the stream has come that far.
            self.compute.synchronize()?;
            self.context.set_limit(CUlimit::CU_LIMIT_STACK_SIZE, size)?;
        }
        Ok(())
    }

    fn describe_arena(&self, arena: abi::hal_calls_launch) -> Result<()> {
        let cache_policy = self.modules[0].cache_policy;
        self.modules[0].set(
            "hal_launch",
            &abi::hal_calls_launch {
                cache_policy,
                ..arena
            },
        )?;
        Ok(self.compute.synchronize()?)
    }

    fn upload_briefly(&self, words: &[u64], spare: usize) -> Result<Buffer> {
        // SAFETY: The copy fits the allocation, and is waited for while its source is borrowed. The
        // host reads the spare bytes only once the device has written them.
        unsafe {
            let memory = self.transfer.alloc::<u8>(size_of_val(words) + spare)?;
            let address = memory.device_ptr(&self.transfer).0;
            result::memcpy_htod_async(address, words, self.transfer.cu_stream())?;
            self.transfer.synchronize()?;
            Ok(Buffer::new(address, memory.len(), memory))
        }
    }

    unsafe fn launch_wave(&self, stream: usize, wave: u64, jobs: usize) -> Result<()> {
        let function = self.modules[0].function(KERNEL)?;
        let grid = LaunchConfig {
            grid_dim: ((jobs as u32).div_ceil(WARP), 1, 1),
            block_dim: (WARP, 1, 1),
            shared_mem_bytes: abi::HAL_CALLS_SHARED_SIZE,
        };
        let mut launch = self.wave_streams[stream].launch_builder(&function);
        // SAFETY: The caller vouches for it.
        unsafe { launch.arg(&wave).launch(grid) }?;
        Ok(())
    }

    fn await_waves(&self) -> Result<()> {
        Ok(self.context.synchronize()?)
    }
}
