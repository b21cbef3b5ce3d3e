//! Loads a bundle's shared object.

use crate::Error;
use crate::abi::{hal_cpu_context, hal_migrant};
use crate::bundle::Bundle;
use std::io::{self, Write};
use std::os::fd::AsRawFd;

/// The entry points of `runtime-cu/host_shim.c`.
pub(crate) struct HostCode {
    pub start: unsafe extern "C" fn(*mut hal_cpu_context),
    pub adopt: unsafe extern "C" fn(*mut hal_cpu_context, *const hal_migrant),
    pub resume: unsafe extern "C" fn(*mut hal_cpu_context, u64),
    library: libloading::Library,
    /// The loader knows a library by its path, so no other may get this descriptor's number.
    _file: memfd::Memfd,
}

impl HostCode {
    pub(crate) fn load(bundle: &Bundle) -> Result<Self, Error> {
        let code = (bundle.cpu_code()).map_err(|error| Error::Bundle(error.to_string()))?;
        Self::open(&code.bytes).map_err(Error::while_trying_to("load the program's code"))
    }

    /// No job may be running.
    pub(crate) fn counts(&self) -> Vec<u64> {
        // SAFETY: The shim's array starts with the number of counters that follow.
        unsafe {
            let counts = self.library.get::<*const u64>("hal_counts");
            counts.map_or_else(
                |_| Vec::new(),
                |counts| std::slice::from_raw_parts(counts.add(1), **counts as usize).to_vec(),
            )
        }
    }

    fn open(code: &[u8]) -> io::Result<Self> {
        let file = memfd::MemfdOptions::new()
            .create("haliotis")
            .map_err(io::Error::other)?;
        file.as_file().write_all(code)?;
        // A debugger opens the library by the same path, and to it `/proc/self` is the debugger.
        let path = std::fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
        // SAFETY: The bundle's checksum held, so this is the object that the build linked. It has
        // no initialisers, and its functions have these types. They are only called while the
        // library, which is stored beside them, is loaded.
        unsafe {
            let library = libloading::Library::new(&path).map_err(io::Error::other)?;
            Ok(Self {
                start: *library.get("hal_cpu_start").map_err(io::Error::other)?,
                adopt: *library.get("hal_cpu_adopt").map_err(io::Error::other)?,
                resume: *library.get("hal_cpu_resume").map_err(io::Error::other)?,
                library,
                _file: file,
            })
        }
    }
}
