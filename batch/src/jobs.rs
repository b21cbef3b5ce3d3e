//! Turns a group of a source's entries into the jobs that are to run.

use std::sync::Arc;

use haliotis_runner::{Counted, Job, Jobs};
use roaring::RoaringTreemap;

use super::placeholders::Values;
use super::recipe::Recipe;
use super::selection::Shard;
use super::sources::{Group, SourceEntry, Versions};

/// What the groups of a batch have in common.
pub(crate) struct JobMaker {
    pub recipe: Recipe,
    pub versions: Arc<Versions>,
    pub shard: Shard,
    pub done: RoaringTreemap,
}

pub(crate) struct GroupJobs {
    group: Group,
    maker: Arc<JobMaker>,
    entry: SourceEntry,
}

impl GroupJobs {
    pub(crate) fn new(group: Group, maker: Arc<JobMaker>) -> Self {
        Self {
            group,
            maker,
            entry: SourceEntry::default(),
        }
    }
}

impl Jobs for GroupJobs {
    fn next_into(&mut self, job: &mut Job) -> bool {
        let (maker, entry) = (&self.maker, &mut self.entry);
        let is_wanted = |number| maker.shard.holds(number) && !maker.done.contains(number);
        if !self.group.next_into(entry, &is_wanted) {
            return false;
        }
        maker.recipe.make(job, entry);
        let values = Values {
            number: job.number,
            input: &job.label,
            row: &job.note,
        };
        if maker.versions.have_changed(values) {
            job.unreadable = Some("its files changed during the run".to_owned());
        }
        true
    }

    fn as_counted(&self) -> Option<Counted<'_>> {
        let (Group::Numbers(numbers), maker) = (&self.group, &self.maker) else {
            return None;
        };
        let mut done = maker.done.iter();
        done.advance_to(*numbers.start());
        let is_whole = maker.shard.count == 1 && done.next().is_none_or(|it| it > *numbers.end());
        let make = |number| {
            let (mut job, mut entry) = (Job::default(), SourceEntry::default());
            Group::Numbers(number..=number).next_into(&mut entry, &|_| true);
            maker.recipe.make(&mut job, &mut entry);
            job
        };
        (is_whole && !numbers.is_empty() && maker.recipe.only_spells_number()).then(|| Counted {
            numbers: numbers.clone(),
            make: Box::new(make),
        })
    }
}

impl Iterator for GroupJobs {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        let mut job = Job::default();
        self.next_into(&mut job).then_some(job)
    }
}
