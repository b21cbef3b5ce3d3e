//! Tells failures apart by their stacks, and shrinks their inputs.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use haliotis_runner::{JobResult, Outcome};

/// How many of a stack's innermost frames count.
const FRAMES: usize = 3;
/// A round of shrinking tries at most so many inputs, with about so many bytes together.
const MOST_TRIALS: usize = 256;
const MOST_TRIAL_BYTES: usize = 16 << 20;
const MOST_ROUNDS: usize = 200;

/// Failures with the same signature are probably one bug.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub kind: String,
    places: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Crashes {
    /// How often each has been seen, and whether an input is saved for it.
    all: HashMap<Signature, (u64, bool)>,
}

impl Signature {
    /// There is none for a job that has exited, with whatever status.
    pub(crate) fn of(result: &JobResult) -> Option<Self> {
        let frames = &result.backtrace;
        let places = match result.outcome {
            Outcome::Exit => return None,
            // A limit is reached anywhere in a loop or a recursion.
            Outcome::OutOfFuel | Outcome::OutputLimit => {
                let frame = result.loop_frames.first().or(frames.first());
                Vec::from_iter(frame.map(|frame| frame.function.clone()))
            }
            Outcome::StackOverflow => {
                let outer = frames[frames.len() / 2..]
                    .iter()
                    .map(|frame| frame.function.clone());
                Vec::from_iter(BTreeSet::from_iter(outer))
            }
            _ => frames
                .iter()
                .take(FRAMES)
                .map(ToString::to_string)
                .collect(),
        };
        let kind = result
            .error
            .as_ref()
            .map_or(result.outcome.name(), |error| &error.kind);
        Some(Self {
            kind: kind.to_owned(),
            places,
        })
    }
}

impl Crashes {
    pub(crate) fn count(&self) -> usize {
        self.all.values().filter(|(_, is_saved)| *is_saved).count()
    }

    /// Whether a failure should be looked into. One that did not come back is tried ever more seldom.
    pub(crate) fn note(&mut self, signature: Signature) -> bool {
        let (count, is_saved) = self.all.entry(signature).or_default();
        *count += 1;
        !*is_saved && count.is_power_of_two()
    }

    /// Returns true to the one caller that is to save an input for it.
    pub(crate) fn claim(&mut self, signature: Signature) -> bool {
        !std::mem::replace(&mut self.all.entry(signature).or_default().1, true)
    }
}

/// Removes ever shorter ranges. `first_that_fails` runs some inputs, and picks one that fails as before.
pub(crate) fn shrink(
    mut input: Vec<u8>,
    mut first_that_fails: impl FnMut(Vec<Vec<u8>>) -> Result<Option<Vec<u8>>>,
) -> Result<Vec<u8>> {
    let mut length = input.len().div_ceil(2);
    for _ in 0..MOST_ROUNDS {
        let most = MOST_TRIALS.min(1 + MOST_TRIAL_BYTES / input.len().max(1));
        if length == 0 || input.is_empty() {
            break;
        }
        let starts = (0..input.len()).step_by((length / 2).max(input.len().div_ceil(most)));
        let without =
            |start: usize| [&input[..start], &input[input.len().min(start + length)..]].concat();
        match first_that_fails(starts.map(without).collect())? {
            Some(shorter) => input = shorter,
            None => length /= 2,
        }
    }
    Ok(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_leaves_only_the_bytes_that_matter() {
        let input = [&[b'.'; 5000][..], b"ab", &[b'.'; 777], b"c", &[b'.'; 90]].concat();
        let fails =
            |input: &Vec<u8>| input.windows(2).any(|pair| pair == b"ab") && input.contains(&b'c');
        let shrunk = shrink(input, |inputs| Ok(inputs.into_iter().find(fails)));
        assert_eq!(shrunk.unwrap(), b"abc");
    }
}
