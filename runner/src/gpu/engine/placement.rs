//! Shapes the two arenas, that is, sets their numbers of contexts and sizes of windows.
//! It also decides which of them, if either, each job goes to.

use super::{Engine, LARGE, MAIN};
use crate::abi;
use crate::governor::Gear;
use crate::gpu::HELD_BYTES_LIMIT;
use crate::gpu::arena::{QUEUE_CAPACITY, slab_room};
use crate::gpu::device::{Failure, Result};
use crate::gpu::stragglers::JOBS_PER_CORE;
use crate::gpu::window::{GpuTask, GpuTasks, Part, Window};
use crate::job::{Task, Tasks};
use std::time::{Duration, Instant};

const WARP: usize = abi::HAL_WARP_SIZE as usize;
/// Under a rate, jobs come in pulses this far apart. They fill whole warps, and the GPU sleeps
/// between.
const PULSE: Duration = Duration::from_millis(200);
/// Jobs move to the device in portions that take about a millisecond, so that no launch waits long.
const JOBS_PER_FEEDING: usize = 1 << 16;
const BYTES_PER_FEEDING: usize = 64 << 20;

impl Engine<'_> {
    /// Shapes an arena for up to `jobs` jobs that need at least `needs`, with fewer contexts if
    /// memory is short. Returns false if not even one warp fits.
    fn shape(
        &mut self,
        arena: usize,
        needs: Window,
        jobs: usize,
        generous_size: usize,
    ) -> Result<bool> {
        loop {
            let (budget, kernel) = (self.budget.windows[arena], self.gears.kernel());
            let capacity = if arena == MAIN {
                self.gears.capacity()
            } else {
                kernel.capacity
            };
            let cost = self.bounds.cost(needs);
            let contexts = context_count(jobs, capacity, budget / cost);
            if contexts == 0 || cost * WARP > slab_room(self.device) {
                return Ok(false);
            }
            let largest = (slab_room(self.device) / WARP).min(self.device.widest_window(cost));
            let size = generous_size.min(budget / contexts).min(largest);
            let window = self.bounds.widened(needs, size);
            match self.arenas[arena].shape(
                self.device,
                kernel,
                (&self.bounds, &self.start),
                window,
                contexts,
            ) {
                Err(Failure::OutOfMemory) => self.budget.windows[arena] /= 2,
                other => return other.map(|()| true),
            }
        }
    }

    pub(super) fn shape_main(&mut self, jobs: usize) -> Result<()> {
        let window = self.gears.engaged.window;
        let needs = if window < Gear::DEFAULT_WINDOW {
            self.tight_needs()
        } else {
            self.common_needs
        };
        if !self.shape(MAIN, needs, jobs, window)? {
            return Err(Failure::OutOfMemory);
        }
        self.overflows = [0; 4];
        Ok(())
    }

    /// What most jobs are known to need, with some room above the largest heap so far.
    pub(super) fn tight_needs(&self) -> Window {
        let heap = (self.heap_used + self.heap_used / 4).next_multiple_of(256);
        let needs = self.common_needs;
        let tight = needs.with(Part::Heap, heap.max(needs[Part::Heap]));
        let fits = self.bounds.allow(tight) && self.bounds.cost(tight) <= Gear::DEFAULT_WINDOW;
        if fits { tight } else { needs }
    }

    /// Starts the main arena afresh with larger windows, if too many of its jobs outgrow theirs.
    /// That loses what the running jobs have done, so it takes more of them late in a batch.
    pub(super) fn widen_main_if_crowded(&mut self) -> Result<()> {
        let main = &self.arenas[MAIN];
        let is_early = main.waiting() + self.batch.queue.backlog().fresh > main.context_count;
        let too_many =
            (main.started / if is_early { 64 } else { 4 }).max(main.context_count as u64 / 64);
        let crowded = |part: &Part| self.overflows[*part as usize] > too_many.max(64);
        let Some(part) = Part::ALL.into_iter().find(crowded) else {
            return Ok(());
        };
        let needs = self.bounds.reapportioned(main.window, part, self.heap_used);
        let Some(needs) =
            needs.filter(|&needs| self.bounds.cost(needs) * 4096 <= self.budget.windows[MAIN])
        else {
            return Ok(());
        };
        self.common_needs = needs;
        self.restart_main()
    }

    pub(super) fn restart_main(&mut self) -> Result<()> {
        self.collect_all()?;
        self.empty(MAIN);
        let backlog = self.batch.queue.backlog();
        self.shape_main(if backlog.source_ended {
            backlog.fresh + self.outgrown.len()
        } else {
            usize::MAX
        })
    }

    /// Returns whether more jobs may be ready.
    pub(super) fn feed_main(&mut self) -> Result<bool> {
        let main = &mut self.arenas[MAIN];
        if main.context_count == 0 {
            return Ok(false);
        }
        // Enough must wait for the launch that is running, and for the next.
        let wanted = (main.context_count + 3 * self.started_per_launch)
            .min(QUEUE_CAPACITY)
            .saturating_sub(main.waiting());
        let window = main.window;
        let mut room = self.budget.inputs[MAIN].saturating_sub(main.ledger.held_bytes);
        let again: Vec<_> = self
            .outgrown
            .extract_if(.., |job| {
                window.holds(job.needs) && job.take_room(&mut room)
            })
            .take(wanted)
            .collect();
        // Jobs that wait for another arena or the CPU must not pile up without bound.
        let backlog = self.batch.queue.backlog();
        let is_blocked = self.outgrown.len() + backlog.returned >= QUEUE_CAPACITY / 4;
        let awaits_pulse = backlog
            .permits
            .is_some_and(|permits| permits < main.context_count as u64)
            && self.last_pulse.is_some_and(|pulse| pulse.elapsed() < PULSE);
        let count = if is_blocked || awaits_pulse {
            0
        } else {
            wanted - again.len()
        };
        let room = room.min(HELD_BYTES_LIMIT.saturating_sub(main.ledger.held_bytes));
        let taken = (self.batch.queue)
            .take_for_gpu(count.min(JOBS_PER_FEEDING), room.min(BYTES_PER_FEEDING));
        let count: usize = taken.iter().map(Tasks::len).sum();
        let bytes: usize = taken.iter().map(Tasks::footprint).sum();
        if count > 0 {
            // A pulse lasts until it has used up the permits.
            self.last_pulse = (backlog.permits <= Some(count as u64)).then(Instant::now);
        }
        let (fresh, too_large) =
            GpuTasks::fresh(taken, self.bounds.smallest(), self.budget.largest_input);
        (self.batch.queue).give_to_cpu(self.statistics.hand_over(too_large));
        let has_more = again.len() + count >= JOBS_PER_FEEDING || bytes >= BYTES_PER_FEEDING;
        let mut jobs = GpuTasks::joined(again);
        jobs.extend(fresh);
        main.enqueue(self.device, self.parallel, jobs, self.statistics.device)?;
        Ok(has_more)
    }

    /// Once the large arena is empty, shapes it for the next group of jobs that outgrew theirs.
    pub(super) fn feed_large(&mut self) -> Result<()> {
        let few = JOBS_PER_CORE * self.batch.workers;
        if self.batch.settings.handover
            && self.outgrown.len() + self.batch.queue.backlog().returned <= few
        {
            let tasks = self.outgrown.drain(..).map(|job| job.task);
            self.batch
                .queue
                .give_to_cpu(self.statistics.hand_over(tasks));
        }
        if self.arenas[LARGE].ledger.held > 0
            || self.in_flight.iter().any(|pending| pending.arena == LARGE)
        {
            return Ok(());
        }
        let (bounds, main_window) = (self.bounds, self.arenas[MAIN].window);
        let too_large = self
            .outgrown
            .iter()
            .map(|job| job.needs)
            .filter(|&needs| !main_window.holds(needs));
        let Some(least) = too_large.clone().min_by_key(|&needs| bounds.cost(needs)) else {
            return Ok(());
        };
        let needs = too_large.clone().fold(least, |needs, other| {
            let merged = needs.merged(other);
            if bounds.allow(merged) && bounds.cost(merged) <= 4 * bounds.cost(least) {
                merged
            } else {
                needs
            }
        });
        let count = too_large.filter(|&other| needs.holds(other)).count();
        let fits = self.shape(LARGE, needs, count, usize::MAX)?;
        let window = if fits {
            self.arenas[LARGE].window
        } else {
            needs
        };
        let mut room = self.budget.inputs[LARGE];
        let chosen = self.outgrown.extract_if(.., |job| {
            window.holds(job.needs) && !main_window.holds(job.needs) && job.take_room(&mut room)
        });
        let jobs: Vec<_> = chosen.take(QUEUE_CAPACITY).collect();
        if fits {
            return self.arenas[LARGE].enqueue(
                self.device,
                self.parallel,
                GpuTasks::joined(jobs),
                self.statistics.device,
            );
        }
        let tasks = jobs.into_iter().map(|job| job.task);
        self.batch
            .queue
            .give_to_cpu(self.statistics.hand_over(tasks));
        Ok(())
    }

    pub(super) fn note_heap(&mut self, end: u32) {
        let used = (end as usize).saturating_sub(self.bounds.static_size);
        self.heap_used = self.heap_used.max(used);
    }

    /// Finds a larger window for a job that came back without a result, or returns it for the CPU.
    pub(super) fn reschedule(
        &mut self,
        GpuTask { task, needs }: GpuTask,
        report: &abi::hal_report,
        arena: usize,
    ) -> Option<Task> {
        let larger = self
            .bounds
            .needs_after(report, needs, self.arenas[arena].window);
        if let Some((needs, part)) = larger.zip(Part::wanted_by(report)) {
            self.overflows[part as usize] += u64::from(arena == MAIN);
            self.statistics.restarts += 1;
            self.note_heap(report.heap_end);
            self.outgrown.push(GpuTask { task, needs });
            return None;
        }
        Some(self.statistics.hand_back(task, report))
    }
}

/// The contexts of an arena, in whole warps. Only a lack of memory makes that none: an arena that
/// starts afresh may find that the last launch has finished all its jobs.
fn context_count(jobs: usize, capacity: usize, affordable: usize) -> usize {
    let wanted = jobs.clamp(1, capacity.max(1)).next_multiple_of(WARP);
    wanted.min(affordable / WARP * WARP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arena_has_contexts_unless_memory_is_short() {
        let counts = [0, 33, usize::MAX].map(|jobs| context_count(jobs, 1024, 5000));
        assert_eq!(counts, [32, 64, 1024]);
        assert_eq!(
            [31, 100].map(|room| context_count(500, 1024, room)),
            [0, 96]
        );
    }
}
