//! Has the driver compile and link portable code.
//!
//! Loaded as one module, the units would be compiled again for each scheduler's kernel.

use cudarc::driver::DriverError;
use cudarc::driver::sys::{self, CUjit_option, CUjitInputType};
use std::ptr::null_mut;

struct Linker(sys::CUlinkState);

/// Machine code for the GPU whose context is current. Each module of `ptx` ends in a NUL.
pub(super) fn machine_code(ptx: &[u8], registers: usize) -> Result<Vec<u8>, DriverError> {
    let mut options = [CUjit_option::CU_JIT_MAX_REGISTERS];
    let mut values = [std::ptr::without_provenance_mut(registers)];
    let (mut state, mut code, mut size) = (null_mut(), null_mut(), 0);
    // SAFETY: The options outlive the linker, which only reads each module, within its length. The
    // code is copied while the linker still owns it.
    unsafe {
        sys::cuLinkCreate_v2(1, options.as_mut_ptr(), values.as_mut_ptr(), &mut state).result()?;
        let linker = Linker(state);
        for module in ptx.split_inclusive(|&byte| byte == 0) {
            sys::cuLinkAddData_v2(
                linker.0,
                CUjitInputType::CU_JIT_INPUT_PTX,
                module.as_ptr().cast_mut().cast(),
                module.len(),
                c"unit".as_ptr(),
                0,
                null_mut(),
                null_mut(),
            )
            .result()?;
        }
        sys::cuLinkComplete(linker.0, &mut code, &mut size).result()?;
        Ok(std::slice::from_raw_parts(code.cast::<u8>(), size).to_vec())
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: The state came from the driver, and nothing uses it after this.
        unsafe { sys::cuLinkDestroy(self.0) };
    }
}
