//! Many results in a few allocations. Most jobs exit and only print, and those need no [`JobResult`]
//! of their own.

use super::output::Output;
use super::region::Region;
use super::result::{Finished, JobResult, Processor, peak_memory};
use super::task::{Task, Tasks};
use crate::abi;
use std::borrow::Cow;

/// A result with more output keeps its own allocations, so that it is never copied.
const MOST_PACKED_OUTPUT: usize = 64 << 10;

/// Results of one device, which need not follow each other in the batch.
#[derive(Default)]
pub struct Results {
    /// The jobs that the packed results belong to, and what ran them.
    origin: Option<(Tasks, Processor)>,
    /// Each with its place in the batch.
    entries: Vec<(u64, Entry)>,
    output: Vec<u8>,
    footprint: usize,
}

enum Entry {
    Packed(Packed),
    /// It is taken out when it is read.
    Whole(Option<Box<JobResult>>),
}

#[derive(Clone, Copy)]
struct Packed {
    fuel: u64,
    peak_memory: u64,
    output_start: usize,
    stdout_size: u32,
    stderr_size: u32,
    status: u8,
    out_of_memory: bool,
}

/// Some of the results, for one thread to read.
pub struct ResultsPart<'a> {
    origin: Option<&'a (Tasks, Processor)>,
    entries: &'a mut [(u64, Entry)],
    output: &'a [u8],
}

impl Results {
    pub(crate) fn of(tasks: Tasks, device: Processor) -> Self {
        Self {
            origin: Some((tasks, device)),
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Roughly the bytes that they keep in memory, with their jobs.
    pub(crate) fn footprint(&self) -> usize {
        self.footprint
    }

    pub(crate) fn task(&self, index: usize) -> Task {
        let (tasks, _) = self.origin.as_ref().expect("they are those of some tasks");
        tasks.task(index)
    }

    /// Adds the result of the job of this index among the tasks.
    pub(crate) fn add(
        &mut self,
        index: usize,
        shared: &Region,
        report: &abi::hal_report,
        output: &mut Output,
    ) {
        let (tasks, device) = self.origin.as_ref().expect("they are those of some tasks");
        let place = tasks.first.place + index as u64;
        let size = output.stdout.len() + output.stderr.len();
        if report.outcome != abi::HAL_OUTCOME_EXIT
            || !output.only_prints()
            || size > MOST_PACKED_OUTPUT
        {
            let result = JobResult::new(tasks.job(index), shared, report, output, *device);
            return self.add_whole((place, Box::new(result)));
        }
        let packed = Packed {
            fuel: report.fuel,
            peak_memory: peak_memory(report),
            output_start: self.output.len(),
            stdout_size: output.stdout.len() as u32,
            stderr_size: output.stderr.len() as u32,
            status: report.status as u8,
            out_of_memory: report.out_of_memory != 0,
        };
        self.entries.push((place, Entry::Packed(packed)));
        self.output.extend_from_slice(&output.stdout);
        self.output.extend_from_slice(&output.stderr);
        self.footprint += size_of::<(u64, Entry)>() + size + tasks.input_size(index);
    }

    pub(crate) fn add_whole(&mut self, (place, result): Finished) {
        self.footprint += result.footprint();
        self.entries.push((place, Entry::Whole(Some(result))));
    }

    /// Takes out the results so far, in the order of their places.
    pub(crate) fn take(&mut self) -> Self {
        let mut taken = std::mem::take(self);
        self.origin.clone_from(&taken.origin);
        taken.entries.sort_by_key(|&(place, _)| place);
        taken
    }

    /// Divides them into parts of up to `size` results.
    pub fn parts(&mut self, size: usize) -> impl Iterator<Item = ResultsPart<'_>> {
        self.entries.chunks_mut(size).map(|entries| ResultsPart {
            origin: self.origin.as_ref(),
            entries,
            output: &self.output,
        })
    }

    /// The first result that is not packed, as none with a heap is.
    pub fn first_whole(&mut self) -> Option<&mut JobResult> {
        self.entries.iter_mut().find_map(|(_, entry)| match entry {
            Entry::Whole(result) => result.as_deref_mut(),
            Entry::Packed(_) => None,
        })
    }

    /// Gives each result its own allocations.
    pub(crate) fn unpack(groups: Vec<Self>) -> Vec<Finished> {
        let mut all = Vec::with_capacity(groups.iter().map(Self::len).sum());
        for mut group in groups {
            for part in group.parts(usize::MAX) {
                let Ok(()) = part.read(|place, result| {
                    all.push((place, Box::new(result.into_owned())));
                    Ok::<_, std::convert::Infallible>(())
                });
            }
        }
        all
    }
}

impl FromIterator<Finished> for Results {
    fn from_iter<All: IntoIterator<Item = Finished>>(all: All) -> Self {
        let mut results = Self::default();
        all.into_iter().for_each(|one| results.add_whole(one));
        results
    }
}

impl ResultsPart<'_> {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Gives `take` each result with its place. The packed ones are lent, in the same memory.
    pub fn read<Failure>(
        self,
        mut take: impl FnMut(u64, Cow<JobResult>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut lent = JobResult::blank();
        for (place, entry) in self.entries {
            match (entry, self.origin) {
                (&mut Entry::Packed(packed), Some((tasks, device))) => {
                    tasks.identify((*place - tasks.first.place) as usize, &mut lent);
                    let output = &self.output[packed.output_start..];
                    let (stdout, rest) = output.split_at(packed.stdout_size as usize);
                    stdout.clone_into(&mut lent.stdout);
                    rest[..packed.stderr_size as usize].clone_into(&mut lent.stderr);
                    (lent.status, lent.out_of_memory) = (packed.status, packed.out_of_memory);
                    (lent.fuel, lent.peak_memory) = (packed.fuel, packed.peak_memory);
                    lent.device = *device;
                    take(*place, Cow::Borrowed(&lent))?;
                }
                (Entry::Whole(result), _) => {
                    let result = result.take().expect("each result is read once");
                    take(*place, Cow::Owned(*result))?;
                }
                (Entry::Packed(_), None) => unreachable!("only the results of tasks are packed"),
            }
        }
        Ok(())
    }
}
