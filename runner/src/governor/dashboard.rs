//! The live counters of a batch, and the rates that follow from two snapshots of them.

use super::protection::SensorValues;
use super::{Gear, RATES, Throttle};
use crate::Processor;
use crate::threads::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

/// Shows one batch to another thread while it runs, and lets that change its rate.
#[derive(Debug, Default)]
pub struct Dashboard {
    counters: Mutex<Counters>,
    rate: Mutex<Option<f64>>,
    notices: Mutex<Vec<String>>,
}

/// A snapshot of what a batch has done so far. [`Self::since`] turns two of them into rates.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Counters {
    taken: Option<Instant>,
    /// The results that have been delivered.
    pub jobs: u64,
    /// Whether the devices are too slow for the rate that was asked for.
    pub is_out_of_reach: bool,
    pub(crate) cpu_fuel: u64,
    /// The seconds that the average core has worked.
    pub(crate) cpu_busy: f64,
    pub gpus: BTreeMap<Processor, GpuCounters>,
}

/// One GPU's part of the [`Counters`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuCounters {
    /// There is none until the GPU has started.
    pub gear: Option<Gear>,
    /// How often the tuner has tried another gear, and how often it has kept one.
    pub trials: u64,
    pub gear_changes: u64,
    pub throttle: Throttle,
    /// The latest temperature, and the highest so far.
    pub celsius: Option<f64>,
    pub hottest: Option<f64>,
    pub(crate) fuel: u64,
    /// The seconds of its launches, and the same weighted by the share of contexts that had a job.
    pub(crate) busy: f64,
    pub(crate) occupied: f64,
    /// The segments that lanes have run, and that warps have.
    pub(crate) segments: [u64; 2],
    /// The integrals of power and of utilisation, each with the seconds that it covers.
    joules: [f64; 2],
    used: [f64; 2],
}

/// The mean rates between two snapshots of the [`Counters`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    pub jobs_per_second: f64,
    pub fuel_per_second: f64,
    /// The share of the time in which the cores worked.
    pub cpu_throttle: f64,
    pub gpus: BTreeMap<Processor, GpuReading>,
}

/// One GPU's part of a [`Reading`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GpuReading {
    /// The share of the time in which it worked on this batch, and on anything.
    pub busy: f64,
    pub utilisation: Option<f64>,
    /// The share of its contexts that worked, on average. Under a rate this can be small while
    /// `busy` is 1.
    pub throttle: f64,
    /// The mean number of lanes that were active in a warp.
    pub lanes: Option<f64>,
    pub watts: Option<f64>,
}

impl Dashboard {
    /// A snapshot of the counters as they are now.
    pub fn counters(&self) -> Counters {
        Counters {
            taken: Some(Instant::now()),
            ..lock(&self.counters).clone()
        }
    }

    /// The jobs per second that the batch is asked to hold.
    pub fn rate(&self) -> Option<f64> {
        *lock(&self.rate)
    }

    /// Changes the rate, to the nearest one within [`RATES`]. `None` means as fast as possible.
    pub fn set_rate(&self, rate: Option<f64>) {
        *lock(&self.rate) = rate.map(|rate| rate.clamp(*RATES.start(), *RATES.end()));
    }

    /// What a user should know now. Whatever is not taken ends in the batch's statistics.
    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notices))
    }

    pub(crate) fn notify(&self, notice: String) {
        lock(&self.notices).push(notice);
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut lock(&self.counters));
    }

    pub(crate) fn update_gpu<Value>(
        &self,
        device: Processor,
        change: impl FnOnce(&mut GpuCounters) -> Value,
    ) -> Value {
        change(lock(&self.counters).gpus.entry(device).or_default())
    }
}

impl Counters {
    /// The time between two snapshots.
    pub fn seconds_since(&self, earlier: &Self) -> f64 {
        let times = self.taken.zip(earlier.taken);
        times.map_or(0.0, |(now, then)| (now - then).as_secs_f64())
    }

