//! What the host tells the jobs of running waves: to pause, or to give up.

use super::arena::Arena;
use crate::batch::Batch;
use crate::gpu::device::{GpuDevice, Result};
use crate::{Processor, abi};
use std::time::Duration;

/// A throttled GPU works once in this time. Sensors sample at 100 ms, so it is not that.
const PERIOD: Duration = Duration::from_millis(70);

#[derive(Default)]
pub(super) struct Orders {
    /// The fuel beyond which jobs are given back, until the GPU has given back so many in all.
    stragglers: Option<(u64, u32)>,
    is_paused: bool,
    /// What the GPU has been told, if that is known.
    sent: Option<abi::hal_calls_orders>,
}

impl Orders {
    /// Every job gives up at once.
    pub(super) fn recalling() -> Self {
        Self {
            stragglers: Some((0, u32::MAX)),
            ..Self::default()
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// `threshold` is the fuel and the number of jobs, and `so_far` what the GPU has given back already.
    pub(super) fn give_back(&mut self, threshold: Option<(u64, u32)>, so_far: u32) {
        self.stragglers = threshold.map(|(fuel, count)| (fuel, so_far.saturating_add(count)));
    }

    /// Pauses the jobs for the part of each period in which the GPU must rest.
    pub(super) fn follow_throttle(&mut self, batch: &Batch, device: Processor) {
        let throttle = batch.dashboard.update_gpu(device, |gpu| gpu.throttle);
        let share = throttle.share / f64::from(1 << throttle.level);
        self.is_paused = batch.started.elapsed().div_duration_f64(PERIOD).fract() >= share;
    }

    pub(super) fn send(&mut self, device: &dyn GpuDevice, arena: &mut Arena) -> Result<()> {
        let (straggler_fuel, straggler_quota) = self.stragglers.unwrap_or((u64::MAX, 0));
        let orders = abi::hal_calls_orders {
            attention_fuel: if self.is_paused { 0 } else { straggler_fuel },
            straggler_fuel,
            straggler_quota,
            paused: self.is_paused.into(),
        };
        let bytes = bytemuck::bytes_of(&orders);
        if self
            .sent
            .replace(orders)
            .is_none_or(|sent| bytemuck::bytes_of(&sent) != bytes)
        {
            device.write(&mut arena.orders, 0, bytes)?;
        }
        Ok(())
    }
}
