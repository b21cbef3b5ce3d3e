//! The state of a job that a GPU has suspended, from which the CPU continues it.

use super::region::read_prefix;
use crate::abi::{hal_migrant, hal_report};

pub(crate) struct Checkpoint {
    pub report: hal_report,
    pub state: hal_migrant,
    /// The output so far.
    pub log: Vec<u64>,
    memory: Vec<u8>,
}

impl Checkpoint {
    /// `rest` is what follows the log in the job's report.
    pub(crate) fn new(report: hal_report, log: &[u64], rest: &[u8]) -> Self {
        Self {
            report,
            state: read_prefix::<hal_migrant>(rest),
            log: log.to_vec(),
            memory: rest[size_of::<hal_migrant>()..].to_vec(),
        }
    }

    /// The job's memory in three parts, each with its distance from the top of the stack, on a
    /// device whose control stack starts at `control_top`.
    pub(crate) fn parts(&self, control_top: i32) -> [(i32, &[u8]); 3] {
        let (state, report) = (&self.state, &self.report);
        let control_size = state.control_end - state.control_start;
        let (control, rest) = self.memory.split_at(control_size as usize);
        let (stack, data) = rest.split_at(report.stack_low.unsigned_abs() as usize);
        [
            (
                state.control_start - state.control_top + control_top,
                control,
            ),
            (report.stack_low, stack),
            ((report.heap_end as usize - data.len()) as i32, data),
        ]
    }
}
