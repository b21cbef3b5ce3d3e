//! Chooses the stretch of a run that the dyno measures.
//!
//! A GPU finishes its jobs in waves, so a short stretch may deliver far more or fewer results than
//! its work accounts for. A stretch therefore ends when the fuel of its results equals the fuel
//! that the devices used in it.

/// The two amounts of fuel may differ by this share.
const TOLERANCE: f64 = 0.03;
const LEAST_JOBS: u64 = 20;
/// Jobs that run twice keep the amounts apart. So a stretch also ends after this many of its times,
/// or this many times the wait for the first result, which is about a wave.
const PATIENCE: [f64; 2] = [4.0, 1.5];

/// A run's totals when some results arrive.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub seconds: f64,
    pub jobs: u64,
    pub fuel_burnt: f64,
    pub fuel_of_results: f64,
}

#[derive(Debug, PartialEq)]
pub(super) enum Edge {
    Start,
    End,
}

pub(super) struct Stretch {
    /// The seconds that a run settles after its first result, and the least that are then measured.
    time: f64,
    first_result: Option<f64>,
    start: Option<Totals>,
}

impl Stretch {
    pub(super) fn new(time: f64) -> Self {
        Self {
            time,
            first_result: None,
            start: None,
        }
    }

    pub(super) fn note(&mut self, now: Totals) -> Option<Edge> {
        let first_result = *self.first_result.get_or_insert(now.seconds);
        let Some(start) = self.start else {
            self.start = (now.seconds - first_result >= self.time).then_some(now);
            return self.start.map(|_| Edge::Start);
        };
        let seconds = now.seconds - start.seconds;
        let burnt = now.fuel_burnt - start.fuel_burnt;
        let excess = now.fuel_of_results - start.fuel_of_results - burnt;
        let is_fair = excess.abs() <= TOLERANCE * burnt && now.jobs - start.jobs >= LEAST_JOBS;
        let patience = f64::max(PATIENCE[0] * self.time, PATIENCE[1] * first_result);
        (seconds >= self.time && is_fair || seconds >= patience).then_some(Edge::End)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: f64 = 10_000.0;

    /// The seconds and the rate that are measured, if each wave's results come in its last fifth.
    fn measure(wave: f64, fuel_per_result: f64) -> (f64, f64) {
        let (mut stretch, mut start, mut jobs) = (Stretch::new(2.0), Totals::default(), 0);
        for launch in 1..10_000 {
            let seconds = 0.05 * f64::from(launch);
            let waves = seconds / wave;
            let finished = waves.floor() + (5.0 * waves.fract() - 4.0).max(0.0);
            let before = std::mem::replace(&mut jobs, (finished * wave * RATE) as u64);
            let now = Totals {
                seconds,
                jobs,
                fuel_burnt: seconds * RATE * fuel_per_result,
                fuel_of_results: jobs as f64,
            };
            match (jobs > before).then(|| stretch.note(now)).flatten() {
                Some(Edge::Start) => start = now,
                Some(Edge::End) => {
                    let seconds = seconds - start.seconds;
                    return (seconds, (jobs - start.jobs) as f64 / seconds);
                }
                None => {}
            }
        }
        panic!("waves of {wave} s are measured for ever");
    }

    #[test]
    fn waves_of_any_length_give_the_true_rate() {
        for wave in [0.01, 0.3, 1.1, 1.7, 3.0, 8.0, 25.0, 60.0] {
            let (seconds, rate) = measure(wave, 1.0);
            assert!((rate / RATE - 1.0).abs() < 0.031, "{rate} with {wave} s");
            assert!(seconds < 2.1 + 2.0 * wave, "{seconds} s with {wave} s");
        }
    }

    #[test]
    fn wasted_fuel_only_makes_the_stretch_longer() {
        let (seconds, rate) = measure(0.3, 1.5);
        assert!((8.0..8.4).contains(&seconds), "{seconds}");
        assert!((rate / RATE - 1.0).abs() < 0.03, "{rate}");
    }
}
