//! Keeps one GPU busy: feeds it jobs, launches time slices, and passes on the results.
//!
//! There are two arenas. The main one has as many contexts as the GPU can hold, in windows that
//! suit most jobs. A job that outgrows its window starts again in the other, which has fewer and
//! larger ones. The next launch is always queued before the last one's reports are read, so
//! transfers and the host's work overlap with the kernel.

mod budget;
mod buffers;
mod gears;
mod launch;
mod placement;

use super::UNDELIVERED_BYTES;
use super::arena::Arena;
use super::device::{Buffer, GpuDevice, Launch, Result, Staging};
use super::parallel::Parallel;
use super::reports;
use super::start::Start;
use super::stragglers::Stragglers;
use super::window::{Bounds, GpuTask, Window};
use crate::batch::{Batch, Outlet};
use crate::governor::{Gear, Sample};
use crate::job::read_prefix;
use crate::{DeviceStatistics, LaterCode, Scheduler, abi};
use budget::Budget;
pub(super) use buffers::Buffers;
use gears::Gears;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SLICE: Duration = Duration::from_millis(50);
/// A batch that has kept the interpreter busy for so long asks for compiled code.
const WORTH_COMPILING: Duration = Duration::from_secs(1);

/// An outbox starts with a launch's counters, in this many bytes. Its reports follow.
const COUNTERS_SIZE: usize = 256;

/// How often jobs are moved to the device while it works.
const FEEDING_INTERVAL: Duration = Duration::from_millis(1);
/// The device is polled more often early in a batch, so that a short one is not kept waiting.
const SHORTEST_PAUSE: Duration = Duration::from_micros(30);
/// How often an idle GPU looks for jobs under a rate.
const IDLE_INTERVAL: Duration = Duration::from_millis(10);

const MAIN: usize = 0;
const LARGE: usize = 1;

