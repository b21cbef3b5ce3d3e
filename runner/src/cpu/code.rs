//! Loads a bundle's shared object.

use crate::Error;
use crate::abi::hal_cpu_context;
use crate::bundle::{Bundle, Code, Engine};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The entry points of `runtime-cu/cpu/shim.c`.
pub(crate) struct HostCode {
    start: Start,
    pub resume: unsafe extern "C" fn(*mut hal_cpu_context, u64),
    /// Whether a job can read the shared region as memory.
    pub maps_files: bool,
    pub takes_snapshots: bool,
    library: libloading::Library,
    /// The loader knows a library by its path, so no other may get this descriptor's number.
    _file: memfd::Memfd,
}

enum Start {
    /// Bundles of format 1 run as segments, on the caller's stack.
    Segments(unsafe extern "C" fn(*mut hal_cpu_context)),
    Calls {
        start: unsafe extern "C" fn(*mut hal_cpu_context, *mut u8),
        native_stack_size: extern "C" fn(u64) -> u64,
    },
}

impl HostCode {
    pub(crate) fn load(bundle: &Bundle) -> Result<Self, Error> {
        let code = (bundle.cpu_code()).map_err(|error| Error::Bundle(error.to_string()))?;
        Self::open(code).map_err(Error::while_trying_to("load the program's code"))
    }

    /// The bytes of native stack that a job needs under this stack limit.
    pub(super) fn native_stack_size(&self, stack_limit: u64) -> usize {
        match self.start {
            Start::Segments(_) => 0,
            Start::Calls {
                native_stack_size, ..
            } => native_stack_size(stack_limit) as usize,
        }
    }

    /// # Safety
    ///
    /// The context must be as `haliotis/context.h` says, and `native_top` the end of a native stack.
    pub(super) unsafe fn start(&self, context: *mut hal_cpu_context, native_top: *mut u8) {
        // SAFETY: The caller vouches for both.
        unsafe {
            match self.start {
                Start::Segments(start) => start(context),
                Start::Calls { start, .. } => start(context, native_top),
            }
        }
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

    fn open(code: &Code) -> io::Result<Self> {
        let file = memfd::MemfdOptions::new()
            .create("haliotis")
            .map_err(io::Error::other)?;
        file.as_file().write_all(&code.bytes)?;
        // A debugger opens the library by the same path, and to it `/proc/self` is the debugger.
        let path = std::fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string());
        // SAFETY: The bundle's checksum held, so this is the object that the build linked. It has
        // no initialisers, and its functions have these types. They are only called while the
        // library, which is stored beside them, is loaded.
        unsafe {
            let library = libloading::Library::new(&path).map_err(io::Error::other)?;
            let start = match code.engine {
                Engine::Segments => {
                    Start::Segments(*library.get("hal_cpu_start").map_err(io::Error::other)?)
                }
                Engine::Interpreter => unreachable!("no bundle has an interpreter for the CPU"),
                Engine::Calls => Start::Calls {
                    start: *library.get("hal_cpu_start").map_err(io::Error::other)?,
                    native_stack_size: *library
                        .get("hal_cpu_native_stack_size")
                        .map_err(io::Error::other)?,
                },
            };
            Ok(Self {
                start,
                resume: *library.get("hal_cpu_resume").map_err(io::Error::other)?,
                maps_files: (library.get::<*const u32>("hal_cpu_maps_files"))
                    .is_ok_and(|flag| **flag != 0),
                takes_snapshots: code.engine == Engine::Calls && code.interface >= 3,
                library,
                _file: file,
            })
        }
    }
}
