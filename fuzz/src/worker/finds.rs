//! Confirms failures, shrinks them, and saves them and the inputs that have new features.

use std::sync::atomic::Ordering;

use anyhow::Result;
use haliotis_bundle::coverage::features;
use haliotis_runner::{JobResult, Outcome, Settings};

use super::{Worker, with_file};
use crate::crashes::{self, Signature};
use crate::lock;
use crate::protocol::Task;

impl Worker<'_> {
    /// Runs inputs with all of `--fuel`. Those that are not `new` are in the corpus's folders already.
    pub(super) fn try_inputs(&mut self, inputs: &[Vec<u8>], are_new: bool) -> Result<()> {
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
    pub(super) fn keep(&self, mut results: Vec<JobResult>, saves: bool) -> Result<()> {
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
}
