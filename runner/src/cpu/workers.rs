//! The threads that take jobs from the queue and run them on the CPU's cores.

use super::code::HostCode;
use super::machine::Machine;
use super::memory::{Memory, Shared};
use super::semaphore::{Permit, Semaphore};
use crate::batch::{Batch, Event, Reason};
use crate::job::Task;
use crate::threads::lock;
use crate::{Error, Outcome};
use crossbeam_channel::RecvTimeoutError;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A worker takes as many jobs at a time from the queue as should use this much fuel, up to a limit.
const FUEL_PER_VISIT: u64 = 4_000_000;
const JOBS_PER_VISIT: u64 = 256;

/// For each job that has held a core this long, a spare worker wakes and shares the cores, so that
/// a few endless jobs cannot stop the rest.
const LONG_JOB: Duration = Duration::from_millis(500);
const SPARE_WORKERS: usize = 8;

/// How long a worker keeps a core while another waits for one.
const TURN: Duration = Duration::from_millis(10);

/// Each core has at most one output of this size in memory, between the job and its delivery.
const LARGE_OUTPUT: usize = 4 << 20;

/// What a worker adds to its niceness beside a GPU, once the batch has lasted this long. Its thread
/// then ends with the batch, and a shorter batch would not pay for starting another.
const ADDED_NICENESS: i32 = 15;
const NICE_AFTER: Duration = Duration::from_millis(20);

/// What a session keeps of the CPU from one batch to the next.
pub(crate) struct Cpu {
    code: Arc<HostCode>,
    image: Shared,
    /// The memories of earlier workers, each reset to the state in which a job starts.
    memories: Mutex<Vec<Memory>>,
}

/// What the workers of one batch share.
pub(crate) struct Workers {
    cpu: Arc<Cpu>,
    files: Shared,
    /// There can be more workers than cores, so a worker needs a permit to run a job, and another
    /// to hold a large output. There is one of each for every core.
    cores: Semaphore,
    large_outputs: Semaphore,
    /// How many jobs have held a core for a long time, and still do.
    long_jobs: AtomicUsize,
}

impl Cpu {
    pub(crate) fn new(code: Arc<HostCode>) -> Self {
        Self {
            code,
            image: Shared::default(),
            memories: Mutex::default(),
        }
    }
}

impl Workers {
    /// Runs a job until a deadline, only for the batch to note how much memory it uses.
    pub(crate) fn sample(&self, batch: &Batch, task: Task, deadline: Instant) {
        let shared = (&self.cpu.image, &self.files);
        let earlier = lock(&self.cpu.memories).pop();
        // If there is no memory for this, the job's real run reports it.
        if let Ok(mut machine) = Machine::new(&self.cpu.code, batch, shared, earlier)
            && machine
                .run(task, None, |_| Instant::now() < deadline)
                .is_ok()
        {
            lock(&self.cpu.memories).push(machine.into_memory());
        }
    }

    pub(crate) fn new(cpu: Arc<Cpu>, batch: &Batch) -> Self {
        Self {
            cpu,
            files: Shared::default(),
            cores: Semaphore::new(batch.workers),
            large_outputs: Semaphore::new(batch.workers),
            long_jobs: AtomicUsize::new(0),
        }
    }

    /// How many workers should be running: one for each core, and a spare one for each long job.
    pub(crate) fn wanted(&self, batch: &Batch) -> usize {
        batch.workers + self.long_jobs.load(Ordering::Relaxed).min(SPARE_WORKERS)
    }

    /// One worker's share of a batch. Those whose rank is beyond the number of cores are spare.
    pub(crate) fn work(&self, batch: &Batch, rank: usize) -> Result<(), Error> {
        let mut machine = None;
        self.run_jobs(batch, rank, &mut machine)?;
        lock(&self.cpu.memories).extend(machine.map(Machine::into_memory));
        Ok(())
    }

