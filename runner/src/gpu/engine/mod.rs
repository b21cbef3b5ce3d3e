//! Keeps one GPU busy: feeds it jobs, launches time slices, and sorts out what comes back.
//!
//! There are two pools. The main one has as many contexts as the GPU can hold, in windows that suit
//! most jobs. A job that outgrows its window starts again in the other, which has fewer and larger
//! ones. The next launch is always queued before the last one's reports are read, so transfers and
//! the host's work overlap with the kernel.

mod budget;
mod gears;
mod launch;
mod placement;

use super::card::{Buffer, Card, Launch, Result, Staging};
use super::pool::{Entry, Pool};
use super::reports::{self, Sorted};
use super::stragglers::Stragglers;
use super::window::{Bounds, LOG_LIMIT, Window};
use crate::batch::{Batch, Event, tell};
use crate::governor::{Gear, Stint};
use crate::job::Task;
use crate::migrant::Migrant;
use crate::wire::Wire;
use crate::{DeviceStatistics, Processor, Scheduler, abi};
use budget::Budget;
use crossbeam_channel::Sender;
use gears::Gears;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(50);

/// The room for one launch's counters and reports.
const OUTBOX_SIZE: usize = 2 * LOG_LIMIT;
const COUNTERS_SIZE: usize = 256;

/// How often jobs are moved to the device while it works.
const FEEDING_INTERVAL: Duration = Duration::from_millis(1);
/// How often an idle GPU looks for jobs under a rate.
const IDLE_INTERVAL: Duration = Duration::from_millis(10);
/// Results travel in groups of about this many.
const GROUP_SIZE: usize = 4096;

const MAIN: usize = 0;
const LARGE: usize = 1;

pub(super) struct Engine<'a> {
    batch: &'a Batch<'a>,
    card: &'a dyn Card,
    events: &'a Sender<Event>,
    bounds: Bounds,
    image: Buffer,
    shared: Buffer,
    gears: Gears,
    budget: Budget,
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
    /// For each scheduler, the segments that lanes have run, and that warps have.
    segments: [[u64; 2]; Scheduler::ALL.len()],
    last_pulse: Option<Instant>,
    /// Room for the reports of a launch.
    inbox: Box<dyn Staging>,
}

