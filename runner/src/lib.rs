//! Runs a bundle on many jobs, on GPUs and CPU cores.
//!
//! Open a [`Program`], describe the batch with [`Settings`], and give [`Program::run`] an iterator
//! of [`Job`]s. Each gets exactly one [`JobResult`], in order. The library never prints, exits or
//! installs signal handlers.

mod batch;
mod cpu;
mod feed;
mod files;
#[doc(hidden)]
pub mod governor;
mod gpu;
mod heap;
mod job;
mod migrant;
mod queue;
mod reorder;
mod result;
mod settings;
mod wire;

use haliotis_bundle::{self as bundle, abi};

pub use batch::{DeviceStatistics, Finished, Next, Program, Statistics};
pub use cpu::Console;
pub use gpu::{Gpu, gpus};
#[doc(hidden)]
pub use gpu::{OpenclDevice, Warps, opencl_devices};
#[doc(hidden)]
pub use heap::Heap;
pub use job::{File, INPUT_LIMIT, Job};
#[doc(hidden)]
pub use reorder::Reorder;
pub use result::{Frame, JobResult, Outcome, Processor};
pub use settings::{Device, FUEL_PER_SECOND, Limits, Scheduler, Settings};

/// Why a batch could not run. What goes wrong inside a job is that job's [`Outcome`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Bundle(String),
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    Device(String),
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: std::io::Error,
    },
    /// The caller's own handler of results failed.
    #[error(transparent)]
    Delivery(std::io::Error),
}

impl Error {
    fn while_trying_to(action: &'static str) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }
}
