//! Notices a file of one job that has changed since the batch started.

use anyhow::{Context as _, Result};
use rayon::prelude::*;

use super::{Source, SourceEntry, files};
use crate::options::Options;
use crate::placeholders::{Template, Values};
use crate::slots::Slots;

/// So many jobs' files are looked at side by side.
const ENTRIES_AT_ONCE: usize = 4096;

/// The versions that the files at some paths had at the start.
#[derive(Default)]
pub(crate) struct Versions {
    paths: Vec<Template>,
    /// A hash for each job, unless the paths are the same for all.
    of_each_job: Option<Slots>,
    /// A hash of all.
    pub total: u64,
}

impl Versions {
    /// A pipe names its jobs' own files only as they are needed, so those are left out.
    pub(crate) fn of(mut paths: Vec<Template>, source: &Source, options: &Options) -> Result<Self> {
        paths.retain(|path| source.stream.is_none() || !path.varies());
        let mut versions = Self {
            paths,
            ..Self::default()
        };
        if !versions.paths.iter().any(Template::varies) {
            versions.total = versions.hash(Values::default());
            return Ok(versions);
        }
        let (slots, shard) = (Slots::new(options), options.shard());
        let entries = source.entries(&options.only())?;
        let mut entries = entries.filter(|entry| shard.holds(entry.number)).peekable();
        while entries.peek().is_some() {
            let some: Vec<_> = entries.by_ref().take(ENTRIES_AT_ONCE).collect();
            let hash = |entry: &SourceEntry| (entry.number, versions.hash(entry.values()));
            for (job, hash) in some.par_iter().map(hash).collect::<Vec<_>>() {
                versions.total = versions.total.wrapping_add(hash);
                slots
                    .set(job, hash)
                    .context("cannot write to the temporary folder (TMPDIR)")?;
            }
        }
        source.check()?;
        versions.of_each_job = Some(slots);
        Ok(versions)
    }

    /// Ask after reading the files, so that a change during the read counts.
    pub(crate) fn have_changed(&self, job: Values) -> bool {
        let before = match &self.of_each_job {
            _ if self.paths.is_empty() => return false,
            Some(slots) => slots.get(job.number).ok(),
            None => Some(self.total),
        };
        before != Some(self.hash(job))
    }

    fn hash(&self, job: Values) -> u64 {
        let mut hasher = blake3::Hasher::new();
        for path in &self.paths {
            let version = files::version(path.path(job).metadata()).unwrap_or_default();
            hasher.update(version.map(i64::to_le_bytes).as_flattened());
        }
        let hash = hasher.finalize();
        u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}
