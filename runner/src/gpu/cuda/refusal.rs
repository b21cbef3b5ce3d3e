//! Says in plain words why a driver would not load a program's code.

use super::Gpu;
use crate::bundle::Target;
use crate::gpu::device::Failure;
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

pub(super) fn explain(error: DriverError, gpu: &Gpu, target: &Target, code: &[u8]) -> Failure {
    let (major, minor) = gpu.driver_cuda_version;
    let form = match target {
        Target::Cubin(name) => format!("code for {name}"),
        _ => "portable PTX".to_owned(),
    };
    let cause = match (error.0, nvcc_release(code)) {
        (CUresult::CUDA_ERROR_OUT_OF_MEMORY, _) => return Failure::OutOfMemory,
        (CUresult::CUDA_ERROR_JIT_COMPILER_NOT_FOUND, _) => {
            "the driver was installed without its compiler for portable PTX".to_owned()
        }
        (_, Some(built @ (built_major, built_minor)))
            if built_major > major || (*target == Target::Ptx && built > (major, minor)) =>
        {
            format!(
                "the program's {form} comes from nvcc {built_major}.{built_minor}, which is too new for a driver that supports CUDA {major}.{minor}"
            )
        }
        _ => format!(
            "the driver, which supports CUDA {major}.{minor}, refuses the program's {form} ({:?})",
            error.0
        ),
    };
    Failure::Other(format!(
        "{cause}; update the driver, or build again with `--arch {}` and an nvcc {major}",
        gpu.architecture()
    ))
}

/// PTX names the nvcc that made it, and from release 13 on so does machine code.
fn nvcc_release(code: &[u8]) -> Option<(u32, u32)> {
    let text = String::from_utf8_lossy(code);
    let (_, rest) = text.split_once("Cuda compilation tools, release ")?;
    let (major, minor) = rest.split_once(',')?.0.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
