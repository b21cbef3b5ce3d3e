//! Takes a batch's snapshot, by watching one job until it reads something of its own.
//!
//! What counts as its own is found by comparing it with some jobs that wait. That is only a guess at
//! what will pay: every job is checked against the snapshot before it starts from there.

use super::backtrace;
use super::memory::Memory;
use crate::abi::{self, hal_cpu_context, hal_job_header};
use crate::batch::Batch;
use crate::job::{JobView, Task};
use crate::snapshot::{Read, Snapshot, SnapshotEnd};
use std::collections::BTreeMap;

const COMPARED_JOBS: usize = 32;
/// Starting from a snapshot takes about this much work itself.
const LEAST_FUEL: u64 = 500;
/// Each job is compared in so many words at most, and gets so many entries of output.
const MOST_READS: usize = 4096;
const MOST_ENTRIES: usize = (1 << 20) / abi::HAL_ENTRY_BYTES as usize;
/// More memory than this is only copied after work in proportion, so that many points cost little.
const CHEAP_COPY: u64 = 1 << 20;
const BYTES_PER_FUEL: u64 = 4;

pub(super) struct Recorder<'a> {
    batch: &'a Batch,
    /// The waiting jobs that would have done the same so far, and how many were compared.
    alike: Vec<Task>,
    compared: usize,
    /// The bits that the job has read of each word.
    masks: BTreeMap<u64, u64>,
    record: Vec<u64>,
    log: Vec<u64>,
    latest: Option<Snapshot>,
}

impl<'a> Recorder<'a> {
    /// There is one for a batch, as soon as other jobs wait.
    pub(super) fn begin(batch: &'a Batch) -> Option<Self> {
        if !batch.settings.snapshot || batch.snapshot.is_begun() {
            return None;
        }
        let alike = batch.queue.sample(COMPARED_JOBS);
        (!alike.is_empty() && batch.snapshot.begin()).then(|| Self {
            batch,
            compared: alike.len(),
            alike,
            masks: BTreeMap::new(),
            record: Vec::new(),
            log: Vec::new(),
            latest: None,
        })
    }

    /// Notes a read of the input, unless those bits are the job's own.
    pub(super) fn read(&mut self, job: JobView, read: Read) -> Result<(), SnapshotEnd> {
        self.alike.retain(|other| read.is_same_in(other.job()));
        let (offset, header) = (read.index.saturating_mul(8), job.header());
        let files = size_of::<hal_job_header>() as u64 + u64::from(header.strings_size);
        let is_own = 2 * self.alike.len() <= self.compared || self.masks.len() >= MOST_READS;
        match offset {
            0 => Err(SnapshotEnd::Number),
            _ if offset == std::mem::offset_of!(hal_job_header, stdin_offset) as u64
                || offset >= header.stdin_offset =>
            {
                Err(SnapshotEnd::StandardInput)
            }
            _ if is_own && offset < files => Err(SnapshotEnd::Arguments),
            _ if is_own => Err(SnapshotEnd::Files),
            _ => {
                *self.masks.entry(read.index).or_default() |= read.mask;
                Ok(())
            }
        }
    }

    pub(super) fn write(&mut self, entries: &[u64]) -> Result<(), SnapshotEnd> {
        self.log.extend(entries);
        (self.log.len() <= MOST_ENTRIES)
            .then_some(())
            .ok_or(SnapshotEnd::Output)
    }

    /// The job is at a snapshot point. `state` holds the fuel that it has used, and its log is empty.
    pub(super) fn pass_point(
        &mut self,
        (offset, words): (usize, &[u64]),
        job: JobView,
        state: &hal_cpu_context,
        memory: &Memory,
    ) {
        self.record.resize(offset, 0);
        self.record.extend(words);
        let (fuel, heap_end) = (state.job.fuel, state.job.heap_end);
        let gain = fuel - self.latest.as_ref().map_or(0, |latest| latest.job.fuel);
        let size = u64::from(heap_end) + u64::from(state.stack_low.unsigned_abs());
        let is_worth_it = gain >= LEAST_FUEL && size <= CHEAP_COPY.max(gain * BYTES_PER_FUEL);
        // A job may have used up its fuel without having tested it yet.
        if !is_worth_it || fuel > self.batch.settings.limits.fuel {
            return;
        }
        let reads = self.masks.iter();
        let (stack, data) = memory.changeable_parts(state.stack_low, heap_end);
        self.latest = Some(Snapshot {
            reads: reads
                .map(|(&index, &mask)| Read::of(job, index, mask))
                .collect(),
            record: self.record.clone(),
            job: state.job,
            log: self.log.clone(),
            stack: stack.to_vec(),
            data: data.to_vec(),
        });
    }

    /// Gives the batch the latest snapshot.
    pub(super) fn finish(self, end: SnapshotEnd, context: &hal_cpu_context, memory: &Memory) {
        let is_at_site = !matches!(end, SnapshotEnd::Exit | SnapshotEnd::Output);
        let here = hal_cpu_context {
            point: 0,
            ..*context
        };
        let frames = is_at_site.then(|| backtrace::of(&here, memory, &self.batch.bundle));
        let site = frames.into_iter().flatten().next();
        self.batch.snapshot.end(self.latest, end, site);
    }
}
