//! Sizes the windows, and decides what becomes of the jobs that come back without a result.

use super::orders::Orders;
use super::{Calls, PATIENCE, WAITING_LIMIT, arena};
use crate::abi;
use crate::batch::Reason;
use crate::governor::Gear;
use crate::gpu::device::{Failure, Result};
use crate::gpu::stragglers::JOBS_PER_CORE;
use crate::gpu::window::{GpuTask, Window};
use crate::job::Task;
use std::time::Duration;

/// Another engine takes over once this share of the jobs that have ended needs it.
const UNSUITED_SHARE: u64 = 4;

impl Calls<'_> {
    /// Keeps a job that may start again on this GPU, or returns it for the CPU.
    pub(super) fn reschedule(
        &mut self,
        mut job: GpuTask,
        report: &abi::hal_report,
    ) -> Option<Task> {
        if let Some(needs) = self
            .bounds
            .needs_after(report, job.needs, self.arena.window)
        {
            self.statistics.restarts += 1;
            job.needs = needs;
            self.returned.push(job);
        } else if self.has_fallback
            && report.outcome == abi::HAL_HANDBACK_REPLAY
            && report.status == abi::HAL_CALLS_SAW_NAN
        {
            self.unsuited.push(job);
            self.unsuited_so_far += 1;
        } else {
            return Some(self.statistics.hand_back(job.task, report));
        }
        None
    }

    /// Whether another engine should run the rest of the batch. A few unsuited jobs go to the CPU instead.
    pub(super) fn gives_way(&mut self) -> bool {
        let backlog = self.batch.queue.backlog();
        let is_idle = self.waves.is_empty() && self.returned.is_empty() && backlog.fresh == 0;
        let are_many = self.unsuited_so_far * UNSUITED_SHARE > self.finished + self.unsuited_so_far
            && self.unsuited_so_far >= abi::HAL_WARP_SIZE.into();
        if self.unsuited.is_empty() || are_many {
            return are_many;
        }
        if self.cpu_has_room(self.unsuited.len()) {
            let tasks = self.unsuited.drain(..).map(|job| job.task);
            self.statistics.replays += tasks.len() as u64;
            let leaving = |task: Task| task.leaving_gpu(Reason::Inexact);
            self.batch.queue.give_to_cpu(tasks.map(leaving));
            return false;
        }
        is_idle || self.unsuited.len() > WAITING_LIMIT / 2
    }

    fn cpu_has_room(&self, jobs: usize) -> bool {
        let waiting = self.batch.queue.backlog().returned;
        self.batch.settings.handover && jobs + waiting <= JOBS_PER_CORE * self.batch.workers
    }

    /// Makes the arena, or makes it anew if jobs have outgrown its windows. That loses what the running
    /// jobs have done, so a few outgrown jobs go to the CPU or wait for the end of the batch.
    pub(super) fn fit_windows(&mut self, elapsed: Duration) -> Result<()> {
        let (batch, backlog, window) = (self.batch, self.batch.queue.backlog(), self.arena.window);
        if self.arena.slots == 0 {
            // Give the source a moment, so that a small batch gets no more contexts than it needs.
            let size_is_known = backlog.source_ended || backlog.full || elapsed > PATIENCE;
            let seen = self.bounds.seen_on_cpu(batch);
            let needs =
                Some(seen.merged(self.start.needs)).filter(|&needs| self.bounds.allow(needs));
            let needs = needs.unwrap_or(seen);
            if backlog.fresh + self.returned.len() > 0
                && size_is_known
                && !self.shape(needs)?
                && !self.shape(self.bounds.smallest())?
            {
                return Err(Failure::OutOfMemory);
            }
            return Ok(());
        }
        let is_outgrown = |job: &GpuTask| !window.holds(job.needs);
        let outgrown = self.returned.iter().filter(|job| is_outgrown(job));
        let mut wanted: Vec<_> = outgrown.map(|job| job.needs).collect();
        self.deferred = self.deferred.min(wanted.len());
        let crowd = (self.arena.launched as usize / 16).clamp(64, WAITING_LIMIT / 2);
        let is_crowded = wanted.len() - self.deferred > crowd;
        let takes_fresh = backlog.fresh > 0 && self.returned.len() < WAITING_LIMIT;
        let is_idle = self.waves.is_empty() && wanted.len() == self.returned.len() && !takes_fresh;
        let are_few = self.cpu_has_room(wanted.len()) && !is_crowded;
        if wanted.is_empty() || !(are_few || is_crowded || is_idle) {
            return Ok(());
        }
        if !are_few && self.grow_windows(&mut wanted, is_idle)? {
            return Ok(());
        }
        let outgrown = self.returned.extract_if(.., |job| is_outgrown(job));
        if self.has_fallback && !are_few {
            // The others need no stack from the driver, so they have room for deeper jobs.
            self.unsuited_so_far += wanted.len() as u64;
            self.unsuited.extend(outgrown);
        } else {
            let tasks = self.statistics.hand_over(outgrown.map(|job| job.task));
            batch.queue.give_to_cpu(tasks);
        }
        Ok(())
    }

    /// Makes windows for most of these needs. Returns false if the GPU has no room for them.
    fn grow_windows(&mut self, wanted: &mut [Window], is_idle: bool) -> Result<bool> {
        wanted.sort_by_cached_key(|&needs| self.bounds.cost(needs));
        let common = self.bounds.common(wanted);
        // Running jobs are recalled only for windows that still hold them. Otherwise two kinds
        // of job could displace each other for ever.
        let needs = if is_idle {
            common
        } else {
            common.merged(self.arena.needs)
        };
        let fits = !self.bounds.allow(needs) || {
            self.recall()?;
            self.shape(needs)?
        };
        let window = self.arena.window;
        self.deferred = wanted.iter().filter(|&&needs| !window.holds(needs)).count();
        Ok(fits)
    }

    /// Gives the arena windows of at least these sizes. Returns false, and keeps the old sizes, if not
    /// even one warp would fit.
    fn shape(&mut self, needs: Window) -> Result<bool> {
        let backlog = self.batch.queue.backlog();
        let request = arena::Request {
            needs,
            jobs: match backlog.source_ended {
                true => backlog.fresh + self.returned.len(),
                false => usize::MAX,
            },
            generous_size: self
                .batch
                .settings
                .gear
                .map_or(Gear::DEFAULT_WINDOW, |gear| gear.window),
            batch: (self.batch.settings.limits).batch(self.shared.address, self.batch.shared.size),
            snapshot: self.start.description,
        };
        let fits = self
            .arena
            .shape(self.device, self.launcher, &self.bounds, request)?;
        self.orders = Orders::default();
        self.statistics.contexts = self.statistics.contexts.max(self.arena.contexts());
        Ok(fits)
    }
}
