//! Keeps a GPU under a temperature and a power, by giving it less to do.
//!
//! The throttle is the share of the time in which it works. When that has reached its floor, the
//! throttle goes up a level, and each launch runs half as many of the contexts.

use super::pid::{Gains, Pid};
use super::power::PowerMeter;
use std::time::Duration;

/// The loops work on the throttle's logarithm. The error of the one for power is a share of the
/// limit, so its gain is about 1 at most on any device, which keeps it stable behind NVML's mean
/// over a second. The error is linear in the power, so it is the mean power that is held.
const POWER: Gains = Gains {
    proportional: 0.7,
    integral: 1.8,
    derivative: 0.0,
};
/// For each degree. The sensor counts whole ones, so the loop aims half of one below the limit.
const HEAT: Gains = Gains {
    proportional: 0.15,
    integral: 0.025,
    derivative: 0.01,
};

/// A device that warms up quickly is throttled from this many degrees below the limit on.
const APPROACH: f64 = 6.0;
/// A throttled chip cools by some degrees in every pause. The loop follows the peaks, which sink by
/// this many degrees in a second.
const PEAK_DECAY: f64 = 1.0;

/// A batch opens at this throttle, since the first readings are those of an idle device.
const OPENING: f64 = 0.4;
const FLOOR: f64 = 0.08;
/// A loop that is not in charge stays this far above the throttle, ready to take over.
const STANDBY: f64 = 0.4;

/// Each level halves the contexts that a launch runs.
const LEVELS: u32 = 5;
/// The contexts are halved after this many seconds over a limit with the throttle at its floor. They
/// are doubled only after longer within the limits, and if the throttle can afford twice the load.
const HALVE_AFTER: f64 = 1.0;
const DOUBLE_AFTER: f64 = 2.0;
const SHARE_FOR_DOUBLING: f64 = 4.0 * FLOOR;

/// A throttled GPU works once in about this time. Sensors sample at 100 ms, so it is not that.
const PERIOD: Duration = Duration::from_millis(70);
const SHORTEST_SLICE: Duration = Duration::from_millis(8);

/// Readings, or their limits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SensorValues {
    pub celsius: Option<f64>,
    pub watts: Option<f64>,
}

/// How far a GPU is held back to keep it under its limits of temperature and power.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Throttle {
    /// The share of the time in which it may work.
    pub share: f64,
    /// Each level above 0 halves the contexts that a launch runs.
    pub level: u32,
}

impl Throttle {
    pub(crate) const NONE: Self = Self {
        share: 1.0,
        level: 0,
    };

    pub(crate) fn shorten(self, slice: Duration) -> Duration {
        PERIOD.mul_f64(self.share).clamp(SHORTEST_SLICE, slice)
    }
}

pub(super) struct Protection {
    limits: SensorValues,
    pub throttle: Throttle,
    power: Pid,
    meter: PowerMeter,
    heat: Pid,
    peak: f64,
    /// For how many seconds fewer contexts, and more, have been called for.
    strained: f64,
    relaxed: f64,
}

impl Protection {
    pub(super) fn new(limits: SensorValues) -> Self {
        let mut power = Pid::default();
        power.nudge(OPENING.ln());
        Self {
            limits,
            throttle: Throttle {
                share: limits.watts.map_or(1.0, |_| OPENING),
                level: 0,
            },
            power,
            meter: PowerMeter::default(),
            heat: Pid::default(),
            peak: 0.0,
            strained: 0.0,
            relaxed: 0.0,
        }
    }

    /// Whether the device stays over a limit with next to no work from this batch.
    pub(super) fn is_powerless(&self) -> bool {
        self.throttle.level == LEVELS && self.strained >= 3.0 * HALVE_AFTER
    }

    /// Without a reading for every limit, the throttle stays as it is.
    pub(super) fn step(&mut self, seconds: f64, now: SensorValues) -> Option<Throttle> {
        let Throttle { share, level } = self.throttle;
        let range = FLOOR.ln()..=share.ln() + STANDBY;
        let (mut opening, mut is_over) = (0.0_f64, false);
        if let Some(limit) = self.limits.watts {
            let error = 1.0 - self.meter.add(now.watts? / limit, seconds);
            let gains = Gains {
                proportional: POWER.proportional / self.meter.slowdown(),
                integral: POWER.integral / self.meter.slowdown(),
                ..POWER
            };
            // Power follows the throttle at once, so its rise towards the limit needs no answer.
            let most = range.end().min(0.0) + gains.proportional * error.max(0.0);
            let range = *range.start()..=most;
            opening = opening.min(self.power.step(error, seconds, gains, range));
            is_over |= error < 0.0;
        }
        if let Some(limit) = self.limits.celsius {
            self.peak = now.celsius?.max(self.peak - PEAK_DECAY * seconds);
            let error = limit - self.peak;
            let most = range.end() + HEAT.proportional * (error - APPROACH).max(0.0);
            let range = *range.start()..=most;
            opening = opening.min(self.heat.step(error - 0.5, seconds, HEAT, range));
            is_over |= error < 0.0;
        }
        let mut share = opening.exp();
        let lasting = |time: f64, holds: bool| if holds { time + seconds } else { 0.0 };
        self.strained = lasting(self.strained, is_over && share < 1.1 * FLOOR);
        self.relaxed = lasting(self.relaxed, !is_over && share >= SHARE_FOR_DOUBLING);
        if self.strained >= HALVE_AFTER && level < LEVELS {
            (self.throttle.level, self.strained) = (level + 1, 0.0);
        } else if self.relaxed >= DOUBLE_AFTER && level > 0 {
            (self.throttle.level, self.relaxed) = (level - 1, 0.0);
            share /= 2.0;
            self.power.nudge(0.5_f64.ln());
            self.heat.nudge(0.5_f64.ln());
        }
        self.throttle.share = share;
        Some(self.throttle)
    }
}

