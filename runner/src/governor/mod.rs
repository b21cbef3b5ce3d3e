//! Tunes and limits a batch while it runs. A [`Dashboard`] shows the caller what happens, and a
//! [`Gear`] names one way for a GPU to run jobs.

// There are three controllers. They do no I/O, and elapsed time is an argument.
//
// | controller        | reads                      | sets                                    |
// |-------------------|----------------------------|-----------------------------------------|
// | `tuner`           | each launch's counters     | a GPU's gear                            |
// | `rate_controller` | the results that are ready | how fast jobs start and results leave   |
// | `protection`      | temperature and power      | how much of the time a GPU may work     |
//
// `saved_gears`, `pacer` and `sensors` connect them to the disk, to the batch and to NVML.

mod dashboard;
pub(crate) mod gear;
mod pacer;
mod pid;
mod power;
mod protection;
mod rate_controller;
pub(crate) mod saved_gears;
pub(crate) mod sensors;
mod tuner;

pub use dashboard::{Counters, Dashboard, GpuCounters, GpuReading, Reading};
pub use gear::Gear;
pub(crate) use pacer::Pacer;
pub use protection::Throttle;
pub(crate) use protection::{Duty, SensorValues};
pub(crate) use tuner::{Choices, Conditions, Sample, Tuner};

/// The rates that can be asked for, in jobs per second.
pub const RATES: std::ops::RangeInclusive<f64> = 0.001..=1e9;

/// An exponential moving average: a value that is `memory` seconds old has 37% of its weight left.
#[derive(Clone, Copy, Default)]
struct MovingAverage {
    sum: f64,
    weight: f64,
}

impl MovingAverage {
    fn add(&mut self, value: f64, seconds: f64, memory: f64) -> f64 {
        let kept = (-seconds / memory).exp();
        self.sum = self.sum * kept + value * (1.0 - kept);
        self.weight = self.weight * kept + (1.0 - kept);
        self.mean()
    }

    fn mean(self) -> f64 {
        self.sum / self.weight.max(f64::MIN_POSITIVE)
    }
}

/// Repeatable noise for the simulated devices.
#[cfg(test)]
struct Noise(fastrand::Rng);

#[cfg(test)]
impl Noise {
    fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// A factor within `spread` of 1.
    fn factor(&mut self, spread: f64) -> f64 {
        1.0 + spread * (2.0 * self.0.f64() - 1.0)
    }
}
