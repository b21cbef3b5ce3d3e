//! The jobs that wait for a device. Every core and every GPU draws from the same queue.

use crate::job::{Task, Tasks};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The source waits when this much is queued. It is enough to fill the largest GPU at once.
const TASK_LIMIT: usize = 256 << 10;
const BYTE_LIMIT: usize = 128 << 20;
const BULK_BYTES: usize = 256 << 10;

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
    fresh: Waiting,
    /// Jobs that a GPU gave back.
    returned: Waiting,
    cpu_takes_fresh: bool,
    /// Set while a GPU takes jobs as fast as the source gives them. The cores then get more done by
    /// feeding it than by competing with the threads that do.
    gpu_is_starved: bool,
    /// Whether the source gives jobs in bulk. Otherwise it is not the cores that it waits for.
    source_is_fast: bool,
    source_ended: bool,
    source_waits: bool,
    /// How many jobs have come from the source.
    accepted: u64,
    draining: bool,
    idle_workers: usize,
    /// Under a rate, how many more fresh jobs may be taken.
    permits: Option<u64>,
}

#[derive(Default)]
struct Waiting {
    runs: VecDeque<Tasks>,
    count: usize,
    bytes: usize,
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

impl Waiting {
    fn push(&mut self, tasks: Tasks) {
        self.count += tasks.len();
        self.bytes += tasks.footprint();
        self.runs.push_back(tasks);
    }

    /// Takes the first tasks: no more than `count`, and none after they have reached `bytes`.
    fn take(&mut self, count: usize, bytes: usize) -> Option<Tasks> {
        if count == 0 || bytes == 0 {
            return None;
        }
        let mut tasks = self.runs.pop_front()?;
        if let Some(rest) = tasks.split_off(count.min(tasks.count_reaching(bytes))) {
            self.runs.push_front(rest);
        }
        self.count -= tasks.len();
        self.bytes -= tasks.footprint();
        Some(tasks)
    }
}

impl State {
    fn cpu_may_take_fresh(&self) -> bool {
        let leaves_them = self.gpu_is_starved && self.source_is_fast && !self.source_ended;
        self.cpu_takes_fresh && (!leaves_them || self.permits.is_some())
    }

    /// The fresh jobs that may be taken.
    fn available(&self) -> usize {
        self.fresh
            .count
            .min(self.permits.map_or(usize::MAX, |permits| permits as usize))
    }
}

impl Queue {
    /// Adds jobs from the source, once there is room.
    pub(crate) fn push(&self, tasks: Tasks) {
        let (count, mut state) = (tasks.len(), self.lock());
        while (state.fresh.count >= TASK_LIMIT || state.fresh.bytes >= BYTE_LIMIT)
            && !self.is_closed()
        {
            state.source_waits = true;
            if std::mem::take(&mut state.gpu_is_starved) {
                self.has_work.notify_all();
            }
            state = self
                .has_room
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
        if state.draining {
            return;
        }
        state.accepted += count as u64;
        state.source_is_fast = tasks.footprint() >= BULK_BYTES || state.source_is_fast && count > 1;
        state.fresh.push(tasks);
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
        self.has_work.notify_all();
    }

    /// Drops the jobs that no device has taken, and all later ones. Returns how many were taken.
    pub(crate) fn drain(&self) -> u64 {
        let mut state = self.lock();
        state.accepted -= std::mem::take(&mut state.fresh).count as u64;
        // To the source the queue now looks full, so it waits until the batch is over.
        (state.fresh.bytes, state.draining, state.source_ended) = (BYTE_LIMIT, true, true);
        state.accepted
    }

    /// Lets the CPU run jobs that no GPU has tried.
    pub(crate) fn open_to_cpu(&self) {
        let mut state = self.lock();
        (state.cpu_takes_fresh, state.gpu_is_starved) = (true, false);
        self.has_work.notify_all();
    }

    pub(crate) fn give_to_cpu(&self, tasks: impl IntoIterator<Item: Into<Tasks>>) {
        let mut state = self.lock();
        tasks
            .into_iter()
            .for_each(|tasks| state.returned.push(tasks.into()));
        if state.returned.count > 0 && state.idle_workers > 0 {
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
    ) -> Option<Tasks> {
        let mut state = self.lock();
        let share = |waiting: usize| count.min(waiting.div_ceil(workers));
        while !self.is_closed() {
            if state.returned.count > 0 {
                let count = share(state.returned.count);
                return state.returned.take(count, usize::MAX);
            }
            if state.cpu_may_take_fresh() && state.available() > 0 {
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
        None
    }

    /// Takes up to `count` jobs without waiting, and stops once their inputs reach `bytes`.
    pub(crate) fn take_for_gpu(&self, mut count: usize, mut bytes: usize) -> Vec<Tasks> {
        let (mut state, mut taken) = (self.lock(), Vec::new());
        while let Some(tasks) = self.take_fresh(&mut state, count, bytes) {
            (count, bytes) = (count - tasks.len(), bytes.saturating_sub(tasks.footprint()));
            taken.push(tasks);
        }
        let was_starved = std::mem::replace(&mut state.gpu_is_starved, count > 0 && bytes > 0);
        if was_starved && !state.gpu_is_starved {
            self.wake_workers(&state, usize::MAX);
        }
        taken
    }

    /// Copies of so many waiting jobs, spread over the queue.
    pub(crate) fn sample(&self, count: usize) -> Vec<Task> {
        let state = self.lock();
        let step = state.fresh.count.div_ceil(count).max(1);
        let (mut sample, mut passed) = (Vec::new(), 0);
        for tasks in &state.fresh.runs {
            let indices = (sample.len() * step - passed..tasks.len()).step_by(step);
            sample.extend(indices.map(|index| tasks.task(index)));
            passed += tasks.len();
        }
        sample
    }

    pub(crate) fn backlog(&self) -> Backlog {
        let state = self.lock();
        Backlog {
            fresh: state.fresh.count,
            returned: state.returned.count,
            source_ended: state.source_ended,
            full: state.source_waits,
            permits: state.permits,
            taken: state.accepted - state.fresh.count as u64,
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
        if state.cpu_may_take_fresh() {
            let count = state.idle_workers.min(new_jobs).min(state.available());
            (0..count).for_each(|_| self.has_work.notify_one());
        }
    }

    fn take_fresh(&self, state: &mut State, count: usize, bytes: usize) -> Option<Tasks> {
        let tasks = state.fresh.take(count.min(state.available()), bytes)?;
        state.permits = state.permits.map(|permits| permits - tasks.len() as u64);
        // Waking the source for each job would cost more than the job.
        if state.source_waits
            && state.fresh.count <= TASK_LIMIT / 8 * 7
            && state.fresh.bytes <= BYTE_LIMIT / 8 * 7
        {
            state.source_waits = false;
            self.has_room.notify_all();
        }
        Some(tasks)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        crate::threads::lock(&self.state)
    }
}
