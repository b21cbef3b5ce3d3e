//! A PID controller that does not wind up.

use super::MovingAverage;
use std::ops::RangeInclusive;

/// The derivative is taken over about this many seconds, since readings are noisy.
const SMOOTHING: f64 = 0.3;

#[derive(Clone, Copy)]
pub(super) struct Gains {
    pub proportional: f64,
    pub integral: f64,
    pub derivative: f64,
}

#[derive(Default)]
pub(super) struct Pid {
    integral: f64,
    last_error: Option<f64>,
    slope: MovingAverage,
}

impl Pid {
    /// Moves the output from now on, without a jolt from the other terms.
    pub(super) fn nudge(&mut self, change: f64) {
        self.integral += change;
    }

    /// What `range` cuts off the output is taken off the integral too, so the output leaves a limit
    /// as soon as the error turns.
    pub(super) fn step(
        &mut self,
        error: f64,
        seconds: f64,
        gains: Gains,
        range: RangeInclusive<f64>,
    ) -> f64 {
        let last_error = self.last_error.replace(error);
        if let Some(last) = last_error.filter(|_| seconds > 0.0) {
            self.slope.add((error - last) / seconds, seconds, SMOOTHING);
        }
        self.integral += gains.integral * error * seconds;
        let wanted =
            self.integral + gains.proportional * error + gains.derivative * self.slope.mean();
        let output = wanted.clamp(*range.start(), *range.end());
        self.integral += output - wanted;
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_leaves_a_limit_as_soon_as_the_error_turns() {
        let gains = Gains {
            proportional: 0.1,
            integral: 1.0,
            derivative: 0.0,
        };
        let mut pid = Pid::default();
        let mut step = |error| pid.step(error, 0.1, gains, 0.0..=1.0);
        assert_eq!((0..1000).map(|_| step(1.0)).last(), Some(1.0));
        assert!((step(-1.0) - 0.7).abs() < 1e-9);
    }
}
