//! Runs jobs on CPU cores. The CPU is exact, so it also replays what a GPU gives back.

mod backtrace;
mod code;
mod loop_finder;
mod machine;
mod memory;
mod pages;
mod recorder;
mod running;
mod semaphore;
mod workers;

pub(crate) use code::HostCode;
pub use running::Console;
pub(crate) use workers::{Cpu, Workers};

use crate::batch::Batch;
use crate::job::JobView;
use crate::{Error, JobResult};
use machine::Machine;
use memory::{ProgramPages, SharedPages};

/// Runs one job on the calling thread.
pub(crate) fn run_alone(
    code: &HostCode,
    batch: &Batch,
    job: JobView,
    console: Console,
) -> Result<Option<JobResult>, Error> {
    let (program, of_batch) = (ProgramPages::default(), Default::default());
    let pages = SharedPages {
        program: &program,
        batch: &of_batch,
    };
    let mut machine = Machine::new(code, batch, pages, None)?;
    let ended = machine.run(job, Some(console), |_| !batch.is_interrupted())?;
    Ok(ended.map(|ended| machine.result(job, ended)))
}
