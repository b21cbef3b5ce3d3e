//! Runs jobs on CPU cores. The CPU is exact, so it also replays what a GPU gives back.

mod backtrace;
mod code;
mod loop_finder;
mod machine;
mod memory;
mod pages;
mod semaphore;
mod workers;

pub(crate) use code::HostCode;
pub use machine::Console;
pub(crate) use workers::{Cpu, Workers};

use crate::batch::Batch;
use crate::job::Task;
use crate::{Error, JobResult};
use machine::Machine;
use memory::Shared;

/// Runs one job on the calling thread.
pub(crate) fn run_alone(
    code: &HostCode,
    batch: &Batch,
    task: Task,
    console: Console,
) -> Result<Option<JobResult>, Error> {
    let shared = (&Shared::default(), &Shared::default());
    Machine::new(code, batch, shared, None)?.run(task, Some(console), |_| !batch.is_interrupted())
}
