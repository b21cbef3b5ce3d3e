//! Runs new inputs in the tracer, to learn what they were compared with.

use std::sync::atomic::Ordering;

use anyhow::Result;
use haliotis_runner::Session;

use super::{Worker, run_jobs, with_file};
use crate::crashes::Signature;
use crate::protocol::Task;
use crate::{comparisons, lock};

/// So many inputs have their comparisons traced between two generations.
const TRACED_AT_ONCE: usize = 32;

impl Worker<'_> {
    /// Tries the inputs that the comparisons of some new ones suggest.
    pub(super) fn follow_comparisons(&mut self, tracer: &mut Session) -> Result<()> {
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
}
