//! Finds the loop in which a job ran out of fuel.
//!
//! The fuel can end anywhere in the loop's body, or in a function that it calls, so one backtrace
//! does not tell. The job runs a little further, and its stack is sampled. The outer frames of the
//! samples are the same, and the first frame in which they differ holds the loop.

use super::backtrace::Location;
use crate::FUEL_PER_SECOND;
use std::collections::{BTreeMap, BTreeSet};

const SAMPLES: u64 = 256;

/// How many frames of a stack are looked at.
const DEPTH: usize = 4096;

/// The fuel from each sample to the next. It is uneven, so as not to keep step with the loop.
pub(super) fn intervals(fuel_limit: u64) -> impl Iterator<Item = u64> {
    let mean = (fuel_limit / 8).min(FUEL_PER_SECOND / 8) / SAMPLES;
    (1..SAMPLES).map(move |index| mean / 2 + (index * index * 0x9e37_79b9) % (mean + 1))
}

/// A stack, outermost frame first, with only the innermost frame of a function that recurses.
pub(super) fn sample(stack: impl Iterator<Item = Location>) -> Vec<Location> {
    let mut seen = BTreeSet::new();
    let mut sample: Vec<_> = stack
        .take(DEPTH)
        .filter(|location| seen.insert(location.function))
        .collect();
    sample.reverse();
    sample
}

/// The lines of the loop. Those of a call that takes nearly all its time follow, because the
/// samples of another job in the same loop may never leave that call.
pub(super) fn loop_of(mut samples: Vec<Vec<Location>>) -> Vec<Location> {
    let (total, mut lines) = (samples.len(), Vec::new());
    for depth in 0.. {
        let call = |sample: &[Location]| {
            let callee = sample.get(depth + 1).map(|callee| callee.function);
            (sample.get(depth).copied(), callee)
        };
        let mut counts = BTreeMap::<_, usize>::new();
        for sample in &samples {
            *counts.entry(call(sample)).or_default() += 1;
        }
        let Some((&commonest, &count)) = counts.iter().max_by_key(|(_, count)| **count) else {
            break;
        };
        let is_innermost = commonest.1.is_none();
        if count < total || is_innermost {
            lines.extend(counts.keys().filter_map(|(location, _)| *location));
        }
        if is_innermost || 16 * count < 15 * total {
            break;
        }
        samples.retain(|sample| call(sample) == commonest);
    }
    lines.dedup();
    lines
}
