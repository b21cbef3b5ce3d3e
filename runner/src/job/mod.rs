//! What goes into a job and what comes out of it, whichever device runs it.

mod block;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod heap;
mod input;
mod journal;
mod memory_error;
mod output;
mod region;
mod result;
mod results;
mod series;
mod task;

pub(crate) use block::{JobBlock, JobView};
pub use heap::Heap;
pub(crate) use input::Owned;
pub use input::{Counted, File, INPUT_LIMIT, Job, Jobs};
pub use memory_error::{MemoryError, MemoryObject};
pub(crate) use output::Output;
pub(crate) use region::{PAGE_SIZE, Region, read_prefix};
pub use result::{Finished, Frame, JobResult, Outcome, Processor};
pub use results::{Results, ResultsPart};
pub(crate) use series::Series;
pub(crate) use task::{Block, Task, Tasks};
