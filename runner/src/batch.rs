//! Runs a batch: some threads read the jobs, the devices draw them from a queue, and the caller's
//! thread puts the results in order.

use crate::bundle::Bundle;
use crate::cpu::{self, Console, HostCode, Semaphore};
use crate::governor::{Dashboard, Flywheel};
use crate::job::{Region, Task};
use crate::queue::Queue;
use crate::reorder::Reorder;
use crate::{Device, Error, Job, JobResult, Processor, Scheduler, Settings, feed, gpu};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

/// How long an interrupt can go unnoticed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A built program, ready to run jobs.
pub struct Program {
    pub(crate) bundle: Bundle,
    pub(crate) host_code: HostCode,
}

/// A result, with its job's place in the batch, counted from 0.
pub type Finished = (u64, Box<JobResult>);

/// How a batch should go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Continue,
    /// Finish the jobs that a device has taken, and start no others.
    Drain,
    /// Give up the jobs that have not finished.
    Stop,
}

/// What happened to a batch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    pub interrupted: bool,
    /// One entry for each GPU that was started.
    pub gpus: Vec<DeviceStatistics>,
    /// What a user should know, though it changed no result.
    pub notices: Vec<String>,
}

/// What one GPU did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceStatistics {
    pub device: Processor,
    pub name: String,
    /// The scheduler that it ended with. The contexts and lanes are that one's.
    pub scheduler: Scheduler,
    /// How many jobs it held at once.
    pub contexts: usize,
    /// The lanes of a warp, and the mean number of them that ran a segment.
    pub lanes: u32,
    pub active_lanes: f64,
    pub launches: u64,
    pub busy: Duration,
    pub longest_launch: Duration,
    /// Jobs that ran again on the CPU, because they failed or did what only a CPU does exactly.
    pub replays: u64,
    /// Sound jobs that it passed to the CPU.
    pub handovers: u64,
    /// Those of them that kept their progress.
    pub migrations: u64,
    /// Times that a job started again in a larger window.
    pub restarts: u64,
}

/// What the threads of a batch share.
pub(crate) struct Batch<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub shared: Region,
    pub queue: Arc<Queue>,
    pub dashboard: Arc<Dashboard>,
    pub workers: usize,
    /// There are spare workers too, so a worker needs a permit to run a job, and another to hold a
    /// large output. There are `workers` of each.
    pub cores: Semaphore,
    pub large_outputs: Semaphore,
    pub started: Instant,
    /// How many results have arrived, and how many jobs the CPU has run.
    pub finished: AtomicU64,
    pub finished_on_cpu: AtomicU64,
    /// How many jobs have held a core for a long time, and still do.
    pub long_jobs: AtomicUsize,
    /// Set once a GPU has been opened.
    pub gpu_works: AtomicBool,
}

/// What the other threads tell the caller's.
pub(crate) enum Event {
    Results(Vec<Finished>),
    /// This is dropped once the results before it have been delivered.
    Receipt(Sender<()>),
    /// The result of a job that no device saw.
    Unreadable(Finished),
    /// The source has ended, after this many jobs.
    SourceEnded(u64),
    GpuStopped(DeviceStatistics),
    Failed(Error),
    Panicked(Box<dyn std::any::Any + Send>),
}

impl Program {
    /// Opens a bundle. It holds machine code, so it must be trusted as an executable would be.
    pub fn open(bundle: &[u8]) -> Result<Self, Error> {
        let bundle =
            Bundle::from_bytes(bundle).map_err(|error| Error::Bundle(error.to_string()))?;
        Ok(Self {
            host_code: HostCode::load(&bundle)?,
            bundle,
        })
    }

    /// The name that the program was built under.
    pub fn name(&self) -> &str {
        &self.bundle.name
    }

    /// What a program that was built for training has counted. It is shared with `cargo haliotis`,
    /// and not a public API.
    #[doc(hidden)]
    pub fn counts(self) -> Vec<u64> {
        self.host_code.counts()
    }

    /// Runs every job, and gives `deliver` their results in the same order, in groups as they
    /// become ready. The iterator runs on a thread of its own.
    pub fn run(
        &self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        mut deliver: impl FnMut(Vec<JobResult>) -> io::Result<()>,
    ) -> Result<Statistics, Error> {
        let mut waiting = Reorder::default();
        let statistics = self.run_unordered(settings, jobs, |results| {
            for (place, result) in results {
                if result.device != Processor::Cpu {
                    waiting.make_room_for_gpu();
                }
                waiting.insert(place..place + 1, result.footprint(), result)?;
            }
            pass_on(&mut waiting, 0, &mut deliver)?;
            Ok(Next::Continue)
        });
        if !matches!(statistics, Err(Error::Delivery(_))) {
            pass_on(&mut waiting, u64::MAX, &mut deliver).map_err(Error::Delivery)?;
        }
        statistics
    }