    /// Runs jobs until the queue closes. The machine is only made once there is a job for it.
    fn run_jobs<'a>(
        &'a self,
        batch: &'a Batch,
        rank: usize,
        machine: &mut Option<Machine<'a>>,
    ) -> Result<(), Error> {
        let (mut jobs_per_visit, mut gives_way) = (1, false);
        let mut core = None;
        loop {
            while rank >= self.wanted(batch) && !batch.queue.is_closed() {
                core = None;
                batch.queue.pause(LONG_JOB / 4);
            }
            let mut tasks = batch
                .queue
                .take_for_cpu(jobs_per_visit, batch.workers, || core = None)
                .into_iter();
            if tasks.len() == 0 {
                return Ok(());
            }
            // A core gets more done by feeding a GPU than by running jobs.
            if !gives_way
                && batch.gpu_works.load(Ordering::Relaxed)
                && batch.started.elapsed() > NICE_AFTER
            {
                gives_way = true;
                let _ = rustix::process::nice(ADDED_NICENESS);
            }
            let machine = match &mut *machine {
                Some(machine) => machine,
                none => {
                    let memory = lock(&self.cpu.memories).pop();
                    none.insert(Machine::new(
                        &self.cpu.code,
                        batch,
                        (&self.cpu.image, &self.files),
                        memory,
                    )?)
                }
            };
            let mut results = Vec::with_capacity(tasks.len());
            let send = |results: &mut Vec<_>| {
                if !results.is_empty() {
                    batch
                        .finished_on_cpu
                        .fetch_add(results.len() as u64, Ordering::Relaxed);
                    batch.send(Event::Results(std::mem::take(results)));
                }
            };
            let (mut costliest, mut fuel) = (1, 0);
            take_turn(&self.cores, &mut core);
            let mut counted_until = Instant::now();
            let mut count_work = |fuel| {
                let time = std::mem::replace(&mut counted_until, Instant::now()).elapsed();
                batch.dashboard.update(|counters| {
                    counters.cpu_busy += time.as_secs_f64() / batch.workers as f64;
                    counters.cpu_fuel += fuel;
                });
            };
            while let Some(task) = tasks.next() {
                let (sequence, left_gpu) = (task.sequence, task.left_gpu);
                let (mut first_slice_ended, mut is_long) = (None, false);
                let mut large_output = None;
                // A long job must hold back neither the jobs behind it nor the results before it.
                let result = machine.run(task, None, |output_size| {
                    batch.queue.give_to_cpu(&mut tasks);
                    send(&mut results);
                    count_work(0);
                    if !is_long
                        && first_slice_ended.get_or_insert_with(Instant::now).elapsed() > LONG_JOB
                    {
                        is_long = true;
                        self.long_jobs.fetch_add(1, Ordering::Relaxed);
                    }
                    if output_size > LARGE_OUTPUT as u64 && large_output.is_none() {
                        core = None;
                        large_output = Some(self.large_outputs.acquire());
                    }
                    take_turn(&self.cores, &mut core);
                    !batch.queue.is_closed()
                })?;
                if is_long {
                    self.long_jobs.fetch_sub(1, Ordering::Relaxed);
                }
                let Some(result) = result else { return Ok(()) };
                if let Some(reason) = left_gpu {
                    let has_failed = result.outcome != Outcome::Exit;
                    batch
                        .departures
                        .count(if has_failed { Reason::Failed } else { reason });
                }
                (costliest, fuel) = (costliest.max(result.fuel), fuel + result.fuel);
                let footprint = result.footprint();
                results.push((sequence, Box::new(result)));
                if footprint > 1 << 16 {
                    send(&mut results);
                }
                if footprint > LARGE_OUTPUT {
                    await_delivery(batch);
                }
            }
            count_work(fuel);
            send(&mut results);
            jobs_per_visit = (FUEL_PER_VISIT / costliest).clamp(1, JOBS_PER_VISIT) as usize;
        }
    }
}

/// Waits for a core, unless the worker has one and its turn is not over.
fn take_turn<'a>(cores: &'a Semaphore, core: &mut Option<(Permit<'a>, Instant)>) {
    core.take_if(|(_, since)| since.elapsed() > TURN);
    core.get_or_insert_with(|| (cores.acquire(), Instant::now()));
}

/// Waits until the caller has had all that this worker sent.
fn await_delivery(batch: &Batch) {
    let (receipt, delivered) = crossbeam_channel::bounded(0);
    batch.send(Event::Receipt(receipt));
    while delivered.recv_timeout(TURN) == Err(RecvTimeoutError::Timeout) && !batch.queue.is_closed()
    {
    }
}
