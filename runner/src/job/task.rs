//! Jobs on their way through the runner: those of a block that the queue or a device holds.

use super::block::{JobBlock, JobView};
use super::result::JobResult;
use super::series::Series;
use crate::batch::Reason;
use std::ops::Range;
use std::sync::Arc;

pub(crate) enum Block {
    Listed(JobBlock),
    Series(Series),
}

#[derive(Clone)]
pub(crate) struct Task {
    block: Arc<Block>,
    index: usize,
    /// Its place in the batch, from 0.
    pub place: u64,
    /// Why a GPU gave it to the CPU, if one did.
    pub left_gpu: Option<Reason>,
}

/// One or more tasks that follow each other in a block and in the batch.
#[derive(Clone)]
pub(crate) struct Tasks {
    pub first: Task,
    count: usize,
}

impl Block {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Listed(block) => block.len(),
            Self::Series(series) => series.len(),
        }
    }

    /// This writes out a series.
    fn listed(&self) -> &JobBlock {
        match self {
            Self::Listed(block) => block,
            Self::Series(series) => series.written_out(),
        }
    }

    /// A series counts as what it takes on a GPU, or here once it is written out.
    fn footprint(&self, jobs: Range<usize>) -> usize {
        match self {
            Self::Listed(block) => block.footprint(jobs),
            Self::Series(series) => series.stride() * jobs.len(),
        }
    }
}

impl Task {
    pub(crate) fn job(&self) -> JobView<'_> {
        self.block.listed().get(self.index)
    }

    pub(crate) fn leaving_gpu(self, reason: Reason) -> Self {
        Self {
            left_gpu: Some(reason),
            ..self
        }
    }

    /// A copy that does not keep its neighbours in memory.
    pub(crate) fn detached(self) -> Self {
        if self.block.len() == 1 {
            return self;
        }
        Self {
            block: Arc::new(Block::Listed(JobBlock::copy_of(self.job()))),
            index: 0,
            ..self
        }
    }
}

impl From<Task> for Tasks {
    fn from(first: Task) -> Self {
        Self { first, count: 1 }
    }
}

impl Tasks {
    pub(crate) fn new(block: Block, place: u64) -> Self {
        Self {
            count: block.len(),
            first: Task {
                block: Arc::new(block),
                index: 0,
                place,
                left_gpu: None,
            },
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    pub(crate) fn job(&self, index: usize) -> JobView<'_> {
        self.first.block.listed().get(self.first.index + index)
    }

    /// The series that they are a part of, and their first place in it.
    pub(crate) fn series(&self) -> Option<(&Series, usize)> {
        match &*self.first.block {
            Block::Listed(_) => None,
            Block::Series(series) => Some((series, self.first.index)),
        }
    }

    /// Unlike [`Self::job`], this and the next two do not write out a series.
    pub(crate) fn input_size(&self, index: usize) -> usize {
        (self.series()).map_or_else(|| self.job(index).input_size, |(it, _)| it.input_size)
    }

    /// A word of a job's input, or 0 past its end.
    pub(crate) fn input_word(&self, index: usize, word: usize) -> u64 {
        match self.series() {
            Some((series, first)) => series.word(first + index, word),
            None => self.job(index).input.get(word).copied().unwrap_or(0),
        }
    }

    /// Writes what a result repeats of its job.
    pub(super) fn identify(&self, index: usize, result: &mut JobResult) {
        let mut text = itoa::Buffer::new();
        let (number, label, note) = match self.series() {
            Some((series, first)) => {
                let number = series.number(first + index);
                (number, text.format(number).as_bytes(), &[][..])
            }
            None => {
                let job = self.job(index);
                (job.number, job.label, job.note)
            }
        };
        label.clone_into(&mut result.label);
        note.clone_into(&mut result.note);
        (result.number, result.input_size) = (number, self.input_size(index) as u64);
    }

    pub(crate) fn task(&self, index: usize) -> Task {
        Task {
            index: self.first.index + index,
            place: self.first.place + index as u64,
            ..self.first.clone()
        }
    }

    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self {
            first: self.task(range.start),
            count: range.len(),
        }
    }

    /// Keeps the first `count`, and returns the others if there are any.
    pub(crate) fn split_off(&mut self, count: usize) -> Option<Self> {
        let rest = (count < self.count).then(|| self.part(count..self.count));
        self.count = self.count.min(count);
        rest
    }

    /// Adds a task if it is the next, and otherwise gives it back.
    pub(crate) fn append(&mut self, task: Task) -> Result<(), Task> {
        if !Arc::ptr_eq(&task.block, &self.first.block) || task.index != self.indices().end {
            return Err(task);
        }
        self.count += 1;
        Ok(())
    }

    pub(crate) fn inputs(&self) -> &[u64] {
        self.first.block.listed().inputs(self.indices())
    }

    /// Roughly the bytes that they keep in memory.
    pub(crate) fn footprint(&self) -> usize {
        self.first.block.footprint(self.indices())
    }

    /// How many of the first ones it takes to reach a footprint, or all.
    pub(crate) fn count_reaching(&self, bytes: usize) -> usize {
        let (block, start) = (&self.first.block, self.first.index);
        match self.footprint() < bytes {
            true => self.count,
            false => (0..self.count)
                .take_while(|count| block.footprint(start..start + count) < bytes)
                .count(),
        }
    }

    fn indices(&self) -> Range<usize> {
        self.first.index..self.first.index + self.count
    }
}
