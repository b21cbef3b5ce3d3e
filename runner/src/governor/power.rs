//! Turns a GPU's power readings into something that a controller can follow.
//!
//! Most GPUs report their mean power over the last second. The A100 and older ones report that of
//! the moment, so under a throttle their readings jump between idle and full load. The more the
//! readings jump, the longer they are averaged, and the more slowly the controller must react.

use super::MovingAverage;

/// The seconds over which the size of the jumps is averaged.
const NOISE_MEMORY: f64 = 3.0;
/// The slowdown for jumps as large as the limit, and the most that there is.
const SLOWDOWN_PER_NOISE: f64 = 9.0;
const MOST_SLOWDOWN: f64 = 6.0;
/// The seconds of averaging for each unit of slowdown beyond the first.
const MEMORY_PER_SLOWDOWN: f64 = 0.15;

#[derive(Default)]
pub(super) struct PowerMeter {
    /// The last two readings, the newer first.
    last: [Option<f64>; 2],
    noise: MovingAverage,
    mean: MovingAverage,
}

impl PowerMeter {
    /// Takes a reading, as a share of the limit, and returns the recent mean.
    pub(super) fn add(&mut self, reading: f64, seconds: f64) -> f64 {
        // A steady rise or fall is no noise, so this measures the distance from a straight line.
        let jump = match self.last {
            [Some(newer), Some(older)] => (reading - 2.0 * newer + older).abs(),
            _ => 0.0,
        };
        self.last = [Some(reading), self.last[0]];
        self.noise.add(jump, seconds, NOISE_MEMORY);
        let memory = MEMORY_PER_SLOWDOWN * (self.slowdown() - 1.0);
        self.mean
            .add(reading, seconds, memory.max(f64::MIN_POSITIVE))
    }

    /// What the controller's gains must be divided by. It is 1 for smooth readings.
    pub(super) fn slowdown(&self) -> f64 {
        (SLOWDOWN_PER_NOISE * self.noise.mean()).clamp(1.0, MOST_SLOWDOWN)
    }
}
