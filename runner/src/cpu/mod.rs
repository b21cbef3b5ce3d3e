//! Runs jobs on CPU cores. The CPU is exact, so it also replays what a GPU gives back.

mod backtrace;
mod code;
mod endless;
mod machine;
mod memory;
mod semaphore;

pub(crate) use code::HostCode;
pub(crate) use semaphore::Semaphore;

use crate::batch::{Batch, Event, tell};
use crate::job::Task;
use crate::{Error, JobResult};
use crossbeam_channel::{RecvTimeoutError, Sender};
use machine::Machine;
use semaphore::Permit;
use std::io::{Read, Write};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// A worker takes as many jobs at a time as should use this much fuel, up to a limit.
const FUEL_PER_VISIT: u64 = 4_000_000;
const JOBS_PER_VISIT: u64 = 256;

/// For each job that has held a core this long, a spare worker wakes and shares the cores, so that
/// a few endless jobs cannot stop the rest.
const LONG_JOB: Duration = Duration::from_millis(500);
pub(crate) const SPARE_WORKERS: usize = 8;

/// How long a worker keeps a core while another waits for one.
const TURN: Duration = Duration::from_millis(10);

/// Each core has at most one output of this size in memory, between the job and its delivery.
const LARGE_OUTPUT: usize = 4 << 20;

/// What a worker adds to its niceness, which on Linux belongs to the thread.
const GIVING_WAY: i32 = 15;

/// The standard streams of a job that runs alone.
pub struct Console<'a> {
    /// Read only as far as the job asks, after the job's own `stdin`. If it asks for more than
    /// the limit, or a read fails with `FileTooLarge`, it ends as one with an unreadable input.
    pub stdin: &'a mut dyn Read,
    /// Where standard output and standard error go, instead of into the result.
    pub output: Option<(&'a mut dyn Write, &'a mut dyn Write)>,
}

pub(crate) fn run_alone(
    batch: &Batch,
    task: Task,
    console: Console,
) -> Result<Option<JobResult>, Error> {
    Machine::new(batch)?.run(task, Some(console), |_| !batch.is_interrupted())
}

/// One worker's share of a batch. Those whose rank is beyond the number of cores are spare.
pub(crate) fn work(batch: &Batch, rank: usize, events: &Sender<Event>) -> Result<(), Error> {
    let mut machine = None;
    let (mut appetite, mut gives_way) = (1, false);
    let mut core = None;
    loop {
        while rank >= batch.workers + batch.long_jobs.load(Ordering::Relaxed)
            && !batch.queue.is_closed()
        {
            core = None;
            batch.queue.pause(LONG_JOB / 4);
        }
        let mut tasks = batch
            .queue
            .take_for_cpu(appetite, batch.workers, || core = None)
            .into_iter();
        if tasks.len() == 0 {
            return Ok(());
        }
        // A core gets more done by feeding a GPU than by running jobs.
        if !gives_way && batch.gpu_works.load(Ordering::Relaxed) {
            gives_way = true;
            let _ = rustix::process::nice(GIVING_WAY);
        }
        let machine = match &mut machine {
            Some(machine) => machine,
            none => none.insert(Machine::new(batch)?),
        };
        let mut results = Vec::with_capacity(tasks.len());
        let send = |results: &mut Vec<_>| {
            if !results.is_empty() {
                batch
                    .finished_on_cpu
                    .fetch_add(results.len() as u64, Ordering::Relaxed);
                tell(events, Event::Results(std::mem::take(results)));
            }
        };
        let (mut costliest, mut fuel) = (1, 0);
        take_turn(batch, &mut core);
        let mut counted_until = Instant::now();
        let mut count_work = |fuel| {
            let time = std::mem::replace(&mut counted_until, Instant::now()).elapsed();
            batch.dashboard.update(|odometer| {
                odometer.cpu_busy += time.as_secs_f64() / batch.workers as f64;
                odometer.cpu_fuel += fuel;
            });
        };
        while let Some(task) = tasks.next() {
            let sequence = task.sequence;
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
                    batch.long_jobs.fetch_add(1, Ordering::Relaxed);
                }
                if output_size > LARGE_OUTPUT as u64 && large_output.is_none() {
                    core = None;
                    large_output = Some(batch.large_outputs.acquire());
                }
                take_turn(batch, &mut core);
                !batch.queue.is_closed()
            })?;
            if is_long {
                batch.long_jobs.fetch_sub(1, Ordering::Relaxed);
            }
            let Some(result) = result else { return Ok(()) };
            (costliest, fuel) = (costliest.max(result.fuel), fuel + result.fuel);
            let footprint = result.footprint();
            results.push((sequence, Box::new(result)));
            if footprint > 1 << 16 {
                send(&mut results);
            }
            if footprint > LARGE_OUTPUT {
                await_delivery(batch, events);
            }
        }
        count_work(fuel);
        send(&mut results);
        appetite = (FUEL_PER_VISIT / costliest).clamp(1, JOBS_PER_VISIT) as usize;
    }
}

/// Waits for a core, unless the worker has one and its turn is not over.
fn take_turn<'a>(batch: &'a Batch, core: &mut Option<(Permit<'a>, Instant)>) {
    core.take_if(|(_, since)| since.elapsed() > TURN);
    core.get_or_insert_with(|| (batch.cores.acquire(), Instant::now()));
}

/// Waits until the caller has had all that this worker sent.
fn await_delivery(batch: &Batch, events: &Sender<Event>) {
    let (receipt, delivered) = crossbeam_channel::bounded(0);
    tell(events, Event::Receipt(receipt));
    while delivered.recv_timeout(TURN) == Err(RecvTimeoutError::Timeout) && !batch.queue.is_closed()
    {
    }
}
