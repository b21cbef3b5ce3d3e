//! What a session's earlier batches say about the cost of adding a GPU to the next one.
//!
//! An optimiser runs hundreds of batches, none of which repays starting a GPU by itself. So the time
//! that the cores have worked alone adds up, and once it equals the cost of a trial the GPU gets one.

use crate::{DeviceStatistics, Scheduler};
use std::time::Duration;

/// Opening a GPU, filling it and stopping it take about this long.
const COLD_START: Duration = Duration::from_millis(700);
/// A GPU that is open already only has to be filled and emptied. That takes a few time slices, or
/// one launch of calls.
const WARM_START: Duration = Duration::from_millis(200);
const WARM_START_OF_CALLS: Duration = Duration::from_millis(10);
/// A job takes about so many times as long in a lane as on a core: as plain calls, and otherwise.
const CALLS_SLOWDOWN: f64 = 100.0;
const OTHER_SLOWDOWN: f64 = 500.0;
/// The cores work alone for so many times as long as the GPU last did, before it is tried again.
const PAUSE_BETWEEN_TRIALS: u32 = 10;

#[derive(Default)]
pub(super) struct Experience {
    /// The time of the batches since a GPU last had a part in one, and its time in that one.
    cores_alone: Duration,
    gpu_busy: Duration,
    /// How long a lane then took over a job, if it ran them as calls.
    lane_time: Option<Duration>,
}

/// What a GPU needs before its first result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Costs {
    pub start_time: Duration,
    slowdown: f64,
    lane_time: Option<Duration>,
}

impl Experience {
    pub(super) fn costs(&self, is_open: bool, runs_calls: bool) -> Costs {
        let is_trial_due = self.cores_alone >= COLD_START.max(PAUSE_BETWEEN_TRIALS * self.gpu_busy);
        let lane_time = is_trial_due.then_some(Duration::ZERO).or(self.lane_time);
        Costs {
            start_time: match is_open || is_trial_due {
                true => warm_start(runs_calls),
                false => COLD_START,
            },
            slowdown: if runs_calls {
                CALLS_SLOWDOWN
            } else {
                OTHER_SLOWDOWN
            },
            lane_time: lane_time.filter(|_| runs_calls),
        }
    }

    /// Takes a batch that no GPU joined.
    pub(super) fn note_cores(&mut self, elapsed: Duration, runs_calls: bool) {
        if elapsed > 2 * warm_start(runs_calls) {
            self.cores_alone += elapsed;
        }
    }

    pub(super) fn note_gpu(&mut self, gpu: &DeviceStatistics, finished_jobs: u64) {
        if gpu.launches == 0 {
            return;
        }
        let fillings = finished_jobs.div_ceil(gpu.contexts.max(1) as u64).max(1);
        let has_shown_its_pace = gpu.scheduler == Scheduler::Calls && finished_jobs > gpu.handovers;
        *self = Self {
            cores_alone: Duration::ZERO,
            gpu_busy: gpu.busy.div_f64(fillings as f64),
            lane_time: has_shown_its_pace.then(|| gpu.busy.div_f64(fillings as f64)),
        };
    }
}

impl Costs {
    /// The seconds until the GPU has run a job that takes a core so many.
    pub(super) fn seconds(self, core_seconds: f64) -> f64 {
        let guess = self.slowdown * core_seconds;
        let in_lane = self
            .lane_time
            .map_or(guess, |known| guess.min(known.as_secs_f64()));
        self.start_time.as_secs_f64() + in_lane
    }
}

fn warm_start(runs_calls: bool) -> Duration {
    if runs_calls {
        WARM_START_OF_CALLS
    } else {
        WARM_START
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Processor;

    /// Which of 100 batches a GPU joins, if each takes the cores 80 ms and a lane needs so long for a job.
    fn joined(lane_time: Duration) -> Vec<usize> {
        let (batch, mut experience, mut joined) =
            (Duration::from_millis(80), Experience::default(), Vec::new());
        for index in 0..100 {
            if experience.costs(!joined.is_empty(), true).seconds(0.001) > batch.as_secs_f64() {
                experience.note_cores(batch, true);
                continue;
            }
            let mut gpu = DeviceStatistics::new(Processor::Cuda(0), String::new(), 32);
            (gpu.scheduler, gpu.contexts, gpu.launches) = (Scheduler::Calls, 50_000, 1);
            (gpu.busy, gpu.handovers) = (
                lane_time.min(batch),
                if lane_time > batch { 1000 } else { 0 },
            );
            experience.note_gpu(&gpu, 1000 - gpu.handovers);
            joined.push(index);
        }
        joined
    }

    #[test]
    fn many_short_batches_start_a_gpu_and_keep_it_if_it_is_faster() {
        assert_eq!(joined(Duration::from_millis(10)), Vec::from_iter(9..100));
    }

    #[test]
    fn a_gpu_that_is_slower_is_seldom_tried_again() {
        assert_eq!(
            joined(Duration::from_secs(1)),
            Vec::from_iter((9..100).step_by(11))
        );
    }

    #[test]
    fn batches_that_no_gpu_could_shorten_never_start_one() {
        let mut experience = Experience::default();
        (0..1000).for_each(|_| experience.note_cores(Duration::from_millis(5), true));
        assert_eq!(experience.costs(false, true).start_time, COLD_START);
    }
}
