//! Keeps one GPU busy with the engine `calls`, whose jobs cannot be suspended.
//!
//! There are no time slices. Jobs are launched in waves, which overlap and run for as long as their
//! jobs do. The host reads a wave's reports while it runs, and it pauses or recalls jobs through
//! orders that they look at every few milliseconds. `include/haliotis/calls.h` has the interface.

mod arena;
mod idle_cores;
mod orders;
mod placement;
mod wave;

use super::device::{Buffer, GpuDevice, Result, WaveDevice};
use super::ledger::Ledger;
use super::parallel::Parallel;
use super::start::Start;
use super::stragglers::{Situation, Stragglers};
use super::window::{Bounds, GpuTask, GpuTasks};
use super::{HELD_BYTES_LIMIT, UNDELIVERED_BYTES};
use crate::batch::{Batch, Outlet};
use crate::governor::Gear;
use crate::{Device, DeviceStatistics, Scheduler, abi};
pub(super) use arena::Arena;
use idle_cores::IdleCores;
use orders::Orders;
use std::time::{Duration, Instant};
use wave::Wave;

/// How often the host looks at the waves. It looks more often early in a batch, so that a short one
/// is not kept waiting.
const POLLING: std::ops::RangeInclusive<Duration> =
    Duration::from_micros(30)..=Duration::from_millis(4);
/// How often it decides which jobs should go to the CPU.
const HANDOVER_INTERVAL: Duration = Duration::from_millis(50);
/// How long jobs wait for enough others to fill a wave.
const PATIENCE: Duration = Duration::from_millis(100);
/// A wave is at most this share of what the GPU holds, and the next starts once fewer jobs than that wait.
const WAVES_PER_FILLING: usize = 4;
/// The most jobs that may wait for a larger window or for the CPU.
const WAITING_LIMIT: usize = 1 << 16;

pub(super) struct Calls<'a> {
    batch: &'a Batch,
    device: &'a dyn GpuDevice,
    launcher: &'a dyn WaveDevice,
    parallel: &'a Parallel,
    outlet: Outlet<'a>,
    bounds: Bounds,
    start: Start,
    shared: Buffer,
    arena: Arena,
    orders: Orders,
    waves: Vec<Wave>,
    last_wave: Instant,
    /// Jobs that must start again: in a larger window, or because the arena was made anew.
    returned: Vec<GpuTask>,
    /// How many of those the latest choice of windows left out. They wait until the GPU is idle.
    deferred: usize,
    /// Whether the program has another engine to take over, and the jobs that only that can run here.
    has_fallback: bool,
    unsuited: Vec<GpuTask>,
    /// How many jobs have been among those, and how many have got their results.
    unsuited_so_far: u64,
    finished: u64,
    stragglers: Stragglers,
    idle_cores: IdleCores,
    statistics: DeviceStatistics,
}

