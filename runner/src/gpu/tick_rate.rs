//! Keeps a launch near its slice on a device without a clock, whose ticks count work instead.

use std::time::Duration;

/// Ticks per nanosecond: the first guess, which is low for any device, and the bounds.
const FIRST: f64 = 0.002;
const LEAST: f64 = 1e-6;
const MOST: f64 = 10.0;

#[derive(Clone, Copy)]
pub(super) struct TickRate(f64);

impl Default for TickRate {
    fn default() -> Self {
        Self(FIRST)
    }
}

impl TickRate {
    pub(super) fn ticks(self, nanoseconds: u64) -> u64 {
        (nanoseconds as f64 * self.0).ceil() as u64
    }

    /// Takes in a launch that was allowed so many ticks. One that ran out of jobs early, and in time,
    /// says nothing of a full one. The tick rate rises by steps, and falls at once.
    pub(super) fn note(&mut self, allowed: u64, ticks: u64, duration: Duration) {
        let tick_rate = ticks.max(allowed) as f64 / duration.as_nanos().max(1) as f64;
        let limit = if ticks >= allowed { 2.0 } else { 1.0 } * self.0;
        self.0 = tick_rate.min(limit).clamp(LEAST, MOST);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLICE: u64 = 50_000_000;

    /// The milliseconds of a launch on a device of this tick rate, with jobs for a share of its
    /// ticks.
    fn launch(tick_rate: &mut TickRate, device: f64, share: f64) -> u128 {
        let allowed = tick_rate.ticks(SLICE);
        let ticks = allowed as f64 * share;
        let duration = Duration::from_nanos((ticks / device).round() as u64);
        tick_rate.note(allowed, ticks as u64, duration);
        (duration.as_micros() + 500) / 1000
    }

    #[test]
    fn launches_settle_at_the_slice_on_any_device() {
        for device in [1e-4, 0.01, 3.0] {
            let mut tick_rate = TickRate::default();
            let times: Vec<_> = (0..16)
                .map(|_| launch(&mut tick_rate, device, 1.0))
                .collect();
            assert!(times[1..].iter().all(|&time| time <= 50), "{times:?}");
            assert_eq!(times[15], 50);
        }
    }

    #[test]
    fn idle_launches_do_not_lengthen_the_next() {
        let mut tick_rate = TickRate(0.01);
        (0..100).for_each(|_| _ = launch(&mut tick_rate, 1.0, 0.01));
        assert_eq!(launch(&mut tick_rate, 0.01, 1.0), 50);
    }
}