pub(super) struct Engine<'a> {
    batch: &'a Batch,
    device: &'a dyn GpuDevice,
    parallel: &'a Parallel,
    outlet: Outlet<'a>,
    bounds: Bounds,
    start: Start,
    image: Buffer,
    shared: Buffer,
    gears: Gears,
    budget: Budget,
    /// Only kept to be passed on in [`Buffers`].
    free_memory: usize,
    arenas: [Arena; 2],
    /// What most jobs are known to need.
    common_needs: Window,
    /// The largest heap that a job has reported.
    heap_used: usize,
    /// How many jobs have outgrown each part of the main arena's windows.
    overflows: [u64; 4],
    /// Jobs that wait for a larger window.
    outgrown: Vec<GpuTask>,
    /// How many jobs the main arena started in its last launch.
    started_per_launch: usize,
    in_flight: VecDeque<PendingLaunch>,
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
struct PendingLaunch {
    launch: Box<dyn Launch>,
    arena: usize,
    scheduler: Scheduler,
    outbox: Buffer,
    slice: Duration,
    /// The gear, if the launch says anything about it.
    gear: Option<Gear>,
    /// Whether it is the first since its arena was shaped.
    is_fresh: bool,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        batch: &'a Batch,
        statistics: DeviceStatistics,
        device: &'a dyn GpuDevice,
        parallel: &'a Parallel,
        earlier: Option<Buffers>,
    ) -> Result<Self> {
        let bundle = &batch.bundle;
        let bounds = Bounds::new(bundle, &batch.settings.limits);
        let mut buffers = earlier.map_or_else(|| Buffers::new(device, bundle), Ok)?;
        let (start, snapshot) = Start::new(batch, &bounds);
        let shared = buffers.upload_shared(device, [&batch.shared.words, &snapshot])?;
        let Buffers {
            image,
            outboxes,
            inbox,
            arenas,
            free_memory,
            ..
        } = buffers;
        let gears = Gears::new(batch, device, &statistics)?;
        let (kernel, scheduler) = (gears.kernel(), gears.engaged.scheduler);
        let arenas = arenas.map(|memory| Arena::new(*kernel, memory));
        let budget = Budget::of(free_memory.saturating_sub(shared.size));
        // What an earlier batch needed must not cost this one any contexts.
        let remembered = gears
            .remembered_needs()
            .and_then(|sizes| bounds.window(sizes));
        let known = [remembered, Some(bounds.seen_on_cpu(batch))];
        let common_needs = known
            .into_iter()
            .flatten()
            .find(|&needs| bounds.cost(needs) * gears.capacity() <= budget.windows[MAIN] / 10 * 9);
        let common_needs = common_needs.unwrap_or(bounds.smallest());
        // Every job would need as much without the snapshot too.
        let with_snapshot = Some(common_needs.merged(start.needs)).filter(|&needs| {
            bounds.allow(needs)
                && bounds.cost(needs) * abi::HAL_WARP_SIZE as usize <= budget.windows[MAIN]
        });
        Ok(Self {
            batch,
            outlet: Outlet::new(batch, UNDELIVERED_BYTES),
            start,
            device,
            parallel,
            bounds,
            free_memory,
            image,
            shared,
            gears,
            budget,
            arenas,
            common_needs: with_snapshot.unwrap_or(common_needs),
            heap_used: 0,
            overflows: [0; 4],
            outgrown: Vec::new(),
            started_per_launch: 0,
            in_flight: VecDeque::new(),
            outboxes,
            last_launched: LARGE,
            stragglers: Stragglers::default(),
            statistics: DeviceStatistics {
                scheduler,
                ..statistics
            },
            segments: Default::default(),
            last_pulse: None,
            inbox,
        })
    }

    /// Works until the batch is over or the `later` code is there, starting with the jobs that another
    /// engine has left.
    pub(super) fn run(&mut self, left_over: Vec<GpuTask>, later: Option<&LaterCode>) -> Result<()> {
        let opened = Instant::now();
        if !left_over.is_empty() {
            self.outgrown = left_over;
            self.restart_main()?;
        }
        while !self.batch.queue.is_closed() {
            let is_busy = self.is_loaded() && self.statistics.busy > WORTH_COMPILING;
            if is_busy && later.is_some_and(LaterCode::has_arrived) {
                break;
            }
            // Give the source a moment, so that a small batch gets no more contexts than it needs.
            let backlog = self.batch.queue.backlog();
            let size_is_known =
                backlog.source_ended || backlog.full || opened.elapsed() > 2 * SLICE;
            if self.arenas[MAIN].context_count == 0 && backlog.fresh > 0 && size_is_known {
                self.shape_main(if backlog.source_ended {
                    backlog.fresh
                } else {
                    usize::MAX
                })?;
            }
            self.widen_main_if_crowded()?;
            let has_more = self.feed_main()?;
            // A launch should find a job for every context that falls free.
            let main = &self.arenas[MAIN];
            if has_more && main.waiting() < main.context_count + self.started_per_launch {
                continue;
            }
            self.feed_large()?;
            if self.launch()? {
                continue;
            }
            let oldest = self.in_flight.front();
            let has_ended = oldest.is_some_and(|oldest| oldest.launch.has_ended());
            match has_ended.then(|| self.in_flight.pop_front()).flatten() {
                Some(oldest) => self.collect(oldest, true)?,
                None if has_more => {}
                None if self.in_flight.is_empty() && backlog.permits.is_some() => {
                    self.batch.queue.pause(IDLE_INTERVAL);
                }
                None => {
                    let interval = (opened.elapsed() / 16).clamp(SHORTEST_PAUSE, FEEDING_INTERVAL);
                    self.batch.queue.pause(interval);
                }
            }
        }
        self.collect_all()
    }

    /// The GPU's statistics, the jobs that it did not finish, and the allocations for the next batch.
    pub(super) fn stop(mut self) -> (DeviceStatistics, Vec<GpuTask>, Buffers) {
        for pending in &self.in_flight {
            // The buffers must outlive the launch. A failure has been seen already.
            let _ = pending.launch.wait();
        }
        self.remember();
        self.statistics.scheduler = self.gears.tuner.gear().scheduler;
        let [by_lanes, by_warps] = self.segments[self.statistics.scheduler as usize];
        self.statistics.active_lanes = by_lanes as f64 / by_warps.max(1) as f64;
        self.empty(MAIN);
        self.empty(LARGE);
        let mut arenas = self.arenas.map(Arena::into_memory);
        // Few batches need large windows, so their memory goes back to the driver.
        arenas[LARGE].slabs.clear();
        let buffers = Buffers {
            image: self.image,
            shared: Some(self.shared),
            outboxes: self.outboxes,
            inbox: self.inbox,
            arenas,
            free_memory: self.free_memory,
        };
        (self.statistics, self.outgrown, buffers)
    }

    /// Takes back an arena's jobs, started or not. It must be shaped before it is used again.
    fn empty(&mut self, arena: usize) {
        let (unfinished, results) = self.arenas[arena].ledger.release_all();
        (self.arenas[arena].context_count, self.arenas[arena].started) = (0, 0);
        self.outgrown.extend(unfinished);
        self.outlet.send(results);
    }

    fn collect_all(&mut self) -> Result<()> {
        while let Some(oldest) = self.in_flight.pop_front() {
            self.collect(oldest, false)?;
        }
        Ok(())
    }

    /// Waits for a launch, and passes on each job that it reported. Jobs can be uploaded meanwhile.
    fn collect(&mut self, pending: PendingLaunch, keeps_feeding: bool) -> Result<()> {
        let (arena, outbox) = (pending.arena, pending.outbox);
        let duration = pending.launch.wait()?;
        let mut counters = [0; size_of::<abi::hal_counters>()];
        self.device.read(&outbox, 0, &mut counters)?;
        let counters = read_prefix::<abi::hal_counters>(&counters);
        pending.launch.note_ticks(counters.ticks, duration);
        let mut inbox = std::mem::replace(&mut self.inbox, self.device.staging());
        let report_words = counters.reports_size as usize / 8;
        let words = inbox.words(report_words + counters.index_size as usize)?;
        let (words, index) = words.split_at_mut(report_words);
        for (offset, part) in [
            (COUNTERS_SIZE, &mut *words),
            (buffers::INDEX_OFFSET, &mut *index),
        ] {
            if !part.is_empty() {
                (self.device).read(&outbox, offset, bytemuck::cast_slice_mut(part))?;
            }
        }
        self.outboxes.push(outbox);

        self.arenas[arena].started += u64::from(counters.jobs_started);
        if arena == MAIN {
            self.started_per_launch = counters.jobs_started as usize;
        }
        let seconds = duration.as_secs_f64().max(1e-6);
        self.gears
            .duty
            .charge(seconds - pending.slice.as_secs_f64());

        let (was_loaded, occupancy) = (self.is_loaded(), self.arenas[arena].occupancy());
        let (batch, parallel) = (self.batch, self.parallel);
        let mut ledger = self.arenas[arena].ledger.lend();
        let unpack = || {
            let reports = match bytemuck::cast_slice_mut(index) {
                [] => reports::read(parallel, words),
                index => reports::indexed(parallel, words, index, ledger.queued),
            };
            ledger.collect(&reports, batch, parallel)
        };
        let (collected, fed) = parallel.beside(unpack, || {
            while keeps_feeding && self.feed_main()? {}
            Ok(())
        });
        self.arenas[arena].ledger.take_back(ledger);
        if let Some(gear) = pending.gear {
            let jobs = collected.exits;
            let sample = Sample {
                gear,
                seconds,
                fuel: counters.fuel as f64,
                lanes: counters.lane_segments as f64 / counters.segments.max(1) as f64,
                turnover: jobs as f64 / self.arenas[MAIN].context_count.max(1) as f64,
                job_fuel: collected.fuel as f64 / jobs.max(1) as f64,
                job_fuel_squared: collected.fuel_squared / jobs.max(1) as f64,
                is_fresh: pending.is_fresh,
            };
            self.gears.tuner.note(sample, was_loaded);
        }
        self.count(&counters, pending.scheduler, duration, occupancy);
        (self.stragglers).note_finished(collected.exits, collected.fuel);
        self.note_heap(collected.heap_end);
        let unfinished = collected.unfinished.into_iter();
        let for_cpu = unfinished.filter_map(|(job, report)| self.reschedule(job, &report, arena));
        let for_cpu: Vec<_> = for_cpu.collect();
        self.batch.queue.give_to_cpu(for_cpu);
        self.outlet.send(collected.results);
        self.inbox = inbox;
        fed
    }

    /// Adds a launch to the statistics and to the dashboard.
    fn count(
        &mut self,
        counters: &abi::hal_counters,
        scheduler: Scheduler,
        duration: Duration,
        occupancy: f64,
    ) {
        let (statistics, tuner) = (&mut self.statistics, &self.gears.tuner);
        statistics.launches += 1;
        statistics.busy += duration;
        statistics.longest_launch = statistics.longest_launch.max(duration);
        statistics.contexts = self.arenas[MAIN].context_count;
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
            gpu.gear = Some(tuner.gear());
            (gpu.trials, gpu.gear_changes) = (tuner.trials, tuner.gear_changes);
        });
    }
}
