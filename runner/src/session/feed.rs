//! Takes groups of jobs from the caller, prepares them on several threads, and queues them in order.

use crate::batch::{Batch, Event};
use crate::job::Task;
use crate::threads::{Completion, Threads};
use crate::{Job, JobResult};

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

/// With more threads than this, taking the groups is the limit.
const THREAD_LIMIT: usize = 8;

/// A thread prepares no more than this before it waits for its turn.
const AHEAD_JOBS: usize = 8192;
const AHEAD_BYTES: usize = 6 << 20;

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

/// Starts up to `count` threads. One may still be blocked in the caller's iterator, on a pipe for
/// instance, when the batch is interrupted.
pub(super) fn start(
    groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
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
                while !feed.batch.queue.is_closed() && feed.serve_group().is_some() {}
                Ok(())
            });
        })
    };
    (0..count.clamp(1, THREAD_LIMIT)).map(start_one).collect()
}

impl<Groups: Iterator<Item: IntoIterator<Item = Job>>> Feed<Groups> {
    /// Returns `None` if there are no more.
    fn serve_group(&self) -> Option<()> {
        let mut source = self.source.lock().ok()?;
        let (groups, taken) = source.as_mut()?;
        let number = std::mem::replace(taken, *taken + 1);
        let Some(group) = groups.next() else {
            *source = None;
            let turn = self.await_turn(self.turn.lock().ok()?, number)?;
            self.batch.queue.end_source();
            self.batch.send(Event::SourceEnded(turn.place));
            return None;
        };
        drop(source);
        let mut jobs = group.into_iter();
        loop {
            let (ready, is_last) = self.prepare(&mut jobs);
            let is_last = is_last || self.batch.queue.is_closed();
            let mut turn = self.turn.lock().ok()?;
            if is_last && turn.group != number && turn.waiting.len() < THREAD_LIMIT {
                turn.waiting.insert(number, ready);
                return Some(());
            }
            let turn = &mut *self.await_turn(turn, number)?;
            self.push(ready, &mut turn.place);
            if is_last {
                turn.group += 1;
                while let Some(ready) = turn.waiting.remove(&turn.group) {
                    self.push(ready, &mut turn.place);
                    turn.group += 1;
                }
                self.turn_passed.notify_all();
                return Some(());
            }
        }
    }

    /// Some of the jobs as tasks, or as results if they cannot run, and whether they are the last.
    fn prepare(&self, jobs: impl Iterator<Item = Job>) -> (Vec<Prepared>, bool) {
        let (mut ready, mut bytes) = (Vec::new(), 0);
        for mut job in jobs {
            ready.push(match job.refusal() {
                Some(reason) => Err(Box::new(JobResult::unreadable(job, reason))),
                None => {
                    let task = Task::new(0, job, self.batch.argv0(), self.batch.settings.seed);
                    bytes += task.footprint();
                    Ok(task)
                }
            });
            if ready.len() >= AHEAD_JOBS || bytes >= AHEAD_BYTES {
                return (ready, false);
            }
        }
        (ready, true)
    }

    fn push(&self, ready: Vec<Prepared>, place: &mut u64) {
        let mut tasks = Vec::with_capacity(ready.len());
        for prepared in ready {
            let sequence = std::mem::replace(place, *place + 1);
            match prepared {
                Ok(task) => tasks.push(Task { sequence, ..task }),
                Err(result) => {
                    self.batch.queue.push(std::mem::take(&mut tasks));
                    self.batch.send(Event::Unreadable((sequence, result)));
                }
            }
        }
        self.batch.queue.push(tasks);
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

type Prepared = Result<Task, Box<JobResult>>;