/// A launch that has not been collected.
struct Flight {
    launch: Box<dyn Launch>,
    pool: usize,
    scheduler: Scheduler,
    outbox: Buffer,
    slice: Duration,
    /// The gear, if the launch says anything about it.
    gear: Option<Gear>,
    /// Whether it is the first since its pool was shaped.
    is_fresh: bool,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        device: Processor,
        name: String,
        card: &'a dyn Card,
        events: &'a Sender<Event>,
    ) -> Result<Self> {
        let bundle = &batch.program.bundle;
        let bounds = Bounds::new(bundle, &batch.settings.limits);
        let image = card.upload(&bytemuck::pod_collect_to_vec(&bundle.image))?;
        let shared = card.upload(&batch.shared.words)?;
        let outboxes = vec![card.reserve(OUTBOX_SIZE)?, card.reserve(OUTBOX_SIZE)?];
        let gears = Gears::new(batch, card, &name)?;
        let (kernel, scheduler) = (gears.kernel(), gears.engaged.scheduler);
        let pools = [Pool::new(card, *kernel)?, Pool::new(card, *kernel)?];
        let budget = Budget::of(card.free_memory()?);
        // What an earlier batch needed must not cost this one any contexts.
        let remembered = gears
            .remembered_needs()
            .and_then(|sizes| bounds.window(sizes));
        let common_needs = remembered.filter(|&needs| {
            bounds.cost(needs) * gears.capacity() <= budget.windows[MAIN] / 10 * 9
        });
        Ok(Self {
            batch,
            card,
            events,
            bounds,
            image,
            shared,
            gears,
            budget,
            pools,
            common_needs: common_needs.unwrap_or(bounds.smallest()),
            heap_used: 0,
            overflows: [0; 4],
            outgrown: Vec::new(),
            appetite: 0,
            in_flight: VecDeque::new(),
            outboxes,
            last_launched: LARGE,
            stragglers: Stragglers::default(),
            statistics: DeviceStatistics {
                device,
                name,
                lanes: card.lanes(),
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
            segments: Default::default(),
            last_pulse: None,
            inbox: card.staging(),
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
            let oldest = self.in_flight.front();
            let has_ended = oldest.is_some_and(|oldest| oldest.launch.has_ended());
            match has_ended.then(|| self.in_flight.pop_front()).flatten() {
                Some(oldest) => self.collect(oldest)?,
                None if has_more => {}
                None if self.in_flight.is_empty() && backlog.permits.is_some() => {
                    self.batch.queue.pause(IDLE_INTERVAL);
                }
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
        self.remember();
        self.statistics.scheduler = self.gears.gearbox.gear().scheduler;
        let [by_lanes, by_warps] = self.segments[self.statistics.scheduler as usize];
        self.statistics.active_lanes = by_lanes as f64 / by_warps.max(1) as f64;
        let entries = self
            .pools
            .iter_mut()
            .flat_map(Pool::release_all)
            .chain(self.outgrown);
        (self.statistics, entries.map(|entry| entry.task).collect())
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
        flight.launch.note_ticks(counters.ticks, duration);
        let mut inbox = std::mem::replace(&mut self.inbox, self.card.staging());
        let words = inbox.words(counters.reports_size as usize / 8)?;
        if !words.is_empty() {
            self.card
                .read(&outbox, COUNTERS_SIZE, bytemuck::cast_slice_mut(words))?;
        }
        self.outboxes.push(outbox);

        self.pools[pool].started += u64::from(counters.jobs_started);
        if pool == MAIN {
            self.appetite = counters.jobs_started as usize;
        }
        let seconds = duration.as_secs_f64().max(1e-6);
        self.gears.duty.charge(seconds - flight.slice.as_secs_f64());

        let (was_loaded, occupancy) = (self.is_loaded(), self.pools[pool].occupancy());
        let (batch, device) = (self.batch, self.statistics.device);
        let sorted = self.pools[pool].release(&reports::read(words), |sorted, entry, report| {
            Sorted::add(sorted, entry, report, batch, device);
        });
        if let Some(gear) = flight.gear {
            let jobs: usize = sorted.iter().map(|some| some.results.len()).sum();
            let job_fuel: u64 = sorted.iter().map(|some| some.fuel).sum();
            let stint = Stint {
                gear,
                seconds,
                fuel: counters.fuel as f64,
                lanes: counters.lane_segments as f64 / counters.segments.max(1) as f64,
                turnover: jobs as f64 / self.pools[MAIN].context_count.max(1) as f64,
                job_fuel: job_fuel as f64 / jobs.max(1) as f64,
                is_fresh: flight.is_fresh,
            };
            self.gears.gearbox.note(stint, was_loaded);
        }
        self.count(&counters, flight.scheduler, duration, occupancy);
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

    /// Adds a launch to the statistics and to the dashboard.
    fn count(
        &mut self,
        counters: &abi::hal_counters,
        scheduler: Scheduler,
        duration: Duration,
        occupancy: f64,
    ) {
        let (statistics, gearbox) = (&mut self.statistics, &self.gears.gearbox);
        statistics.launches += 1;
        statistics.busy += duration;
        statistics.longest_launch = statistics.longest_launch.max(duration);
        statistics.contexts = self.pools[MAIN].context_count;
        let add = |[by_lanes, by_warps]: &mut [u64; 2]| {
            *by_lanes += counters.lane_segments;
            *by_warps += counters.segments;
        };
        add(&mut self.segments[scheduler as usize]);
        self.batch.dashboard.update_gpu(statistics.device, |gpu| {
            add(&mut gpu.segments);
            gpu.fuel += counters.fuel;
            gpu.busy = statistics.busy.as_secs_f64();
            gpu.occupied += occupancy * duration.as_secs_f64();
            gpu.gear = Some(gearbox.gear());
            (gpu.trials, gpu.shifts) = (gearbox.trials, gearbox.shifts);
        });
    }
}
