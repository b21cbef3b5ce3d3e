//! The jobs that a GPU has been given and has not reported, by their *tickets*, which count from 0.
//!
//! The host keeps their inputs, in case they have to run again. Jobs are uploaded and forgotten in
//! chunks, and only a job that comes back without a result is handled by itself.

use super::device::{Buffer, GpuDevice, Result, Staging};
use super::packing::Packer;
use super::parallel::Parallel;
use super::reports::Report;
use super::window::{GpuTask, GpuTasks};
use crate::batch::Batch;
use crate::job::{Output, Results, Tasks};
use crate::snapshot::Snapshot;
use crate::{Processor, abi};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A chunk is closed once it has this much. It stays until its last job ends.
const CHUNK_BYTES: usize = 512 << 10;
const CHUNK_JOBS: usize = 1 << 10;
const CHUNKS_AT_ONCE: usize = 32;

/// How long results wait for the rest of their chunk. Those that follow each other in the batch are
/// far cheaper to put in order.
const PATIENCE: Duration = Duration::from_millis(80);

#[derive(Default)]
pub(super) struct Ledger {
    /// The chunks that still have a job, by their first tickets.
    chunks: BTreeMap<u64, Chunk>,
    /// What the jobs start from, if it suits them.
    snapshot: Option<Arc<Snapshot>>,
    /// The next ticket.
    pub queued: u64,
    /// The jobs that have not been reported, and the bytes of their chunks.
    pub held: usize,
    pub held_bytes: usize,
}

#[derive(Default)]
struct Chunk {
    /// Each with the results that have not been passed on.
    runs: Vec<(GpuTasks, Results)>,
    is_reported: Vec<bool>,
    remaining: usize,
    bytes: usize,
    inputs: Option<Buffer>,
    /// Since when it has had such results.
    waits_since: Option<Instant>,
}

/// What a device has reported.
#[derive(Default)]
pub(super) struct Collected {
    /// The results that are due. Some may be from earlier reports.
    pub results: Vec<Results>,
    /// How many jobs exited, the sums of the fuel that they used here and of its square, and their
    /// largest heap.
    pub exits: u64,
    pub fuel: u64,
    pub fuel_squared: f64,
    pub heap_end: u32,
    pub unfinished: Vec<(GpuTask, abi::hal_report)>,
}

impl Ledger {
    pub(super) fn new(snapshot: Option<Arc<Snapshot>>) -> Self {
        Self {
            snapshot,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, runs: Vec<GpuTasks>, device: Processor) {
        let mut runs = runs.into_iter().peekable();
        while runs.peek().is_some() {
            let mut chunk = Chunk::default();
            while let Some(run) =
                runs.next_if(|_| chunk.bytes < CHUNK_BYTES && chunk.remaining < CHUNK_JOBS)
            {
                chunk.bytes += run.tasks.footprint();
                chunk.remaining += run.tasks.len();
                let results = Results::of(run.tasks.clone(), device);
                chunk.runs.push((run, results));
            }
            chunk.is_reported = vec![false; chunk.remaining];
            self.held += chunk.remaining;
            self.held_bytes += chunk.bytes;
            let first = self.queued;
            self.queued += chunk.remaining as u64;
            self.chunks.insert(first, chunk);
        }
    }

    /// Copies the inputs of the jobs from a ticket on to the device, and returns what it needs to
    /// know of each.
    pub(super) fn upload(
        &mut self,
        first_ticket: u64,
        device: &dyn GpuDevice,
        staging: &mut dyn Staging,
        parallel: &Parallel,
    ) -> Result<Vec<abi::hal_queued_job>> {
        let mut records = vec![Default::default(); (self.queued - first_ticket) as usize];
        let mut unfilled = &mut records[..];
        let packer = Packer {
            snapshot: self.snapshot.as_deref(),
            sends_series: device.takes_series(),
        };
        let chunks = self
            .chunks
            .range_mut(first_ticket..)
            .map(|(_, chunk)| chunk);
        for some in chunks.collect::<Vec<_>>().chunks_mut(CHUNKS_AT_ONCE) {
            let word_count = |chunk: &&mut Chunk| packer.word_count(chunk.tasks());
            let mut room = staging.words(some.iter().map(word_count).sum())?;
            let mut parts = Vec::new();
            for chunk in &*some {
                let words = room.split_off_mut(..word_count(chunk));
                parts.extend(words.zip(unfilled.split_off_mut(..chunk.remaining)));
            }
            let pieces: Vec<_> = parallel.run(|| {
                let pairs = some.par_iter().zip(&mut parts);
                let packed = pairs.map(|(chunk, (words, records))| {
                    let spare = packer.pack(chunk.tasks(), words, records);
                    (&**words, spare)
                });
                packed.collect()
            });
            let buffers = device.upload_inputs(&pieces)?;
            for ((chunk, (_, records)), buffer) in some.iter_mut().zip(parts).zip(buffers) {
                let address = chunk.inputs.insert(buffer).address;
                records
                    .iter_mut()
                    .for_each(|record| record.input += address);
            }
        }
        Ok(records)
    }

    /// Takes reports, which are in the order of their tickets. It should be called often, even with none.
    pub(super) fn collect(
        &mut self,
        mut reports: &[Report],
        batch: &Batch,
        parallel: &Parallel,
    ) -> Collected {
        self.held -= reports.len();
        let (now, snapshot) = (Instant::now(), self.snapshot.as_deref());
        // A rate is held more evenly without the wait.
        let patience = batch.dashboard.rate().map_or(PATIENCE, |_| Duration::ZERO);
        let shares = self.chunks.iter_mut().filter_map(|(&first, chunk)| {
            let end = first + chunk.is_reported.len() as u64;
            let count = reports.partition_point(|report| report.ticket < end);
            let share = reports.split_off(..count)?;
            chunk.waits_since = chunk.waits_since.or((count > 0).then_some(now));
            let is_due = count == chunk.remaining || now - chunk.waits_since? >= patience;
            (count > 0 || is_due).then_some((first, chunk, share, is_due))
        });
        let shares: Vec<_> = shares.collect();
        if shares.is_empty() {
            return Collected::default();
        }
        let collect = |(first, chunk, share, is_due): (u64, &mut Chunk, &[Report], bool)| {
            let mut collected = chunk.take_reports(first, share, batch, snapshot);
            collected
                .results
                .extend(is_due.then(|| chunk.take_results()).into_iter().flatten());
            collected
        };
        let each = shares.into_par_iter().map(collect);
        let collected = parallel.run(|| each.reduce(Collected::default, Collected::joined));
        for (_, chunk) in self.chunks.extract_if(.., |_, chunk| chunk.remaining == 0) {
            self.held_bytes -= chunk.bytes;
        }
        collected
    }

    /// A ledger of the jobs so far, for other threads to collect while this one gets more. They count
    /// as held here until [`Self::take_back`].
    pub(super) fn lend(&mut self) -> Self {
        Self {
            chunks: std::mem::take(&mut self.chunks),
            snapshot: self.snapshot.clone(),
            ..*self
        }
    }

    pub(super) fn take_back(&mut self, mut lent: Self) {
        self.chunks.append(&mut lent.chunks);
        self.held = self.chunks.values().map(|chunk| chunk.remaining).sum();
        self.held_bytes = self.chunks.values().map(|chunk| chunk.bytes).sum();
    }

    /// Takes back every job, started or not, and the results that wait.
    pub(super) fn release_all(&mut self) -> (Vec<GpuTask>, Vec<Results>) {
        let (mut jobs, mut results) = (Vec::with_capacity(self.held), Vec::new());
        for mut chunk in std::mem::take(self).chunks.into_values() {
            results.extend(chunk.take_results());
            let mut is_reported = chunk.is_reported.iter();
            for (run, _) in &chunk.runs {
                let open = (0..run.tasks.len()).filter(|_| is_reported.next() == Some(&false));
                jobs.extend(open.map(|index| run.task(index)));
            }
        }
        (jobs, results)
    }
}

impl Chunk {
    fn tasks(&self) -> impl Iterator<Item = &Tasks> {
        self.runs.iter().map(|(run, _)| &run.tasks)
    }

