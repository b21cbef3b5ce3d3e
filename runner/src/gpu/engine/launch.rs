//! Queues a time slice: for which arena, in which parts, and with what to give back.

use super::buffers::INDEX_OFFSET;
use super::{COUNTERS_SIZE, Engine, MAIN, PendingLaunch, SLICE};
use crate::governor::{Gear, Throttle};
use crate::gpu::device::{LaunchPart, Result};
use crate::gpu::kernel::Kernel;
use crate::gpu::stragglers::Situation;
use crate::{Device, abi};

impl Engine<'_> {
    /// Queues a slice for the arena whose turn it is, and returns whether there is more to do at
    /// once. Each arena gets time by its share of the jobs.
    pub(super) fn launch(&mut self) -> Result<bool> {
        let turns = [1 - self.last_launched, self.last_launched];
        let index = turns
            .into_iter()
            .find(|&arena| self.arenas[arena].ledger.held > 0);
        let throttle = self.gears.permission(self.batch, self.statistics.device);
        let Some((index, throttle)) = index.zip(throttle).filter(|_| !self.outboxes.is_empty())
        else {
            return Ok(false);
        };
        if index == MAIN && !self.change_gear(throttle)? {
            return Ok(true);
        }
        let (arena, other) = (&self.arenas[index], &self.arenas[1 - index]);
        let share = (arena.ledger.held as f64 / other.ledger.held.max(1) as f64).clamp(0.1, 1.0);
        let (slice, scheduler) = (
            throttle.shorten(SLICE).mul_f64(share),
            arena.kernel.scheduler,
        );
        let gear = (index == MAIN && throttle.level == 0).then_some(self.gears.engaged);
        let for_block = gear
            .filter(|gear| gear.syncs_block)
            .and(self.gears.block_kernel);
        let kernel = for_block.unwrap_or(arena.kernel);
        let parts = self.parts(
            index,
            &kernel,
            gear.unwrap_or(Gear::of(scheduler)),
            throttle,
        );
        let (straggler_fuel, straggler_quota) = self.handover(throttle).unwrap_or((u64::MAX, 0));
        let Some(mut outbox) = self.outboxes.pop() else {
            return Ok(false);
        };
        let limits = &self.batch.settings.limits;
        let header_size = self
            .device
            .interpreted()
            .map_or(0, |_| size_of::<abi::hal_interpreted>());
        let complete = |part: &abi::hal_launch| abi::hal_launch {
            batch: limits.batch(self.shared.address, self.batch.shared.size),
            image: self.image.address + header_size as u64,
            counters: outbox.address,
            reports: outbox.address + COUNTERS_SIZE as u64,
            reports_capacity: (INDEX_OFFSET - COUNTERS_SIZE) as u64,
            slice_ticks: slice.as_nanos() as u64 / parts.len() as u64,
            straggler_fuel,
            straggler_quota,
            snapshot: self.start.description,
            ..*part
        };
        let complete = |part: &LaunchPart| part.iter().map(complete).collect();
        let parameters: Vec<_> = parts.iter().map(complete).collect();
        self.device.zero(&mut outbox, 0..COUNTERS_SIZE)?;
        let arena = &mut self.arenas[index];
        // SAFETY: The arena describes its own memory. It is not shaped again, and no buffer is
        // dropped, until the launch has been waited for.
        let launch = unsafe { self.device.launch(&kernel, &parameters) }?;
        self.in_flight.push_back(PendingLaunch {
            launch,
            arena: index,
            scheduler,
            outbox,
            slice,
            gear,
            is_fresh: arena.is_fresh,
        });
        self.gears.duty.charge(slice.as_secs_f64());
        (self.last_launched, arena.is_fresh) = (index, false);
        Ok(true)
    }

    /// The parts that share a slice. While the throttle cuts the contexts, a slice runs just one of
    /// them.
    fn parts(
        &mut self,
        index: usize,
        kernel: &Kernel,
        gear: Gear,
        throttle: Throttle,
    ) -> Vec<LaunchPart> {
        let arena = &self.arenas[index];
        if throttle.level > 0 {
            let parts = arena.parameters(
                kernel,
                &self.bounds,
                1 << throttle.level,
                arena.context_count,
            );
            let mut parts: Vec<_> = parts.collect();
            self.gears.turns[index] += 1;
            return vec![parts.swap_remove(self.gears.turns[index] % parts.len())];
        }
        let groups = arena.parameters(
            kernel,
            &self.bounds,
            gear.groups,
            arena.context_count / gear.groups,
        );
        let in_turns = |group: LaunchPart| {
            gear.resting_lanes().map(move |resting_lanes| {
                let rest = |&slab| abi::hal_launch {
                    resting_lanes,
                    ..slab
                };
                group.iter().map(rest).collect()
            })
        };
        groups.flat_map(in_turns).collect()
    }

    /// The fuel beyond which the launch gives jobs to the CPU, and how many at most.
    fn handover(&mut self, throttle: Throttle) -> Option<(u64, u32)> {
        let (batch, backlog) = (self.batch, self.batch.queue.backlog());
        let waiting: usize = self.arenas.iter().map(|arena| arena.waiting()).sum();
        let period = throttle.shorten(SLICE).as_secs_f64() / throttle.share;
        let situation = Situation {
            running: self
                .arenas
                .iter()
                .map(|arena| arena.ledger.held)
                .sum::<usize>()
                - waiting,
            drained: backlog.fresh + waiting == 0,
            cpu_is_spare: batch.settings.device == Device::Auto
                && backlog.source_ended
                && backlog.fresh == 0,
            cpu_backlog: backlog.returned,
            cpu_pace: (batch.cpu_pace() * period) as usize,
            cores: batch.workers,
        };
        self.stragglers
            .threshold(situation)
            .filter(|_| batch.settings.handover)
            .map(|threshold| self.start.with_skipped(threshold))
    }
}
