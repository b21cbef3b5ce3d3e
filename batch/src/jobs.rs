//! Turns a group of a source's entries into the jobs that are to run.

use std::sync::Arc;

use haliotis_runner::{Job, Jobs};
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
}

impl Iterator for GroupJobs {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        let mut job = Job::default();
        self.next_into(&mut job).then_some(job)
    }
}
