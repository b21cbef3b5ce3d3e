//! Queues a time slice: for which pool, in which parts, and with what to give back.

use super::{COUNTERS_SIZE, Engine, Flight, MAIN, OUTBOX_SIZE, SLICE};
use crate::governor::{Gear, Restraint};
use crate::gpu::card::Result;
use crate::gpu::stragglers::Situation;
use crate::{Device, abi};

impl Engine<'_> {
    /// Queues a slice for the pool whose turn it is, and returns whether there is more to do at once.
    /// Each pool gets time by its share of the jobs.
    pub(super) fn launch(&mut self) -> Result<bool> {
        let turns = [1 - self.last_launched, self.last_launched];
        let index = turns.into_iter().find(|&pool| self.pools[pool].held > 0);
        let restraint = self.gears.permission(self.batch, self.statistics.device);
        let Some((index, restraint)) = index.zip(restraint).filter(|_| !self.outboxes.is_empty())
        else {
            return Ok(false);
        };
        if index == MAIN && !self.shift(restraint)? {
            return Ok(true);
        }
        let (pool, other) = (&self.pools[index], &self.pools[1 - index]);
        let share = (pool.held as f64 / other.held.max(1) as f64).clamp(0.1, 1.0);
        let (slice, scheduler) = (
            restraint.shorten(SLICE).mul_f64(share),
            pool.kernel.scheduler,
        );
        let gear = (index == MAIN && restraint.notch == 0).then_some(self.gears.engaged);
        let parts = self.parts(index, gear.unwrap_or(Gear::of(scheduler)), restraint);
        let (straggler_fuel, straggler_quota) = self.handover(restraint).unwrap_or((u64::MAX, 0));
        let Some(mut outbox) = self.outboxes.pop() else {
            return Ok(false);
        };
        let limits = &self.batch.settings.limits;
        let complete = |part: &abi::hal_launch| abi::hal_launch {
            batch: limits.batch(self.shared.address, self.batch.shared.size),
            image: self.image.address,
            counters: outbox.address,
            reports: outbox.address + COUNTERS_SIZE as u64,
            reports_capacity: (OUTBOX_SIZE - COUNTERS_SIZE) as u64,
            slice_ticks: slice.as_nanos() as u64 / parts.len() as u64,
            straggler_fuel,
            straggler_quota,
            ..*part
        };
        let parameters: Vec<_> = parts.iter().map(complete).collect();
        self.card.zero(&mut outbox, 0..COUNTERS_SIZE)?;
        let pool = &mut self.pools[index];
        // SAFETY: The pool describes its own memory. It is not shaped again, and no buffer is
        // dropped, until the launch has been waited for.
        let launch = unsafe { self.card.launch(&pool.kernel, &parameters) }?;
        self.in_flight.push_back(Flight {
            launch,
            pool: index,
            scheduler,
            outbox,
            slice,
            gear,
            is_fresh: pool.is_fresh,
        });
        self.gears.duty.charge(slice.as_secs_f64());
        (self.last_launched, pool.is_fresh) = (index, false);
        Ok(true)
    }

    /// The parts that share a slice. A GPU that has shifted down runs only one, each in its turn.
    fn parts(&mut self, index: usize, gear: Gear, restraint: Restraint) -> Vec<abi::hal_launch> {
        let pool = &self.pools[index];
        if restraint.notch > 0 {
            let parts = pool.parameters(&self.bounds, 1 << restraint.notch, pool.context_count);
            let parts: Vec<_> = parts.collect();
            self.gears.turns[index] += 1;
            return vec![parts[self.gears.turns[index] % parts.len()]];
        }
        let shifts = pool.parameters(&self.bounds, gear.shifts, pool.context_count / gear.shifts);
        let in_turns = |shift| {
            gear.resting_lanes()
                .map(move |resting_lanes| abi::hal_launch {
                    resting_lanes,
                    ..shift
                })
        };
        shifts.flat_map(in_turns).collect()
    }

    /// The fuel beyond which the launch gives jobs to the CPU, and how many at most.
    fn handover(&mut self, restraint: Restraint) -> Option<(u64, u32)> {
        let (batch, backlog) = (self.batch, self.batch.queue.backlog());
        let waiting: usize = self.pools.iter().map(|pool| pool.waiting()).sum();
        let period = restraint.shorten(SLICE).as_secs_f64() / restraint.throttle;
        let situation = Situation {
            running: self.pools.iter().map(|pool| pool.held).sum::<usize>() - waiting,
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
    }
}
