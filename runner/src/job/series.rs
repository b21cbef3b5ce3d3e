//! Consecutive jobs that differ only in their numbers, as those of `--count` do.
//!
//! One of them stands for all. A GPU makes each job's input from it, and the host does so only for the
//! jobs that a core runs.

use super::block::{JobBlock, JobView};
use super::input::{Counted, Job};
use crate::abi::{HAL_SERIES_INPUT_LIMIT, hal_series};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

/// Both of the jobs that show where the digits are must have a number.
const MOST_DIGITS: u32 = u64::MAX.ilog10();

pub(crate) struct Series {
    /// They all have the same number of digits.
    numbers: RangeInclusive<u64>,
    digits: usize,
    /// The input of a job, and the offsets in it at which the number is spelled.
    model: Vec<u64>,
    pub input_size: usize,
    places: Vec<usize>,
    written_out: OnceLock<JobBlock>,
}

impl Series {
    /// A series for each number of digits, unless the jobs are too large for that.
    pub(crate) fn split(jobs: &Counted, argv0: &[u8], seed: u64) -> Option<Vec<Self>> {
        let [first, last] = [*jobs.numbers.start(), *jobs.numbers.end()];
        let [fewest, most] = [first.checked_ilog10()? + 1, last.checked_ilog10()? + 1];
        let with_digits = |digits: u32| {
            let beyond = 10u64.pow(digits);
            let mut samples = JobBlock::default();
            for digit in [1, 2] {
                let job: Job = (jobs.make)(beyond / 9 * digit);
                samples.push(&job, argv0, seed);
            }
            let numbers = first.max(beyond / 10)..=last.min(beyond - 1);
            Self::new(numbers, digits as usize, [0, 1].map(|it| samples.get(it)))
        };
        (most <= MOST_DIGITS).then(|| (fewest..=most).map(with_digits).collect())?
    }

    /// The numbers of the two samples have no digit in common.
    fn new(numbers: RangeInclusive<u64>, digits: usize, samples: [JobView; 2]) -> Option<Self> {
        let [ones, twos] = samples.map(JobView::input_bytes);
        let differing = (size_of::<u64>()..ones.len()).filter(|&at| ones[at] != twos[at]);
        (ones.len() <= HAL_SERIES_INPUT_LIMIT as usize).then(|| Self {
            numbers,
            digits,
            model: samples[0].input.to_vec(),
            input_size: ones.len(),
            places: differing.step_by(digits).collect(),
            written_out: OnceLock::new(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        (self.numbers.end() - self.numbers.start() + 1) as usize
    }

    pub(crate) fn number(&self, index: usize) -> u64 {
        self.numbers.start() + index as u64
    }

    /// The bytes from one job's input to the next.
    pub(crate) fn stride(&self) -> usize {
        size_of_val(&self.model[..])
    }

    /// A word of a job's input, or 0 past its end.
    pub(crate) fn word(&self, job: usize, index: usize) -> u64 {
        match self.model.get(index) {
            None => 0,
            Some(_) if index == 0 => self.number(job),
            Some(word) => {
                let mut bytes = word.to_le_bytes();
                self.spell(self.number(job), 8 * index, &mut bytes);
                u64::from_le_bytes(bytes)
            }
        }
    }

    /// Writes the digits that belong into a part of the input, which starts at `offset`.
    fn spell(&self, number: u64, offset: usize, part: &mut [u8]) {
        let mut text = itoa::Buffer::new();
        for &place in &self.places {
            let start = place.max(offset);
            let end = (place + self.digits).min(offset + part.len());
            if start < end {
                let digits = &text.format(number).as_bytes()[start - place..end - place];
                part[start - offset..end - offset].copy_from_slice(digits);
            }
        }
    }

    pub(crate) fn written_out(&self) -> &JobBlock {
        self.written_out.get_or_init(|| {
            let (mut block, mut input) = (JobBlock::default(), self.model.clone());
            for number in self.numbers.clone() {
                input[0] = number;
                self.spell(number, 0, bytemuck::cast_slice_mut(&mut input));
                block.push_copy(JobView {
                    number,
                    label: itoa::Buffer::new().format(number).as_bytes(),
                    note: &[],
                    input: &input,
                    input_size: self.input_size,
                });
            }
            block
        })
    }

    /// The size of [`Self::describe`], in words.
    pub(crate) fn description_size(&self) -> usize {
        size_of::<hal_series>() / 8 + self.model.len() + self.places.len()
    }

    /// What a GPU needs to make the inputs from that of the job `first` on, `room` bytes after this.
    pub(crate) fn describe(&self, first: usize, room: usize) -> Vec<u64> {
        let header = hal_series {
            first_number: self.number(first),
            room: room as u64,
            digits: self.digits as u32,
            place_count: self.places.len() as u32,
        };
        let places = self.places.iter().map(|&place| place as u64);
        let mut words = [bytemuck::cast_slice(&[header]), &self.model[..]].concat();
        words.extend(places);
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn counted(numbers: RangeInclusive<u64>, texts: Vec<String>) -> Counted<'static> {
        let make = move |number: u64| {
            let fill = |text: &String| text.replace('#', &number.to_string()).into_bytes();
            Job {
                label: number.to_string().into(),
                arguments: texts.iter().map(fill).collect(),
                ..Job::new(number)
            }
        };
        Counted {
            numbers,
            make: Box::new(make),
        }
    }

    #[test]
    fn large_inputs_and_numbers_make_no_series() {
        let is_series = |numbers, text: &str| {
            Series::split(&counted(numbers, vec![text.to_owned()]), b"p", 0).is_some()
        };
        assert!(is_series(1..=9_999_999_999_999_999_999, "#"));
        assert!(!is_series(1..=10_000_000_000_000_000_000, "#"));
        assert!(!is_series(
            1..=9,
            &"a".repeat(HAL_SERIES_INPUT_LIMIT as usize)
        ));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_series_has_the_jobs_that_are_made_one_by_one(
            power in 1..19u32,
            before in 0..9u64,
            after in 0..20u64,
            texts in prop::collection::vec("[#12a]{0,5}", 0..3),
        ) {
            let jobs = counted(10u64.pow(power) - before..=10u64.pow(power) + after, texts);
            let mut numbers = jobs.numbers.clone();
            for series in Series::split(&jobs, b"p", 7).unwrap() {
                for (index, number) in (0..series.len()).zip(&mut numbers) {
                    let mut alone = JobBlock::default();
                    alone.push(&(jobs.make)(number), b"p", 7);
                    let (wanted, got) = (alone.get(0), series.written_out().get(index));
                    assert_eq!((got.number, got.label), (wanted.number, wanted.label));
                    assert_eq!(got.input_bytes(), wanted.input_bytes());
                    let words = (0..=wanted.input.len()).map(|word| series.word(index, word));
                    assert_eq!(Vec::from_iter(words), [wanted.input, &[0]].concat());
                }
            }
            assert_eq!(numbers.next(), None);
        }
    }
}
