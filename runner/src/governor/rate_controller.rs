//! Holds a rate of results.
//!
//! A GPU finishes jobs in bursts, and long after it was given them. So results leave evenly from a
//! small reserve, and a PID loop keeps that filled by letting jobs start faster or slower than the
//! rate. A device that is given no jobs sleeps.

use super::MovingAverage;
use super::pid::{Gains, Pid};

/// The reserve is worth this many seconds, and no fewer than this many jobs.
const RESERVE_SECONDS: f64 = 0.5;
const RESERVE_JOBS: f64 = 2.0;
/// What exceeds this multiple of it leaves at once, as after the rate has been lowered.
const RESERVE_LIMIT: f64 = 6.0;

/// The rate is out of reach once two spans in a row, each of this many reserves, have fallen short.
const SPAN: f64 = 3.0;
const TOLERANCE: f64 = 0.05;

/// Where the jobs are.
#[derive(Clone, Copy)]
pub(super) struct JobCounts {
    /// Jobs that may start, and that no device has taken.
    pub permits: u64,
    pub in_flight: u64,
    pub reserve: u64,
    /// Whether every job has started.
    pub is_ending: bool,
}

/// What the batch may do after one step of the controller.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decision {
    /// How many more jobs may start, and how many results may leave.
    pub permits: u64,
    pub results: u64,
}

pub(super) struct RateController {
    pub rate: f64,
    /// The rate that is reached, while the one that was asked for is out of reach.
    pub shortfall: Option<f64>,
    pid: Pid,
    reserve: MovingAverage,
    /// The fractions of a permit and of a result that are due.
    permit_fraction: f64,
    result_fraction: f64,
    /// The seconds and results of the current span. There is none before the first result.
    span: Option<(f64, u64)>,
    short_spans: u32,
}

impl RateController {
    /// `reserve` results are ready.
    pub(super) fn new(rate: f64, reserve: u64) -> Self {
        Self {
            rate,
            shortfall: None,
            pid: Pid::default(),
            reserve: MovingAverage::default(),
            permit_fraction: (full_reserve(rate) - reserve as f64).max(0.0),
            result_fraction: 1.0,
            span: None,
            short_spans: 0,
        }
    }

    pub(super) fn step(&mut self, seconds: f64, counts: JobCounts) -> Decision {
        Decision {
            permits: self.permits_due(seconds, counts),
            results: self.release(seconds, counts),
        }
    }

    fn permits_due(&mut self, seconds: f64, counts: JobCounts) -> u64 {
        let full = full_reserve(self.rate);
        let horizon = full / self.rate;
        let reserve = self
            .reserve
            .add(counts.reserve as f64, seconds, horizon / 2.0);
        let error = (1.0 - reserve / full).max(-1.0);
        // By Little's law, this is how long a change takes to show. The longer, the gentler.
        let delay = counts.in_flight as f64 / self.rate;
        let response = 1.0 / (horizon + 2.0 * delay);
        // Permits that no device takes would only come back as a surge, so they do not pile up.
        let room = (full.ceil() - counts.permits as f64).max(0.0);
        let is_saturated = error > 0.0 && (room < full / 4.0 || self.span.is_none());
        let gains = Gains {
            proportional: horizon * response,
            integral: if is_saturated {
                0.0
            } else {
                horizon * response * response / 10.0
            },
            derivative: horizon * horizon * response / 10.0,
        };
        let trim = self
            .pid
            .step(error, seconds.min(horizon), gains, -1.0..=2.0);
        self.permit_fraction += self.rate * (1.0 + trim) * seconds;
        let permits = self.permit_fraction.floor();
        self.permit_fraction -= permits;
        permits.min(room) as u64
    }

    fn release(&mut self, seconds: f64, counts: JobCounts) -> u64 {
        let full = full_reserve(self.rate);
        self.result_fraction += self.rate * seconds;
        let due = (self.result_fraction as u64).min(counts.reserve);
        // Time that was lost is not made up for.
        self.result_fraction = (self.result_fraction - due as f64).min(1.0);
        let results = due.max(counts.reserve.saturating_sub((RESERVE_LIMIT * full) as u64));

        if counts.is_ending || (self.span.is_none() && results == 0) {
            return results;
        }
        let (time, count) = self.span.get_or_insert_default();
        (*time, *count) = (*time + seconds, *count + results);
        if *time * self.rate >= SPAN * full {
            let is_short = (*count + 1) as f64 <= (1.0 - TOLERANCE) * self.rate * *time;
            self.short_spans = if is_short { self.short_spans + 1 } else { 0 };
            self.shortfall = (self.short_spans >= 2).then_some(*count as f64 / *time);
            self.span = Some((0.0, 0));
        }
        results
    }
}