    /// As [`Self::run`], but each result is delivered as soon as its job ends. While none ends,
    /// `deliver` gets an empty group every 20 ms. It is not called if the batch cannot start.
    pub fn run_unordered(
        &self,
        settings: &Settings,
        jobs: impl IntoIterator<Item = Job, IntoIter: Send + 'static>,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        self.run_fed(settings, jobs.into_iter().map(|job| [job]), 1, deliver)
    }

    /// As [`Self::run_unordered`], for a source that one thread could not keep up with. Several
    /// groups are iterated at once, and their jobs take their places in order. A group should have
    /// its jobs at hand, since the first may wait for the last.
    pub fn run_groups(
        &self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        self.run_fed(settings, groups, settings.cores.get() / 2, deliver)
    }

    fn run_fed(
        &self,
        settings: &Settings,
        groups: impl Iterator<Item: IntoIterator<Item = Job>> + Send + 'static,
        feeders: usize,
        mut deliver: impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let batch = Batch::new(self, settings)?;
        let (events, inbox) = crossbeam_channel::bounded(2 * batch.workers);
        feed::start(groups, feeders, &batch, &events);
        if matches!(settings.device, Device::Auto | Device::Cpu) {
            batch.queue.open_to_cpu();
        }
        let named_gpus = gpu::named(&batch)?;
        thread::scope(|scope| {
            let (batch, events) = (&batch, &events);
            let mut threads = Vec::new();
            for rank in 0..batch.workers + cpu::SPARE_WORKERS {
                threads
                    .push(scope.spawn(move || guarded(events, || cpu::work(batch, rank, events))));
            }
            for gpu in named_gpus {
                threads
                    .push(scope.spawn(move || guarded(events, || gpu::work(batch, gpu, events))));
            }
            if settings.device == Device::Auto {
                threads.push(
                    scope.spawn(move || guarded(events, || gpu::join_if_worthwhile(batch, events))),
                );
            }
            let _closer = Closer(&batch.queue);
            batch.collect(
                inbox,
                || threads.iter().all(|thread| thread.is_finished()),
                &mut deliver,
            )
        })
    }

    /// Runs one job on the CPU, reading and writing its standard streams as it goes. There is no
    /// result if it is interrupted.
    pub fn run_alone(
        &self,
        settings: &Settings,
        mut job: Job,
        console: Console,
    ) -> Result<Option<JobResult>, Error> {
        let batch = Batch::new(self, settings)?;
        gpu::named(&batch)?;
        if let Some(reason) = job.obstacle() {
            return Ok(Some(JobResult::unreadable(job, reason)));
        }
        cpu::run_alone(
            &batch,
            Task::new(0, job, batch.argv0(), settings.seed),
            console,
        )
    }
}

impl<'a> Batch<'a> {
    fn new(program: &'a Program, settings: &'a Settings) -> Result<Self, Error> {
        settings.check()?;
        let (queue, dashboard) = (
            Arc::<Queue>::default(),
            settings.dashboard.clone().unwrap_or_default(),
        );
        dashboard.set_rate(settings.rate);
        queue.meter(settings.rate.is_some());
        Ok(Self {
            program,
            settings,
            shared: Region::shared(&settings.files),
            queue,
            dashboard,
            workers: settings.cores.get(),
            cores: Semaphore::new(settings.cores.get()),
            large_outputs: Semaphore::new(settings.cores.get()),
            started: Instant::now(),
            finished: AtomicU64::new(0),
            finished_on_cpu: AtomicU64::new(0),
            long_jobs: AtomicUsize::new(0),
            gpu_works: AtomicBool::new(false),
        })
    }

    pub(crate) fn argv0(&self) -> &[u8] {
        self.settings
            .argv0
            .as_deref()
            .unwrap_or(self.program.name().as_bytes())
    }

    /// The CPU's jobs per second so far. Those that it is running count as done.
    pub(crate) fn cpu_pace(&self) -> f64 {
        let jobs = self.finished_on_cpu.load(Ordering::Relaxed) + self.workers as u64;
        jobs as f64 / self.started.elapsed().as_secs_f64()
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.settings.interrupt.load(Ordering::Relaxed)
    }

