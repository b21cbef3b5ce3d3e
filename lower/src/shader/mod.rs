//! Turns the interpreter's kernel from WebAssembly into a compute shader for Vulkan.
//!
//! The kernel is the same C as for CUDA and OpenCL, so the bytecode's meaning is defined once. This is no
//! general translator. `runtime-cu/vulkan/platform.h` says what that C may do.
//!
//! `kernel` reads the module, `flow` finds a function's basic blocks, and `structure` nests them as SPIR-V
//! requires. `values`, `memory` and `builtins` translate instructions, and `writer` collects the result.

mod builtins;
mod flow;
mod kernel;
mod memory;
mod structure;
mod values;
mod writer;

use crate::Error;
use kernel::Kernel;
use writer::Writer;

type Result<T> = std::result::Result<T, Error>;

/// Takes a wasm64 module that exports `main`, and returns SPIR-V 1.5.
///
/// The argument of `main` is the push constant. Specialisation constant 0 is the size of a workgroup,
/// and 1 says whether the device is software. An instruction on floats becomes a call of the export that
/// has its name, such as `F64Add`.
pub fn shader(module: &[u8]) -> Result<Vec<u32>> {
    let kernel = Kernel::read(module)?;
    let mut writer = Writer::new(&kernel);
    let main = writer.function_id(kernel.export("main")?);
    while let Some((index, id)) = writer.untranslated.pop() {
        structure::write_function(&mut writer, index, id)?;
    }
    writer.finish(main)
}

fn unsupported(what: impl Into<String>) -> Error {
    Error::Shader(what.into())
}

impl From<rspirv::dr::Error> for Error {
    fn from(error: rspirv::dr::Error) -> Self {
        unsupported(error.to_string())
    }
}