    /// The mean rates since an earlier snapshot of the same batch.
    pub fn since(&self, earlier: &Self) -> Reading {
        let seconds = self.seconds_since(earlier).max(f64::MIN_POSITIVE);
        let (mut fuel, mut gpus) = (self.cpu_fuel - earlier.cpu_fuel, BTreeMap::new());
        for (&device, now) in &self.gpus {
            let then = earlier.gpus.get(&device).cloned().unwrap_or_default();
            let segments = |gpu: &GpuCounters| gpu.segments.map(|count| count as f64);
            fuel += now.fuel - then.fuel;
            let reading = GpuReading {
                busy: ((now.busy - then.busy) / seconds).min(1.0),
                throttle: ((now.occupied - then.occupied) / seconds).min(1.0),
                utilisation: mean(now.used, then.used),
                lanes: mean(segments(now), segments(&then)),
                watts: mean(now.joules, then.joules),
            };
            gpus.insert(device, reading);
        }
        Reading {
            jobs_per_second: (self.jobs - earlier.jobs) as f64 / seconds,
            fuel_per_second: fuel as f64 / seconds,
            cpu_throttle: ((self.cpu_busy - earlier.cpu_busy) / seconds).min(1.0),
            gpus,
        }
    }
}

impl Default for GpuCounters {
    fn default() -> Self {
        Self {
            gear: None,
            trials: 0,
            gear_changes: 0,
            throttle: Throttle::NONE,
            celsius: None,
            hottest: None,
            fuel: 0,
            busy: 0.0,
            occupied: 0.0,
            segments: [0; 2],
            joules: [0.0; 2],
            used: [0.0; 2],
        }
    }
}

impl GpuCounters {
    pub(super) fn sense(&mut self, seconds: f64, now: SensorValues, utilisation: Option<f64>) {
        self.celsius = now.celsius;
        self.hottest = now.celsius.into_iter().chain(self.hottest).reduce(f64::max);
        for (value, [sum, time]) in [(now.watts, &mut self.joules), (utilisation, &mut self.used)] {
            if let Some(value) = value {
                (*sum, *time) = (*sum + value * seconds, *time + seconds);
            }
        }
    }
}

/// The weighted mean between two snapshots, each of which is a sum and its total weight.
fn mean(now: [f64; 2], then: [f64; 2]) -> Option<f64> {
    (now[1] > then[1]).then(|| (now[0] - then[0]) / (now[1] - then[1]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_reading_is_the_growth_of_the_counters() {
        let earlier = Dashboard::default().counters();
        let mut gpu = GpuCounters {
            fuel: 700,
            busy: 0.5,
            occupied: 0.25,
            segments: [240, 10],
            ..Default::default()
        };
        for (seconds, watts, celsius) in [(1.5, 100.0, 60.0), (0.5, 300.0, 50.0)] {
            let (watts, celsius) = (Some(watts), Some(celsius));
            gpu.sense(seconds, SensorValues { celsius, watts }, None);
        }
        assert_eq!((gpu.celsius, gpu.hottest), (Some(50.0), Some(60.0)));
        let now = Counters {
            taken: earlier.taken.map(|then| then + Duration::from_secs(2)),
            jobs: 50,
            cpu_fuel: 100,
            gpus: [(Processor::Cuda(0), gpu)].into(),
            ..Default::default()
        };
        let reading = now.since(&earlier);
        let gpu = reading.gpus[&Processor::Cuda(0)];
        assert_eq!(
            (reading.jobs_per_second, reading.fuel_per_second),
            (25.0, 400.0)
        );
        assert_eq!((gpu.busy, gpu.throttle), (0.25, 0.125));
        assert_eq!(gpu.lanes, Some(24.0));
        assert_eq!((gpu.watts, gpu.utilisation), (Some(150.0), None));
    }
}