    /// Delivers results until the devices have stopped. The inbox is dropped on return, which
    /// releases any thread that is waiting to send.
    fn collect(
        &self,
        inbox: Receiver<Event>,
        devices_stopped: impl Fn() -> bool,
        deliver: &mut impl FnMut(Vec<Finished>) -> io::Result<Next>,
    ) -> Result<Statistics, Error> {
        let mut statistics = Statistics::default();
        let (mut total, mut failure) = (None, None);
        // How many jobs the devices have finished, and how many they owe if the batch is draining.
        let (mut ran, mut owed) = (0, None);
        let (mut flywheel, mut next) = (Flywheel::new(self), Next::Continue);
        let mut deliver = |results: Vec<Finished>| {
            self.dashboard
                .update(|odometer| odometer.jobs += results.len() as u64);
            deliver(results).map_err(Error::Delivery)
        };
        loop {
            let complete = total == Some(self.finished.load(Ordering::Relaxed));
            statistics.interrupted = !complete;
            if complete || owed == Some(ran) || self.is_interrupted() || failure.is_some() {
                self.queue.close();
            }
            let stopped = self.queue.is_closed() && devices_stopped();
            let patience = if self.queue.is_closed() {
                Duration::from_micros(200)
            } else if flywheel.is_engaged() {
                Flywheel::TICK
            } else {
                POLL_INTERVAL
            };
            let (mut results, mut receipts) = (Vec::new(), Vec::new());
            let first = match inbox.recv_timeout(patience) {
                Ok(event) => Some(event),
                Err(RecvTimeoutError::Timeout) if !stopped => None,
                Err(_) => break,
            };
            // What has piled up goes to the caller at once, who can then share it among the cores.
            for event in first.into_iter().chain(inbox.try_iter().take(self.workers)) {
                match event {
                    Event::Results(mut group) => {
                        ran += group.len() as u64;
                        results.append(&mut group);
                    }
                    Event::Receipt(receipt) => receipts.push(receipt),
                    Event::Unreadable(result) => results.push(result),
                    Event::SourceEnded(count) => total = Some(count),
                    Event::GpuStopped(gpu) => statistics.gpus.push(gpu),
                    Event::Failed(error) => failure = failure.or(Some(error)),
                    Event::Panicked(panic) => std::panic::resume_unwind(panic),
                }
            }
            self.finished
                .fetch_add(results.len() as u64, Ordering::Relaxed);
            match deliver(flywheel.turn(results, ran))? {
                Next::Continue => {}
                Next::Drain => (next, owed) = (Next::Drain, Some(self.queue.drain())),
                Next::Stop => {
                    next = Next::Stop;
                    self.queue.close();
                }
            }
        }
        // The last results keep to the rate too, unless the batch is ending early.
        let is_whole = |next| next == Next::Continue && failure.is_none() && !self.is_interrupted();
        while !flywheel.is_empty() && is_whole(next) {
            thread::sleep(Flywheel::TICK);
            next = deliver(flywheel.turn(Vec::new(), ran))?;
        }
        if !flywheel.is_empty() {
            deliver(flywheel.stop())?;
        }
        statistics.notices = self.dashboard.take_notices();
        failure.map_or(Ok(statistics), Err)
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.queue.close();
    }
}

/// Stops the devices however the collector ends, since its scope waits for them.
struct Closer<'a>(&'a Queue);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

/// Delivers the results that are due, in groups of about a megabyte.
fn pass_on(
    waiting: &mut Reorder<Box<JobResult>>,
    given_up_before: u64,
    deliver: &mut impl FnMut(Vec<JobResult>) -> io::Result<()>,
) -> io::Result<()> {
    loop {
        let (mut group, mut bytes) = (Vec::new(), 0);
        while bytes < 1 << 20
            && let Some(result) = waiting.pop(given_up_before)?
        {
            bytes += result.footprint();
            group.push(*result);
        }
        if group.is_empty() {
            return Ok(());
        }
        deliver(group)?;
    }
}

/// Runs a thread's work, and tells the collector if it fails or panics.
pub(crate) fn guarded(events: &Sender<Event>, work: impl FnOnce() -> Result<(), Error>) {
    let event = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => Event::Failed(error),
        Err(panic) => Event::Panicked(panic),
    };
    tell(events, event);
}

/// Sends an event. If the collector has gone, the queue is closed and the sender will soon stop.
pub(crate) fn tell(events: &Sender<Event>, event: Event) {
    let _ = events.send(event);
}
