//! Keeps one GPU busy: feeds it jobs, launches time slices, and sorts out what comes back.
//!
//! There are two pools. The main one has as many contexts as the GPU can hold, in windows that suit
//! most jobs. A job that outgrows its window starts again in the other, which has fewer and larger
//! ones. The next launch is always queued before the last one's reports are read, so transfers and
//! the host's work overlap with the kernel.

mod placement;

use super::Gpu;
use super::driver::{Buffer, Card, Launch, Pinned, Result};
use super::kernel::Kernel;
use super::lanes::Lanes;
use super::pool::{Entry, Pool};
use super::reports::{self, Sorted};
use super::shifts::Shifts;
use super::stragglers::{Situation, Stragglers};
use super::window::{Bounds, LOG_LIMIT, Window};
use crate::batch::{Batch, Event, tell};
use crate::job::Task;
use crate::migrant::Migrant;
use crate::wire::Wire;
use crate::{Device, DeviceStatistics, Processor, Scheduler, abi};
use crossbeam_channel::Sender;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(50);

/// The shares of the free memory that the two pools may take.
const MEMORY_SHARES: [f64; 2] = [0.6, 0.3];
/// The room for one launch's counters and reports.
const OUTBOX_SIZE: usize = 2 * LOG_LIMIT;
const COUNTERS_SIZE: usize = 256;

/// How often jobs are moved to the device while it works.
const FEEDING_INTERVAL: Duration = Duration::from_millis(1);
/// Results travel in groups of about this many.
const GROUP_SIZE: usize = 4096;

const MAIN: usize = 0;
const LARGE: usize = 1;

pub(super) struct Engine<'a> {
    batch: &'a Batch<'a>,
    card: &'a Card,
    events: &'a Sender<Event>,
    bounds: Bounds,
    cache_policy: u64,
    image: Buffer,
    shared: Buffer,
    /// The scheduler that a pool gets when it is next shaped.
    kernel: Kernel,
    budgets: [usize; 2],
    pools: [Pool; 2],
    /// What most jobs are known to need.
    common_needs: Window,
    /// The largest heap that a job has reported.
    heap_used: usize,
    /// How many jobs have outgrown each part of the main pool's windows.
    overflows: [u64; 4],
    /// Jobs that wait for a larger window.
    outgrown: Vec<Entry>,
    /// How many jobs the main pool started in its last launch.
    appetite: usize,
    in_flight: VecDeque<Flight>,
    outboxes: Vec<Buffer>,
    last_launched: usize,
    stragglers: Stragglers,
    statistics: DeviceStatistics,
    lanes: Lanes,
    shifts: Shifts,
    /// Room for the reports of a launch.
    inbox: Pinned,
}