impl<'a> Calls<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        statistics: DeviceStatistics,
        (device, launcher): (&'a dyn GpuDevice, &'a dyn WaveDevice),
        parallel: &'a Parallel,
        earlier: Option<Arena>,
        has_fallback: bool,
    ) -> Result<Self> {
        let mut arena = earlier.map_or_else(|| Arena::new(device, launcher, &batch.bundle), Ok)?;
        arena.slots = 0;
        let (bounds, files) = (
            Bounds::new(&batch.bundle, &batch.settings.limits),
            &batch.shared.words[..],
        );
        let (start, snapshot) = Start::new(batch, &bounds);
        let mut shared = launcher.upload_briefly(files, size_of_val(&snapshot[..]))?;
        if !snapshot.is_empty() {
            device.write(
                &mut shared,
                size_of_val(files),
                bytemuck::cast_slice(&snapshot),
            )?;
        }
        Ok(Self {
            batch,
            device,
            launcher,
            parallel,
            outlet: Outlet::new(batch, UNDELIVERED_BYTES),
            bounds,
            start,
            shared,
            arena,
            orders: Orders::default(),
            waves: Vec::new(),
            last_wave: Instant::now(),
            returned: Vec::new(),
            deferred: 0,
            has_fallback,
            unsuited: Vec::new(),
            unsuited_so_far: 0,
            finished: 0,
            stragglers: Stragglers::default(),
            idle_cores: IdleCores::default(),
            statistics: DeviceStatistics {
                scheduler: Scheduler::Calls,
                ..statistics
            },
        })
    }

    /// Works until the batch is over, or until another engine should take over. It starts with the
    /// jobs that another has left.
    pub(super) fn run(&mut self, left_over: Vec<GpuTask>) -> Result<()> {
        self.returned = left_over;
        let opened = Instant::now();
        let (mut last_look, mut last_handover) = (opened, opened);
        while !self.batch.queue.is_closed() {
            self.collect(false)?;
            self.fit_windows(opened.elapsed())?;
            if self.gives_way() {
                break;
            }
            self.count(std::mem::replace(&mut last_look, Instant::now()).elapsed())?;
            if last_handover.elapsed() >= HANDOVER_INTERVAL {
                last_handover = Instant::now();
                self.choose_stragglers();
            }
            self.orders
                .follow_throttle(self.batch, self.statistics.device);
            self.orders.send(self.device, &mut self.arena)?;
            if !self.launch()? {
                let interval = (opened.elapsed() / 16).clamp(*POLLING.start(), *POLLING.end());
                self.batch.queue.pause(interval);
            }
        }
        self.recall()
    }

    /// The GPU's statistics, the jobs that it did not finish, and the allocations for the next batch.
    pub(super) fn stop(mut self) -> (DeviceStatistics, Vec<GpuTask>, Arena) {
        // The buffers must outlive the waves. A failure has been seen already.
        self.orders = Orders::recalling();
        if self.orders.send(self.device, &mut self.arena).is_ok() {
            let _ = self.launcher.await_waves();
        }
        let mut unfinished = Vec::new();
        for wave in &mut self.waves {
            let (jobs, results) = wave.ledger.release_all();
            unfinished.extend(jobs);
            self.outlet.send(results);
        }
        unfinished.extend(self.returned.into_iter().chain(self.unsuited));
        (self.statistics, unfinished, self.arena)
    }

    fn held(&self) -> usize {
        self.waves.iter().map(|wave| wave.ledger.held).sum()
    }

    /// Ends every wave. The jobs that have not finished are put with the returned ones.
    fn recall(&mut self) -> Result<()> {
        if !self.waves.is_empty() {
            self.orders = Orders::recalling();
            self.orders.send(self.device, &mut self.arena)?;
        }
        self.launcher.await_waves()?;
        self.collect(true)?;
        self.orders = Orders::default();
        Ok(())
    }

    /// Passes on each job that has been reported since the last look.
    fn collect(&mut self, is_recall: bool) -> Result<()> {
        for index in 0..self.waves.len() {
            let collected = self.waves[index].collect(self.device, self.parallel, self.batch)?;
            self.finished += collected.exits;
            (self.stragglers).note_finished(collected.exits, collected.fuel);
            let mut for_cpu = Vec::new();
            for (job, report) in collected.unfinished {
                if report.outcome == abi::HAL_HANDBACK_STRAGGLER && is_recall {
                    self.returned.push(job);
                } else {
                    for_cpu.extend(self.reschedule(job, &report));
                }
            }
            self.batch.queue.give_to_cpu(for_cpu);
            self.outlet.send(collected.results);
        }
        for wave in self.waves.extract_if(.., |wave| wave.ledger.held == 0) {
            let longest = &mut self.statistics.longest_launch;
            *longest = wave.launched.elapsed().max(*longest);
        }
        Ok(())
    }

    /// Starts a wave if the GPU will soon need one, and returns whether it did.
    fn launch(&mut self) -> Result<bool> {
        let (arena, backlog) = (&self.arena, self.batch.queue.backlog());
        let most = (arena.contexts() / WAVES_PER_FILLING).max(arena.contexts().min(2048));
        let stream = (0..self.launcher.streams())
            .find(|&free| self.waves.iter().all(|wave| wave.stream != free));
        let Some(stream) = stream.filter(|_| arena.waiting() < most && !self.orders.is_paused())
        else {
            return Ok(false);
        };
        let ready = backlog.fresh.min(
            backlog
                .permits
                .map_or(usize::MAX, |permits| permits as usize),
        );
        let is_all = backlog.full && backlog.permits.is_none()
            || backlog.source_ended && ready == backlog.fresh;
        if ready < most && !is_all && self.last_wave.elapsed() < PATIENCE {
            return Ok(false);
        }

        // A wave's memory is its inputs and the room for its reports.
        let allocated: usize = self.waves.iter().map(Wave::device_bytes).sum();
        let held_bytes: usize = self.waves.iter().map(|wave| wave.ledger.held_bytes).sum();
        let room = arena.budget.waves.saturating_sub(allocated) / 2;
        let most = most.min(room.div_ceil(wave::report_bytes(arena.window)));
        let mut room = room.min(HELD_BYTES_LIMIT.saturating_sub(held_bytes));
        let fits = |job: &mut GpuTask| arena.window.holds(job.needs) && job.take_room(&mut room);
        let again: Vec<_> = self.returned.extract_if(.., fits).take(most).collect();
        let (count, mut jobs) = (most - again.len(), GpuTasks::joined(again));
        if self.returned.len() + self.unsuited.len() + backlog.returned < WAITING_LIMIT {
            let taken = self.batch.queue.take_for_gpu(count, room);
            let (fresh, too_large) =
                GpuTasks::fresh(taken, self.bounds.smallest(), arena.budget.largest_input);
            (self.batch.queue).give_to_cpu(self.statistics.hand_over(too_large));
            jobs.extend(fresh);
        }
        if jobs.is_empty() {
            return Ok(false);
        }
        let mut ledger = Ledger::new(self.start.within(arena.window));
        ledger.add(jobs, self.statistics.device);
        self.arena.launched += ledger.queued;
        self.statistics.launches += 1;
        self.last_wave = Instant::now();
        // The wave holds its jobs even if it cannot start, so none is lost.
        self.waves.push(Wave::new(ledger, stream));
        let wave = self.waves.last_mut().expect("it has just been added");
        // SAFETY: The arena is shaped, and is neither shaped again nor dropped until the waves have ended.
        unsafe {
            wave.launch(
                (self.device, self.launcher),
                self.parallel,
                self.arena.window,
            )
        }?;
        Ok(true)
    }

    /// Reads the GPU's counters, and adds the time since the last look to the statistics.
    fn count(&mut self, passed: Duration) -> Result<()> {
        let fuel = self.arena.read_counters(self.device)?;
        let running = self.held().saturating_sub(self.arena.waiting());
        let busy = if running > 0 && !self.orders.is_paused() {
            passed
        } else {
            Duration::ZERO
        };
        self.statistics.busy += busy;
        let occupancy = (running as f64 / self.arena.contexts().max(1) as f64).min(1.0);
        self.batch
            .dashboard
            .update_gpu(self.statistics.device, |gpu| {
                gpu.fuel += fuel;
                gpu.busy = self.statistics.busy.as_secs_f64();
                gpu.occupied += occupancy * busy.as_secs_f64();
                gpu.gear = Some(Gear::of(Scheduler::Calls));
            });
        Ok(())
    }

    fn choose_stragglers(&mut self) {
        let (batch, backlog, waiting) =
            (self.batch, self.batch.queue.backlog(), self.arena.waiting());
        let are_idle =
            batch.settings.device == Device::Auto && backlog.source_ended && backlog.fresh == 0;
        let now = batch.started.elapsed().as_secs_f64();
        let (pace, held) = (batch.cpu_pace(), self.held());
        let situation = Situation {
            running: held.saturating_sub(waiting),
            drained: backlog.fresh + waiting == 0,
            cpu_is_spare: are_idle && self.idle_cores.have_waited_enough(now, pace, held),
            cpu_backlog: backlog.returned,
            cpu_pace: (pace * HANDOVER_INTERVAL.as_secs_f64()) as usize,
            cores: batch.workers,
        };
        let threshold = self.stragglers.threshold(situation);
        let threshold = threshold.filter(|_| batch.settings.handover && !self.waves.is_empty());
        let threshold = threshold.map(|threshold| self.start.with_skipped(threshold));
        self.orders.give_back(threshold, self.arena.stragglers);
    }
}
