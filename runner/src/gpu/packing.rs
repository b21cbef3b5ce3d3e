//! Lays out jobs' inputs for a GPU, and makes their records for its queue.

use crate::abi::{self, hal_queued_job};
use crate::job::{Series, Tasks};
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub(super) struct Packer<'a> {
    /// What the jobs start from, if it suits them.
    pub snapshot: Option<&'a Snapshot>,
    /// Whether a series is only described, and the device makes its inputs.
    pub sends_series: bool,
}

impl Packer<'_> {
    pub(super) fn word_count<'a>(self, runs: impl Iterator<Item = &'a Tasks>) -> usize {
        let count = |tasks| match self.series(tasks) {
            Some((series, _)) => series.description_size(),
            None => tasks.inputs().len(),
        };
        runs.map(count).sum()
    }

    /// Puts the inputs one after another. The records get their offsets. Returns how many more bytes
    /// the device needs after the words, for the inputs that it makes.
    pub(super) fn pack<'a>(
        self,
        runs: impl Iterator<Item = &'a Tasks>,
        words: &mut [u64],
        records: &mut [hal_queued_job],
    ) -> usize {
        let (mut start, mut spare, mut records) = (0, 0, records.iter_mut());
        for tasks in runs {
            let description = self.series(tasks).map(|(series, first)| {
                let room = size_of_val(&words[start..]) + spare;
                spare += series.stride() * tasks.len();
                series.describe(first, room)
            });
            let sent = description.as_deref().unwrap_or_else(|| tasks.inputs());
            words[start..][..sent.len()].copy_from_slice(sent);
            let mut input = 8 * start as u64;
            for (index, record) in (0..tasks.len()).zip(&mut records) {
                let resumes = self.snapshot.is_some_and(|it| it.suits_task(tasks, index));
                *record = hal_queued_job {
                    input,
                    input_size: tasks.input_size(index) as u32,
                    flags: u32::from(resumes) * abi::HAL_JOB_RESUMES,
                };
                if description.is_some() {
                    let place = (index as u32) << abi::HAL_JOB_INDEX_SHIFT;
                    record.flags |= abi::HAL_JOB_IS_OF_SERIES | place;
                } else {
                    input += u64::from(record.input_size).next_multiple_of(8);
                }
            }
            start += sent.len();
        }
        spare
    }

    fn series(self, tasks: &Tasks) -> Option<(&Series, usize)> {
        tasks.series().filter(|_| self.sends_series)
    }
}
