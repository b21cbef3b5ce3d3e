//! What goes into a job and what comes out of it, whichever device runs it.

#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod heap;
mod input;
mod journal;
mod region;
mod result;
mod task;

pub use heap::Heap;
pub use input::{File, INPUT_LIMIT, Job};
pub(crate) use region::{PAGE_SIZE, Region, read_prefix};
pub(crate) use result::Output;
pub use result::{Finished, Frame, JobResult, Outcome, Processor};
pub(crate) use task::Task;
