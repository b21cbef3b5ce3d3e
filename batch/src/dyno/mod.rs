//! `--dyno`: measures the batch's own jobs, repeated, in each gear and at several rates.

mod chart;
mod measurement;
mod stretch;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context as _, Result, anyhow, ensure};
use haliotis_runner::{Device, Error, Job, Program, Scheduler, Settings};

use super::summary::rounded;
use super::{Plan, Refusal, signals};
use measurement::{Bench, Measurement};

/// The jobs that are kept to be run again, at most.
const SAMPLE_JOBS: usize = 200_000;
const SAMPLE_BYTES: usize = 256 << 20;

const GEARS: &[&str] = &[
    "calls",
    "interpreter",
    "interpreter,contexts=50%",
    "lockstep",
    "lockstep,sync=block",
    "lockstep,contexts=50%",
    "lockstep,lanes=16",
    "lockstep,window=96K",
    "pool",
    "pool,contexts=50%",
    "pool,window=96K",
];
/// The rates, as shares of a gear's own. The last is out of reach, to show where that begins.
const SHARES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 1.25];

struct Dyno<'a> {
    bench: Bench<'a>,
    table: csv::Writer<File>,
    measurements: Vec<Measurement>,
}

pub(super) fn run(program: &Program, plan: &Plan, path: &Path) -> Result<u8> {
    let refuse = |error| anyhow!(Refusal(error));
    let jobs = sample(plan).map_err(refuse)?;
    let plot_path = path.with_extension("svg");
    let [table, mut plot] = create([path, &plot_path], plan.options.overwrite).map_err(refuse)?;
    let signal = signals::catch(&plan.settings.interrupt)?;
    let mut dyno = Dyno {
        bench: Bench {
            program,
            jobs,
            time: plan.options.dyno_time,
            skips_missing: plan.settings.scheduler == Scheduler::Auto
                && plan.settings.gear.is_none(),
        },
        table: csv::Writer::from_writer(table),
        measurements: Vec::new(),
    };
    say!(
        "{:26}{:>11}{:>11}{:>10}{:>7}{:>11}",
        "gear",
        "asked",
        "jobs/s",
        "throttle",
        "watts",
        "jobs/J"
    );
    let swept = dyno.sweep(&plan.settings);
    if dyno.measurements.is_empty() {
        for empty in [path, &plot_path] {
            let _ = std::fs::remove_file(empty);
        }
    } else {
        let written = plot.write_all(chart::draw(&dyno.measurements)?.as_bytes());
        written.with_context(|| format!("cannot write {}", plot_path.display()))?;
        say!("wrote {} and {}", path.display(), plot_path.display());
    }
    swept?;
    let is_interrupted = plan.settings.interrupt.load(Ordering::Relaxed);
    Ok(if is_interrupted { signal.status() } else { 0 })
}