/// A launch that has not been collected.
struct Flight {
    launch: Launch,
    pool: usize,
    outbox: Buffer,
    /// How many shifts it has, where that was a choice.
    shifts: Option<usize>,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        gpu: &Gpu,
        card: &'a Card,
        events: &'a Sender<Event>,
    ) -> Result<Self> {
        let bundle = &batch.program.bundle;
        let bounds = Bounds::new(bundle, &batch.settings.limits);
        let image = card.upload(&bytemuck::pod_collect_to_vec(&bundle.image))?;
        let shared = card.upload(&batch.shared.words)?;
        let outboxes = vec![card.reserve(OUTBOX_SIZE)?, card.reserve(OUTBOX_SIZE)?];
        let scheduler = match batch.settings.scheduler {
            Scheduler::Auto => Scheduler::Lockstep,
            named => named,
        };
        let kernel = Kernel::load(card, scheduler)?;
        let pools = [
            Pool::new(card, kernel.clone())?,
            Pool::new(card, kernel.clone())?,
        ];
        let free = card.free_memory()? as f64;
        Ok(Self {
            batch,
            card,
            events,
            bounds,
            cache_policy: card.cache_policy()?,
            image,
            shared,
            kernel,
            budgets: MEMORY_SHARES.map(|share| (free * share) as usize),
            pools,
            common_needs: bounds.smallest(),
            heap_used: 0,
            overflows: [0; 4],
            outgrown: Vec::new(),
            appetite: 0,
            in_flight: VecDeque::new(),
            outboxes,
            last_launched: LARGE,
            stragglers: Stragglers::default(),
            statistics: DeviceStatistics {
                device: Processor::Cuda(gpu.ordinal),
                name: gpu.name.clone(),
                scheduler,
                contexts: 0,
                active_lanes: 0.0,
                launches: 0,
                busy: Duration::ZERO,
                longest_launch: Duration::ZERO,
                replays: 0,
                handovers: 0,
                migrations: 0,
                restarts: 0,
            },
            lanes: Lanes::default(),
            shifts: Shifts::default(),
            inbox: Pinned::default(),
        })
    }

    /// Works until the batch is over.
    pub(super) fn run(&mut self) -> Result<()> {
        let opened = Instant::now();
        while !self.batch.queue.is_closed() {
            // Give the source a moment, so that a small batch gets no more contexts than it needs.
            let backlog = self.batch.queue.backlog();
            let size_is_known =
                backlog.source_ended || backlog.full || opened.elapsed() > 2 * SLICE;
            if self.pools[MAIN].context_count == 0 && backlog.fresh > 0 && size_is_known {
                self.shape_main(if backlog.source_ended {
                    backlog.fresh
                } else {
                    usize::MAX
                })?;
            }
            self.widen_main_if_crowded()?;
            self.leave_lockstep_if_idle()?;
            let has_more = self.feed_main()?;
            // A launch should find a job for every context that falls free.
            let main = &self.pools[MAIN];
            if has_more && main.waiting() < main.context_count + self.appetite {
                continue;
            }
            self.feed_large()?;
            if self.launch()? {
                continue;
            }
            match self
                .in_flight
                .pop_front_if(|oldest| oldest.launch.has_ended())
            {
                Some(oldest) => self.collect(oldest)?,
                None if has_more => {}
                None => self.batch.queue.pause(FEEDING_INTERVAL),
            }
        }
        self.collect_all()
    }

    /// The GPU's statistics, and the jobs that it did not finish.
    pub(super) fn stop(mut self) -> (DeviceStatistics, Vec<Task>) {
        for flight in &self.in_flight {
            // The buffers must outlive the launch. A failure has been seen already.
            let _ = flight.launch.wait();
        }
        self.statistics.active_lanes = self.lanes.mean();
        let entries = self
            .pools
            .iter_mut()
            .flat_map(Pool::release_all)
            .chain(self.outgrown);
        (self.statistics, entries.map(|entry| entry.task).collect())
    }

    /// Queues a slice for the pool whose turn it is. Each gets time by its share of the jobs.
    fn launch(&mut self) -> Result<bool> {
        let turns = [1 - self.last_launched, self.last_launched];
        let Some(index) = turns.into_iter().find(|&pool| self.pools[pool].held > 0) else {
            return Ok(false);
        };
        let Some(mut outbox) = self.outboxes.pop() else {
            return Ok(false);
        };
        let (pool, other) = (&self.pools[index], &self.pools[1 - index]);
        let share = (pool.held as f64 / other.held.max(1) as f64).clamp(0.1, 1.0);
        let backlog = self.batch.queue.backlog();
        let situation = Situation {
            running: pool.held - pool.waiting() + other.held - other.waiting(),
            drained: backlog.fresh + pool.waiting() + other.waiting() == 0,
            cpu_is_spare: self.batch.settings.device == Device::Auto
                && backlog.source_ended
                && backlog.fresh == 0,
            cpu_backlog: backlog.returned,
            cpu_pace: (self.batch.cpu_pace() * SLICE.as_secs_f64()) as usize,
            cores: self.batch.workers,
        };
        let threshold = self
            .stragglers
            .threshold(situation)
            .filter(|_| self.batch.settings.handover);
        let (straggler_fuel, straggler_quota) = threshold.unwrap_or((u64::MAX, 0));
        let may_choose = index == MAIN && pool.kernel.allows_shifts(situation.running);
        let shifts = may_choose.then(|| self.shifts.choose());
        let count = shifts.unwrap_or(1);
        let complete = |shift| abi::hal_launch {
            cache_policy: self.cache_policy,
            batch: self
                .batch
                .settings
                .limits
                .batch(self.shared.address, self.batch.shared.size),
            image: self.image.address,
            counters: outbox.address,
            reports: outbox.address + COUNTERS_SIZE as u64,
            reports_capacity: (OUTBOX_SIZE - COUNTERS_SIZE) as u64,
            slice_nanoseconds: SLICE.mul_f64(share / count as f64).as_nanos() as u64,
            straggler_fuel,
            straggler_quota: straggler_quota.into(),
            ..shift
        };
        let parameters: Vec<_> = pool.parameters(&self.bounds, count).map(complete).collect();
        self.card.zero(&mut outbox, COUNTERS_SIZE)?;
        // SAFETY: The pool describes its own memory. It is not shaped again, and no buffer is
        // dropped, until the launch has been waited for.
        let launch = unsafe { self.card.launch(&pool.kernel.function, &parameters) }?;
        self.in_flight.push_back(Flight {
            launch,
            pool: index,
            outbox,
            shifts,
        });
        self.last_launched = index;
        Ok(true)
    }

    fn collect_all(&mut self) -> Result<()> {
        while let Some(oldest) = self.in_flight.pop_front() {
            self.collect(oldest)?;
        }
        Ok(())
    }

    /// Waits for a launch, and passes on each job that it reported.
    fn collect(&mut self, flight: Flight) -> Result<()> {
        let (pool, outbox) = (flight.pool, flight.outbox);
        let duration = flight.launch.wait()?;
        let mut counters = [0; size_of::<abi::hal_counters>()];
        self.card.read(&outbox, 0, &mut counters)?;
        let counters = abi::hal_counters::read(&counters);
        let mut inbox = std::mem::take(&mut self.inbox);
        let words = inbox.words(counters.reports_size as usize / 8)?;
        if !words.is_empty() {
            self.card
                .read(&outbox, COUNTERS_SIZE, bytemuck::cast_slice_mut(words))?;
        }
        self.outboxes.push(outbox);

        self.statistics.launches += 1;
        self.statistics.busy += duration;
        self.statistics.longest_launch = self.statistics.longest_launch.max(duration);
        self.pools[pool].started += counters.jobs_started;
        if let Some(shifts) = flight.shifts {
            self.shifts
                .note(shifts, counters.fuel as f64 / duration.as_secs_f64());
        }
        if pool == MAIN {
            self.appetite = counters.jobs_started as usize;
            // Starting again loses what the running jobs have done, so late in a batch it is only
            // worth that while more are waiting.
            let main = &self.pools[MAIN];
            let is_full = main.waiting() > 0
                || (self.statistics.busy < 10 * SLICE && 2 * main.held > main.context_count);
            self.lanes.note(&counters, is_full);
        }

        let (batch, device) = (self.batch, self.statistics.device);
        let sorted = self.pools[pool].release(&reports::read(words), |sorted, entry, report| {
            Sorted::add(sorted, entry, report, batch, device);
        });
        let (mut results, mut for_cpu) = (Vec::new(), Vec::new());
        for some in sorted {
            self.stragglers
                .note_finished(some.results.len() as u64, some.fuel);
            self.note_heap(some.heap_end);
            results.extend(some.results);
            if results.len() >= GROUP_SIZE {
                tell(self.events, Event::Results(std::mem::take(&mut results)));
            }
            for (entry, report) in some.unfinished {
                if report.header.outcome != abi::HAL_HANDBACK_MIGRANT {
                    for_cpu.extend(self.reschedule(entry, &report.header, pool));
                    continue;
                }
                self.statistics.handovers += 1;
                self.statistics.migrations += 1;
                let migrant = Migrant::new(report.header, report.log, report.rest);
                for_cpu.push(Task {
                    migrant: Some(Box::new(migrant)),
                    ..entry.task
                });
            }
        }
        batch.queue.give_to_cpu(for_cpu);
        if !results.is_empty() {
            tell(self.events, Event::Results(results));
        }
        self.inbox = inbox;
        Ok(())
    }
}
