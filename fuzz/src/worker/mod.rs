//! Runs one generation after another on a device, and deals with what they find.

mod finds;
mod generation;
mod tracing;

use std::time::{Duration, Instant};

use anyhow::Result;
use haliotis_runner::{Device, FUEL_PER_SECOND, File, Job, JobResult, Program, Session, Settings};

use crate::corpus::Generation;
use crate::protocol::Task;
use crate::{Campaign, lock};

/// How long a generation should take on the cores and on a GPU, and its first size there.
const ON_CORES: (Duration, u64) = (Duration::from_millis(100), 256);
const ON_GPU: (Duration, u64) = (Duration::from_secs(2), 100_000);
/// A mutant is stopped at this multiple of the slowest input's fuel, so that endless ones cost little.
/// A few of those that are stopped run again with all of `--fuel`.
const FUEL_MULTIPLE: u64 = 8;
const LEAST_FUEL: u64 = FUEL_PER_SECOND / 1000;
/// So many saved inputs are tried in one batch.
const LOADED_AT_ONCE: usize = 2048;

pub(crate) struct Worker<'a> {
    campaign: &'a Campaign<'a>,
    device: Device,
    session: Session,
    arguments: Vec<Vec<u8>>,
    random: fastrand::Rng,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(campaign: &'a Campaign, program: &Program, device: Device) -> Self {
        let seed = campaign.options.seed.unwrap_or_else(|| fastrand::u64(..));
        Self {
            campaign,
            device,
            session: program.session(),
            arguments: campaign.options.arguments(),
            random: fastrand::Rng::with_seed(if device == Device::Cpu { seed } else { !seed }),
        }
    }

    /// Runs what earlier runs have saved. Without any input, mutation starts from an empty one.
    pub(crate) fn load(&mut self, crashes: Vec<Vec<u8>>, mut inputs: Vec<Vec<u8>>) -> Result<()> {
        self.try_inputs(&crashes, false)?;
        inputs.sort_by_key(Vec::len);
        for some in inputs.chunks(LOADED_AT_ONCE) {
            self.try_inputs(some, false)?;
        }
        if lock(&self.campaign.corpus).is_empty() {
            self.try_inputs(&[Vec::new(), b"\n".into()], true)?;
        }
        Ok(())
    }

    pub(crate) fn fuzz(&mut self, tracer: Option<&Program>) -> Result<()> {
        let mut tracer = tracer.map(Program::session);
        let (duration, least) = if self.device == Device::Cpu {
            ON_CORES
        } else {
            ON_GPU
        };
        let mut size = least;
        while !self.campaign.is_over() && !lock(&self.campaign.corpus).is_empty() {
            if let Some(tracer) = &mut tracer {
                self.follow_comparisons(tracer)?;
            }
            let started = Instant::now();
            let ran = self.run_generation(size)?;
            let fitting = ran as f64 * duration.div_duration_f64(started.elapsed());
            size = (fitting as u64).clamp(least, 4 * size);
        }
        Ok(())
    }

    fn quick_fuel(&self, generation: &Generation) -> u64 {
        let fuel = LEAST_FUEL.max(FUEL_MULTIPLE.saturating_mul(generation.most_fuel));
        fuel.min(self.campaign.settings.limits.fuel)
    }

    fn run_tasks<'b>(
        &mut self,
        settings: &Settings,
        tasks: impl Iterator<Item = Task<'b>>,
    ) -> Result<Vec<JobResult>> {
        let jobs = tasks.map(|task| self.job(|job| task.write(job))).collect();
        run_jobs(&mut self.session, settings, jobs)
    }

    fn job(&self, fill: impl FnOnce(&mut Job)) -> Job {
        let mut job = Job::new(1);
        job.arguments.clone_from(&self.arguments);
        fill(&mut job);
        job
    }
}

fn with_file(mut settings: Settings, file: &File) -> Settings {
    settings.files.push(file.clone());
    settings
}

fn run_jobs(session: &mut Session, settings: &Settings, jobs: Vec<Job>) -> Result<Vec<JobResult>> {
    let mut results = Vec::with_capacity(jobs.len());
    if !jobs.is_empty() {
        session.run(settings, jobs, |group| {
            results.extend(group);
            Ok(())
        })?;
    }
    Ok(results)
}
