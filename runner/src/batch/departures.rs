//! Counts why jobs have left a GPU for the CPU, so that a batch can say so if most of them did.

use crate::{Device, abi};
use std::sync::atomic::{AtomicU64, Ordering};

/// A few jobs say nothing about a program.
const LEAST_NOTABLE: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Failed,
    /// It did what only the CPU does exactly.
    Inexact,
    TooLarge,
    Straggler,
}

#[derive(Default)]
pub(crate) struct Departures([AtomicU64; Reason::ALL.len()]);

impl Reason {
    const ALL: [Self; 4] = [Self::Failed, Self::Inexact, Self::TooLarge, Self::Straggler];

    /// Only the CPU can tell whether a job that a GPU could not finish has failed.
    pub(crate) fn of(report: &abi::hal_report) -> Self {
        match report.outcome {
            abi::HAL_HANDBACK_STRAGGLER | abi::HAL_HANDBACK_MIGRANT => Self::Straggler,
            abi::HAL_HANDBACK_NEEDS_STACK..=abi::HAL_HANDBACK_NEEDS_LOG => Self::TooLarge,
            _ => Self::Inexact,
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Failed => "failed, and only the cpu can name the line of a failure",
            Self::Inexact => {
                "made a misaligned access or used a computed NaN; a build with `--careful` keeps such jobs on the GPU"
            }
            Self::TooLarge => {
                "needed more stack, memory, input or output than the GPU has for each job"
            }
            Self::Straggler => {
                "were too few to fill the GPU, or ran far longer than the others; `--no-handover` keeps such jobs on the GPU"
            }
        }
    }
}

impl Departures {
    pub(crate) fn count(&self, reason: Reason) {
        self.0[reason as usize].fetch_add(1, Ordering::Relaxed);
    }

    /// Names the commonest reason, if more jobs left the GPUs than finished there.
    pub(crate) fn notice(&self, finished_on_gpus: u64, device: Device) -> Option<String> {
        // Where the CPU shares a batch, it is meant to take over the last jobs.
        let is_unwanted = |reason: &Reason| device != Device::Auto || *reason != Reason::Straggler;
        let count = |reason: Reason| (self.0[reason as usize].load(Ordering::Relaxed), reason);
        let counts = Reason::ALL.into_iter().filter(is_unwanted).map(count);
        let left: u64 = counts.clone().map(|(count, _)| count).sum();
        let (most, reason) = counts.max_by_key(|&(count, _)| count)?;
        (left > finished_on_gpus && left >= LEAST_NOTABLE).then(|| {
            let (all, why) = (left + finished_on_gpus, reason.explanation());
            format!(
                "{left} of the {all} jobs that went to a GPU ran again on the cpu: {most} {why}"
            )
        })
    }
}
