//! Takes groups of jobs from the caller, prepares them on several threads, and queues them in order.

use crate::batch::{Batch, Event, Outlet};
use crate::job::{Block, JobBlock, Jobs, Results, Series, Tasks};
use crate::threads::{Completion, Threads};
use crate::{Job, JobResult};

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

/// With more threads than this, taking the groups is the limit.
const THREAD_LIMIT: usize = 16;

/// A thread prepares no more than this before it waits for its turn.
const AHEAD_BLOCKS: usize = 16;
const AHEAD_BYTES: usize = 6 << 20;

/// A block is closed once it has this much.
const BLOCK_JOBS: usize = 4096;
const BLOCK_BYTES: usize = 1 << 20;

/// How often a thread that waits for its turn checks whether the batch has ended.
const PATIENCE: Duration = Duration::from_millis(100);

struct Feed<Groups> {
    /// The groups, and how many have been taken. It is `None` once they have ended.
    source: Mutex<Option<(Groups, u64)>>,
    turn: Mutex<Turn>,
    turn_passed: Condvar,
    batch: Arc<Batch>,
}

/// The group that may be queued, and the place in the batch of its next job.
#[derive(Default)]
struct Turn {
    group: u64,
    place: u64,
    /// Later groups, left by threads that went on to others.
    waiting: HashMap<u64, Vec<Prepared>>,
}

/// What one thread keeps from group to group.
struct Feeder<'a> {
    batch: &'a Batch,
    outlet: Outlet<'a>,
    job: Job,
    /// The block that it is filling.
    block: JobBlock,
}

/// Jobs that can run, or the result of one that cannot.
type Prepared = Result<Block, Box<JobResult>>;

/// Starts up to `count` threads. One may still be blocked in the caller's iterator, on a pipe for
/// instance, when the batch is interrupted.
pub(super) fn start(
    groups: impl Iterator<Item: Jobs> + Send + 'static,
    count: usize,
    batch: &Arc<Batch>,
    threads: &Threads,
) -> Vec<Completion> {
    let feed = Arc::new(Feed {
        source: Mutex::new(Some((groups, 0))),
        turn: Mutex::default(),
        turn_passed: Condvar::new(),
        batch: batch.clone(),
    });
    let start_one = |_| {
        let feed = feed.clone();
        threads.spawn(move || {
            feed.batch.report_failure_of(|| {
                let mut feeder = Feeder {
                    batch: &feed.batch,
                    outlet: Outlet::new(&feed.batch, BLOCK_BYTES),
                    job: Job::default(),
                    block: JobBlock::default(),
                };
                while !feed.batch.queue.is_closed() && feed.serve_group(&mut feeder).is_some() {}
                Ok(())
            });
        })
    };
    (0..count.clamp(1, THREAD_LIMIT)).map(start_one).collect()
}

impl<Groups: Iterator<Item: Jobs>> Feed<Groups> {
    /// Returns `None` if there are no more.
    fn serve_group(&self, feeder: &mut Feeder) -> Option<()> {
        let mut source = self.source.lock().ok()?;
        let (groups, taken) = source.as_mut()?;
        let number = std::mem::replace(taken, *taken + 1);
        let Some(mut jobs) = groups.next() else {
            *source = None;
            let turn = self.await_turn(self.turn.lock().ok()?, number)?;
            self.batch.queue.end_source();
            self.batch.send(Event::SourceEnded(turn.place));
            return None;
        };
        drop(source);
        loop {
            let (ready, is_last) = feeder.prepare(&mut jobs);
            let is_last = is_last || self.batch.queue.is_closed();
            let mut turn = self.turn.lock().ok()?;
            if is_last && turn.group != number && turn.waiting.len() < THREAD_LIMIT {
                turn.waiting.insert(number, ready);
                return Some(());
            }
            let turn = &mut *self.await_turn(turn, number)?;
            feeder.push(ready, &mut turn.place);
            if is_last {
                turn.group += 1;
                while let Some(ready) = turn.waiting.remove(&turn.group) {
                    feeder.push(ready, &mut turn.place);
                    turn.group += 1;
                }
                self.turn_passed.notify_all();
                return Some(());
            }
        }
    }

    fn await_turn<'a>(
        &self,
        mut turn: MutexGuard<'a, Turn>,
        group: u64,
    ) -> Option<MutexGuard<'a, Turn>> {
        // The thread whose turn it is may have panicked, which closes the queue but wakes nobody.
        while turn.group != group {
            if self.batch.queue.is_closed() {
                return None;
            }
            turn = self.turn_passed.wait_timeout(turn, PATIENCE).ok()?.0;
        }
        Some(turn)
    }
}

impl Feeder<'_> {
    /// Some of the jobs, and whether they are the last.
    fn prepare(&mut self, jobs: &mut impl Jobs) -> (Vec<Prepared>, bool) {
        let (argv0, seed) = (self.batch.argv0(), self.batch.settings.seed);
        let series = jobs.as_counted();
        if let Some(series) = series.and_then(|jobs| Series::split(&jobs, argv0, seed)) {
            let blocks = series.into_iter().map(Block::Series);
            return (blocks.map(Ok).collect(), true);
        }
        let (mut ready, mut bytes) = (Vec::new(), 0);
        while ready.len() < AHEAD_BLOCKS && bytes < AHEAD_BYTES {
            let is_last = !jobs.next_into(&mut self.job);
            let refusal = self.job.refusal().filter(|_| !is_last);
            if !is_last && refusal.is_none() {
                self.block.push(&self.job, argv0, seed);
            }
            let (count, size) = (self.block.len(), self.block.footprint(0..self.block.len()));
            let is_full = count >= BLOCK_JOBS || size >= BLOCK_BYTES;
            if count > 0 && (is_last || is_full || refusal.is_some()) {
                let next = self.block.alike(BLOCK_BYTES + BLOCK_BYTES / 16);
                let full = std::mem::replace(&mut self.block, next);
                ready.push(Ok(Block::Listed(full.fitted())));
                bytes += size;
            }
            if size >= AHEAD_BYTES || refusal.is_some() {
                let job = std::mem::take(&mut self.job);
                ready.extend(refusal.map(|why| Err(Box::new(JobResult::unreadable(job, why)))));
            }
            if is_last {
                return (ready, true);
            }
        }
        (ready, false)
    }

    fn push(&self, ready: Vec<Prepared>, place: &mut u64) {
        for prepared in ready {
            let first = *place;
            *place += prepared.as_ref().map_or(1, Block::len) as u64;
            match prepared {
                Ok(block) => self.batch.queue.push(Tasks::new(block, first)),
                Err(result) => {
                    (self.outlet).send_unreadable(vec![Results::from_iter([(first, result)])])
                }
            }
        }
    }
}
