//! The threads that take jobs from the queue and run them on the CPU's cores.

use super::code::HostCode;
use super::machine::Machine;
use super::memory::{BatchPages, Memory, ProgramPages, SharedPages};
use super::semaphore::{Permit, Semaphore};
use crate::batch::{Batch, Outlet, Reason};
use crate::job::{Results, Task, Tasks};
use crate::threads::lock;
use crate::{Error, Processor, abi};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A worker takes as many jobs at a time from the queue as should use this much fuel, up to a limit.
const FUEL_PER_VISIT: u64 = 4_000_000;
const JOBS_PER_VISIT: u64 = 1024;

/// It passes on its results once they have the first size, and waits while the second is undelivered.
const SENT_BYTES: usize = 1 << 20;
const UNDELIVERED_BYTES: usize = LARGE_OUTPUT;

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
    pages: ProgramPages,
    /// The memories of earlier workers, each reset to the state in which a job starts.
    memories: Mutex<Vec<Memory>>,
}

/// What the workers of one batch share.
pub(crate) struct Workers {
    cpu: Arc<Cpu>,
    pages: BatchPages,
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
            pages: ProgramPages::default(),
            memories: Mutex::default(),
        }
    }
}

impl Workers {
    /// Runs a job while `go_on` says so, only for what the batch learns from it: how much memory it
    /// uses, and the snapshot.
    pub(crate) fn sample(&self, batch: &Batch, task: &Task, go_on: impl Fn() -> bool) {
        // If there is no memory for this, the job's real run reports it.
        if let Ok(mut machine) = self.machine(batch)
            && machine.run(task.job(), None, |_| go_on()).is_ok()
        {
            lock(&self.cpu.memories).push(machine.into_memory());
        }
    }

    fn machine<'a>(&'a self, batch: &'a Batch) -> Result<Machine<'a>, Error> {
        let pages = SharedPages {
            program: &self.cpu.pages,
            batch: &self.pages,
        };
        let earlier = lock(&self.cpu.memories).pop();
        Machine::new(&self.cpu.code, batch, pages, earlier)
    }

    pub(crate) fn new(cpu: Arc<Cpu>, batch: &Batch) -> Self {
        Self {
            cpu,
            pages: BatchPages::default(),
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
        let (outlet, mut core) = (Outlet::new(batch, UNDELIVERED_BYTES), None);
        loop {
            while rank >= self.wanted(batch) && !batch.queue.is_closed() {
                core = None;
                batch.queue.pause(LONG_JOB / 4);
            }
            let Some(tasks) =
                (batch.queue).take_for_cpu(jobs_per_visit, batch.workers, || core = None)
            else {
                return Ok(());
            };
            // A core gets more done by feeding a GPU than by running jobs.
            if !gives_way
                && batch.gpu_works.load(Ordering::Relaxed)
                && batch.started.elapsed() > NICE_AFTER
            {
                gives_way = true;
                give_way();
            }
            let machine = match &mut *machine {
                Some(machine) => machine,
                none => none.insert(self.machine(batch)?),
            };
            let costliest = self.run_tasks(batch, machine, &tasks, &outlet, &mut core)?;
            jobs_per_visit = (FUEL_PER_VISIT / costliest).clamp(1, JOBS_PER_VISIT) as usize;
        }
    }

    /// Returns the most fuel that one of them worked for.
    fn run_tasks<'a>(
        &'a self,
        batch: &Batch,
        machine: &mut Machine,
        tasks: &Tasks,
        outlet: &Outlet,
        core: &mut Option<(Permit<'a>, Instant)>,
    ) -> Result<u64, Error> {
        let mut results = Results::of(tasks.clone(), Processor::Cpu);
        let send = |results: &mut Results| {
            if !results.is_empty() {
                (batch.finished_on_cpu).fetch_add(results.len() as u64, Ordering::Relaxed);
                outlet.send(vec![results.take()]);
            }
        };
        let (mut costliest, mut fuel, mut resumed) = (1, 0, 0);
        take_turn(&self.cores, core);
        let mut counted_until = Instant::now();
        let mut count_work = |fuel| {
            let time = std::mem::replace(&mut counted_until, Instant::now()).elapsed();
            batch.dashboard.update(|counters| {
                counters.cpu_busy += time.as_secs_f64() / batch.workers as f64;
                counters.cpu_fuel += fuel;
            });
        };
        for index in 0..tasks.len() {
            let (mut first_slice_ended, mut is_long) = (None, false);
            let mut large_output = None;
            // A long job must hold back neither the jobs behind it nor the results before it.
            let ended = machine.run(tasks.job(index), None, |output_size| {
                if first_slice_ended.is_none() {
                    batch.queue.give_to_cpu(tasks.clone().split_off(index + 1));
                    send(&mut results);
                }
                count_work(0);
                if first_slice_ended.get_or_insert_with(Instant::now).elapsed() > LONG_JOB
                    && !is_long
                {
                    is_long = true;
                    self.long_jobs.fetch_add(1, Ordering::Relaxed);
                }
                if output_size > LARGE_OUTPUT as u64 && large_output.is_none() {
                    *core = None;
                    large_output = Some(self.large_outputs.acquire());
                }
                take_turn(&self.cores, core);
                !batch.queue.is_closed()
            })?;
            if is_long {
                self.long_jobs.fetch_sub(1, Ordering::Relaxed);
            }
            let Some(ended) = ended else { break };
            if let Some(reason) = tasks.first.left_gpu {
                let has_failed = ended.report.outcome != abi::HAL_OUTCOME_EXIT;
                (batch.departures).count(if has_failed { Reason::Failed } else { reason });
            }
            let work = ended.report.fuel - ended.skipped;
            (costliest, fuel) = (costliest.max(work), fuel + work);
            resumed += u64::from(ended.skipped > 0);
            machine.add_result(&mut results, index, ended);
            if results.footprint() > SENT_BYTES {
                send(&mut results);
            }
            if first_slice_ended.is_some() {
                break;
            }
        }
        count_work(fuel);
        batch.snapshot.count_jobs(resumed);
        send(&mut results);
        Ok(costliest)
    }
}

/// Lets any other thread have the calling one's core at once. Niceness alone would make the threads
/// that feed a GPU wait for a time slice whenever they wake.
fn give_way() {
    let _ = rustix::process::nice(ADDED_NICENESS);
    // SAFETY: The call only reads the parameter, of which all zeros is the one valid value.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) };
}

/// Waits for a core, unless the worker has one and its turn is not over.
fn take_turn<'a>(cores: &'a Semaphore, core: &mut Option<(Permit<'a>, Instant)>) {
    core.take_if(|(_, since)| since.elapsed() > TURN);
    core.get_or_insert_with(|| (cores.acquire(), Instant::now()));
}
