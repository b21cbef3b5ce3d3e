//! Runs one generation of mutants.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use haliotis_runner::{Device, Job, JobResult, Jobs, Next};

use super::{Worker, with_file};
use crate::crashes::Signature;
use crate::lock;
use crate::protocol::{Mutant, Task};

/// A generation ends early with so many finds, since most of them are then the same.
const MOST_FINDS: usize = 20_000;
/// So many mutants in a row have one parent, and so many are made by one thread.
const SIBLINGS: u64 = 32;
const GROUP_SIZE: u64 = 2048;

/// Some of a generation's jobs.
struct Mutants {
    places: Range<u64>,
    seed: u64,
    shares: Arc<[f64]>,
    arguments: Vec<Vec<u8>>,
}

impl Worker<'_> {
    /// Returns how many mutants ran.
    pub(super) fn run_generation(&mut self, size: u64) -> Result<u64> {
        let campaign = self.campaign;
        let generation = lock(&campaign.corpus).generation(size);
        let mut settings = with_file(campaign.settings.clone(), &generation.file);
        (settings.device, settings.limits.fuel) = (self.device, self.quick_fuel(&generation));
        let (seed, shares, arguments) = (
            self.random.u64(..),
            generation.shares.clone(),
            self.arguments.clone(),
        );
        let groups = (0..size)
            .step_by(GROUP_SIZE as usize)
            .map(move |first| Mutants {
                places: first..size.min(first + GROUP_SIZE),
                seed,
                shares: shares.clone(),
                arguments: arguments.clone(),
            });
        let (mut finds, mut failures, mut ran) = (Vec::new(), Vec::new(), 0);
        let executions = &campaign.executions[usize::from(self.device != Device::Cpu)];
        self.session
            .run_blocks(&settings, groups, size, 2, |mut results| {
                let before = ran;
                for part in results.iter_mut().flat_map(|group| group.parts(usize::MAX)) {
                    let Ok(()) = part.read(|place, result: Cow<JobResult>| {
                        ran += 1;
                        if let Some(signature) = Signature::of(&result) {
                            failures
                                .extend(lock(&campaign.crashes).note(signature).then_some(place));
                        } else if !result.coverage.is_empty() {
                            finds.push(result.into_owned());
                        }
                        Ok::<_, Infallible>(())
                    });
                }
                executions.fetch_add(ran - before, Ordering::Relaxed);
                Ok(if finds.len() < MOST_FINDS {
                    Next::Continue
                } else {
                    Next::Stop
                })
            })?;
        self.keep(finds, true)?;
        let shown = failures
            .iter()
            .map(|&place| Task::Show(mutant(seed, &generation.shares, place)));
        let settings = with_file(campaign.uninterrupted_on_cpu(), &generation.file);
        let shown = self.run_tasks(&settings, shown)?.into_iter();
        self.try_inputs(&Vec::from_iter(shown.map(|result| result.stdout)), true)?;
        Ok(ran)
    }
}

impl Jobs for Mutants {
    fn next_into(&mut self, job: &mut Job) -> bool {
        self.places.next().is_some_and(|place| {
            job.arguments.clone_from(&self.arguments);
            Task::Mutate(mutant(self.seed, &self.shares, place)).write(job);
            true
        })
    }
}

/// The mutant at a place of a generation.
fn mutant(seed: u64, shares: &[f64], place: u64) -> Mutant {
    let share = fastrand::Rng::with_seed(!seed ^ (place / SIBLINGS)).f64();
    Mutant {
        parent: shares
            .partition_point(|&sum| sum < share)
            .min(shares.len() - 1) as u32,
        seed: fastrand::Rng::with_seed(seed ^ place).u64(..),
    }
}
