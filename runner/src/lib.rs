//! Runs a bundle on many jobs, on GPUs and CPU cores.
//!
//! Open a [`Program`], describe the batch with [`Settings`], and give [`Program::run`] an iterator
//! of [`Job`]s. Each gets exactly one [`JobResult`], in order. To run many batches without opening
//! the devices again, use a [`Session`]. The library never prints, exits or installs signal handlers.

// Each module uses only those in the groups below its own.
mod program;

mod session;

mod cpu;
mod gpu;

mod batch;

mod settings;

pub mod governor;

mod queue;
mod snapshot;

pub mod cache;
mod error;
mod job;
mod later_code;
mod reorder;
mod threads;

use haliotis_bundle::{self as bundle, abi};

pub use batch::{DeviceStatistics, Statistics};
pub use cpu::Console;
pub use error::Error;
pub use governor::gear::Scheduler;
pub use gpu::{Gpu, OpenclDevice, VulkanDevice, Warps, gpus, opencl_devices, vulkan_devices};
#[cfg(fuzzing)]
pub use job::fuzzing;
pub use job::{
    File, Finished, Frame, Heap, INPUT_LIMIT, Job, JobResult, MemoryError, MemoryObject, Outcome,
    Processor,
};
// The command line passes jobs and results in blocks. That is no part of the public interface.
#[doc(hidden)]
pub use job::{Counted, Jobs, Results, ResultsPart};
#[doc(hidden)]
pub use later_code::LaterCode;
pub use program::Program;
pub use reorder::Reorder;
pub use session::{Next, Session};
pub use settings::{Device, FUEL_PER_SECOND, Limits, Settings};
pub use snapshot::{SnapshotEnd, SnapshotStatistics};
