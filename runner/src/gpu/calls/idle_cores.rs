//! Decides when cores that have run out of jobs may take those of the running waves.
//!
//! An order to leave reaches every lane, and a warp that has followed one runs several times slower
//! from then on. So the cores cannot take a few jobs now and then, as they do from the other engines.
//! They wait until the GPU has had a fair chance to finish.

/// The cores wait for this share of the time that they would need for all the GPU's jobs. That is also
/// the most that is lost if the GPU finishes none.
const WAITING_SHARE: f64 = 0.5;
/// The GPU's pace is measured over this many seconds.
const INTERVAL: f64 = 0.25;

#[derive(Default)]
pub(super) struct IdleCores {
    /// When they ran out of jobs, and how many a second they had finished until then.
    since_and_pace: Option<(f64, f64)>,
    /// The start of the current interval, and the GPU's jobs at that time.
    interval: Option<(f64, usize)>,
    /// Whether the GPU finished more jobs in the last interval than the cores would have.
    gpu_was_faster: bool,
}

impl IdleCores {
    /// Is asked while the cores have no jobs of their own. `now` is in seconds.
    pub(super) fn have_waited_enough(&mut self, now: f64, pace: f64, gpu_jobs: usize) -> bool {
        let (since, pace) = *self.since_and_pace.get_or_insert((now, pace));
        let (start, jobs_at_start) = *self.interval.get_or_insert((now, gpu_jobs));
        let finished = jobs_at_start.saturating_sub(gpu_jobs) as f64;
        let gpu_is_faster = finished > pace * (now - start).max(INTERVAL);
        if now - start >= INTERVAL {
            (self.interval, self.gpu_was_faster) = (Some((now, gpu_jobs)), gpu_is_faster);
        }
        !gpu_is_faster
            && !self.gpu_was_faster
            && (now - since) * pace >= WAITING_SHARE * gpu_jobs as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_gpu_keeps_its_jobs_until_few_are_left_and_those_end_slowly() {
        let mut cores = IdleCores::default();
        assert!(!cores.have_waited_enough(4.0, 3000.0, 60_000));
        assert!(!cores.have_waited_enough(6.0, 2000.0, 60_000));
        assert!(!cores.have_waited_enough(6.1, 2000.0, 5000));
        assert!(!cores.have_waited_enough(6.3, 2000.0, 4000));
        assert!(cores.have_waited_enough(6.6, 2000.0, 3900));
    }

    #[test]
    fn a_gpu_that_finishes_nothing_loses_its_jobs_though_waiting_lowers_the_pace() {
        let mut cores = IdleCores::default();
        let finished = 3000.0;
        let first = (1..100)
            .find(|&now| cores.have_waited_enough(now.into(), finished / f64::from(now), 60_000));
        assert_eq!(first, Some(11));
    }
}
