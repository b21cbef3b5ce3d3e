//! One measurement of the dyno: a run in one gear at one rate, read once it has settled.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use haliotis_runner::governor::{Counters, Dashboard, Gear, GpuReading};
use haliotis_runner::{Error, Job, Next, Program, Settings};
use serde::{Serialize, Serializer};

use super::stretch::{Edge, Stretch, Totals};

/// The format of the table.
const FORMAT: u32 = 1;
const GROUP_SIZE: usize = 1024;

pub(super) struct Bench<'a> {
    pub program: &'a Program,
    pub jobs: Arc<[Job]>,
    pub time: Duration,
    /// Whether to leave out a gear whose engine the program lacks, and not measure the nearest.
    pub skips_missing: bool,
}

/// A row of the table.
#[derive(Clone, Serialize)]
pub(super) struct Measurement {
    pub device: String,
    #[serde(serialize_with = "as_text")]
    pub gear: Option<Gear>,
    #[serde(rename = "asked_jobs_per_second")]
    pub asked: Option<f64>,
    #[serde(rename = "jobs_per_second")]
    pub delivered: f64,
    fuel_per_second: u64,
    pub throttle: f64,
    active_lanes: Option<f64>,
    utilisation: Option<f64>,
    celsius: Option<f64>,
    pub watts: Option<f64>,
    pub jobs_per_joule: Option<f64>,
    format: u32,
}

impl Bench<'_> {
    /// There is no measurement if it is interrupted.
    pub(super) fn measure(&self, settings: &Settings) -> Result<Option<Measurement>, Error> {
        if settings.interrupt.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let (mut settings, dashboard) = (settings.clone(), Arc::<Dashboard>::default());
        settings.dashboard = Some(dashboard.clone());
        let jobs = self.jobs.clone();
        let groups = (0..).step_by(GROUP_SIZE).map(move |first| {
            let jobs = jobs.clone();
            (first..first + GROUP_SIZE).map(move |index| jobs[index % jobs.len()].clone())
        });
        let (mut stretch, opened) = (Stretch::new(self.time.as_secs_f64()), dashboard.counters());
        let (mut totals, mut start, mut measurement) = (Totals::default(), opened.clone(), None);
        self.program.run_groups(&settings, groups, |results| {
            let now = dashboard.counters();
            let mut gears = now.gpus.values().filter_map(|gpu| gpu.gear);
            // A program that was built without the gear's engine runs on another.
            if self.skips_missing
                && gears.any(|used| {
                    settings
                        .gear
                        .is_some_and(|asked| asked.scheduler() != used.scheduler())
                })
            {
                return Ok(Next::Stop);
            }
            if !results.is_empty() && measurement.is_none() {
                let fuel: u64 = results.iter().map(|(_, result)| result.fuel).sum();
                totals.seconds = now.seconds_since(&opened);
                totals.jobs = now.jobs;
                totals.fuel_burnt = now.since(&opened).fuel_per_second * totals.seconds;
                totals.fuel_of_results += fuel as f64;
                match stretch.note(totals) {
                    Some(Edge::Start) => start = now,
                    Some(Edge::End) => {
                        measurement = Some(Measurement::between(&start, &now, &settings))
                    }
                    None => {}
                }
            }
            Ok(measurement.as_ref().map_or(Next::Continue, |_| Next::Stop))
        })?;
        Ok(measurement)
    }
}

impl Measurement {
    fn between(start: &Counters, end: &Counters, settings: &Settings) -> Self {
        let reading = end.since(start);
        let count = reading.gpus.len() as f64;
        let sum = |value: fn(&GpuReading) -> Option<f64>| {
            let sum: Option<f64> = reading.gpus.values().map(value).sum();
            sum.filter(|_| count > 0.0)
        };
        let mean = |value| sum(value).map(|sum| to_four_digits(sum / count));
        let devices: Vec<_> = reading.gpus.keys().map(ToString::to_string).collect();
        let watts = sum(|gpu| gpu.watts);
        Self {
            device: if devices.is_empty() {
                "cpu".to_owned()
            } else {
                devices.join(" ")
            },
            gear: settings.gear.map(|asked| {
                end.gpus
                    .values()
                    .filter_map(|gpu| gpu.gear)
                    .find(|used| used.scheduler() != asked.scheduler())
                    .unwrap_or(asked)
            }),
            asked: settings.rate,
            delivered: to_four_digits(reading.jobs_per_second),
            fuel_per_second: reading.fuel_per_second as u64,
            throttle: mean(|gpu| Some(gpu.throttle))
                .unwrap_or(to_four_digits(reading.cpu_throttle)),
            active_lanes: mean(|gpu| gpu.lanes),
            utilisation: mean(|gpu| gpu.utilisation),
            celsius: end
                .gpus
                .values()
                .filter_map(|gpu| gpu.celsius)
                .reduce(f64::max),
            watts: watts.map(to_four_digits),
            jobs_per_joule: watts.map(|watts| to_four_digits(reading.jobs_per_second / watts)),
            format: FORMAT,
        }
    }

    pub(super) fn name(&self) -> String {
        self.gear
            .map_or(self.device.clone(), |gear| gear.to_string())
    }
}

fn to_four_digits(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

fn as_text<To: Serializer>(gear: &Option<Gear>, to: To) -> Result<To::Ok, To::Error> {
    gear.map(|gear| gear.to_string()).serialize(to)
}