    fn take_reports(
        &mut self,
        first_ticket: u64,
        reports: &[Report],
        batch: &Batch,
        snapshot: Option<&Snapshot>,
    ) -> Collected {
        let (mut collected, mut resumed) = (Collected::default(), 0);
        let mut output = Output::new(batch.settings.limits.output);
        let (mut run_index, mut run_start) = (0, 0);
        for report in reports {
            let position = (report.ticket - first_ticket) as usize;
            let was_reported = std::mem::replace(&mut self.is_reported[position], true);
            assert!(!was_reported, "a device reports each ticket once");
            while position >= run_start + self.runs[run_index].0.tasks.len() {
                run_start += self.runs[run_index].0.tasks.len();
                run_index += 1;
            }
            let ((run, results), index) = (&mut self.runs[run_index], position - run_start);
            let (mut header, log) = report.read();
            if header.outcome != abi::HAL_OUTCOME_EXIT {
                let GpuTask { task, needs } = run.task(index);
                let task = task.detached();
                collected.unfinished.push((GpuTask { task, needs }, header));
                continue;
            }
            let mut fuel = header.fuel;
            output.clear();
            if let Some(snapshot) = snapshot.filter(|it| it.suits_task(&run.tasks, index)) {
                snapshot.write_to(&mut output);
                (fuel, resumed) = (fuel - snapshot.job.fuel, resumed + 1);
            }
            Output::runs(log).for_each(|entries| output.absorb(entries));
            collected.exits += 1;
            collected.fuel += fuel;
            collected.fuel_squared += (fuel as f64).powi(2);
            collected.heap_end = collected.heap_end.max(header.heap_end);
            header.heap_end += batch.bundle.shared_size;
            results.add(index, &batch.shared, &header, &mut output);
        }
        self.remaining -= reports.len();
        batch.snapshot.count_jobs(resumed);
        collected
    }

    fn take_results(&mut self) -> Vec<Results> {
        self.waits_since = None;
        let waiting = self
            .runs
            .iter_mut()
            .filter(|(_, results)| !results.is_empty());
        waiting.map(|(_, results)| results.take()).collect()
    }
}

impl Collected {
    fn joined(mut self, other: Self) -> Self {
        self.results.extend(other.results);
        self.exits += other.exits;
        self.fuel += other.fuel;
        self.fuel_squared += other.fuel_squared;
        self.heap_end = self.heap_end.max(other.heap_end);
        self.unfinished.extend(other.unfinished);
        self
    }
}
