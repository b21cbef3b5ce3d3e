//! Jobs that differ only in their random numbers: `{#seed}`, and warnings for two
//! mistakes that it avoids, which are overlapping seeds and jobs that all give the same output.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use haliotis_runner::JobResult;

/// How many values `{#seed}` has. They all fit a C `int`, and none is 0.
pub const SEEDS: u64 = (1 << 31) - 1;

/// The value of `{#seed}`: a permutation of 1 to [`SEEDS`], chosen by `--seed`.
///
/// It is a Feistel network on 32 bits, applied again while the value is out of range. Users'
/// results depend on it, so it must never change.
pub fn seed_of(batch_seed: u64, job: u64) -> u64 {
    let key = mix(batch_seed);
    let mut value = job.wrapping_sub(1) % SEEDS;
    loop {
        for round in 0..6 {
            let (high, low) = (value >> 16, value & 0xffff);
            value = low << 16 | (high ^ mix(key ^ round << 16 ^ low) >> 48);
        }
        if value < SEEDS {
            return value + 1;
        }
    }
}

/// The value of `{#repeat}`, where each job runs so many times.
pub(crate) fn repeat_of(job: u64, count: u64) -> u64 {
    job.wrapping_sub(1) % count + 1
}

/// One step of the SplitMix64 generator.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// A seed below the number of jobs is probably one of 1, 2, 3 and so on, whose clocks overlap.
pub(crate) fn warn_of_overlap(seed: u64, jobs: u64) {
    if (1..jobs).contains(&seed) {
        say!(
            "warning: `time()` is `--seed` plus the job's number, so if the program seeds itself from that, \
             `--seed {seed}` repeats all but one of the jobs of `--seed {}`; for independent runs give it {{#seed}}, \
             or choose seeds at least {jobs} apart",
            seed - 1
        );
    }
}

/// Tells whether all the jobs of a sweep have had the same output.
#[derive(Default)]
pub(crate) struct Sameness {
    first: OnceLock<blake3::Hash>,
    is_refuted: AtomicBool,
}

impl Sameness {
    pub(crate) fn add(&self, result: &JobResult) {
        if self.is_refuted.load(Ordering::Relaxed) {
            return;
        }
        let mut hasher = blake3::Hasher::new();
        for output in [&result.stdout, &result.stderr]
            .into_iter()
            .chain(result.files.values())
        {
            hasher.update(output);
        }
        // A program that prints nothing gives its answer as its exit status.
        let is_silent = hasher.count() == 0;
        let hash = hasher.update(&[result.status]).finalize();
        if is_silent || *self.first.get_or_init(|| hash) != hash {
            self.is_refuted.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn holds(&self) -> bool {
        !self.is_refuted.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_jobs_share_a_seed_and_batches_meet_only_by_chance() {
        let jobs = (1..=200_000).chain(SEEDS - 9..=SEEDS);
        let batch = |seed| {
            jobs.clone()
                .map(|job| seed_of(seed, job))
                .collect::<HashSet<_>>()
        };
        let (first, second) = (batch(1), batch(2));
        assert_eq!((first.len(), second.len()), (200_010, 200_010));
        assert!(first.iter().all(|seed| (1..=SEEDS).contains(seed)));
        // Chance gives 19 on average.
        assert!(first.intersection(&second).count() < 40);
    }
}
