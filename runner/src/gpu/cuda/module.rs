//! One engine's code, loaded on a CUDA device.

use super::Gpu;
use crate::bundle::{Engine, Target};
use crate::gpu::candidate::Piece;
use crate::gpu::device::Result;
use crate::job::read_prefix;
use bytemuck::{Pod, bytes_of};
use cudarc::driver::{CudaFunction, CudaModule, CudaStream, DevicePtr, LaunchConfig, result};
use cudarc::nvrtc::Ptx;
use std::sync::Arc;

pub(super) struct Module {
    pub engine: Engine,
    /// The policy that its accesses name. Only the device can make one.
    pub cache_policy: u64,
    code: Arc<CudaModule>,
    stream: Arc<CudaStream>,
}

impl Module {
    pub(super) fn load(gpu: &Gpu, stream: &Arc<CudaStream>, piece: &Piece) -> Result<Self> {
        let Piece {
            target,
            engine,
            kernel,
            ..
        } = *piece;
        let machine_code = match target {
            // The driver compiles the interpreter whole, since it has only one part.
            Target::Ptx if engine != Engine::Interpreter => {
                super::link::machine_code(kernel, engine.registers())
            }
            _ => Ok(kernel.to_vec()),
        };
        let code = machine_code
            .and_then(|machine_code| stream.context().load_module(Ptx::from_binary(machine_code)))
            .map_err(|error| super::refusal::explain(error, gpu, target, kernel))?;
        let mut module = Self {
            engine,
            cache_policy: 0,
            code,
            stream: stream.clone(),
        };
        if engine != Engine::Interpreter {
            // SAFETY: The kernel writes only a variable of its own module.
            unsafe { module.start("hal_prepare", 1, crate::abi::HAL_WARP_SIZE, 0) }?;
            module.cache_policy = module.variable("hal_cache_policy")?;
        }
        Ok(module)
    }

    pub(super) fn function(&self, name: &str) -> Result<CudaFunction> {
        Ok(self.code.load_function(name)?)
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.code.get_global(name, &self.stream).is_ok()
    }

    pub(super) fn variable<Value: Pod>(&self, name: &str) -> Result<Value> {
        let variable = self.code.get_global(name, &self.stream)?;
        let bytes = self.stream.clone_dtoh(&variable)?;
        self.stream.synchronize()?;
        Ok(read_prefix(&bytes))
    }

    /// Sets a constant for the kernels that are queued after this. Older code has only its first fields.
    pub(super) fn set(&self, name: &str, value: &impl Pod) -> Result<()> {
        let constant = self.code.get_global(name, &self.stream)?;
        let bytes = &bytes_of(value)[..constant.len()];
        let address = constant.device_ptr(&self.stream).0;
        // SAFETY: The bytes are as many as the constant holds, and the driver has taken its copy of
        // pageable memory by the time that the call returns.
        Ok(unsafe { result::memcpy_htod_async(address, bytes, self.stream.cu_stream()) }?)
    }

    /// Queues a kernel that takes no arguments.
    ///
    /// # Safety
    ///
    /// The constants that it reads must describe memory that it may use.
    pub(super) unsafe fn start(
        &self,
        name: &str,
        blocks: u32,
        threads: u32,
        shared: u32,
    ) -> Result<()> {
        let grid = LaunchConfig {
            grid_dim: (blocks, 1, 1),
            block_dim: (threads, 1, 1),
            shared_mem_bytes: shared,
        };
        // SAFETY: The caller vouches for it.
        unsafe {
            self.stream
                .launch_builder(&self.function(name)?)
                .launch(grid)
        }?;
        Ok(())
    }
}