/// Turns a throttle into pauses between launches.
#[derive(Default)]
pub(crate) struct Duty {
    /// The seconds of work that the GPU has not yet rested for.
    debt: f64,
}

impl Duty {
    /// Lets time pass, and says whether a launch may start.
    pub(crate) fn allows(&mut self, passed: Duration, share: f64) -> bool {
        let slack = SHORTEST_SLICE.as_secs_f64() * share;
        self.debt = match share {
            1.0.. => 0.0,
            _ => (self.debt - passed.as_secs_f64() * share).max(-slack),
        };
        self.debt <= 0.0
    }

    /// A launch is charged its slice when it starts, and the difference when it has ended.
    pub(crate) fn charge(&mut self, seconds: f64) {
        self.debt += seconds;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::governor::Noise;
    use std::collections::VecDeque;

    const TICK: f64 = 0.1;

    #[derive(Clone, Copy, Debug)]
    struct SimulatedDevice {
        idle: f64,
        /// The watts that the batch adds at full throttle.
        load: f64,
        /// The degrees for each watt, and the seconds that the heat sink takes.
        resistance: f64,
        inertia: f64,
        /// The degrees by which a reading depends on whether it meets a launch or a pause.
        ripple: f64,
        /// Whether it reports the power of the moment, and not the mean of the last second.
        is_instantaneous: bool,
    }

    const SERVER: SimulatedDevice = SimulatedDevice {
        idle: 115.0,
        load: 300.0,
        resistance: 0.09,
        inertia: 8.0,
        ripple: 0.0,
        is_instantaneous: false,
    };
    const DESKTOP: SimulatedDevice = SimulatedDevice {
        idle: 25.0,
        load: 275.0,
        resistance: 0.2,
        inertia: 40.0,
        ripple: 0.0,
        is_instantaneous: false,
    };

    struct Tick {
        watts: f64,
        celsius: f64,
        throttle: Throttle,
        is_powerless: bool,
    }

    /// The sensors are late, noisy and coarse. `others` are the watts of other programs at a time.
    fn drive(
        device: SimulatedDevice,
        limits: SensorValues,
        seconds: f64,
        others: impl Fn(f64) -> f64,
    ) -> Vec<Tick> {
        let (mut protection, mut noise) = (Protection::new(limits), Noise::new(1));
        let mut second = VecDeque::from([device.idle; 11]);
        let mut sink = 0.75 * device.resistance * device.idle;
        let tick = |index| {
            let throttle = protection.throttle;
            let load = throttle.share * 0.6_f64.powi(throttle.level as i32);
            let watts =
                device.idle + device.load * load * noise.factor(0.2) + others(index as f64 * TICK);
            second.pop_front();
            second.push_back(watts);
            let mean = second.iter().take(10).sum::<f64>() / 10.0;
            // A quarter of the rise is the chip's own, which follows at once.
            sink += (0.75 * device.resistance * watts - sink) * TICK / device.inertia;
            let ripple = device.ripple * (1.0 - throttle.share) * (noise.factor(1.0) - 1.0);
            let celsius = (28.0 + sink + 0.25 * device.resistance * mean + ripple).round();
            let meets_launch = device.is_instantaneous && noise.0.f64() < throttle.share;
            let reading = match device.is_instantaneous {
                true => device.idle + f64::from(meets_launch) * device.load * load / throttle.share,
                false => mean,
            };
            let now = SensorValues {
                celsius: Some(celsius),
                watts: Some(reading),
            };
            protection.step(TICK, now);
            Tick {
                watts: mean,
                celsius,
                throttle,
                is_powerless: protection.is_powerless(),
            }
        };
        (0..(seconds / TICK) as usize).map(tick).collect()
    }

    fn limits(celsius: Option<f64>, watts: Option<f64>) -> SensorValues {
        SensorValues { celsius, watts }
    }

    #[track_caller]
    fn assert_draws(ticks: &[Tick], cap: f64) {
        for some in ticks.chunks_exact(20) {
            let mean = some.iter().map(|tick| tick.watts).sum::<f64>() / 20.0;
            assert!((mean / cap - 1.0).abs() < 0.05, "{mean} W for {cap} W");
        }
    }

    #[test]
    fn a_power_cap_is_held_within_five_percent() {
        for device in [SERVER, DESKTOP] {
            for share in [0.15, 0.3, 0.6, 0.9] {
                let cap = device.idle + share * device.load;
                let ticks = drive(device, limits(Some(95.0), Some(cap)), 60.0, |_| 0.0);
                assert_draws(&ticks[40..], cap);
            }
        }
    }

    #[test]
    fn a_device_that_reports_the_power_of_the_moment_is_held_in_the_mean() {
        for device in [SERVER, DESKTOP] {
            let device = SimulatedDevice {
                is_instantaneous: true,
                ..device
            };
            for share in [0.15, 0.3, 0.6, 0.9] {
                let cap = device.idle + share * device.load;
                let ticks = drive(device, limits(None, Some(cap)), 300.0, |_| 0.0);
                let mean = ticks.iter().map(|tick| tick.watts).sum::<f64>() / ticks.len() as f64;
                assert!((mean / cap - 1.0).abs() < 0.05, "{mean} W for {cap} W");
            }
        }
    }

    #[test]
    fn a_temperature_is_held_without_giving_up_more_than_it_needs() {
        for (device, limit) in [
            (SERVER, 50.0),
            (SERVER, 60.0),
            (DESKTOP, 55.0),
            (DESKTOP, 75.0),
        ] {
            for cap in [None, Some(device.idle + 0.9 * device.load)] {
                let ticks = drive(device, limits(Some(limit), cap), 300.0, |_| 0.0);
                let hottest = ticks.iter().map(|tick| tick.celsius).fold(0.0, f64::max);
                assert!(
                    hottest <= limit + 1.0,
                    "{hottest} for {limit} on {device:?}"
                );
                assert!(ticks[2000..].iter().all(|tick| tick.celsius >= limit - 2.0));
            }
        }
    }

    #[test]
    fn it_is_the_peaks_of_a_rippling_temperature_that_are_held() {
        let device = SimulatedDevice {
            ripple: 5.0,
            ..SERVER
        };
        let ticks = drive(device, limits(Some(52.0), None), 300.0, |_| 0.0);
        for some in ticks[600..].chunks(50) {
            let peak = some.iter().map(|tick| tick.celsius).fold(0.0, f64::max);
            assert!((51.0..=53.0).contains(&peak), "{peak}");
        }
    }

    #[test]
    fn limits_that_are_far_away_cost_nothing() {
        let ticks = drive(SERVER, limits(Some(85.0), Some(500.0)), 60.0, |_| 0.0);
        assert!(
            ticks[15..]
                .iter()
                .all(|tick| tick.throttle == Throttle::NONE)
        );
    }

    #[test]
    fn it_cuts_the_time_then_the_contexts_and_recovers() {
        let others = |now| {
            if (20.0..80.0).contains(&now) {
                325.0
            } else {
                0.0
            }
        };
        let ticks = drive(SERVER, limits(None, Some(450.0)), 120.0, others);
        let down = ticks
            .iter()
            .position(|tick| tick.throttle.level > 0)
            .unwrap();
        assert!(down > 200 && ticks[down].throttle.share < 1.1 * FLOOR);
        assert_draws(&ticks[300..800], 450.0);
        assert!(
            ticks[1000..]
                .iter()
                .all(|tick| tick.throttle == Throttle::NONE)
        );
        assert!(ticks.iter().all(|tick| !tick.is_powerless));
    }

    #[test]
    fn it_does_not_hunt_between_levels() {
        for extra in [5.0, 10.0, 15.0, 22.0, 25.0, 28.0] {
            let ticks = drive(
                SERVER,
                limits(None, Some(SERVER.idle + extra)),
                600.0,
                |_| 0.0,
            );
            let levels = ticks
                .windows(2)
                .map(|pair| [0, 1].map(|at| pair[at].throttle.level));
            assert!(levels.filter(|[before, after]| after < before).count() <= 1);
        }
    }

    #[test]
    fn a_cap_below_the_idle_draw_is_reported_and_the_batch_crawls_on() {
        let ticks = drive(SERVER, limits(None, Some(80.0)), 20.0, |_| 0.0);
        let last = ticks.last().unwrap();
        assert!(last.is_powerless && last.throttle.share > 0.0);
    }

    #[test]
    fn a_missing_reading_changes_nothing() {
        let mut protection = Protection::new(limits(None, Some(200.0)));
        assert_eq!(protection.step(TICK, limits(Some(40.0), None)), None);
        assert_eq!(protection.throttle.share, OPENING);
    }

    #[test]
    fn launches_that_overrun_still_keep_to_the_throttle() {
        for share in [FLOOR, 0.5, 0.95] {
            let (mut duty, mut busy) = (Duty::default(), 0.0);
            let slice = Throttle { share, level: 0 }.shorten(Duration::from_millis(50));
            for _ in 0..20_000 {
                if duty.allows(Duration::from_millis(5), share) {
                    busy += 1.4 * slice.as_secs_f64();
                    duty.charge(1.4 * slice.as_secs_f64());
                }
            }
            assert!((busy / 100.0 / share - 1.0).abs() < 0.01);
        }
    }
}
