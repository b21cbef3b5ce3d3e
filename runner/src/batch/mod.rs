//! What the threads of one running batch share, and the events that they send to the caller's thread.

mod departures;
mod outlet;
mod statistics;

pub(crate) use departures::{Departures, Reason};
pub(crate) use outlet::{Outlet, Receipt};

pub use statistics::{DeviceStatistics, Statistics};

use crate::bundle::Bundle;
use crate::governor::Dashboard;
use crate::job::{Region, Results};
use crate::queue::Queue;
use crate::snapshot::SnapshotState;
use crate::{Error, Settings};
use crossbeam_channel::{Receiver, Sender};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::Instant;

pub(crate) struct Batch {
    pub bundle: Arc<Bundle>,
    /// The caller's settings. Their files are in `shared` instead.
    pub settings: Settings,
    pub shared: Region,
    pub queue: Arc<Queue>,
    pub dashboard: Arc<Dashboard>,
    /// How many jobs the CPU runs at once.
    pub workers: usize,
    pub started: Instant,
    /// A guess at how many jobs it has, or 0.
    pub expected_jobs: u64,
    /// How many results have arrived, and how many jobs the CPU has run.
    pub finished: AtomicU64,
    pub finished_on_cpu: AtomicU64,
    /// Set once a GPU takes part in the batch.
    pub gpu_works: AtomicBool,
    /// The most that any of the CPU's jobs used of its stack, control stack, heap and log, in bytes.
    pub largest_on_cpu: [AtomicU32; 4],
    pub departures: Departures,
    pub snapshot: SnapshotState,
    events: Sender<Event>,
}

/// What the other threads tell the caller's.
pub(crate) enum Event {
    /// The receipt is dropped once they have been delivered.
    Results(Vec<Results>, Receipt),
    /// Those of jobs that no device saw.
    Unreadable(Vec<Results>, Receipt),
    /// The source has ended, after this many jobs.
    SourceEnded(u64),
    GpuStopped(DeviceStatistics),
    /// A thread that served a device has sent its last event.
    DeviceThreadEnded,
    Failed(Error),
    Panicked(Box<dyn std::any::Any + Send>),
}

impl Batch {
    /// A batch without jobs yet, and the receiver of its events.
    pub(crate) fn new(
        bundle: Arc<Bundle>,
        settings: &Settings,
    ) -> Result<(Self, Receiver<Event>), Error> {
        settings.check()?;
        let workers = settings.cores.get();
        let (events, inbox) = crossbeam_channel::unbounded();
        let batch = Self {
            bundle,
            settings: settings.without_files(),
            shared: Region::shared(&settings.files),
            queue: Arc::default(),
            dashboard: settings.dashboard.clone().unwrap_or_default(),
            workers,
            started: Instant::now(),
            expected_jobs: 0,
            finished: AtomicU64::new(0),
            finished_on_cpu: AtomicU64::new(0),
            gpu_works: AtomicBool::new(false),
            largest_on_cpu: Default::default(),
            departures: Departures::default(),
            snapshot: SnapshotState::default(),
            events,
        };
        batch.dashboard.set_rate(settings.rate);
        batch.queue.meter(settings.rate.is_some());
        Ok((batch, inbox))
    }

    /// The bundle to take CUDA code from. All else in it is as in `bundle`.
    pub(crate) fn newest_bundle(&self) -> &Arc<Bundle> {
        let later = self.settings.later_code.as_ref();
        later
            .and_then(|later| later.bundle())
            .unwrap_or(&self.bundle)
    }

    pub(crate) fn argv0(&self) -> &[u8] {
        let name = self.bundle.name.as_bytes();
        self.settings.argv0.as_deref().unwrap_or(name)
    }

    /// The CPU's jobs per second so far. Those that it is running count as done.
    pub(crate) fn cpu_pace(&self) -> f64 {
        let jobs = self.finished_on_cpu.load(Ordering::Relaxed) + self.workers as u64;
        jobs as f64 / self.started.elapsed().as_secs_f64()
    }

    /// Notes the memory of a job that has run on the CPU without failing, by which a GPU sizes its windows.
    pub(crate) fn note_memory(&self, sizes: [u32; 4]) {
        for (largest, size) in self.largest_on_cpu.iter().zip(sizes) {
            // Most jobs only read, so the cores do not fight for the line.
            if size > largest.load(Ordering::Relaxed) {
                largest.fetch_max(size, Ordering::Relaxed);
            }
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.settings.interrupt.load(Ordering::Relaxed)
    }

    /// Sends an event. If nobody listens any more, the queue is closed and the sender soon stops.
    pub(crate) fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Runs a thread's work, and tells the caller's thread if it fails or panics.
    pub(crate) fn report_failure_of(&self, work: impl FnOnce() -> Result<(), Error>) {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.send(Event::Failed(error)),
            Err(panic) => self.send(Event::Panicked(panic)),
        }
    }
}