fn full_reserve(rate: f64) -> f64 {
    (rate * RESERVE_SECONDS).max(RESERVE_JOBS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::governor::Noise;
    use std::collections::VecDeque;

    const TICK: f64 = 0.01;

    /// A device that starts late, takes jobs in pulses, and finishes each pulse at once.
    #[derive(Clone, Copy, Debug)]
    struct SimulatedDevice {
        start_up: f64,
        pulse: f64,
        delay: f64,
        jitter: f64,
    }

    const CPU: SimulatedDevice = SimulatedDevice {
        start_up: 0.0,
        pulse: 0.0,
        delay: 0.002,
        jitter: 0.5,
    };
    const GPU: SimulatedDevice = SimulatedDevice {
        start_up: 0.6,
        pulse: 0.2,
        delay: 0.3,
        jitter: 0.3,
    };

    struct Tick {
        results: u64,
        counts: JobCounts,
        shortfall: Option<f64>,
    }

    /// `capacity` is in jobs per second, at a time.
    fn drive(
        device: SimulatedDevice,
        rate: f64,
        seconds: f64,
        capacity: impl Fn(f64) -> f64,
    ) -> Vec<Tick> {
        let (mut controller, mut noise) = (RateController::new(rate, 0), Noise::new(rate as u64));
        let mut counts = JobCounts {
            permits: 0,
            in_flight: 0,
            reserve: 0,
            is_ending: false,
        };
        let (mut running, mut next_pulse, mut room) = (VecDeque::new(), device.start_up, 0.0);
        let tick = |index| {
            let now = index as f64 * TICK;
            let decision = controller.step(TICK, counts);
            counts.permits += decision.permits;
            counts.reserve -= decision.results;
            room = f64::min(room, 1.0 + capacity(now) * device.pulse) + capacity(now) * TICK;
            if now >= next_pulse {
                let jobs = counts.permits.min(room as u64);
                running.push_back((now + device.delay * noise.factor(device.jitter), jobs));
                (counts.permits, counts.in_flight) =
                    (counts.permits - jobs, counts.in_flight + jobs);
                (next_pulse, room) = (now + device.pulse, room - jobs as f64);
            }
            while let Some(&(_, jobs)) = running.front().filter(|(end, _)| *end <= now) {
                running.pop_front();
                (counts.in_flight, counts.reserve) =
                    (counts.in_flight - jobs, counts.reserve + jobs);
            }
            Tick {
                results: decision.results,
                counts,
                shortfall: controller.shortfall,
            }
        };
        (0..(seconds / TICK) as usize).map(tick).collect()
    }

    #[track_caller]
    fn assert_holds(ticks: &[Tick], from: f64, rate: f64, span: f64) {
        for some in ticks[(from / TICK) as usize..].chunks_exact((span / TICK) as usize) {
            let found = some.iter().map(|tick| tick.results).sum::<u64>() as f64 / span;
            assert!((found / rate - 1.0).abs() <= 0.05, "{found} for {rate}");
        }
    }

    #[test]
    fn every_second_after_the_second_is_within_five_percent() {
        // This one's first results take 2 s.
        let slow = SimulatedDevice { delay: 1.1, ..GPU };
        for (device, from) in [(CPU, 2.0), (GPU, 2.0), (slow, 3.0)] {
            for rate in [25.0, 1000.0, 800_000.0] {
                for headroom in [1.3, 1000.0] {
                    let ticks = drive(device, rate, 30.0, |_| headroom * rate);
                    assert_holds(&ticks, from, rate, 1.0);
                    assert!(ticks.iter().all(|tick| tick.shortfall.is_none()));
                }
            }
        }
    }

    #[test]
    fn rare_and_long_jobs_keep_the_rate_too() {
        let long = SimulatedDevice {
            delay: 10.0,
            jitter: 0.1,
            ..CPU
        };
        for (device, rate) in [(CPU, 0.5), (long, 0.5), (long, 100.0)] {
            let ticks = drive(device, rate, 400.0, |_| 1000.0);
            assert_holds(&ticks, 15.0, rate, 50.0);
            assert!(ticks.iter().all(|tick| tick.shortfall.is_none()));
        }
    }

    #[test]
    fn the_devices_do_no_more_than_the_rate_needs() {
        for device in [CPU, GPU] {
            let ticks = drive(device, 1000.0, 60.0, |_| 1e9);
            let ahead = ticks[1000..].iter().map(|tick| tick.counts.reserve);
            assert!(ahead.max() < Some(900));
        }
    }

    #[test]
    fn a_rate_out_of_reach_is_reported_and_leaves_no_surge() {
        for device in [CPU, GPU] {
            let capacity = |now| if now < 60.0 { 400.0 } else { 1e6 };
            let ticks = drive(device, 1000.0, 80.0, capacity);
            for tick in &ticks[500..6000] {
                assert!(
                    tick.shortfall
                        .is_some_and(|rate| (300.0..500.0).contains(&rate))
                );
            }
            assert_holds(&ticks, 61.0, 1000.0, 1.0);
            assert!(ticks.iter().all(|tick| tick.counts.reserve < 1500));
            assert!(ticks[6400..].iter().all(|tick| tick.shortfall.is_none()));
        }
    }

    #[test]
    fn a_short_stall_does_not_show() {
        let capacity = |now| {
            if (10.0..10.3).contains(&now) {
                0.0
            } else {
                5000.0
            }
        };
        assert_holds(&drive(CPU, 1000.0, 20.0, capacity), 2.0, 1000.0, 0.1);
    }
}
