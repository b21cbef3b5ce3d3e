//! The jobs that wait for a device. Every core and every GPU draws from the same queue.

use crate::job::Task;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The source waits when this much is queued. It is enough to fill the largest GPU at once.
const TASK_LIMIT: usize = 160 << 10;
const BYTE_LIMIT: usize = 128 << 20;

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    /// Wakes the source.
    has_room: Condvar,
    /// Wakes the CPU's workers.
    has_work: Condvar,
    closed: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Jobs that no device has taken yet.
    fresh: VecDeque<Task>,
    fresh_bytes: usize,
    /// Jobs that a GPU gave back.
    returned: VecDeque<Task>,
    cpu_takes_fresh: bool,
    source_ended: bool,
    source_waits: bool,
    /// How many jobs have come from the source.
    accepted: u64,
    draining: bool,
    idle_workers: usize,
    /// Under a rate, how many more fresh jobs may be taken.
    permits: Option<u64>,
}

/// How much is waiting.
#[derive(Clone, Copy, Default)]
pub(crate) struct Backlog {
    pub fresh: usize,
    pub returned: usize,
    pub source_ended: bool,
    /// Whether the source is waiting for room.
    pub full: bool,
    pub permits: Option<u64>,
    /// How many jobs the devices have taken.
    pub taken: u64,
}

impl State {
    /// The fresh jobs that may be taken.
    fn available(&self) -> usize {
        self.fresh
            .len()
            .min(self.permits.map_or(usize::MAX, |permits| permits as usize))
    }
}

impl Queue {
    /// Adds jobs from the source, once there is room.
    pub(crate) fn push(&self, tasks: Vec<Task>) {
        let (count, bytes) = (
            tasks.len(),
            tasks.iter().map(Task::footprint).sum::<usize>(),
        );
        let mut state = self.lock();
        while (state.fresh.len() >= TASK_LIMIT || state.fresh_bytes >= BYTE_LIMIT)
            && !self.is_closed()
        {
            state.source_waits = true;
            state = self
                .has_room
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
        if state.draining {
            return;
        }
        state.accepted += count as u64;
        state.fresh_bytes += bytes;
        state.fresh.extend(tasks);
        self.wake_workers(&state, count);
    }

    /// Sets whether a job needs a permit to start, as it does under a rate. There are none at first.
    pub(crate) fn meter(&self, is_metered: bool) {
        self.lock().permits = is_metered.then_some(0);
        self.has_work.notify_all();
    }

    pub(crate) fn permit(&self, count: u64) {
        let mut state = self.lock();
        state.permits = state.permits.map(|permits| permits + count);
        self.wake_workers(&state, count as usize);
    }

    pub(crate) fn end_source(&self) {
        self.lock().source_ended = true;
    }

    /// Drops the jobs that no device has taken, and all later ones. Returns how many were taken.
    pub(crate) fn drain(&self) -> u64 {
        let mut state = self.lock();
        state.accepted -= state.fresh.len() as u64;
        state.fresh.clear();
        // To the source the queue now looks full, so it waits until the batch is over.
        (state.fresh_bytes, state.draining, state.source_ended) = (BYTE_LIMIT, true, true);
        state.accepted
    }

    /// Lets the CPU run jobs that no GPU has tried.
    pub(crate) fn open_to_cpu(&self) {
        self.lock().cpu_takes_fresh = true;
        self.has_work.notify_all();
    }

    pub(crate) fn give_to_cpu(&self, tasks: impl IntoIterator<Item = Task>) {
        let mut state = self.lock();
        state.returned.extend(tasks);
        if !state.returned.is_empty() && state.idle_workers > 0 {
            self.has_work.notify_all();
        }
    }

    /// Waits for up to `count` jobs, and for no more than a fair share of the last ones. Returns
    /// none once the queue is closed.
    pub(crate) fn take_for_cpu(
        &self,
        count: usize,
        workers: usize,
        mut before_waiting: impl FnMut(),
    ) -> Vec<Task> {
        let mut state = self.lock();
        let share = |waiting: usize| count.min(waiting.div_ceil(workers));
        while !self.is_closed() {
            if !state.returned.is_empty() {
                let count = share(state.returned.len());
                return state.returned.drain(..count).collect();
            }
            if state.cpu_takes_fresh && state.available() > 0 {
                let count = share(state.available());
                return self.take_fresh(&mut state, count, usize::MAX);
            }
            before_waiting();
            state.idle_workers += 1;
            state = self
                .has_work
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
            state.idle_workers -= 1;
        }
        Vec::new()
    }

    /// Takes up to `count` jobs without waiting, and stops once their inputs reach `bytes`.
    pub(crate) fn take_for_gpu(&self, count: usize, bytes: usize) -> Vec<Task> {
        self.take_fresh(&mut self.lock(), count, bytes)
    }

    /// Copies of so many waiting jobs, spread over the queue.
    pub(crate) fn sample(&self, count: usize) -> Vec<Task> {
        let state = self.lock();
        let step = state.fresh.len().div_ceil(count).max(1);
        state.fresh.iter().step_by(step).cloned().collect()
    }

    pub(crate) fn backlog(&self) -> Backlog {
        let state = self.lock();
        Backlog {
            fresh: state.fresh.len(),
            returned: state.returned.len(),
            source_ended: state.source_ended,
            full: state.source_waits,
            permits: state.permits,
            taken: state.accepted - state.fresh.len() as u64,
        }
    }

    /// Tells every thread of the batch to stop.
    pub(crate) fn close(&self) {
        let _state = self.lock();
        self.closed.store(true, Ordering::Relaxed);
        self.has_room.notify_all();
        self.has_work.notify_all();
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Sleeps for a while, unless the queue closes first.
    pub(crate) fn pause(&self, duration: Duration) {
        drop(
            self.has_room
                .wait_timeout_while(self.lock(), duration, |_| !self.is_closed()),
        );
    }

    fn wake_workers(&self, state: &State, new_jobs: usize) {
        if state.cpu_takes_fresh {
            let count = state.idle_workers.min(new_jobs).min(state.available());
            (0..count).for_each(|_| self.has_work.notify_one());
        }
    }

    fn take_fresh(&self, state: &mut State, count: usize, bytes: usize) -> Vec<Task> {
        let mut taken_bytes = 0;
        let fits = |task: &&Task| {
            let had_room = taken_bytes < bytes;
            taken_bytes += if had_room { task.footprint() } else { 0 };
            had_room
        };
        let count = count.min(state.available());
        let count = state.fresh.iter().take(count).take_while(fits).count();
        state.permits = state.permits.map(|permits| permits - count as u64);
        state.fresh_bytes -= taken_bytes;
        let tasks = state.fresh.drain(..count).collect();
        // Waking the source for each job would cost more than the job.
        if state.source_waits
            && state.fresh.len() <= TASK_LIMIT / 8 * 7
            && state.fresh_bytes <= BYTE_LIMIT / 8 * 7
        {
            state.source_waits = false;
            self.has_room.notify_all();
        }
        tasks
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        crate::threads::lock(&self.state)
    }
}
