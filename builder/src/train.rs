//! Runs some jobs on the CPU and counts where they go, so that a build can favour those paths.

use std::io;

use anyhow::{Context as _, Result, bail, ensure};
use haliotis_runner::{Console, Device, FUEL_PER_SECOND, Job, Outcome, Program, Settings};

/// Training ends after this many jobs, or once they have used this much fuel.
const JOB_LIMIT: usize = 2000;
const FUEL_LIMIT: u64 = FUEL_PER_SECOND / 4;

/// A batch to train on.
pub struct Training {
    pub settings: Settings,
    /// An error ends the build.
    pub jobs: Box<dyn Iterator<Item = Result<Job>>>,
}

impl Training {
    /// `bundle` has counters. The jobs run one after another, so that the counts never vary.
    pub(crate) fn count(mut self, bundle: &[u8]) -> Result<Vec<u64>> {
        let program = Program::open(bundle)?;
        self.settings.device = Device::Cpu;
        self.settings.limits.fuel = self.settings.limits.fuel.min(FUEL_LIMIT);
        let mut fuel = 0;
        for job in self.jobs.take(JOB_LIMIT) {
            let job = job.context("cannot train")?;
            let console = Console {
                stdin: &mut io::empty(),
                output: None,
            };
            let result = program.run_alone(&self.settings, job, console)?;
            let result = result.context("a training job gave no result")?;
            if result.outcome == Outcome::UnreadableInput {
                bail!(
                    "cannot train: {}",
                    String::from_utf8_lossy(&result.stderr).trim_end()
                );
            }
            fuel += result.fuel;
            if fuel >= FUEL_LIMIT {
                break;
            }
        }
        ensure!(fuel > 0, "cannot train, since the inputs hold no jobs");
        Ok(program.counts())
    }
}
