//! Takes groups of jobs from the caller, prepares them on several threads, and queues them in order.

use crate::batch::{Batch, Event, guarded, tell};
use crate::job::Task;
use crate::queue::Queue;
use crate::{Job, JobResult};
use crossbeam_channel::Sender;
use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

/// With more threads than this, taking the groups is the limit.
const THREAD_LIMIT: usize = 8;

/// A thread prepares no more than this before it waits for its turn.
const AHEAD_JOBS: usize = 8192;
const AHEAD_BYTES: usize = 6 << 20;

struct Feed<Groups> {
    /// The groups, and how many have been taken. It is `None` once they have ended.
    source: Mutex<Option<(Groups, u64)>>,
    turn: Mutex<Turn>,
    turn_passed: Condvar,
    queue: Arc<Queue>,
    events: Sender<Event>,
    argv0: Vec<u8>,
    seed: u64,
}

/// The group that may be queued, and the place in the batch of its next job.
#[derive(Default)]
struct Turn {
    group: u64,
    place: u64,
    /// Later groups, left by threads that went on to others.
    waiting: HashMap<u64, Vec<Prepared>>,
}

/// Nothing waits for these threads: one may be blocked on a pipe when the batch is interrupted.
pub(crate) fn start(
    groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
    threads: usize,
    batch: &Batch,
    events: &Sender<Event>,
) {
    let feed = Arc::new(Feed {
        source: Mutex::new(Some((groups, 0))),
        turn: Mutex::default(),
        turn_passed: Condvar::new(),
        queue: batch.queue.clone(),
        events: events.clone(),
        argv0: batch.argv0().to_vec(),
        seed: batch.settings.seed,
    });
    for _ in 0..threads.clamp(1, THREAD_LIMIT) {
        let feed = feed.clone();
        std::thread::spawn(move || {
            guarded(&feed.events, || {
                while !feed.queue.is_closed() && feed.serve_group().is_some() {}
                Ok(())
            });
        });
    }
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
            self.queue.end_source();
            tell(&self.events, Event::SourceEnded(turn.place));
            return None;
        };
        drop(source);
        let mut jobs = group.into_iter();
        loop {
            let (ready, is_last) = self.prepare(&mut jobs);
            let is_last = is_last || self.queue.is_closed();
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
            ready.push(match job.obstacle() {
                Some(reason) => Err(Box::new(JobResult::unreadable(job, reason))),
                None => {
                    let task = Task::new(0, job, &self.argv0, self.seed);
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
                    self.queue.push(std::mem::take(&mut tasks));
                    tell(&self.events, Event::Unreadable((sequence, result)));
                }
            }
        }
        self.queue.push(tasks);
    }

    fn await_turn<'a>(
        &self,
        turn: MutexGuard<'a, Turn>,
        group: u64,
    ) -> Option<MutexGuard<'a, Turn>> {
        let turn = self
            .turn_passed
            .wait_while(turn, |turn| turn.group != group);
        turn.ok()
    }
}

type Prepared = Result<Task, Box<JobResult>>;
