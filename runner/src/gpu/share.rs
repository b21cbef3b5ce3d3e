//! Runs an open GPU's share of a batch, with the engine whose code it has loaded.

use super::calls::{self, Calls};
use super::candidate::Selection;
use super::device::{GpuDevice, Result};
use super::engine::{self, Engine};
use super::parallel::Parallel;
use super::window::GpuTask;
use crate::batch::Batch;
use crate::cpu::Workers;
use crate::threads::lock;
use crate::{DeviceStatistics, LaterCode};
use rayon::prelude::*;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A smaller batch starts again in larger windows sooner than the CPU could tell their size.
const LEAST_SAMPLED_BATCH: usize = 2048;
/// Fewer than one job in a hundred then needs more memory than all that 16 cores have tried.
const SAMPLES_PER_CORE: usize = 8;
/// How long after the start of a batch its source may take to show that it is that large.
const SOURCE_PATIENCE: Duration = Duration::from_millis(200);
const SAMPLING_TIME: Duration = Duration::from_millis(20);

/// A GPU, if it is open. The slot is locked while the GPU is being opened, and while it works.
pub(super) type Slot = Arc<Mutex<Option<OpenGpu>>>;

pub(super) struct OpenGpu {
    pub selection: Selection,
    /// Whether it got these engines because a batch did not suit plain calls.
    pub is_fallback: bool,
    /// What the last batch allocated, for one engine or the other. It must be dropped before the device.
    buffers: Option<engine::Buffers>,
    arena: Option<calls::Arena>,
    device: Box<dyn GpuDevice>,
}

/// What passes from one engine to the next.
pub(super) struct Share {
    pub statistics: DeviceStatistics,
    pub unfinished: Vec<GpuTask>,
}

impl OpenGpu {
    pub(super) fn new(device: Box<dyn GpuDevice>, selection: Selection, is_fallback: bool) -> Self {
        Self {
            selection,
            is_fallback,
            buffers: None,
            arena: None,
            device,
        }
    }
}

impl Drop for OpenGpu {
    fn drop(&mut self) {
        // Its buffers can only be freed by a thread that is bound to it.
        let _ = self.device.bind_to_thread();
    }
}

impl Share {
    /// Works until the batch is over. If the program `has_fallback`, plain calls may stop before that,
    /// and the interpreter stops once the `later` code is there.
    pub(super) fn run(
        &mut self,
        batch: &Batch,
        slot: &Slot,
        parallel: &Parallel,
        has_fallback: bool,
        later: Option<&LaterCode>,
    ) -> Result<()> {
        // The GPU only goes back into its slot if all goes well. Otherwise it is opened anew.
        let mut slot = lock(slot);
        let mut open = slot.take().expect("only this thread empties the slot");
        let device = &*open.device;
        device.bind_to_thread()?;
        self.statistics.lanes = device.lanes();
        let statistics = self.statistics.clone();
        let ended = if let Some(waves) = device.waves() {
            let earlier = open.arena.take();
            let mut calls = Calls::new(
                batch,
                statistics,
                (device, waves),
                parallel,
                earlier,
                has_fallback,
            )?;
            let (ended, (statistics, unfinished, arena)) = (
                calls.run(std::mem::take(&mut self.unfinished)),
                calls.stop(),
            );
            (self.statistics, self.unfinished, open.arena) = (statistics, unfinished, Some(arena));
            ended
        } else {
            let mut engine = Engine::new(batch, statistics, device, parallel, open.buffers.take())?;
            let ended = engine.run(std::mem::take(&mut self.unfinished), later);
            let (statistics, unfinished, buffers) = engine.stop();
            (self.statistics, self.unfinished, open.buffers) =
                (statistics, unfinished, Some(buffers));
            ended
        };
        ended.map(|()| *slot = Some(open))
    }
}

/// Runs copies of some jobs on the CPU: one for the snapshot, and then others for a moment on each
/// core, so that the first windows are large enough.
pub(super) fn sample_jobs(batch: &Batch, workers: &Workers, parallel: &Parallel) {
    let is_undecided = || {
        let backlog = batch.queue.backlog();
        backlog.fresh < LEAST_SAMPLED_BATCH && !backlog.source_ended && !backlog.full
    };
    while is_undecided() && batch.started.elapsed() < SOURCE_PATIENCE && !batch.queue.is_closed() {
        batch.queue.pause(Duration::from_millis(1));
    }
    if let [first, _] = &batch.queue.sample(2)[..]
        && batch.settings.snapshot
        && !batch.snapshot.is_begun()
    {
        workers.sample(batch, first, || {
            batch.snapshot.is_being_taken() && !batch.queue.is_closed()
        });
    }
    if batch.queue.backlog().fresh >= LEAST_SAMPLED_BATCH {
        let tasks = batch.queue.sample(SAMPLES_PER_CORE * batch.workers);
        let deadline = Instant::now() + SAMPLING_TIME;
        // Each core starts one job, however late it gets to it.
        let sample = |(index, task): (usize, _)| {
            if index.is_multiple_of(SAMPLES_PER_CORE) || Instant::now() < deadline {
                workers.sample(batch, &task, || Instant::now() < deadline);
            }
        };
        parallel.run(|| tasks.into_par_iter().enumerate().for_each(sample));
    }
}
