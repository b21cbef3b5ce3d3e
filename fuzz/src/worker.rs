//! Runs one generation after another on a device, and deals with what they find.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::Result;
use haliotis_bundle::coverage::features;
use haliotis_runner::{
    Device, FUEL_PER_SECOND, File, Job, JobResult, Jobs, Next, Outcome, Program, Session, Settings,
};

use crate::corpus::Generation;
use crate::crashes::{self, Signature};
use crate::protocol::{Mutant, Task};
use crate::{Campaign, comparisons, lock};

/// How long a generation should take on the cores and on a GPU, and its first size there.
const ON_CORES: (Duration, u64) = (Duration::from_millis(100), 256);
const ON_GPU: (Duration, u64) = (Duration::from_secs(2), 100_000);
/// A generation ends early with so many finds, since most of them are then the same.
const MOST_FINDS: usize = 20_000;
/// A mutant is stopped at this multiple of the slowest input's fuel, so that endless ones cost little.
/// A few of those that are stopped run again with all of `--fuel`.
const FUEL_MULTIPLE: u64 = 8;
const LEAST_FUEL: u64 = FUEL_PER_SECOND / 1000;
/// So many mutants in a row have one parent, and so many are made by one thread.
const SIBLINGS: u64 = 32;
const GROUP_SIZE: u64 = 2048;
/// So many inputs have their comparisons traced between two generations.
const TRACED_AT_ONCE: usize = 32;

pub(crate) struct Worker<'a> {
    campaign: &'a Campaign<'a>,
    device: Device,
    session: Session,
    arguments: Vec<Vec<u8>>,
    random: fastrand::Rng,
}

/// Some of a generation's jobs.
struct Mutants {
    places: Range<u64>,
    seed: u64,
    shares: Arc<[f64]>,
    arguments: Vec<Vec<u8>>,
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
        for some in inputs.chunks(GROUP_SIZE as usize) {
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

    /// Returns how many mutants ran.
    fn run_generation(&mut self, size: u64) -> Result<u64> {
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

    /// Tries the inputs that the comparisons of some new ones suggest.
    fn follow_comparisons(&mut self, tracer: &mut Session) -> Result<()> {
        let campaign = self.campaign;
        let inputs = lock(&campaign.corpus).take_untraced(TRACED_AT_ONCE);
        if inputs.is_empty() {
            return Ok(());
        }
        let jobs = inputs
            .iter()
            .map(|input| self.job(|job| job.stdin = input.to_vec()));
        let traces = run_jobs(tracer, &campaign.uninterrupted_on_cpu(), jobs.collect())?;
        let (mut candidates, mut corpus) = (Vec::new(), lock(&campaign.corpus));
        for (input, trace) in inputs.iter().zip(&traces) {
            let mut pairs = comparisons::pairs(&trace.coverage);
            for (_, wanted) in pairs
                .iter()
                .filter(|(_, wanted)| comparisons::is_token(wanted))
            {
                if memchr::memmem::find(input, wanted).is_none() {
                    corpus.learn(wanted);
                }
            }
            candidates.extend(comparisons::candidates(input, &mut pairs, &mut self.random));
        }
        candidates.retain(|candidate| candidate.len() <= corpus.largest_size);
        let generation = corpus.generation(0);
        drop(corpus);
        let mut settings = with_file(campaign.uninterrupted_on_cpu(), &generation.file);
        settings.limits.fuel = self.quick_fuel(&generation);
        let results = self.run_tasks(&settings, candidates.iter().map(|input| Task::Try(input)))?;
        campaign.executions[0].fetch_add(results.len() as u64, Ordering::Relaxed);
        let is_new =
            |result| Signature::of(result).is_some_and(|it| lock(&campaign.crashes).note(it));
        let failures = candidates
            .into_iter()
            .zip(&results)
            .filter(|(_, result)| is_new(result));
        let failures: Vec<_> = failures.map(|(input, _)| input).collect();
        self.keep(results, true)?;
        self.try_inputs(&failures, true)
    }

    /// Runs inputs with all of `--fuel`. Those that are not `new` are in the corpus's folders already.
    fn try_inputs(&mut self, inputs: &[Vec<u8>], are_new: bool) -> Result<()> {
        if inputs.is_empty() {
            return Ok(());
        }
        let file = lock(&self.campaign.corpus).generation(0).file;
        let settings = with_file(self.campaign.uninterrupted_on_cpu(), &file);
        let results = self.run_tasks(&settings, inputs.iter().map(|input| Task::Try(input)))?;
        for (input, result) in inputs.iter().zip(&results) {
            if let Some(signature) = Signature::of(result)
                && lock(&self.campaign.crashes).claim(signature.clone())
            {
                self.save_crash(&settings, input.clone(), result.clone(), &signature)?;
            }
        }
        self.keep(results, are_new)
    }

    fn save_crash(
        &mut self,
        settings: &Settings,
        input: Vec<u8>,
        mut result: JobResult,
        signature: &Signature,
    ) -> Result<()> {
        let campaign = self.campaign;
        let whole = campaign.store.save_crash(&signature.kind, &input)?;
        // Each trial of an endless input would take all of `--fuel`.
        let input = match result.outcome {
            Outcome::OutOfFuel => input,
            _ => crashes::shrink(input, |inputs| {
                let results =
                    self.run_tasks(settings, inputs.iter().map(|input| Task::Try(input)))?;
                let mut trials = inputs.into_iter().zip(results);
                let same =
                    trials.find(|(_, result)| Signature::of(result).as_ref() == Some(signature));
                Ok(same.map(|(input, its_result)| {
                    result = its_result;
                    input
                }))
            })?,
        };
        let path = campaign.store.save_crash(&signature.kind, &input)?;
        if path != whole {
            std::fs::remove_file(whole)?;
        }
        campaign
            .view
            .report_crash(&signature.kind, &result, input.len(), &path);
        (campaign.settings.interrupt).fetch_or(campaign.options.halt, Ordering::Relaxed);
        Ok(())
    }

    /// Adds the results that still have a new feature to the corpus, the shortest first.
    fn keep(&self, mut results: Vec<JobResult>, saves: bool) -> Result<()> {
        results.retain(|result| result.outcome == Outcome::Exit && !result.coverage.is_empty());
        results.sort_by_key(|result| (result.stdout.len(), result.fuel));
        for result in results {
            let features: Vec<_> = features(&result.coverage).collect();
            let is_new = lock(&self.campaign.corpus).add(&result.stdout, &features, result.fuel);
            if is_new && saves {
                self.campaign.store.save_input(&result.stdout)?;
            }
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
