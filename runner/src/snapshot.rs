//! The state in which jobs are before they first read something of their own, and from which they
//! can all start. `cpu/recorder.rs` takes it, while one job of the batch runs as usual.

use crate::job::{JobView, Output, Tasks};
use crate::{Frame, abi};
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub(crate) struct Snapshot {
    /// The bits of the input that the job had read. Any job that has the same would be in this state.
    pub reads: Vec<Read>,
    /// Where the job was, and its live values: see `lower/src/passes/shared/snapshot_points.rs`.
    pub record: Vec<u64>,
    pub job: abi::hal_job,
    pub log: Vec<u64>,
    /// The stack from its low-water mark, and the writable data and the heap without the last zeros.
    pub stack: Vec<u8>,
    pub data: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub index: u64,
    pub mask: u64,
    pub bits: u64,
}

/// What a batch has of its snapshot.
#[derive(Default)]
pub(crate) struct SnapshotState {
    is_begun: AtomicBool,
    ended: OnceLock<(Option<Arc<Snapshot>>, SnapshotStatistics)>,
    jobs: AtomicU64,
}

/// How much of their start a batch's jobs did not have to repeat.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SnapshotStatistics {
    /// The jobs that got their results by starting from the snapshot, and the fuel that each skipped.
    pub jobs: u64,
    pub fuel: u64,
    /// What no snapshot could go beyond, and where in the program that is.
    pub end: SnapshotEnd,
    pub site: Option<Frame>,
}

/// Why a snapshot goes no further. Mostly, the job has read something of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SnapshotEnd {
    /// Its number, from which its clocks and entropy come too.
    Number,
    Arguments,
    Files,
    StandardInput,
    /// It has written more than a snapshot holds.
    Output,
    /// It has ended.
    Exit,
}

impl Read {
    pub(crate) fn of(job: JobView, index: u64, mask: u64) -> Self {
        let word = job.input.get(index as usize).copied().unwrap_or(0);
        let bits = word & mask;
        Self { index, mask, bits }
    }

    pub(crate) fn is_same_in(self, job: JobView) -> bool {
        Self::of(job, self.index, self.mask).bits == self.bits
    }
}

impl Snapshot {
    pub(crate) fn suits(&self, job: JobView) -> bool {
        self.reads.iter().all(|read| read.is_same_in(job))
    }

    /// The same for one of some tasks, whose inputs may not have been written out.
    pub(crate) fn suits_task(&self, tasks: &Tasks, index: usize) -> bool {
        let word = |read: &Read| tasks.input_word(index, read.index as usize);
        (self.reads.iter()).all(|read| word(read) & read.mask == read.bits)
    }

    pub(crate) fn stack_low(&self) -> i32 {
        -(self.stack.len() as i32)
    }

    /// Begins a job's output with what it would have written so far.
    pub(crate) fn write_to(&self, output: &mut Output) {
        Output::runs(&self.log).for_each(|run| output.absorb(run));
    }
}

impl SnapshotState {
    pub(crate) fn is_begun(&self) -> bool {
        self.is_begun.load(Ordering::Relaxed)
    }

    /// Returns true to the one caller that is to take the snapshot.
    pub(crate) fn begin(&self) -> bool {
        !self.is_begun.swap(true, Ordering::Relaxed)
    }

    pub(crate) fn end(&self, snapshot: Option<Snapshot>, end: SnapshotEnd, site: Option<Frame>) {
        let fuel = snapshot.as_ref().map_or(0, |snapshot| snapshot.job.fuel);
        let statistics = SnapshotStatistics {
            jobs: 0,
            fuel,
            end,
            site,
        };
        let _ = self.ended.set((snapshot.map(Arc::new), statistics));
    }

    pub(crate) fn is_being_taken(&self) -> bool {
        self.is_begun() && self.ended.get().is_none()
    }

    pub(crate) fn get(&self) -> Option<&Arc<Snapshot>> {
        self.ended.get()?.0.as_ref()
    }

    pub(crate) fn count_jobs(&self, count: u64) {
        self.jobs.fetch_add(count, Ordering::Relaxed);
    }

    pub(crate) fn statistics(&self) -> Option<SnapshotStatistics> {
        Some(SnapshotStatistics {
            jobs: self.jobs.load(Ordering::Relaxed),
            ..self.ended.get()?.1.clone()
        })
    }
}

impl fmt::Display for SnapshotEnd {
    /// What a job does there.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Number => "reads its number, a clock or entropy",
            Self::Arguments => "reads arguments or environment of its own",
            Self::Files => "reads a file of its own",
            Self::StandardInput => "reads its standard input",
            Self::Output => "has written a megabyte",
            Self::Exit => "ends",
        })
    }
}
