//! Loads a bundle's shared object.

use crate::Error;
use crate::abi::{hal_cpu_context, hal_migrant};
use crate::bundle::Bundle;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

    /// The counters of a build for training. They are only exact while no job is running.
    pub(crate) fn counts(&self) -> Vec<u64> {
        // SAFETY: The shim's array starts with the number of counters that follow.
        let counters = unsafe {
            let Ok(array) = self.library.get::<*const AtomicU64>("hal_counts") else {
                return Vec::new();
            };
            std::slice::from_raw_parts(array.add(1), (**array).load(Relaxed) as usize)
        };
        counters
            .iter()
            .map(|counter| counter.load(Relaxed))
            .collect()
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