impl Dyno<'_> {
    /// Measures every gear at full speed, and then several rates in the best gear of each of the two
    /// fastest schedulers.
    fn sweep(&mut self, given: &Settings) -> Result<()> {
        let mut settings = given.clone();
        if given.device == Device::Auto {
            let works = |&device: &Device| {
                settings.device = device;
                let trial = self.bench.program.run(&settings, [], |_| Ok(()));
                !matches!(trial, Err(Error::Device(_)))
            };
            let opencl = haliotis_runner::opencl_devices().into_iter().flatten();
            let opencl = opencl
                .filter(|device| device.is_gpu)
                .map(|gpu| Device::Opencl(Some(gpu.ordinal)));
            let vulkan = std::iter::once_with(haliotis_runner::vulkan_devices)
                .flatten()
                .flatten();
            let vulkan = vulkan
                .filter(|device| device.is_gpu)
                .map(|gpu| Device::Vulkan(Some(gpu.ordinal)));
            let found = [Device::Cuda(None)]
                .into_iter()
                .chain(opencl)
                .chain(vulkan)
                .find(works);
            settings.device = found.unwrap_or(Device::Cpu);
        }
        let wanted = |gear: &&&str| match (given.scheduler, settings.device) {
            (Scheduler::Auto, Device::Opencl(_)) => {
                gear.starts_with("lockstep") || gear.starts_with("interpreter")
            }
            (_, Device::Vulkan(_)) => gear.starts_with("interpreter"),
            (Scheduler::Auto, _) => true,
            (Scheduler::Single, _) => gear.starts_with("lockstep"),
            (named, _) => gear.starts_with(&named.to_string()),
        };
        let gears = GEARS.iter().filter(wanted).map(|gear| gear.parse().ok());
        let gears = given.gear.map_or(gears.collect(), |gear| vec![Some(gear)]);
        for gear in if settings.device == Device::Cpu {
            vec![None]
        } else {
            gears
        } {
            settings.gear = gear;
            self.measure(&settings)?;
        }
        let mut best = self.measurements.clone();
        best.sort_by(|one, other| other.delivered.total_cmp(&one.delivered));
        let mut schedulers = Vec::new();
        for flat_out in best {
            let scheduler = flat_out.gear.map(|gear| gear.scheduler());
            if schedulers.contains(&scheduler) || schedulers.len() == 2 {
                continue;
            }
            schedulers.push(scheduler);
            settings.gear = flat_out.gear;
            for share in SHARES {
                let rate = format!("{:.1e}", (share * flat_out.delivered).max(0.001));
                settings.rate = Some(rate.parse()?);
                self.measure(&settings)?;
            }
        }
        Ok(())
    }

    fn measure(&mut self, settings: &Settings) -> Result<()> {
        let Some(measurement) = self.bench.measure(settings)? else {
            return Ok(());
        };
        let cell = |value: Option<f64>| value.map_or("-".to_owned(), rounded);
        say!(
            "{:26}{:>11}{:>11}{:>9.0}%{:>7}{:>11}",
            measurement.name(),
            measurement.asked.map_or("flat out".to_owned(), rounded),
            rounded(measurement.delivered),
            100.0 * measurement.throttle,
            cell(measurement.watts),
            cell(measurement.jobs_per_joule)
        );
        self.table.serialize(&measurement)?;
        self.table
            .flush()
            .context("cannot write the dyno's table")?;
        self.measurements.push(measurement);
        Ok(())
    }
}

/// The first jobs of the batch that can run.
fn sample(plan: &Plan) -> Result<Arc<[Job]>> {
    ensure!(
        !plan.is_lone(),
        "`--dyno` needs jobs to measure; name INPUTs, `--lines`, `--table` or `--count`"
    );
    let (jobs, source) = plan.jobs()?;
    let mut bytes = 0;
    let fits = |job: &Job| {
        let had_room = bytes < SAMPLE_BYTES;
        bytes += job.stdin.len()
            + job
                .files
                .iter()
                .map(|file| file.content.len())
                .sum::<usize>();
        had_room
    };
    let jobs = jobs
        .take(SAMPLE_JOBS)
        .filter(|job| job.unreadable.is_none());
    let jobs: Arc<[Job]> = jobs.take_while(fits).collect();
    source.check()?;
    ensure!(
        !jobs.is_empty(),
        "the source holds no job that can run, so there is nothing to measure"
    );
    Ok(jobs)
}

fn create(paths: [&Path; 2], overwrite: bool) -> Result<[File; 2]> {
    ensure!(
        paths[0] != paths[1] && paths[0] != Path::new("-"),
        "`--dyno` names a table, as in dyno.csv, and its plot goes beside it as dyno.svg"
    );
    for path in paths {
        ensure!(
            overwrite || !path.exists(),
            "{} exists; `--overwrite` replaces it",
            path.display()
        );
    }
    let open = |path: &Path| {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    Ok([open(paths[0])?, open(paths[1])?])
}
